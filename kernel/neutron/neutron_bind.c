// SPDX-License-Identifier: GPL-2.0-only
/*
 * Foreign memory at a tensor's place. The device takes one base address for a whole job, so a
 * dma-buf's pages replace part of the buffer in the file's page tables.
 */

#include <linux/dma-buf.h>
#include <linux/iommu.h>
#include <linux/slab.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>

#include "neutron_bind.h"
#include "neutron_client.h"
#include "neutron_device.h"
#include "neutron_drv.h"
#include "neutron_gem.h"

/**
 * struct neutron_binding - A range of a mapping that does not show the buffer's own pages
 * @link: In &neutron_mapping.bindings.
 * @offset: Its start in the buffer.
 * @size: Its length.
 * @mapped: The dma-buf is there. Otherwise nothing is, for want of memory for page tables, until
 *	UNBIND succeeds.
 * @dmabuf_offset: Its start in the dma-buf.
 * @direction: What the device may do.
 * @attachment: To the dma-buf, on which it holds a reference.
 * @table: The attachment's DMA mapping.
 * @extents: The dma-buf's pages.
 */
struct neutron_binding {
	struct list_head link;
	u64 offset;
	u64 size;
	bool mapped;

	u64 dmabuf_offset;
	enum dma_data_direction direction;
	struct dma_buf_attachment *attachment;
	struct sg_table *table;
	struct neutron_extents extents;
};

/* DMABUF_DEBUG hides a dma-buf's pages from importers, and a domain of our own needs them. */
bool neutron_bind_is_supported(const struct neutron_device *ndev)
{
	return ndev->iommu.present && !IS_ENABLED(CONFIG_DMABUF_DEBUG);
}

/* This also undoes a partial import. */
static void free_binding(struct neutron_binding *binding)
{
	struct dma_buf_attachment *attachment = binding->attachment;

	neutron_extents_fini(&binding->extents);
	if (binding->table)
		dma_buf_unmap_attachment_unlocked(attachment, binding->table, binding->direction);
	if (attachment) {
		struct dma_buf *dmabuf = attachment->dmabuf;

		dma_buf_detach(dmabuf, attachment);
		dma_buf_put(dmabuf);
	}
	kfree(binding);
}

static int attach_dmabuf(struct neutron_binding *binding, struct device *dev,
			 struct dma_buf *dmabuf)
{
	struct dma_buf_attachment *attachment;
	struct sg_table *table;

	if (!neutron_range_fits(binding->dmabuf_offset, binding->size, dmabuf->size))
		return -EINVAL;
	if (binding->direction != DMA_TO_DEVICE && !(dmabuf->file->f_mode & FMODE_WRITE))
		return -EACCES;

	attachment = dma_buf_attach(dmabuf, dev);
	if (IS_ERR(attachment))
		return PTR_ERR(attachment);

	get_dma_buf(dmabuf);
	binding->attachment = attachment;

	table = dma_buf_map_attachment_unlocked(attachment, binding->direction);
	if (IS_ERR(table))
		return PTR_ERR(table);
	binding->table = table;

	return neutron_extents_from_table(&binding->extents, table,
					  binding->dmabuf_offset + binding->size);
}

static struct neutron_binding *import(struct device *dev, const struct drm_neutron_bind *args)
{
	struct neutron_binding *binding;
	struct dma_buf *dmabuf;
	int ret;

	binding = kzalloc(sizeof(*binding), GFP_KERNEL_ACCOUNT);
	if (!binding)
		return ERR_PTR(-ENOMEM);

	binding->offset = args->offset;
	binding->size = args->size;
	binding->dmabuf_offset = args->dmabuf_offset;
	binding->direction =
		args->flags & DRM_NEUTRON_BIND_WRITE ? DMA_BIDIRECTIONAL : DMA_TO_DEVICE;

	dmabuf = dma_buf_get(args->fd);
	ret = PTR_ERR_OR_ZERO(dmabuf);
	if (!ret) {
		ret = attach_dmabuf(binding, dev, dmabuf);
		dma_buf_put(dmabuf);
	}
	if (ret) {
		free_binding(binding);
		return ERR_PTR(ret);
	}

	return binding;
}

static void unmap_range(struct neutron_mapping *mapping, u64 offset, u64 size)
{
	if (size)
		iommu_unmap(mapping->vm->domain, mapping->address + offset, size);
}

static void unmap_dmabuf(struct neutron_mapping *mapping, struct neutron_binding *binding)
{
	if (binding->mapped)
		unmap_range(mapping, binding->offset, binding->size);
	binding->mapped = false;
}

static void remove_binding(struct neutron_mapping *mapping, struct neutron_binding *binding)
{
	down_write(&mapping->bindings_lock);
	list_del(&binding->link);
	up_write(&mapping->bindings_lock);

	free_binding(binding);
}

static int restore_own_pages(struct neutron_mapping *mapping, struct neutron_binding *binding)
{
	int ret;

	unmap_dmabuf(mapping, binding);

	ret = neutron_mapping_map_own_pages(mapping, binding->offset, binding->size);
	if (!ret)
		remove_binding(mapping, binding);

	return ret;
}

static int insert_binding(struct neutron_mapping *mapping, struct neutron_binding *binding)
{
	struct list_head *after = &mapping->bindings;
	struct neutron_binding *other;
	unsigned int count = 0;

	list_for_each_entry(other, &mapping->bindings, link) {
		if (neutron_ranges_overlap(other->offset, other->size, binding->offset,
					   binding->size))
			return -EEXIST;
		if (other->offset < binding->offset)
			after = &other->link;
		count++;
	}
	if (count >= NEUTRON_MAX_BINDINGS)
		return -ENOSPC;

	down_write(&mapping->bindings_lock);
	list_add(&binding->link, after);
	up_write(&mapping->bindings_lock);
	return 0;
}

/* Takes @binding over. */
static int install_binding(struct neutron_mapping *mapping, struct neutron_binding *binding)
{
	int prot = IOMMU_READ | (binding->direction == DMA_TO_DEVICE ? 0 : IOMMU_WRITE);
	int ret;

	guard(mutex)(&mapping->vm->ndev->memory_lock);

	ret = insert_binding(mapping, binding);
	if (ret) {
		free_binding(binding);
		return ret;
	}

	unmap_range(mapping, binding->offset, binding->size);
	ret = neutron_extents_map(&binding->extents, binding->dmabuf_offset, binding->size,
				  mapping->vm->domain, mapping->address + binding->offset, prot);
	binding->mapped = !ret;
	if (ret)
		restore_own_pages(mapping, binding);

	return ret;
}

/* The device's memory lock is held, and no job uses the mapping. */
void neutron_mapping_unmap_all(struct neutron_mapping *mapping)
{
	struct neutron_binding *binding, *next;
	u64 offset = 0;

	list_for_each_entry_safe(binding, next, &mapping->bindings, link) {
		unmap_range(mapping, offset, binding->offset - offset);
		offset = binding->offset + binding->size;
		unmap_dmabuf(mapping, binding);
		remove_binding(mapping, binding);
	}

	unmap_range(mapping, offset, mapping->bo->base.size - offset);
}

/* Sync the memory that the device sees in the range, whoever owns it. */
void neutron_mapping_sync(struct neutron_mapping *mapping, u64 offset, u64 size,
			  enum neutron_sync sync)
{
	const struct neutron_extents *own = &mapping->bo->extents;
	struct device *dev = mapping->vm->ndev->dev;
	struct neutron_binding *binding;
	u64 end = offset + size;

	guard(rwsem_read)(&mapping->bindings_lock);

	list_for_each_entry(binding, &mapping->bindings, link) {
		u64 from = max(offset, binding->offset);
		u64 to = min(end, binding->offset + binding->size);

		if (from >= to)
			continue;

		neutron_extents_sync(own, dev, offset, from - offset, sync);
		/* Invalidating read-only memory would discard what its owner wrote. */
		if (sync == NEUTRON_SYNC_INPUT || binding->direction != DMA_TO_DEVICE)
			neutron_extents_sync(&binding->extents, dev,
					     binding->dmabuf_offset + from - binding->offset,
					     to - from, sync);
		offset = to;
	}

	neutron_extents_sync(own, dev, offset, end - offset, sync);
}

static int bind_range(struct neutron_client *client, struct neutron_mapping *mapping,
		      const struct drm_neutron_bind *args)
{
	struct neutron_binding *binding;

	if (!neutron_range_fits(args->offset, args->size, mapping->bo->base.size))
		return -EINVAL;
	if (neutron_queue_uses_range(client, mapping, args->offset, args->size))
		return -EBUSY;

	binding = import(client->ndev->dev, args);
	if (IS_ERR(binding))
		return PTR_ERR(binding);

	return install_binding(mapping, binding);
}

int neutron_ioctl_bind(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct drm_neutron_bind *args = data;
	struct neutron_mapping *mapping;
	int ret = -ENODEV, cookie;

	if (args->flags & ~DRM_NEUTRON_BIND_WRITE || args->pad ||
	    !PAGE_ALIGNED(args->offset | args->size | args->dmabuf_offset))
		return -EINVAL;
	if (!neutron_bind_is_supported(to_neutron_device(drm)))
		return -EOPNOTSUPP;

	mapping = neutron_mapping_lookup(file, args->handle);
	if (!mapping)
		return -ENOENT;

	if (drm_dev_enter(drm, &cookie)) {
		ret = bind_range(file->driver_priv, mapping, args);
		drm_dev_exit(cookie);
	}

	neutron_mapping_put(mapping);
	return ret;
}

static int unbind_range(struct neutron_client *client, struct neutron_mapping *mapping, u64 offset)
{
	struct neutron_binding *binding;

	guard(mutex)(&client->ndev->memory_lock);

	list_for_each_entry(binding, &mapping->bindings, link) {
		if (binding->offset != offset)
			continue;
		if (neutron_queue_uses_range(client, mapping, offset, binding->size))
			return -EBUSY;
		return restore_own_pages(mapping, binding);
	}

	return drm_dev_is_unplugged(&client->ndev->drm) ? -ENODEV : -ENOENT;
}

int neutron_ioctl_unbind(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct drm_neutron_unbind *args = data;
	struct neutron_mapping *mapping;
	int ret;

	if (args->flags)
		return -EINVAL;

	mapping = neutron_mapping_lookup(file, args->handle);
	if (!mapping)
		return -ENOENT;

	ret = unbind_range(file->driver_priv, mapping, args->offset);
	neutron_mapping_put(mapping);
	return ret;
}
