// SPDX-License-Identifier: MIT
/* Sums, products and extremes that virt lacks: along axes, running along one, and across tensors. */
#include <math.h>

#include "ops/fixed_point.h"
#include "ops/host/classes.h"
#include "ops/host/numbers.h"
#include "ops/reduce.h"

/* Only the member for the operator's type counts. */
struct total {
	float real;
	int64_t integer;
};

static int check_number_type(const struct op *op, struct neutron_error *error)
{
	if (!operand_is_float(op->inputs) && !operand_is_plain_integer(op->inputs))
		return op_wrong_type(error, op->inputs);
	return op_check_same_type(op, error);
}

static struct total total_of_nothing(enum op_kind kind)
{
	switch (kind) {
	case OP_REDUCE_MAX:
		return (struct total){ -INFINITY, INT64_MIN };
	case OP_REDUCE_MIN:
		return (struct total){ INFINITY, INT64_MAX };
	case OP_REDUCE_PROD:
	case OP_REDUCE_ALL:
		return (struct total){ 1, 1 };
	default:
		return (struct total){ 0, 0 };
	}
}

static inline void total_add(struct total *total, const struct op *op, const void *data,
			     size_t index)
{
	bool is_float = operand_is_float(op->inputs);
	float real = is_float ? load_float(data, index) : 0;
	int64_t integer = is_float ? 0 : load_integer(op->inputs[0].type, data, index);

	switch (op->kind) {
	case OP_REDUCE_MAX:
	case OP_REDUCE_ANY:
		*total = (struct total){ MAX(real, total->real), MAX(integer, total->integer) };
		break;
	case OP_REDUCE_MIN:
	case OP_REDUCE_ALL:
		*total = (struct total){ MIN(real, total->real), MIN(integer, total->integer) };
		break;
	case OP_REDUCE_PROD:
		*total = (struct total){ total->real * real,
					 wrapping_multiply(total->integer, integer) };
		break;
	default:
		*total =
			(struct total){ total->real + real, wrapping_add(total->integer, integer) };
	}
}

static void total_store(const struct op_call *call, size_t index, struct total total)
{
	if (operand_is_float(call->op->outputs))
		store_float(call->outputs[0], index, total.real);
	else
		store_integer(call->op->outputs[0].type, call->outputs[0], index, total.integer);
}

static int check_reduce(const struct op *op, struct neutron_error *error)
{
	bool extreme = op->kind == OP_REDUCE_MAX || op->kind == OP_REDUCE_MIN;
	int ret;

	if (op->kind != OP_REDUCE_ANY && op->kind != OP_REDUCE_ALL)
		ret = check_number_type(op, error);
	else if (!operand_is_bool(op->inputs))
		ret = op_wrong_type(error, op->inputs);
	else
		ret = op_check_same_type(op, error);
	if (!ret && !op_elements(op->inputs) && (extreme || op->kind == OP_MEAN))
		return failure(error, -ENOTSUP, "a tensor is empty");
	return ret ? ret : reduce_check_geometry(op, error);
}

/* The result for the terms from element @first. */
typedef struct total reduce_fn(const struct op_call *call, struct walk *terms, size_t first);

static int reduce_each(const struct op_call *call, reduce_fn *reduce)
{
	struct walk kept, terms;
	size_t done = 0;

	reduce_walks(call->op, &kept, &terms);
	do {
		for (size_t i = 0; i < kept.row.size; i++)
			total_store(call, done++, reduce(call, &terms, walk_position(&kept, 0, i)));
	} while (walk_next_row(&kept) && !op_cancelled(call));
	return 0;
}

static struct total reduce_numbers(const struct op_call *call, struct walk *terms, size_t first)
{
	struct total total = total_of_nothing(call->op->kind);
	int64_t count = (int64_t)reduce_count(call->op);

	if (!count)
		return total;
	do {
		for (size_t i = 0; i < terms->row.size; i++)
			total_add(&total, call->op, op_input(call, 0),
				  first + walk_position(terms, 0, i));
	} while (walk_next_row(terms));

	if (call->op->kind == OP_MEAN)
		return (struct total){ total.real / (float)count, total.integer / count };
	return total;
}

static int run_reduce(const struct op_call *call)
{
	return reduce_each(call, reduce_numbers);
}

const struct op_class number_reduce_class = { .check = check_reduce,
					      .run = run_reduce,
					      .takes_empty = true };

static int check_quantized_product(const struct op *op, struct neutron_error *error)
{
	int ret = op_check_all_8bit(op, error);

	return ret ? ret : reduce_check_geometry(op, error);
}

/* Each factor brings an equal share of the change of scale, so that the product stays small. */
static void prepare_quantized_product(const struct op_prepared *prepared)
{
	const struct op *op = &prepared->op;
	double share = pow(op->outputs[0].scale, 1.0 / (double)reduce_count(op));

	*(struct multiplier *)prepared->state = multiplier_from(op->inputs[0].scale / share);
}

/* For a value of 48 bits the reference kernels keep 16 bits of the mantissa, and round once. */
static int32_t rescale_wide(struct multiplier multiplier, int64_t value)
{
	int64_t mantissa = MIN(rounding_shift(multiplier.mantissa, 16), INT16_MAX);
	int shift = MAX(15 - multiplier.exponent, 1);

	return (int32_t)((value * mantissa + ((int64_t)1 << (shift - 1))) >> shift);
}

static struct total multiply_quantized(const struct op_call *call, struct walk *terms, size_t first)
{
	const struct multiplier multiplier = *(const struct multiplier *)call->state;
	const struct output_range range = range_of(call->op->outputs, OP_ACTIVATION_NONE);
	const struct encoding encoding = encoding_of(call->op->inputs);
	const uint8_t *input = (const uint8_t *)op_input(call, 0) + first;
	bool started = false;
	int64_t product = 0;

	do {
		for (size_t i = 0; i < terms->row.size; i++, started = true) {
			int32_t factor =
				encoding_steps(encoding, input[walk_position(terms, 0, i)]);

			product = started ? rescale_wide(multiplier, product * factor) : factor;
		}
	} while (walk_next_row(terms));
	return (struct total){ .integer = range_clamp(&range,
						      (int64_t)rescale_wide(multiplier, product) +
							      range.zero_point) };
}

static int run_quantized_product(const struct op_call *call)
{
	return reduce_each(call, multiply_quantized);
}

const struct op_class quantized_product_class = {
	.check = check_quantized_product,
	.state_bytes = sizeof(struct multiplier),
	.prepare = prepare_quantized_product,
	.run = run_quantized_product,
};

static int check_cumsum(const struct op *op, struct neutron_error *error)
{
	int ret = check_number_type(op, error);

	if (ret)
		return ret;
	if (op->parameters.cumsum.axis >= op->inputs[0].rank)
		return op_wrong_axis(error);
	if (op->parameters.cumsum.exclusive > 1 || op->parameters.cumsum.reverse > 1)
		return op_wrong_flag(error);
	return op_check_same_shape(op, error);
}

static int run_cumsum(const struct op_call *call)
{
	const struct op *op = call->op;
	size_t size = op->inputs[0].shape[op->parameters.cumsum.axis];
	size_t stride = operand_stride(op->inputs, op->parameters.cumsum.axis);
	size_t lanes = op_elements(op->inputs) / size;

	for (size_t lane = 0; lane < lanes && !op_cancelled(call); lane++) {
		size_t first = lane / stride * stride * size + lane % stride;
		struct total total = total_of_nothing(op->kind);

		for (size_t i = 0; i < size; i++) {
			size_t index =
				first + (op->parameters.cumsum.reverse ? size - 1 - i : i) * stride;
			const struct total before = total;

			total_add(&total, op, op_input(call, 0), index);
			total_store(call, index, op->parameters.cumsum.exclusive ? before : total);
		}
	}
	return 0;
}

const struct op_class cumsum_class = { .check = check_cumsum, .run = run_cumsum };

static int check_add_n(const struct op *op, struct neutron_error *error)
{
	for (uint32_t i = 0; i < op->input_count; i++)
		if (!operand_same_shape(&op->inputs[i], op->outputs))
			return op_wrong_shape(error);
	return check_number_type(op, error);
}

static uint64_t add_n_work(const struct op *op)
{
	return MIN(op->input_count, INT32_MAX);
}

static int run_add_n(const struct op_call *call)
{
	size_t elements = op_elements(call->op->outputs);

	for (size_t index = 0; index < elements && !op_cancelled(call); index++) {
		struct total total = total_of_nothing(OP_ADD_N);

		for (uint32_t i = 0; i < call->op->input_count; i++)
			total_add(&total, call->op, op_input(call, i), index);
		total_store(call, index, total);
	}
	return 0;
}

const struct op_class add_n_class = { .check = check_add_n, .work = add_n_work, .run = run_add_n };
