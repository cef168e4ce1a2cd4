// SPDX-License-Identifier: GPL-2.0-only
/*
 * Foreign memory at a tensor's place. The device takes one base address for a whole job, so a
 * dma-buf's pages replace part of the buffer in the file's page tables.
 *
 * A binding comes and goes under the buffer's reservation, which SUBMIT holds while it queues a
 * job. The exporter is called with no lock held: it may be slow, and it takes the dma-buf's
 * reservation, which is the buffer's own if the dma-buf is an export of that buffer.
 */

#include <linux/dma-buf.h>
#include <linux/dma-resv.h>
#include <linux/iommu.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_print.h>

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
static void free_binding(struct neutron_device *ndev, struct neutron_binding *binding)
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

	if (atomic_dec_and_test(&ndev->iommu.imports))
		wake_up_var(&ndev->iommu.imports);
}

void neutron_bindings_free(struct neutron_device *ndev, struct list_head *bindings)
{
	struct neutron_binding *binding, *next;

	list_for_each_entry_safe(binding, next, bindings, link)
		free_binding(ndev, binding);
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

static struct neutron_binding *import(struct neutron_device *ndev,
				      const struct drm_neutron_bind *args)
{
	struct neutron_binding *binding;
	struct dma_buf *dmabuf;
	int ret;

	binding = kzalloc(sizeof(*binding), GFP_KERNEL_ACCOUNT);
	if (!binding)
		return ERR_PTR(-ENOMEM);

	atomic_inc(&ndev->iommu.imports);
	binding->offset = args->offset;
	binding->size = args->size;
	binding->dmabuf_offset = args->dmabuf_offset;
	binding->direction =
		args->flags & DRM_NEUTRON_BIND_WRITE ? DMA_BIDIRECTIONAL : DMA_TO_DEVICE;

	dmabuf = dma_buf_get(args->fd);
	ret = PTR_ERR_OR_ZERO(dmabuf);
	if (!ret) {
		ret = attach_dmabuf(binding, ndev->dev, dmabuf);
		dma_buf_put(dmabuf);
	}
	if (ret) {
		free_binding(ndev, binding);
		return ERR_PTR(ret);
	}

	return binding;
}

static void unmap_range(struct neutron_mapping *mapping, const struct neutron_binding *binding)
{
	neutron_unmap_keeping_tables(mapping->vm->domain, mapping->address + binding->offset,
				     binding->size);
}

/* The range has kept its page tables, so this cannot run out of memory. */
static void restore_own_pages(struct neutron_mapping *mapping,
			      const struct neutron_binding *binding)
{
	int ret = neutron_mapping_map_own_pages(mapping, binding->offset, binding->size);

	drm_WARN_ON_ONCE(&mapping->vm->ndev->drm, ret);
}

/* Returns the entry that @binding belongs behind. */
static struct list_head *find_place(struct neutron_mapping *mapping,
				    const struct neutron_binding *binding)
{
	struct list_head *after = &mapping->bindings;
	struct neutron_binding *other;
	unsigned int count = 0;

	list_for_each_entry(other, &mapping->bindings, link) {
		if (neutron_ranges_overlap(other->offset, other->size, binding->offset,
					   binding->size))
			return ERR_PTR(-EEXIST);
		if (other->offset < binding->offset)
			after = &other->link;
		count++;
	}

	return count < NEUTRON_MAX_BINDINGS ? after : ERR_PTR(-ENOSPC);
}

static int install_binding(struct neutron_client *client, struct neutron_mapping *mapping,
			   struct neutron_binding *binding)
{
	int prot = IOMMU_READ | (binding->direction == DMA_TO_DEVICE ? 0 : IOMMU_WRITE);
	struct list_head *place;
	int ret;

	dma_resv_assert_held(mapping->bo->base.resv);
	guard(mutex)(&mapping->vm->lock);

	if (neutron_queue_uses_range(client, mapping, binding->offset, binding->size))
		return -EBUSY;

	place = find_place(mapping, binding);
	if (IS_ERR(place))
		return PTR_ERR(place);

	unmap_range(mapping, binding);
	ret = neutron_extents_map(&binding->extents, binding->dmabuf_offset, binding->size,
				  mapping->vm->domain, mapping->address + binding->offset, prot);
	if (ret) {
		restore_own_pages(mapping, binding);
		return ret;
	}

	guard(rwsem_write)(&mapping->bindings_lock);
	list_add(&binding->link, place);
	return 0;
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
	struct dma_resv *resv = mapping->bo->base.resv;
	struct neutron_binding *binding;
	int ret;

	if (!neutron_range_fits(args->offset, args->size, mapping->bo->base.size))
		return -EINVAL;
	/* This only saves a vain import. The check that counts is under the reservation. */
	if (neutron_queue_uses_range(client, mapping, args->offset, args->size))
		return -EBUSY;

	binding = import(client->ndev, args);
	if (IS_ERR(binding))
		return PTR_ERR(binding);

	ret = dma_resv_lock_interruptible(resv, NULL);
	if (!ret) {
		ret = install_binding(client, mapping, binding);
		dma_resv_unlock(resv);
	}
	if (ret)
		free_binding(client->ndev, binding);

	return ret;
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

static struct neutron_binding *remove_binding(struct neutron_client *client,
					      struct neutron_mapping *mapping, u64 offset)
{
	struct neutron_binding *binding;

	dma_resv_assert_held(mapping->bo->base.resv);
	guard(mutex)(&mapping->vm->lock);

	list_for_each_entry(binding, &mapping->bindings, link) {
		if (binding->offset != offset)
			continue;
		if (neutron_queue_uses_range(client, mapping, offset, binding->size))
			return ERR_PTR(-EBUSY);

		unmap_range(mapping, binding);
		restore_own_pages(mapping, binding);

		down_write(&mapping->bindings_lock);
		list_del(&binding->link);
		up_write(&mapping->bindings_lock);
		return binding;
	}

	return ERR_PTR(drm_dev_is_unplugged(&client->ndev->drm) ? -ENODEV : -ENOENT);
}

static int unbind_range(struct neutron_client *client, struct neutron_mapping *mapping, u64 offset)
{
	struct dma_resv *resv = mapping->bo->base.resv;
	struct neutron_binding *binding;
	int ret;

	ret = dma_resv_lock_interruptible(resv, NULL);
	if (ret)
		return ret;

	binding = remove_binding(client, mapping, offset);
	dma_resv_unlock(resv);
	if (IS_ERR(binding))
		return PTR_ERR(binding);

	free_binding(client->ndev, binding);
	return 0;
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
