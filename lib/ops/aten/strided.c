// SPDX-License-Identifier: MIT
#include <string.h>

#include "ops/aten/strided.h"

void strided_pack(struct strided *view)
{
	size_t stride = 1;

	view->offset = 0;
	for (uint32_t axis = view->rank; axis--;) {
		view->strides[axis] = stride;
		stride *= view->shape[axis];
	}
}

struct strided strided_dense(const struct op_tensor *tensor)
{
	struct strided view = { .rank = tensor->rank };

	for (uint32_t axis = 0; axis < view.rank; axis++)
		view.shape[axis] = tensor->shape[axis];
	strided_pack(&view);
	return view;
}

struct strided strided_permuted(const struct strided *view, const int32_t *permutation)
{
	struct strided result = *view;

	for (uint32_t axis = 0; axis < view->rank; axis++) {
		result.shape[axis] = view->shape[permutation[axis]];
		result.strides[axis] = view->strides[permutation[axis]];
	}
	return result;
}

bool strided_broadcast(struct strided *view, const struct strided *like)
{
	struct strided result = *like;
	uint32_t added = like->rank - view->rank;

	if (view->rank > like->rank)
		return false;
	result.offset = view->offset;
	for (uint32_t axis = 0; axis < like->rank; axis++) {
		bool repeats = axis < added || view->shape[axis - added] == 1;

		if (!repeats && view->shape[axis - added] != like->shape[axis])
			return false;
		result.strides[axis] = repeats ? 0 : view->strides[axis - added];
	}
	*view = result;
	return true;
}

bool strided_is_in_order(const struct strided *view)
{
	struct strided packed = *view;

	strided_pack(&packed);
	for (uint32_t axis = 0; axis < view->rank; axis++)
		if (view->shape[axis] != 1 && view->strides[axis] != packed.strides[axis])
			return false;
	return true;
}

size_t strided_elements(const struct strided *view)
{
	size_t count = 1;

	for (uint32_t axis = 0; axis < view->rank; axis++)
		count *= view->shape[axis];
	return count;
}

size_t strided_locate(const struct strided *view, size_t index)
{
	size_t place = view->offset;

	for (uint32_t axis = view->rank; axis--; index /= view->shape[axis])
		place += index % view->shape[axis] * view->strides[axis];
	return place;
}

static void copy_row(uint8_t *target, size_t to, const uint8_t *source, size_t from, size_t count,
		     size_t size)
{
	if (to == 1 && from == 1)
		memcpy(target, source, count * size);
	else if (size == 1)
		for (size_t i = 0; i < count; i++)
			target[i * to] = source[i * from];
	else
		for (size_t i = 0; i < count; i++)
			memcpy(target + i * to * size, source + i * from * size, size);
}

void strided_copy(void *target, const struct strided *to, const void *source,
		  const struct strided *from, size_t element_size)
{
	uint32_t last = from->rank ? from->rank - 1 : 0;
	size_t row = from->rank ? from->shape[last] : 1;

	for (size_t i = 0, count = strided_elements(from); i < count; i += row)
		copy_row((uint8_t *)target + strided_locate(to, i) * element_size,
			 to->strides[last],
			 (const uint8_t *)source + strided_locate(from, i) * element_size,
			 from->strides[last], row, element_size);
}
