/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_SUBMIT_H
#define NEUTRON_SUBMIT_H

#include <linux/time64.h>

struct drm_device;
struct drm_file;

#define NEUTRON_DEFAULT_TIMEOUT_MS (60 * MSEC_PER_SEC)
#define NEUTRON_MAX_TIMEOUT_MS (600 * MSEC_PER_SEC)
#define NEUTRON_MAX_RANGES 256
#define NEUTRON_MAX_FENCES 64

int neutron_ioctl_submit_job(struct drm_device *drm, void *data, struct drm_file *file);
int neutron_ioctl_submit(struct drm_device *drm, void *data, struct drm_file *file);

#endif
