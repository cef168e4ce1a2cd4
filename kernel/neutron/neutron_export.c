// SPDX-License-Identifier: GPL-2.0-only
/* A buffer, or one range of it, as a dma-buf. Its holder reaches that range and nothing else. */

#include <linux/dma-buf.h>
#include <linux/dma-mapping.h>
#include <linux/iosys-map.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>

#include "neutron_device.h"
#include "neutron_drv.h"
#include "neutron_export.h"
#include "neutron_gem.h"

/**
 * struct neutron_export - What a dma-buf stands for
 * @bo: The buffer; holds a reference on it and on its device.
 * @offset: Where the dma-buf starts in it.
 * @is_prime: It was made by PRIME, and may be turned back into a handle to the whole buffer.
 */
struct neutron_export {
	struct neutron_bo *bo;
	size_t offset;
	bool is_prime;
};

static struct page **pages_of(const struct dma_buf *dmabuf)
{
	const struct neutron_export *export = dmabuf->priv;

	return export->bo->pages + (export->offset >> PAGE_SHIFT);
}

/* Cache maintenance is left to the CPU-access hooks, so mapping does none. */
static struct sg_table *export_map(struct dma_buf_attachment *attachment,
				   enum dma_data_direction direction)
{
	struct dma_buf *dmabuf = attachment->dmabuf;
	size_t segment = min_t(size_t, dma_max_mapping_size(attachment->dev), UINT_MAX);
	struct sg_table *table;
	int ret;

	if (direction == DMA_FROM_DEVICE && !(dmabuf->file->f_mode & FMODE_WRITE))
		return ERR_PTR(-EACCES);

	table = kzalloc(sizeof(*table), GFP_KERNEL_ACCOUNT);
	if (!table)
		return ERR_PTR(-ENOMEM);

	ret = sg_alloc_table_from_pages_segment(table, pages_of(dmabuf), dmabuf->size >> PAGE_SHIFT,
						0, dmabuf->size, segment, GFP_KERNEL_ACCOUNT);
	if (!ret)
		ret = dma_map_sgtable(attachment->dev, table, direction, DMA_ATTR_SKIP_CPU_SYNC);
	if (ret) {
		sg_free_table(table);
		kfree(table);
		return ERR_PTR(ret);
	}

	return table;
}

static void export_unmap(struct dma_buf_attachment *attachment, struct sg_table *table,
			 enum dma_data_direction direction)
{
	dma_unmap_sgtable(attachment->dev, table, direction, DMA_ATTR_SKIP_CPU_SYNC);
	sg_free_table(table);
	kfree(table);
}

static void sync_export(struct dma_buf *dmabuf, enum neutron_sync sync)
{
	const struct neutron_export *export = dmabuf->priv;
	struct drm_device *drm = export->bo->base.dev;
	int cookie;

	if (!drm_dev_enter(drm, &cookie))
		return;

	neutron_extents_sync(&export->bo->extents, drm->dev, export->offset, dmabuf->size, sync);
	drm_dev_exit(cookie);
}

static int export_begin_cpu_access(struct dma_buf *dmabuf, enum dma_data_direction direction)
{
	const struct neutron_export *export = dmabuf->priv;
	enum dma_resv_usage usage = dma_resv_usage_rw(direction != DMA_FROM_DEVICE);
	long ret;

	/* The dma-buf core waits too, but only after this, when the sync would come too early. */
	ret = dma_resv_wait_timeout(export->bo->base.resv, usage, true, MAX_SCHEDULE_TIMEOUT);
	if (ret < 0)
		return ret;

	if (direction != DMA_TO_DEVICE)
		sync_export(dmabuf, NEUTRON_SYNC_OUTPUT);
	return 0;
}

static int export_end_cpu_access(struct dma_buf *dmabuf, enum dma_data_direction direction)
{
	if (direction != DMA_FROM_DEVICE)
		sync_export(dmabuf, NEUTRON_SYNC_INPUT);
	return 0;
}

/* The dma-buf core has checked that the VMA lies inside the dma-buf. */
static int export_mmap(struct dma_buf *dmabuf, struct vm_area_struct *vma)
{
	const struct neutron_export *export = dmabuf->priv;
	struct drm_gem_object *object = &export->bo->base;

	/* A dma-buf does not show its pages, and they are not its holder's to answer for. */
	vm_flags_set(vma, VM_PFNMAP);
	vma->vm_pgoff += drm_vma_node_start(&object->vma_node) + (export->offset >> PAGE_SHIFT);
	return drm_gem_mmap_obj(object, object->size, vma);
}

static int export_vmap(struct dma_buf *dmabuf, struct iosys_map *map)
{
	void *address = vmap(pages_of(dmabuf), dmabuf->size >> PAGE_SHIFT, VM_MAP, PAGE_KERNEL);

	if (!address)
		return -ENOMEM;

	iosys_map_set_vaddr(map, address);
	return 0;
}

static void export_vunmap(struct dma_buf *dmabuf, struct iosys_map *map)
{
	vunmap(map->vaddr);
}

static void export_release(struct dma_buf *dmabuf)
{
	struct neutron_export *export = dmabuf->priv;
	struct drm_device *drm = export->bo->base.dev;

	drm_gem_object_put(&export->bo->base);
	drm_dev_put(drm);
	kfree(export);
}

static const struct dma_buf_ops export_ops = {
	.map_dma_buf = export_map,
	.unmap_dma_buf = export_unmap,
	.begin_cpu_access = export_begin_cpu_access,
	.end_cpu_access = export_end_cpu_access,
	.mmap = export_mmap,
	.vmap = export_vmap,
	.vunmap = export_vunmap,
	.release = export_release,
};

static struct dma_buf *create_dmabuf(const struct neutron_export *what, size_t size, int flags)
{
	struct drm_gem_object *object = &what->bo->base;
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct dma_buf *dmabuf;

	info.priv = kmemdup(what, sizeof(*what), GFP_KERNEL_ACCOUNT);
	if (!info.priv)
		return ERR_PTR(-ENOMEM);

	info.ops = &export_ops;
	info.size = size;
	info.flags = flags;
	info.resv = object->resv;

	dmabuf = dma_buf_export(&info);
	if (IS_ERR(dmabuf)) {
		kfree(info.priv);
		return dmabuf;
	}

	drm_gem_object_get(object);
	drm_dev_get(object->dev);
	return dmabuf;
}

struct dma_buf *neutron_export_whole(struct drm_gem_object *object, int flags)
{
	const struct neutron_export what = { .bo = to_neutron_bo(object), .is_prime = true };

	return create_dmabuf(&what, object->size, flags);
}

/* Only a whole buffer of this device becomes a handle. Any other dma-buf can be bound instead. */
struct drm_gem_object *neutron_export_reimport(struct drm_device *drm, struct dma_buf *dmabuf)
{
	const struct neutron_export *export = dmabuf->priv;

	if (dmabuf->ops != &export_ops || !export->is_prime || export->bo->base.dev != drm)
		return ERR_PTR(-EOPNOTSUPP);

	drm_gem_object_get(&export->bo->base);
	return &export->bo->base;
}

static int export_range(struct drm_gem_object *object, struct drm_neutron_export_range *args)
{
	const struct neutron_export what = { .bo = to_neutron_bo(object), .offset = args->offset };
	struct dma_buf *dmabuf;
	int fd;

	if (!neutron_range_fits(args->offset, args->size, object->size))
		return -EINVAL;

	dmabuf = create_dmabuf(&what, args->size,
			       args->flags & DRM_NEUTRON_EXPORT_WRITE ? O_RDWR : O_RDONLY);
	if (IS_ERR(dmabuf))
		return PTR_ERR(dmabuf);

	fd = dma_buf_fd(dmabuf, O_CLOEXEC);
	if (fd < 0) {
		dma_buf_put(dmabuf);
		return fd;
	}

	args->fd = fd;
	return 0;
}

int neutron_ioctl_export_range(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_neutron_export_range *args = data;
	struct drm_gem_object *object;
	int ret;

	if (args->flags & ~DRM_NEUTRON_EXPORT_WRITE || args->pad ||
	    !PAGE_ALIGNED(args->offset | args->size))
		return -EINVAL;

	object = drm_gem_object_lookup(file, args->handle);
	if (!object)
		return -ENOENT;

	ret = export_range(object, args);
	drm_gem_object_put(object);
	return ret;
}
