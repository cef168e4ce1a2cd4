/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_FIRMWARE_H
#define NEUTRON_FIRMWARE_H

#include <linux/mutex.h>

#include <drm/neutron_accel.h>

struct neutron_device;
struct neutron_image;

/**
 * struct neutron_firmware - The firmware, read and checked once
 * @lock: Guards loading.
 * @info: What the query ioctl reports.
 * @image: The contents of the TCMs. It is set before the first job exists and never changes.
 */
struct neutron_firmware {
	struct mutex lock; /* see above */
	struct drm_neutron_firmware_info info;
	struct neutron_image *image;
};

int neutron_firmware_init(struct neutron_device *ndev);
int neutron_firmware_load(struct neutron_device *ndev);
void neutron_firmware_describe(struct neutron_device *ndev, struct drm_neutron_firmware_info *info);
int neutron_firmware_upload(struct neutron_device *ndev);

#endif
