// SPDX-License-Identifier: MIT
#include "neutronctl/formats/tensor.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

union element {
	uint8_t u8;
	int8_t i8;
	uint16_t u16;
	int16_t i16;
	int32_t i32;
	int64_t i64;
	float f32;
	double f64;
};

struct shape_text shape_text(const struct ir_tensor *tensor)
{
	struct shape_text result = { "scalar" };
	size_t length = 0;

	for (uint32_t i = 0; i < tensor->rank; i++)
		length += snprintf(result.text + length, sizeof(result.text) - length, "%s%d",
				   i ? "x" : "", tensor->shape[i]);
	return result;
}

bool type_is_float(enum ir_type type)
{
	return type == IR_FLOAT16 || type == IR_FLOAT32 || type == IR_FLOAT64;
}

static double half_value(uint16_t bits)
{
	int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
	double size = exponent ? ldexp(0x400 + fraction, exponent - 25) : ldexp(fraction, -24);

	if (exponent == 0x1f)
		size = fraction ? NAN : INFINITY;
	return bits & 0x8000 ? -size : size;
}

double element_load(enum ir_type type, const void *data, size_t index)
{
	size_t size = ir_type_size(type);
	union element element = { .i64 = 0 };

	if (size > sizeof(element))
		return NAN;
	memcpy(&element, (const char *)data + index * size, size);

	switch (type) {
	case IR_BOOL:
	case IR_UINT8:
		return element.u8;
	case IR_INT8:
		return element.i8;
	case IR_UINT16:
		return element.u16;
	case IR_INT16:
		return element.i16;
	case IR_INT32:
		return element.i32;
	case IR_INT64:
		return (double)element.i64;
	case IR_FLOAT16:
		return half_value(element.u16);
	case IR_FLOAT32:
		return element.f32;
	case IR_FLOAT64:
		return element.f64;
	default:
		return NAN;
	}
}

bool element_store(enum ir_type type, void *data, size_t index, double value)
{
	size_t size = ir_type_size(type);
	union element element;

	if (type == IR_FLOAT32) {
		element.f32 = (float)value;
	} else if (type == IR_FLOAT64) {
		element.f64 = value;
	} else {
		if (type == IR_FLOAT16 || !(fabs(value) <= 0x1p53))
			return false;
		/* A narrower integer is the first bytes of this one, if it fits at all. */
		element.i64 = (int64_t)value;
		if (element_load(type, &element, 0) != value || (type == IR_BOOL && value > 1))
			return false;
	}
	memcpy((char *)data + index * size, &element, size);
	return true;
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
