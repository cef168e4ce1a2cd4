// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/amounts.h"
#include "neutronctl/class_names.h"
#include "neutronctl/guard.h"
#include "neutronctl/memory.h"
#include "neutronctl/outputs.h"
#include "neutronctl/reports/execution.h"
#include "neutronctl/reports/profile.h"
#include "neutronctl/reports/run.h"
#include "neutronctl/results.h"
#include "neutronctl/verbs/verbs.h"

#define MAX_TOP 10000

struct run {
	struct execution execution;
	struct input_settings input_settings;
	struct word_list inputs, expected;
	const char *directory, *labels_path, *drawing;
	unsigned int label_format;
	bool batch, npy, profile, json;
	/* Frames follow each other on the standard input. */
	bool stream;

	size_t set_count, done;
	struct run_report report;
};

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

static int load_set(const struct run *run, struct run_set *set, size_t number,
		    struct neutron_error *error)
{
	const struct neutron_runner_info *info = run->execution.info;
	int ret;

	if (run->inputs.count)
		set->input_paths = &run->inputs.words[number * info->input_count];
	if (run->expected.count)
		set->expected_paths = &run->expected.words[number * info->output_count];

	set->expected = zero_alloc(info->output_count, sizeof(*set->expected));
	ret = execution_load_inputs(&run->execution, set->input_paths, &run->input_settings,
				    &set->input_files, error);
	for (uint32_t i = 0; set->expected_paths && i < info->output_count && !ret; i++)
		ret = result_load_expected(&run->execution, i, set->expected_paths[i],
					   &set->expected[i], error);
	if (!ret && run->drawing && !input_file_has_pixels(set->input_files))
		return failure(error, -EINVAL,
			       "--draw needs a picture or a --frame, and %s is neither",
			       set->input_files->path);
	return ret;
}

static int save_outputs(const struct run *run, struct neutron_error *error)
{
	char *directory = run->report.is_one_of_many ?
				  format_alloc("%s/%zu", run->directory, run->done) :
				  format_alloc("%s", run->directory);
	int ret = outputs_save(&run->execution, directory, run->npy, error);

	free(directory);
	return ret;
}

/* A batch numbers its pictures. A stream, which may never end, keeps only the latest. */
static int draw(const struct run *run, const struct input_file *input, struct neutron_error *error)
{
	const char *suffix = strrchr(run->drawing, '.');
	char *path = run->batch ? format_alloc("%.*s-%zu%s", (int)(suffix - run->drawing),
					       run->drawing, run->done, suffix) :
				  format_alloc("%s", run->drawing);
	struct picture picture = { 0 };
	int ret = input_file_get_picture(input, &picture, error);

	if (!ret) {
		detections_draw(&picture, run->execution.detections, &run->report.labels);
		ret = picture_save(&picture, path, error);
	}
	free(picture.pixels);
	free(path);
	return ret;
}

/* Each result leaves at once, so that a later fault loses none and memory does not grow. */
static int print_result(const struct run *run, struct json_object *result,
			struct neutron_error *error)
{
	if (run->json && run->stream) {
		report_print_line(stdout, result);
	} else if (run->json) {
		report_print_element(stdout, "runs", run->done, result);
	} else {
		if (run->stream)
			printf("frame %zu:\n", run->done);
		for (size_t i = 0; run->batch && i < report_length(result, "inputs"); i++)
			printf("%s:\n",
			       report_string(report_element(result, "inputs", i), NULL, ""));
		run_report_print(&run->report, result);
	}
	return fflush(stdout) ? failure(error, -errno, "cannot write the standard output: %m") : 0;
}

static int run_once(struct run *run, const struct run_set *set, struct neutron_error *error)
{
	struct json_object *result = run->stream ? report_new() : report_new_part();
	/* Only now, so that a fault in the files is found on a machine without a device too. */
	int ret = run->execution.device ? 0 : execution_connect(&run->execution, error);

	if (run->stream)
		report_add_int(result, "frame", (int64_t)run->done);
	if (!ret && (!run->stream || !run->done))
		execution_check_ranges(&run->execution, set->input_files);
	if (!ret)
		ret = execution_run(&run->execution, set->input_files, error);
	if (!ret && run->profile)
		ret = profile_describe(&run->execution, result, error);
	if (!ret && run->directory)
		ret = save_outputs(run, error);
	if (!ret && run->drawing)
		ret = draw(run, set->input_files, error);
	if (!ret) {
		run_report_add(&run->report, result, set);
		ret = print_result(run, result, error);
		run->done++;
	}
	report_free(result);
	return ret;
}

static int run_stream(struct run *run, const struct run_set *set, struct neutron_error *error)
{
	int ret;

	while ((ret = input_file_next_frame(set->input_files, error)) > 0) {
		ret = run_once(run, set, error);
		if (ret)
			return ret;
	}
	return ret || run->done ? ret :
				  failure(error, -EINVAL, "the standard input holds no frame");
}

static int run_set(struct run *run, size_t number, struct neutron_error *error)
{
	struct run_set set = { 0 };
	int ret = load_set(run, &set, number, error);

	if (!ret)
		ret = run->stream ? run_stream(run, &set, error) : run_once(run, &set, error);

	for (uint32_t i = 0; i < run->execution.info->output_count; i++)
		free(set.expected[i]);
	free(set.expected);
	execution_free_inputs(&run->execution, set.input_files);
	return ret;
}

/* A document that has begun is ended, even after a @fault. */
static void print_summary(const struct run *run, const char *fault)
{
	struct json_object *summary = report_new_part();

	execution_describe(&run->execution, summary);
	if (fault)
		report_add_string(summary, "error", fault);
	if (run->execution.settings.detection.enabled && !run->report.is_one_of_many)
		detections_describe(run->execution.detections, &run->report.labels, summary);

	if (run->json && !run->stream)
		report_print_rest(stdout, summary);
	else if (!run->json && !fault)
		execution_print_description(summary);
	report_free(summary);
}

static int run_all(struct run *run, struct neutron_error *error)
{
	struct run_report *report = &run->report;
	int ret = execution_load(&run->execution, error);

	if (!ret)
		ret = count_sets(run, error);
	if (!ret && run->labels_path)
		ret = class_names_load(&report->labels, &run->execution, run->labels_path,
				       run->label_format, error);

	/* An early set's outputs may have the place of a later set's files. */
	for (size_t i = 0; i < run->expected.count; i++)
		guard_file(run->expected.words[i], GUARD_REFERENCE);
	for (size_t i = 0; (run->directory || run->drawing) && i < run->inputs.count; i++)
		guard_file(run->inputs.words[i], GUARD_SOURCE);

	for (size_t n = 0; n < run->set_count && !ret; n++)
		ret = run_set(run, n, error);
	if (run->done)
		print_summary(run, ret ? error->message : NULL);
	if (ret)
		return ret;

	if (report->mismatch_count > 1)
		return failure(error, -EDOM, "%s, and so on: %zu outputs differ",
			       report->mismatch.message, report->mismatch_count);
	return report->mismatch_count ? failure(error, -EDOM, "%s", report->mismatch.message) : 0;
}

static void check_drawing(const struct run *run)
{
	const char *suffix = strrchr(run->drawing, '.') ?: "";

	if (!run->execution.settings.detection.enabled)
		usage_error(&run_verb, "--draw needs --detect");
	if (strcasecmp(suffix, ".png") != 0 && strcasecmp(suffix, ".jpg") != 0 &&
	    strcasecmp(suffix, ".jpeg") != 0)
		usage_error(&run_verb, "--draw takes the name of a .png or .jpg file, not '%s'",
			    run->drawing);
}

static void check_usage(const struct run *run)
{
	if (run->execution.settings.dry_run &&
	    (run->directory || run->expected.count || run->labels_path || run->report.top ||
	     run->profile || run->execution.settings.detection.enabled))
		usage_error(
			&run_verb,
			"a dry run has no results, so it takes no -o, --expect, --labels, --top, --detect or --profile");
	if (run->npy && !run->directory)
		usage_error(&run_verb, "--npy needs -o DIR");
	if (run->directory && (!*run->directory || !strcmp(run->directory, "-")))
		usage_error(&run_verb, "-o needs a directory's name");
	if (run->label_format && !run->labels_path)
		usage_error(&run_verb, "--label-format needs --labels FILE");
	if (run->drawing)
		check_drawing(run);
	for (size_t i = 0; run->batch && run->input_settings.frame.format && i < run->inputs.count;
	     i++)
		if (!strcmp(run->inputs.words[i], "-"))
			usage_error(&run_verb, "frames on the standard input need no --batch");
	if (run->report.tolerance && !run->expected.count)
		usage_error(&run_verb, "--tolerance needs --expect FILE");
}

static int run_main(int argc, char **argv, struct neutron_error *error)
{
	struct run run = { .execution.settings = EXECUTION_DEFAULTS,
			   .report.execution = &run.execution };
	struct detection_words detection = DETECTION_DEFAULTS;
	struct model_settings model = { 0 };
	struct image_options image = { 0 };
	const struct command_option options[] = {
		{ "input", 'i', "FILE...", "the model's inputs, in order", .list = &run.inputs },
		{ "output", 'o', "DIR", "write the outputs as DIR/out0.bin, DIR/out1.bin, ...",
		  .text = &run.directory },
		{ "npy", 0, NULL, "also write DIR/out0.npy, ...", .flag = &run.npy },
		{ "labels", 'l', "FILE", "the names of the classes", .text = &run.labels_path },
		{ "label", 0, "FILE", .text = &run.labels_path },
		{ "label-format", 0, "FORM", "how to read that file", .number = &run.label_format,
		  .choices = label_formats },
		{ "top", 'k', "K", "show the K highest scores (default: 5, or 1 in a batch)",
		  .number = &run.report.top, .min = 1, .max = MAX_TOP },
		{ "expect", 'e', "FILE...", "fail unless the outputs match these, in order",
		  .list = &run.expected },
		TOLERANCE_OPTION(&run.report.tolerance),
		{ "batch", 0, NULL,
		  "run once for each set of inputs; outputs go to DIR/0, DIR/1, ...",
		  .flag = &run.batch },
		{ "profile", 0, NULL,
		  "show the time of each step on the NPU; the model must be converted for profiling",
		  .flag = &run.profile },
		EXECUTION_OPTIONS(&run.execution.settings),
		DRY_RUN_OPTION(&run.execution.settings),
		IMAGE_OPTIONS(&image),
		FRAME_OPTIONS(&image),
		DETECTION_OPTIONS(&detection),
		{ "draw", 0, "FILE", "write the input with its boxes, as a .png or .jpg",
		  .text = &run.drawing },
		MODEL_OPTIONS(&model),
		JSON_OPTION(&run.json),
		{ 0 },
	};
	const char *path = command_parse(&run_verb, options, argc, argv).words[0];
	int ret;

	run.input_settings = input_parse_options(&run_verb, &image);
	run.input_settings.keep_pictures = run.drawing;
	run.execution.settings.detection = detection_parse_options(&run_verb, &detection);
	run.stream = image.frame && run.inputs.count && !strcmp(run.inputs.words[0], "-");
	run.report.is_one_of_many = run.batch || run.stream;
	check_usage(&run);
	model_check_usage(&run_verb, &model);

	ret = model_open(&run.execution.model, path, &model, error) ?: run_all(&run, error);
	labels_free(&run.report.labels);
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
		"An input is a .npy array, a PNG, JPEG, BMP or PPM image, a camera's raw frame,\n"
		"or the tensor's raw bytes. Without --mean and --std, pixels span the whole range\n"
		"of an 8-bit input, or 0 to 1 of a float one. With --frame, -i - reads frame\n"
		"after frame, and --json prints one line for each.\n\n"
		"  neutronctl run yolo.tflite -i frame.yuv --frame nv12:1280x720 --detect\n"
		"  neutronctl run model.tflite -i cat.jpg --resize crop --labels labels.txt\n"
		"  neutronctl run model.pte -d sim -i x.npy --expect y.npy --tolerance 0.01\n",
	.min_operands = 1,
	.max_operands = 1,
	.main = run_main,
};
