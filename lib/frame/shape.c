// SPDX-License-Identifier: MIT
#include "frame/shape.h"

#include <neutron/frame.h>

#include "base/error.h"
#include "base/util.h"

uint32_t shape_dimension_at(const struct neutron_tensor *tensor, uint32_t position)
{
	uint32_t seen = 0;

	for (uint32_t i = 0; i < tensor->rank; i++)
		seen |= 1u << MIN(tensor->dim_order[i], NEUTRON_MAX_RANK);
	return seen == (1u << tensor->rank) - 1 ? tensor->dim_order[position] : position;
}

size_t shape_elements(const struct neutron_tensor *tensor)
{
	ptrdiff_t bytes = sizeof(double);

	if (tensor->rank > NEUTRON_MAX_RANK)
		return 0;
	for (uint32_t i = 0; i < tensor->rank; i++)
		if (tensor->shape[i] < 0 || __builtin_mul_overflow(bytes, tensor->shape[i], &bytes))
			return 0;
	return bytes / sizeof(double);
}

static bool is_channel_count(int32_t size)
{
	return size == 1 || size == 3;
}

int neutron_tensor_get_image_shape(const struct neutron_tensor *tensor, uint32_t flags,
				   struct neutron_image_shape *shape, struct neutron_error *error)
{
	size_t elements = shape_elements(tensor);
	uint32_t kept = elements ? MIN(tensor->rank, 3) : 0;
	int32_t sizes[3] = { 1, 1, 1 };
	bool channels_first;

	if (kept)
		memcpy(sizes + 3 - kept, tensor->shape + tensor->rank - kept,
		       kept * sizeof(*sizes));
	channels_first = is_channel_count(sizes[0]) &&
			 (flags & NEUTRON_FRAME_EXECUTORCH || !is_channel_count(sizes[2]));
	*shape = (struct neutron_image_shape){
		.width = sizes[channels_first + 1],
		.height = sizes[channels_first],
		.channels = sizes[channels_first ? 0 : 2],
	};
	if (!is_channel_count((int32_t)shape->channels) || shape->height < 2 ||
	    (uint64_t)shape->width * shape->height * shape->channels != elements)
		return failure(error, -EINVAL, "a tensor of %s is not one grey or RGB image",
			       shape_text(tensor).text);

	shape->planar = shape->channels > 1 && shape_dimension_at(tensor, tensor->rank - 1) !=
						       tensor->rank - (channels_first ? 3 : 1);
	return 0;
}
