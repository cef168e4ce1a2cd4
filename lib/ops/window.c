// SPDX-License-Identifier: MIT
#include "ops/window.h"

#include "ops/fixed_point.h"

int window_check(const struct op *op, struct neutron_error *error)
{
	const struct op_window *window = &op->parameters.window;

	if (op->inputs[0].rank != 4 || op->outputs[0].rank != 4)
		return failure(error, -EINVAL, "the input and the output must have 4 axes");
	if (window->padding > OP_PADDING_VALID)
		return failure(error, -EINVAL, "the padding must be SAME or VALID");
	if (!window_step_valid(window->stride_height) || !window_step_valid(window->stride_width))
		return failure(error, -EINVAL, "strides must be 1 to %d", WINDOW_MAX_STEP);
	return activation_check(window->activation, error);
}

struct window_axis window_axis(uint32_t input, uint32_t filter, uint32_t stride, uint32_t dilation,
			       enum op_padding padding)
{
	struct window_axis axis = {
		.input = input, .filter = filter, .stride = stride, .dilation = dilation
	};
	int64_t extent = padding == OP_PADDING_SAME ? 1 : (axis.filter - 1) * axis.dilation + 1;

	axis.output = (axis.input - extent + axis.stride) / axis.stride;
	axis.padding = MAX(window_reach(&axis) - axis.input, 0) / 2;
	return axis;
}
