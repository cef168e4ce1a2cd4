// SPDX-License-Identifier: MIT
/* An inference's inputs and outputs, in the caller's format or where they lie. */
#include "base/error.h"
#include "base/util.h"
#include "layout/transfer.h"
#include "runner/runner.h"

int inference_check_index(const struct neutron_inference *inference,
			  enum neutron_direction direction, uint32_t index,
			  struct neutron_error *error)
{
	const struct neutron_runner_info *info = inference->runner->info;
	bool is_input = direction == NEUTRON_INPUT;
	uint32_t count = is_input ? info->input_count : info->output_count;

	if (!is_input && direction != NEUTRON_OUTPUT)
		return failure(error, -EINVAL, "unknown direction %u", direction);
	if (index >= count)
		return failure(error, -EINVAL, "there is no %s %u; the model has %u",
			       is_input ? "input" : "output", index, count);
	return 0;
}

/* Our memory is to the caller's data what the NPU's is to a job's. */
static int plan_transfer(const struct neutron_runner *runner, struct transfer *transfer,
			 const struct neutron_tensor *tensor, size_t size,
			 const struct neutron_data_format *format, struct neutron_error *error)
{
	struct neutron_tensor stored = *tensor;

	stored.id = 0;
	stored.channels_last =
		tensor->rank && tensor->dim_order[tensor->rank - 1] != tensor->rank - 1;
	return transfer_plan(transfer, &stored, runner->info->container != NEUTRON_CONTAINER_TFLITE,
			     size, format, error);
}

static bool is_plain_copy(const struct transfer *transfer)
{
	return !transfer->is_float && transfer->extent.channels == 1;
}

void inference_take_shortcut(struct neutron_inference *inference, uint32_t input, uint32_t first,
			     const void *from)
{
	const struct schedule *schedule = &inference->runner->schedule;
	const struct endpoint *endpoint = &schedule->endpoints[NEUTRON_INPUT][input];

	for (uint32_t i = first; i < endpoint->task_count; i++) {
		const struct task *task = &schedule->tasks[endpoint->tasks[i]];
		void *const *operands = &inference->operands[task->first_operand];
		const uint8_t *source = operands[FROM];

		/* The first task may read a part of the input, which begins at an offset. */
		if (!i && from)
			source = (const uint8_t *)from + task_operands(schedule, task)[FROM].offset;
		task_convert(task, operands[TO], source);
	}
	inference->endpoints[NEUTRON_INPUT][input].takes_shortcut = true;
}

int neutron_inference_set_input(struct neutron_inference *inference, uint32_t index,
				const void *data, size_t size,
				const struct neutron_data_format *format,
				struct neutron_error *error)
{
	const struct neutron_runner *runner = inference->runner;
	struct endpoint_state *input;
	struct transfer transfer;
	int ret = inference_check_idle(inference, error);

	ret = ret ?: inference_check_index(inference, NEUTRON_INPUT, index, error);
	if (ret)
		return ret;
	input = &inference->endpoints[NEUTRON_INPUT][index];
	inference_lap(inference);
	ret = plan_transfer(runner, &transfer, runner->info->inputs[index], size, format, error);
	if (ret)
		return failure_in(error, ret, "input %u", index);

	if (runner->schedule.endpoints[NEUTRON_INPUT][index].task_count && !input->is_mapped &&
	    is_plain_copy(&transfer)) {
		inference_take_shortcut(inference, index, 0, data);
	} else {
		ret = transfer_in(&transfer, input->data, data, error);
		if (ret)
			return failure_in(error, ret, "input %u", index);
		input->takes_shortcut = false;
	}
	input->is_set = true;
	inference->next_input_ns += inference_lap(inference);
	return 0;
}

static const struct task *output_shortcut(const struct neutron_inference *inference, uint32_t index)
{
	const struct schedule *schedule = &inference->runner->schedule;
	const struct endpoint *output = &schedule->endpoints[NEUTRON_OUTPUT][index];

	return output->task_count ? &schedule->tasks[output->tasks[0]] : NULL;
}

static void finish_output(struct neutron_inference *inference, uint32_t index, void *to)
{
	const struct task *task = output_shortcut(inference, index);

	task_convert(task, to, inference->operands[task->first_operand + FROM]);
}

int neutron_inference_get_output(struct neutron_inference *inference, uint32_t index, void *data,
				 size_t size, const struct neutron_data_format *format,
				 struct neutron_error *error)
{
	const struct neutron_runner *runner = inference->runner;
	const struct endpoint_state *output;
	struct transfer transfer;
	int ret = inference_check_result(inference, error);

	ret = ret ?: inference_check_index(inference, NEUTRON_OUTPUT, index, error);
	if (ret)
		return ret;
	output = &inference->endpoints[NEUTRON_OUTPUT][index];
	inference_lap(inference);
	ret = plan_transfer(runner, &transfer, runner->info->outputs[index], size, format, error);

	if (!ret && output->takes_shortcut && is_plain_copy(&transfer)) {
		finish_output(inference, index, data);
	} else if (!ret) {
		if (output->takes_shortcut)
			finish_output(inference, index, output->data);
		ret = transfer_out(&transfer, data, output->data, error);
	}
	inference->timings.output_ns += inference_lap(inference);
	return ret ? failure_in(error, ret, "output %u", index) : 0;
}

int neutron_inference_get_memory(struct neutron_inference *inference,
				 enum neutron_direction direction, uint32_t index, void **data,
				 size_t *size, struct neutron_error *error)
{
	const struct neutron_runner *runner = inference->runner;
	struct endpoint_state *endpoint;
	int ret = inference_check_idle(inference, error);

	ret = ret ?: inference_check_index(inference, direction, index, error);
	if (!ret && direction == NEUTRON_OUTPUT && runner->options.flags & NEUTRON_RUNNER_DRY_RUN)
		ret = inference_check_result(inference, error);
	if (ret)
		return ret;

	endpoint = &inference->endpoints[direction][index];
	if (direction == NEUTRON_OUTPUT && endpoint->takes_shortcut &&
	    inference->state == INFERENCE_ENDED)
		finish_output(inference, index, endpoint->data);
	endpoint->is_mapped = endpoint->is_set = true;
	endpoint->takes_shortcut = false;

	*data = endpoint->data;
	if (size)
		*size = (direction == NEUTRON_INPUT ? runner->info->inputs :
						      runner->info->outputs)[index]
				->bytes;
	return 0;
}

int inference_peek_output(struct neutron_inference *inference, uint32_t index,
			  struct neutron_tensor *tensor, const void **data,
			  struct neutron_error *error)
{
	const struct neutron_quantization *quantization;
	const struct task *task;
	int ret = inference_check_result(inference, error);

	ret = ret ?: inference_check_index(inference, NEUTRON_OUTPUT, index, error);
	if (ret)
		return ret;
	*tensor = *inference->runner->info->outputs[index];
	*data = inference->endpoints[NEUTRON_OUTPUT][index].data;
	task = output_shortcut(inference, index);
	if (!task)
		return 0;

	quantization = &task->conversion.quantization;
	tensor->type = quantization->max > INT8_MAX ? NEUTRON_TYPE_UINT8 : NEUTRON_TYPE_INT8;
	tensor->bytes /= sizeof(float);
	tensor->scale = quantization->scale;
	tensor->zero_point = quantization->zero_point;
	*data = inference->operands[task->first_operand + FROM];
	return 0;
}
