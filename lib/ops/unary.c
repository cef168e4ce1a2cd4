// SPDX-License-Identifier: MIT
#include "ops/unary.h"

#include "ops/classes.h"
#include "ops/fixed_functions.h"

/* The bits of fraction that HARD_SWISH and RSQRT give their intermediate values. */
#define HARD_SWISH_BITS 7
#define RSQRT_BITS 20

int unary_check(const struct op *op, struct neutron_error *error)
{
	int ret = op_check_all_8bit_or_float(op, error);

	if (ret)
		return ret;
	if (op->kind == OP_LEAKY_RELU && !isfinite(op->parameters.alpha))
		return failure(error, -EINVAL, "alpha must be finite");
	if (op->kind == OP_GELU && op->parameters.approximate > 1)
		return op_wrong_flag(error);
	return op_check_same_shape(op, error);
}

static float gelu(float x, bool approximate)
{
	if (approximate)
		return 0.5f * x *
		       (1 + tanhf((float)(M_2_SQRTPI * M_SQRT1_2) * (x + 0.044715f * x * x * x)));
	return 0.5f * x * erfcf(x * (float)-M_SQRT1_2);
}

static float apply_float(const struct op *op, float x)
{
	switch (op->kind) {
	case OP_ABS:
		return fabsf(x);
	case OP_EXP:
		return expf(x);
	case OP_GELU:
		return gelu(x, op->parameters.approximate);
	case OP_HARD_SWISH:
		return x * clamp_float(x + 3, 0, 6) / 6;
	case OP_LEAKY_RELU:
		return x > 0 ? x : x * op->parameters.alpha;
	case OP_LOG:
		/* A quantised logarithm gives its lowest value for what is not positive. */
		return x > 0 || operand_is_float(op->inputs) ? logf(x) : -INFINITY;
	case OP_LOGISTIC:
		return 1 / (1 + expf(-x));
	case OP_RSQRT:
		return 1 / sqrtf(x);
	case OP_TANH:
		return tanhf(x);
	case OP_RELU:
		return clamp_float(x, 0, INFINITY);
	case OP_RELU6:
		return clamp_float(x, 0, 6);
	case OP_RELU_0_TO_1:
		return clamp_float(x, 0, 1);
	case OP_RELU_N1_TO_1:
		return clamp_float(x, -1, 1);
	default:
		return x;
	}
}

void unary_tabulate_curve(const struct op *op, unary_fn *function, uint8_t *table)
{
	const struct output_range range = range_of(op->outputs, OP_ACTIVATION_NONE);
	const struct encoding encoding = encoding_of(op->inputs);
	float inverse_scale = 1 / op->outputs[0].scale;

	for (int byte = 0; byte < OP_TABLE_SIZE; byte++) {
		float y = function(op, op->inputs[0].scale * (float)encoding_steps(encoding, byte));

		table[byte] = (uint8_t)range_round(&range, y * inverse_scale);
	}
}

/* A straight line on each side of zero, clamped. */
static void tabulate_lines(const struct op *op, uint8_t *table)
{
	const struct op_tensor *input = op->inputs, *output = op->outputs;
	struct multiplier positive = multiplier_from(input->scale / output->scale);
	struct multiplier negative = positive;
	struct output_range range = range_of(output, OP_ACTIVATION_NONE);

	if (op->kind == OP_QUANTIZE)
		positive = negative = multiplier_from((double)input->scale / output->scale);
	else if (op->kind == OP_LEAKY_RELU)
		negative = multiplier_from(input->scale * op->parameters.alpha / output->scale);
	else if (op->kind != OP_ABS)
		range = range_between(output, apply_float(op, -INFINITY),
				      apply_float(op, INFINITY));

	for (int byte = 0; byte < OP_TABLE_SIZE; byte++) {
		int32_t x = encoding_steps(encoding_of(input), byte);

		if (op->kind == OP_ABS && x < 0)
			x = -x;
		table[byte] = (uint8_t)requantize(&range, x < 0 ? negative : positive, x);
	}
}

/* A Q0.15 times a mantissa that is rounded to 16 bits. */
static int32_t multiply_16(int32_t value, struct multiplier multiplier)
{
	int32_t mantissa = MIN(rounding_shift(multiplier.mantissa, 16), INT16_MAX);

	return (value * mantissa + (1 << 14)) >> 15;
}

static int32_t saturating_shift_16(int32_t value, int shift)
{
	return MIN(MAX(saturating_shift(value, shift), INT16_MIN), INT16_MAX);
}

/* The factor clamp((x + 3) / 6, 0, 1) as a Q0.15. @to_thirds turns @x into the Q0.15 of x / 3. */
static int32_t hard_swish_gate(int32_t x, struct multiplier to_thirds)
{
	int32_t thirds;

	if (to_thirds.exponent > 0)
		thirds = saturating_shift_16(
			multiply_16(saturating_shift_16(x, to_thirds.exponent - 1), to_thirds), 1);
	else
		thirds = rounding_shift(multiply_16(x, to_thirds), -to_thirds.exponent);
	return (thirds + (1 << 15)) >> 1;
}

/* The reference kernel computes in 16 bits, and so differs from the rounded curve. */
static void tabulate_hard_swish(const struct op *op, uint8_t *table)
{
	const struct output_range range = range_of(op->outputs, OP_ACTIVATION_NONE);
	float fine_scale = op->inputs[0].scale / (1 << HARD_SWISH_BITS);
	struct multiplier to_output = multiplier_from(fine_scale / op->outputs[0].scale);
	struct multiplier to_thirds = multiplier_from(fine_scale / (3.0f / (1 << 15)));

	/* It has no result for an output that is this much finer than the input. */
	if (to_output.exponent > 0) {
		unary_tabulate_curve(op, apply_float, table);
		return;
	}
	for (int byte = 0; byte < OP_TABLE_SIZE; byte++) {
		int32_t x = encoding_steps(encoding_of(op->inputs), byte) * (1 << HARD_SWISH_BITS);
		int32_t y = hard_swish_gate(x, to_thirds) * multiply_16(x, to_output) / (1 << 15);

		table[byte] = (uint8_t)range_clamp(&range, rounding_shift(y, -to_output.exponent) +
								   range.zero_point);
	}
}

/* The reference kernel fails on a negative input. Here it gives the largest value, as 0 does. */
static void tabulate_rsqrt(const struct op *op, uint8_t *table)
{
	const struct output_range range = range_of(op->outputs, OP_ACTIVATION_NONE);
	struct multiplier to_output = multiplier_from(
		1.0 / (sqrtf(op->inputs[0].scale) * op->outputs[0].scale) / (1 << RSQRT_BITS));

	for (int byte = 0; byte < OP_TABLE_SIZE; byte++) {
		int32_t x = encoding_steps(encoding_of(op->inputs), byte);
		struct multiplier root = fixed_inverse_sqrt(x);

		root.exponent += RSQRT_BITS;
		table[byte] =
			(uint8_t)(x > 0 ? requantize(&range, to_output, multiplier_apply(root, 1)) :
					  range.max);
	}
}

static void prepare(const struct op_prepared *prepared)
{
	const struct op *op = &prepared->op;

	if (operand_is_float(op->inputs))
		return;

	switch (op->kind) {
	case OP_EXP:
	case OP_GELU:
	case OP_LOG:
	case OP_LOGISTIC:
	case OP_TANH:
		unary_tabulate_curve(op, apply_float, prepared->state);
		break;
	case OP_HARD_SWISH:
		tabulate_hard_swish(op, prepared->state);
		break;
	case OP_RSQRT:
		tabulate_rsqrt(op, prepared->state);
		break;
	default:
		tabulate_lines(op, prepared->state);
	}
}

static void look_up(const struct op_call *call, const uint8_t *table)
{
	size_t elements = op_elements(call->op->inputs);
	const uint8_t *input = op_input(call, 0);
	uint8_t *output = call->outputs[0];

	for (size_t i = 0; i < elements; i++)
		output[i] = table[input[i]];
}

int unary_run(const struct op_call *call, unary_fn *function)
{
	size_t elements = op_elements(call->op->inputs);
	const void *input = op_input(call, 0);

	if (!operand_is_float(call->op->inputs)) {
		look_up(call, call->state);
		return 0;
	}
	for (size_t i = 0; i < elements; i++)
		store_float(call->outputs[0], i, function(call->op, load_float(input, i)));
	return 0;
}

static int run(const struct op_call *call)
{
	return unary_run(call, apply_float);
}

const struct op_class unary_class = {
	.check = unary_check,
	.state_bytes = OP_TABLE_SIZE,
	.prepare = prepare,
	.run = run,
};

static int check_table(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *table = &op->inputs[1];

	if (!operand_is_8bit(op->inputs) || !operand_is_8bit(op->outputs))
		return failure(error, -ENOTSUP, "the input and the output must be int8 or uint8");
	if (table->type != op->outputs[0].type || op_elements(table) != OP_TABLE_SIZE)
		return failure(error, -EINVAL,
			       "the table must have %d elements of the output's type",
			       OP_TABLE_SIZE);
	return op_check_same_shape(op, error);
}

static int run_table(const struct op_call *call)
{
	look_up(call, op_input(call, 1));
	return 0;
}

const struct op_class table_class = { .check = check_table, .run = run_table };

static int check_quantize(const struct op *op, struct neutron_error *error)
{
	int ret = operand_check_8bit(op->outputs, "the output", error);

	if (!ret && !operand_is_float(op->inputs))
		ret = operand_check_8bit(op->inputs, "an input that is not float32", error);
	return ret ? ret : op_check_same_shape(op, error);
}

static int run_quantize(const struct op_call *call)
{
	const struct output_range range = range_of(call->op->outputs, OP_ACTIVATION_NONE);
	size_t elements = op_elements(call->op->outputs);
	float scale = call->op->outputs[0].scale;
	const void *input = op_input(call, 0);
	uint8_t *output = call->outputs[0];

	if (!operand_is_float(call->op->inputs)) {
		look_up(call, call->state);
		return 0;
	}
	for (size_t i = 0; i < elements; i++)
		output[i] = (uint8_t)range_round(&range, load_float(input, i) / scale);
	return 0;
}

const struct op_class quantize_class = {
	.check = check_quantize,
	.state_bytes = OP_TABLE_SIZE,
	.prepare = prepare,
	.run = run_quantize,
};

static int check_dequantize(const struct op *op, struct neutron_error *error)
{
	int ret = operand_check_8bit(op->inputs, "the input", error);

	if (ret)
		return ret;
	if (!operand_is_float(op->outputs))
		return failure(error, -ENOTSUP, "the output must be float32");
	return op_check_same_shape(op, error);
}

static int run_dequantize(const struct op_call *call)
{
	const struct encoding encoding = encoding_of(call->op->inputs);
	size_t elements = op_elements(call->op->inputs);
	float scale = call->op->inputs[0].scale;
	const uint8_t *input = op_input(call, 0);
	void *output = call->outputs[0];

	for (size_t i = 0; i < elements; i++)
		store_float(output, i, scale * (float)encoding_steps(encoding, input[i]));
	return 0;
}

const struct op_class dequantize_class = { .check = check_dequantize, .run = run_dequantize };
