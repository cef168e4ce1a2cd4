/* SPDX-License-Identifier: MIT */
#ifndef NEUTRON_DEVICE_H
#define NEUTRON_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Devices
 *
 * A device is an open accel node, or "sim": the virtual NPU inside this process. Threads may share
 * it. Its jobs run one at a time, in the order in which they were submitted.
 */
struct neutron_device;

/**
 * struct neutron_device_options - how to open a device; zero means the default
 * @size: sizeof(struct neutron_device_options)
 * @tensor_order: the groups of the firmware's tensor array, for bring-up on silicon. The default is
 *                $NEUTRON_TENSOR_ORDER, or "inputs,outputs,weights,scratch,profile,debug,kernels"
 * @flags: %NEUTRON_DEVICE_DRY_RUN or 0
 * @reserved: 0
 */
struct neutron_device_options {
	size_t size;
	const char *tensor_order;
	uint32_t flags;
	uint32_t reserved;
};

/*
 * Let a virtual NPU take graphs built for silicon. They are laid out and submitted but nothing is
 * computed, so their outputs cannot be read. neutron-virtd must have been told to allow it too.
 */
#define NEUTRON_DEVICE_DRY_RUN (1u << 0)

/**
 * struct neutron_device_info - what a device is. Later releases may append fields
 * @name: the node's path, or "sim"
 * @target: the target whose graphs it runs, such as "imx95" or "virt"
 * @fd: the open node, which stays the library's; -1 for "sim"
 * @driver_major: version of the driver's interface; 0 for "sim"
 * @driver_minor: likewise
 * @max_timeout_ms: the longest timeout that a job may have
 * @max_buffer_bytes: the most memory that a session may take
 * @isolated: an IOMMU keeps clients apart
 * @can_export: neutron_job_export() works
 * @can_bind: neutron_job_bind() works
 */
struct neutron_device_info {
	const char *name;
	const char *target;
	int fd;
	uint32_t driver_major;
	uint32_t driver_minor;
	uint32_t max_timeout_ms;
	uint64_t max_buffer_bytes;
	bool isolated;
	bool can_export;
	bool can_bind;
};

/**
 * neutron_device_list() - find the Neutron nodes, without opening them
 * @paths: the result: a NULL-terminated array in numerical order, released with one free()
 * @error: optional
 *
 * Return: how many there are, which may be 0, or a negative errno.
 */
int neutron_device_list(char ***paths, struct neutron_error *error);

/**
 * neutron_device_open() - open a device
 * @name: a node or "sim". NULL means $NEUTRON_DEVICE, or else the first Neutron node; never "sim"
 *        unless the variable says so
 * @options: optional
 * @device: the result
 * @error: optional
 *
 * Return: 0; -ENOENT if there is no such node, or none at all; -EACCES without permission; -ENOTTY
 * for something that is not a Neutron node; or another negative errno.
 */
int neutron_device_open(const char *name, const struct neutron_device_options *options,
			struct neutron_device **device, struct neutron_error *error);

/**
 * neutron_device_close() - give a device up. It stays open until its last session is gone
 * @device: may be NULL
 */
void neutron_device_close(struct neutron_device *device);

/**
 * neutron_device_get_info() - describe a device
 * @device: the device
 *
 * Return: the description, which lasts as long as the device.
 */
const struct neutron_device_info *neutron_device_get_info(const struct neutron_device *device);

#ifdef __cplusplus
}
#endif

#endif
