// SPDX-License-Identifier: MIT
/* Products of matrices whose result has 32 bits: of float32, or of int8 summed as int32. */
#include "ops/host/classes.h"
#include "ops/matmul.h"

static int check(const struct op *op, struct neutron_error *error)
{
	int ret = 0;

	if (operand_is_float(op->inputs))
		ret = op_check_same_type(op, error);
	else if (op->inputs[0].type != NEUTRON_TYPE_INT8 || op->inputs[1].type != NEUTRON_TYPE_INT8)
		ret = failure(error, -ENOTSUP, "an int32 output needs int8 inputs");
	return ret ? ret : matmul_check_geometry(op, error);
}

/* The row that starts at element @x of the first input, by the column at @y of the second. */
static void store_product(const struct op_call *call, const struct matmul *matmul, size_t x,
			  size_t y, size_t index)
{
	const int8_t *first = op_input(call, 0), *second = op_input(call, 1);
	uint32_t total = 0;
	float sum = 0;

	if (operand_is_float(call->op->inputs)) {
		for (size_t i = 0; i < matmul->terms; i++)
			sum += load_float(first, x + i * matmul->a_term_stride) *
			       load_float(second, y + i * matmul->b_term_stride);
		store_float(call->outputs[0], index, sum);
		return;
	}
	/* The reference kernel ignores the scales and zero points here. */
	for (size_t i = 0; i < matmul->terms; i++)
		total += (uint32_t)(first[x + i * matmul->a_term_stride] *
				    second[y + i * matmul->b_term_stride]);
	store_u32((uint8_t *)call->outputs[0] + 4 * index, total);
}

/* The last three count matrices. */
static void multiply(const struct op_call *call, const struct matmul *matmul, size_t a, size_t b,
		     size_t product)
{
	size_t first = a * matmul->rows * matmul->terms,
	       second = b * matmul->terms * matmul->columns;
	size_t done = product * matmul->rows * matmul->columns;

	for (size_t row = 0; row < matmul->rows && !op_cancelled(call); row++)
		for (size_t column = 0; column < matmul->columns; column++)
			store_product(call, matmul, first + row * matmul->row_stride,
				      second + column * matmul->column_stride, done++);
}

static int run(const struct op_call *call)
{
	const struct matmul matmul = matmul_geometry(call->op);
	struct walk walk = matmul_walk(call->op);
	size_t done = 0;

	do {
		for (size_t i = 0; i < walk.row.size; i++)
			multiply(call, &matmul, walk_position(&walk, 0, i),
				 walk_position(&walk, 1, i), done++);
	} while (walk_next_row(&walk));
	return 0;
}

const struct op_class wide_matmul_class = { .check = check, .work = matmul_work, .run = run };
