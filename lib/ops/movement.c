// SPDX-License-Identifier: MIT
/* Operators that are one strided copy. They move elements of any type, and never rescale them. */
#include "ops/classes.h"
#include "ops/copy.h"

static int check_reshape(const struct op *op, struct neutron_error *error)
{
	if (op_elements(op->inputs) != op_elements(op->outputs))
		return op_wrong_shape(error);
	return op_check_same_type(op, error);
}

static bool copy_reshape(const struct op *op, op_copy_fn *visit, void *cookie)
{
	struct op_copy copy = { 0 };

	copy_add_axis(&copy, op_elements(op->inputs), 1, 1);
	visit(&copy, cookie);
	return true;
}

static int run_reshape(const struct op_call *call)
{
	if (call->outputs[0] != op_input(call, 0))
		memmove(call->outputs[0], op_input(call, 0), op_bytes(call->op->inputs));
	return 0;
}

const struct op_class reshape_class = {
	.check = check_reshape,
	.run = run_reshape,
	.for_each_copy = copy_reshape,
};

static int check_transpose(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *input = op->inputs, *output = op->outputs;
	uint32_t seen = 0;

	if (output->rank != input->rank)
		return op_wrong_shape(error);

	for (uint32_t axis = 0; axis < input->rank; axis++) {
		uint32_t source = op->parameters.permutation[axis];

		if (source >= input->rank || seen & 1u << source)
			return failure(error, -EINVAL, "the permutation must name each axis once");
		if (output->shape[axis] != input->shape[source])
			return op_wrong_shape(error);
		seen |= 1u << source;
	}
	return op_check_same_type(op, error);
}

static bool copy_transpose(const struct op *op, op_copy_fn *visit, void *cookie)
{
	const struct op_tensor *output = op->outputs;
	struct op_copy copy = { 0 };

	for (uint32_t axis = 0; axis < output->rank; axis++)
		copy_add_axis(&copy, output->shape[axis],
			      operand_stride(op->inputs, op->parameters.permutation[axis]),
			      operand_stride(output, axis));
	visit(&copy, cookie);
	return true;
}

const struct op_class transpose_class = { .check = check_transpose,
					  .for_each_copy = copy_transpose };

static int32_t slice_stride(const struct op *op, uint32_t axis)
{
	return op->parameters.slice.size[axis] == 1 ? 1 : op->parameters.slice.stride[axis];
}

static int check_slice(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *input = op->inputs;
	size_t elements = 1;

	for (uint32_t axis = 0; axis < input->rank; axis++) {
		int64_t begin = op->parameters.slice.begin[axis];
		int64_t size = op->parameters.slice.size[axis];
		int64_t stride = slice_stride(op, axis), limit = input->shape[axis];

		if (!size || !stride)
			return failure(error, -EINVAL, "the slice has a size or a stride of 0");
		if (begin >= limit || size > limit || begin + (size - 1) * stride < 0 ||
		    begin + (size - 1) * stride >= limit)
			return failure(error, -EINVAL, "the slice reaches outside the input");
		elements *= size;
	}
	if (op_elements(op->outputs) != elements)
		return op_wrong_shape(error);
	return op_check_same_type(op, error);
}

static bool copy_slice(const struct op *op, op_copy_fn *visit, void *cookie)
{
	struct op_copy copy = { 0 };

	for (uint32_t axis = 0; axis < op->inputs[0].rank; axis++) {
		ptrdiff_t stride = operand_stride(op->inputs, axis);

		copy.from.offset += (ptrdiff_t)op->parameters.slice.begin[axis] * stride;
		copy_add_axis(&copy, op->parameters.slice.size[axis],
			      slice_stride(op, axis) * stride, 0);
	}
	copy_make_dense(&copy, &copy.to);
	visit(&copy, cookie);
	return true;
}

const struct op_class slice_class = { .check = check_slice, .for_each_copy = copy_slice };

/* DEPTH_TO_SPACE makes each pixel of the deep tensor a square block of the wide one. */
static const struct op_tensor *deep_tensor(const struct op *op)
{
	return op->kind == OP_DEPTH_TO_SPACE ? op->inputs : op->outputs;
}

static const struct op_tensor *wide_tensor(const struct op *op)
{
	return op->kind == OP_DEPTH_TO_SPACE ? op->outputs : op->inputs;
}

static int check_depth(const struct op *op, struct neutron_error *error)
{
	const uint32_t *deep = deep_tensor(op)->shape, *wide = wide_tensor(op)->shape;
	uint64_t block;

	if (op->inputs[0].rank != 4 || op->outputs[0].rank != 4)
		return failure(error, -EINVAL, "the input and the output must have 4 axes");
	block = wide[1] / deep[1];
	if (wide[0] != deep[0] || wide[1] != deep[1] * block || wide[2] != deep[2] * block ||
	    deep[3] != wide[3] * block * block)
		return op_wrong_shape(error);
	return op_check_same_type(op, error);
}

static bool copy_depth(const struct op *op, op_copy_fn *visit, void *cookie)
{
	const struct op_tensor *deep = deep_tensor(op), *wide = wide_tensor(op);
	ptrdiff_t block = wide->shape[1] / deep->shape[1], run = block * (ptrdiff_t)wide->shape[3];
	struct op_copy copy = { 0 };
	struct op_view deep_view;

	copy_add_axis(&copy, op_span(deep, 0, 2), operand_stride(deep, 1), 0);
	copy_add_axis(&copy, block, run, 0);
	copy_add_axis(&copy, deep->shape[2], operand_stride(deep, 2), 0);
	copy_add_axis(&copy, run, 1, 0);
	copy_make_dense(&copy, &copy.to);
	if (op->kind == OP_SPACE_TO_DEPTH) {
		deep_view = copy.from;
		copy.from = copy.to;
		copy.to = deep_view;
	}
	visit(&copy, cookie);
	return true;
}

const struct op_class depth_class = { .check = check_depth, .for_each_copy = copy_depth };
