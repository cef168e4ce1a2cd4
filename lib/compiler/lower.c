// SPDX-License-Identifier: MIT
#include "compiler/lower.h"

#include <errno.h>

#include "base/util.h"
#include "ir/bind.h"

/* The rest of the microcode is its header. */
#define INSTRUCTION_BYTES (ISA_MAX_MICROCODE_BYTES - (64u << 10))

static void list_inputs(const struct ir_binding *binding, struct lowered_node *lowered)
{
	const struct op *op = &binding->op;

	for (uint32_t i = 0; i < ISA_MAX_OPERANDS; i++)
		lowered->inputs[i] = (struct lowered_input){ .tensor = IR_NONE };
	for (uint32_t i = 0; i < op->input_count; i++) {
		const struct op_tensor *input = &op->inputs[i];

		lowered->inputs[i] =
			(struct lowered_input){ binding->inputs[i], input->data, op_bytes(input) };
		if (i == OP_FILTER && input->channels.count)
			lowered->inputs[ISA_FILTER_SCALES] =
				(struct lowered_input){ IR_NONE, input->channels.scales,
							input->channels.count * sizeof(float) };
	}
}

static bool can_tabulate(const struct op *op)
{
	return op_table_input(op) >= 0 && op_bytes(op->outputs) == op_elements(op->outputs);
}

int lower_check_table(const struct ir_graph *graph, const struct ir_node *node)
{
	struct ir_binding binding;
	struct arena arena = { 0 };
	int ret = ir_bind(graph, node, &arena, &binding, NULL);

	if (!ret && !can_tabulate(&binding.op))
		ret = -ENOTSUP;
	arena_release(&arena);
	return ret;
}

static int lower_operator(const struct ir_binding *binding, struct lowered_node *lowered,
			  struct neutron_error *error)
{
	int ret = isa_from_op(&binding->op, &lowered->instruction, error);

	if (!ret)
		list_inputs(binding, lowered);
	return ret;
}

static int lower_to_table(const struct ir_binding *function, struct lowered_node *lowered,
			  struct neutron_error *error)
{
	const struct op *op = &function->op;
	int varying = op_table_input(op);
	struct op_tensor inputs[] = {
		op->inputs[varying],
		{ .type = op->outputs->type,
		  .rank = 1,
		  .shape = { OP_TABLE_SIZE },
		  .data = lowered->table },
	};
	struct ir_binding lookup = {
		.op = { .kind = OP_TABLE,
			.input_count = 2,
			.inputs = inputs,
			.output_count = 1,
			.outputs = op->outputs },
		.inputs = (int32_t[]){ function->inputs[varying], IR_NONE },
	};

	/* A constant of one element may have given the result more axes. */
	inputs[0].rank = op->outputs->rank;
	memcpy(inputs[0].shape, op->outputs->shape, sizeof(inputs[0].shape));
	return op_tabulate(op, lowered->table, error) ?: lower_operator(&lookup, lowered, error);
}

int lower_node(const struct ir_graph *graph, const struct ir_node *node,
	       struct lowered_node *lowered, struct neutron_error *error)
{
	struct ir_binding binding;
	struct arena arena = { 0 };
	int ret = ir_bind(graph, node, &arena, &binding, error);

	if (!ret && !isa_has_kind(binding.op.kind) && can_tabulate(&binding.op))
		ret = lower_to_table(&binding, lowered, error);
	else if (!ret)
		ret = lower_operator(&binding, lowered, error);
	arena_release(&arena);
	return ret;
}

int lower_share(const struct ir_graph *graph, const struct ir_node *node, uint64_t *share,
		struct neutron_error *error)
{
	struct isa_encoder encoder = { 0 };
	struct lowered_node lowered;
	int ret = lower_node(graph, node, &lowered, error);

	ret = ret ?: isa_encoder_add(&encoder, &lowered.instruction, error);
	if (!ret) {
		*share = MAX(isa_work(&lowered.instruction),
			     LOWER_WHOLE_PROGRAM / ISA_MAX_INSTRUCTIONS);
		*share = MAX(*share, encoder.size * (LOWER_WHOLE_PROGRAM / INSTRUCTION_BYTES + 1));
	}
	isa_encoder_release(&encoder);
	return ret;
}
