// SPDX-License-Identifier: MIT
/* The loop that takes an inference through its tasks. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "runner/runner.h"

static bool keeps_time(const struct neutron_inference *inference)
{
	return inference->runner->options.flags & NEUTRON_RUNNER_TIMINGS;
}

uint64_t inference_lap(struct neutron_inference *inference)
{
	int64_t before = inference->mark_ns;

	if (keeps_time(inference))
		inference->mark_ns = monotonic_ns();
	return inference->mark_ns - before;
}

int inference_check_idle(struct neutron_inference *inference, struct neutron_error *error)
{
	int ret = inference_check_process(inference, error);

	if (!ret && inference->state == INFERENCE_IN_FLIGHT)
		return failure(error, -EBUSY, "the inference is in flight; wait for it first");
	return ret;
}

int inference_check_result(struct neutron_inference *inference, struct neutron_error *error)
{
	int ret = inference_check_idle(inference, error);

	if (ret)
		return ret;
	if (inference->runner->options.flags & NEUTRON_RUNNER_DRY_RUN)
		return failure(error, -ENODATA, "a dry run computes nothing, so it has no outputs");
	if (inference->state == INFERENCE_NEW)
		return failure(error, -ENODATA, "the inference has no outputs yet; run it first");
	if (inference->result)
		return failure(error, -ENODATA,
			       "the inference has no outputs, because its run failed");
	return 0;
}

void task_convert(const struct task *task, void *to, const void *from)
{
	if (task->kind == TASK_COPY)
		mapped_copy_run(task->copy, to, from);
	else if (task->kind == TASK_QUANTIZE)
		neutron_quantize_nchw_to_nhwc(to, from, &task->conversion.extent,
					      &task->conversion.quantization, NULL);
	else
		neutron_dequantize_to_nchw(to, from, &task->conversion.extent,
					   &task->conversion.quantization, NULL);
}

static int run_on_host(struct neutron_inference *inference, const struct task *task)
{
	void *const *operands = &inference->operands[task->first_operand];
	const struct op_buffers buffers = {
		.inputs = (const void *const *)operands,
		.outputs = operands + task->input_count,
		.scratch = inference->scratch,
	};
	struct neutron_error *error = &inference->failure;
	int ret = 0;

	if (task->kind == TASK_OPERATOR)
		ret = op_run(task->prepared, &buffers, error);
	else
		task_convert(task, operands[TO], operands[FROM]);
	if (!ret)
		return 0;
	return failure_in(error, ret, "operator %u, %.100s", task->step,
			  inference->runner->info->steps[task->step]->name);
}

static void account_for_host(struct neutron_inference *inference, const struct task *task)
{
	struct neutron_inference_timings *timings = &inference->timings;
	uint64_t ns = inference_lap(inference);

	if (task->stage == TIMED_AS_HOST)
		timings->host_ns += ns;
	else if (task->stage == TIMED_AS_INPUT)
		timings->input_ns += ns;
	else
		timings->output_ns += ns;
	if (task->step < inference->runner->info->step_count)
		inference->step_ns[task->step] += ns;
}

/* The NPU's own time is part of the wait; or of the submission, if that was preempted. */
static int end_graph(struct neutron_inference *inference, const struct task *task, int result)
{
	const struct neutron_timings *job = neutron_job_get_timings(inference->jobs[task->graph]);
	struct neutron_inference_timings *timings = &inference->timings;
	uint64_t total = inference_lap(inference);
	uint64_t device = MIN(job->device_ns, total), submit = MIN(job->submit_ns, total - device);

	timings->device_ns += device;
	timings->submit_ns += submit;
	timings->wait_ns += total - device - submit;
	inference->step_ns[task->step] += total;
	if (!result)
		return 0;
	return failure_in(&inference->failure, result, "graph %u",
			  inference->runner->info->steps[task->step]->graph);
}

/* How to start a graph. */
enum start {
	SUBMIT,
	SUBMIT_OR_RUN, /* a full queue must not end an inference that is half done */
	RUN,
};

static int start_graph(struct neutron_inference *inference, const struct task *task, enum start how)
{
	struct neutron_job *job = inference->jobs[task->graph];
	int ret = how == RUN ? -EAGAIN : neutron_job_submit(job, &inference->failure);

	if (!ret)
		return -EINPROGRESS;
	if (ret == -EAGAIN && how != SUBMIT)
		ret = neutron_job_run(job, &inference->failure);
	return end_graph(inference, task, ret);
}

static bool is_left_out(const struct neutron_inference *inference, const struct task *task)
{
	if (task->input >= 0)
		return inference->endpoints[NEUTRON_INPUT][task->input].takes_shortcut;
	return task->output >= 0 &&
	       inference->endpoints[NEUTRON_OUTPUT][task->output].takes_shortcut;
}

/* Go on until a graph is in flight, which gives -EINPROGRESS, or until the end. */
static int advance(struct neutron_inference *inference, enum start how)
{
	const struct schedule *schedule = &inference->runner->schedule;

	for (; inference->task < schedule->task_count; inference->task++) {
		const struct task *task = &schedule->tasks[inference->task];
		int ret = 0;

		if (task->kind == TASK_GRAPH) {
			ret = start_graph(inference, task, how);
		} else if (!is_left_out(inference, task)) {
			ret = run_on_host(inference, task);
			account_for_host(inference, task);
		}
		if (ret)
			return ret;
	}
	return 0;
}

static int conclude(struct neutron_inference *inference, int result, struct neutron_error *error)
{
	inference->state = INFERENCE_ENDED;
	inference->result = result;
	if (result && error)
		*error = inference->failure;
	return result;
}

static int begin(struct neutron_inference *inference, struct neutron_error *error)
{
	const struct neutron_runner_info *info = inference->runner->info;
	int ret = inference_check_idle(inference, error);

	if (ret)
		return ret;
	for (uint32_t i = 0; i < info->input_count; i++)
		if (!inference->endpoints[NEUTRON_INPUT][i].is_set)
			return failure(error, -ENODATA, "input %u was never set", i);

	if (keeps_time(inference))
		memset(inference->step_ns, 0, info->step_count * sizeof(*inference->step_ns));
	inference->timings = (struct neutron_inference_timings){
		.input_ns = inference->next_input_ns,
		.step_ns = inference->step_ns,
	};
	inference->next_input_ns = 0;
	inference->task = 0;
	inference_lap(inference);
	return 0;
}

int neutron_inference_run(struct neutron_inference *inference, struct neutron_error *error)
{
	return begin(inference, error) ?: conclude(inference, advance(inference, RUN), error);
}

int neutron_inference_submit(struct neutron_inference *inference, struct neutron_error *error)
{
	int ret = begin(inference, error);

	if (ret)
		return ret;
	ret = advance(inference, SUBMIT);
	if (ret != -EINPROGRESS)
		return conclude(inference, ret, error);
	inference->state = INFERENCE_IN_FLIGHT;
	return 0;
}

static int ms_until(int64_t deadline_ns)
{
	int64_t left = deadline_ns - monotonic_ns();

	return left > 0 ? (int)((left + NS_PER_MS - 1) / NS_PER_MS) : 0;
}

int neutron_inference_wait(struct neutron_inference *inference, int timeout_ms,
			   struct neutron_error *error)
{
	int64_t deadline_ns = timeout_ms > 0 ? monotonic_ns() + timeout_ms * NS_PER_MS : 0;
	int ret = inference_check_process(inference, error);

	if (ret)
		return ret;
	if (inference->state == INFERENCE_NEW)
		return failure(error, -EINVAL, "the inference was not submitted");
	if (inference->state == INFERENCE_ENDED)
		return conclude(inference, inference->result, error);

	do {
		const struct task *task = &inference->runner->schedule.tasks[inference->task];

		ret = neutron_job_wait(inference->jobs[task->graph],
				       timeout_ms > 0 ? ms_until(deadline_ns) : timeout_ms,
				       &inference->failure);
		if (ret == -EINPROGRESS)
			return failure(error, ret, "the inference is still in flight");
		inference->task++;
		ret = end_graph(inference, task, ret) ?: advance(inference, SUBMIT_OR_RUN);
	} while (ret == -EINPROGRESS);
	return conclude(inference, ret, error);
}
