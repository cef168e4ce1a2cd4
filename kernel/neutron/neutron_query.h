/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_QUERY_H
#define NEUTRON_QUERY_H

struct drm_device;
struct drm_file;

int neutron_ioctl_query(struct drm_device *drm, void *data, struct drm_file *file);

#endif
