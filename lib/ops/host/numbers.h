/* SPDX-License-Identifier: MIT */
/* Elements of any integer type, bool included, as 64 bits. */
#ifndef OPS_HOST_NUMBERS_H
#define OPS_HOST_NUMBERS_H

#include "ops/operand.h"

static inline bool operand_is_bool(const struct op_tensor *operand)
{
	return operand->type == NEUTRON_TYPE_BOOL;
}

static inline bool operand_is_integer(const struct op_tensor *operand)
{
	return !operand_is_float(operand) && operand->type != NEUTRON_TYPE_FLOAT16 &&
	       operand->type != NEUTRON_TYPE_FLOAT64;
}

/* An integer that stands for itself, with no scale. */
static inline bool operand_is_plain_integer(const struct op_tensor *operand)
{
	if (operand->type == NEUTRON_TYPE_INT32 || operand->type == NEUTRON_TYPE_INT64)
		return true;
	return operand_is_integer(operand) && !operand_is_bool(operand) && operand->scale == 0;
}

static inline int64_t load_integer(enum neutron_type type, const void *array, size_t index)
{
	const uint8_t *bytes = array;
	int64_t value;

	switch (type) {
	case NEUTRON_TYPE_BOOL:
		return bytes[index] != 0;
	case NEUTRON_TYPE_UINT8:
		return bytes[index];
	case NEUTRON_TYPE_INT8:
		return (int8_t)bytes[index];
	case NEUTRON_TYPE_UINT16:
		return load_u16(bytes + 2 * index);
	case NEUTRON_TYPE_INT16:
		return (int16_t)load_u16(bytes + 2 * index);
	case NEUTRON_TYPE_INT32:
		return (int32_t)load_u32(bytes + 4 * index);
	default:
		memcpy(&value, bytes + 8 * index, sizeof(value));
		return value;
	}
}

/* A value that does not fit wraps. */
static inline void store_integer(enum neutron_type type, void *array, size_t index, int64_t value)
{
	size_t size = neutron_type_size(type);

	if (type == NEUTRON_TYPE_BOOL)
		value = value != 0;
	memcpy((uint8_t *)array + index * size, &value, size);
}

/* Integers wrap, where C would leave an overflow undefined. */
static inline int64_t wrapping_add(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_multiply(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a * (uint64_t)b);
}

/* An integer that sorts as the float does. */
static inline int64_t float_key(float value)
{
	uint32_t bits = load_u32(&value);

	return bits >> 31 ? -(int64_t)(bits & INT32_MAX) : bits;
}

/* The same for a float32 or an integer element. */
static inline int64_t load_key(enum neutron_type type, const void *array, size_t index)
{
	if (type == NEUTRON_TYPE_FLOAT32)
		return float_key(load_float(array, index));
	return load_integer(type, array, index);
}

#endif
