// SPDX-License-Identifier: MIT
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "neutronctl/amounts.h"
#include "neutronctl/fdinfo.h"
#include "neutronctl/memory.h"
#include "neutronctl/reports/bench.h"
#include "neutronctl/reports/execution.h"
#include "neutronctl/stages.h"
#include "neutronctl/verbs/verbs.h"

#define MAX_RUNS 1000000
#define PROGRESS_PERIOD_NS 100000000
/* Each stage has a series of samples, and the last series is their sum. */
#define TOTAL STAGE_COUNT

struct bench {
	struct execution execution;
	struct input_file *input_files;
	unsigned int runs, warmup;
	double seconds;
	bool json, show_progress;
	uint64_t progress_shown;
};

/* A phase ends after its runs or its time, whichever comes first. */
struct phase {
	const char *name;
	unsigned int limit, started;
	uint64_t start;
};

static struct phase begin_phase(const char *name, unsigned int limit)
{
	return (struct phase){ .name = name, .limit = limit, .start = monotonic_ns() };
}

static bool start_another(struct bench *bench, struct phase *phase)
{
	uint64_t now = monotonic_ns();
	double seconds = (double)(now - phase->start) / NS_PER_SECOND;

	if (phase->started == phase->limit || (phase->started && seconds >= bench->seconds))
		return false;

	if (bench->show_progress &&
	    (!phase->started || now - bench->progress_shown >= PROGRESS_PERIOD_NS)) {
		double share =
			fmax((double)phase->started / phase->limit, seconds / bench->seconds);

		fprintf(stderr, "\r%s: %3.0f%%, %u run%s\033[K", phase->name, 100 * fmin(share, 1),
			phase->started, plural(phase->started));
		bench->progress_shown = now;
	}
	phase->started++;
	return true;
}

static double microseconds(uint64_t ns)
{
	return (double)ns / NS_PER_US;
}

static uint64_t total_ns(const struct execution *execution)
{
	uint64_t total = 0;

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		total += stage_ns(execution, stage);
	return total;
}

static int measure_first_runs(struct bench *bench, struct json_object *report,
			      struct neutron_error *error)
{
	struct phase phase = begin_phase("warming up", 1 + bench->warmup);
	int ret = 0;

	while (!ret && start_another(bench, &phase)) {
		ret = execution_run(&bench->execution, bench->input_files, error);
		if (phase.started == 1)
			report_add_real(report, "first_run_us",
					microseconds(total_ns(&bench->execution)));
	}
	report_add_int(report, "warmup_runs", phase.started - 1);
	return ret;
}

static int compare_samples(const void *a, const void *b)
{
	uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

	return (first > second) - (first < second);
}

/* Percentiles are by nearest rank, so each is a time that was measured. */
static void add_statistics(struct json_object *object, uint64_t *samples, size_t count)
{
	uint64_t sum = 0;

	qsort(samples, count, sizeof(*samples), compare_samples);
	for (size_t i = 0; i < count; i++)
		sum += samples[i];
	report_add_real(object, "min", microseconds(samples[0]));
	report_add_real(object, "p50", microseconds(samples[(count * 50 - 1) / 100]));
	report_add_real(object, "p99", microseconds(samples[(count * 99 - 1) / 100]));
	report_add_real(object, "max", microseconds(samples[count - 1]));
	report_add_real(object, "mean", microseconds(sum) / (double)count);
}

static int measure_latency(struct bench *bench, struct json_object *report,
			   struct neutron_error *error)
{
	size_t room = bench->runs;
	uint64_t *samples = zero_alloc((TOTAL + 1) * room, sizeof(*samples));
	struct phase phase = begin_phase("latency", bench->runs);
	struct json_object *latency;
	int ret = 0;

	for (size_t run = 0; !ret && start_another(bench, &phase); run++) {
		ret = execution_run(&bench->execution, bench->input_files, error);
		for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
			samples[stage * room + run] = stage_ns(&bench->execution, stage);
		samples[TOTAL * room + run] = total_ns(&bench->execution);
	}

	report_add_int(report, "runs", phase.started);
	latency = report_add_object(report, "latency_us");
	for (size_t series = 0; series <= TOTAL; series++)
		if (stage_is_used(&bench->execution, series))
			add_statistics(report_add_object(latency, stage_name(series)),
				       &samples[series * room], phase.started);
	free(samples);
	return ret;
}

static int start_inference(struct bench *bench, struct neutron_inference *inference,
			   struct neutron_error *error)
{
	return execution_set_inputs(&bench->execution, inference, bench->input_files, error) ?:
		       neutron_inference_submit(inference, error);
}

/* Whichever inference can go on does, so that its host operators overlap the others' graphs. */
static int keep_busy(struct bench *bench, struct phase *phase, struct neutron_error *error)
{
	struct neutron_inference *const *inferences = bench->execution.inferences;
	unsigned int count = 0, in_flight;
	struct pollfd fds[NEUTRON_MAX_JOBS];
	int ret = 0;

	while (ret >= 0 && count < bench->execution.settings.inference_count &&
	       start_another(bench, phase)) {
		ret = neutron_inference_get_fd(inferences[count], error);
		fds[count] = (struct pollfd){ .fd = ret, .events = POLLIN };
		if (ret >= 0)
			ret = start_inference(bench, inferences[count++], error);
	}
	for (in_flight = count; in_flight && !ret;) {
		if (poll(fds, count, -1) < 0 && errno != EINTR)
			return failure(error, -errno, "cannot wait for the inferences: %m");
		for (unsigned int i = 0; i < count && !ret; i++) {
			if (fds[i].fd < 0 || !fds[i].revents)
				continue;
			ret = neutron_inference_wait(inferences[i], 0, error);
			ret = ret ?: execution_detect(&bench->execution, inferences[i], error);
			if (ret == -EINPROGRESS) {
				ret = 0;
			} else if (!ret && start_another(bench, phase)) {
				ret = start_inference(bench, inferences[i], error);
			} else {
				fds[i].fd = -1;
				in_flight--;
			}
		}
	}
	return ret;
}

static int measure_throughput(struct bench *bench, struct json_object *report,
			      struct neutron_error *error)
{
	struct json_object *throughput = report_add_object(report, "throughput");
	struct client_usage before, after;
	bool has_driver = client_read_own(&before, bench->execution.device);
	struct phase phase = begin_phase("throughput", bench->runs);
	int ret = keep_busy(bench, &phase, error);
	double elapsed = (double)(monotonic_ns() - phase.start);

	has_driver = has_driver && client_read_own(&after, bench->execution.device);
	report_add_int(throughput, "in_flight", bench->execution.settings.inference_count);
	report_add_int(throughput, "runs", phase.started);
	report_add_real(throughput, "per_second", phase.started / elapsed * NS_PER_SECOND);
	report_add_real(throughput, "npu_busy_percent",
			has_driver ? 100 * (double)(after.busy_ns - before.busy_ns) / elapsed :
				     NAN);
	return ret;
}

static int measure(struct bench *bench, struct json_object *report, struct neutron_error *error)
{
	int ret = measure_first_runs(bench, report, error);

	if (!ret)
		ret = measure_latency(bench, report, error);
	if (!ret)
		ret = measure_throughput(bench, report, error);
	if (bench->show_progress)
		fputs("\r\033[K", stderr);
	if (ret)
		return ret;

	execution_describe(&bench->execution, report);
	if (bench->json)
		report_print(stdout, report);
	else
		bench_print_report(report);
	return 0;
}

struct bench_files {
	const char *model_path;
	struct model_settings model;
	struct word_list inputs;
	struct input_settings input_settings;
};

static int load(struct bench *bench, const struct bench_files *files, struct json_object *report,
		struct neutron_error *error)
{
	struct execution *execution = &bench->execution;
	uint64_t start = monotonic_ns(), parse_ns;
	int ret = model_open(&execution->model, files->model_path, &files->model, error);

	if (!ret)
		ret = execution_load(execution, error);
	parse_ns = monotonic_ns() - start;

	if (!ret && files->inputs.count)
		ret = execution_check_counts(execution, files->inputs.count, 0, 1, error);
	if (!ret)
		ret = execution_load_inputs(execution,
					    files->inputs.count ? files->inputs.words : NULL,
					    &files->input_settings, &bench->input_files, error);
	if (!ret && files->inputs.count && files->input_settings.frame.format &&
	    !strcmp(files->inputs.words[0], "-")) {
		ret = input_file_next_frame(bench->input_files, error);
		ret = ret ? MIN(ret, 0) :
			    failure(error, -EINVAL, "the standard input holds no frame");
	}

	start = monotonic_ns();
	if (!ret)
		ret = execution_connect(execution, error);
	report_add_real(report, "load_us", microseconds(parse_ns + monotonic_ns() - start));
	if (!ret)
		execution_check_ranges(execution, bench->input_files);
	report_add_real(report, "parse_us", microseconds(parse_ns));
	report_add_bool(report, "random_inputs", !files->inputs.count);
	return ret;
}

static int bench_main(int argc, char **argv, struct neutron_error *error)
{
	struct bench bench = {
		.execution.settings = { .graph = WHOLE_MODEL, .inference_count = 2 },
		.runs = 1000,
		.warmup = 3,
		.seconds = 3,
		.show_progress = isatty(STDERR_FILENO),
	};
	struct detection_words detection = DETECTION_DEFAULTS;
	struct image_options image = { 0 };
	struct bench_files files = { 0 };
	const struct command_option options[] = {
		{ "input", 'i', "FILE...", "the model's inputs, as for run (default: random)",
		  .list = &files.inputs },
		{ "runs", 'n', "N", "end each phase after N runs (default: 1000)",
		  .number = &bench.runs, .min = 1, .max = MAX_RUNS },
		{ "time", 't', "SECONDS", "or after this long, if that comes first (default: 3)",
		  .real = &bench.seconds, .min = 0.001, .max = 86400 },
		{ "warmup", 0, "N", "runs to leave out after the first (default: 3)",
		  .number = &bench.warmup, .max = MAX_RUNS },
		{ "in-flight", 'j', "N", "inferences at once, for throughput (default: 2)",
		  .number = &bench.execution.settings.inference_count, .min = 1,
		  .max = NEUTRON_MAX_JOBS },
		EXECUTION_OPTIONS(&bench.execution.settings),
		DRY_RUN_OPTION(&bench.execution.settings),
		IMAGE_OPTIONS(&image),
		FRAME_OPTIONS(&image),
		DETECTION_OPTIONS(&detection),
		MODEL_OPTIONS(&files.model),
		JSON_OPTION(&bench.json),
		{ 0 },
	};
	struct json_object *report;
	int ret;

	files.model_path = command_parse(&bench_verb, options, argc, argv).words[0];
	model_check_usage(&bench_verb, &files.model);
	files.input_settings = input_parse_options(&bench_verb, &image);
	bench.execution.settings.detection = detection_parse_options(&bench_verb, &detection);
	bench.execution.settings.boxes_only = detection.enabled;
	if (detection.enabled && bench.execution.settings.dry_run)
		usage_error(&bench_verb, "a dry run has no results, so it takes no --detect");

	report = report_new();
	ret = load(&bench, &files, report, error);
	if (!ret)
		ret = measure(&bench, report, error);
	report_free(report);
	execution_free_inputs(&bench.execution, bench.input_files);
	execution_free(&bench.execution);
	return ret;
}

const struct verb bench_verb = {
	.name = "bench",
	.summary = "measure a model's latency by stage, and its throughput",
	.synopsis = "MODEL [-d DEVICE] [OPTION...]",
	.description = "Measure loading, the first run, latency with one inference at a time, and\n"
		       "throughput with several in flight. The stages of an inference are:\n\n"
		       "  frame    with --frame: scaling and converting it into the job buffer\n"
		       "  input    converting inputs into the job buffer\n"
		       "  submit   handing the job to the driver\n"
		       "  wait     other clients' jobs, power-up, cache maintenance and waking up\n"
		       "  npu      the NPU's own time\n"
		       "  output   converting outputs out of the job buffer\n"
		       "  host     the operators that stay on the CPU\n"
		       "  boxes    with --detect: decoding the boxes\n",
	.min_operands = 1,
	.max_operands = 1,
	.main = bench_main,
};
