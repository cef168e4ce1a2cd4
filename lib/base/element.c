// SPDX-License-Identifier: MIT
#include "base/element.h"

#include <math.h>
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

static double half_value(uint16_t bits)
{
	int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
	double size = exponent ? ldexp(0x400 + fraction, exponent - 25) : ldexp(fraction, -24);

	if (exponent == 0x1f)
		size = fraction ? NAN : INFINITY;
	return bits & 0x8000 ? -size : size;
}

double element_load(enum neutron_type type, const void *data, size_t index)
{
	size_t size = neutron_type_size(type);
	union element element = { .i64 = 0 };

	if (size > sizeof(element))
		return NAN;
	memcpy(&element, (const char *)data + index * size, size);

	switch (type) {
	case NEUTRON_TYPE_BOOL:
	case NEUTRON_TYPE_UINT8:
		return element.u8;
	case NEUTRON_TYPE_INT8:
		return element.i8;
	case NEUTRON_TYPE_UINT16:
		return element.u16;
	case NEUTRON_TYPE_INT16:
		return element.i16;
	case NEUTRON_TYPE_INT32:
		return element.i32;
	case NEUTRON_TYPE_INT64:
		return (double)element.i64;
	case NEUTRON_TYPE_FLOAT16:
		return half_value(element.u16);
	case NEUTRON_TYPE_FLOAT32:
		return element.f32;
	case NEUTRON_TYPE_FLOAT64:
		return element.f64;
	default:
		return NAN;
	}
}

bool element_store(enum neutron_type type, void *data, size_t index, double value)
{
	size_t size = neutron_type_size(type);
	union element element;

	if (type == NEUTRON_TYPE_FLOAT32) {
		element.f32 = (float)value;
	} else if (type == NEUTRON_TYPE_FLOAT64) {
		element.f64 = value;
	} else {
		if (type == NEUTRON_TYPE_FLOAT16 || !(fabs(value) <= 0x1p53))
			return false;
		/* A narrower integer is the first bytes of this one, if it fits at all. */
		element.i64 = (int64_t)value;
		if (element_load(type, &element, 0) != value ||
		    (type == NEUTRON_TYPE_BOOL && value > 1))
			return false;
	}
	memcpy((char *)data + index * size, &element, size);
	return true;
}
