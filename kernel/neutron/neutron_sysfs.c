// SPDX-License-Identifier: GPL-2.0-only
/* The attributes of Documentation/ABI/testing/sysfs-driver-neutron. None wakes the device. */

#include <linux/device.h>
#include <linux/math64.h>
#include <linux/pm_runtime.h>
#include <linux/sysfs.h>

#include "neutron_device.h"
#include "neutron_queue.h"
#include "neutron_sysfs.h"

static const char *state_name(struct neutron_device *ndev)
{
	guard(mutex)(&ndev->engine.lock);

	if (ndev->engine.running)
		return "busy";
	if (ndev->engine.failed)
		return "failed";
	return pm_runtime_status_suspended(ndev->dev) ? "suspended" : "idle";
}

static ssize_t state_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", state_name(dev_get_drvdata(dev)));
}
static DEVICE_ATTR_RO(state);

static ssize_t target_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct neutron_device *ndev = dev_get_drvdata(dev);

	return sysfs_emit(buf, "%s\n", ndev->target);
}
static DEVICE_ATTR_RO(target);

static ssize_t firmware_name_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct drm_neutron_firmware_info info;

	neutron_firmware_describe(dev_get_drvdata(dev), &info);
	return sysfs_emit(buf, "%s\n", info.name);
}
static DEVICE_ATTR_RO(firmware_name);

static ssize_t firmware_crc32_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct drm_neutron_firmware_info info;

	neutron_firmware_describe(dev_get_drvdata(dev), &info);
	return info.error ? -ENODATA : sysfs_emit(buf, "%08x\n", info.crc32);
}
static DEVICE_ATTR_RO(firmware_crc32);

static struct drm_neutron_counters counters_of(struct device *dev)
{
	struct neutron_device *ndev = dev_get_drvdata(dev);

	return neutron_queue_counters(&ndev->engine);
}

static ssize_t busy_time_us_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llu\n", div_u64(counters_of(dev).busy_ns, NSEC_PER_USEC));
}
static DEVICE_ATTR_RO(busy_time_us);

#define COUNTER_SHOW(name)                                                                       \
	static ssize_t name##_show(struct device *dev, struct device_attribute *attr, char *buf) \
	{                                                                                        \
		return sysfs_emit(buf, "%llu\n", counters_of(dev).name);                         \
	}

COUNTER_SHOW(jobs_completed);
static DEVICE_ATTR_RO(jobs_completed);
COUNTER_SHOW(jobs_failed);
static DEVICE_ATTR_RO(jobs_failed);
COUNTER_SHOW(timeouts);
static DEVICE_ATTR_RO(timeouts);
COUNTER_SHOW(faults);
static DEVICE_ATTR_RO(faults);
COUNTER_SHOW(firmware_errors);
static DEVICE_ATTR_RO(firmware_errors);
COUNTER_SHOW(resets);
static DEVICE_ATTR_RO(resets);
COUNTER_SHOW(boots);
static DEVICE_ATTR_RO(boots);
COUNTER_SHOW(lost_interrupts);
static DEVICE_ATTR_RO(lost_interrupts);

static struct attribute *neutron_attrs[] = {
	&dev_attr_state.attr,		&dev_attr_target.attr,
	&dev_attr_firmware_name.attr,	&dev_attr_firmware_crc32.attr,
	&dev_attr_busy_time_us.attr,	&dev_attr_jobs_completed.attr,
	&dev_attr_jobs_failed.attr,	&dev_attr_timeouts.attr,
	&dev_attr_faults.attr,		&dev_attr_firmware_errors.attr,
	&dev_attr_resets.attr,		&dev_attr_boots.attr,
	&dev_attr_lost_interrupts.attr, NULL,
};

static const struct attribute_group neutron_group = {
	.attrs = neutron_attrs,
};

const struct attribute_group *neutron_sysfs_groups[] = { &neutron_group, NULL };
