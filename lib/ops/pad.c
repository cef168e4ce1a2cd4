// SPDX-License-Identifier: MIT
/* PAD and MIRROR_PAD, for elements of any type. */
#include "ops/classes.h"
#include "ops/copy.h"

static int check_pad(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *input = op->inputs, *output = op->outputs;

	if (output->rank != input->rank)
		return op_wrong_shape(error);
	for (uint32_t axis = 0; axis < input->rank; axis++)
		if ((uint64_t)op->parameters.pad.before[axis] + input->shape[axis] >
		    output->shape[axis])
			return op_wrong_shape(error);
	if (op_has_input(op, 1) && op_elements(&op->inputs[1]) != 1)
		return failure(error, -EINVAL, "the padding's value must be one element");
	return op_check_same_type(op, error);
}

/* From the input to its place in the output. */
static struct op_copy interior(const struct op *op)
{
	struct op_copy copy = { 0 };

	for (uint32_t axis = 0; axis < op->inputs[0].rank; axis++) {
		ptrdiff_t stride = operand_stride(op->outputs, axis);

		copy.to.offset += (ptrdiff_t)op->parameters.pad.before[axis] * stride;
		copy_add_axis(&copy, op->inputs[0].shape[axis], operand_stride(op->inputs, axis),
			      stride);
	}
	return copy;
}

static int run_pad(const struct op_call *call)
{
	const struct op_copy copy = interior(call->op);

	copy_fill(call, op_has_input(call->op, 1) ? op_input(call, 1) : NULL);
	if (op_elements(call->op->inputs))
		copy_run(call, &copy, call->outputs[0], op_input(call, 0));
	return 0;
}

const struct op_class pad_class = { .check = check_pad, .run = run_pad, .takes_empty = true };

static uint32_t padding_after(const struct op *op, uint32_t axis)
{
	return op->outputs[0].shape[axis] - op->inputs[0].shape[axis] -
	       op->parameters.pad.before[axis];
}

static int check_mirror_pad(const struct op *op, struct neutron_error *error)
{
	int ret = op->parameters.pad.symmetric > 1 ? op_wrong_flag(error) : check_pad(op, error);

	for (uint32_t axis = 0; !ret && axis < op->inputs[0].rank; axis++)
		if (MAX(op->parameters.pad.before[axis], padding_after(op, axis)) >=
		    op->inputs[0].shape[axis] + op->parameters.pad.symmetric)
			return failure(error, -EINVAL, "a padding is longer than what it mirrors");
	return ret;
}

/* Extend the @written part of the output by @count along @axis, in the @direction of -1 or 1. */
static void mirror(const struct op_call *call, const struct op_copy *written, uint32_t axis,
		   ptrdiff_t direction, size_t count)
{
	ptrdiff_t stride = written->to.stride[axis], outwards = direction * stride;
	ptrdiff_t edge = written->to.offset +
			 (direction > 0 ? (ptrdiff_t)written->size[axis] - 1 : 0) * stride;
	struct op_copy copy = *written;

	if (!count)
		return;
	copy.size[axis] = count;
	copy.from = copy.to;
	copy.from.offset = call->op->parameters.pad.symmetric ? edge : edge - outwards;
	copy.from.stride[axis] = -outwards;
	copy.to.offset = edge + outwards;
	copy.to.stride[axis] = outwards;
	copy_run(call, &copy, call->outputs[0], call->outputs[0]);
}

static int run_mirror_pad(const struct op_call *call)
{
	const struct op *op = call->op;
	struct op_copy written = interior(op);

	copy_run(call, &written, call->outputs[0], op_input(call, 0));
	for (uint32_t axis = written.rank; axis--;) {
		uint32_t before = op->parameters.pad.before[axis];

		mirror(call, &written, axis, -1, before);
		mirror(call, &written, axis, 1, padding_after(op, axis));
		written.to.offset -= (ptrdiff_t)before * written.to.stride[axis];
		written.size[axis] = op->outputs[0].shape[axis];
	}
	return 0;
}

const struct op_class mirror_pad_class = { .check = check_mirror_pad, .run = run_mirror_pad };
