// SPDX-License-Identifier: MIT
#include "ops/conv.h"

#include "ops/simd/fast.h"

static struct conv describe_fully_connected(const struct isa_instruction *instruction)
{
	const struct isa_operand *filter = &instruction->inputs[ISA_FILTER];
	const struct window_axis point = window_axis(1, 1, 1, 1, ISA_PADDING_VALID);

	return (struct conv){
		.batches = operand_elements(instruction->inputs) / filter->shape[1],
		.y = point,
		.x = point,
		.input_channels = filter->shape[1],
		.output_channels = filter->shape[0],
		.group_channels = filter->shape[1],
		.filter_channel_stride = filter->shape[1],
		.filter_tap_stride = filter->shape[1],
		.range = range_of(instruction->outputs,
				  instruction->parameters.fully_connected.activation),
	};
}

static struct window_axis describe_axis(const struct isa_instruction *instruction, int axis,
					uint32_t stride, uint32_t dilation)
{
	uint32_t input = instruction->inputs[0].shape[axis];
	uint32_t output = instruction->outputs[0].shape[axis];
	uint32_t filter = instruction->inputs[ISA_FILTER].shape[axis];
	enum isa_padding padding = instruction->parameters.window.padding;
	struct window_axis result;

	if (instruction->opcode != ISA_TRANSPOSE_CONV)
		return window_axis(input, filter, stride, dilation, padding);

	/* Its padding is that of the convolution that runs the other way. */
	result = window_axis(output, filter, stride, 1, padding);
	result.input = input;
	result.output = output;
	return result;
}

static struct conv describe(const struct isa_instruction *instruction)
{
	const struct isa_window *window = &instruction->parameters.window;
	const struct isa_operand *filter = &instruction->inputs[ISA_FILTER];
	bool depthwise = instruction->opcode == ISA_DEPTHWISE_CONV_2D;

	if (instruction->opcode == ISA_FULLY_CONNECTED)
		return describe_fully_connected(instruction);

	return (struct conv){
		.batches = instruction->inputs[0].shape[0],
		.y = describe_axis(instruction, 1, window->stride_height, window->dilation_height),
		.x = describe_axis(instruction, 2, window->stride_width, window->dilation_width),
		.input_channels = instruction->inputs[0].shape[3],
		.output_channels = filter->shape[depthwise ? 3 : 0],
		.group_channels = depthwise ? 1 : filter->shape[3],
		.filter_channel_stride = depthwise ? 1 : operand_span(filter, 1, 4),
		.filter_tap_stride = filter->shape[3],
		.range = range_of(instruction->outputs, window->activation),
	};
}

static int check_types(const struct isa_instruction *instruction, struct neutron_error *error)
{
	const struct isa_operand *filter = &instruction->inputs[ISA_FILTER];
	int ret;

	ret = operand_check_int8(instruction->inputs, "the input", error);
	if (!ret)
		ret = operand_check_int8(instruction->outputs, "the output", error);
	if (ret)
		return ret;

	if (filter->type != ISA_INT8)
		return failure(error, -ENOTSUP, "the filter must be int8");
	if (filter->zero_point)
		return failure(error, -ENOTSUP, "the filter's zero point must be 0");
	if (op_has_input(instruction, ISA_BIAS) && instruction->inputs[ISA_BIAS].type != ISA_INT32)
		return failure(error, -ENOTSUP, "the bias must be int32");
	if (!op_has_input(instruction, ISA_FILTER_SCALES))
		return operand_check_int8(filter, "the filter", error);
	if (instruction->inputs[ISA_FILTER_SCALES].type != ISA_FLOAT32)
		return failure(error, -EINVAL, "the filter's scales must be float32");
	return 0;
}

static int check_fully_connected(const struct isa_instruction *instruction,
				 struct neutron_error *error)
{
	const struct isa_operand *filter = &instruction->inputs[ISA_FILTER];
	const struct isa_operand *output = instruction->outputs;
	size_t inputs = operand_elements(instruction->inputs);

	if (filter->rank != 2)
		return failure(error, -EINVAL, "the filter must have 2 axes");
	if (inputs % filter->shape[1])
		return failure(error, -EINVAL,
			       "the input is not whole rows of the filter's length");
	if (!output->rank || output->shape[output->rank - 1] != filter->shape[0] ||
	    operand_elements(output) / filter->shape[0] != inputs / filter->shape[1])
		return op_wrong_shape(error);
	return activation_check(instruction->parameters.fully_connected.activation, error);
}

static int check_convolution(const struct isa_instruction *instruction, struct neutron_error *error)
{
	const struct isa_window *window = &instruction->parameters.window;
	const struct isa_operand *filter = &instruction->inputs[ISA_FILTER];
	const uint32_t *output = instruction->outputs[0].shape;
	bool transposed = instruction->opcode == ISA_TRANSPOSE_CONV;
	struct conv conv;
	size_t groups;
	int ret;

	ret = window_check(instruction, error);
	if (ret)
		return ret;
	if (!transposed && (!window_step_valid(window->dilation_height) ||
			    !window_step_valid(window->dilation_width)))
		return failure(error, -EINVAL, "dilations must be 1 to %d", WINDOW_MAX_STEP);
	if (filter->rank != 4)
		return failure(error, -EINVAL, "the filter must have 4 axes");
	if (instruction->opcode == ISA_DEPTHWISE_CONV_2D && filter->shape[0] != 1)
		return failure(error, -EINVAL, "the filter's first axis must have size 1");

	conv = describe(instruction);
	groups = conv.input_channels / conv.group_channels;
	if (!groups || conv.input_channels % conv.group_channels || conv.output_channels % groups ||
	    (transposed && groups != 1))
		return failure(error, -EINVAL, "the filter's channels do not match the input's");
	if (output[0] != conv.batches || output[1] != conv.y.output || output[2] != conv.x.output ||
	    output[3] != conv.output_channels)
		return op_wrong_shape(error);
	return 0;
}

int conv_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	const struct isa_operand *output = instruction->outputs;
	int ret;

	ret = check_types(instruction, error);
	if (ret)
		return ret;
	if (instruction->opcode == ISA_FULLY_CONNECTED)
		ret = check_fully_connected(instruction, error);
	else
		ret = check_convolution(instruction, error);
	if (ret)
		return ret;

	for (uint32_t i = ISA_BIAS; i <= ISA_FILTER_SCALES; i++)
		if (op_has_input(instruction, i) &&
		    operand_elements(&instruction->inputs[i]) != output->shape[output->rank - 1])
			return failure(error, -EINVAL,
				       "there must be one %s for each output channel",
				       i == ISA_BIAS ? "bias" : "filter scale");
	return 0;
}

uint64_t conv_work(const struct isa_instruction *instruction)
{
	return operand_elements(&instruction->inputs[ISA_FILTER]) /
	       describe(instruction).output_channels;
}

int32_t conv_bias(const struct op_call *call, size_t channel)
{
	if (!op_has_input(call->instruction, ISA_BIAS))
		return 0;
	return (int32_t)load_u32((const uint8_t *)call->inputs[ISA_BIAS] + 4 * channel);
}

struct multiplier conv_multiplier(const struct op_call *call, size_t channel)
{
	const struct isa_instruction *instruction = call->instruction;
	float input = instruction->inputs[0].scale, output = instruction->outputs[0].scale;
	float filter = instruction->inputs[ISA_FILTER].scale;

	if (op_has_input(instruction, ISA_FILTER_SCALES))
		filter = load_float(call->inputs[ISA_FILTER_SCALES], channel);
	else if (instruction->opcode == ISA_FULLY_CONNECTED)
		/* This one reference kernel rounds the product to float. */
		return multiplier_from((double)(input * filter) / output);
	return multiplier_from((double)input * filter / output);
}

/* The input that one tap carries to one output, or -1. */
static int64_t tap_input(const struct op_call *call, const struct window_axis *axis, int64_t output,
			 int64_t tap)
{
	int64_t distance = output + axis->padding - tap;

	if (call->instruction->opcode != ISA_TRANSPOSE_CONV)
		return window_input(axis, output, tap);
	if (distance < 0 || distance % axis->stride || distance / axis->stride >= axis->input)
		return -1;
	return distance / axis->stride;
}

/* @image and @filter point at the first channel that the output reads. Sums wrap. */
static uint32_t accumulate(const struct op_call *call, const struct conv *conv, const int8_t *image,
			   const int8_t *filter, int64_t output_y, int64_t output_x)
{
	int32_t zero_point = call->instruction->inputs[0].zero_point;
	uint32_t sum = 0;

	for (int64_t tap_y = 0; tap_y < conv->y.filter; tap_y++) {
		int64_t y = tap_input(call, &conv->y, output_y, tap_y);

		for (int64_t tap_x = 0; y >= 0 && tap_x < conv->x.filter; tap_x++) {
			int64_t x = tap_input(call, &conv->x, output_x, tap_x);
			const int8_t *pixel, *weights;

			if (x < 0)
				continue;
			pixel = image + (y * conv->x.input + x) * conv->input_channels;
			weights =
				filter + (tap_y * conv->x.filter + tap_x) * conv->filter_tap_stride;
			for (size_t i = 0; i < conv->group_channels; i++)
				sum += (uint32_t)((pixel[i] - zero_point) * weights[i]);
		}
	}
	return sum;
}

static void run_channel(const struct op_call *call, const struct conv *conv, size_t channel)
{
	size_t groups = conv->input_channels / conv->group_channels;
	size_t group = channel / (conv->output_channels / groups);
	size_t image_size = conv->y.input * conv->x.input * conv->input_channels;
	size_t pixels = conv->y.output * conv->x.output;
	const int8_t *input = (const int8_t *)call->inputs[0] + group * conv->group_channels;
	const int8_t *filter =
		(const int8_t *)call->inputs[ISA_FILTER] + channel * conv->filter_channel_stride;
	struct multiplier multiplier = conv_multiplier(call, channel);
	uint32_t bias = conv_bias(call, channel);
	int8_t *output = call->outputs[0];

	for (size_t i = 0; i < conv->batches * pixels && !op_cancelled(call); i++) {
		int64_t pixel = (int64_t)(i % pixels);
		uint32_t sum = accumulate(call, conv, input + i / pixels * image_size, filter,
					  pixel / conv->x.output, pixel % conv->x.output);

		output[i * conv->output_channels + channel] =
			(int8_t)requantize(&conv->range, multiplier, (int32_t)(sum + bias));
	}
}

void conv_run(const struct op_call *call)
{
	struct conv conv = describe(call->instruction);

	if (call->fast && fast_conv(call, &conv))
		return;
	for (size_t channel = 0; channel < conv.output_channels && !op_cancelled(call); channel++)
		run_channel(call, &conv, channel);
}
