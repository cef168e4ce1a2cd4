// SPDX-License-Identifier: MIT
#include "ops/aten/formula.h"

#include <math.h>

static double (*const functions[FORMULA_COUNT])(double) = {
	[FORMULA_ABS] = fabs,	 [FORMULA_ACOS] = acos,	      [FORMULA_ACOSH] = acosh,
	[FORMULA_ASIN] = asin,	 [FORMULA_ASINH] = asinh,     [FORMULA_ATAN] = atan,
	[FORMULA_ATANH] = atanh, [FORMULA_CEIL] = ceil,	      [FORMULA_COS] = cos,
	[FORMULA_COSH] = cosh,	 [FORMULA_ERF] = erf,	      [FORMULA_EXP] = exp,
	[FORMULA_EXPM1] = expm1, [FORMULA_FLOOR] = floor,     [FORMULA_LOG] = log,
	[FORMULA_LOG10] = log10, [FORMULA_LOG1P] = log1p,     [FORMULA_LOG2] = log2,
	[FORMULA_SIN] = sin,	 [FORMULA_ROUND] = nearbyint, [FORMULA_SINH] = sinh,
	[FORMULA_SQRT] = sqrt,	 [FORMULA_TAN] = tan,	      [FORMULA_TANH] = tanh,
	[FORMULA_TRUNC] = trunc,
};

/* A NaN passes through, and a limit that is NaN does not apply. */
static double clamp(double x, double low, double high)
{
	x = x < low ? low : x;
	return x > high ? high : x;
}

static double or_else(double value, double absent)
{
	return isnan(value) ? absent : value;
}

/* ExecuTorch multiplies by the reciprocal in float32, and rounds ties to even. */
static double quantize(const double *a)
{
	float level = nearbyintf((float)a[0] * (1 / (float)a[1]));

	return clamp(or_else(level, 0) + a[2], a[3], a[4]);
}

double formula_apply(enum formula formula, const double operands[FORMULA_MAX_OPERANDS])
{
	const double *a = operands;
	double x = a[0], y = a[1];

	switch (formula) {
	case FORMULA_GELU:
		return x / 2 * (1 + erf(x * M_SQRT1_2));
	case FORMULA_GELU_TANH:
		return x / 2 * (1 + tanh(M_2_SQRTPI * M_SQRT1_2 * (x + 0.044715 * x * x * x)));
	case FORMULA_HARDSWISH:
		return x * clamp(x + 3, 0, 6) / 6;
	case FORMULA_IDENTITY:
		return x;
	case FORMULA_NEG:
		return -x;
	case FORMULA_NOT:
		return x == 0;
	case FORMULA_RECIPROCAL:
		return 1 / x;
	case FORMULA_RELU:
		return clamp(x, 0, INFINITY);
	case FORMULA_RSQRT:
		return 1 / sqrt(x);
	case FORMULA_SIGMOID:
		return 1 / (1 + exp(-x));
	case FORMULA_SIGN:
		return isnan(x) ? x : (x > 0) - (x < 0);
	case FORMULA_AND:
		return x != 0 && y != 0;
	case FORMULA_DIV:
		return x / y;
	case FORMULA_EQ:
		return x == y;
	case FORMULA_FMOD:
		return fmod(x, y);
	case FORMULA_GE:
		return x >= y;
	case FORMULA_GT:
		return x > y;
	case FORMULA_LE:
		return x <= y;
	case FORMULA_LT:
		return x < y;
	case FORMULA_MAXIMUM:
		return x > y || isnan(x) ? x : y;
	case FORMULA_MINIMUM:
		return x < y || isnan(x) ? x : y;
	case FORMULA_MUL:
		return x * y;
	case FORMULA_NE:
		return x != y;
	case FORMULA_OR:
		return x != 0 || y != 0;
	case FORMULA_POW:
		return pow(x, y);
	case FORMULA_SECOND:
		return y;
	case FORMULA_ADD:
		return x + a[2] * y;
	case FORMULA_RSUB:
		return y - a[2] * x;
	case FORMULA_SUB:
		return x - a[2] * y;
	case FORMULA_BATCH_NORM:
		return (x - a[3]) / sqrt(a[4] + a[6]) * or_else(y, 1) + or_else(a[2], 0);
	case FORMULA_CLAMP:
		return clamp(x, y, a[2]);
	case FORMULA_DEQUANTIZE:
		return (float)(x - or_else(a[2], 0)) * (float)y;
	case FORMULA_ELU:
		return a[2] * (x > 0 ? x : y * expm1(x * a[3]));
	case FORMULA_LEAKY_RELU:
		return x < 0 ? x * y : x;
	case FORMULA_QUANTIZE:
		return quantize(a);
	case FORMULA_RANGE:
		return x + a[2] * a[3];
	case FORMULA_WHERE:
		return x != 0 ? y : a[2];
	default:
		return functions[formula] ? functions[formula](x) : NAN;
	}
}
