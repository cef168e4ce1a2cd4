// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"
#include "npu/backend/backend.h"
#include "base/options.h"

#define NODE_DIRECTORY "/dev/accel"

static int is_neutron_node(const struct dirent *entry)
{
	char path[PATH_MAX], driver[PATH_MAX];
	struct stat status;
	ssize_t length;

	snprintf(path, sizeof(path), NODE_DIRECTORY "/%s", entry->d_name);
	if (lstat(path, &status) || !S_ISCHR(status.st_mode))
		return 0;
	snprintf(path, sizeof(path), "/sys/dev/char/%u:%u/device/driver", major(status.st_rdev),
		 minor(status.st_rdev));
	length = readlink(path, driver, sizeof(driver) - 1);
	if (length < 0)
		return 0;
	driver[length] = '\0';
	return !strcmp(strrchr(driver, '/') ?: "", "/neutron");
}

static int compare_nodes(const struct dirent **a, const struct dirent **b)
{
	return strverscmp((*a)->d_name, (*b)->d_name);
}

/* The pointers, and the strings after them, in one allocation. */
static char **join_paths(struct dirent **entries, size_t count)
{
	size_t path_size = sizeof(NODE_DIRECTORY "/") + NAME_MAX;
	char **paths = calloc(count + 1, sizeof(*paths) + path_size);

	for (size_t i = 0; paths && i < count; i++) {
		paths[i] = (char *)(paths + count + 1) + i * path_size;
		snprintf(paths[i], path_size, NODE_DIRECTORY "/%s", entries[i]->d_name);
	}
	return paths;
}

int neutron_device_list(char ***paths, struct neutron_error *error)
{
	struct dirent **entries = NULL;
	int count = scandir(NODE_DIRECTORY, &entries, is_neutron_node, compare_nodes);

	if (count < 0 && errno != ENOENT)
		return failure(error, -errno, "cannot list " NODE_DIRECTORY ": %m");
	count = MAX(count, 0);

	*paths = join_paths(entries, count);
	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	return *paths ? count : out_of_memory(error);
}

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
		ret = strcmp(name, "sim") ? drm_backend_open(device, error) :
					    sim_backend_open(device, error);
	if (ret) {
		free(device);
		return ret;
	}
	device->info.name = device->name;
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
			"no Neutron device in " NODE_DIRECTORY
			"; load the neutron module, or name the device \"sim\" (NEUTRON_DEVICE=sim) to simulate one");
	free(paths);
	return ret;
}

void neutron_device_close(struct neutron_device *device)
{
	if (!device || atomic_fetch_sub(&device->references, 1) > 1)
		return;
	device->backend->close(device);
	free(device);
}

const struct neutron_device_info *neutron_device_get_info(const struct neutron_device *device)
{
	return &device->info;
}
