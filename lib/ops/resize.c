// SPDX-License-Identifier: MIT
#include <math.h>

#include "ops/classes.h"
#include "ops/simd/fast.h"

/* Bilinear positions are in fixed point for int8, and in float for the other types. */
#define ONE (1 << INTERPOLATION_BITS)
/* With fewer channels, a vector would be no quicker than the plain loop. */
#define MIN_VECTOR_CHANNELS 6

/* The two inputs that an output lies between. */
struct neighbours {
	size_t index[2];
	int64_t weight[2];
};

struct real_neighbours {
	size_t index[2];
	float weight[2];
};

static int check(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *input = op->inputs, *output = op->outputs;
	uint32_t align_corners = op->parameters.resize.align_corners;
	uint32_t half_pixel_centers = op->parameters.resize.half_pixel_centers;

	if (input->rank != 4 || output->rank != 4)
		return failure(error, -EINVAL, "the input and the output must have 4 axes");
	if (output->shape[0] != input->shape[0] || output->shape[3] != input->shape[3])
		return op_wrong_shape(error);
	if (align_corners > 1 || half_pixel_centers > 1)
		return op_wrong_flag(error);
	if (op->kind == OP_RESIZE_NEAREST_NEIGHBOR)
		return op_check_same_type(op, error);
	if (align_corners && half_pixel_centers)
		return failure(error, -EINVAL,
			       "align_corners and half_pixel_centers exclude each other");
	if (!operand_is_8bit(input) && !operand_is_float(input))
		return op_wrong_type(error, input);
	return op_check_same_type(op, error);
}

/* With aligned corners the gaps between pixels are matched up, and otherwise the pixels. */
static void scale_of(const struct op *op, int axis, int64_t *inputs, int64_t *outputs)
{
	*inputs = op->inputs[0].shape[axis];
	*outputs = op->outputs[0].shape[axis];
	if (op->parameters.resize.align_corners && *outputs > 1) {
		--*inputs;
		--*outputs;
	}
}

static size_t nearest(const struct op *op, int axis, size_t output)
{
	float centre = op->parameters.resize.half_pixel_centers ? 0.5f : 0;
	int64_t inputs, outputs;
	float position;

	scale_of(op, axis, &inputs, &outputs);
	position = ((float)output + centre) * ((float)inputs / (float)outputs);
	if (op->parameters.resize.align_corners)
		position = roundf(position);
	return MIN((size_t)position, op->inputs[0].shape[axis] - 1);
}

static int run_nearest(const struct op_call *call)
{
	const struct op *op = call->op;
	const uint32_t *from = op->inputs[0].shape, *to = op->outputs[0].shape;
	size_t pixel = from[3] * neutron_type_size(op->inputs[0].type);
	const uint8_t *input = op_input(call, 0);
	uint8_t *output = call->outputs[0];
	size_t previous = SIZE_MAX, row_bytes = to[2] * pixel;

	for (size_t row = 0; row < (size_t)to[0] * to[1] && !op_cancelled(call); row++) {
		size_t source = row / to[1] * from[1] + nearest(op, 1, row % to[1]);

		if (source == previous)
			memcpy(output, output - row_bytes, row_bytes);
		for (size_t x = 0; source != previous && x < to[2]; x++)
			memmove(output + x * pixel,
				input + (source * from[2] + nearest(op, 2, x)) * pixel, pixel);
		previous = source;
		output += row_bytes;
	}
	return 0;
}

static struct neighbours neighbours_of(const struct op *op, int axis, size_t output)
{
	int64_t last = op->inputs[0].shape[axis] - 1;
	int64_t inputs, outputs, step, position;

	scale_of(op, axis, &inputs, &outputs);
	step = (ONE * inputs + outputs / 2) / outputs;
	position = (int64_t)output * step;
	if (op->parameters.resize.half_pixel_centers)
		position += step / 2 - ONE / 2;
	position = MIN(MAX(position, 0), last * ONE);

	return (struct neighbours){
		.index = { position / ONE, (position + ONE - 1) / ONE },
		.weight = { ONE - position % ONE, position % ONE },
	};
}

/* What the vector loop needs for a run. */
struct vectors {
	void (*loop)(const struct interpolation *interpolation); /* NULL if there is none */
	const uint8_t *input_end, *output_end;
	size_t width, channels;
};

static struct vectors find_vectors(const struct op_call *call)
{
	const struct op_tensor *input = call->op->inputs;
	const struct row_simd *rows = call->fast ? call->fast->rows : NULL;

	if (!rows || !operand_is_8bit(input) || input->shape[3] < MIN_VECTOR_CHANNELS)
		return (struct vectors){ 0 };
	return (struct vectors){
		.loop = input->type == NEUTRON_TYPE_INT8 ? rows->interpolate_int8 :
							   rows->interpolate_uint8,
		.input_end = (const uint8_t *)op_input(call, 0) + op_bytes(input),
		.output_end = (const uint8_t *)call->outputs[0] + op_bytes(call->op->outputs),
		.width = input->shape[2],
		.channels = input->shape[3],
	};
}

/*
 * The vector loop may spill into the next pixels, which are written later, but not past either
 * tensor's end. Returns false if it has done nothing.
 */
static bool try_vectors(const struct vectors *vectors, const void *image, const size_t y[2],
			const size_t x[2], struct interpolation *at)
{
	if (!vectors->loop)
		return false;
	for (int i = 0; i < 4; i++)
		at->pixels[i] = (const uint8_t *)image +
				(y[i / 2] * vectors->width + x[i % 2]) * vectors->channels;
	at->lanes = lanes_for(vectors->channels);
	if (MIN(vectors->input_end - at->pixels[3], vectors->output_end - at->output) <
	    (ptrdiff_t)at->lanes)
		return false;
	vectors->loop(at);
	return true;
}

static void interpolate(const int8_t *image, const uint32_t *shape, const struct neighbours *y,
			const struct neighbours *x, int8_t *output)
{
	const int8_t *pixels[4];
	int32_t weights[4];

	for (int i = 0; i < 4; i++) {
		pixels[i] = image + (y->index[i / 2] * shape[2] + x->index[i % 2]) * shape[3];
		weights[i] = (int32_t)(y->weight[i / 2] * x->weight[i % 2]);
	}
	for (size_t c = 0; c < shape[3]; c++) {
		int32_t sum = 0;

		for (int i = 0; i < 4; i++)
			sum += pixels[i][c] * weights[i];
		output[c] = (int8_t)((sum + (sum > 0 ? ONE : -ONE) * ONE / 2) / (ONE * ONE));
	}
}

static void run_int8(const struct op_call *call)
{
	const struct op *op = call->op;
	const uint32_t *to = op->outputs[0].shape;
	const struct vectors vectors = find_vectors(call);
	size_t image_size = op_span(op->inputs, 1, 4);
	const int8_t *image = op_input(call, 0);
	int8_t *output = call->outputs[0];

	for (size_t batch = 0; batch < to[0]; batch++, image += image_size) {
		for (size_t row = 0; row < to[1] && !op_cancelled(call); row++) {
			struct neighbours y = neighbours_of(op, 1, row);

			for (size_t column = 0; column < to[2]; column++, output += to[3]) {
				struct neighbours x = neighbours_of(op, 2, column);
				struct interpolation at = {
					.output = (uint8_t *)output,
					.fixed = { { (int16_t)x.weight[0], (int16_t)x.weight[1] },
						   { (int16_t)y.weight[0], (int16_t)y.weight[1] } },
				};

				if (!try_vectors(&vectors, image, y.index, x.index, &at))
					interpolate(image, op->inputs[0].shape, &y, &x, output);
			}
		}
	}
}

static struct real_neighbours real_neighbours_of(const struct op *op, int axis, size_t output)
{
	int64_t last = op->inputs[0].shape[axis] - 1, inputs, outputs, lower;
	float step, position;

	scale_of(op, axis, &inputs, &outputs);
	step = (float)inputs / (float)outputs;
	if (op->parameters.resize.half_pixel_centers)
		position = ((float)output + 0.5f) * step - 0.5f;
	else
		position = (float)output * step;
	lower = MIN(MAX((int64_t)floorf(position), 0), last);

	return (struct real_neighbours){
		.index = { lower, MIN((int64_t)ceilf(position), last) },
		.weight = { 1 - (position - (float)lower), position - (float)lower },
	};
}

/* @first and @output count elements. The order of the terms and factors is part of the result. */
static void interpolate_real(const struct op_call *call, size_t first,
			     const struct real_neighbours *y, const struct real_neighbours *x,
			     size_t output)
{
	const uint32_t *shape = call->op->inputs[0].shape;
	const bool is_float = operand_is_float(call->op->inputs);
	const uint8_t *input = op_input(call, 0);
	uint8_t *results = call->outputs[0];
	size_t pixels[4], channels = shape[3];

	for (int i = 0; i < 4; i++)
		pixels[i] = first + (y->index[i % 2] * shape[2] + x->index[i / 2]) * channels;
	for (size_t c = 0; c < channels; c++) {
		float sum = 0;

		for (int i = 0; i < 4; i++)
			sum += (is_float ? load_float(input, pixels[i] + c) :
					   (float)input[pixels[i] + c]) *
			       y->weight[i % 2] * x->weight[i / 2];
		if (is_float)
			store_float(results, output + c, sum);
		else
			results[output + c] = (uint8_t)(int32_t)(sum + 0.5f);
	}
}

static void run_real(const struct op_call *call)
{
	const struct op *op = call->op;
	const uint32_t *to = op->outputs[0].shape;
	const struct vectors vectors = find_vectors(call);
	size_t image_size = op_span(op->inputs, 1, 4), output = 0;

	for (size_t row = 0; row < (size_t)to[0] * to[1] && !op_cancelled(call); row++) {
		const struct real_neighbours y = real_neighbours_of(op, 1, row % to[1]);
		size_t first = row / to[1] * image_size;

		for (size_t column = 0; column < to[2]; column++, output += to[3]) {
			const struct real_neighbours x = real_neighbours_of(op, 2, column);
			struct interpolation at = {
				.output = (uint8_t *)call->outputs[0] + output,
				.real = { { x.weight[0], x.weight[1] },
					  { y.weight[0], y.weight[1] } },
			};

			if (!try_vectors(&vectors, (const uint8_t *)op_input(call, 0) + first,
					 y.index, x.index, &at))
				interpolate_real(call, first, &y, &x, output);
		}
	}
}

static int run_bilinear(const struct op_call *call)
{
	if (call->op->inputs[0].type == NEUTRON_TYPE_INT8)
		run_int8(call);
	else
		run_real(call);
	return 0;
}

const struct op_class resize_nearest_class = { .check = check, .run = run_nearest };
const struct op_class resize_bilinear_class = { .check = check, .run = run_bilinear };
