// SPDX-License-Identifier: MIT
/* The shapes of the operators that have a filter, whatever their types. */
#include "ops/conv.h"

/* The rows are the pixels of one image, so that they share each load of weights. */
struct conv conv_of_rows(size_t rows, size_t inputs, size_t outputs)
{
	size_t width = rows <= CONV_MAX_ROW_ELEMENTS / inputs ? rows : 1;

	return (struct conv){
		.kind = OP_FULLY_CONNECTED,
		.batches = rows / width,
		.y = window_axis(1, 1, 1, 1, OP_PADDING_VALID),
		.x = window_axis(width, 1, 1, 1, OP_PADDING_VALID),
		.input_channels = inputs,
		.output_channels = outputs,
		.group_channels = inputs,
		.filter_channel_stride = inputs,
		.filter_tap_stride = inputs,
		.filter_term_stride = 1,
	};
}

static struct window_axis describe_axis(const struct op *op, int axis, uint32_t stride,
					uint32_t dilation)
{
	uint32_t input = op->inputs[0].shape[axis];
	uint32_t output = op->outputs[0].shape[axis];
	uint32_t filter = op->inputs[OP_FILTER].shape[axis];
	enum op_padding padding = op->parameters.window.padding;
	struct window_axis result;

	if (op->kind != OP_TRANSPOSE_CONV)
		return window_axis(input, filter, stride, dilation, padding);

	/* Its padding is that of the convolution that runs the other way. */
	result = window_axis(output, filter, stride, 1, padding);
	result.input = input;
	result.output = output;
	return result;
}

struct conv conv_geometry(const struct op *op)
{
	const struct op_window *window = &op->parameters.window;
	const struct op_tensor *filter = &op->inputs[OP_FILTER];
	bool depthwise = op->kind == OP_DEPTHWISE_CONV_2D;

	if (op->kind == OP_FULLY_CONNECTED)
		return conv_of_rows(op_elements(op->inputs) / filter->shape[1], filter->shape[1],
				    filter->shape[0]);

	return (struct conv){
		.kind = op->kind,
		.batches = op->inputs[0].shape[0],
		.y = describe_axis(op, 1, window->stride_height, window->dilation_height),
		.x = describe_axis(op, 2, window->stride_width, window->dilation_width),
		.input_channels = op->inputs[0].shape[3],
		.output_channels = filter->shape[depthwise ? 3 : 0],
		.group_channels = depthwise ? 1 : filter->shape[3],
		.filter_channel_stride = depthwise ? 1 : op_span(filter, 1, 4),
		.filter_tap_stride = filter->shape[3],
		.filter_term_stride = 1,
	};
}

static int check_fully_connected(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *filter = &op->inputs[OP_FILTER];
	const struct op_tensor *output = op->outputs;
	size_t inputs = op_elements(op->inputs);

	if (filter->rank != 2)
		return failure(error, -EINVAL, "the filter must have 2 axes");
	if (inputs % filter->shape[1])
		return failure(error, -EINVAL,
			       "the input is not whole rows of the filter's length");
	if (!output->rank || output->shape[output->rank - 1] != filter->shape[0] ||
	    op_elements(output) / filter->shape[0] != inputs / filter->shape[1])
		return op_wrong_shape(error);
	return activation_check(op->parameters.activation, error);
}

static int check_convolution(const struct op *op, struct neutron_error *error)
{
	const struct op_window *window = &op->parameters.window;
	const struct op_tensor *filter = &op->inputs[OP_FILTER];
	const uint32_t *output = op->outputs[0].shape;
	bool transposed = op->kind == OP_TRANSPOSE_CONV;
	struct conv conv;
	size_t groups;
	int ret;

	ret = window_check(op, error);
	if (ret)
		return ret;
	if (!transposed && (!window_step_valid(window->dilation_height) ||
			    !window_step_valid(window->dilation_width)))
		return failure(error, -EINVAL, "dilations must be 1 to %d", WINDOW_MAX_STEP);
	if (filter->rank != 4)
		return failure(error, -EINVAL, "the filter must have 4 axes");
	if (op->kind == OP_DEPTHWISE_CONV_2D && filter->shape[0] != 1)
		return failure(error, -EINVAL, "the filter's first axis must have size 1");

	conv = conv_geometry(op);
	groups = conv.input_channels / conv.group_channels;
	if (!groups || conv.input_channels % conv.group_channels || conv.output_channels % groups ||
	    (transposed && groups != 1))
		return failure(error, -EINVAL, "the filter's channels do not match the input's");
	if (output[0] != conv.batches || output[1] != conv.y.output || output[2] != conv.x.output ||
	    output[3] != conv.output_channels)
		return op_wrong_shape(error);
	return 0;
}

int conv_check_geometry(const struct op *op, struct neutron_error *error)
{
	int ret = op->kind == OP_FULLY_CONNECTED ? check_fully_connected(op, error) :
						   check_convolution(op, error);

	if (!ret && op_has_input(op, OP_BIAS) &&
	    op_elements(&op->inputs[OP_BIAS]) != operand_last_size(op->outputs))
		return failure(error, -EINVAL, "there must be one bias for each output channel");
	return ret;
}

uint64_t conv_work(const struct op *op)
{
	return op_elements(&op->inputs[OP_FILTER]) / operand_last_size(op->outputs);
}
