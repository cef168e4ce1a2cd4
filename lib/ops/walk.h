/* SPDX-License-Identifier: MIT */
/*
 * Visits an index space in row-major order, a row at a time, and tracks the matching position in two
 * tensors. Their strides express broadcasting, slicing and transposition. Units are elements.
 */
#ifndef OPS_WALK_H
#define OPS_WALK_H

#include "ops/operand.h"

struct walk_axis {
	size_t size;
	ptrdiff_t stride[2];
};

/* Made by walk_at(). */
struct walk {
	ptrdiff_t position[2]; /* of the current row's first element */
	struct walk_axis row;

	uint32_t outer_count;
	struct walk_axis outer[OP_COPY_MAX_RANK];
	size_t index[OP_COPY_MAX_RANK];
};

/* Add axes from the outermost inwards. Neighbours are merged where they can be. */
void walk_add_axis(struct walk *walk, size_t size, ptrdiff_t stride0, ptrdiff_t stride1);

/* Move to the next row. After the last it returns false, and is back at the first. */
static inline bool walk_next_row(struct walk *walk)
{
	for (uint32_t i = walk->outer_count; i--;) {
		const struct walk_axis *axis = &walk->outer[i];
		bool wrapped = ++walk->index[i] == axis->size;
		ptrdiff_t steps = wrapped ? 1 - (ptrdiff_t)axis->size : 1;

		walk->position[0] += steps * axis->stride[0];
		walk->position[1] += steps * axis->stride[1];
		if (!wrapped)
			return true;
		walk->index[i] = 0;
	}
	return false;
}

/* Where element @i of the current row lies in tensor 0 or 1. */
static inline size_t walk_position(const struct walk *walk, int tensor, size_t i)
{
	return walk->position[tensor] + i * walk->row.stride[tensor];
}

/* A walk of one element, to which axes can be added. */
static inline struct walk walk_at(ptrdiff_t position0, ptrdiff_t position1)
{
	return (struct walk){ .position = { position0, position1 }, .row.size = 1 };
}

/* Whether @count inputs, with their axes aligned at the right, broadcast to @output's shape. */
int broadcast_check(const struct op_tensor *inputs, uint32_t count, const struct op_tensor *output,
		    struct neutron_error *error);

/* The stride of @input along one of the @rank axes that it is broadcast to. */
ptrdiff_t broadcast_stride(const struct op_tensor *input, uint32_t rank, uint32_t axis);

/* Visits @output's elements, and tracks the positions in @a and @b. */
struct walk broadcast_walk(const struct op_tensor *a, const struct op_tensor *b,
			   const struct op_tensor *output);

#endif
