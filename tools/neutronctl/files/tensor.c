// SPDX-License-Identifier: MIT
#include "neutronctl/files/tensor.h"

#include <stdio.h>

struct shape_text shape_text(const struct ir_tensor *tensor)
{
	struct shape_text result = { "scalar" };
	size_t length = 0;

	for (uint32_t i = 0; i < tensor->rank; i++)
		length += snprintf(result.text + length, sizeof(result.text) - length, "%s%d",
				   i ? "x" : "", tensor->shape[i]);
	return result;
}

bool type_is_float(enum neutron_type type)
{
	return type == NEUTRON_TYPE_FLOAT16 || type == NEUTRON_TYPE_FLOAT32 ||
	       type == NEUTRON_TYPE_FLOAT64;
}

bool tensor_is_quantized(const struct ir_tensor *tensor)
{
	return tensor->quantization.count == 1 && !type_is_float(tensor->type) &&
	       tensor->quantization.scales[0] > 0;
}

double tensor_real_value(const struct ir_tensor *tensor, const void *data, size_t index)
{
	double value = element_load(tensor->type, data, index);

	if (!tensor_is_quantized(tensor))
		return value;
	return (value - tensor->quantization.zero_points[0]) * tensor->quantization.scales[0];
}

struct neutron_extent tensor_extent(const struct ir_tensor *tensor)
{
	const int32_t *last = &tensor->shape[tensor->rank - 3];
	struct neutron_extent extent = { 1, last[0], (size_t)last[1] * last[2] };

	for (const int32_t *size = tensor->shape; size < last; size++)
		extent.batches *= *size;
	return extent;
}

struct neutron_extent flat_extent(const struct ir_tensor *tensor)
{
	return (struct neutron_extent){ 1, 1, ir_tensor_elements(tensor) };
}
