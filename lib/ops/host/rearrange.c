// SPDX-License-Identifier: MIT
/* Operators that repeat elements, or move them between the batch and the image. */
#include "ops/copy.h"
#include "ops/host/classes.h"
#include "ops/walk.h"

static int check_broadcast(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor both[] = { op->inputs[0], op->outputs[0] };
	int ret = broadcast_check(both, ARRAY_SIZE(both), op->outputs, error);

	return ret ? ret : op_check_same_type(op, error);
}

static bool copy_broadcast(const struct op *op, op_copy_fn *visit, void *cookie)
{
	const struct op_tensor *output = op->outputs;
	struct op_copy copy = { 0 };

	for (uint32_t axis = 0; axis < output->rank; axis++)
		copy_add_axis(&copy, output->shape[axis],
			      broadcast_stride(op->inputs, output->rank, axis),
			      operand_stride(output, axis));
	visit(&copy, cookie);
	return true;
}

const struct op_class broadcast_class = { .check = check_broadcast,
					  .for_each_copy = copy_broadcast };

static int check_tile(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *input = op->inputs, *output = op->outputs;

	if (output->rank != input->rank)
		return op_wrong_shape(error);
	for (uint32_t axis = 0; axis < input->rank; axis++)
		if (output->shape[axis] % input->shape[axis])
			return op_wrong_shape(error);
	return op_check_same_type(op, error);
}

static bool copy_tile(const struct op *op, op_copy_fn *visit, void *cookie)
{
	const struct op_tensor *input = op->inputs;
	struct op_copy copy = { 0 };

	for (uint32_t axis = 0; axis < input->rank; axis++) {
		copy_add_axis(&copy, op->outputs[0].shape[axis] / input->shape[axis], 0, 0);
		copy_add_axis(&copy, input->shape[axis], operand_stride(input, axis), 0);
	}
	copy_make_dense(&copy, &copy.to);
	visit(&copy, cookie);
	return true;
}

const struct op_class tile_class = { .check = check_tile, .for_each_copy = copy_tile };

/*
 * SPACE_TO_BATCH_ND pads a whole image and cuts it into blocks. Each place within a block makes one
 * batch of the sampled tensor. BATCH_TO_SPACE_ND is the way back.
 */
struct blocks {
	const struct op_tensor *whole, *sampled;
	uint32_t axes; /* 1 or 2 */
	bool sampling;
};

static struct blocks blocks_of(const struct op *op)
{
	bool sampling = op->kind == OP_SPACE_TO_BATCH_ND;

	return (struct blocks){
		.whole = sampling ? op->inputs : op->outputs,
		.sampled = sampling ? op->outputs : op->inputs,
		.axes = op->inputs[0].rank - 2,
		.sampling = sampling,
	};
}

static int check_blocks(const struct op *op, struct neutron_error *error)
{
	const struct blocks blocks = blocks_of(op);
	const uint32_t *whole = blocks.whole->shape, *sampled = blocks.sampled->shape;
	uint64_t batches = whole[0];

	if ((blocks.axes != 1 && blocks.axes != 2) || op->outputs[0].rank != op->inputs[0].rank)
		return failure(error, -EINVAL,
			       "the input and the output must both have 3 or 4 axes");

	for (uint32_t i = 0; i < blocks.axes; i++) {
		uint64_t size = op->parameters.blocks.size[i];

		batches *= size;
		if (batches > sampled[0] ||
		    (uint64_t)op->parameters.blocks.before[i] + whole[i + 1] >
			    sampled[i + 1] * size)
			return op_wrong_shape(error);
	}
	if (batches != sampled[0] ||
	    operand_last_size(blocks.whole) != operand_last_size(blocks.sampled))
		return op_wrong_shape(error);
	return op_check_same_type(op, error);
}

/* Copy the pixels at one @place within the blocks, unless all of them are padding. */
static void copy_place(const struct op_call *call, const struct blocks *blocks, size_t place)
{
	const union op_parameters *parameters = &call->op->parameters;
	struct op_copy copy = { .rank = blocks->whole->rank };
	struct op_view *whole = blocks->sampling ? &copy.from : &copy.to;
	struct op_view *sampled = blocks->sampling ? &copy.to : &copy.from;

	for (uint32_t axis = 0; axis < copy.rank; axis++) {
		copy.size[axis] = blocks->whole->shape[axis];
		whole->stride[axis] = operand_stride(blocks->whole, axis);
		sampled->stride[axis] = operand_stride(blocks->sampled, axis);
	}
	sampled->offset = (ptrdiff_t)(place * copy.size[0]) * sampled->stride[0];

	for (uint32_t axis = blocks->axes; axis; axis--) {
		int64_t size = parameters->blocks.size[axis - 1], length = (int64_t)copy.size[axis];
		int64_t start = (int64_t)place % size - parameters->blocks.before[axis - 1];
		int64_t skipped = start < 0 ? (size - 1 - start) / size : 0;

		start += skipped * size;
		if (start >= length)
			return;
		copy.size[axis] = (length - start + size - 1) / size;
		sampled->offset += (ptrdiff_t)skipped * sampled->stride[axis];
		whole->offset += (ptrdiff_t)start * whole->stride[axis];
		whole->stride[axis] *= (ptrdiff_t)MIN(size, length);
		place /= size;
	}
	copy_run(call, &copy, call->outputs[0], op_input(call, 0));
}

static int run_blocks(const struct op_call *call)
{
	const struct blocks blocks = blocks_of(call->op);

	if (blocks.sampling)
		copy_fill(call, NULL);
	for (size_t place = 0; place < blocks.sampled->shape[0] / blocks.whole->shape[0]; place++)
		copy_place(call, &blocks, place);
	return 0;
}

const struct op_class blocks_class = { .check = check_blocks, .run = run_blocks };
