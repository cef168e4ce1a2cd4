// SPDX-License-Identifier: MIT
/* Convolutions, pools and upsampling. They are plain loops: the heavy work is the NPU's. */
#include <math.h>

#include "base/error.h"
#include "base/util.h"
#include "ops/aten/aten.h"
#include "ops/operand.h"

enum {
	BATCH,
	CHANNEL,
	ROW,
	COLUMN
};

/* One element of the output. */
struct pixel {
	const struct op_call *call;
	const struct aten_image *image;
	const uint32_t *from, *to; /* the shapes of the input and the output */
	int64_t at[4];
};

static float element(const struct pixel *pixel, uint32_t input, int64_t batch, int64_t channel,
		     int64_t row, int64_t column)
{
	const uint32_t *shape = pixel->call->op->inputs[input].shape;

	return load_float(op_input(pixel->call, input),
			  ((batch * shape[CHANNEL] + channel) * shape[ROW] + row) * shape[COLUMN] +
				  column);
}

static float neighbour(const struct pixel *pixel, int64_t row, int64_t column)
{
	return element(pixel, 0, pixel->at[BATCH], pixel->at[CHANNEL], row, column);
}

/* The row (@axis 0) or column (1) of the input that a tap of the window reads; -1 for none. */
static int64_t tapped(const struct pixel *pixel, int axis, int64_t tap)
{
	const struct aten_window *window = &pixel->image->window;
	int64_t offset = tap * window->dilation[axis] - window->padding[axis];
	int64_t index = pixel->at[ROW + axis] * window->stride[axis] + offset;

	if (pixel->image->kind == ATEN_IMAGE_TRANSPOSED_CONVOLUTION) {
		index = pixel->at[ROW + axis] - offset;
		index = index % window->stride[axis] ? -1 : index / window->stride[axis];
	}
	return index >= 0 && index < pixel->from[ROW + axis] ? index : -1;
}

static float convolve(const struct pixel *pixel)
{
	const struct op *op = pixel->call->op;
	bool transposed = pixel->image->kind == ATEN_IMAGE_TRANSPOSED_CONVOLUTION;
	int64_t inputs = pixel->from[CHANNEL] / pixel->image->groups;
	int64_t outputs = pixel->to[CHANNEL] / pixel->image->groups;
	int64_t channel = pixel->at[CHANNEL], first = channel / outputs * inputs;
	float sum = 0;

	for (int64_t y = 0; y < op->inputs[OP_FILTER].shape[ROW]; y++) {
		for (int64_t x = 0; x < op->inputs[OP_FILTER].shape[COLUMN]; x++) {
			int64_t row = tapped(pixel, 0, y), column = tapped(pixel, 1, x);

			for (int64_t i = 0; i < inputs && row >= 0 && column >= 0; i++)
				sum += element(pixel, 0, pixel->at[BATCH], first + i, row, column) *
				       element(pixel, OP_FILTER, transposed ? first + i : channel,
					       transposed ? channel % outputs : i, y, x);
		}
	}
	return sum + (op_has_input(op, OP_BIAS) ?
			      load_float(op_input(pixel->call, OP_BIAS), channel) :
			      0);
}

/* The taps of a window along an axis that are inside the input or its padding. */
static int64_t padded_taps(const struct pixel *pixel, int axis)
{
	const struct aten_window *window = &pixel->image->window;

	return MIN(window->size[axis], pixel->from[ROW + axis] +
					       2 * (int64_t)window->padding[axis] -
					       pixel->at[ROW + axis] * window->stride[axis]);
}

static float pool(const struct pixel *pixel)
{
	const struct aten_image *image = pixel->image;
	float sum = 0, largest = -INFINITY;
	int64_t count = 0;

	for (int64_t y = 0; y < image->window.size[0]; y++) {
		for (int64_t x = 0; x < image->window.size[1]; x++) {
			int64_t row = tapped(pixel, 0, y), column = tapped(pixel, 1, x);
			float value;

			if (row < 0 || column < 0)
				continue;
			value = neighbour(pixel, row, column);
			largest = value > largest || isnan(value) ? value : largest;
			sum += value;
			count++;
		}
	}
	if (image->kind == ATEN_IMAGE_MAX_POOL)
		return largest;
	if (count && image->counts_padding)
		count = padded_taps(pixel, 0) * padded_taps(pixel, 1);
	return sum / (float)(image->divisor != 0 ? image->divisor : (double)count);
}

/* Where the sizes do not divide, neighbouring windows overlap. */
static float pool_adaptively(const struct pixel *pixel)
{
	int64_t start[2], end[2];
	float sum = 0;

	for (int axis = 0; axis < 2; axis++) {
		int64_t from = pixel->from[ROW + axis], to = pixel->to[ROW + axis];

		start[axis] = pixel->at[ROW + axis] * from / to;
		end[axis] = ((pixel->at[ROW + axis] + 1) * from + to - 1) / to;
	}
	for (int64_t row = start[0]; row < end[0]; row++)
		for (int64_t column = start[1]; column < end[1]; column++)
			sum += neighbour(pixel, row, column);
	return sum / (float)((end[0] - start[0]) * (end[1] - start[1]));
}

/* Where an output's row or column lies in the input. */
static float source_of(const struct pixel *pixel, int axis)
{
	float from = (float)pixel->from[ROW + axis], to = (float)pixel->to[ROW + axis];
	double factor = pixel->image->factors[axis];
	float ratio = factor > 0 ? (float)(1 / factor) : from / to;
	float index = (float)pixel->at[ROW + axis];

	if (pixel->image->kind == ATEN_IMAGE_NEAREST)
		index = floorf(index * ratio);
	else if (pixel->image->aligns_corners)
		index *= to > 1 ? (from - 1) / (to - 1) : 0;
	else
		index = (index + 0.5f) * ratio - 0.5f;
	return fmaxf(0, fminf(index, from - 1));
}

static float interpolate(const struct pixel *pixel)
{
	float source[] = { source_of(pixel, 0), source_of(pixel, 1) }, sum = 0;

	for (int corner = 0; corner < 4; corner++) {
		int64_t index[2];
		float weight = 1;

		for (int axis = 0; axis < 2; axis++) {
			int next = corner >> axis & 1;
			float fraction = source[axis] - floorf(source[axis]);

			index[axis] = MIN((int64_t)source[axis] + next,
					  (int64_t)pixel->from[ROW + axis] - 1);
			weight *= next ? fraction : 1 - fraction;
		}
		if (weight > 0)
			sum += weight * neighbour(pixel, index[0], index[1]);
	}
	return sum;
}

static bool convolves(const struct aten_image *image)
{
	return image->kind == ATEN_IMAGE_CONVOLUTION ||
	       image->kind == ATEN_IMAGE_TRANSPOSED_CONVOLUTION;
}

static bool channels_fit(const struct op *op, const struct aten_image *image)
{
	uint32_t inputs = op->inputs->shape[CHANNEL], outputs = op->outputs->shape[CHANNEL];
	bool transposed = image->kind == ATEN_IMAGE_TRANSPOSED_CONVOLUTION;
	const struct op_tensor *filter = &op->inputs[OP_FILTER];

	if (!convolves(image))
		return inputs == outputs;
	if (image->groups < 1 || inputs % image->groups || outputs % image->groups ||
	    (op_has_input(op, OP_BIAS) && op_elements(&op->inputs[OP_BIAS]) != outputs))
		return false;
	return filter->rank == 4 && filter->shape[0] == (transposed ? inputs : outputs) &&
	       filter->shape[1] == (transposed ? outputs : inputs) / image->groups;
}

static double steps_per_pixel(const struct op *op)
{
	const struct aten_image *image = aten_arguments(op);
	double window = (double)image->window.size[0] * image->window.size[1];

	if (convolves(image))
		return window * op->inputs->shape[CHANNEL] / image->groups;
	if (image->kind != ATEN_IMAGE_ADAPTIVE_POOL)
		return MAX(window, 4);
	return (1 + (double)op->inputs->shape[ROW] / op->outputs->shape[ROW]) *
	       (1 + (double)op->inputs->shape[COLUMN] / op->outputs->shape[COLUMN]);
}

static int check_image(const struct op *op, struct neutron_error *error)
{
	if (!aten_is_float(op) || op->inputs->rank != 4 || op->outputs->rank != 4)
		return failure(error, -ENOTSUP, "its tensors must be float32, with 4 dimensions");
	if (op->inputs->shape[BATCH] != op->outputs->shape[BATCH] ||
	    !channels_fit(op, aten_arguments(op)))
		return failure(error, -EINVAL, "its batches or channels do not fit together");
	if (steps_per_pixel(op) > INT32_MAX)
		return failure(error, -ENOTSUP, "its window is too large");
	return 0;
}

static uint64_t image_work(const struct op *op)
{
	return (uint64_t)steps_per_pixel(op);
}

static int run_image(const struct op_call *call)
{
	static float (*const compute[])(const struct pixel *) = {
		[ATEN_IMAGE_CONVOLUTION] = convolve,
		[ATEN_IMAGE_TRANSPOSED_CONVOLUTION] = convolve,
		[ATEN_IMAGE_MAX_POOL] = pool,
		[ATEN_IMAGE_AVERAGE_POOL] = pool,
		[ATEN_IMAGE_ADAPTIVE_POOL] = pool_adaptively,
		[ATEN_IMAGE_NEAREST] = interpolate,
		[ATEN_IMAGE_BILINEAR] = interpolate,
	};
	struct pixel pixel = {
		.call = call,
		.image = aten_arguments(call->op),
		.from = call->op->inputs->shape,
		.to = call->op->outputs->shape,
	};
	size_t count = op_elements(call->op->outputs);

	for (size_t i = 0; i < count && !op_cancelled(call); i++) {
		store_float(call->outputs[0], i, compute[pixel.image->kind](&pixel));
		for (int axis = COLUMN; axis >= BATCH && ++pixel.at[axis] == pixel.to[axis]; axis--)
			pixel.at[axis] = 0;
	}
	return 0;
}

const struct op_class aten_image_class = {
	.check = check_image,
	.run = run_image,
	.work = image_work,
};
