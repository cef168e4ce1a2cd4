// SPDX-License-Identifier: MIT
/* A model, or one of its graphs, as the steps of a plan. */
#include <string.h>

#include "base/error.h"
#include "neutronctl/model.h"

int model_plan(const struct model *model, struct plan *plan, struct neutron_error *error)
{
	const struct neutron_model_info *info = model->info;

	if (info->container == NEUTRON_CONTAINER_PAYLOAD)
		return model_plan_graph(model, 0, plan, error);
	return plan_load(info->file.data, info->file.size,
			 info->container == NEUTRON_CONTAINER_PTE ? model->method->name : NULL,
			 plan, error);
}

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

int model_plan_graph(const struct model *model, uint32_t graph, struct plan *plan,
		     struct neutron_error *error)
{
	static const struct plan_executor no_host_steps;
	int ret = check_graph_number(model->info, graph, error);

	*plan = (struct plan){ .executor = &no_host_steps };
	if (!ret)
		ret = add_graph_node(&plan->ir, model->info->graphs[graph], error);
	if (!ret)
		ret = plan_create_steps(plan, error);
	if (!ret)
		plan->steps[0].graph = graph;
	return ret;
}
