// SPDX-License-Identifier: MIT
#include "neutronctl/reports/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "neutronctl/memory.h"
#include "sim/sim.h"

static bool is_virt(const struct execution *execution)
{
	return !strcmp(execution->info->target, COMPILE_TARGET);
}

static int add_graph(const struct execution *execution, uint32_t step, struct json_object *list,
		     struct neutron_error *error)
{
	/* What NXP's function codes mean is not public. */
	bool has_names = is_virt(execution);
	int count = neutron_inference_get_profile(execution->inferences[0], step, NULL, 0, error);
	struct neutron_profile_record *records;

	if (count <= 0)
		return count;
	records = zero_alloc(count, sizeof(*records));
	neutron_inference_get_profile(execution->inferences[0], step, records, count, NULL);

	for (int i = 0; i < count; i++) {
		const struct neutron_profile_event *start = &records[i].start;
		struct json_object *entry = report_add_object(list, NULL);

		report_add_int(entry, "graph", execution->info->steps[step]->graph);
		report_add_int(entry, "opcode", start->opcode);
		report_add_int(entry, "function", start->function);
		report_add_string(entry, "operator",
				  has_names ? isa_opcode_name(start->function) : NULL);
		report_add_int(entry, "ticks", records[i].stop.time - start->time);
	}
	free(records);
	return 0;
}

int profile_describe(const struct execution *execution, struct json_object *result,
		     struct neutron_error *error)
{
	struct json_object *list = report_add_array(result, "profile");
	int ret = 0;

	for (uint32_t step = 0; step < execution->info->step_count && !ret; step++)
		if (execution->info->steps[step]->kind == NEUTRON_STEP_GRAPH)
			ret = add_graph(execution, step, list, error);
	if (ret || report_length(result, "profile"))
		return ret;
	return failure(
		error, -ENODATA, "%s records no profile; %s", execution->model.path,
		is_virt(execution) ?
			"take the original model and compile it with --profile" :
			"take the original model and convert it with profiling on in NXP's converter");
}

void profile_print(struct json_object *result)
{
	size_t count = report_length(result, "profile");
	double total = 0;

	for (size_t i = 0; i < count; i++)
		total += report_real(report_element(result, "profile", i), "ticks");
	if (count)
		printf("%5s %12s %6s  %s\n", "graph", "ticks", "share", "operator");

	for (size_t i = 0; i < count; i++) {
		struct json_object *entry = report_element(result, "profile", i);

		printf("%5" PRId64 " %12" PRId64 " %5.1f%%  ", report_int(entry, "graph"),
		       report_int(entry, "ticks"),
		       total ? 100 * report_real(entry, "ticks") / total : 0);
		if (report_get(entry, "operator"))
			puts(report_string(entry, "operator", ""));
		else
			printf("opcode %" PRId64 ", function %" PRId64 "\n",
			       report_int(entry, "opcode"), report_int(entry, "function"));
	}
}
