// SPDX-License-Identifier: MIT
/* Padding and indexing, for elements of any type. */
#include "base/element.h"
#include "base/error.h"
#include "base/util.h"
#include "ops/aten/aten.h"

#define MISMATCH "the output's type or shape does not follow from the input's"

/* How many of an axis's elements are both in the input and in the output. */
static int64_t kept_by_pad(const struct op *op, uint32_t axis)
{
	int64_t before = ((const struct aten_pad *)aten_arguments(op))->before[axis];

	return MIN(op->inputs->shape[axis] + before, (int64_t)op->outputs->shape[axis]) -
	       MAX(before, 0);
}

static int check_pad(const struct op *op, struct neutron_error *error)
{
	const struct aten_pad *pad = aten_arguments(op);

	if (op->inputs->type != op->outputs->type || op->inputs->rank != op->outputs->rank)
		return failure(error, -EINVAL, MISMATCH);
	if (!aten_is_number(op->inputs->type) && pad->value != 0)
		return failure(error, -ENOTSUP, "this type can be padded only with zeros");
	for (uint32_t axis = 0; axis < op->inputs->rank; axis++)
		if (kept_by_pad(op, axis) < 1)
			return failure(error, -EINVAL, MISMATCH);
	return 0;
}

static int run_pad(const struct op_call *call)
{
	const struct op_tensor *output = call->op->outputs;
	const struct aten_pad *pad = aten_arguments(call->op);
	struct strided from = strided_dense(call->op->inputs), to = strided_dense(output);

	for (uint32_t axis = 0; axis < from.rank; axis++) {
		from.offset += MAX(-pad->before[axis], 0) * from.strides[axis];
		to.offset += MAX(pad->before[axis], 0) * to.strides[axis];
		to.shape[axis] = from.shape[axis] = kept_by_pad(call->op, axis);
	}
	if (pad->value == 0)
		memset(call->outputs[0], 0, op_bytes(output));
	else
		for (size_t i = 0, count = op_elements(output); i < count; i++)
			aten_store(output->type, call->outputs[0], i, pad->value);
	strided_copy(call->outputs[0], &to, op_input(call, 0), &from,
		     neutron_type_size(output->type));
	return 0;
}

const struct op_class aten_pad_class = { .check = check_pad, .run = run_pad };

static int check_index(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *x = &op->inputs[0], *indices = &op->inputs[1];
	uint32_t axis = ((const struct aten_index *)aten_arguments(op))->axis;

	if (indices->type != NEUTRON_TYPE_INT32 && indices->type != NEUTRON_TYPE_INT64)
		return failure(error, -ENOTSUP, "the indices must be int32 or int64");
	if (axis >= x->rank || x->type != op->outputs->type ||
	    op_elements(x) / x->shape[axis] * op_elements(indices) != op_elements(op->outputs))
		return failure(error, -EINVAL, MISMATCH);
	return 0;
}

static int run_index(const struct op_call *call)
{
	const struct op_tensor *x = &call->op->inputs[0], *indices = &call->op->inputs[1];
	uint32_t axis = ((const struct aten_index *)aten_arguments(call->op))->axis;
	size_t bytes = op_span(x, axis + 1, x->rank) * neutron_type_size(x->type);
	size_t outer = op_span(x, 0, axis), count = op_elements(indices);
	double size = x->shape[axis];

	for (size_t i = 0; i < count; i++) {
		double index = element_load(indices->type, op_input(call, 1), i);
		size_t place;

		if (index < -size || index >= size)
			return failure(call->error, -EDOM, "index %.0f is outside an axis of %.0f",
				       index, size);
		place = (size_t)(index < 0 ? index + size : index);
		for (size_t block = 0; block < outer; block++)
			memcpy((char *)call->outputs[0] + (block * count + i) * bytes,
			       (const char *)op_input(call, 0) +
				       (block * x->shape[axis] + place) * bytes,
			       bytes);
	}
	return 0;
}

const struct op_class aten_index_class = { .check = check_index, .run = run_index };
