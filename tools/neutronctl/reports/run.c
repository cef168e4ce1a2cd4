// SPDX-License-Identifier: MIT
#include "neutronctl/reports/run.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "neutronctl/memory.h"
#include "neutronctl/reports/profile.h"
#include "neutronctl/results.h"
#include "neutronctl/stages.h"

#define DEFAULT_TOP 5

static void add_top(const struct run_report *run, struct json_object *output,
		    const struct neutron_tensor *tensor, const void *data)
{
	size_t elements = tensor_elements(tensor);
	size_t count = MIN(elements, run->top ? run->top : run->is_one_of_many ? 1 : DEFAULT_TOP);
	bool has_labels = run->labels.count == elements && neutron_tensor_is_scores(tensor) &&
			  !run->execution->settings.detection.enabled;
	struct json_object *list = report_add_array(output, "top");
	struct neutron_class *top;

	if (!run->top && (run->execution->settings.detection.enabled ||
			  (!neutron_tensor_is_scores(tensor) && elements != 1)))
		return;

	top = zero_alloc(count, sizeof(*top));
	neutron_best_classes(tensor, data, top, count);
	for (size_t i = 0; i < count; i++) {
		struct json_object *entry = report_add_object(list, NULL);

		report_add_int(entry, "index", (int64_t)top[i].index);
		report_add_real(entry, "score", top[i].score);
		report_add_string(entry, "label",
				  has_labels ? run->labels.names[top[i].index] : NULL);
	}
	free(top);
}

static void add_comparison(struct run_report *run, struct json_object *output,
			   const struct run_set *set, uint32_t index)
{
	struct difference difference = result_compare(execution_output(run->execution, index),
						      run->execution->output_data[index],
						      set->expected[index], run->tolerance);
	struct json_object *comparison = report_add_object(output, "comparison");

	report_add_string(comparison, "file", set->expected_paths[index]);
	report_add_bool(comparison, "matches", !difference.mismatches);
	report_add_int(comparison, "elements", (int64_t)difference.elements);
	report_add_int(comparison, "mismatches", (int64_t)difference.mismatches);
	report_add_real(comparison, "max_difference", difference.largest);
	if (!difference.mismatches) {
		report_add_null(comparison, "first_mismatch");
		return;
	}
	report_add_int(comparison, "first_mismatch", (int64_t)difference.first_mismatch);
	if (!run->mismatch_count++)
		error_format(&run->mismatch, "output %u differs from %s", index,
			     set->expected_paths[index]);
}

static void add_output(struct run_report *run, struct json_object *output,
		       const struct run_set *set, uint32_t index)
{
	const struct neutron_tensor *tensor = execution_output(run->execution, index);
	struct json_object *shape;

	report_add_string(output, "name", tensor->name ? tensor->name : "");
	report_add_string(output, "type", neutron_type_name(tensor->type));
	shape = report_add_array(output, "shape");
	for (uint32_t i = 0; i < tensor->rank; i++)
		report_add_int(shape, NULL, tensor->shape[i]);
	report_add_int(output, "bytes", (int64_t)tensor_bytes(tensor));
	add_top(run, output, tensor, run->execution->output_data[index]);
	if (set->expected_paths)
		add_comparison(run, output, set, index);
}

void run_report_add(struct run_report *run, struct json_object *result, const struct run_set *set)
{
	const struct neutron_runner_info *info = run->execution->info;
	struct json_object *inputs = report_add_array(result, "inputs");
	struct json_object *outputs = report_add_array(result, "outputs");
	struct json_object *times = report_add_object(result, "us");

	for (uint32_t i = 0; set->input_paths && i < info->input_count; i++)
		report_add_string(inputs, NULL, set->input_paths[i]);
	for (uint32_t i = 0; !run->execution->settings.dry_run && i < info->output_count; i++)
		add_output(run, report_add_object(outputs, NULL), set, i);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		if (stage_is_used(run->execution, stage))
			report_add_real(times, stage_name(stage),
					(double)stage_ns(run->execution, stage) / NS_PER_US);
	if (run->execution->settings.detection.enabled)
		detections_describe(run->execution->detections, &run->labels, result);
}

static void print_comparison(struct json_object *comparison)
{
	const char *file = report_string(comparison, "file", "");
	double largest = report_get(comparison, "max_difference") ?
				 report_real(comparison, "max_difference") :
				 INFINITY;

	if (!report_bool(comparison, "matches"))
		printf("  differs from %s in %" PRId64 " of %" PRId64 " elements, first at %" PRId64
		       ", by up to %g\n",
		       file, report_int(comparison, "mismatches"),
		       report_int(comparison, "elements"), report_int(comparison, "first_mismatch"),
		       largest);
	else if (largest > 0)
		printf("  matches %s to within %g\n", file, largest);
	else
		printf("  matches %s exactly\n", file);
}

static void print_output(const struct run_report *run, struct json_object *output, uint32_t index)
{
	const char *name = report_string(output, "name", "");

	if (!run->is_one_of_many || run->execution->info->output_count > 1)
		printf("output %u: %s %s%s%s\n", index, report_string(output, "type", ""),
		       shape_text(execution_output(run->execution, index)).text, *name ? "  " : "",
		       name);

	for (size_t i = 0; i < report_length(output, "top"); i++) {
		struct json_object *entry = report_element(output, "top", i);
		const char *label = report_string(entry, "label", "");

		printf("  %5" PRId64 "  %9.4f%s%s\n", report_int(entry, "index"),
		       report_real(entry, "score"), *label ? "  " : "", label);
	}
	if (report_get(output, "comparison"))
		print_comparison(report_get(output, "comparison"));
}

void run_report_print(const struct run_report *run, struct json_object *result)
{
	bool has_boxes = report_get(result, "detections");

	for (size_t i = 0; i < report_length(result, "outputs"); i++) {
		struct json_object *output = report_element(result, "outputs", i);

		if (!has_boxes || run->top || report_get(output, "comparison"))
			print_output(run, output, i);
	}
	if (has_boxes)
		detections_print(result);
	profile_print(result);
}
