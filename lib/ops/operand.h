/* SPDX-License-Identifier: MIT */
/* Checks of operands, and access to their elements. */
#ifndef OPS_OPERAND_H
#define OPS_OPERAND_H

#include "base/error.h"
#include "base/util.h"
#include "ops/class.h"

static inline bool operand_is_8bit(const struct op_tensor *operand)
{
	return operand->type == NEUTRON_TYPE_INT8 || operand->type == NEUTRON_TYPE_UINT8;
}

static inline bool operand_is_float(const struct op_tensor *operand)
{
	return operand->type == NEUTRON_TYPE_FLOAT32;
}

static inline bool operand_same_quantization(const struct op_tensor *a, const struct op_tensor *b)
{
	return a->scale == b->scale && a->zero_point == b->zero_point;
}

/* The elements from one index of an axis to the next. */
static inline ptrdiff_t operand_stride(const struct op_tensor *operand, uint32_t axis)
{
	return (ptrdiff_t)op_span(operand, axis + 1, operand->rank);
}

/* 1 for a scalar. */
static inline size_t operand_last_size(const struct op_tensor *operand)
{
	return operand->rank ? operand->shape[operand->rank - 1] : 1;
}

bool operand_same_shape(const struct op_tensor *a, const struct op_tensor *b);

/* For one scale and zero point. @role is the subject of the message, such as "the input". */
int operand_check_8bit(const struct op_tensor *operand, const char *role,
		       struct neutron_error *error);

/* Checks of the first output against all inputs. Each requires one type throughout. */
int op_check_same_type(const struct op *op, struct neutron_error *error);
int op_check_all_8bit(const struct op *op, struct neutron_error *error);
int op_check_all_8bit_or_float(const struct op *op, struct neutron_error *error);

/* Of the first output against the first input. */
int op_check_same_shape(const struct op *op, struct neutron_error *error);

#define op_wrong_shape(error) \
	failure(error, -EINVAL, "the output's shape does not follow from the inputs")
#define op_wrong_axis(error) failure(error, -EINVAL, "the axis is out of range")
#define op_wrong_flag(error) failure(error, -EINVAL, "a flag is neither 0 nor 1")
#define op_differing_types(error) \
	failure(error, -ENOTSUP, "the input and the output differ in type")
#define op_wrong_type(error, operand) \
	failure(error, -ENOTSUP, "it does not take %s tensors", neutron_type_name((operand)->type))

static inline float load_float(const void *array, size_t index)
{
	float value;

	memcpy(&value, (const uint8_t *)array + index * sizeof(value), sizeof(value));
	return value;
}

static inline void store_float(void *array, size_t index, float value)
{
	memcpy((uint8_t *)array + index * sizeof(value), &value, sizeof(value));
}

#endif
