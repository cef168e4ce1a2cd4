/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_BIND_H
#define NEUTRON_BIND_H

#include "neutron_extents.h"

struct drm_device;
struct drm_file;
struct neutron_device;
struct neutron_mapping;

#define NEUTRON_MAX_BINDINGS 256

bool neutron_bind_is_supported(const struct neutron_device *ndev);

void neutron_mapping_sync(struct neutron_mapping *mapping, u64 offset, u64 size,
			  enum neutron_sync sync);
/* For bindings that no page table shows any more. Call it with no lock held. */
void neutron_bindings_free(struct neutron_device *ndev, struct list_head *bindings);

int neutron_ioctl_bind(struct drm_device *drm, void *data, struct drm_file *file);
int neutron_ioctl_unbind(struct drm_device *drm, void *data, struct drm_file *file);

#endif
