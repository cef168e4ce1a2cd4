// SPDX-License-Identifier: MIT
#include "neutronctl/fdinfo.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

#define LINE_BYTES 256

static uint64_t parse_amount(const char *text)
{
	char *unit;
	uint64_t amount = strtoull(text, &unit, 10);

	return amount << (strstr(unit, "KiB") ? 10 : strstr(unit, "MiB") ? 20 : 0);
}

static bool parse_usage(struct client_usage *usage, FILE *fdinfo)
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
	bool found = file && parse_usage(usage, file);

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
