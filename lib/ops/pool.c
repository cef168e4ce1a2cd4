// SPDX-License-Identifier: MIT
#include "ops/fixed_point.h"
#include "ops/window.h"

/* Channels pooled side by side, so that the input is read in order. */
#define POOL_BLOCK 64

/* The part of one window that lies inside the input. */
struct patch {
	const int8_t *first;
	size_t height, width;
	size_t row_stride, pixel_stride;
};

static struct window_axis pool_axis(const struct isa_instruction *instruction, int axis)
{
	const struct isa_window *window = &instruction->parameters.window;

	return window_axis(instruction->inputs[0].shape[axis],
			   axis == 1 ? window->filter_height : window->filter_width,
			   axis == 1 ? window->stride_height : window->stride_width, 1,
			   window->padding);
}

int pool_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	const struct isa_window *window = &instruction->parameters.window;
	const uint32_t *input = instruction->inputs[0].shape;
	const uint32_t *output = instruction->outputs[0].shape;
	int ret;

	ret = op_check_all_int8(instruction, error);
	if (!ret)
		ret = window_check(instruction, error);
	if (ret)
		return ret;

	if (!window_step_valid(window->filter_height) || !window_step_valid(window->filter_width))
		return failure(error, -EINVAL, "the window's sides must be 1 to %d",
			       WINDOW_MAX_STEP);
	if (output[0] != input[0] || output[1] != pool_axis(instruction, 1).output ||
	    output[2] != pool_axis(instruction, 2).output || output[3] != input[3])
		return op_wrong_shape(error);
	return 0;
}

uint64_t pool_work(const struct isa_instruction *instruction)
{
	struct window_axis y = pool_axis(instruction, 1), x = pool_axis(instruction, 2);

	return MIN(y.filter, y.input) * MIN(x.filter, x.input);
}

/* Neither kind of padding leaves a window wholly outside the input. */
static size_t clip(const struct window_axis *axis, int64_t output, size_t *first)
{
	int64_t start = output * axis->stride - axis->padding;

	*first = MAX(start, 0);
	return MIN(start + axis->filter, axis->input) - *first;
}

static void pool_block(const struct patch *patch, bool average, const struct output_range *range,
		       int8_t *output, size_t channels)
{
	int64_t count = (int64_t)(patch->height * patch->width);
	int64_t results[POOL_BLOCK];

	for (size_t c = 0; c < channels; c++)
		results[c] = average ? 0 : INT8_MIN;

	for (size_t y = 0; y < patch->height; y++) {
		for (size_t x = 0; x < patch->width; x++) {
			const int8_t *pixel =
				patch->first + y * patch->row_stride + x * patch->pixel_stride;

			for (size_t c = 0; c < channels; c++)
				results[c] =
					average ? results[c] + pixel[c] : MAX(results[c], pixel[c]);
		}
	}

	for (size_t c = 0; c < channels; c++) {
		if (average && count)
			results[c] = (results[c] + (results[c] > 0 ? count : -count) / 2) / count;
		output[c] = (int8_t)range_clamp(range, results[c]);
	}
}

void pool_run(const struct op_call *call)
{
	const struct isa_instruction *instruction = call->instruction;
	struct window_axis y = pool_axis(instruction, 1), x = pool_axis(instruction, 2);
	struct output_range range =
		range_of(instruction->outputs, instruction->parameters.window.activation);
	int64_t pixels = (int64_t)operand_span(instruction->outputs, 0, 3);
	size_t channels = instruction->inputs[0].shape[3];
	struct patch patch = { .row_stride = x.input * channels, .pixel_stride = channels };

	for (int64_t i = 0; i < pixels && !op_cancelled(call); i++) {
		size_t batch = i / x.output / y.output, top, left;

		patch.height = clip(&y, i / x.output % y.output, &top);
		patch.width = clip(&x, i % x.output, &left);
		for (size_t c = 0; c < channels; c += POOL_BLOCK) {
			patch.first = (const int8_t *)call->inputs[0] +
				      (batch * y.input + top) * patch.row_stride + left * channels +
				      c;
			pool_block(&patch, instruction->opcode == ISA_AVERAGE_POOL_2D, &range,
				   (int8_t *)call->outputs[0] + i * channels + c,
				   MIN(channels - c, POOL_BLOCK));
		}
	}
}
