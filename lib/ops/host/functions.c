// SPDX-License-Identifier: MIT
/* The elementwise operators with one input that virt lacks. */
#include <math.h>

#include "ops/host/classes.h"
#include "ops/host/numbers.h"
#include "ops/unary.h"

static float apply_float(const struct op *op, float x)
{
	switch (op->kind) {
	case OP_CEIL:
		return ceilf(x);
	case OP_COS:
		return cosf(x);
	case OP_ELU:
		return x < 0 ? expm1f(x) : x;
	case OP_FLOOR:
		return floorf(x);
	case OP_ROUND:
		/* The sum turns -0 into the reference kernel's +0. */
		return nearbyintf(x) + 0.0f;
	case OP_SIGN:
		return (float)((x > 0) - (x < 0));
	case OP_SIN:
		return sinf(x);
	case OP_SQRT:
		return sqrtf(x);
	case OP_SQUARE:
		return x * x;
	default:
		return -x;
	}
}

static void prepare(const struct op_prepared *prepared)
{
	if (!operand_is_float(prepared->op.inputs))
		unary_tabulate_curve(&prepared->op, apply_float, prepared->state);
}

static int run(const struct op_call *call)
{
	return unary_run(call, apply_float);
}

const struct op_class function_class = {
	.check = unary_check,
	.state_bytes = OP_TABLE_SIZE,
	.prepare = prepare,
	.run = run,
};

static int check_integer(const struct op *op, struct neutron_error *error)
{
	int ret = op_check_same_type(op, error);

	if (op->kind == OP_LOGICAL_NOT ? !operand_is_bool(op->inputs) :
					 !operand_is_plain_integer(op->inputs))
		return op_wrong_type(error, op->inputs);
	return ret ? ret : op_check_same_shape(op, error);
}

static int64_t apply_integer(enum op_kind kind, int64_t x)
{
	switch (kind) {
	case OP_ABS:
		return wrapping_multiply(x, x < 0 ? -1 : 1);
	case OP_LOGICAL_NOT:
		return !x;
	case OP_SIGN:
		return (x > 0) - (x < 0);
	case OP_SQUARE:
		return wrapping_multiply(x, x);
	default:
		return wrapping_multiply(x, -1);
	}
}

static int run_integer(const struct op_call *call)
{
	const enum neutron_type type = call->op->inputs[0].type;
	size_t elements = op_elements(call->op->inputs);

	for (size_t i = 0; i < elements; i++)
		store_integer(
			type, call->outputs[0], i,
			apply_integer(call->op->kind, load_integer(type, op_input(call, 0), i)));
	return 0;
}

const struct op_class integer_function_class = { .check = check_integer, .run = run_integer };
