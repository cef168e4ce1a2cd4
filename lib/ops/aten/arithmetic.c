// SPDX-License-Identifier: MIT
/* Host kernels that compute in float32. They are plain loops: the heavy work is the NPU's. */
#include <math.h>

#include "base/util.h"
#include "ops/aten/aten_ops.h"

static uint32_t input_count(struct call call)
{
	return call.flow->graph->nodes[call.node].input_count;
}

static bool broadcasts(struct call call, uint32_t input)
{
	struct strided layout = flow_layout(call.flow, call_input(call, input));
	struct strided output = flow_layout(call.flow, call_output(call));

	return strided_broadcast(&layout, &output);
}

static struct reals broadcast_input(struct call call, void *const *data, uint32_t input,
				    const struct reals *output)
{
	struct reals reals = reals_of(call, data, call_input(call, input));

	strided_broadcast(&reals.layout, &output->layout);
	return reals;
}

static bool accepts_elementwise(struct call call)
{
	return call_is_float(call) && broadcasts(call, 0) &&
	       broadcasts(call, input_count(call) - 1);
}

struct formula {
	enum aten_id id;
	float factor, low, high;
	float (*function)(float);
};

static float apply(const struct formula *formula, float x, float y)
{
	switch (formula->id) {
	case ATEN_ABS:
		return fabsf(x);
	case ATEN_ADD:
		return x + formula->factor * y;
	case ATEN_DIV:
		return x / y;
	case ATEN_FUNCTION:
		return formula->function(x);
	case ATEN_GELU:
		return x / 2 * (1 + erff(x * (float)M_SQRT1_2));
	case ATEN_LEAKY_RELU:
		return x < 0 ? x * formula->factor : x;
	case ATEN_MUL:
		return x * y;
	case ATEN_NEG:
		return -x;
	case ATEN_SIGMOID:
		return 1 / (1 + expf(-x));
	case ATEN_SUB:
		return x - formula->factor * y;
	case ATEN_TANH:
		return tanhf(x);
	default:
		x = x < formula->low ? formula->low : x;
		return x > formula->high ? formula->high : x;
	}
}

static void run_elementwise(struct call call, void *const *data)
{
	struct reals output = reals_of(call, data, call_output(call));
	struct reals x = broadcast_input(call, data, 0, &output);
	struct reals y = broadcast_input(call, data, input_count(call) - 1, &output);
	struct formula formula = { .id = call_id(call) };

	if (formula.id == ATEN_ADD || formula.id == ATEN_SUB)
		formula.factor = (float)call_number(call, 2, 1);
	else if (formula.id == ATEN_LEAKY_RELU)
		formula.factor = (float)call_number(call, 1, 0);
	else if (formula.id == ATEN_RELU || formula.id == ATEN_HARDTANH || formula.id == ATEN_CLAMP)
		call_bounds(call, &formula.low, &formula.high);
	formula.function = aten_function(call.flow->graph->nodes[call.node].name);

	for (size_t i = 0, count = strided_elements(&output.layout); i < count; i++)
		reals_put(&output, i, apply(&formula, reals_get(&x, i), reals_get(&y, i)));
}

static bool accepts_greater(struct call call)
{
	return flow_input(call.flow, call.node, 0)->type == NEUTRON_TYPE_FLOAT32 &&
	       flow_output(call.flow, call.node)->type == NEUTRON_TYPE_BOOL && broadcasts(call, 0);
}

static void run_greater(struct call call, void *const *data)
{
	struct reals output = reals_of(call, data, call_output(call));
	struct reals x = broadcast_input(call, data, 0, &output);
	float limit = (float)call_number(call, 1, 0);

	for (size_t i = 0, count = strided_elements(&output.layout); i < count; i++)
		output.bytes[strided_locate(&output.layout, i)] = reals_get(&x, i) > limit;
}

static bool accepts_where(struct call call)
{
	for (uint32_t i = 0; i < 3; i++)
		if (flow_input(call.flow, call.node, i)->type !=
			    (i ? NEUTRON_TYPE_FLOAT32 : NEUTRON_TYPE_BOOL) ||
		    !broadcasts(call, i))
			return false;
	return flow_output(call.flow, call.node)->type == NEUTRON_TYPE_FLOAT32;
}

static void run_where(struct call call, void *const *data)
{
	struct reals output = reals_of(call, data, call_output(call));
	struct reals condition = broadcast_input(call, data, 0, &output);
	struct reals x = broadcast_input(call, data, 1, &output);
	struct reals y = broadcast_input(call, data, 2, &output);

	for (size_t i = 0, count = strided_elements(&output.layout); i < count; i++)
		reals_put(&output, i,
			  reals_get(condition.bytes[strided_locate(&condition.layout, i)] ? &x : &y,
				    i));
}

static bool accepts_softmax(struct call call)
{
	return call_is_float(call) && call_axis(call, 1) >= 0 &&
	       same_shape(flow_input(call.flow, call.node, 0), flow_output(call.flow, call.node));
}

/* Reorder the axes so that those in the mask come last; return the elements that they span. */
static size_t move_to_end(struct reals *reals, uint32_t mask)
{
	int32_t permutation[IR_MAX_RANK];
	uint32_t count = 0;
	size_t span = 1;

	for (uint32_t moved = 0; moved < 2; moved++) {
		for (uint32_t axis = 0; axis < reals->layout.rank; axis++) {
			if ((mask >> axis & 1) != moved)
				continue;
			permutation[count++] = (int32_t)axis;
			span *= moved ? reals->layout.shape[axis] : 1;
		}
	}
	reals->layout = strided_permuted(&reals->layout, permutation);
	return span;
}

static void run_softmax(struct call call, void *const *data)
{
	struct reals x = reals_of(call, data, call_input(call, 0));
	struct reals output = reals_of(call, data, call_output(call));
	uint32_t mask = 1u << MAX(call_axis(call, 1), 0);
	size_t length = move_to_end(&x, mask);

	move_to_end(&output, mask);
	for (size_t row = 0, count = strided_elements(&x.layout); row < count; row += length) {
		float largest = -INFINITY, sum = 0;

		for (size_t i = row; i < row + length; i++)
			largest = fmaxf(largest, reals_get(&x, i));
		for (size_t i = row; i < row + length; i++)
			sum += expf(reals_get(&x, i) - largest);
		for (size_t i = row; i < row + length; i++)
			reals_put(&output, i, expf(reals_get(&x, i) - largest) / sum);
	}
}

static bool accepts_mean(struct call call)
{
	struct ir_tensor kept = *flow_input(call.flow, call.node, 0);
	uint32_t axes = call_mean_axes(call);

	for (uint32_t axis = 0; axis < kept.rank; axis++)
		if (axes & 1u << axis)
			kept.shape[axis] = 1;
	return call_is_float(call) && axes &&
	       ir_tensor_elements(&kept) == ir_tensor_elements(flow_output(call.flow, call.node));
}

static void run_mean(struct call call, void *const *data)
{
	struct reals x = reals_of(call, data, call_input(call, 0));
	struct reals output = reals_of(call, data, call_output(call));
	size_t length = move_to_end(&x, call_mean_axes(call));

	for (size_t row = 0, count = strided_elements(&output.layout); row < count; row++) {
		float sum = 0;

		for (size_t i = 0; i < length; i++)
			sum += reals_get(&x, row * length + i);
		reals_put(&output, row, sum / (float)length);
	}
}

static bool accepts_matrix_product(struct call call)
{
	uint32_t first = call_id(call) == ATEN_ADDMM;
	const struct ir_tensor *a = flow_input(call.flow, call.node, first);
	const struct ir_tensor *b = flow_input(call.flow, call.node, first + 1);
	struct ir_tensor expected = { .rank = 2, .shape = { a->shape[0], b->shape[1] } };

	return call_is_float(call) && a->rank == 2 && b->rank == 2 && a->shape[1] == b->shape[0] &&
	       same_shape(&expected, flow_output(call.flow, call.node)) &&
	       (!first || broadcasts(call, 0)) && call_is_affordable(call, a->shape[1]);
}

static void run_matrix_product(struct call call, void *const *data)
{
	uint32_t first = call_id(call) == ATEN_ADDMM;
	struct reals output = reals_of(call, data, call_output(call));
	struct reals a = reals_of(call, data, call_input(call, first));
	struct reals b = reals_of(call, data, call_input(call, first + 1));
	struct reals bias = broadcast_input(call, data, 0, &output);
	float beta = first ? (float)call_number(call, 3, 1) : 0;
	float alpha = first ? (float)call_number(call, 4, 1) : 1;

	for (size_t i = 0, count = strided_elements(&output.layout); i < count; i++) {
		size_t row = i / b.layout.shape[1] * a.layout.strides[0];
		size_t column = i % b.layout.shape[1] * b.layout.strides[1];
		float sum = 0;

		for (size_t k = 0; k < a.layout.shape[1]; k++)
			sum += reals_load(&a, row + k * a.layout.strides[1]) *
			       reals_load(&b, column + k * b.layout.strides[0]);
		reals_put(&output, i, alpha * sum + (beta != 0 ? beta * reals_get(&bias, i) : 0));
	}
}

/* What neutron/convert.h cannot do: a scale for each channel, or the int32 of a bias. */
static bool accepts_dequantize(struct call call)
{
	const struct ir_tensor *input = flow_input(call.flow, call.node, 0);
	const struct ir_tensor *output = flow_output(call.flow, call.node);

	if (!same_shape(input, output) || output->type != NEUTRON_TYPE_FLOAT32)
		return false;
	if (call_id(call) == ATEN_DEQUANTIZE)
		return input->type == NEUTRON_TYPE_INT32;
	return call_has_constant_channels(call) &&
	       (input->type == NEUTRON_TYPE_INT8 || input->type == NEUTRON_TYPE_UINT8 ||
		input->type == NEUTRON_TYPE_INT32);
}

static void run_dequantize(struct call call, void *const *data)
{
	struct ir_tensor input = *flow_input(call.flow, call.node, 0);
	struct reals x = reals_of(call, data, call_input(call, 0));
	struct reals output = reals_of(call, data, call_output(call));
	int32_t axis = call_id(call) == ATEN_DEQUANTIZE ? 0 : MAX(call_axis(call, 3), 0);
	size_t channels = move_to_end(&x, 1u << axis);

	input.data = x.bytes;
	move_to_end(&output, 1u << axis);
	for (size_t i = 0, count = strided_elements(&x.layout); i < count; i++) {
		double level = constant_element(&input, strided_locate(&x.layout, i));

		reals_put(&output, i,
			  (float)(level - call_channel_parameter(call, 2, i % channels)) *
				  (float)call_channel_parameter(call, 1, i % channels));
	}
}

const struct kernel *kernel_for_arithmetic(enum aten_id id)
{
	static const struct kernel elementwise = { accepts_elementwise, run_elementwise };
	static const struct kernel product = { accepts_matrix_product, run_matrix_product };
	static const struct kernel softmax = { accepts_softmax, run_softmax };
	static const struct kernel greater = { accepts_greater, run_greater };
	static const struct kernel where = { accepts_where, run_where };
	static const struct kernel mean = { accepts_mean, run_mean };
	static const struct kernel dequantize = { accepts_dequantize, run_dequantize };
	static const struct kernel *const kernels[ATEN_ID_COUNT] = {
		[ATEN_ABS] = &elementwise,
		[ATEN_ADD] = &elementwise,
		[ATEN_ADDMM] = &product,
		[ATEN_CLAMP] = &elementwise,
		[ATEN_DEQUANTIZE] = &dequantize,
		[ATEN_DEQUANTIZE_PER_CHANNEL] = &dequantize,
		[ATEN_DIV] = &elementwise,
		[ATEN_FUNCTION] = &elementwise,
		[ATEN_GELU] = &elementwise,
		[ATEN_GREATER] = &greater,
		[ATEN_HARDTANH] = &elementwise,
		[ATEN_LEAKY_RELU] = &elementwise,
		[ATEN_MEAN] = &mean,
		[ATEN_MM] = &product,
		[ATEN_MUL] = &elementwise,
		[ATEN_NEG] = &elementwise,
		[ATEN_RELU] = &elementwise,
		[ATEN_SIGMOID] = &elementwise,
		[ATEN_SOFTMAX] = &softmax,
		[ATEN_SUB] = &elementwise,
		[ATEN_TANH] = &elementwise,
		[ATEN_WHERE] = &where,
	};

	return kernels[id];
}
