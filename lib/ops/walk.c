// SPDX-License-Identifier: MIT
#include "ops/walk.h"

void walk_add_axis(struct walk *walk, size_t size, ptrdiff_t stride0, ptrdiff_t stride1)
{
	struct walk_axis *row = &walk->row;

	if (size == 1)
		return;

	if (row->size == 1 || (row->stride[0] == (int64_t)size * stride0 &&
			       row->stride[1] == (int64_t)size * stride1))
		size *= row->size;
	else
		walk->outer[walk->outer_count++] = *row;
	*row = (struct walk_axis){ size, { stride0, stride1 } };
}

static uint32_t broadcast_size(const struct op_tensor *input, uint32_t rank, uint32_t axis)
{
	return axis + input->rank < rank ? 1 : input->shape[axis + input->rank - rank];
}

int broadcast_check(const struct op_tensor *inputs, uint32_t count, const struct op_tensor *output,
		    struct neutron_error *error)
{
	uint32_t rank = 0;

	for (uint32_t i = 0; i < count; i++)
		rank = MAX(rank, inputs[i].rank);
	if (output->rank != rank)
		return op_wrong_shape(error);

	for (uint32_t axis = 0; axis < rank; axis++) {
		uint32_t common = 1;

		for (uint32_t i = 0; i < count; i++) {
			uint32_t size = broadcast_size(&inputs[i], rank, axis);

			if (size != common && size != 1 && common != 1)
				return failure(error, -EINVAL,
					       "the inputs' shapes do not broadcast");
			common = MAX(common, size);
		}
		if (output->shape[axis] != common)
			return op_wrong_shape(error);
	}
	return 0;
}

ptrdiff_t broadcast_stride(const struct op_tensor *input, uint32_t rank, uint32_t axis)
{
	if (broadcast_size(input, rank, axis) == 1)
		return 0;
	return operand_stride(input, axis + input->rank - rank);
}

struct walk broadcast_walk(const struct op_tensor *a, const struct op_tensor *b,
			   const struct op_tensor *output)
{
	struct walk walk = walk_at(0, 0);

	for (uint32_t axis = 0; axis < output->rank; axis++)
		walk_add_axis(&walk, output->shape[axis], broadcast_stride(a, output->rank, axis),
			      broadcast_stride(b, output->rank, axis));
	return walk;
}
