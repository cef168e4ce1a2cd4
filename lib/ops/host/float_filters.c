// SPDX-License-Identifier: MIT
/* Convolutions and pools in float32, which only the edges of a model have. */
#include <math.h>

#include "ops/conv.h"
#include "ops/host/classes.h"

static int check_conv(const struct op *op, struct neutron_error *error)
{
	if (operand_is_8bit(&op->inputs[OP_FILTER]))
		return failure(
			error, -ENOTSUP,
			"it has 8-bit weights for float32 data, as in a dynamic-range model");
	if (op_check_same_type(op, error))
		return failure(
			error, -ENOTSUP,
			"the filter, the bias and the output must be float32, like the input");
	return conv_check_geometry(op, error);
}

/* @image and @filter count the elements before the first that the output reads. */
static float accumulate(const struct op_call *call, const struct conv *conv, size_t image,
			size_t filter, int64_t pixel)
{
	const void *input = op_input(call, 0), *weights = op_input(call, OP_FILTER);
	float sum = 0;

	for (int64_t tap_y = 0; tap_y < conv->y.filter; tap_y++) {
		int64_t y = conv_tap_input(conv, &conv->y, pixel / conv->x.output, tap_y);

		for (int64_t tap_x = 0; y >= 0 && tap_x < conv->x.filter; tap_x++) {
			int64_t x = conv_tap_input(conv, &conv->x, pixel % conv->x.output, tap_x);
			size_t term = image + (y * conv->x.input + x) * conv->input_channels;
			size_t weight =
				filter + (tap_y * conv->x.filter + tap_x) * conv->filter_tap_stride;

			for (size_t i = 0; x >= 0 && i < conv->group_channels; i++)
				sum += load_float(input, term + i) *
				       load_float(weights, weight + i);
		}
	}
	return sum;
}

static int run_conv(const struct op_call *call)
{
	const struct conv conv = conv_geometry(call->op);
	const void *bias = op_has_input(call->op, OP_BIAS) ? op_input(call, OP_BIAS) : NULL;
	float low = activation_low(conv_activation(call->op));
	float high = activation_high(conv_activation(call->op));
	size_t image_size = conv.y.input * conv.x.input * conv.input_channels;
	size_t pixels = conv.y.output * conv.x.output, done = 0;

	for (size_t i = 0; i < conv.batches * pixels && !op_cancelled(call); i++) {
		for (size_t channel = 0; channel < conv.output_channels; channel++) {
			float sum = accumulate(
				call, &conv,
				i / pixels * image_size + conv_first_input(&conv, channel),
				channel * conv.filter_channel_stride, (int64_t)(i % pixels));

			sum += bias ? load_float(bias, channel) : 0;
			store_float(call->outputs[0], done++, clamp_float(sum, low, high));
		}
	}
	return 0;
}

const struct op_class float_conv_class = { .check = check_conv,
					   .work = conv_work,
					   .run = run_conv };

static int check_pool(const struct op *op, struct neutron_error *error)
{
	int ret = operand_is_float(op->inputs) ? op_check_same_type(op, error) :
						 op_wrong_type(error, op->inputs);

	return ret ? ret : pool_check_geometry(op, error);
}

/* One channel of the part of a window that lies inside the input, from element @first. */
static float pool(const struct op_call *call, size_t first, size_t height, size_t width)
{
	const struct op_tensor *input = call->op->inputs;
	const enum op_kind kind = call->op->kind;
	float result = kind == OP_MAX_POOL_2D ? -INFINITY : 0;

	for (size_t y = 0; y < height; y++) {
		for (size_t x = 0; x < width; x++) {
			float value = load_float(op_input(call, 0), first + (y * input->shape[2] +
									     x) * input->shape[3]);

			if (kind == OP_MAX_POOL_2D)
				result = MAX(result, value);
			else
				result += kind == OP_L2_POOL_2D ? value * value : value;
		}
	}
	if (kind == OP_MAX_POOL_2D)
		return result;
	result /= (float)(height * width);
	return kind == OP_L2_POOL_2D ? sqrtf(result) : result;
}

static int run_pool(const struct op_call *call)
{
	const struct op *op = call->op;
	const struct window_axis y = pool_axis(op, 1), x = pool_axis(op, 2);
	float low = activation_low(op->parameters.window.activation);
	float high = activation_high(op->parameters.window.activation);
	int64_t pixels = (int64_t)op_span(op->outputs, 0, 3);
	size_t channels = op->inputs[0].shape[3], done = 0;

	for (int64_t i = 0; i < pixels && !op_cancelled(call); i++) {
		size_t top, height = pool_clip(&y, i / x.output % y.output, &top);
		size_t left, width = pool_clip(&x, i % x.output, &left);
		size_t first =
			((i / x.output / y.output * y.input + top) * x.input + left) * channels;

		for (size_t c = 0; c < channels; c++)
			store_float(call->outputs[0], done++,
				    clamp_float(pool(call, first + c, height, width), low, high));
	}
	return 0;
}

const struct op_class float_pool_class = { .check = check_pool,
					   .work = pool_work,
					   .run = run_pool };
