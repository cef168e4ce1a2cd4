/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_GEM_H
#define NEUTRON_GEM_H

#include <linux/scatterlist.h>
#include <linux/sizes.h>

#include <drm/drm_gem.h>

#include "neutron_extents.h"

struct neutron_device;

#define NEUTRON_MAX_BO_SIZE ((u64)SZ_2G)

/**
 * struct neutron_bo - A buffer
 * @base: The GEM object. Behind an IOMMU, its shmem file holds the pages.
 * @pages: The pages, which stay for the buffer's life.
 * @table: The streaming DMA mapping of shmem pages.
 * @extents: The pages as runs. A contiguous buffer has one.
 * @link: In &neutron_device.buffers while @table is mapped.
 * @mappings_lock: Guards @mappings.
 * @mappings: One &struct neutron_mapping for each file that has a handle.
 */
struct neutron_bo {
	struct drm_gem_object base;
	struct page **pages;
	struct sg_table table;
	struct neutron_extents extents;
	struct list_head link;

	spinlock_t mappings_lock; /* see above */
	struct list_head mappings;
};

static inline struct neutron_bo *to_neutron_bo(struct drm_gem_object *object)
{
	return container_of(object, struct neutron_bo, base);
}

size_t neutron_bo_read(const struct neutron_bo *bo, size_t offset, void *data, size_t size);
void neutron_gem_unplug(struct neutron_device *ndev);

int neutron_ioctl_create_bo(struct drm_device *drm, void *data, struct drm_file *file);
int neutron_ioctl_sync_bo(struct drm_device *drm, void *data, struct drm_file *file);

#endif
