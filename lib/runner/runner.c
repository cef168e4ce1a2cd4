// SPDX-License-Identifier: MIT
#include "runner/runner.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/options.h"
#include "base/util.h"
#include "runner/info.h"

#define PUBLIC_FLAGS                                                                  \
	(NEUTRON_RUNNER_ONE_GRAPH | NEUTRON_RUNNER_DRY_RUN | NEUTRON_RUNNER_TIMINGS | \
	 NEUTRON_RUNNER_EDGES)

#define GIB ((uint64_t)1 << 30)
/* Of all graphs together, apart from the rounding up of each one's job buffer. */
#define MAX_JOB_BYTES (2 * GIB)
#define JOB_BUFFER_GRANULE ((uint64_t)1 << 20)

static int read_options(struct neutron_runner_options *ours,
			const struct neutron_runner_options *theirs, struct neutron_error *error)
{
	int ret = options_copy(ours, sizeof(*ours),
			       SIZE_THROUGH(struct neutron_runner_options, flags), theirs, error);

	if (ret)
		return ret;
	if (ours->flags & ~PUBLIC_FLAGS)
		return failure(error, -EINVAL, "unknown runner flags 0x%x", ours->flags);
	if (ours->graph && !(ours->flags & NEUTRON_RUNNER_ONE_GRAPH))
		return failure(
			error, -EINVAL,
			"the options name graph %u, but lack the flag NEUTRON_RUNNER_ONE_GRAPH",
			ours->graph);
	if (ours->inference_count > NEUTRON_MAX_JOBS)
		return failure(error, -EINVAL, "a runner can have %d inferences at most, not %u",
			       NEUTRON_MAX_JOBS, ours->inference_count);
	return 0;
}

static struct neutron_session_options session_options(const struct neutron_runner *runner)
{
	return (struct neutron_session_options){
		.size = sizeof(struct neutron_session_options),
		.job_count = runner->options.inference_count,
		.timeout_ms = runner->options.timeout_ms,
		.flags = runner->options.flags & NEUTRON_RUNNER_TIMINGS ? NEUTRON_SESSION_TIMINGS :
									  0,
	};
}

static int check_has_graph(const struct neutron_runner *runner, const struct neutron_model *model,
			   struct neutron_error *error)
{
	const struct neutron_model_info *info = neutron_model_get_info(model);
	const struct neutron_method *other;
	int ret;

	if (runner->info->graph_count || runner->options.flags & RUNNER_HOST_ONLY)
		return 0;
	ret = neutron_model_check_converted(model, error);
	if (ret)
		return ret;
	other = info->methods[info->graphs[0]->method];
	return failure(error, -ENOEXEC,
		       "method '%.64s' has no Neutron graph; try the method '%.64s'",
		       runner->info->method, *other->signature ? other->signature : other->name);
}

static int check_steps(const struct neutron_runner *runner, struct neutron_error *error)
{
	bool dry_run = runner->options.flags & NEUTRON_RUNNER_DRY_RUN;

	for (uint32_t n = 0; n < runner->info->step_count; n++) {
		const struct plan_step *step = &runner->plan.steps[n];

		if (step->reason && (!dry_run || step->kind == PLAN_GRAPH))
			return info_refuse_step(runner->info, n, error);
	}
	return 0;
}

/* libneutron limits each job buffer, but a small file can claim thousands of them. */
static int check_job_buffers(const struct neutron_runner *runner, struct neutron_error *error)
{
	const struct neutron_session_options options = session_options(runner);
	uint64_t limit = MAX_JOB_BYTES + runner->schedule.graph_count * JOB_BUFFER_GRANULE;
	uint64_t total = 0;

	for (uint32_t i = 0; i < runner->schedule.graph_count; i++) {
		uint64_t bytes;
		int ret = neutron_session_memory(runner->schedule.graphs[i].graph, &options, &bytes,
						 error);

		if (ret)
			return ret;
		total += bytes;
	}
	if (total <= limit)
		return 0;
	return failure(error, -E2BIG,
		       "its graphs need %.1f GiB together, and the limit is %.1f GiB",
		       (double)total / GIB, (double)limit / GIB);
}

static int load_plan(struct neutron_runner *runner, const struct neutron_model *model,
		     const char *method, struct neutron_error *error)
{
	const struct neutron_model_info *info = neutron_model_get_info(model);

	if (!(runner->options.flags & NEUTRON_RUNNER_ONE_GRAPH))
		return plan_load(info, method, &runner->plan, error);
	return neutron_model_check_converted(model, error) ?:
		       plan_load_graph(info, runner->options.graph, &runner->plan, error);
}

/* All that needs no device. Release the zeroed @runner whatever the outcome. */
static int plan_runner(struct neutron_runner *runner, const struct neutron_model *model,
		       const struct neutron_runner_options *options, struct neutron_error *error)
{
	const struct neutron_model_info *info = neutron_model_get_info(model);
	const struct schedule_options how = {
		.plain = options->flags & RUNNER_PLAIN,
		.dry_run = options->flags & NEUTRON_RUNNER_DRY_RUN,
		.host_only = options->flags & RUNNER_HOST_ONLY,
	};
	int ret;

	runner->options = *options;
	runner->options.method = NULL;
	runner->options.inference_count = MAX(options->inference_count, 1);

	ret = load_plan(runner, model, options->method, error);
	ret = ret ?: info_describe(&runner->plan, info, &runner->info, error);
	if (!ret && options->flags & NEUTRON_RUNNER_EDGES)
		ret = info_describe_edges(runner->info, &runner->plan.ir, error);
	ret = ret ?: check_has_graph(runner, model, error);
	ret = ret ?: check_steps(runner, error);
	ret = ret ?: schedule_build(&runner->schedule, &runner->plan, info, &how, error);
	return ret ?: check_job_buffers(runner, error);
}

static void release(struct neutron_runner *runner)
{
	for (uint32_t i = 0; runner->sessions && i < runner->schedule.graph_count; i++)
		neutron_session_free(runner->sessions[i]);
	free(runner->sessions);
	schedule_free(&runner->schedule);
	plan_free(&runner->plan);
	neutron_runner_info_free(runner->info);
}

int neutron_runner_check(const struct neutron_model *model,
			 const struct neutron_runner_options *options,
			 struct neutron_runner_info **info, struct neutron_error *error)
{
	struct neutron_runner runner = { 0 };
	struct neutron_runner_options ours;
	int ret = read_options(&ours, options, error) ?: plan_runner(&runner, model, &ours, error);

	if (info) {
		*info = runner.info;
		runner.info = NULL;
	}
	release(&runner);
	return ret;
}

static int create_sessions(struct neutron_runner *runner, struct neutron_device *device,
			   struct neutron_error *error)
{
	const struct neutron_session_options options = session_options(runner);
	struct schedule *schedule = &runner->schedule;

	runner->sessions = calloc(schedule->graph_count + 1, sizeof(struct neutron_session *));
	if (!runner->sessions)
		return out_of_memory(error);

	for (uint32_t i = 0; i < schedule->graph_count; i++) {
		int ret = neutron_session_create(device, schedule->graphs[i].graph, &options,
						 &runner->sessions[i], error);

		if (ret)
			return ret;
		if (neutron_session_is_dry_run(runner->sessions[i]) &&
		    !(runner->options.flags & NEUTRON_RUNNER_DRY_RUN))
			return failure(
				error, -ENOEXEC,
				"%s cannot compute this model, and would only submit it; ask for that with NEUTRON_RUNNER_DRY_RUN",
				neutron_device_get_info(device)->name);
	}
	return 0;
}

int runner_create(struct neutron_device *device, const struct neutron_model *model,
		  const struct neutron_runner_options *options, struct neutron_runner **result,
		  struct neutron_error *error)
{
	struct neutron_runner *runner = calloc(1, sizeof(*runner));
	int ret;

	if (!runner)
		return out_of_memory(error);
	atomic_init(&runner->references, 1);
	ret = plan_runner(runner, model, options, error);
	ret = ret ?: create_sessions(runner, device, error);
	if (!ret)
		ret = schedule_prepare(&runner->schedule, &runner->plan,
				       neutron_model_get_info(model)->file, error);
	if (ret)
		neutron_runner_free(runner);
	else
		*result = runner;
	return ret;
}

int neutron_runner_create(struct neutron_device *device, const struct neutron_model *model,
			  const struct neutron_runner_options *options,
			  struct neutron_runner **runner, struct neutron_error *error)
{
	struct neutron_runner_options ours;

	return read_options(&ours, options, error) ?:
		       runner_create(device, model, &ours, runner, error);
}

int neutron_runner_open(const char *path, const char *device_name,
			const struct neutron_runner_options *options,
			struct neutron_runner **runner, struct neutron_error *error)
{
	struct neutron_device_options device_options = { .size = sizeof(device_options) };
	struct neutron_device *device = NULL;
	struct neutron_runner_options ours;
	struct neutron_model *model = NULL;
	int ret = read_options(&ours, options, error);

	if (ours.flags & NEUTRON_RUNNER_DRY_RUN)
		device_options.flags = NEUTRON_DEVICE_DRY_RUN;
	ret = ret ?: neutron_model_open(path, NULL, &model, error);
	ret = ret ?: neutron_device_open(device_name, &device_options, &device, error);
	if (!ret) {
		ret = runner_create(device, model, &ours, runner, error);
		if (ret)
			error_prepend(error, "%s", path);
	}
	neutron_device_close(device);
	neutron_model_free(model);
	return ret;
}

void neutron_runner_free(struct neutron_runner *runner)
{
	if (!runner || atomic_fetch_sub(&runner->references, 1) > 1)
		return;
	release(runner);
	free(runner);
}

const struct neutron_runner_info *neutron_runner_get_info(const struct neutron_runner *runner)
{
	return runner->info;
}

struct neutron_quantization runner_quantization(const struct neutron_runner *runner,
						const struct neutron_tensor *tensor)
{
	bool is_unsigned = tensor->type == NEUTRON_TYPE_UINT8;

	return (struct neutron_quantization){
		.scale = tensor->scale,
		.zero_point = tensor->zero_point,
		.min = is_unsigned ? 0 : INT8_MIN,
		.max = is_unsigned ? UINT8_MAX : INT8_MAX,
		.rounding = runner->info->container == NEUTRON_CONTAINER_TFLITE ?
				    NEUTRON_ROUNDING_TFLITE :
				    NEUTRON_ROUNDING_EXECUTORCH,
	};
}
