// SPDX-License-Identifier: MIT
#include "neutronctl/files/tensor.h"

size_t tensor_elements(const struct neutron_tensor *tensor)
{
	size_t elements = 1;

	for (uint32_t i = 0; i < tensor->rank; i++)
		elements *= tensor->shape[i];
	return elements;
}

size_t tensor_bytes(const struct neutron_tensor *tensor)
{
	return tensor_elements(tensor) * neutron_type_size(tensor->type);
}

bool tensor_is_interleaved(const struct neutron_tensor *tensor)
{
	return tensor->rank >= 3 && tensor->dim_order[tensor->rank - 1] == tensor->rank - 3 &&
	       tensor->dim_order[tensor->rank - 2] == tensor->rank - 1;
}

bool type_is_float(enum neutron_type type)
{
	return type == NEUTRON_TYPE_FLOAT16 || type == NEUTRON_TYPE_FLOAT32 ||
	       type == NEUTRON_TYPE_FLOAT64;
}

bool tensor_is_quantized(const struct neutron_tensor *tensor)
{
	return !type_is_float(tensor->type) && tensor->scale > 0;
}

struct neutron_extent tensor_extent(const struct neutron_tensor *tensor)
{
	const int32_t *last = &tensor->shape[tensor->rank - 3];
	struct neutron_extent extent = { 1, last[0], (size_t)last[1] * last[2] };

	for (const int32_t *size = tensor->shape; size < last; size++)
		extent.batches *= *size;
	return extent;
}

struct neutron_extent flat_extent(const struct neutron_tensor *tensor)
{
	return (struct neutron_extent){ 1, 1, tensor_elements(tensor) };
}
