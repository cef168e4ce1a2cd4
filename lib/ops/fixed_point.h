/* SPDX-License-Identifier: MIT */
/* Quantised arithmetic. Every function is defined for all arguments, NaN included. */
#ifndef OPS_FIXED_POINT_H
#define OPS_FIXED_POINT_H

#include "ops/operator.h"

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
struct output_range range_between(const struct isa_operand *output, float low, float high);
struct output_range range_of(const struct isa_operand *output, enum isa_activation activation);

/* NaN stays NaN. */
static inline float clamp_float(float value, float low, float high)
{
	if (value < low)
		return low;
	return value > high ? high : value;
}

int activation_check(uint32_t activation, struct neutron_error *error);
float activation_low(enum isa_activation activation);
float activation_high(enum isa_activation activation);

#endif
