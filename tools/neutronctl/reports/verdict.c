// SPDX-License-Identifier: MIT
#include "neutronctl/reports/verdict.h"

#include <inttypes.h>

#include <neutron/runner.h>

#include "base/error.h"

static const char *remedy_for(enum neutron_container container)
{
	if (container == NEUTRON_CONTAINER_PTE)
		return "Run it in ExecuTorch with the Neutron backend: link libexecutorch_backend_neutron, or import neutron_npu.executorch in Python.";
	return "Run it in LiteRT, with libneutron_delegate.so as an external delegate and with any custom operator registered.";
}

/* @step is NULL for a problem of the whole method. */
static void add_problem(struct json_object *list, const char *method,
			const struct neutron_step *step, uint32_t index, const char *reason)
{
	struct json_object *entry = report_add_object(list, NULL);

	report_add_string(entry, "method", method);
	if (step)
		report_add_int(entry, "step", index);
	else
		report_add_null(entry, "step");
	report_add_string(entry, "operator", step ? step->name : NULL);
	report_add_string(entry, "reason", reason);
}

/* Returns what the runner's check does. */
static int check_method(struct json_object *list, const struct neutron_model *model,
			const struct neutron_method *method)
{
	const char *name = *method->signature ? method->signature : method->name;
	struct neutron_runner_options options = { .size = sizeof(options), .method = name };
	struct neutron_runner_info *info = NULL;
	struct neutron_error problem;
	int ret = neutron_runner_check(model, &options, &info, &problem);

	for (uint32_t i = 0; info && i < info->step_count; i++)
		if (info->steps[i]->kind == NEUTRON_STEP_UNSUPPORTED)
			add_problem(list, name, info->steps[i], i, info->steps[i]->reason);
	if (ret && !(info && info->unsupported_count))
		add_problem(list, name, NULL, 0, problem.message);
	neutron_runner_info_free(info);
	return ret;
}

static bool has_graph(const struct neutron_method *method)
{
	for (uint32_t i = 0; i < method->operator_count; i++)
		if (method->operators[i]->graph)
			return true;
	return false;
}

int verdict_gather(struct json_object *report, const struct neutron_model *model,
		   struct neutron_error *error)
{
	const struct neutron_model_info *info = model ? neutron_model_get_info(model) : NULL;
	bool is_converted = info && info->graph_count, needs_framework = false;
	struct json_object *list = report_add_array(report, "unsupported");

	for (uint32_t i = 0; is_converted && i < info->method_count; i++) {
		const struct neutron_method *method = info->methods[i];
		int ret = 0;

		/* A .pte has methods that only return a constant, which nobody runs on an NPU. */
		if (info->container == NEUTRON_CONTAINER_TFLITE || has_graph(method))
			ret = check_method(list, model, method);
		if (ret == -ENOMEM)
			return out_of_memory(error);
		needs_framework |= ret == -ENOTSUP || ret == -ENOEXEC || ret == -E2BIG;
	}
	if (is_converted)
		report_add_bool(report, "runs_whole", !report_length(report, "unsupported"));
	else
		report_add_null(report, "runs_whole");
	report_add_string(report, "remedy", needs_framework ? remedy_for(info->container) : NULL);
	return 0;
}

void verdict_render(FILE *stream, struct json_object *report)
{
	if (!report_get(report, "runs_whole"))
		return;
	if (report_bool(report, "runs_whole")) {
		fputs("The model runs whole with 'neutronctl run' and libneutron-runner.\n",
		      stream);
		return;
	}
	fputs("The model does not run whole with 'neutronctl run' or libneutron-runner:\n", stream);
	for (size_t i = 0; i < report_length(report, "unsupported"); i++) {
		struct json_object *entry = report_element(report, "unsupported", i);
		const char *method = report_string(entry, "method", "");

		fprintf(stream, "  %s%s", method, *method ? ": " : "");
		if (report_get(entry, "step"))
			fprintf(stream, "step %" PRId64 ", %s: ", report_int(entry, "step"),
				report_string(entry, "operator", ""));
		fprintf(stream, "%s\n", report_string(entry, "reason", ""));
	}
	if (report_get(report, "remedy"))
		fprintf(stream, "%s\n", report_string(report, "remedy", ""));
}
