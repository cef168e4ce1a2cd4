// SPDX-License-Identifier: MIT
#include "neutronctl/reports/execution.h"

#include <inttypes.h>

#include "neutronctl/amounts.h"
#include "neutronctl/fdinfo.h"

static uint32_t count_conversions(const struct neutron_runner_info *info)
{
	uint32_t count = 0;

	for (uint32_t n = 0; n < info->step_count; n++)
		count += info->steps[n]->kind == NEUTRON_STEP_CONVERSION;
	return count;
}

void execution_describe(const struct execution *execution, struct json_object *report)
{
	const struct neutron_device_info *device = neutron_device_get_info(execution->device);
	const struct neutron_runner_info *info = execution->info;
	bool dry_run = execution->settings.dry_run;
	struct client_usage usage;

	report_add_string(report, "model", execution->model.path);
	report_add_string(report, "device", device->name);
	report_add_string(report, "target", device->target);
	report_add_bool(report, "dry_run", dry_run);
	report_add_int(report, "npu_graph_count", info->graph_count);
	report_add_int(report, "host_operator_count",
		       dry_run ? 0 : info->step_count - info->graph_count);
	report_add_int(report, "fused_operator_count", dry_run ? 0 : count_conversions(info));
	if (client_read_own(&usage, execution->device))
		report_add_int(report, "driver_jobs", (int64_t)usage.jobs_completed);
	else
		report_add_null(report, "driver_jobs");
}

void execution_print_description(struct json_object *report)
{
	int64_t graphs = report_int(report, "npu_graph_count");
	int64_t operators = report_int(report, "host_operator_count");
	int64_t fused = report_int(report, "fused_operator_count");
	int64_t jobs = report_int(report, "driver_jobs");
	bool dry_run = report_bool(report, "dry_run");

	printf("%s %" PRId64 " Neutron graph%s on %s (%s)", dry_run ? "dry run of" : "ran", graphs,
	       plural(graphs), report_string(report, "device", ""),
	       report_string(report, "target", ""));
	if (dry_run)
		printf(": submitted only, so there are no results");
	else
		printf(" and %" PRId64 " operator%s on the host", operators, plural(operators));
	if (fused)
		printf(" (%" PRId64 " fused with a copy)", fused);
	putchar('\n');
	if (report_get(report, "driver_jobs"))
		printf("the driver counted %" PRId64 " finished job%s\n", jobs, plural(jobs));
}
