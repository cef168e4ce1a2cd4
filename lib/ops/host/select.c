// SPDX-License-Identifier: MIT
/* SELECT and SELECT_V2, which copy elements of any type. */
#include "ops/host/classes.h"
#include "ops/host/numbers.h"
#include "ops/walk.h"

/* SELECT aligns a condition's one axis with the first of the others, and not with their last. */
static struct op_tensor condition_of(const struct op *op)
{
	struct op_tensor condition = op->inputs[0];

	while (op->kind == OP_SELECT && condition.rank < op->outputs[0].rank)
		condition.shape[condition.rank++] = 1;
	return condition;
}

static int check(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor inputs[] = { condition_of(op), op->inputs[1], op->inputs[2] };

	if (!operand_is_bool(op->inputs))
		return failure(error, -ENOTSUP, "the condition must be bool");
	if (inputs[1].type != op->outputs[0].type || inputs[2].type != op->outputs[0].type)
		return op_differing_types(error);
	if (op_elements(op->outputs) == 1 && op_elements(&inputs[0]) == 1 &&
	    op_elements(&inputs[1]) == 1 && op_elements(&inputs[2]) == 1)
		return 0;
	return broadcast_check(inputs, ARRAY_SIZE(inputs), op->outputs, error);
}

/* Copy an input's elements to where the condition is @wanted. */
static void choose(const struct op_call *call, uint32_t input, bool wanted)
{
	const struct op_tensor condition = condition_of(call->op);
	struct walk walk = broadcast_walk(&condition, &call->op->inputs[input], call->op->outputs);
	size_t size = neutron_type_size(call->op->outputs[0].type);
	const uint8_t *conditions = op_input(call, 0), *from = op_input(call, input);
	uint8_t *to = call->outputs[0];

	do {
		for (size_t i = 0; i < walk.row.size; i++, to += size)
			if (!!conditions[walk_position(&walk, 0, i)] == wanted)
				memcpy(to, from + walk_position(&walk, 1, i) * size, size);
	} while (walk_next_row(&walk) && !op_cancelled(call));
}

static int run(const struct op_call *call)
{
	choose(call, 1, true);
	choose(call, 2, false);
	return 0;
}

const struct op_class select_class = { .check = check, .run = run };
