// SPDX-License-Identifier: MIT
#include "compiler/lower.h"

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

int lower_node(const struct ir_graph *graph, const struct ir_node *node,
	       struct lowered_node *lowered, struct neutron_error *error)
{
	struct ir_binding binding;
	struct arena arena = { 0 };
	int ret = ir_bind(graph, node, &arena, &binding, error);

	ret = ret ?: isa_from_op(&binding.op, &lowered->instruction, error);
	if (!ret)
		list_inputs(&binding, lowered);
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
