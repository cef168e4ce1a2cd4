// SPDX-License-Identifier: MIT
#include "neutronctl/node.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <neutron/device.h>

#include "base/util.h"
#include "neutronctl/memory.h"
#include "neutronctl/report.h"

#define LINE_BYTES 256

static const char *read_attribute(const char *node, const char *name, char line[LINE_BYTES])
{
	const char *value = NULL;
	struct stat status;
	FILE *file;
	char *path;

	if (stat(node, &status))
		return NULL;
	path = format_alloc("/sys/dev/char/%u:%u/device/%s", major(status.st_rdev),
			    minor(status.st_rdev), name);
	file = fopen(path, "re");
	free(path);
	if (!file)
		return NULL;

	if (fgets(line, LINE_BYTES, file)) {
		line[strcspn(line, "\n")] = '\0';
		value = *line ? line : NULL;
	}
	fclose(file);
	return value;
}

bool node_is_vendors(const char *node)
{
	struct neutron_node_info info = { .size = sizeof(info) };

	return !neutron_device_peek(node, &info, NULL) &&
	       info.interface == NEUTRON_INTERFACE_VENDOR;
}

bool node_stays_powered(const char *node)
{
	char line[LINE_BYTES];

	return !strcmp(read_attribute(node, "power/control", line) ?: "", "on");
}

void node_describe(struct json_object *object, const char *node)
{
	static const char *const texts[] = { "state", "firmware_name", "firmware_crc32" };
	static const char *const counters[] = {
		"busy_time_us",	   "jobs_completed", "jobs_failed", "timeouts",	       "faults",
		"firmware_errors", "resets",	     "boots",	    "lost_interrupts",
	};
	struct neutron_node_info info = { .size = sizeof(info) };
	char line[LINE_BYTES];

	neutron_device_peek(node, &info, NULL);
	report_add_string(object, "node", node);
	report_add_string(object, "interface",
			  info.interface == NEUTRON_INTERFACE_VENDOR ? "vendor" : "accel");
	report_add_bool(object, "virtual", info.is_virtual);
	report_add_string(object, "target", *info.target ? info.target : NULL);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		report_add_string(object, texts[i], read_attribute(node, texts[i], line));
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		if (read_attribute(node, counters[i], line))
			report_add_int(object, counters[i], strtoll(line, NULL, 10));
		else
			report_add_null(object, counters[i]);
	}
}
