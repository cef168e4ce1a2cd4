// SPDX-License-Identifier: MIT
/*
 * Computing in advance what export leaves to be computed on every run: the numbers of an expression
 * such as x + 3, and the indices into which it turns a reflection padding.
 */
#include "base/error.h"
#include "compiler/pte/cluster.h"
#include "ir/pte/bind.h"

#define MAX_ELEMENTS (1 << 16)
#define MAX_INPUTS FORMULA_MAX_OPERANDS
/* Of a whole method. What is left after that stays on the host. */
#define MAX_WORK (1 << 24)

struct ir_tensor analysis_constant(const struct analysis *analysis, int32_t tensor)
{
	struct ir_tensor constant = analysis->flow->graph->tensors[tensor];

	constant.data = constant.data ?: analysis->folded[tensor];
	return constant;
}

static bool is_worth_folding(const struct analysis *analysis, const struct ir_node *node)
{
	const struct ir_tensor *result = ir_output(analysis->flow->graph, node, 0);

	if (node->output_count != 1 || node->input_count > MAX_INPUTS)
		return false;
	for (uint32_t i = 0; i < node->input_count; i++) {
		struct ir_tensor input = analysis_constant(analysis, node->inputs[i]);

		if (!input.data || ir_tensor_elements(&input) > MAX_ELEMENTS)
			return false;
	}
	return ir_tensor_elements(result) == 1 ||
	       (result->rank == 1 && result->shape[0] <= MAX_ELEMENTS &&
		(result->type == NEUTRON_TYPE_INT64 || result->type == NEUTRON_TYPE_INT32 ||
		 result->type == NEUTRON_TYPE_BOOL));
}

static int fold(const struct analysis *analysis, uint32_t node, struct arena *arena, uint64_t *work)
{
	const void *inputs[MAX_INPUTS] = { 0 };
	struct ir_binding binding;
	void *result;
	int ret = pte_bind(analysis->flow, node, arena, &binding, NULL);

	if (ret)
		return ret;
	*work += op_work(&binding.op);
	if (*work > MAX_WORK)
		return -E2BIG;
	result = ir_alloc(analysis->flow->graph, op_bytes(binding.op.outputs) + 1, 1);
	if (!result)
		return -ENOMEM;
	for (uint32_t i = 0; i < binding.op.input_count; i++)
		if (binding.inputs[i] != IR_NONE)
			inputs[i] = analysis_constant(analysis, binding.inputs[i]).data;
	ret = op_evaluate(&binding.op, inputs, &result, NULL);
	if (!ret)
		analysis->folded[binding.outputs[0]] = result;
	return ret;
}

int constants_fold(const struct analysis *analysis, struct neutron_error *error)
{
	const struct ir_graph *graph = analysis->flow->graph;
	uint64_t work = 0;

	for (uint32_t n = 0; n < graph->node_count && work <= MAX_WORK; n++) {
		struct arena arena = { 0 };
		int ret = 0;

		if (is_worth_folding(analysis, &graph->nodes[n]))
			ret = fold(analysis, n, &arena, &work);
		arena_release(&arena);
		if (ret == -ENOMEM)
			return out_of_memory(error);
	}
	return 0;
}
