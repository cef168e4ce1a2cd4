// SPDX-License-Identifier: MIT
#include "ops/softmax.h"

#include "ops/classes.h"
#include "ops/simd/fast.h"

/* The elements of one distribution. */
struct lane {
	size_t first, stride, size;
};

int softmax_check_scale(const struct op_tensor *input, float beta, struct neutron_error *error)
{
	int ret = operand_check_8bit(input, "the input", error);

	if (!ret && (double)beta * input->scale * FIXED_EXP_ONE <= 1)
		return failure(error, -ENOTSUP, "the input's scale is too small");
	return ret;
}

/* The output always spans its type from 0 to 1. LiteRT checks that only from int8 to int8. */
static int check_quantized(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *output = op->outputs;
	int ret = softmax_check_scale(op->inputs, op->parameters.softmax.beta, error);

	if (ret)
		return ret;
	if (!operand_is_8bit(output) && output->type != NEUTRON_TYPE_INT16)
		return failure(error, -ENOTSUP, "the output must be int8, uint8 or int16");
	if (output->type == NEUTRON_TYPE_INT8 &&
	    (output->zero_point != INT8_MIN || !(fabsf(output->scale * 256 - 1) <= 0.001f)))
		return failure(error, -ENOTSUP,
			       "the output must have scale 1/256 and zero point -128");
	return 0;
}

static int check(const struct op *op, struct neutron_error *error)
{
	float beta = op->parameters.softmax.beta;
	int ret;

	if (op->parameters.softmax.axis >= op->outputs[0].rank)
		return op_wrong_axis(error);
	if (!isfinite(beta) || beta <= 0)
		return failure(error, -ENOTSUP, "beta must be positive");

	ret = operand_is_float(op->inputs) ? op_check_same_type(op, error) :
					     check_quantized(op, error);
	return ret ? ret : op_check_same_shape(op, error);
}

void softmax_tabulate(const struct op_tensor *input, float beta, struct softmax *softmax)
{
	struct multiplier multiplier = multiplier_from((double)beta * input->scale * FIXED_EXP_ONE);

	softmax->multiplier = multiplier;
	softmax->radius = ((1 << FIXED_EXP_BITS) - 1) * FIXED_EXP_ONE >> multiplier.exponent;
	for (int32_t distance = 0; distance < OP_TABLE_SIZE; distance++)
		softmax->exponentials[distance] =
			distance > softmax->radius ?
				0 :
				fixed_exp_negative(multiplier_apply(multiplier, -distance));
}

static void prepare(const struct op_prepared *prepared)
{
	const struct op *op = &prepared->op;

	if (!operand_is_float(op->inputs))
		softmax_tabulate(op->inputs, op->parameters.softmax.beta, prepared->state);
}

static void softmax_quantized(const struct op_call *call, const struct lane *lane)
{
	const int32_t *table = ((const struct softmax *)call->state)->exponentials;
	const struct encoding encoding = encoding_of(call->op->inputs);
	const enum neutron_type type = call->op->outputs[0].type;
	const int bits = type == NEUTRON_TYPE_INT16 ? 16 : 8;
	const int32_t lowest = type == NEUTRON_TYPE_UINT8 ? 0 : -(1 << (bits - 1));
	const size_t stride = lane->stride, end = lane->first + lane->size * stride;
	const uint8_t *input = op_input(call, 0);
	uint8_t *output = call->outputs[0];
	int32_t largest = INT8_MIN, reciprocal;
	uint64_t sum = 0;
	int top_bit;

	for (size_t i = lane->first; i < end; i += stride)
		largest = MAX(largest, encoding_value(encoding, input[i]));
	for (size_t i = lane->first; i < end; i += stride)
		sum += rounding_shift(table[(uint8_t)(largest - input[i])], SOFTMAX_SUM_BITS);

	/* The largest input alone adds 1, unless it changed since it was read. */
	sum = MAX(sum, 1u << (31 - SOFTMAX_SUM_BITS));
	top_bit = 63 - __builtin_clzll(sum);
	reciprocal =
		fixed_reciprocal_of_one_plus((int32_t)(sum << (63 - top_bit) >> 32 & INT32_MAX));

	for (size_t i = lane->first; i < end; i += stride) {
		int32_t share = fixed_multiply(reciprocal, table[(uint8_t)(largest - input[i])]);
		int32_t steps = rounding_shift(share, top_bit + SOFTMAX_SUM_BITS - bits);
		int16_t value = (int16_t)(MIN(steps, (1 << bits) - 1) + lowest);

		if (bits == 8)
			output[i] = (uint8_t)value;
		else
			memcpy(output + i * sizeof(value), &value, sizeof(value));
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

/* The vector loop takes many short distributions at once, along the last axis, from 8 bits to 8. */
static bool has_columns(const struct op *op, const struct fast_simd *fast)
{
	size_t size = op->inputs[0].shape[op->parameters.softmax.axis];

	return fast && fast->rows && operand_is_8bit(op->outputs) &&
	       operand_stride(op->inputs, op->parameters.softmax.axis) == 1 &&
	       size <= COLUMN_MAX_SIZE && op_elements(op->inputs) / size >= COLUMN_MIN_ROWS;
}

static void measure(struct op_prepared *prepared)
{
	const struct op *op = &prepared->op;

	if (has_columns(op, prepared->fast))
		prepared->scratch_bytes = op->inputs[0].shape[op->parameters.softmax.axis] *
					  (COLUMN_LANES + ROW_LANES * sizeof(int32_t));
}

static void run_columns(const struct op_call *call, size_t size, size_t rows)
{
	const uint8_t *input = op_input(call, 0);
	uint8_t *output = call->outputs[0];
	struct softmax_columns softmax = {
		.columns = (uint8_t *)call->scratch + size * ROW_LANES * sizeof(int32_t),
		.size = size,
		.input_flip = encoding_of(call->op->inputs).flip,
		.output_flip = encoding_of(call->op->outputs).flip,
		.exponentials = ((const struct softmax *)call->state)->exponentials,
		.scratch = call->scratch,
	};

	for (size_t first = 0; first < rows && !op_cancelled(call); first += COLUMN_LANES) {
		size_t count = MIN(rows - first, COLUMN_LANES);

		softmax.lanes = lanes_for(count);
		columns_from_rows(softmax.columns, input + first * size, count, size);
		call->fast->rows->softmax(&softmax);
		columns_to_rows(output + first * size, softmax.columns, count, size);
	}
}

static int run(const struct op_call *call)
{
	const struct op_tensor *input = call->op->inputs;
	uint32_t axis = call->op->parameters.softmax.axis;
	struct lane lane = { .stride = operand_stride(input, axis), .size = input->shape[axis] };
	size_t lanes = op_elements(input) / lane.size;

	if (has_columns(call->op, call->fast)) {
		run_columns(call, lane.size, lanes);
		return 0;
	}
	for (size_t i = 0; i < lanes && !op_cancelled(call); i++) {
		lane.first = i / lane.stride * lane.stride * lane.size + i % lane.stride;
		if (operand_is_float(input))
			softmax_float(&lane, call->op->parameters.softmax.beta, op_input(call, 0),
				      call->outputs[0]);
		else
			softmax_quantized(call, &lane);
	}
	return 0;
}

const struct op_class softmax_class = {
	.check = check,
	.state_bytes = sizeof(struct softmax),
	.measure = measure,
	.prepare = prepare,
	.run = run,
};
