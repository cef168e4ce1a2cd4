// SPDX-License-Identifier: GPL-2.0-only
/* Buffers: ordinary pages behind an IOMMU, and contiguous DMA memory without one. */

#include <linux/dma-mapping.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/slab.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>

#include "neutron_bind.h"
#include "neutron_device.h"
#include "neutron_drv.h"
#include "neutron_export.h"
#include "neutron_gem.h"
#include "neutron_regs.h"

/* A buffer that does not fit is the caller's problem, and no reason to kill a process. */
#define GFP_MAY_FAIL (__GFP_RETRY_MAYFAIL | __GFP_NOWARN)
#define FAULT_AROUND_PAGES 16

static int alloc_scattered(struct neutron_device *ndev, struct neutron_bo *bo, size_t size)
{
	struct page **pages;
	int ret;

	/* shmem can say ENOSPC when memory is short, which to our caller means address space. */
	if (drm_gem_object_init(&ndev->drm, &bo->base, size))
		return -ENOMEM;

	/* Not movable, as the pages stay pinned. shmem zeroes them and charges the cgroup. */
	mapping_set_gfp_mask(bo->base.filp->f_mapping, GFP_HIGHUSER | GFP_MAY_FAIL);
	pages = drm_gem_get_pages(&bo->base);
	if (IS_ERR(pages))
		return -ENOMEM;
	bo->pages = pages;

	ret = sg_alloc_table_from_pages(&bo->table, pages, size >> PAGE_SHIFT, 0, size,
					GFP_KERNEL_ACCOUNT);
	if (ret)
		return ret;

	/* This also writes the zeros out to where the device sees them. */
	ret = dma_map_sgtable(ndev->dev, &bo->table, DMA_BIDIRECTIONAL, 0);
	if (ret)
		return ret;

	scoped_guard(mutex, &ndev->memory_lock)
		list_add(&bo->link, &ndev->buffers);

	return neutron_extents_from_table(&bo->extents, &bo->table, size);
}

static void end_dma_mapping(struct neutron_device *ndev, struct neutron_bo *bo)
{
	lockdep_assert_held(&ndev->memory_lock);

	if (list_empty(&bo->link))
		return;

	/* A sync here would throw away what the CPU has written and not yet synced. */
	dma_unmap_sgtable(ndev->dev, &bo->table, DMA_BIDIRECTIONAL, DMA_ATTR_SKIP_CPU_SYNC);
	list_del_init(&bo->link);
}

static void free_scattered(struct neutron_device *ndev, struct neutron_bo *bo)
{
	scoped_guard(mutex, &ndev->memory_lock)
		end_dma_mapping(ndev, bo);

	sg_free_table(&bo->table);
	if (bo->pages)
		drm_gem_put_pages(&bo->base, bo->pages, false, false);
}

static int alloc_contiguous(struct neutron_device *ndev, struct neutron_bo *bo, size_t size)
{
	struct page *page;
	dma_addr_t dma;
	int ret;

	drm_gem_private_object_init(&ndev->drm, &bo->base, size);

	bo->pages = kvmalloc_array(size >> PAGE_SHIFT, sizeof(*bo->pages), GFP_KERNEL_ACCOUNT);
	if (!bo->pages)
		return -ENOMEM;

	page = dma_alloc_pages(ndev->dev, size, &dma, DMA_BIDIRECTIONAL,
			       GFP_KERNEL_ACCOUNT | GFP_MAY_FAIL);
	if (!page)
		return -ENOMEM;

	if (IS_ALIGNED(dma, NEUTRON_BASE_ALIGN)) {
		ret = neutron_extents_from_block(&bo->extents, page_to_phys(page), dma, size);
	} else {
		dev_err_once(ndev->dev, "the DMA pool or CMA_ALIGNMENT is not 1 MiB-aligned\n");
		ret = -EFAULT;
	}
	if (ret) {
		dma_free_pages(ndev->dev, size, page, dma, DMA_BIDIRECTIONAL);
		return ret;
	}

	for (size_t i = 0; i < size >> PAGE_SHIFT; i++)
		bo->pages[i] = pfn_to_page(page_to_pfn(page) + i);

	/* The allocator zeroed the pages in the CPU's cache only. */
	neutron_extents_sync(&bo->extents, ndev->dev, 0, size, NEUTRON_SYNC_INPUT);
	return 0;
}

static void free_contiguous(struct neutron_device *ndev, struct neutron_bo *bo)
{
	if (bo->extents.count)
		dma_free_pages(ndev->dev, bo->base.size, bo->pages[0], bo->extents.runs[0].dma,
			       DMA_BIDIRECTIONAL);
	kvfree(bo->pages);
}

/* This also undoes a partial creation. */
static void neutron_gem_free(struct drm_gem_object *object)
{
	struct neutron_device *ndev = to_neutron_device(object->dev);
	struct neutron_bo *bo = to_neutron_bo(object);

	if (ndev->iommu.present)
		free_scattered(ndev, bo);
	else
		free_contiguous(ndev, bo);

	neutron_extents_fini(&bo->extents);
	drm_gem_object_release(object);
	kfree(bo);
}

/* The IOMMU's driver may go with the device. The pages stay, for those who still map them. */
void neutron_gem_unplug(struct neutron_device *ndev)
{
	struct neutron_bo *bo, *next;

	guard(mutex)(&ndev->memory_lock);
	list_for_each_entry_safe(bo, next, &ndev->buffers, link)
		end_dma_mapping(ndev, bo);
}

static vm_fault_t insert_page(struct vm_area_struct *vma, unsigned long address, struct page *page)
{
	int ret;

	if (vma->vm_flags & VM_PFNMAP)
		return vmf_insert_pfn(vma, address, page_to_pfn(page));

	ret = vm_insert_page(vma, address, page);
	return ret && ret != -EBUSY ? vmf_error(ret) : VM_FAULT_NOPAGE;
}

/* The VMA lies inside the buffer, or inside the exported range, and cannot grow. */
static vm_fault_t neutron_gem_fault(struct vm_fault *fault)
{
	struct vm_area_struct *vma = fault->vma;
	struct neutron_bo *bo = to_neutron_bo(vma->vm_private_data);
	pgoff_t index = fault->pgoff - drm_vma_node_start(&bo->base.vma_node);
	unsigned long address = fault->address;
	vm_fault_t ret;

	if (index >= bo->base.size >> PAGE_SHIFT)
		return VM_FAULT_SIGBUS;

	ret = insert_page(vma, address, bo->pages[index]);

	for (int i = 1; i < FAULT_AROUND_PAGES && ret == VM_FAULT_NOPAGE; i++) {
		address += PAGE_SIZE;
		if (address >= vma->vm_end ||
		    insert_page(vma, address, bo->pages[index + i]) != ret)
			break;
	}

	return ret;
}

static const struct vm_operations_struct neutron_gem_vm_ops = {
	.fault = neutron_gem_fault,
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
};

/*
 * The OOM killer goes by resident size, which counts the pages that a process has mapped unless
 * they are mapped by frame number. So shmem pages go in as pages, and all at once, since they are
 * pinned whether or not they are touched. Those of a contiguous block may have no count to take.
 */
static int neutron_gem_mmap(struct drm_gem_object *object, struct vm_area_struct *vma)
{
	unsigned long count = vma_pages(vma);

	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;

	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	if (!object->filp || vma->vm_flags & VM_PFNMAP) {
		vm_flags_set(vma, VM_PFNMAP);
		return 0;
	}

	/* VM_IO keeps get_user_pages() away. The node maps a buffer from its start only. */
	vm_flags_set(vma, VM_MIXEDMAP | VM_IO);
	return vm_insert_pages(vma, vma->vm_start, to_neutron_bo(object)->pages, &count);
}

static enum drm_gem_object_status neutron_gem_status(struct drm_gem_object *object)
{
	return DRM_GEM_OBJECT_RESIDENT;
}

static const struct drm_gem_object_funcs neutron_gem_funcs = {
	.free = neutron_gem_free,
	.open = neutron_mapping_open,
	.close = neutron_mapping_close,
	.export = neutron_export_whole,
	.mmap = neutron_gem_mmap,
	.status = neutron_gem_status,
	.vm_ops = &neutron_gem_vm_ops,
};

/* Copy from the CPU's view, stopping at the buffer's end. Returns the length. */
size_t neutron_bo_read(const struct neutron_bo *bo, size_t offset, void *data, size_t size)
{
	size = min(size, bo->base.size - offset);

	for (size_t done = 0; done < size;) {
		size_t in_page = offset_in_page(offset + done);
		size_t length = min_t(size_t, size - done, PAGE_SIZE - in_page);

		memcpy_from_page(data + done, bo->pages[(offset + done) >> PAGE_SHIFT], in_page,
				 length);
		done += length;
	}

	return size;
}

static int create_bo(struct neutron_device *ndev, struct drm_file *file,
		     struct drm_neutron_create_bo *args)
{
	size_t size = ALIGN(args->size, NEUTRON_BASE_ALIGN);
	struct neutron_bo *bo;
	int ret;

	if (size >> PAGE_SHIFT > totalram_pages())
		return -ENOMEM;

	bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);
	if (!bo)
		return -ENOMEM;

	bo->base.funcs = &neutron_gem_funcs;
	INIT_LIST_HEAD(&bo->link);
	spin_lock_init(&bo->mappings_lock);
	INIT_LIST_HEAD(&bo->mappings);

	/* Both set up the GEM object before they can fail, so a put undoes them. */
	if (ndev->iommu.present)
		ret = alloc_scattered(ndev, bo, size);
	else
		ret = alloc_contiguous(ndev, bo, size);

	if (!ret)
		ret = drm_gem_create_mmap_offset(&bo->base);

	/* Last, since another thread can use the handle as soon as it exists. */
	if (!ret)
		ret = drm_gem_handle_create(file, &bo->base, &args->handle);

	if (!ret) {
		args->size = size;
		args->map_offset = drm_vma_node_offset_addr(&bo->base.vma_node);
	}

	drm_gem_object_put(&bo->base);
	return ret;
}

int neutron_ioctl_create_bo(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_neutron_create_bo *args = data;
	int ret, cookie;

	if (args->pad || !args->size || args->size > NEUTRON_MAX_BO_SIZE)
		return -EINVAL;

	if (!drm_dev_enter(drm, &cookie))
		return -ENODEV;

	ret = create_bo(to_neutron_device(drm), file, args);
	drm_dev_exit(cookie);
	return ret;
}

static int sync_bo(struct neutron_mapping *mapping, const struct drm_neutron_sync_bo *args)
{
	bool to_device = args->direction == DRM_NEUTRON_SYNC_TO_DEVICE;
	int cookie;

	if (!neutron_range_fits(args->offset, args->size, mapping->bo->base.size))
		return -EINVAL;

	if (!drm_dev_enter(mapping->bo->base.dev, &cookie))
		return -ENODEV;

	neutron_mapping_sync(mapping, args->offset, args->size,
			     to_device ? NEUTRON_SYNC_INPUT : NEUTRON_SYNC_OUTPUT);
	drm_dev_exit(cookie);
	return 0;
}

int neutron_ioctl_sync_bo(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct drm_neutron_sync_bo *args = data;
	struct neutron_mapping *mapping;
	int ret;

	if (args->direction > DRM_NEUTRON_SYNC_FROM_DEVICE)
		return -EINVAL;

	mapping = neutron_mapping_lookup(file, args->handle);
	if (!mapping)
		return -ENOENT;

	ret = sync_bo(mapping, args);
	neutron_mapping_put(mapping);
	return ret;
}
