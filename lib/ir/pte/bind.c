// SPDX-License-Identifier: MIT
#include "ir/pte/bind.h"

#include <string.h>

#include "base/error.h"
#include "ir/pte/draft.h"

/* A draft may move an input to a later place, to leave a gap for one that is absent. */
#define SPARE_INPUTS 2

bool pte_can_bind(const struct aten_kernel *kernel)
{
	return draft_function(kernel);
}

static void describe(struct draft *draft, uint32_t operand, int32_t index)
{
	const struct ir_tensor *tensor = &draft->call.flow->graph->tensors[index];

	draft->indices[operand] = index;
	draft->views[operand] = flow_layout(draft->call.flow, index);
	draft->tensors[operand] = (struct op_tensor){
		.type = tensor->type,
		.rank = tensor->rank,
		.data = tensor->data,
	};
	memcpy(draft->tensors[operand].shape, tensor->shape, sizeof(tensor->shape));
}

static int begin_draft(struct draft *draft, struct arena *arena, struct neutron_error *error)
{
	const struct dataflow *flow = draft->call.flow;
	const struct ir_node *node = &flow->graph->nodes[draft->call.node];
	uint32_t first = node->input_count + SPARE_INPUTS, total = first + node->output_count;

	draft->first_output = first;
	draft->tensors = arena_alloc(arena, total, sizeof(*draft->tensors));
	draft->views = arena_alloc(arena, total, sizeof(*draft->views));
	draft->indices = arena_alloc(arena, total, sizeof(*draft->indices));
	draft->arguments = arena_alloc(arena, 1, sizeof(*draft->arguments));
	if (!draft->tensors || !draft->views || !draft->indices || !draft->arguments)
		return out_of_memory(error);
	draft->op = (struct op){
		.input_count = node->input_count,
		.output_count = node->output_count,
		.inputs = draft->tensors,
		.outputs = draft->tensors + first,
	};
	for (uint32_t i = 0; i < node->input_count + node->output_count; i++) {
		uint32_t operand = i < node->input_count ? i : i + SPARE_INPUTS;

		describe(draft, operand,
			 i < node->input_count ? node->inputs[i] : node->outputs[operand - first]);
		if (draft->tensors[operand].type == NEUTRON_TYPE_UNKNOWN)
			return failure(error, -ENOTSUP, "only ExecuTorch has its tensors' type");
	}
	if (draft->id == ATEN_SPLIT)
		return 0;
	for (uint32_t i = 1; i < node->output_count; i++)
		if (flow_is_used(flow, node->outputs[i]))
			return failure(error, -ENOTSUP,
				       "only ExecuTorch computes its outputs after the first");
	draft->op.output_count = 1;
	return 0;
}

static bool is_in_order(const struct draft *draft)
{
	for (uint32_t i = 0; i < draft->op.input_count; i++)
		if (!strided_is_in_order(&draft->views[i]))
			return false;
	for (uint32_t i = 0; i < draft->op.output_count; i++)
		if (!strided_is_in_order(&draft->views[draft->first_output + i]))
			return false;
	return true;
}

static int reorder(struct draft *draft, struct arena *arena, struct neutron_error *error)
{
	struct op *op = &draft->op;
	struct aten_reordered *reordered = arena_alloc(arena, 1, sizeof(*reordered));
	struct op_tensor *inputs = arena_alloc(arena, op->input_count, sizeof(*inputs));

	if (!reordered || !inputs)
		return out_of_memory(error);
	for (uint32_t i = 0; i < op->input_count; i++) {
		inputs[i] = op->inputs[i];
		inputs[i].data = NULL;
	}
	memmove(draft->views + op->input_count, draft->views + draft->first_output,
		op->output_count * sizeof(*draft->views));
	*reordered = (struct aten_reordered){ *op, draft->views };
	reordered->inner.inputs = inputs;
	op->kind = OP_FOREIGN;
	op->parameters.foreign.class = &aten_reordered_class;
	op->parameters.foreign.arguments = reordered;
	return 0;
}

int pte_bind(const struct dataflow *flow, uint32_t node, struct arena *arena,
	     struct ir_binding *binding, struct neutron_error *error)
{
	const struct flow_node *described = &flow->nodes[node];
	struct draft draft = { .call = { flow, node }, .id = described->id };
	draft_fn *choose = draft_function(described->kernel);
	int ret;

	if (described->instruction && described->instruction->type == PTE_DELEGATE_CALL)
		return failure(error, -ENOTSUP,
			       "it is a call of another backend, which only ExecuTorch has");
	if (!choose)
		return failure(error, -ENOTSUP, "only ExecuTorch has this kernel");
	if (flow->graph->nodes[node].has_side_effects)
		return failure(error, -ENOTSUP,
			       "it uses a mutable buffer or a number that changes at run time");
	ret = begin_draft(&draft, arena, error);
	if (ret)
		return ret;
	if (!choose(&draft))
		return failure(
			error, -ENOTSUP,
			"only ExecuTorch has this kernel for these types, shapes and arguments");
	if (!is_in_order(&draft))
		ret = reorder(&draft, arena, error);
	*binding = (struct ir_binding){
		.op = draft.op,
		.inputs = draft.indices,
		.outputs = draft.indices + draft.first_output,
	};
	return ret ?: op_check(&binding->op, error);
}
