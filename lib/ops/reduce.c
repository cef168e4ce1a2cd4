// SPDX-License-Identifier: MIT
/* MEAN, SUM, REDUCE_MAX and REDUCE_MIN of 8-bit tensors. */
#include "ops/reduce.h"

#include "ops/classes.h"
#include "ops/fixed_point.h"

/* So that a sum fits 32 bits. */
#define MAX_TERMS (1u << 23)

static bool is_reduced(const struct op *op, uint32_t axis)
{
	return op->parameters.axes >> axis & 1;
}

static size_t span_of(const struct op *op, bool reduced)
{
	size_t count = 1;

	for (uint32_t axis = 0; axis < op->inputs[0].rank; axis++)
		if (is_reduced(op, axis) == reduced)
			count *= op->inputs[0].shape[axis];
	return count;
}

size_t reduce_count(const struct op *op)
{
	return span_of(op, true);
}

int reduce_check_geometry(const struct op *op, struct neutron_error *error)
{
	if (op->parameters.axes >> op->inputs[0].rank)
		return failure(error, -EINVAL, "an axis is out of range");
	return op_elements(op->outputs) == span_of(op, false) ? 0 : op_wrong_shape(error);
}

void reduce_walks(const struct op *op, struct walk *kept, struct walk *terms)
{
	const struct op_tensor *input = op->inputs;

	*kept = *terms = walk_at(0, 0);
	for (uint32_t axis = 0; axis < input->rank; axis++)
		walk_add_axis(is_reduced(op, axis) ? terms : kept, input->shape[axis],
			      operand_stride(input, axis), 0);
}

static bool is_summed(const struct op *op)
{
	return op->kind == OP_MEAN || op->kind == OP_SUM;
}

static int check(const struct op *op, struct neutron_error *error)
{
	int ret = op_check_all_8bit(op, error);

	if (ret)
		return ret;
	if (is_summed(op) && reduce_count(op) > MAX_TERMS)
		return failure(error, -ENOTSUP, "a mean or a sum may have at most %u terms",
			       MAX_TERMS);
	if (!is_summed(op) && !operand_same_quantization(op->inputs, op->outputs))
		return failure(error, -ENOTSUP,
			       "the input must have the output's scale and zero point");
	return reduce_check_geometry(op, error);
}

/* The change of scale, with a mean's division folded in. */
static struct multiplier sum_multiplier(const struct op *op)
{
	struct multiplier multiplier =
		multiplier_from((double)op->inputs[0].scale / op->outputs[0].scale);
	uint64_t count = op->kind == OP_MEAN ? reduce_count(op) : 1;
	int shift = MIN(63 - __builtin_clzll(count), 31 + multiplier.exponent);

	multiplier.mantissa = (int32_t)(((uint64_t)multiplier.mantissa << shift) / count);
	multiplier.exponent -= shift;
	return multiplier;
}

static int32_t sum_terms(struct walk *terms, const uint8_t *first, struct encoding encoding)
{
	int32_t sum = 0;

	do {
		for (size_t i = 0; i < terms->row.size; i++)
			sum += encoding_steps(encoding, first[walk_position(terms, 0, i)]);
	} while (walk_next_row(terms));
	return sum;
}

/* The byte that is largest once the bits of @order are flipped. */
static uint8_t extreme_term(struct walk *terms, const uint8_t *first, uint8_t order)
{
	uint8_t largest = 0;

	do {
		for (size_t i = 0; i < terms->row.size; i++)
			largest =
				MAX(largest, (uint8_t)(first[walk_position(terms, 0, i)] ^ order));
	} while (walk_next_row(terms));
	return largest ^ order;
}

static int run(const struct op_call *call)
{
	const struct op *op = call->op;
	const struct output_range range = range_of(op->outputs, OP_ACTIVATION_NONE);
	const struct multiplier multiplier = sum_multiplier(op);
	const struct encoding encoding = encoding_of(op->inputs);
	const uint8_t order = encoding.flip ^ (op->kind == OP_REDUCE_MAX ? 0x80 : 0x7f);
	const uint8_t *input = op_input(call, 0);
	uint8_t *output = call->outputs[0];
	struct walk kept, terms;

	reduce_walks(op, &kept, &terms);
	do {
		for (size_t i = 0; i < kept.row.size; i++) {
			const uint8_t *first = input + walk_position(&kept, 0, i);

			if (is_summed(op))
				*output++ = (uint8_t)requantize(&range, multiplier,
								sum_terms(&terms, first, encoding));
			else
				*output++ = extreme_term(&terms, first, order);
		}
	} while (walk_next_row(&kept) && !op_cancelled(call));
	return 0;
}

const struct op_class reduce_class = { .check = check, .run = run };
