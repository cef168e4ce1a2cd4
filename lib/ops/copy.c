// SPDX-License-Identifier: MIT
#include "ops/copy.h"

#include "ops/walk.h"

#define SHORT_ROW 4

void copy_make_dense(const struct op_copy *copy, struct op_view *view)
{
	ptrdiff_t stride = 1;

	for (uint32_t axis = copy->rank; axis--;) {
		view->stride[axis] = stride;
		stride *= (ptrdiff_t)copy->size[axis];
	}
}

static inline void copy_strided(uint8_t *to, const uint8_t *from, struct walk_axis row,
				ptrdiff_t size)
{
	for (ptrdiff_t i = 0; i < (ptrdiff_t)row.size; i++)
		memmove(to + i * row.stride[0] * size, from + i * row.stride[1] * size, size);
}

/* A channel shuffle has rows of two scattered elements, so its next axis makes a better row. */
static void lengthen_row(struct walk *walk)
{
	const struct walk_axis row = walk->row;

	if (!walk->outer_count || row.size > SHORT_ROW || row.stride[1] == 1 ||
	    walk->outer[walk->outer_count - 1].size <= row.size)
		return;
	walk->row = walk->outer[walk->outer_count - 1];
	walk->outer[walk->outer_count - 1] = row;
}

void copy_run(const struct op_call *call, const struct op_copy *copy, void *to, const void *from)
{
	ptrdiff_t size = (ptrdiff_t)neutron_type_size(call->op->outputs[0].type);
	struct walk walk = walk_at(copy->to.offset, copy->from.offset);

	for (uint32_t axis = 0; axis < copy->rank; axis++)
		walk_add_axis(&walk, copy->size[axis], copy->to.stride[axis],
			      copy->from.stride[axis]);
	lengthen_row(&walk);

	do {
		uint8_t *row = (uint8_t *)to + walk.position[0] * size;
		const uint8_t *source = (const uint8_t *)from + walk.position[1] * size;

		/* A constant size turns each element's memmove() into a load and a store. */
		if (walk.row.stride[0] == 1 && walk.row.stride[1] == 1)
			memmove(row, source, walk.row.size * size);
		else if (size == 1)
			copy_strided(row, source, walk.row, 1);
		else if (size == 4)
			copy_strided(row, source, walk.row, 4);
		else
			copy_strided(row, source, walk.row, size);
	} while (walk_next_row(&walk) && !op_cancelled(call));
}

static void run_one(const struct op_copy *copy, void *cookie)
{
	const struct op_call *call = cookie;

	copy_run(call, copy, call->outputs[copy->output], op_input(call, copy->input));
}

void copy_all(const struct op_call *call, const struct op_class *class)
{
	struct op_call cookie = *call;

	class->for_each_copy(call->op, run_one, &cookie);
}

void copy_fill(const struct op_call *call, const void *value)
{
	const struct op_tensor *output = call->op->outputs;
	size_t size = neutron_type_size(output->type), bytes = op_bytes(output);
	uint8_t *data = call->outputs[0];
	int64_t element = size == 1 ? output->zero_point : 0;

	if (value)
		memcpy(&element, value, size);
	if (size == 1 || !element) {
		memset(data, (uint8_t)element, bytes);
		return;
	}
	for (size_t i = 0; i < bytes; i += size)
		memcpy(data + i, &element, size);
}
