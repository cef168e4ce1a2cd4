// SPDX-License-Identifier: MIT
/* Rules of the operators that rearrange one whole tensor. */
#include "ir/rules/rules.h"

#include "base/error.h"
#include "base/util.h"

static int keep_stored_shape(struct resolution *r)
{
	const struct ir_tensor *output = ir_output(r->graph, r->node, 0);

	if (output->reason)
		return failure(r->error, -ENOTSUP, "tensor \"%.100s\" %s", output->name,
			       output->reason);
	if (ir_tensor_elements(output) != ir_tensor_elements(rule_input(r, 0)))
		return rule_mismatch(r, "new shape");
	return rule_output(r, dims_of(output));
}

/* Replace a size of -1, and say whether the shape then holds @elements. */
static bool complete_shape(struct dims *dims, int64_t elements)
{
	int64_t known = 1, *open = NULL;

	if (dims->rank > IR_MAX_RANK)
		return false;
	for (uint32_t axis = 0; axis < dims->rank; axis++) {
		if (dims->sizes[axis] == -1 && !open)
			open = &dims->sizes[axis];
		else if (dims->sizes[axis] < 0)
			return false;
		else
			known = MIN(known * dims->sizes[axis], (int64_t)INT32_MAX + 1);
	}
	if (!open)
		return known == elements;
	*open = known ? elements / known : 0;
	return known * *open == elements;
}

static struct dims dims_of_list(const struct ir_list *list)
{
	struct dims dims = { 0 };

	for (uint32_t i = 0; i < list->count; i++)
		dims_append(&dims, list->values[i]);
	return dims;
}

int rule_reshape(struct resolution *r)
{
	const struct ir_tensor *shape = rule_input(r, 1);
	bool has_operand = shape && shape->rank == 1;
	struct dims dims;

	if (has_operand ? !ir_is_parameter(shape) : !r->node->options.list)
		return keep_stored_shape(r);
	dims = has_operand ? integers_of(shape) : dims_of_list(r->node->options.list);
	/* Old converters write a scalar's shape as [0], and some leave the options empty. */
	if (!complete_shape(&dims, (int64_t)ir_tensor_elements(rule_input(r, 0))))
		return keep_stored_shape(r);
	return rule_output(r, dims);
}

int rule_squeeze(struct resolution *r)
{
	const struct ir_list *list = r->node->options.list;
	const struct ir_tensor *input = rule_input(r, 0);
	struct dims dims = { 0 };
	uint32_t dropped = 0, axis;

	if (!list)
		return keep_stored_shape(r);
	for (uint32_t i = 0; i < list->count; i++) {
		int ret = rule_axis(r, list->values[i], input->rank, &axis);

		if (ret)
			return ret;
		dropped |= 1u << axis;
	}
	for (axis = 0; axis < input->rank; axis++)
		if (list->count ? !(dropped >> axis & 1) : input->shape[axis] != 1)
			dims_append(&dims, input->shape[axis]);
	return rule_output(r, dims);
}

int rule_expand_dims(struct resolution *r)
{
	const struct ir_tensor *input = rule_input(r, 0);
	struct dims dims = { 0 };
	uint32_t axis;
	int ret = rule_axis_input(r, 1, input->rank + 1, &axis);

	if (ret)
		return ret;
	dims_append_axes(&dims, input, 0, axis);
	dims_append(&dims, 1);
	dims_append_axes(&dims, input, axis, input->rank);
	return rule_output(r, dims);
}

int rule_transpose(struct resolution *r)
{
	const struct ir_tensor *input = rule_input(r, 0);
	struct dims dims = integers_of(rule_input(r, 1));

	if (dims.rank != input->rank)
		return rule_mismatch(r, "permutation");
	for (uint32_t axis = 0; axis < dims.rank; axis++) {
		uint32_t *from = &r->parameters.permutation[axis];
		int ret = rule_axis(r, dims.sizes[axis], dims.rank, from);

		if (ret)
			return ret;
		dims.sizes[axis] = input->shape[*from];
	}
	return rule_output(r, dims);
}

/* Input @index has an amount before and after each of @count axes. Give the first, and the sums. */
static int read_margins(struct resolution *r, uint32_t index, size_t count, uint32_t *before,
			int64_t *total)
{
	const struct ir_tensor *margins = rule_input(r, index);

	if (ir_tensor_elements(margins) != 2 * count)
		return rule_mismatch(r, "paddings");
	for (size_t i = 0; i < count; i++) {
		int64_t first = integer_at(margins, 2 * i), last = integer_at(margins, 2 * i + 1);

		if (first < 0 || last < 0)
			return failure(r->error, -EINVAL, "a padding is negative");
		before[i] = (uint32_t)first;
		total[i] = first + last;
	}
	return 0;
}

int rule_pad(struct resolution *r)
{
	struct dims dims = dims_of(rule_input(r, 0));
	int64_t added[IR_MAX_RANK] = { 0 };
	int ret = read_margins(r, 1, dims.rank, r->parameters.pad.before, added);

	r->parameters.pad.symmetric = !!r->node->options.mode;
	for (uint32_t axis = 0; axis < dims.rank; axis++)
		dims.sizes[axis] += added[axis];
	return ret ?: rule_output(r, dims);
}

int rule_broadcast_to(struct resolution *r)
{
	return rule_output(r, integers_of(rule_input(r, r->node->op == IR_FILL ? 0 : 1)));
}

int rule_tile(struct resolution *r)
{
	const struct ir_tensor *input = rule_input(r, 0);
	struct dims dims = integers_of(rule_input(r, 1));

	if (dims.rank != input->rank)
		return rule_mismatch(r, "multiples");
	for (uint32_t axis = 0; axis < dims.rank; axis++)
		dims.sizes[axis] *= input->shape[axis];
	return rule_output(r, dims);
}

int rule_depth_to_space(struct resolution *r)
{
	struct dims dims = dims_of(rule_input(r, 0));
	int64_t block = r->node->options.block_size;

	if (dims.rank != 4 || block < 1 || dims.sizes[3] % (block * block))
		return rule_mismatch(r, "block size");
	dims.sizes[1] *= block;
	dims.sizes[2] *= block;
	dims.sizes[3] /= block * block;
	return rule_output(r, dims);
}

int rule_space_to_depth(struct resolution *r)
{
	struct dims dims = dims_of(rule_input(r, 0));
	int64_t block = r->node->options.block_size;

	if (dims.rank != 4 || block < 1 || block > UINT16_MAX || dims.sizes[1] % block ||
	    dims.sizes[2] % block)
		return rule_mismatch(r, "block size");
	dims.sizes[1] /= block;
	dims.sizes[2] /= block;
	dims.sizes[3] *= block * block;
	return rule_output(r, dims);
}

/* Set the parameters of SPACE_TO_BATCH_ND or its inverse. @margins gets two sums. */
static int read_blocks(struct resolution *r, int64_t *margins)
{
	struct dims block = integers_of(rule_input(r, 1));

	if (block.rank < 1 || block.rank > 2 || rule_input(r, 0)->rank != block.rank + 2)
		return rule_mismatch(r, "block shape");
	r->parameters.blocks.size[1] = 1;
	for (uint32_t i = 0; i < block.rank; i++) {
		if (block.sizes[i] < 1 || block.sizes[i] > UINT16_MAX)
			return rule_mismatch(r, "block shape");
		r->parameters.blocks.size[i] = (uint32_t)block.sizes[i];
	}
	return read_margins(r, 2, block.rank, r->parameters.blocks.before, margins);
}

int rule_space_to_batch(struct resolution *r)
{
	struct dims dims = dims_of(rule_input(r, 0));
	int64_t added[2] = { 0 };
	int ret = read_blocks(r, added);

	for (uint32_t i = 0; !ret && i + 2 < dims.rank; i++) {
		int64_t block = r->parameters.blocks.size[i], size = dims.sizes[i + 1] + added[i];

		if (size % block)
			return rule_mismatch(r, "block shape");
		dims.sizes[0] *= block;
		dims.sizes[i + 1] = size / block;
	}
	return ret ?: rule_output(r, dims);
}

int rule_batch_to_space(struct resolution *r)
{
	struct dims dims = dims_of(rule_input(r, 0));
	int64_t cropped[2] = { 0 };
	int ret = read_blocks(r, cropped);

	for (uint32_t i = 0; !ret && i + 2 < dims.rank; i++) {
		int64_t block = r->parameters.blocks.size[i];

		if (dims.sizes[0] % block)
			return rule_mismatch(r, "block shape");
		dims.sizes[0] /= block;
		dims.sizes[i + 1] = dims.sizes[i + 1] * block - cropped[i];
	}
	return ret ?: rule_output(r, dims);
}
