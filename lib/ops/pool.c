// SPDX-License-Identifier: MIT
#include "ops/classes.h"
#include "ops/fixed_point.h"
#include "ops/window.h"

/* Channels pooled side by side, so that the input is read in order. */
#define POOL_BLOCK 64
#define LANES 16

typedef int8_t lanes __attribute__((vector_size(LANES)));

/* The part of one window that lies inside the input. */
struct patch {
	const uint8_t *first;
	struct encoding encoding;
	size_t height, width;
	size_t row_stride, pixel_stride;
};

struct window_axis pool_axis(const struct op *op, int axis)
{
	const struct op_window *window = &op->parameters.window;

	return window_axis(
		op->inputs[0].shape[axis], axis == 1 ? window->filter_height : window->filter_width,
		axis == 1 ? window->stride_height : window->stride_width, 1, window->padding);
}

int pool_check_geometry(const struct op *op, struct neutron_error *error)
{
	const struct op_window *window = &op->parameters.window;
	const uint32_t *input = op->inputs[0].shape;
	const uint32_t *output = op->outputs[0].shape;
	int ret;

	ret = window_check(op, error);
	if (ret)
		return ret;

	if (!window_step_valid(window->filter_height) || !window_step_valid(window->filter_width))
		return failure(error, -EINVAL, "the window's sides must be 1 to %d",
			       WINDOW_MAX_STEP);
	if (output[0] != input[0] || output[1] != pool_axis(op, 1).output ||
	    output[2] != pool_axis(op, 2).output || output[3] != input[3])
		return op_wrong_shape(error);
	return 0;
}

static int check(const struct op *op, struct neutron_error *error)
{
	int ret = op_check_all_8bit(op, error);

	return ret ? ret : pool_check_geometry(op, error);
}

uint64_t pool_work(const struct op *op)
{
	struct window_axis y = pool_axis(op, 1), x = pool_axis(op, 2);

	return MIN(y.filter, y.input) * MIN(x.filter, x.input);
}

static void pool_block(const struct patch *patch, bool average, const struct output_range *range,
		       uint8_t *output, size_t channels)
{
	int64_t count = (int64_t)(patch->height * patch->width);
	const struct encoding encoding = patch->encoding;
	int64_t results[POOL_BLOCK];

	for (size_t c = 0; c < channels; c++)
		results[c] = average ? 0 : INT8_MIN;

	for (size_t y = 0; y < patch->height; y++) {
		for (size_t x = 0; x < patch->width; x++) {
			const uint8_t *pixel =
				patch->first + y * patch->row_stride + x * patch->pixel_stride;

			for (size_t c = 0; c < channels; c++) {
				int32_t value = encoding_value(encoding, pixel[c]);

				results[c] = average ? results[c] + value : MAX(results[c], value);
			}
		}
	}

	for (size_t c = 0; c < channels; c++) {
		if (average && count)
			results[c] = (results[c] + (results[c] > 0 ? count : -count) / 2) / count;
		output[c] = (uint8_t)range_clamp(range, results[c]);
	}
}

static void max_of_lanes(const struct patch *patch, const struct output_range *range,
			 uint8_t *output)
{
	const int32_t offset = patch->encoding.flip;
	const lanes zeros = { 0 }, flip = zeros + (int8_t)offset;
	const lanes highest = zeros + (int8_t)(range->max - offset);
	lanes best = zeros + (int8_t)(range->min - offset), pixel;

	for (size_t y = 0; y < patch->height; y++) {
		for (size_t x = 0; x < patch->width; x++) {
			memcpy(&pixel,
			       patch->first + y * patch->row_stride + x * patch->pixel_stride,
			       LANES);
			pixel ^= flip;
			best ^= (best ^ pixel) & (pixel > best);
		}
	}
	best ^= ((best ^ highest) & (best > highest)) ^ flip;
	memcpy(output, &best, LANES);
}

static void pool_pixel(struct patch patch, bool average, const struct output_range *range,
		       uint8_t *output, size_t channels)
{
	const bool by_lanes = !average && channels >= LANES;
	const uint8_t *first = patch.first;

	for (size_t c = 0; c < channels; c += by_lanes ? LANES : POOL_BLOCK) {
		/* The last lanes overlap those before them. */
		size_t start = by_lanes ? MIN(c, channels - LANES) : c;

		patch.first = first + start;
		if (by_lanes)
			max_of_lanes(&patch, range, output + start);
		else
			pool_block(&patch, average, range, output + c,
				   MIN(channels - c, POOL_BLOCK));
	}
}

static int run(const struct op_call *call)
{
	const struct op *op = call->op;
	struct window_axis y = pool_axis(op, 1), x = pool_axis(op, 2);
	struct output_range range = range_of(op->outputs, op->parameters.window.activation);
	int64_t pixels = (int64_t)op_span(op->outputs, 0, 3);
	size_t channels = op->inputs[0].shape[3];
	struct patch patch = { .encoding = encoding_of(op->inputs),
			       .row_stride = x.input * channels,
			       .pixel_stride = channels };

	for (int64_t i = 0; i < pixels && !op_cancelled(call); i++) {
		size_t batch = i / x.output / y.output, top, left;

		patch.height = pool_clip(&y, i / x.output % y.output, &top);
		patch.width = pool_clip(&x, i % x.output, &left);
		patch.first = (const uint8_t *)op_input(call, 0) +
			      (batch * y.input + top) * patch.row_stride + left * channels;
		pool_pixel(patch, op->kind == OP_AVERAGE_POOL_2D, &range,
			   (uint8_t *)call->outputs[0] + i * channels, channels);
	}
	return 0;
}

const struct op_class pool_class = { .check = check, .work = pool_work, .run = run };
