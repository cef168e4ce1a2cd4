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
 * A device is one of three things: a node in /dev/accel, served by this project's driver;
 * /dev/neutron0, served by NXP's driver; or "sim", a virtual NPU inside this process. Threads may
 * share a device. Its jobs run one at a time, in the order in which they were submitted.
 *
 * A device belongs to the process that opened it. In a child of fork(), the device and its sessions
 * and jobs can be freed, and every call on them that can fail returns -ECHILD.
 */
struct neutron_device;

/**
 * struct neutron_device_options - how to open a device
 * @size: set this to sizeof(struct neutron_device_options)
 * @tensor_order: the format of the table in which the firmware finds a job's tensors. Set it only
 *                if "neutronctl compare" says so. The default is $NEUTRON_TENSOR_ORDER, or else
 *                the format that the graph's target is known to use
 * @flags: %NEUTRON_DEVICE_DRY_RUN or 0
 * @reserved: must be 0
 *
 * Every field but @size may be zero, which selects its default.
 */
struct neutron_device_options {
	size_t size;
	const char *tensor_order;
	uint32_t flags;
	uint32_t reserved;
};

/*
 * Let a virtual NPU take graphs that were built for silicon. It checks their memory accesses but
 * computes nothing, so their outputs cannot be read. neutron-virtd needs its --dry-run option too.
 */
#define NEUTRON_DEVICE_DRY_RUN (1u << 0)

/**
 * enum neutron_interface - how the library reaches a device
 * @NEUTRON_INTERFACE_SIM: the device is "sim"
 * @NEUTRON_INTERFACE_ACCEL: through this project's driver
 * @NEUTRON_INTERFACE_VENDOR: through NXP's driver, which cannot export, bind or isolate clients
 */
enum neutron_interface {
	NEUTRON_INTERFACE_SIM,
	NEUTRON_INTERFACE_ACCEL,
	NEUTRON_INTERFACE_VENDOR,
};

/**
 * struct neutron_device_info - what a device is. Later releases may append fields
 * @name: the node's path, or "sim"
 * @target: the target whose graphs it runs, such as "imx95" or "virt"
 * @fd: the node's descriptor, which the caller must not close; -1 for "sim"
 * @driver_major: the major version of the driver's interface; 0 for "sim" and for NXP's driver
 * @driver_minor: the minor version of that interface
 * @max_timeout_ms: the longest timeout that a job may have
 * @max_buffer_bytes: the most memory that a session may take
 * @isolated: true if an IOMMU keeps each client's jobs out of all other memory
 * @can_export: true if neutron_job_export() works
 * @can_bind: true if neutron_job_bind() works
 * @is_virtual: true for a virtual NPU. One whose @target is not "virt" can only make dry runs
 * @interface: how the library reaches it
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
	bool is_virtual;
	enum neutron_interface interface;
};

/**
 * struct neutron_node_info - what can be known of a node without opening it
 * @size: set this to sizeof(struct neutron_node_info)
 * @target: as in &struct neutron_device_info; "" if sysfs does not say
 * @interface: which driver serves it
 * @is_virtual: true for a virtual NPU
 */
struct neutron_node_info {
	size_t size;
	char target[32];
	enum neutron_interface interface;
	bool is_virtual;
};

/**
 * neutron_device_list() - find the Neutron nodes, without opening them
 * @paths: receives a NULL-terminated array of paths, which one free() releases. The nodes in
 *         /dev/accel come first, in numerical order, and then those of NXP's driver
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: the number of nodes, which may be 0, or a negative errno.
 */
int neutron_device_list(char ***paths, struct neutron_error *error);

/**
 * neutron_device_peek() - describe a node without opening it
 * @path: the node's path
 * @info: receives the description
 * @error: receives the message if the call fails; may be NULL
 *
 * Opening /dev/neutron0 powers the NPU up and boots its firmware, which a program that only lists
 * devices should avoid.
 *
 * Return: 0; -ENOENT if there is no such node; or -ENOTTY if it is neither an accel node nor NXP's.
 */
int neutron_device_peek(const char *path, struct neutron_node_info *info,
			struct neutron_error *error);

/**
 * neutron_device_open() - open a device
 * @name: a node's path, or "sim". NULL means $NEUTRON_DEVICE or, if that is not set, the first node
 *        that neutron_device_list() finds. The library never falls back to "sim" by itself
 * @options: the options, or NULL for the defaults
 * @device: receives the open device
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: 0; -ENOENT if there is no such node, or none at all; -EACCES without permission; -ENOTTY
 * for something that is not a Neutron node; -ENOTSUP if NXP's driver is too old; or another
 * negative errno.
 */
int neutron_device_open(const char *name, const struct neutron_device_options *options,
			struct neutron_device **device, struct neutron_error *error);

/**
 * neutron_device_close() - close a device
 * @device: the device, or NULL
 *
 * Sessions on the device go on working, and keep it open until the last of them is freed.
 */
void neutron_device_close(struct neutron_device *device);

/**
 * neutron_device_check() - ask whether a device that was opened earlier can still be used
 * @device: the device
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: 0; -ENODEV if the device is gone; or -ECHILD if a parent process opened it. After either
 * error, close the device and open it again.
 */
int neutron_device_check(struct neutron_device *device, struct neutron_error *error);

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
