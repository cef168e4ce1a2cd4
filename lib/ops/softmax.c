// SPDX-License-Identifier: MIT
/* The int8 form is in fixed point, where Qm has m integer bits, a sign, and 31 - m of fraction. */
#include <math.h>

#include "ops/fixed_point.h"

#define DIFFERENCE_BITS 5
#define DIFFERENCE_ONE (1 << (31 - DIFFERENCE_BITS))
#define SUM_BITS 12

/* The elements of one distribution. */
struct lane {
	size_t first, stride, size;
};

int softmax_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	const struct isa_operand *output = instruction->outputs;
	float beta = instruction->parameters.softmax.beta;
	int ret;

	ret = op_check_all_int8_or_float(instruction, error);
	if (ret)
		return ret;
	if (instruction->parameters.softmax.axis >= output->rank)
		return failure(error, -EINVAL, "the axis is out of range");
	if (!isfinite(beta) || beta <= 0)
		return failure(error, -ENOTSUP, "beta must be positive");

	if (output->type == ISA_INT8) {
		if (output->zero_point != INT8_MIN || fabsf(output->scale * 256 - 1) > 0.001f)
			return failure(error, -ENOTSUP,
				       "the output must have scale 1/256 and zero point -128");
		if ((double)beta * instruction->inputs[0].scale * DIFFERENCE_ONE <= 1)
			return failure(error, -ENOTSUP, "the input's scale is too small");
	}
	return op_check_same_shape(instruction, error);
}

static int32_t q0(double real)
{
	return (int32_t)lround(real * 0x1p31);
}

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

/* From a Q5 that is not positive to Q0: whole quarters are factored out, a bit at a time. */
static int32_t exp_negative(int32_t value)
{
	const int32_t quarter = DIFFERENCE_ONE / 4;
	int32_t fraction = (value & (quarter - 1)) - quarter;
	int32_t quarters = (fraction - value) / quarter;
	int32_t result = exp_near_zero(fraction * (1 << DIFFERENCE_BITS));

	if (!value)
		return INT32_MAX;
	for (int32_t bit = 1; bit <= quarters; bit *= 2)
		if (quarters & bit)
			result = fixed_multiply(result, q0(exp(-0.25 * bit)));
	return result;
}

static int32_t saturating_shift(int32_t value, int shift)
{
	int64_t wide = value * ((int64_t)1 << shift);

	return (int32_t)MIN(MAX(wide, INT32_MIN), INT32_MAX);
}

/* 1 / (1 + x) for a Q0 in [0, 1): three Newton-Raphson steps in Q2. */
static int32_t reciprocal_of_one_plus(int32_t x)
{
	int32_t half_divisor = (int32_t)(((int64_t)x + INT32_MAX + 1) / 2);
	int32_t estimate = q0(48.0 / 17 / 4) + fixed_multiply(half_divisor, q0(-32.0 / 17 / 4));

	for (int step = 0; step < 3; step++) {
		int32_t residual = q0(1.0 / 4) - fixed_multiply(half_divisor, estimate);

		estimate += saturating_shift(fixed_multiply(estimate, residual), 2);
	}
	return saturating_shift(estimate, 1);
}

/* The Q0 exponential for each distance below the largest input. */
static void tabulate(const struct isa_instruction *instruction, int32_t *table)
{
	double real = (double)instruction->parameters.softmax.beta * instruction->inputs[0].scale;
	struct multiplier multiplier = multiplier_from(real * DIFFERENCE_ONE);
	int32_t radius = ((1 << DIFFERENCE_BITS) - 1) * DIFFERENCE_ONE >> multiplier.exponent;

	for (int32_t distance = 0; distance <= UINT8_MAX; distance++)
		table[distance] = distance > radius ?
					  0 :
					  exp_negative(multiplier_apply(multiplier, -distance));
}

static void softmax_int8(const struct lane *lane, const int32_t *table, const int8_t *input,
			 int8_t *output)
{
	size_t end = lane->first + lane->size * lane->stride;
	int8_t largest = INT8_MIN;
	int32_t reciprocal;
	uint64_t sum = 0;
	int top_bit;

	for (size_t i = lane->first; i < end; i += lane->stride)
		largest = (int8_t)MAX(largest, input[i]);
	for (size_t i = lane->first; i < end; i += lane->stride)
		sum += rounding_shift(table[(uint8_t)(largest - input[i])], SUM_BITS);

	/* The largest input alone adds 1, unless it changed since it was read. */
	sum = MAX(sum, 1u << (31 - SUM_BITS));
	top_bit = 63 - __builtin_clzll(sum);
	reciprocal = reciprocal_of_one_plus((int32_t)(sum << (63 - top_bit) >> 32 & INT32_MAX));

	for (size_t i = lane->first; i < end; i += lane->stride) {
		int32_t share = fixed_multiply(reciprocal, table[(uint8_t)(largest - input[i])]);
		int32_t steps = rounding_shift(share, top_bit + SUM_BITS - 8);

		output[i] = (int8_t)MIN(steps + INT8_MIN, INT8_MAX);
	}
}

static void softmax_float(const struct lane *lane, float beta, const void *input, void *output)
{
	size_t end = lane->first + lane->size * lane->stride;
	float largest = -INFINITY, sum = 0;

	for (size_t i = lane->first; i < end; i += lane->stride)
		largest = fmaxf(largest, load_float(input, i));
	for (size_t i = lane->first; i < end; i += lane->stride) {
		float power = expf((load_float(input, i) - largest) * beta);

		store_float(output, i, power);
		sum += power;
	}
	for (size_t i = lane->first; i < end; i += lane->stride)
		store_float(output, i, load_float(output, i) / sum);
}

void softmax_run(const struct op_call *call)
{
	const struct isa_instruction *instruction = call->instruction;
	const struct isa_operand *input = instruction->inputs;
	uint32_t axis = instruction->parameters.softmax.axis;
	struct lane lane = {
		.stride = operand_span(input, axis + 1, input->rank),
		.size = input->shape[axis],
	};
	size_t lanes = operand_elements(input) / lane.size;
	bool quantized = input->type == ISA_INT8;
	int32_t table[UINT8_MAX + 1];

	if (quantized)
		tabulate(instruction, table);

	for (size_t i = 0; i < lanes && !op_cancelled(call); i++) {
		lane.first = i / lane.stride * lane.stride * lane.size + i % lane.stride;
		if (quantized)
			softmax_int8(&lane, table, call->inputs[0], call->outputs[0]);
		else
			softmax_float(&lane, instruction->parameters.softmax.beta, call->inputs[0],
				      call->outputs[0]);
	}
}
