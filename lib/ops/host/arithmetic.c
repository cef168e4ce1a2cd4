// SPDX-License-Identifier: MIT
/* The elementwise operators with two inputs that virt lacks: divisions, powers, plain integers. */
#include "ops/binary.h"
#include "ops/fixed_functions.h"
#include "ops/host/classes.h"
#include "ops/host/numbers.h"
#include "ops/walk.h"

/* Compute one output from the elements @a and @b of the inputs: 0 or an error. */
typedef int combine_fn(const struct op_call *call, size_t a, size_t b, size_t output);

static inline int for_each_pair(const struct op_call *call, combine_fn *combine)
{
	const struct op *op = call->op;
	struct walk walk = broadcast_walk(&op->inputs[0], &op->inputs[1], op->outputs);
	size_t done = 0;
	int ret = 0;

	do {
		for (size_t i = 0; !ret && i < walk.row.size; i++)
			ret = combine(call, walk_position(&walk, 0, i), walk_position(&walk, 1, i),
				      done++);
	} while (!ret && walk_next_row(&walk) && !op_cancelled(call));
	return ret;
}

static int check_one_type(const struct op *op, struct neutron_error *error)
{
	int ret = op_check_same_type(op, error);

	return ret ? ret : binary_check_geometry(op, error);
}

static int division_by_zero(const struct op_call *call)
{
	return failure(call->error, -EDOM, "it divides by zero");
}

static float apply_float(enum op_kind kind, float a, float b)
{
	float rest;

	switch (kind) {
	case OP_FLOOR_DIV:
		return (float)floor((double)a / b);
	case OP_FLOOR_MOD:
		rest = fmodf(a, b);
		return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
	case OP_POW:
		return powf(a, b);
	default:
		return a / b;
	}
}

static int combine_floats(const struct op_call *call, size_t a, size_t b, size_t output)
{
	enum op_activation activation = binary_activation(call->op);
	float result = apply_float(call->op->kind, load_float(op_input(call, 0), a),
				   load_float(op_input(call, 1), b));

	store_float(call->outputs[0], output,
		    clamp_float(result, activation_low(activation), activation_high(activation)));
	return 0;
}

static int run_floats(const struct op_call *call)
{
	return for_each_pair(call, combine_floats);
}

const struct op_class float_arithmetic_class = { .check = check_one_type, .run = run_floats };

static int check_integers(const struct op *op, struct neutron_error *error)
{
	bool logical = op->kind == OP_LOGICAL_AND || op->kind == OP_LOGICAL_OR;

	if (logical ? !operand_is_bool(op->inputs) : !operand_is_plain_integer(op->inputs))
		return op_wrong_type(error, op->inputs);
	return check_one_type(op, error);
}

static int64_t power(int64_t base, int64_t exponent)
{
	int64_t result = 1;

	for (; exponent; exponent /= 2, base = wrapping_multiply(base, base))
		if (exponent % 2)
			result = wrapping_multiply(result, base);
	return result;
}

/* @b is not 0. Dividing by -1 could overflow. */
static int64_t divide(enum op_kind kind, int64_t a, int64_t b)
{
	int64_t quotient = b == -1 ? wrapping_multiply(a, -1) : a / b;
	int64_t rest = b == -1 ? 0 : a % b;
	bool rounded_up = rest && (rest < 0) != (b < 0);

	if (kind == OP_FLOOR_MOD)
		return rounded_up ? rest + b : rest;
	return quotient - (kind == OP_FLOOR_DIV && rounded_up);
}

static int apply_integer(const struct op_call *call, int64_t a, int64_t b, int64_t *result)
{
	int64_t difference = wrapping_add(a, wrapping_multiply(b, -1));

	switch (call->op->kind) {
	case OP_ADD:
		*result = wrapping_add(a, b);
		return 0;
	case OP_SUB:
		*result = difference;
		return 0;
	case OP_MUL:
		*result = wrapping_multiply(a, b);
		return 0;
	case OP_SQUARED_DIFFERENCE:
		*result = wrapping_multiply(difference, difference);
		return 0;
	case OP_MAXIMUM:
	case OP_LOGICAL_OR:
		*result = MAX(a, b);
		return 0;
	case OP_MINIMUM:
	case OP_LOGICAL_AND:
		*result = MIN(a, b);
		return 0;
	case OP_POW:
		*result = power(a, MAX(b, 0));
		return b < 0 ? failure(call->error, -EDOM, "an integer's exponent is negative") : 0;
	default:
		*result = b ? divide(call->op->kind, a, b) : 0;
		return b ? 0 : division_by_zero(call);
	}
}

static int combine_integers(const struct op_call *call, size_t a, size_t b, size_t output)
{
	const enum op_activation activation = binary_activation(call->op);
	const enum neutron_type type = call->op->outputs[0].type;
	int64_t result;
	int ret = apply_integer(call, load_integer(type, op_input(call, 0), a),
				load_integer(type, op_input(call, 1), b), &result);

	if ((float)result < activation_low(activation))
		result = (int64_t)activation_low(activation);
	if ((float)result > activation_high(activation))
		result = (int64_t)activation_high(activation);
	store_integer(type, call->outputs[0], output, result);
	return ret;
}

static int run_integers(const struct op_call *call)
{
	return for_each_pair(call, combine_integers);
}

const struct op_class integer_arithmetic_class = { .check = check_integers, .run = run_integers };

static int check_quantized_division(const struct op *op, struct neutron_error *error)
{
	int ret = op_check_all_8bit(op, error);

	return ret ? ret : binary_check_geometry(op, error);
}

static void prepare_quantized_division(const struct op_prepared *prepared)
{
	const struct op *op = &prepared->op;
	const struct op_tensor *a = &op->inputs[0], *b = &op->inputs[1];

	*(struct binary *)prepared->state = (struct binary){
		.encoding = { encoding_of(a), encoding_of(b) },
		.output = multiplier_from(a->scale / (b->scale * op->outputs[0].scale)),
		.range = range_of(op->outputs, binary_activation(op)),
	};
}

/* The dividend, scaled up to fill 32 bits, times the divisor's reciprocal. */
static int divide_quantized(const struct op_call *call, size_t a, size_t b, size_t output)
{
	const struct binary *binary = call->state;
	int32_t dividend =
		encoding_steps(binary->encoding[0], ((const uint8_t *)op_input(call, 0))[a]);
	int32_t divisor =
		encoding_steps(binary->encoding[1], ((const uint8_t *)op_input(call, 1))[b]);
	int32_t reciprocal, quotient;
	int headroom, zeros, shift;

	if (!divisor)
		return division_by_zero(call);
	if (divisor < 0) {
		dividend = -dividend;
		divisor = -divisor;
	}
	headroom = __builtin_clrsb(dividend);
	zeros = __builtin_clz(divisor);
	reciprocal =
		fixed_reciprocal_of_one_plus((int32_t)((uint32_t)divisor << zeros & INT32_MAX));
	quotient = fixed_multiply(fixed_multiply(saturating_shift(dividend, headroom), reciprocal),
				  binary->output.mantissa);
	shift = headroom + 31 - zeros - binary->output.exponent;
	quotient = shift < 0 ? saturating_shift(quotient, -shift) :
			       rounding_shift(quotient, MIN(shift, 62));
	((uint8_t *)call->outputs[0])[output] =
		(uint8_t)range_clamp(&binary->range, (int64_t)quotient + binary->range.zero_point);
	return 0;
}

static int run_quantized_division(const struct op_call *call)
{
	return for_each_pair(call, divide_quantized);
}

const struct op_class quantized_division_class = {
	.check = check_quantized_division,
	.state_bytes = sizeof(struct binary),
	.prepare = prepare_quantized_division,
	.run = run_quantized_division,
};

/* The bits of precision that quantised values gain before they are compared. */
#define COMPARISON_HEADROOM 8

/* The real value of each byte of each input, in fixed point. */
struct comparison {
	int32_t values[2][OP_TABLE_SIZE];
};

static bool compares_quantized(const struct op *op)
{
	return operand_is_8bit(op->inputs) &&
	       (op->inputs[0].scale != 0 || op->inputs[1].scale != 0);
}

static int check_comparison(const struct op *op, struct neutron_error *error)
{
	int ret = 0;

	if (!operand_is_float(op->inputs) && !operand_is_integer(op->inputs))
		return op_wrong_type(error, op->inputs);
	if (op->inputs[1].type != op->inputs[0].type || !operand_is_bool(op->outputs))
		return failure(error, -ENOTSUP,
			       "the inputs must have one type, and the output must be bool");
	if (!operand_is_8bit(op->inputs) &&
	    !operand_same_quantization(&op->inputs[0], &op->inputs[1]))
		return failure(error, -ENOTSUP,
			       "only 8-bit inputs may differ in scale or zero point");
	for (uint32_t i = 0; !ret && compares_quantized(op) && i < 2; i++)
		ret = operand_check_8bit(&op->inputs[i], "the input", error);
	return ret ? ret : binary_check_geometry(op, error);
}

static void prepare_comparison(const struct op_prepared *prepared)
{
	struct comparison *comparison = prepared->state;

	for (uint32_t i = 0; compares_quantized(&prepared->op) && i < 2; i++) {
		const struct op_tensor *input = &prepared->op.inputs[i];
		struct multiplier multiplier = multiplier_from(input->scale);

		for (int byte = 0; byte < OP_TABLE_SIZE; byte++)
			comparison->values[i][byte] = multiplier_apply(
				multiplier, encoding_steps(encoding_of(input), byte) *
						    (1 << COMPARISON_HEADROOM));
	}
}

static int64_t comparison_key(const struct op_call *call, uint32_t input, size_t index)
{
	const struct comparison *comparison = call->state;
	const uint8_t *data = op_input(call, input);

	if (compares_quantized(call->op))
		return comparison->values[input][data[index]];
	return load_key(call->op->inputs[0].type, data, index);
}

static bool holds(enum op_kind kind, int64_t a, int64_t b)
{
	switch (kind) {
	case OP_EQUAL:
		return a == b;
	case OP_LESS:
		return a < b;
	case OP_LESS_EQUAL:
		return a <= b;
	case OP_GREATER:
		return a > b;
	case OP_GREATER_EQUAL:
		return a >= b;
	default:
		return a != b;
	}
}

static int compare(const struct op_call *call, size_t a, size_t b, size_t output)
{
	const enum op_kind kind = call->op->kind;
	uint8_t *results = call->outputs[0];

	if (operand_is_float(call->op->inputs) &&
	    isunordered(load_float(op_input(call, 0), a), load_float(op_input(call, 1), b)))
		results[output] = kind == OP_NOT_EQUAL;
	else
		results[output] =
			holds(kind, comparison_key(call, 0, a), comparison_key(call, 1, b));
	return 0;
}

static int run_comparison(const struct op_call *call)
{
	return for_each_pair(call, compare);
}

const struct op_class comparison_class = {
	.check = check_comparison,
	.state_bytes = sizeof(struct comparison),
	.prepare = prepare_comparison,
	.run = run_comparison,
};
