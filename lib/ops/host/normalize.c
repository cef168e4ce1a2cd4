// SPDX-License-Identifier: MIT
/* LOG_SOFTMAX and L2_NORMALIZATION, which each work on one row of the last axis at a time. */
#include "ops/host/classes.h"
#include "ops/softmax.h"

/* A quantised LOG_SOFTMAX has steps of 2^-4, and a quantised L2_NORMALIZATION of 2^-7. */
#define LOG_SOFTMAX_BITS 4
#define L2_BITS 7

/* The logarithm is summed in Q6. */
#define LOG_ONE (1 << 25)

typedef void row_fn(const struct op_call *call, size_t first, size_t end);

static int for_each_row(const struct op_call *call, row_fn *real, row_fn *quantized)
{
	const struct op_tensor *input = call->op->inputs;
	size_t size = operand_last_size(input), elements = op_elements(input);

	for (size_t first = 0; first < elements && !op_cancelled(call); first += size)
		(operand_is_float(input) ? real : quantized)(call, first, first + size);
	return 0;
}

/* @zero_point is that of the int8 form. */
static int check_output(const struct op *op, int bits, int32_t zero_point,
			struct neutron_error *error)
{
	const struct op_tensor *output = op->outputs;
	int ret = op_check_all_8bit_or_float(op, error);

	if (ret)
		return ret;
	zero_point += encoding_of(output).flip;
	if (!operand_is_float(output) &&
	    (output->scale * (float)(1 << bits) != 1 || output->zero_point != zero_point))
		return failure(error, -ENOTSUP, "the output must have scale 1/%d and zero point %d",
			       1 << bits, zero_point);
	return op_check_same_shape(op, error);
}

static int check_log_softmax(const struct op *op, struct neutron_error *error)
{
	int ret = check_output(op, LOG_SOFTMAX_BITS, INT8_MAX, error);

	return ret || operand_is_float(op->inputs) ? ret :
						     softmax_check_scale(op->inputs, 1, error);
}

struct log_softmax {
	struct softmax softmax;
	struct multiplier to_steps; /* the inverse of the softmax's multiplier */
};

static void prepare_log_softmax(const struct op_prepared *prepared)
{
	struct log_softmax *state = prepared->state;
	const struct multiplier *forward = &state->softmax.multiplier;

	if (operand_is_float(prepared->op.inputs))
		return;
	softmax_tabulate(prepared->op.inputs, 1, &state->softmax);
	state->to_steps = multiplier_from(ldexp(1, 31 - forward->exponent) / forward->mantissa);
}

/*
 * The Q5 logarithm of a Q12 that is at least 1. The value is split into a power of the square root
 * of 2 and a factor near 2^-1/4, whose logarithm is a ratio of two polynomials.
 */
static int32_t fixed_log(int32_t value)
{
	const double root = sqrt(M_SQRT2);
	const int32_t sqrt_half = q0(M_SQRT1_2), centre = q0(1 / root);
	int odd_shift = __builtin_clz(value) - 1;
	int even_shift = __builtin_clz(fixed_multiply(value, sqrt_half)) - 1;
	int32_t factor = MIN(saturating_shift(fixed_multiply(value << odd_shift, sqrt_half), 1),
			     saturating_shift(value, even_shift));
	int32_t exponent = MAX((SOFTMAX_SUM_BITS - 1 - odd_shift) * LOG_ONE + LOG_ONE / 4,
			       (SOFTMAX_SUM_BITS - even_shift) * LOG_ONE - LOG_ONE / 4);
	int32_t mean = (int32_t)(((int64_t)factor + centre + 1) / 2);
	int32_t gap = 2 * (factor - centre), square = fixed_multiply(gap, gap);
	int32_t numerator = fixed_multiply(gap, factor) +
			    fixed_multiply(fixed_multiply(gap, square), q0(root * 11 / 240));
	int32_t denominator = fixed_multiply(mean, q0(2 / root - root) + gap +
							   fixed_multiply(q0(root / 20), square)) +
			      fixed_multiply(q0(root / 4), gap);

	return saturating_shift(fixed_multiply(exponent, q0(M_LN2)) +
					fixed_multiply(rounding_shift(numerator, 6),
						       fixed_reciprocal_of_one_plus(denominator)),
				1);
}

static void log_softmax_quantized(const struct op_call *call, size_t first, size_t end)
{
	const struct log_softmax *state = call->state;
	const struct output_range range = range_of(call->op->outputs, OP_ACTIVATION_NONE);
	const struct encoding encoding = encoding_of(call->op->inputs);
	const uint8_t *input = op_input(call, 0);
	uint8_t *output = call->outputs[0];
	int32_t largest = INT8_MIN, logarithm, reach;
	int64_t sum = 0;

	for (size_t i = first; i < end; i++)
		largest = MAX(largest, encoding_value(encoding, input[i]));
	for (size_t i = first; i < end; i++)
		sum += rounding_shift(state->softmax.exponentials[(uint8_t)(largest - input[i])],
				      SOFTMAX_SUM_BITS);
	logarithm = fixed_log((int32_t)MIN(MAX(sum, 1 << (31 - SOFTMAX_SUM_BITS)), INT32_MAX));

	/* From this distance on, the result would not fit a Q5. */
	reach = MIN(state->softmax.radius + 1,
		    -(int64_t)multiplier_apply(state->to_steps, MAX(logarithm, 0) + INT32_MIN));
	for (size_t i = first; i < end; i++) {
		int32_t distance = (uint8_t)(largest - input[i]);
		int64_t result =
			(int64_t)multiplier_apply(state->softmax.multiplier, -distance) - logarithm;

		result = rounding_shift((int32_t)MAX(result, INT32_MIN),
					31 - FIXED_EXP_BITS - LOG_SOFTMAX_BITS);
		output[i] = (uint8_t)(distance < reach ?
					      range_clamp(&range, result + range.zero_point) :
					      range.min);
	}
}

static void log_softmax_real(const struct op_call *call, size_t first, size_t end)
{
	const void *input = op_input(call, 0);
	float largest = -INFINITY, sum = 0;

	for (size_t i = first; i < end; i++)
		largest = fmaxf(largest, load_float(input, i));
	for (size_t i = first; i < end; i++)
		sum += expf(load_float(input, i) - largest);
	sum = logf(sum);
	for (size_t i = first; i < end; i++)
		store_float(call->outputs[0], i, load_float(input, i) - largest - sum);
}

static int run_log_softmax(const struct op_call *call)
{
	return for_each_row(call, log_softmax_real, log_softmax_quantized);
}

const struct op_class log_softmax_class = {
	.check = check_log_softmax,
	.state_bytes = sizeof(struct log_softmax),
	.prepare = prepare_log_softmax,
	.run = run_log_softmax,
};

static int check_l2(const struct op *op, struct neutron_error *error)
{
	return check_output(op, L2_BITS, 0, error);
}

static void l2_quantized(const struct op_call *call, size_t first, size_t end)
{
	const struct output_range range = range_of(call->op->outputs, OP_ACTIVATION_NONE);
	const struct encoding encoding = encoding_of(call->op->inputs);
	/* The two reference kernels scale up at different steps, and so round differently. */
	const int early_bits = encoding.flip ? L2_BITS : 0;
	const uint8_t *input = op_input(call, 0);
	uint8_t *output = call->outputs[0];
	struct multiplier inverse;
	int64_t sum = 0;

	for (size_t i = first; i < end; i++) {
		int64_t steps = encoding_steps(encoding, input[i]);

		sum += steps * steps;
	}
	inverse = fixed_inverse_sqrt((int32_t)MIN(sum, INT32_MAX));
	inverse.exponent += L2_BITS - early_bits;
	for (size_t i = first; i < end; i++)
		output[i] = (uint8_t)requantize(
			&range, inverse, encoding_steps(encoding, input[i]) * (1 << early_bits));
}

static void l2_real(const struct op_call *call, size_t first, size_t end)
{
	const float smallest_norm = 1e-6f;
	const void *input = op_input(call, 0);
	float sum = 0, norm;

	for (size_t i = first; i < end; i++)
		sum += load_float(input, i) * load_float(input, i);
	norm = fmaxf(sqrtf(sum), smallest_norm);
	for (size_t i = first; i < end; i++)
		store_float(call->outputs[0], i, load_float(input, i) / norm);
}

static int run_l2(const struct op_call *call)
{
	return for_each_row(call, l2_real, l2_quantized);
}

const struct op_class l2_class = { .check = check_l2, .run = run_l2 };
