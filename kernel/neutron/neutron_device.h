/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_DEVICE_H
#define NEUTRON_DEVICE_H

#include <linux/clk.h>
#include <linux/device.h>
#include <linux/list.h>
#include <linux/mutex.h>

#include <drm/drm_device.h>
#include <drm/neutron_accel.h>

#include "neutron_compat.h"
#include "neutron_core.h"
#include "neutron_coredump.h"
#include "neutron_engine.h"
#include "neutron_firmware.h"
#include "neutron_log.h"
#include "neutron_vm.h"

struct platform_device;

/**
 * struct neutron_soc - What a device-tree compatible stands for
 * @target: The instruction set that its NPU executes.
 */
struct neutron_soc {
	const char *target;
};

/**
 * struct neutron_device - One NPU
 * @drm: The accel device. Files, exports and jobs keep it past unbind.
 * @dev: The platform device.
 * @target: The instruction set that it executes.
 * @clocks: Its core and bus clocks.
 * @core: Registers, interrupt and mailbox.
 * @firmware: The image that each boot loads.
 * @log: What the firmware printed.
 * @engine: The run queue.
 * @coredump: The state at the latest failure.
 * @iommu: The clients' address spaces.
 * @power_refs: How many jobs keep the device powered.
 * @memory_lock: Guards @buffers and the list of address spaces. Every client takes it, so its
 *	holder never calls a dma-buf's exporter.
 * @buffers: The buffers that hold a streaming DMA mapping, which unbind has to end.
 */
struct neutron_device {
	struct drm_device drm;
	struct device *dev;
	char target[sizeof_field(struct drm_neutron_device_info, target)];
	struct clk_bulk_data clocks[2];

	struct neutron_core core;
	struct neutron_firmware firmware;
	struct neutron_log log;
	struct neutron_engine engine;
	struct neutron_coredump coredump;
	struct neutron_iommu iommu;
	atomic_t power_refs;

	struct mutex memory_lock; /* see above */
	struct list_head buffers;
};

static inline struct neutron_device *to_neutron_device(struct drm_device *drm)
{
	return container_of(drm, struct neutron_device, drm);
}

int neutron_device_init(struct neutron_device *ndev, struct platform_device *pdev);
void neutron_device_fini(struct neutron_device *ndev);

#endif
