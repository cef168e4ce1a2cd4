// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <neutron/device.h>

#include "neutronctl/node.h"
#include "neutronctl/report.h"
#include "neutronctl/verbs/verbs.h"

/* Opening NXP's node would boot the NPU, so only what is known without that is listed. */
static void add_vendor_device(struct json_object *object, const char *node)
{
	if (access(node, R_OK | W_OK))
		report_add_format(
			object, "error",
			"no permission to open %s; join the group that owns the node, and log in again",
			node);
	else
		report_add_null(object, "error");
	report_add_null(object, "driver_version");
	report_add_bool(object, "isolated", false);
	report_add_null(object, "max_buffer_bytes");
}

static void add_device(struct json_object *object, const char *node)
{
	const struct neutron_device_info *info;
	struct neutron_device *device;
	struct neutron_error error;

	node_describe(object, node);
	if (node_is_vendors(node)) {
		add_vendor_device(object, node);
		return;
	}
	if (neutron_device_open(node, NULL, &device, &error)) {
		report_add_string(object, "error", error.message);
		report_add_null(object, "driver_version");
		report_add_null(object, "isolated");
		report_add_null(object, "max_buffer_bytes");
		return;
	}
	info = neutron_device_get_info(device);
	report_add_null(object, "error");
	report_add_format(object, "driver_version", "%u.%u", info->driver_major,
			  info->driver_minor);
	report_add_bool(object, "isolated", info->isolated);
	report_add_int(object, "max_buffer_bytes", (int64_t)info->max_buffer_bytes);
	neutron_device_close(device);
}

static void print_device(struct json_object *device)
{
	const char *iommu = report_bool(device, "isolated") ? "yes" : "no";
	const char *node = report_string(device, "node", "-");
	const char *target = report_string(device, "target", "-");

	if (!strcmp(report_string(device, "interface", ""), "vendor"))
		printf("%-18s %-7s %-10s %-7s %-6s %8s %7s  -\n"
		       "  NXP's driver: no statistics, no dma-bufs and no isolation between clients\n",
		       node, target, "-", "NXP's", "-", "-", "-");
	else
		printf("%-18s %-7s %-10s %-7s %-6s %8" PRId64 " %7" PRId64 "  %s\n", node, target,
		       report_string(device, "state", "-"),
		       report_string(device, "driver_version", "-"),
		       report_get(device, "isolated") ? iommu : "-",
		       report_int(device, "jobs_completed"), report_int(device, "jobs_failed"),
		       report_string(device, "firmware_name", "-"));
	if (report_bool(device, "virtual") && strcmp(target, "virt") != 0)
		printf("  a virtual NPU that only claims to be %s: it gives no results\n", target);
	if (report_get(device, "error"))
		printf("  %s\n", report_string(device, "error", ""));
}

static void print_text(struct json_object *report)
{
	size_t count = report_length(report, "devices");

	if (count)
		printf("%-18s %-7s %-10s %-7s %-6s %8s %7s  %s\n", "DEVICE", "TARGET", "STATE",
		       "DRIVER", "IOMMU", "JOBS", "FAILED", "FIRMWARE");
	else
		puts("There is no Neutron device; 'neutronctl selftest' says why.\n"
		     "'-d sim' runs models on a virtual NPU inside the process.");
	for (size_t i = 0; i < count; i++)
		print_device(report_element(report, "devices", i));
}

static int list_main(int argc, char **argv, struct neutron_error *error)
{
	bool json = false;
	const struct command_option options[] = { JSON_OPTION(&json), { 0 } };
	struct json_object *report, *devices;
	char **nodes;
	int count;

	command_parse(&list_verb, options, argc, argv);
	count = neutron_device_list(&nodes, error);
	if (count < 0)
		return count;

	report = report_new();
	devices = report_add_array(report, "devices");
	for (int i = 0; i < count; i++)
		add_device(report_add_object(devices, NULL), nodes[i]);
	if (json)
		report_print(stdout, report);
	else
		print_text(report);
	report_free(report);
	free(nodes);
	return 0;
}

const struct verb list_verb = {
	.name = "list",
	.summary = "list the Neutron devices",
	.synopsis = "[--json]",
	.description =
		"List the Neutron device nodes, with their state, firmware and job counts.\n",
	.main = list_main,
};
