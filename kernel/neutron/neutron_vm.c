// SPDX-License-Identifier: GPL-2.0-only
/*
 * A device address space for each open file. The device sees one at a time, so a job reaches its
 * own client's buffers and nothing else.
 */

#include <linux/dma-mapping.h>
#include <linux/iommu.h>
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>

#include "neutron_bind.h"
#include "neutron_client.h"
#include "neutron_device.h"
#include "neutron_gem.h"
#include "neutron_regs.h"

/* Left unmapped at address zero and after each buffer, so that a near miss faults. */
#define GUARD_SIZE NEUTRON_BASE_ALIGN

int neutron_mapping_map_own_pages(struct neutron_mapping *mapping, u64 offset, u64 size)
{
	return neutron_extents_map(&mapping->bo->extents, offset, size, mapping->vm->domain,
				   mapping->address + offset, IOMMU_READ | IOMMU_WRITE);
}

static int map_buffer(struct neutron_mapping *mapping)
{
	size_t size = mapping->bo->base.size;
	struct neutron_vm *vm = mapping->vm;
	int ret;

	if (!vm->ndev->iommu.present) {
		mapping->address = mapping->bo->extents.runs[0].dma;
		return 0;
	}
	if (!vm->domain)
		return -ENODEV;

	/*
	 * Such addresses are what the DMA API gives NXP's drivers, and no others are known to work:
	 * the device may OR offsets into the base. Should it bypass the IOMMU after all, a high
	 * address also misses the SoC's registers.
	 */
	ret = drm_mm_insert_node_generic(&vm->addresses, &mapping->node, (u64)size + GUARD_SIZE,
					 roundup_pow_of_two(size), 0, DRM_MM_INSERT_HIGH);
	if (ret)
		return ret;

	mapping->address = mapping->node.start;
	ret = neutron_mapping_map_own_pages(mapping, 0, size);
	if (ret)
		drm_mm_remove_node(&mapping->node);

	return ret;
}

/* No job uses the mapping. Its bindings go to @bindings, to be freed after unlocking. */
static void unmap_buffer(struct neutron_mapping *mapping, struct list_head *bindings)
{
	lockdep_assert_held(&mapping->vm->lock);

	if (!drm_mm_node_allocated(&mapping->node))
		return;

	iommu_unmap(mapping->vm->domain, mapping->address, mapping->bo->base.size);
	drm_mm_remove_node(&mapping->node);

	guard(rwsem_write)(&mapping->bindings_lock);
	list_splice_init(&mapping->bindings, bindings);
}

static void release_mapping(struct kref *refs)
{
	struct neutron_mapping *mapping = container_of(refs, struct neutron_mapping, refs);
	LIST_HEAD(bindings);

	scoped_guard(mutex, &mapping->vm->lock)
		unmap_buffer(mapping, &bindings);

	neutron_bindings_free(mapping->vm->ndev, &bindings);
	drm_gem_object_put(&mapping->bo->base);
	kfree(mapping);
}

void neutron_mapping_put(struct neutron_mapping *mapping)
{
	kref_put(&mapping->refs, release_mapping);
}

static struct neutron_vm *vm_of(struct drm_file *file)
{
	struct neutron_client *client = file->driver_priv;

	return &client->vm;
}

static struct neutron_mapping *find_mapping(struct neutron_bo *bo, const struct neutron_vm *vm)
{
	struct neutron_mapping *mapping;

	lockdep_assert_held(&bo->mappings_lock);

	list_for_each_entry(mapping, &bo->mappings, link) {
		if (mapping->vm == vm)
			return mapping;
	}

	return NULL;
}

static int create_mapping(struct neutron_bo *bo, struct neutron_vm *vm)
{
	struct neutron_mapping *mapping;
	int ret;

	mapping = kzalloc(sizeof(*mapping), GFP_KERNEL_ACCOUNT);
	if (!mapping)
		return -ENOMEM;

	kref_init(&mapping->refs);
	mapping->handles = 1;
	mapping->vm = vm;
	mapping->bo = bo;
	init_rwsem(&mapping->bindings_lock);
	INIT_LIST_HEAD(&mapping->bindings);

	ret = map_buffer(mapping);
	if (ret) {
		kfree(mapping);
		return ret;
	}

	drm_gem_object_get(&bo->base);
	spin_lock(&bo->mappings_lock);
	list_add(&mapping->link, &bo->mappings);
	spin_unlock(&bo->mappings_lock);
	return 0;
}

int neutron_mapping_open(struct drm_gem_object *object, struct drm_file *file)
{
	struct neutron_bo *bo = to_neutron_bo(object);
	struct neutron_vm *vm = vm_of(file);
	struct neutron_mapping *mapping;

	guard(mutex)(&vm->lock);

	scoped_guard(spinlock, &bo->mappings_lock)
		mapping = find_mapping(bo, vm);
	if (!mapping)
		return create_mapping(bo, vm);

	mapping->handles++;
	return 0;
}

/* Returns the mapping if that was its last handle. */
static struct neutron_mapping *drop_handle(struct neutron_bo *bo, struct neutron_vm *vm)
{
	struct neutron_mapping *mapping;

	guard(mutex)(&vm->lock);
	guard(spinlock)(&bo->mappings_lock);

	mapping = find_mapping(bo, vm);
	if (!mapping || --mapping->handles)
		return NULL;

	list_del(&mapping->link);
	return mapping;
}

void neutron_mapping_close(struct drm_gem_object *object, struct drm_file *file)
{
	struct neutron_mapping *mapping = drop_handle(to_neutron_bo(object), vm_of(file));

	if (mapping)
		neutron_mapping_put(mapping);
}

/* Returns a reference, or NULL. */
struct neutron_mapping *neutron_mapping_lookup(struct drm_file *file, u32 handle)
{
	struct drm_gem_object *object = drm_gem_object_lookup(file, handle);
	struct neutron_mapping *mapping;
	struct neutron_bo *bo;

	if (!object)
		return NULL;

	bo = to_neutron_bo(object);
	spin_lock(&bo->mappings_lock);
	mapping = find_mapping(bo, vm_of(file));
	if (mapping)
		kref_get(&mapping->refs);
	spin_unlock(&bo->mappings_lock);

	drm_gem_object_put(object);
	return mapping;
}

/*
 * No job is running. On failure the device sees no memory at all. SMMUv3 allocates here, and
 * the IOMMU API has no way to do that beforehand.
 */
int neutron_vm_attach(struct neutron_vm *vm)
{
	struct neutron_iommu *iommu = &vm->ndev->iommu;
	int ret;

	if (!iommu->present)
		return 0;

	guard(mutex)(&iommu->attach_lock);

	if (iommu->attached == vm)
		return 0;

	if (iommu->attached)
		iommu_detach_group(iommu->attached->domain, iommu->group);
	ret = iommu_attach_group(vm->domain, iommu->group);

	iommu->attached = ret ? NULL : vm;
	return ret;
}

static void detach(struct neutron_vm *vm)
{
	struct neutron_iommu *iommu = &vm->ndev->iommu;

	guard(mutex)(&iommu->attach_lock);

	if (iommu->attached != vm)
		return;

	iommu_detach_group(vm->domain, iommu->group);
	iommu->attached = NULL;
}

static int create_domain(struct neutron_vm *vm)
{
	struct neutron_device *ndev = vm->ndev;
	u64 last = min_t(u64, DMA_BIT_MASK(NEUTRON_ADDRESS_BITS), ULONG_MAX);
	struct iommu_domain *domain;
	u64 first = GUARD_SIZE;

	domain = iommu_paging_domain_alloc(ndev->dev);
	if (IS_ERR(domain))
		return PTR_ERR(domain);

	if (domain->geometry.force_aperture) {
		first = max_t(u64, first, domain->geometry.aperture_start);
		last = min_t(u64, last, domain->geometry.aperture_end);
	}

	vm->domain = domain;
	drm_mm_init(&vm->addresses, first, last - first + 1);

	guard(mutex)(&ndev->memory_lock);
	list_add(&vm->link, &ndev->iommu.vms);
	return 0;
}

static void destroy_domain(struct neutron_vm *vm, struct list_head *bindings)
{
	struct drm_mm_node *node, *next;

	lockdep_assert_held(&vm->ndev->memory_lock);
	guard(mutex)(&vm->lock);

	if (!vm->domain)
		return;

	detach(vm);

	/* Mappings are left only when the device is unplugged. */
	drm_mm_for_each_node_safe(node, next, &vm->addresses)
		unmap_buffer(container_of(node, struct neutron_mapping, node), bindings);
	drm_mm_takedown(&vm->addresses);

	iommu_domain_free(vm->domain);
	vm->domain = NULL;
	list_del(&vm->link);
}

int neutron_vm_init(struct neutron_vm *vm, struct neutron_device *ndev)
{
	int ret, cookie;

	vm->ndev = ndev;
	mutex_init(&vm->lock);

	if (!drm_dev_enter(&ndev->drm, &cookie))
		return -ENODEV;

	ret = ndev->iommu.present ? create_domain(vm) : 0;
	drm_dev_exit(cookie);
	return ret;
}

/* No mapping is left. */
void neutron_vm_fini(struct neutron_vm *vm)
{
	guard(mutex)(&vm->ndev->memory_lock);
	destroy_domain(vm, NULL);
}

int neutron_iommu_init(struct neutron_device *ndev)
{
	struct neutron_iommu *iommu = &ndev->iommu;
	int ret;

	INIT_LIST_HEAD(&iommu->vms);
	mutex_init(&iommu->attach_lock);

	if (!device_iommu_mapped(ndev->dev))
		return 0;

	/* Otherwise detaching would fall back to the default domain, which maps every buffer. */
	ret = iommu_device_claim_dma_owner(ndev->dev, ndev);
	if (ret)
		return ret;

	iommu->group = iommu_group_get(ndev->dev);
	iommu->present = true;
	return 0;
}

/* The device has been stopped. */
void neutron_iommu_fini(struct neutron_device *ndev)
{
	struct neutron_iommu *iommu = &ndev->iommu;
	struct neutron_vm *vm, *next;
	LIST_HEAD(bindings);

	if (!iommu->present)
		return;

	scoped_guard(mutex, &ndev->memory_lock) {
		list_for_each_entry_safe(vm, next, &iommu->vms, link)
			destroy_domain(vm, &bindings);
	}

	/* The IOMMU's driver may go with the device, so wait for those that others are freeing. */
	neutron_bindings_free(ndev, &bindings);
	wait_var_event(&iommu->imports, !atomic_read(&iommu->imports));

	iommu_device_release_dma_owner(ndev->dev);
	iommu_group_put(iommu->group);
}
