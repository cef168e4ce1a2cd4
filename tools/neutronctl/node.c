// SPDX-License-Identifier: MIT
#include "neutronctl/node.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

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

void node_describe(struct json_object *object, const char *node)
{
	static const char *const texts[] = { "target", "state", "firmware_name", "firmware_crc32" };
	static const char *const counters[] = {
		"busy_time_us",	   "jobs_completed", "jobs_failed", "timeouts",	       "faults",
		"firmware_errors", "resets",	     "boots",	    "lost_interrupts",
	};
	char line[LINE_BYTES];

	report_add_string(object, "node", node);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		report_add_string(object, texts[i], read_attribute(node, texts[i], line));
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		if (read_attribute(node, counters[i], line))
			report_add_int(object, counters[i], strtoll(line, NULL, 10));
		else
			report_add_null(object, counters[i]);
	}
}

static uint64_t parse_amount(const char *text)
{
	char *unit;
	uint64_t amount = strtoull(text, &unit, 10);

	return amount << (strstr(unit, "KiB") ? 10 : strstr(unit, "MiB") ? 20 : 0);
}

bool client_parse(struct client_usage *usage, FILE *fdinfo)
{
	const struct {
		const char *key;
		uint64_t *value;
	} fields[] = {
		{ "drm-client-id", &usage->id },
		{ "drm-engine-npu", &usage->busy_ns },
		{ "drm-total-memory", &usage->memory_bytes },
		{ "neutron-jobs-completed", &usage->jobs_completed },
		{ "neutron-jobs-failed", &usage->jobs_failed },
		{ "neutron-jobs-queued", &usage->jobs_queued },
	};
	char line[LINE_BYTES];
	bool is_neutron = false;

	*usage = (struct client_usage){ 0 };
	while (fgets(line, sizeof(line), fdinfo)) {
		char *value = line;
		const char *key = strsep(&value, ":");

		if (!value)
			continue;
		value += strspn(value, " \t");
		is_neutron |= !strcmp(key, "drm-driver") && !strcmp(value, "neutron\n");
		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			if (!strcmp(key, fields[i].key))
				*fields[i].value = parse_amount(value);
	}
	return is_neutron;
}

bool client_read(struct client_usage *usage, const char *fdinfo_path)
{
	FILE *file = fopen(fdinfo_path, "re");
	bool found = file && client_parse(usage, file);

	if (file)
		fclose(file);
	return found;
}

bool client_read_own(struct client_usage *usage, const struct neutron_device *device)
{
	char path[LINE_BYTES];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", neutron_device_get_info(device)->fd);
	return client_read(usage, path);
}
