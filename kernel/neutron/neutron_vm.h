/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_VM_H
#define NEUTRON_VM_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/rwsem.h>

#include <drm/drm_mm.h>

struct drm_file;
struct drm_gem_object;
struct iommu_domain;
struct iommu_group;
struct neutron_bo;
struct neutron_device;

/**
 * struct neutron_iommu - The device's IOMMU group
 * @present: There is one. Without it the other fields are unused.
 * @group: The group, which the driver owns: with no domain attached, all DMA is blocked.
 * @vms: The address spaces that have a domain, under the device's memory lock.
 * @imports: How many dma-bufs are attached to the device, or about to be.
 * @attach_lock: Guards @attached. It nests inside &neutron_vm.lock.
 * @attached: The address space that the device sees.
 */
struct neutron_iommu {
	bool present;
	struct iommu_group *group;
	struct list_head vms;
	atomic_t imports;
	struct mutex attach_lock; /* see above */
	struct neutron_vm *attached;
};

/**
 * struct neutron_vm - One file's device address space
 * @ndev: The device.
 * @lock: Guards the fields below, and the page tables. It nests inside the device's memory lock
 *	and inside a buffer's reservation. Its holder allocates, so the engine never takes it.
 * @domain: Its page tables; NULL without an IOMMU, and after unplug.
 * @link: In &neutron_iommu.vms while it has @domain.
 * @addresses: Its allocator, whose nodes are the mappings that @domain holds.
 */
struct neutron_vm {
	struct neutron_device *ndev;
	struct mutex lock; /* see above */
	struct iommu_domain *domain;
	struct list_head link;
	struct drm_mm addresses;
};

/**
 * struct neutron_mapping - A buffer in one file's address space
 * @refs: One for all the handles, and one for each job or ioctl that uses it.
 * @handles: The file's handles to the buffer, under the lock of @vm.
 * @vm: The address space.
 * @bo: The buffer; holds a reference.
 * @link: In &neutron_bo.mappings while there are @handles.
 * @node: Its place in @vm.
 * @address: What a job's base registers get.
 * @bindings_lock: Guards @bindings for readers. Writers hold the lock of @vm as well, and
 *	do not allocate under this one, which the engine takes.
 * @bindings: The dma-bufs that stand in for parts of the buffer, in order of offset.
 */
struct neutron_mapping {
	struct kref refs;
	unsigned int handles;
	struct neutron_vm *vm;
	struct neutron_bo *bo;
	struct list_head link;
	struct drm_mm_node node;
	u64 address;

	struct rw_semaphore bindings_lock;
	struct list_head bindings;
};

int neutron_iommu_init(struct neutron_device *ndev);
void neutron_iommu_fini(struct neutron_device *ndev);

int neutron_vm_init(struct neutron_vm *vm, struct neutron_device *ndev);
void neutron_vm_fini(struct neutron_vm *vm);
int neutron_vm_attach(struct neutron_vm *vm);

int neutron_mapping_open(struct drm_gem_object *object, struct drm_file *file);
void neutron_mapping_close(struct drm_gem_object *object, struct drm_file *file);
struct neutron_mapping *neutron_mapping_lookup(struct drm_file *file, u32 handle);
void neutron_mapping_put(struct neutron_mapping *mapping);
int neutron_mapping_map_own_pages(struct neutron_mapping *mapping, u64 offset, u64 size);

#endif
