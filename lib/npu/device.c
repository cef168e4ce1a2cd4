// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <unistd.h>

#include "base/options.h"
#include "base/util.h"
#include "npu/backend/backend.h"

static const char *setting(const char *given, const char *variable)
{
	const char *value = given ?: secure_getenv(variable);

	return given || (value && *value) ? value : NULL;
}

static int apply_options(struct neutron_device *device, const struct neutron_device_options *theirs,
			 struct neutron_error *error)
{
	struct neutron_device_options options;
	const char *order;
	int ret =
		options_copy(&options, sizeof(options),
			     SIZE_THROUGH(struct neutron_device_options, reserved), theirs, error);

	if (ret)
		return ret;
	if (options.flags & ~NEUTRON_DEVICE_DRY_RUN || options.reserved)
		return failure(error, -EINVAL,
			       "unknown device flags 0x%x, or a reserved field is set",
			       options.flags);
	device->allows_dry_run = options.flags & NEUTRON_DEVICE_DRY_RUN;
	order = setting(options.tensor_order, "NEUTRON_TENSOR_ORDER");
	return order ? tensor_order_parse(order, &device->order, error) : 0;
}

/* Look before opening, because opening some other device can have side effects. */
static int open_node(struct neutron_device *device, struct neutron_error *error)
{
	struct node node;
	int ret = node_find(device->name, &node, error) ?: node_open(device->name, &node, error);

	if (ret < 0)
		return ret;
	device->info.fd = ret;
	device->info.interface = node.info.interface;
	device->info.is_virtual = node.info.is_virtual;
	if (node.info.interface == NEUTRON_INTERFACE_VENDOR)
		ret = vendor_backend_open(device, &node, error);
	else
		ret = drm_backend_open(device, error);
	if (ret)
		close(device->info.fd);
	return ret;
}

static void close_node(struct neutron_device *device)
{
	if (device->info.fd >= 0)
		close(device->info.fd);
	device->info.fd = -1;
}

/* The descriptor shares its handles and locks with the parent's, so the child must not keep it. */
static void disown(void *owner)
{
	struct neutron_device *device = owner;

	device->inherited = true;
	if (device->backend->in_child)
		device->backend->in_child(device);
	close_node(device);
}

static void prepare_for_exit(void *owner)
{
	struct neutron_device *device = owner;

	if (!device->inherited && device->backend->at_exit)
		device->backend->at_exit(device);
}

static int open_named(const char *name, const struct neutron_device_options *options,
		      struct neutron_device **result, struct neutron_error *error)
{
	size_t name_size = strlen(name) + 1;
	struct neutron_device *device = calloc(1, sizeof(*device) + name_size);
	int ret;

	if (!device)
		return out_of_memory(error);
	atomic_init(&device->references, 1);
	memcpy(device->name, name, name_size);

	ret = apply_options(device, options, error);
	if (!ret)
		ret = strcmp(name, "sim") ? open_node(device, error) :
					    sim_backend_open(device, error);
	if (ret) {
		free(device);
		return ret;
	}
	device->info.name = device->name;
	pthread_mutex_init(&device->admission, NULL);
	device->hook = (struct process_hook){
		.in_child = disown,
		.at_exit = prepare_for_exit,
		.owner = device,
	};
	process_hook_add(&device->hook);
	*result = device;
	return 0;
}

int neutron_device_open(const char *name, const struct neutron_device_options *options,
			struct neutron_device **device, struct neutron_error *error)
{
	char **paths = NULL;
	int ret;

	name = setting(name, "NEUTRON_DEVICE");
	if (name)
		return open_named(name, options, device, error);

	ret = neutron_device_list(&paths, error);
	if (paths && paths[0])
		ret = open_named(paths[0], options, device, error);
	else if (!ret)
		ret = failure(
			error, -ENOENT,
			"no Neutron device in /dev/accel, and no /dev/neutron0; load the neutron module, or name the device \"sim\" (NEUTRON_DEVICE=sim) to simulate one");
	free(paths);
	return ret;
}

void neutron_device_close(struct neutron_device *device)
{
	if (!device || atomic_fetch_sub(&device->references, 1) > 1)
		return;
	process_hook_remove(&device->hook);
	close_node(device);
	device->backend->close(device);
	if (!device->inherited)
		pthread_mutex_destroy(&device->admission);
	free(device);
}

int neutron_device_check(struct neutron_device *device, struct neutron_error *error)
{
	int ret = device_check_owner(device, error);

	return ret || !device->backend->check ? ret : device->backend->check(device, error);
}

const struct neutron_device_info *neutron_device_get_info(const struct neutron_device *device)
{
	return &device->info;
}
