// SPDX-License-Identifier: MIT
#include "npu/node.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/error.h"
#include "base/options.h"
#include "base/util.h"

#define ACCEL_MAJOR 261
#define ACCEL_DIRECTORY "/dev/accel"
#define VENDOR_DIRECTORY "/dev"
#define VENDOR_PREFIX "neutron"
#define PATH_BYTES (sizeof(ACCEL_DIRECTORY "/") + NAME_MAX)

static void sysfs_path(char path[PATH_BYTES], dev_t number, const char *parent, const char *name)
{
	snprintf(path, PATH_BYTES, "/sys/dev/char/%u:%u/%s%s", major(number), minor(number), parent,
		 name);
}

/* The file's bytes, followed by a NUL. Returns how many, or 0. */
static size_t read_small_file(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

	if (fd >= 0)
		close(fd);
	length = MAX(length, 0);
	text[length] = '\0';
	return length;
}

bool node_read(dev_t number, const char *attribute, char *line, size_t size)
{
	char path[PATH_BYTES];

	sysfs_path(path, number, "device/", attribute);
	read_small_file(path, line, size);
	line[strcspn(line, "\n")] = '\0';
	return *line;
}

static bool links_to_neutron(dev_t number, const char *link)
{
	char path[PATH_BYTES], target[PATH_MAX];
	ssize_t length;

	sysfs_path(path, number, "", link);
	length = readlink(path, target, sizeof(target) - 1);
	if (length < 0)
		return false;
	target[length] = '\0';
	return !strcmp(strrchr(target, '/') ?: "", "/neutron");
}

/* NXP's driver has one compatible for every SoC, so the board's own says which this is. */
static const char *target_of_board(void)
{
	char list[512];
	size_t length =
		read_small_file("/sys/firmware/devicetree/base/compatible", list, sizeof(list));

	for (const char *entry = list; entry < list + length; entry += strlen(entry) + 1) {
		if (!strcmp(entry, "fsl,imx952"))
			return "imx952";
		if (!strcmp(entry, "fsl,imx943") || !strcmp(entry, "fsl,imx94"))
			return "imx943";
	}
	return "imx95";
}

/* Only a virtual NPU has virtual_target. Whatever cannot show it counts as silicon. */
static void read_target(dev_t number, struct neutron_node_info *info)
{
	info->is_virtual = node_read(number, "virtual_target", info->target, sizeof(info->target));
	if (info->interface == NEUTRON_INTERFACE_ACCEL)
		node_read(number, "target", info->target, sizeof(info->target));
	else if (!info->is_virtual)
		snprintf(info->target, sizeof(info->target), "%s", target_of_board());
}

static int explain_open(const char *path, int code, struct neutron_error *error)
{
	if (code == -ENOENT)
		return failure(
			error, code,
			"no such device: %s; name a node in /dev/accel, /dev/neutron0 or \"sim\"",
			path);
	if (code == -EACCES || code == -EPERM)
		return failure(
			error, -EACCES,
			"no permission to open %s; join the group that owns the node, and log in again",
			path);
	errno = -code;
	return failure(error, code, "cannot open %s: %m", path);
}

int node_find(const char *path, struct node *node, struct neutron_error *error)
{
	struct stat status;

	if (stat(path, &status))
		return explain_open(path, -errno, error);
	*node = (struct node){ .number = status.st_rdev };
	if (S_ISCHR(status.st_mode) && major(status.st_rdev) == ACCEL_MAJOR)
		node->info.interface = NEUTRON_INTERFACE_ACCEL;
	else if (S_ISCHR(status.st_mode) && links_to_neutron(status.st_rdev, "subsystem"))
		node->info.interface = NEUTRON_INTERFACE_VENDOR;
	else
		return failure(
			error, -ENOTTY,
			"%s is not a Neutron device: it is no accel node, and /sys/class/neutron does not list it; name a node in /dev/accel, /dev/neutron0 or \"sim\"",
			path);
	read_target(node->number, &node->info);
	return 0;
}

int node_open(const char *path, const struct node *node, struct neutron_error *error)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (node->info.interface != NEUTRON_INTERFACE_VENDOR || errno == EACCES || errno == EPERM ||
	    errno == EMFILE)
		return explain_open(path, -errno, error);
	return failure(
		error, errno == ENOENT ? -ENOPKG : -errno,
		"cannot open %s: %m; NXP's driver boots the firmware at this point, so check that /lib/firmware has NeutronFirmware.elf, and see the kernel log",
		path);
}

int node_is_gone(const char *path, struct neutron_error *error)
{
	return failure(
		error, -ENODEV,
		"%s is gone: it was unplugged or its driver was unbound; open a device again",
		path);
}

int node_explain(const char *path, int code, const char *action, struct neutron_error *error)
{
	if (code == -ENODEV)
		return node_is_gone(path, error);
	errno = -code;
	return failure(error, code, "%s: cannot %s: %m", path, action);
}

int neutron_device_peek(const char *path, struct neutron_node_info *info,
			struct neutron_error *error)
{
	size_t size = info->size;
	struct node node;
	int ret;

	if (size < SIZE_THROUGH(struct neutron_node_info, is_virtual))
		return failure(error, -EINVAL,
			       "a structure's size field is %zu; set it to the structure's sizeof",
			       size);
	ret = node_find(path, &node, error);
	if (ret)
		return ret;
	node.info.size = size;
	memset(info, 0, size);
	memcpy(info, &node.info, MIN(size, sizeof(node.info)));
	return 0;
}

static bool is_node_of(const char *directory, const char *name, const char *link)
{
	char path[PATH_BYTES];
	struct stat status;

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return !lstat(path, &status) && S_ISCHR(status.st_mode) &&
	       links_to_neutron(status.st_rdev, link);
}

static int is_accel_node(const struct dirent *entry)
{
	return is_node_of(ACCEL_DIRECTORY, entry->d_name, "device/driver");
}

static int is_vendor_node(const struct dirent *entry)
{
	return !strncmp(entry->d_name, VENDOR_PREFIX, strlen(VENDOR_PREFIX)) &&
	       is_node_of(VENDOR_DIRECTORY, entry->d_name, "subsystem");
}

static int compare_nodes(const struct dirent **a, const struct dirent **b)
{
	return strverscmp((*a)->d_name, (*b)->d_name);
}

struct listing {
	const char *directory;
	int (*filter)(const struct dirent *entry);
	struct dirent **entries;
	int count;
};

static int scan(struct listing *listing, struct neutron_error *error)
{
	int count = scandir(listing->directory, &listing->entries, listing->filter, compare_nodes);

	if (count < 0 && errno != ENOENT)
		return failure(error, -errno, "cannot list %s: %m", listing->directory);
	listing->count = MAX(count, 0);
	return 0;
}

int neutron_device_list(char ***paths, struct neutron_error *error)
{
	struct listing listings[] = {
		{ .directory = ACCEL_DIRECTORY, .filter = is_accel_node },
		{ .directory = VENDOR_DIRECTORY, .filter = is_vendor_node },
	};
	int ret = scan(&listings[0], error) ?: scan(&listings[1], error);
	size_t count = (size_t)listings[0].count + listings[1].count, done = 0;
	/* The pointers, and the strings after them, in one allocation. */
	char **found = ret ? NULL : calloc(count + 1, sizeof(*found) + PATH_BYTES);

	for (struct listing *from = listings; from < listings + ARRAY_SIZE(listings); from++) {
		for (int i = 0; i < from->count; i++, done++) {
			if (found) {
				found[done] = (char *)(found + count + 1) + done * PATH_BYTES;
				snprintf(found[done], PATH_BYTES, "%s/%s", from->directory,
					 from->entries[i]->d_name);
			}
			free(from->entries[i]);
		}
		free(from->entries);
	}
	if (!found)
		return ret ?: out_of_memory(error);
	*paths = found;
	return (int)count;
}
