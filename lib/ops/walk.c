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
