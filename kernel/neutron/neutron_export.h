/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_EXPORT_H
#define NEUTRON_EXPORT_H

struct dma_buf;
struct drm_device;
struct drm_file;
struct drm_gem_object;

struct dma_buf *neutron_export_whole(struct drm_gem_object *object, int flags);
struct drm_gem_object *neutron_export_reimport(struct drm_device *drm, struct dma_buf *dmabuf);

int neutron_ioctl_export_range(struct drm_device *drm, void *data, struct drm_file *file);

#endif
