// SPDX-License-Identifier: MIT
/* Operators that copy elements of any type from places that their second input gives. */
#include <inttypes.h>

#include "ops/copy.h"
#include "ops/host/classes.h"
#include "ops/host/numbers.h"

static int check_types(const struct op *op, struct neutron_error *error)
{
	if (!operand_is_plain_integer(&op->inputs[1]))
		return failure(error, -ENOTSUP, "the indices must be integers");
	return op->inputs[0].type == op->outputs[0].type ? 0 : op_differing_types(error);
}

/* Element @i of the indices, which must be below @limit. */
static int load_index(const struct op_call *call, size_t i, uint32_t limit, size_t *index)
{
	int64_t value = load_integer(call->op->inputs[1].type, op_input(call, 1), i);

	if (value < 0 || value >= limit)
		return failure(call->error, -EDOM, "the index %" PRId64 " is not between 0 and %u",
			       value, limit - 1);
	*index = (size_t)value;
	return 0;
}

/* Whether axes @first to @end - 1 of @tensor are the output's from *@axis on, which then advances. */
static bool continues_with(const struct op *op, uint32_t *axis, const struct op_tensor *tensor,
			   uint32_t first, uint32_t end)
{
	for (uint32_t i = first; i < end; i++)
		if (*axis == op->outputs[0].rank ||
		    op->outputs[0].shape[(*axis)++] != tensor->shape[i])
			return false;
	return true;
}

static int check_gather(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *input = &op->inputs[0], *indices = &op->inputs[1];
	uint32_t axis = op->parameters.gather.axis, batch_axes = op->parameters.gather.batch_dims;
	uint32_t matched = 0;

	if (axis >= input->rank || batch_axes > axis || batch_axes > indices->rank)
		return op_wrong_axis(error);
	if (memcmp(input->shape, indices->shape, batch_axes * sizeof(input->shape[0])) != 0)
		return failure(error, -EINVAL,
			       "the input and the indices differ in their batch axes");
	if (!continues_with(op, &matched, input, 0, axis) ||
	    !continues_with(op, &matched, indices, batch_axes, indices->rank) ||
	    !continues_with(op, &matched, input, axis + 1, input->rank) ||
	    matched != op->outputs[0].rank)
		return op_wrong_shape(error);
	return check_types(op, error);
}

static int run_gather(const struct op_call *call)
{
	const struct op_tensor *input = &call->op->inputs[0], *indices = &call->op->inputs[1];
	uint32_t axis = call->op->parameters.gather.axis, limit = input->shape[axis];
	uint32_t batch_axes = call->op->parameters.gather.batch_dims;
	size_t bytes = operand_stride(input, axis) * neutron_type_size(input->type);
	size_t blocks = op_span(input, 0, axis), batch_blocks = op_span(input, batch_axes, axis);
	size_t count = op_span(indices, batch_axes, indices->rank);
	const uint8_t *from = op_input(call, 0);
	uint8_t *to = call->outputs[0];

	for (size_t block = 0; block < blocks && !op_cancelled(call); block++) {
		for (size_t i = 0; i < count; i++, to += bytes) {
			size_t index;
			int ret = load_index(call, block / batch_blocks * count + i, limit, &index);

			if (ret)
				return ret;
			memcpy(to, from + (block * limit + index) * bytes, bytes);
		}
	}
	return 0;
}

const struct op_class gather_class = { .check = check_gather, .run = run_gather };

static int check_gather_nd(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *input = &op->inputs[0], *indices = &op->inputs[1];
	uint32_t matched = 0;

	if (!indices->rank || operand_last_size(indices) > input->rank)
		return failure(error, -EINVAL,
			       "the indices' last axis must count axes of the input");
	if (!continues_with(op, &matched, indices, 0, indices->rank - 1) ||
	    !continues_with(op, &matched, input, operand_last_size(indices), input->rank) ||
	    matched != op->outputs[0].rank)
		return op_wrong_shape(error);
	return check_types(op, error);
}

static int run_gather_nd(const struct op_call *call)
{
	const struct op_tensor *input = &call->op->inputs[0], *indices = &call->op->inputs[1];
	size_t axes = operand_last_size(indices), count = op_elements(indices) / axes;
	size_t bytes = op_span(input, axes, input->rank) * neutron_type_size(input->type);
	const uint8_t *from = op_input(call, 0);
	uint8_t *to = call->outputs[0];

	for (size_t i = 0; i < count; i++, to += bytes) {
		size_t place = 0, index;

		for (size_t axis = 0; axis < axes; axis++) {
			int ret = load_index(call, i * axes + axis, input->shape[axis], &index);

			if (ret)
				return ret;
			place = place * input->shape[axis] + index;
		}
		memcpy(to, from + place * bytes, bytes);
	}
	return 0;
}

const struct op_class gather_nd_class = { .check = check_gather_nd, .run = run_gather_nd };

static int check_dynamic_slice(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *input = op->inputs, *output = op->outputs;

	if (op_elements(&op->inputs[1]) != input->rank)
		return failure(error, -EINVAL, "the slice must have one start for each axis");
	if (output->rank != input->rank)
		return op_wrong_shape(error);
	for (uint32_t axis = 0; axis < input->rank; axis++)
		if (output->shape[axis] > input->shape[axis])
			return failure(error, -EINVAL, "the slice reaches outside the input");
	return check_types(op, error);
}

static int run_dynamic_slice(const struct op_call *call)
{
	const struct op_tensor *input = call->op->inputs, *output = call->op->outputs;
	struct op_copy copy = { 0 };

	for (uint32_t axis = 0; axis < input->rank; axis++) {
		size_t begin;
		int ret = load_index(call, axis, input->shape[axis] - output->shape[axis] + 1,
				     &begin);

		if (ret)
			return failure_in(call->error, ret, "the slice's start along axis %u",
					  axis);
		copy.from.offset += (ptrdiff_t)begin * operand_stride(input, axis);
		copy_add_axis(&copy, output->shape[axis], operand_stride(input, axis),
			      operand_stride(output, axis));
	}
	copy_run(call, &copy, call->outputs[0], op_input(call, 0));
	return 0;
}

const struct op_class dynamic_slice_class = { .check = check_dynamic_slice,
					      .run = run_dynamic_slice };
