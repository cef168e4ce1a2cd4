// SPDX-License-Identifier: MIT
#include "ir/fold.h"

#include "base/error.h"
#include "ir/bind.h"
#include "base/element.h"
#include "ir/rules/rules.h"

bool ir_infer_shapes(struct ir_graph *graph, const struct ir_node *node)
{
	struct resolution r = { .graph = graph, .node = node, .revisable = graph->tensors };

	return !resolve(&r);
}

static bool inputs_are_constant(const struct ir_graph *graph, const struct ir_node *node)
{
	for (uint32_t i = 0; i < node->input_count; i++)
		if (ir_input(graph, node, i) && !ir_input(graph, node, i)->data)
			return false;
	return true;
}

/* LiteRT adds up the steps in the output's own type. */
static bool count_up(const struct ir_graph *graph, const struct ir_node *node, void *data)
{
	const struct ir_tensor *start = ir_input(graph, node, 0), *step = ir_input(graph, node, 2);
	const struct ir_tensor *output = ir_output(graph, node, 0);
	double value = element_load(start->type, start->data, 0);

	for (size_t i = 0; i < ir_tensor_elements(output); i++) {
		if (!element_store(output->type, data, i, value))
			return false;
		value = element_load(output->type, data, i) +
			element_load(step->type, step->data, 0);
	}
	return true;
}

/* The operators that lib/ops has no need of. @data is zeroed. */
static bool evaluate_here(const struct ir_graph *graph, const struct ir_node *node, void *data)
{
	const struct ir_tensor *input = ir_input(graph, node, 0);
	enum neutron_type type = ir_output(graph, node, 0)->type;

	if (node->op == IR_RANGE)
		return count_up(graph, node, data);
	if (node->op == IR_RANK)
		return element_store(type, data, 0, input->rank);
	for (uint32_t axis = 0; node->op == IR_SHAPE && axis < input->rank; axis++)
		if (!element_store(type, data, axis, input->shape[axis]))
			return false;
	return true;
}

/* Fill @results with memory for each output. */
static bool allocate_results(struct ir_graph *graph, const struct ir_node *node, void **results)
{
	for (uint32_t i = 0; i < node->output_count; i++) {
		results[i] = ir_alloc(graph, ir_tensor_bytes(ir_output(graph, node, i)), 1);
		if (!results[i])
			return false;
	}
	return true;
}

/* 0 if @results holds the outputs. Only -ENOMEM is an error of the caller's too. */
static int evaluate(struct ir_graph *graph, const struct ir_node *node, uint64_t bytes,
		    struct fold_budget *budget, struct arena *arena, void **results)
{
	bool is_bound = bytes && ir_operator(node->op)->kind != IR_FOLDED_ONLY;
	struct ir_binding binding;
	uint64_t work = 0;

	if (is_bound) {
		int ret = inputs_are_constant(graph, node) ?
				  ir_bind(graph, node, arena, &binding, NULL) :
				  -ENOTSUP;

		if (ret)
			return ret;
		/* Preparing an operator may read all of its constants. */
		work = op_work(&binding.op);
		for (uint32_t i = 0; i < binding.op.input_count; i++)
			work += op_elements(&binding.op.inputs[i]);
	}
	if (bytes > budget->bytes || work > budget->work)
		return -E2BIG;
	budget->bytes -= bytes;
	budget->work -= work;
	if (!allocate_results(graph, node, results))
		return -ENOMEM;
	if (is_bound)
		return op_evaluate(&binding.op, NULL, results, NULL);
	return !bytes || evaluate_here(graph, node, results[0]) ? 0 : -EDOM;
}

/* They add nothing, and an NPU takes no empty operand. */
static void drop_empty_parts(const struct ir_graph *graph, struct ir_node *node)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < node->input_count; i++)
		if (!ir_input(graph, node, i)->data || ir_tensor_elements(ir_input(graph, node, i)))
			node->inputs[kept++] = node->inputs[i];
	if (kept)
		node->input_count = kept;
}

int ir_fold(struct ir_graph *graph, struct ir_node *node, struct fold_budget *budget,
	    struct neutron_error *error)
{
	struct arena arena = { 0 };
	uint64_t bytes = 0;
	void **results;
	int ret;

	if (node->op == IR_CONCATENATION)
		drop_empty_parts(graph, node);
	for (uint32_t i = 0; i < node->output_count; i++) {
		const struct ir_tensor *output = ir_output(graph, node, i);

		if (output->reason || output->type == NEUTRON_TYPE_UNKNOWN)
			return 0;
		bytes += ir_tensor_bytes(output);
	}
	results = arena_alloc(&arena, node->output_count, sizeof(*results));
	ret = results ? evaluate(graph, node, bytes, budget, &arena, results) : -ENOMEM;
	for (uint32_t i = 0; !ret && i < node->output_count; i++) {
		graph->tensors[node->outputs[i]].data = results[i];
		graph->tensors[node->outputs[i]].is_revised = true;
	}
	arena_release(&arena);
	return ret == -ENOMEM ? out_of_memory(error) : !ret;
}
