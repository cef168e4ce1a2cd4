/* SPDX-License-Identifier: MIT */
/*
 * Functions in fixed point, which round at the same steps as the reference kernels. Qm has m integer
 * bits, a sign, and 31 - m bits of fraction.
 */
#ifndef OPS_FIXED_FUNCTIONS_H
#define OPS_FIXED_FUNCTIONS_H

#include <math.h>

#include "ops/fixed_point.h"

#define FIXED_EXP_BITS 5
#define FIXED_EXP_ONE (1 << (31 - FIXED_EXP_BITS))

static inline int32_t q0(double real)
{
	return (int32_t)lround(real * 0x1p31);
}

/* From a Q5 that is not positive to Q0. */
int32_t fixed_exp_negative(int32_t value);

/* 1 / (1 + x) for a Q0 in [0, 1). */
int32_t fixed_reciprocal_of_one_plus(int32_t x);

/* 1 / sqrt(value) for an integer. Anything below 1 counts as 1. */
struct multiplier fixed_inverse_sqrt(int32_t value);

#endif
