// SPDX-License-Identifier: MIT
/* One Neutron graph as a plan of one step. */
#include <string.h>

#include "base/error.h"
#include "runner/plan.h"

static int add_tensor(struct ir_graph *ir, const struct neutron_tensor *source,
		      struct neutron_error *error)
{
	/* A bare payload states only sizes. */
	struct ir_tensor tensor = {
		.name = source->name,
		.type = NEUTRON_TYPE_INT8,
		.rank = 1,
		.shape = { (int32_t)source->bytes },
	};
	int index, ret;

	if (source->type != NEUTRON_TYPE_UNKNOWN) {
		tensor.type = source->type;
		tensor.rank = source->rank;
		memcpy(tensor.shape, source->shape, sizeof(tensor.shape));
		tensor.channels_last = source->rank >= 3 &&
				       source->dim_order[source->rank - 1] == source->rank - 3;
	}
	index = ir_add_tensor(ir, &tensor, error);
	if (index < 0 || !source->scale)
		return index;
	ret = ir_set_quantization(ir, index, source->scale, source->zero_point, error);
	return ret ? ret : index;
}

/* Fill @operands in the order of the call's arguments, and list in @used those that the NPU has. */
static int add_operands(struct ir_graph *ir, const struct neutron_tensor *const *tensors,
			uint32_t tensor_count, int32_t *operands, uint32_t operand_count,
			int32_t *used, struct neutron_error *error)
{
	int used_count = 0;

	for (uint32_t argument = 0; argument < operand_count; argument++) {
		operands[argument] = IR_NONE;
		for (uint32_t i = 0; i < tensor_count && operands[argument] == IR_NONE; i++) {
			if (tensors[i]->argument != argument)
				continue;
			operands[argument] = add_tensor(ir, tensors[i], error);
			if (operands[argument] < 0)
				return operands[argument];
			used[used_count++] = operands[argument];
		}
	}
	return used_count;
}

static int add_graph_node(struct ir_graph *ir, const struct neutron_graph *graph,
			  struct neutron_error *error)
{
	struct ir_node node = {
		.op = IR_NEUTRON_GRAPH,
		.input_count = graph->input_argument_count,
		.output_count = graph->output_count,
		.inputs = ir_alloc(ir, graph->input_argument_count, sizeof(int32_t)),
		.outputs = ir_alloc(ir, graph->output_count, sizeof(int32_t)),
	};
	int32_t *inputs = ir_alloc(ir, graph->input_count, sizeof(int32_t));
	int input_count, ret;

	if (!node.inputs || !node.outputs || !inputs)
		return out_of_memory(error);

	input_count = add_operands(ir, graph->inputs, graph->input_count, node.inputs,
				   node.input_count, inputs, error);
	if (input_count < 0)
		return input_count;
	ret = add_operands(ir, graph->outputs, graph->output_count, node.outputs, node.output_count,
			   node.outputs, error);
	if (ret >= 0)
		ret = ir_add_node(ir, &node, error);
	if (ret < 0)
		return ret;
	return ir_set_interface(ir, inputs, input_count, node.outputs, node.output_count, error);
}

int plan_load_graph(const struct neutron_model_info *info, uint32_t graph, struct plan *plan,
		    struct neutron_error *error)
{
	int ret;

	*plan = (struct plan){ 0 };
	if (graph >= info->graph_count)
		return failure(error, -ERANGE, "there is no graph %u: the last is graph %u", graph,
			       info->graph_count - 1);

	plan->method = info->methods[info->graphs[graph]->method];
	ret = add_graph_node(&plan->ir, info->graphs[graph], error);
	ret = ret ?: plan_create_steps(plan, error);
	if (!ret)
		plan->steps[0].graph = graph;
	return ret;
}
