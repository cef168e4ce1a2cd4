/* SPDX-License-Identifier: MIT */
/* Quantised arithmetic. Every function is defined for all arguments, NaN included. */
#ifndef OPS_FIXED_POINT_H
#define OPS_FIXED_POINT_H

#include "ops/operand.h"

/* The real number mantissa / 2^31 * 2^exponent, with an exponent of -31 to 30. */
struct multiplier {
	int32_t mantissa;
	int32_t exponent;
};

/* An output's zero point, and the values that its type and activation allow. */
struct output_range {
	int32_t zero_point;
	int32_t min, max;
};

/*
 * How to read an 8-bit tensor. Flipping the top bit makes an int8 of a uint8, so one loop serves
 * both types.
 */
struct encoding {
	uint8_t flip;
	int32_t zero_point; /* of the flipped bytes */
};

static inline struct encoding encoding_of(const struct op_tensor *tensor)
{
	uint8_t flip = tensor->type == NEUTRON_TYPE_UINT8 ? 0x80 : 0;

	return (struct encoding){ flip, (int32_t)((uint32_t)tensor->zero_point - flip) };
}

/* The quantisation steps from the zero point to an element. */
static inline int32_t encoding_steps(struct encoding encoding, uint8_t byte)
{
	return (int8_t)(byte ^ encoding.flip) - encoding.zero_point;
}

/* The int8 or uint8 that a byte holds. */
static inline int32_t encoding_value(struct encoding encoding, uint8_t byte)
{
	return (int8_t)(byte ^ encoding.flip) + encoding.flip;
}

/* What vector code subtracts from a range to compute in int8, and flips in the results. */
static inline uint8_t range_flip(const struct output_range *range)
{
	return range->max > INT8_MAX ? 0x80 : 0;
}

struct multiplier multiplier_from(double real);

/* The product of two Q0.31 numbers, with ties rounded up. */
static inline int32_t fixed_multiply(int32_t a, int32_t b)
{
	return (int32_t)(((int64_t)a * b + (1 << 30)) >> 31);
}

/* value / 2^shift with ties rounded away from zero, for a shift below 63. */
static inline int32_t rounding_shift(int32_t value, int shift)
{
	if (!shift)
		return value;
	return (int32_t)((value + ((int64_t)1 << (shift - 1)) - (value < 0)) >> shift);
}

/* value * 2^shift, for a shift below 32. */
static inline int32_t saturating_shift(int32_t value, int shift)
{
	int64_t wide = value * ((int64_t)1 << shift);

	return (int32_t)MIN(MAX(wide, INT32_MIN), INT32_MAX);
}

/* Rounds twice, as the reference kernels do. */
static inline int32_t multiplier_apply(struct multiplier multiplier, int32_t value)
{
	int32_t scaled = (int32_t)((uint32_t)value << MAX(multiplier.exponent, 0));

	return rounding_shift(fixed_multiply(scaled, multiplier.mantissa),
			      MAX(-multiplier.exponent, 0));
}

static inline int32_t range_clamp(const struct output_range *range, int64_t value)
{
	return (int32_t)MIN(MAX(value, range->min), range->max);
}

static inline int32_t requantize(const struct output_range *range, struct multiplier multiplier,
				 int32_t value)
{
	return range_clamp(range, (int64_t)multiplier_apply(multiplier, value) + range->zero_point);
}

/* Round a number of quantisation steps, ties away from zero. NaN gives the zero point. */
int32_t range_round(const struct output_range *range, float steps);

/* The range of an 8-bit @output whose real values lie between @low and @high. */
struct output_range range_between(const struct op_tensor *output, float low, float high);
struct output_range range_of(const struct op_tensor *output, enum op_activation activation);

/* NaN stays NaN. */
static inline float clamp_float(float value, float low, float high)
{
	if (value < low)
		return low;
	return value > high ? high : value;
}

int activation_check(uint32_t activation, struct neutron_error *error);
float activation_low(enum op_activation activation);
float activation_high(enum op_activation activation);

#endif
