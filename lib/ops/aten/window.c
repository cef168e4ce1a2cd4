// SPDX-License-Identifier: MIT
/* Host kernels in float32 that make each pixel from a neighbourhood of the input. */
#include <math.h>

#include "base/util.h"
#include "ops/aten/aten_ops.h"

struct images {
	struct call call;
	struct window window;
	struct reals input, filter, bias;
	int64_t groups;
	bool transposed;
};

/* A tensor of a 1-D convolution has one row. */
static struct reals with_rows(struct reals reals)
{
	struct strided *layout = &reals.layout;

	if (layout->rank == 3) {
		layout->rank = 4;
		layout->shape[3] = layout->shape[2];
		layout->strides[3] = layout->strides[2];
		layout->shape[2] = 1;
	}
	return reals;
}

static int64_t size_of(const struct reals *reals, int axis)
{
	return (int64_t)reals->layout.shape[axis];
}

static float element(const struct reals *reals, int64_t batch, int64_t channel, int64_t row,
		     int64_t column)
{
	const size_t *strides = reals->layout.strides;

	return reals_load(reals, batch * strides[0] + channel * strides[1] + row * strides[2] +
					 column * strides[3]);
}

/* @compute gets the batch, channel, row and column. */
static void fill(struct images *images, void *const *data,
		 float (*compute)(const struct images *, const int64_t *at))
{
	struct reals output = with_rows(reals_of(images->call, data, call_output(images->call)));

	images->input = with_rows(reals_of(images->call, data, call_input(images->call, 0)));
	for (size_t i = 0, count = strided_elements(&output.layout); i < count; i++) {
		int64_t at[4], rest = (int64_t)i;

		for (int axis = 4; axis--; rest /= size_of(&output, axis))
			at[axis] = rest % size_of(&output, axis);
		reals_put(&output, i, compute(images, at));
	}
}

/* The row or column of the input that a tap of the window reads; -1 for none. */
static int64_t tapped(const struct images *images, const int64_t *at, int axis, int64_t tap)
{
	const struct window *window = &images->window;
	int64_t offset = tap * window->dilation[axis] - window->padding[axis];
	int64_t index = at[2 + axis] * window->stride[axis] + offset;

	if (images->transposed) {
		index = at[2 + axis] - offset;
		index = index % window->stride[axis] ? -1 : index / window->stride[axis];
	}
	return index >= 0 && index < size_of(&images->input, 2 + axis) ? index : -1;
}

static bool has_affordable_window(struct call call, int32_t channels)
{
	struct window window;

	return call_is_float(call) && call_window(call, &window) &&
	       flow_input(call.flow, call.node, 0)->shape[0] ==
		       flow_output(call.flow, call.node)->shape[0] &&
	       call_is_affordable(call, (double)window.size[0] * window.size[1] * MAX(channels, 1));
}

static bool accepts_convolution(struct call call)
{
	const struct ir_tensor *filter = flow_input(call.flow, call.node, 1);
	int64_t inputs = flow_input(call.flow, call.node, 0)->shape[1];
	int64_t outputs = flow_output(call.flow, call.node)->shape[1];
	int64_t groups = call_int(call, CONVOLUTION_GROUPS, 1);
	bool transposed = call_int(call, CONVOLUTION_TRANSPOSED, 0);

	if (groups < 1 || inputs % groups || outputs % groups ||
	    (call_has(call, 2) &&
	     ir_tensor_elements(flow_input(call.flow, call.node, 2)) != (size_t)outputs))
		return false;
	return filter->shape[0] == (transposed ? inputs : outputs) &&
	       filter->shape[1] == (transposed ? outputs : inputs) / groups &&
	       has_affordable_window(call, (int32_t)(inputs / groups));
}

static float convolve(const struct images *images, const int64_t *at)
{
	const struct reals *filter = &images->filter;
	int64_t inputs = size_of(&images->input, 1) / images->groups;
	int64_t outputs =
		images->transposed ? size_of(filter, 1) : size_of(filter, 0) / images->groups;
	int64_t first = at[1] / outputs * inputs;
	float sum = 0;

	for (int64_t y = 0; y < size_of(filter, 2); y++) {
		for (int64_t x = 0; x < size_of(filter, 3); x++) {
			int64_t row = tapped(images, at, 0, y), column = tapped(images, at, 1, x);

			for (int64_t i = 0; i < inputs && row >= 0 && column >= 0; i++)
				sum += element(&images->input, at[0], first + i, row, column) *
				       (images->transposed ?
						element(filter, first + i, at[1] % outputs, y, x) :
						element(filter, at[1], i, y, x));
		}
	}
	return sum + (images->bias.bytes ? reals_get(&images->bias, at[1]) : 0);
}

static void run_convolution(struct call call, void *const *data)
{
	struct images images = {
		.call = call,
		.filter = with_rows(reals_of(call, data, call_input(call, 1))),
		.groups = call_int(call, CONVOLUTION_GROUPS, 1),
		.transposed = call_int(call, CONVOLUTION_TRANSPOSED, 0),
	};

	if (call_has(call, 2))
		images.bias = reals_of(call, data, call_input(call, 2));
	call_window(call, &images.window);
	fill(&images, data, convolve);
}

static bool accepts_pool(struct call call)
{
	const struct ir_node *node = &call.flow->graph->nodes[call.node];
	const struct flow_tensor *last = &call.flow->tensors[node->outputs[node->output_count - 1]];

	if (node->output_count > 1 && (last->user_count || last->is_output))
		return false;
	return has_affordable_window(call, 1) &&
	       flow_input(call.flow, call.node, 0)->shape[1] ==
		       flow_output(call.flow, call.node)->shape[1];
}

/* The taps of a window along an axis that are inside the input or its padding. */
static int64_t padded_taps(const struct images *images, const int64_t *at, int axis)
{
	const struct window *window = &images->window;

	return MIN(window->size[axis], size_of(&images->input, 2 + axis) +
					       2 * (int64_t)window->padding[axis] -
					       at[2 + axis] * window->stride[axis]);
}

static float pool(const struct images *images, const int64_t *at)
{
	enum aten_id id = call_id(images->call);
	float sum = 0, largest = -INFINITY;
	int64_t count = 0;

	for (int64_t y = 0; y < images->window.size[0]; y++) {
		for (int64_t x = 0; x < images->window.size[1]; x++) {
			int64_t row = tapped(images, at, 0, y), column = tapped(images, at, 1, x);
			float value;

			if (row < 0 || column < 0)
				continue;
			value = element(&images->input, at[0], at[1], row, column);
			largest = value > largest || isnan(value) ? value : largest;
			sum += value;
			count++;
		}
	}
	if (id != ATEN_AVG_POOL)
		return id == ATEN_ADAPTIVE_AVG_POOL ? sum / (float)count : largest;
	if (count && call_int(images->call, AVG_POOL_COUNT_INCLUDE_PAD, 1))
		count = padded_taps(images, at, 0) * padded_taps(images, at, 1);
	return sum / (float)call_number(images->call, AVG_POOL_DIVISOR, (double)count);
}

static void run_pool(struct call call, void *const *data)
{
	struct images images = { .call = call };

	call_window(call, &images.window);
	fill(&images, data, pool);
}

static bool accepts_upsample(struct call call)
{
	const struct ir_tensor *input = flow_input(call.flow, call.node, 0);
	const struct ir_tensor *output = flow_output(call.flow, call.node);

	return call_is_float(call) && input->rank == 4 && output->rank == 4 &&
	       ir_tensor_elements(input) && input->shape[0] == output->shape[0] &&
	       input->shape[1] == output->shape[1];
}

/* Where an output's row or column lies in the input. */
static float source_of(const struct images *images, const int64_t *at, int axis)
{
	bool bilinear = call_id(images->call) == ATEN_UPSAMPLE_BILINEAR;
	float from = (float)size_of(&images->input, 2 + axis), index = (float)at[2 + axis];
	float to = (float)flow_output(images->call.flow, images->call.node)->shape[2 + axis];
	double factor = call_list_number(images->call, bilinear ? 3 : 2, axis, 0);
	float ratio = factor > 0 ? (float)(1 / factor) : from / to;

	if (!bilinear)
		index = floorf(index * ratio);
	else if (call_int(images->call, 2, 0))
		index *= to > 1 ? (from - 1) / (to - 1) : 0;
	else
		index = (index + 0.5f) * ratio - 0.5f;
	return fmaxf(0, fminf(index, from - 1));
}

static float interpolate(const struct images *images, const int64_t *at)
{
	float source[] = { source_of(images, at, 0), source_of(images, at, 1) }, sum = 0;

	for (int corner = 0; corner < 4; corner++) {
		int64_t index[2];
		float weight = 1;

		for (int axis = 0; axis < 2; axis++) {
			int next = corner >> axis & 1;
			float fraction = source[axis] - floorf(source[axis]);

			index[axis] = MIN((int64_t)source[axis] + next,
					  size_of(&images->input, 2 + axis) - 1);
			weight *= next ? fraction : 1 - fraction;
		}
		if (weight > 0)
			sum += weight * element(&images->input, at[0], at[1], index[0], index[1]);
	}
	return sum;
}

static void run_upsample(struct call call, void *const *data)
{
	fill(&(struct images){ .call = call }, data, interpolate);
}

const struct kernel *kernel_for_window(enum aten_id id)
{
	static const struct kernel kernels[ATEN_ID_COUNT] = {
		[ATEN_ADAPTIVE_AVG_POOL] = { accepts_pool, run_pool },
		[ATEN_AVG_POOL] = { accepts_pool, run_pool },
		[ATEN_CONVOLUTION] = { accepts_convolution, run_convolution },
		[ATEN_MAX_POOL] = { accepts_pool, run_pool },
		[ATEN_MAX_POOL_WITH_INDICES] = { accepts_pool, run_pool },
		[ATEN_UPSAMPLE_BILINEAR] = { accepts_upsample, run_upsample },
		[ATEN_UPSAMPLE_NEAREST] = { accepts_upsample, run_upsample },
	};

	return kernels[id].run ? &kernels[id] : NULL;
}
