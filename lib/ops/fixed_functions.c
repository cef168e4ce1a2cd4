// SPDX-License-Identifier: MIT
#include "ops/fixed_functions.h"

/* For a Q0 in [-1/4, 0): four terms of the series about -1/8. */
static int32_t exp_near_zero(int32_t value)
{
	int32_t x = value + q0(0.125);
	int32_t x2 = fixed_multiply(x, x);
	int32_t x3 = fixed_multiply(x2, x);
	int32_t x4 = fixed_multiply(x2, x2);
	int32_t higher_terms =
		rounding_shift(fixed_multiply(rounding_shift(x4, 2) + x3, q0(1.0 / 3)) + x2, 1);
	int32_t centre = q0(exp(-0.125));

	return centre + fixed_multiply(centre, x + higher_terms);
}

/* Whole quarters are factored out, a bit at a time. */
int32_t fixed_exp_negative(int32_t value)
{
	const int32_t quarter = FIXED_EXP_ONE / 4;
	int32_t fraction = (value & (quarter - 1)) - quarter;
	int32_t quarters = (fraction - value) / quarter;
	int32_t result = exp_near_zero(fraction * (1 << FIXED_EXP_BITS));

	if (!value)
		return INT32_MAX;
	for (int32_t bit = 1; bit <= quarters; bit *= 2)
		if (quarters & bit)
			result = fixed_multiply(result, q0(exp(-0.25 * bit)));
	return result;
}

/* Three Newton-Raphson steps in Q2. */
int32_t fixed_reciprocal_of_one_plus(int32_t x)
{
	int32_t half_divisor = (int32_t)(((int64_t)x + INT32_MAX + 1) / 2);
	int32_t estimate = q0(48.0 / 17 / 4) + fixed_multiply(half_divisor, q0(-32.0 / 17 / 4));

	for (int step = 0; step < 3; step++) {
		int32_t residual = q0(1.0 / 4) - fixed_multiply(half_divisor, estimate);

		estimate += saturating_shift(fixed_multiply(estimate, residual), 2);
	}
	return saturating_shift(estimate, 1);
}

/* Five Newton-Raphson steps in Q3, on the value scaled by a power of 4. */
struct multiplier fixed_inverse_sqrt(int32_t value)
{
	const int32_t one = 1 << 28;
	int32_t estimate = one, half_value;
	int shift = 11, pairs;

	if (value <= 1)
		return (struct multiplier){ INT32_MAX, 0 };

	for (; value >= 2 * one; shift++)
		value /= 4;
	pairs = (__builtin_clz(value) - 1) / 2 - 1;
	shift -= pairs;
	half_value = rounding_shift(value << 2 * pairs >> 1, 1);

	for (int step = 0; step < 5; step++) {
		int32_t cube = saturating_shift(
			fixed_multiply(fixed_multiply(estimate, estimate), estimate), 6);

		estimate = saturating_shift(fixed_multiply(one + one / 2, estimate) -
						    fixed_multiply(half_value, cube),
					    3);
	}
	estimate = fixed_multiply(estimate, q0(M_SQRT1_2));
	return (struct multiplier){ saturating_shift(estimate, MAX(-shift, 0)), -MAX(shift, 0) };
}
