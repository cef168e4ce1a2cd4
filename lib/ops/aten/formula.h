/* SPDX-License-Identifier: MIT */
/* What PyTorch's pointwise operators do to one element. */
#ifndef OPS_ATEN_FORMULA_H
#define OPS_ATEN_FORMULA_H

#define FORMULA_MAX_OPERANDS 7

/* The operands are the operator's arguments, in their order. One that is None is NaN. */
enum formula {
	FORMULA_NONE,

	FORMULA_ABS,
	FORMULA_ACOS,
	FORMULA_ACOSH,
	FORMULA_ASIN,
	FORMULA_ASINH,
	FORMULA_ATAN,
	FORMULA_ATANH,
	FORMULA_CEIL,
	FORMULA_COS,
	FORMULA_COSH,
	FORMULA_ERF,
	FORMULA_EXP,
	FORMULA_EXPM1,
	FORMULA_FLOOR,
	FORMULA_GELU,
	FORMULA_GELU_TANH,
	FORMULA_HARDSWISH,
	FORMULA_IDENTITY,
	FORMULA_LOG,
	FORMULA_LOG10,
	FORMULA_LOG1P,
	FORMULA_LOG2,
	FORMULA_NEG,
	FORMULA_NOT,
	FORMULA_RECIPROCAL,
	FORMULA_RELU,
	FORMULA_ROUND,
	FORMULA_RSQRT,
	FORMULA_SIGMOID,
	FORMULA_SIGN,
	FORMULA_SIN,
	FORMULA_SINH,
	FORMULA_SQRT,
	FORMULA_TAN,
	FORMULA_TANH,
	FORMULA_TRUNC,

	/* a, b */
	FORMULA_AND,
	FORMULA_DIV,
	FORMULA_EQ,
	FORMULA_FMOD,
	FORMULA_GE,
	FORMULA_GT,
	FORMULA_LE,
	FORMULA_LT,
	FORMULA_MAXIMUM,
	FORMULA_MINIMUM,
	FORMULA_MUL,
	FORMULA_NE,
	FORMULA_OR,
	FORMULA_POW,
	FORMULA_SECOND, /* b, for an a that gives only the shape */

	/* a, b, alpha */
	FORMULA_ADD,
	FORMULA_RSUB,
	FORMULA_SUB,

	FORMULA_BATCH_NORM, /* x, weight, bias, mean, variance, momentum, epsilon */
	FORMULA_CLAMP, /* x, low, high */
	FORMULA_DEQUANTIZE, /* x, scale, zero point */
	FORMULA_ELU, /* x, alpha, scale, input scale */
	FORMULA_LEAKY_RELU, /* x, slope */
	FORMULA_QUANTIZE, /* x, scale, zero point, lowest, highest */
	FORMULA_RANGE, /* start, end, step, and then the element's number */
	FORMULA_WHERE, /* condition, a, b */

	FORMULA_COUNT,
};

/* The caller rounds the result to the type of its tensor. */
double formula_apply(enum formula formula, const double operands[FORMULA_MAX_OPERANDS]);

#endif
