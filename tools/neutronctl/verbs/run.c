// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "neutronctl/amounts.h"
#include "neutronctl/execution_report.h"
#include "neutronctl/profile.h"
#include "neutronctl/results.h"
#include "neutronctl/memory.h"
#include "neutronctl/verbs/verbs.h"

#define DEFAULT_TOP 5
#define MAX_TOP 10000

struct run {
	struct execution execution;
	struct input_settings input_settings;
	struct word_list inputs, expected;
	const char *directory, *labels_path;
	unsigned int top;
	double tolerance;
	bool batch, npy, profile, json;

	size_t set_count;
	struct labels labels;
	/* The first output that differs from its reference, and how many do. */
	struct neutron_error mismatch;
	size_t mismatch_count;
};

/* One set of files: the inputs, and perhaps the references. */
struct run_set {
	size_t number;
	const char *const *input_paths, *const *expected_paths;
	struct input_file *input_files;
	void **expected;
};

static int load_labels(struct run *run, struct neutron_error *error)
{
	const struct ir_tensor *scores = NULL;
	struct infile file;
	int ret;

	for (uint32_t i = 0; i < run->execution.info->output_count && !scores; i++)
		if (result_is_vector(execution_output(&run->execution, i)))
			scores = execution_output(&run->execution, i);
	if (!scores)
		return failure(error, -EINVAL,
			       "--labels needs an output with one score a class, and %s has none",
			       run->execution.model.path);

	ret = infile_open(&file, run->labels_path, LABELS_FILE_LIMIT, error);
	if (ret)
		return ret;
	ret = labels_decode(&run->labels, file.data, file.size, ir_tensor_elements(scores), error);
	infile_close(&file);
	return ret ? failure_in(error, ret, "%s", run->labels_path) : 0;
}

static int count_sets(struct run *run, struct neutron_error *error)
{
	const struct neutron_runner_info *info = run->execution.info;
	size_t sets = info->input_count ? run->inputs.count / info->input_count : 1;

	run->set_count = run->batch ? MAX(sets, 1) : 1;
	if (!run->inputs.count && run->execution.settings.dry_run)
		return 0;
	if (!run->batch && sets > 1 && sets * info->input_count == run->inputs.count)
		return failure(
			error, -EINVAL,
			"%s takes %u input%s, but -i names %zu; add --batch to run it %zu times",
			run->execution.model.path, info->input_count, plural(info->input_count),
			run->inputs.count, sets);
	return execution_check_counts(&run->execution, run->inputs.count, run->expected.count,
				      run->set_count, error);
}

static void add_top(const struct run *run, struct json_object *output,
		    const struct ir_tensor *tensor, const void *data)
{
	size_t elements = ir_tensor_elements(tensor);
	size_t count = MIN(elements, run->top ? run->top : run->batch ? 1 : DEFAULT_TOP);
	bool has_labels = run->labels.count == elements && result_is_vector(tensor);
	struct json_object *list = report_add_array(output, "top");
	struct rank *top;

	if (!run->top && !result_is_vector(tensor) && elements != 1)
		return;

	top = result_top(tensor, data, count);
	for (size_t i = 0; i < count; i++) {
		struct json_object *entry = report_add_object(list, NULL);

		report_add_int(entry, "index", (int64_t)top[i].index);
		report_add_real(entry, "score", top[i].score);
		report_add_string(entry, "label",
				  has_labels ? run->labels.names[top[i].index] : NULL);
	}
	free(top);
}

static void add_comparison(struct run *run, struct json_object *output, const struct run_set *set,
			   uint32_t index)
{
	struct difference difference = result_compare(execution_output(&run->execution, index),
						      run->execution.output_data[index],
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

static void add_output(struct run *run, struct json_object *output, const struct run_set *set,
		       uint32_t index)
{
	const struct ir_tensor *tensor = execution_output(&run->execution, index);
	struct json_object *shape;

	report_add_string(output, "name", tensor->name ? tensor->name : "");
	report_add_string(output, "type", neutron_type_name(tensor->type));
	shape = report_add_array(output, "shape");
	for (uint32_t i = 0; i < tensor->rank; i++)
		report_add_int(shape, NULL, tensor->shape[i]);
	report_add_int(output, "bytes", (int64_t)ir_tensor_bytes(tensor));
	add_top(run, output, tensor, run->execution.output_data[index]);
	if (set->expected_paths)
		add_comparison(run, output, set, index);
}

static void add_results(struct run *run, struct json_object *result, const struct run_set *set)
{
	const struct neutron_runner_info *info = run->execution.info;
	struct json_object *inputs = report_add_array(result, "inputs");
	struct json_object *outputs = report_add_array(result, "outputs");
	struct json_object *times = report_add_object(result, "us");

	for (uint32_t i = 0; set->input_paths && i < info->input_count; i++)
		report_add_string(inputs, NULL, set->input_paths[i]);
	for (uint32_t i = 0; !run->execution.settings.dry_run && i < info->output_count; i++)
		add_output(run, report_add_object(outputs, NULL), set, i);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		report_add_real(times, stage_name(stage),
				(double)stage_ns(run->execution.inferences[0], stage) / NS_PER_US);
}

static int load_set(const struct run *run, struct run_set *set, struct neutron_error *error)
{
	const struct neutron_runner_info *info = run->execution.info;
	int ret;

	if (run->inputs.count)
		set->input_paths = &run->inputs.words[set->number * info->input_count];
	if (run->expected.count)
		set->expected_paths = &run->expected.words[set->number * info->output_count];

	set->expected = zero_alloc(info->output_count, sizeof(*set->expected));
	ret = execution_load_inputs(&run->execution, set->input_paths, &run->input_settings,
				    &set->input_files, error);
	for (uint32_t i = 0; set->expected_paths && i < info->output_count && !ret; i++)
		ret = result_load_expected(&run->execution, i, set->expected_paths[i],
					   &set->expected[i], error);
	return ret;
}

static int save_set(const struct run *run, size_t number, struct neutron_error *error)
{
	char *directory = run->batch ? format_alloc("%s/%zu", run->directory, number) :
				       format_alloc("%s", run->directory);
	int ret = results_save(&run->execution, directory, run->npy, error);

	free(directory);
	return ret;
}

static int run_set(struct run *run, size_t number, struct json_object *result,
		   struct neutron_error *error)
{
	struct run_set set = { .number = number };
	int ret = load_set(run, &set, error);

	/* Only now, so that a fault in the files is found on a machine without a device too. */
	if (!ret && !run->execution.device)
		ret = execution_connect(&run->execution, error);
	if (!ret)
		ret = execution_run(&run->execution, set.input_files, error);
	if (!ret && run->profile)
		ret = profile_describe(&run->execution, result, error);
	if (!ret && run->directory)
		ret = save_set(run, number, error);
	if (!ret)
		add_results(run, result, &set);

	for (uint32_t i = 0; i < run->execution.info->output_count; i++)
		free(set.expected[i]);
	free(set.expected);
	execution_free_inputs(&run->execution, set.input_files);
	return ret;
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

static void print_output(const struct run *run, struct json_object *output, uint32_t index)
{
	const char *name = report_string(output, "name", "");

	if (!run->batch || run->execution.info->output_count > 1)
		printf("output %u: %s %s%s%s\n", index, report_string(output, "type", ""),
		       shape_text(execution_output(&run->execution, index)).text, *name ? "  " : "",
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

static void print_text(const struct run *run, struct json_object *report)
{
	for (size_t n = 0; n < report_length(report, "runs"); n++) {
		struct json_object *result = report_element(report, "runs", n);

		for (size_t i = 0; run->batch && i < report_length(result, "inputs"); i++)
			printf("%s:\n",
			       report_string(report_element(result, "inputs", i), NULL, ""));
		for (size_t i = 0; i < report_length(result, "outputs"); i++)
			print_output(run, report_element(result, "outputs", i), i);
		profile_print(result);
	}
	execution_print_description(report);
}

static int run_all(struct run *run, struct json_object *report, struct neutron_error *error)
{
	struct json_object *results = report_add_array(report, "runs");
	int ret = execution_load(&run->execution, error);

	if (!ret)
		ret = count_sets(run, error);
	if (!ret && run->labels_path)
		ret = load_labels(run, error);
	for (size_t n = 0; n < run->set_count && !ret; n++)
		ret = run_set(run, n, report_add_object(results, NULL), error);
	if (ret)
		return ret;

	execution_describe(&run->execution, report);
	if (run->json)
		report_print(stdout, report);
	else
		print_text(run, report);

	if (run->mismatch_count > 1)
		return failure(error, -EDOM, "%s, and so on: %zu outputs differ",
			       run->mismatch.message, run->mismatch_count);
	return run->mismatch_count ? failure(error, -EDOM, "%s", run->mismatch.message) : 0;
}

static void check_usage(const struct run *run)
{
	if (run->execution.settings.dry_run &&
	    (run->directory || run->expected.count || run->labels_path || run->top || run->profile))
		usage_error(
			&run_verb,
			"a dry run has no results, so it takes no -o, --expect, --labels, --top or --profile");
	if (run->npy && !run->directory)
		usage_error(&run_verb, "--npy needs -o DIR");
	if (run->directory && (!*run->directory || !strcmp(run->directory, "-")))
		usage_error(&run_verb, "-o needs a directory's name");
	if (run->tolerance && !run->expected.count)
		usage_error(&run_verb, "--tolerance needs --expect FILE");
}

static int run_main(int argc, char **argv, struct neutron_error *error)
{
	struct run run = { .execution.settings = EXECUTION_DEFAULTS };
	struct model_settings model = { 0 };
	struct image_options image = { 0 };
	const struct command_option options[] = {
		{ "input", 'i', "FILE...", "the model's inputs, in order", .list = &run.inputs },
		{ "output", 'o', "DIR", "write the outputs as DIR/out0.bin, DIR/out1.bin, ...",
		  .text = &run.directory },
		{ "npy", 0, NULL, "also write DIR/out0.npy, ...", .flag = &run.npy },
		{ "labels", 'l', "FILE", "the names of the classes", .text = &run.labels_path },
		{ "top", 'k', "K", "show the K highest scores (default: 5, or 1 in a batch)",
		  .number = &run.top, .min = 1, .max = MAX_TOP },
		{ "expect", 'e', "FILE...", "fail unless the outputs match these, in order",
		  .list = &run.expected },
		TOLERANCE_OPTION(&run.tolerance),
		{ "batch", 0, NULL,
		  "run once for each set of inputs; outputs go to DIR/0, DIR/1, ...",
		  .flag = &run.batch },
		{ "profile", 0, NULL,
		  "show the time of each step on the NPU; the model must be converted for profiling",
		  .flag = &run.profile },
		EXECUTION_OPTIONS(&run.execution.settings),
		DRY_RUN_OPTION(&run.execution.settings),
		IMAGE_OPTIONS(&image),
		MODEL_OPTIONS(&model),
		JSON_OPTION(&run.json),
		{ 0 },
	};
	const char *path = command_parse(&run_verb, options, argc, argv).words[0];
	struct json_object *report;
	int ret;

	check_usage(&run);
	model_check_usage(&run_verb, &model);
	run.input_settings = input_parse_options(&run_verb, &image);

	report = report_new();
	ret = model_open(&run.execution.model, path, &model, error);
	if (!ret)
		ret = run_all(&run, report, error);
	report_free(report);
	labels_free(&run.labels);
	execution_free(&run.execution);
	return ret;
}

const struct verb run_verb = {
	.name = "run",
	.summary = "run a converted model on your inputs",
	.synopsis = "MODEL [-d DEVICE] -i FILE... [-o DIR] [OPTION...]",
	.description =
		"Run a converted .tflite, .pte or bare payload: its Neutron graphs on the device,\n"
		"and the operators between them on the host.\n\n"
		"An input is a .npy array, a PNG, JPEG or BMP image, or the tensor's raw bytes.\n"
		"Without --mean and --std, an image's pixels span the whole range of an 8-bit\n"
		"input, or 0 to 1 of a float one.\n\n"
		"  neutronctl run model.tflite -i cat.jpg --resize crop --labels labels.txt\n"
		"  neutronctl run model.pte -d sim -i x.npy --expect y.npy --tolerance 0.01\n",
	.min_operands = 1,
	.max_operands = 1,
	.main = run_main,
};
