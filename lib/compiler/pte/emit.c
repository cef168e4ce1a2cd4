// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>

#include "base/util.h"
#include "compiler/operators.h"
#include "compiler/pte/emit.h"
#include "ir/pte/dataflow.h"

#define TOO_LARGE "It is past the compiler's size limits."

void emit_refuse(struct emitter *emitter, const char *sentence)
{
	if (emitter->status)
		return;
	emitter->status = -ENOTSUP;
	emitter->refusal = sentence;
}

static int32_t check(struct emitter *emitter, int result)
{
	if (result == -ENOMEM && !emitter->status)
		emitter->status = result;
	else if (result < 0)
		emit_refuse(emitter, TOO_LARGE);
	return result < 0 ? IR_NONE : result;
}

void *emit_alloc(struct emitter *emitter, size_t count, size_t size)
{
	void *memory;

	emitter->allocated += (uint64_t)count * size;
	if (emitter->allocated > EMIT_MAX_BYTES)
		emit_refuse(emitter, TOO_LARGE);
	if (emitter->status)
		return NULL;
	memory = ir_alloc(emitter->graph, MAX(count, 1), size);
	check(emitter, memory ? 0 : -ENOMEM);
	return memory;
}

struct ir_tensor emit_describe(struct emitter *emitter, const struct ir_tensor *like,
			       struct affine affine)
{
	struct ir_tensor tensor = { .type = NEUTRON_TYPE_INT8, .rank = like->rank };
	struct affine *kept = emit_alloc(emitter, 1, sizeof(*kept));

	memcpy(tensor.shape, like->shape, sizeof(tensor.shape));
	if (kept) {
		*kept = affine;
		tensor.quantization =
			(struct ir_quantization){ 1, 0, &kept->scale, &kept->zero_point };
	}
	return tensor;
}

struct affine operand_affine(struct operand operand)
{
	const struct ir_quantization *quantization = &operand.tensor.quantization;

	if (!quantization->count)
		return (struct affine){ .scale = 1 };
	return (struct affine){ .scale = quantization->scales[0],
				.zero_point = quantization->zero_points[0] };
}

int32_t quantize_int8(float real, struct affine affine)
{
	double level = nearbyintf(real * (1 / affine.scale));

	return (int32_t)fmax(INT8_MIN,
			     fmin(INT8_MAX, (isnan(level) ? 0 : level) + affine.zero_point));
}

struct operand emit_input(struct emitter *emitter, struct ir_tensor tensor)
{
	struct operand operand = { tensor, IR_NONE };

	if (emitter->status)
		return operand;
	/* Converters tell the graph's inputs and outputs apart by name. */
	operand.tensor.name =
		ir_printf(emitter->graph, "%s.%u", emitter->label, emitter->graph->tensor_count);
	operand.index = check(emitter, operand.tensor.name ? ir_add_tensor(emitter->graph,
									   &operand.tensor, NULL) :
							     -ENOMEM);
	return operand;
}

struct operand emit_constant(struct ir_tensor tensor, const void *data)
{
	tensor.data = data;
	return (struct operand){ tensor, IR_NONE };
}

struct operand emit_int32s(struct emitter *emitter, const int32_t *values, uint32_t count)
{
	struct ir_tensor tensor = { .type = NEUTRON_TYPE_INT32,
				    .rank = 1,
				    .shape = { (int32_t)count } };
	int32_t *data = emit_alloc(emitter, count, sizeof(*data));

	if (data)
		memcpy(data, values, count * sizeof(*data));
	return emit_constant(tensor, data);
}

struct operand emit_scalar(struct emitter *emitter, float real, struct affine affine)
{
	static const struct ir_tensor one = { .rank = 1, .shape = { 1 } };
	int8_t *data = emit_alloc(emitter, 1, 1);

	if (data)
		*data = (int8_t)quantize_int8(real, affine);
	return emit_constant(emit_describe(emitter, &one, affine), data);
}

struct operand emit_node(struct emitter *emitter, enum ir_op op, const struct ir_options *options,
			 const struct operand *inputs, uint32_t input_count,
			 struct ir_tensor result)
{
	int32_t *indices = emit_alloc(emitter, input_count, sizeof(*indices));
	struct ir_node node = {
		.op = op,
		.options = options ? *options : ir_default_options(),
		.input_count = input_count,
		.inputs = indices,
		.output_count = 1,
		.origin = emitter->origin,
	};
	struct operand output;
	const char *reason;

	for (uint32_t i = 0; indices && i < input_count; i++)
		indices[i] = inputs[i].index != IR_NONE ?
				     inputs[i].index :
				     emit_input(emitter, inputs[i].tensor).index;
	result.data = NULL;
	output = emit_input(emitter, result);
	if (emitter->status)
		return output;

	node.outputs = &output.index;
	reason = operator_refusal(emitter->graph, &node);
	if (reason == operator_no_memory)
		check(emitter, -ENOMEM);
	else if (reason)
		emit_refuse(emitter, reason);
	else
		check(emitter, ir_add_node(emitter->graph, &node, NULL));
	return output;
}

static struct operand emit_reshape_node(struct emitter *emitter, struct operand x,
					struct ir_tensor result)
{
	struct operand inputs[] = { x, emit_int32s(emitter, result.shape, result.rank) };

	return emit_node(emitter, IR_RESHAPE, NULL, inputs, result.rank ? 2 : 1, result);
}

struct operand emit_copy(struct emitter *emitter, struct operand x)
{
	return emit_reshape_node(emitter, x, x.tensor);
}

static size_t elements_before(const struct ir_tensor *tensor, int32_t axis)
{
	struct ir_tensor outer = *tensor;

	outer.rank = axis;
	return ir_tensor_elements(&outer);
}

/* Where the channels of a constant with a scale for each are after a reshape. */
static int32_t follow_channels(struct emitter *emitter, const struct ir_tensor *from,
			       const struct ir_tensor *to)
{
	size_t outer = elements_before(from, from->quantization.axis);

	for (int32_t axis = 0; axis < (int32_t)to->rank; axis++)
		if (to->shape[axis] == (int32_t)from->quantization.count &&
		    elements_before(to, axis) == outer)
			return axis;
	emit_refuse(emitter,
		    "A view must keep the channels of weights that have a scale for each.");
	return 0;
}

struct operand emit_reshape(struct emitter *emitter, struct operand x, const int32_t *shape,
			    uint32_t rank)
{
	struct ir_tensor result = x.tensor;

	result.rank = rank;
	memcpy(result.shape, shape, rank * sizeof(*shape));
	if (same_shape(&result, &x.tensor))
		return x;
	if (ir_tensor_elements(&result) != ir_tensor_elements(&x.tensor))
		emit_refuse(emitter, MALFORMED);
	if (!x.tensor.data)
		return emit_reshape_node(emitter, x, result);
	if (result.quantization.count > 1)
		result.quantization.axis = follow_channels(emitter, &x.tensor, &result);
	return emit_constant(result, x.tensor.data);
}

struct ir_tensor tensor_permuted(const struct ir_tensor *tensor, const int32_t *permutation)
{
	struct ir_tensor result = *tensor;

	for (uint32_t axis = 0; axis < tensor->rank; axis++) {
		result.shape[axis] = tensor->shape[permutation[axis]];
		if (tensor->quantization.count > 1 &&
		    permutation[axis] == tensor->quantization.axis)
			result.quantization.axis = (int32_t)axis;
	}
	return result;
}

static const void *gather(struct emitter *emitter, const struct ir_tensor *tensor,
			  const struct strided *source)
{
	size_t size = neutron_type_size(tensor->type);
	void *data = emit_alloc(emitter, ir_tensor_elements(tensor), size);
	struct strided target = *source;

	strided_pack(&target);
	if (data)
		strided_copy(data, &target, tensor->data, source, size);
	return data;
}

struct operand emit_transpose(struct emitter *emitter, struct operand x, const int32_t *permutation)
{
	struct ir_tensor result = tensor_permuted(&x.tensor, permutation);
	struct strided source = strided_contiguous(&x.tensor);
	struct operand inputs[2] = { x };

	source = strided_permuted(&source, permutation);
	if (strided_is_in_order(&source))
		return emit_reshape(emitter, x, result.shape, result.rank);
	if (x.tensor.data)
		return emit_constant(result, gather(emitter, &x.tensor, &source));
	inputs[1] = emit_int32s(emitter, permutation, result.rank);
	return emit_node(emitter, IR_TRANSPOSE, NULL, inputs, 2, result);
}

static struct operand requantize_constant(struct emitter *emitter, struct operand x,
					  struct affine affine)
{
	size_t count = ir_tensor_elements(&x.tensor);
	int8_t *data = emit_alloc(emitter, count, 1);

	for (size_t i = 0; data && i < count; i++) {
		int32_t level = quantize_int8((float)constant_real(&x.tensor, i), affine);

		if (affine.min < affine.max)
			level = MIN(MAX(level, affine.min), affine.max);
		data[i] = (int8_t)level;
	}
	return emit_constant(emit_describe(emitter, &x.tensor, affine), data);
}

struct operand emit_requantize(struct emitter *emitter, struct operand x, struct affine affine)
{
	if (affine.scale == 0 ||
	    (x.tensor.type == NEUTRON_TYPE_INT8 && x.tensor.quantization.count == 1 &&
	     affine_equal(operand_affine(x), affine)))
		return x;
	if (x.tensor.data)
		return requantize_constant(emitter, x, affine);
	return emit_node(emitter, IR_QUANTIZE, NULL, &x, 1,
			 emit_describe(emitter, &x.tensor, affine));
}

static struct operand emit_limit(struct emitter *emitter, enum ir_op op, struct operand x,
				 float limit)
{
	struct operand inputs[] = { x, emit_scalar(emitter, limit, operand_affine(x)) };

	return emit_node(emitter, op, NULL, inputs, 2, x.tensor);
}

struct operand emit_clamp(struct emitter *emitter, struct operand x, float low, float high)
{
	if (quantize_int8(low, operand_affine(x)) > INT8_MIN)
		x = emit_limit(emitter, IR_MAXIMUM, x, low);
	if (quantize_int8(high, operand_affine(x)) < INT8_MAX)
		x = emit_limit(emitter, IR_MINIMUM, x, high);
	return x;
}

/* The operand that lists the paddings. @result grows by them. */
static struct operand emit_paddings(struct emitter *emitter, struct ir_tensor *result,
				    const int32_t *before, const int32_t *after)
{
	int32_t paddings[2 * IR_MAX_RANK];

	for (size_t axis = 0; axis < result->rank; axis++) {
		paddings[2 * axis] = before[axis];
		paddings[2 * axis + 1] = after[axis];
		result->shape[axis] = (int32_t)MIN(
			(int64_t)result->shape[axis] + before[axis] + after[axis], INT32_MAX);
	}
	return emit_reshape(emitter, emit_int32s(emitter, paddings, 2 * result->rank),
			    (int32_t[]){ (int32_t)result->rank, 2 }, 2);
}

struct operand emit_pad(struct emitter *emitter, struct operand x, const int32_t *before,
			const int32_t *after, float value)
{
	struct affine affine = operand_affine(x);
	struct ir_tensor result = x.tensor;
	struct operand inputs[3] = { x, emit_paddings(emitter, &result, before, after) };

	if (same_shape(&result, &x.tensor))
		return x;
	if (quantize_int8(value, affine) == affine.zero_point)
		return emit_node(emitter, IR_PAD, NULL, inputs, 2, result);
	inputs[2] = emit_scalar(emitter, value, affine);
	return emit_node(emitter, IR_PADV2, NULL, inputs, 3, result);
}

struct operand emit_reflection(struct emitter *emitter, struct operand x, const int32_t *before,
			       const int32_t *after)
{
	struct ir_tensor result = x.tensor;
	struct operand inputs[] = { x, emit_paddings(emitter, &result, before, after) };

	if (same_shape(&result, &x.tensor))
		return x;
	return emit_node(emitter, IR_MIRROR_PAD, NULL, inputs, 2, result);
}

struct operand emit_slice(struct emitter *emitter, struct operand x, const int32_t *begin,
			  const int32_t *size)
{
	struct ir_tensor result = x.tensor;
	struct operand inputs[3] = { x };

	memcpy(result.shape, size, result.rank * sizeof(*size));
	if (same_shape(&result, &x.tensor))
		return x;
	inputs[1] = emit_int32s(emitter, begin, result.rank);
	inputs[2] = emit_int32s(emitter, size, result.rank);
	return emit_node(emitter, IR_SLICE, NULL, inputs, 3, result);
}

struct operand emit_concatenation(struct emitter *emitter, const struct operand *parts,
				  uint32_t count, int32_t axis)
{
	struct ir_options options = ir_default_options();
	struct ir_tensor result = parts[0].tensor;

	if (count == 1)
		return parts[0];
	for (uint32_t i = 1; i < count; i++)
		result.shape[axis] = (int32_t)MIN(
			(int64_t)result.shape[axis] + parts[i].tensor.shape[axis], INT32_MAX);
	options.axis = axis;
	return emit_node(emitter, IR_CONCATENATION, &options, parts, count, result);
}
