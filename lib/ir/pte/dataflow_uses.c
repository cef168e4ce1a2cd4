// SPDX-License-Identifier: MIT
/* What can be known of a node only once the whole method has been read. */
#include "base/error.h"
#include "ir/pte/dataflow.h"

static bool may_change(const struct dataflow *flow, int32_t tensor)
{
	int32_t index = flow->tensors[tensor].storage;

	return index != IR_NONE &&
	       (flow->storages[index].mutated || flow->storages[index].persistent);
}

/* Whatever touches memory that changes must keep its place in the order. */
static void mark_side_effects(const struct dataflow *flow)
{
	for (uint32_t n = 0; n < flow->graph->node_count; n++) {
		struct ir_node *node = &flow->graph->nodes[n];

		for (uint32_t i = 0; i < node->input_count; i++)
			node->has_side_effects |= may_change(flow, node->inputs[i]);
		for (uint32_t i = 0; i < node->output_count; i++)
			node->has_side_effects |=
				flow->storages[flow->tensors[node->outputs[i]].storage].persistent;
	}
}

static int list_users(const struct dataflow *flow, struct neutron_error *error)
{
	struct ir_graph *graph = flow->graph;
	struct flow_tensor *tensors = flow->tensors;
	uint32_t *users = ir_alloc(graph, graph->operand_count + 1, sizeof(*users));

	if (!users)
		return out_of_memory(error);
	for (uint32_t n = 0; n < graph->node_count; n++)
		for (uint32_t i = 0; i < graph->nodes[n].input_count; i++)
			tensors[graph->nodes[n].inputs[i]].user_count++;
	for (uint32_t t = 0; t < graph->tensor_count; t++) {
		tensors[t].users = users;
		users += tensors[t].user_count;
		tensors[t].user_count = 0;
	}
	for (uint32_t n = 0; n < graph->node_count; n++) {
		for (uint32_t i = 0; i < graph->nodes[n].input_count; i++) {
			struct flow_tensor *tensor = &tensors[graph->nodes[n].inputs[i]];

			tensor->users[tensor->user_count++] = n;
			if (flow->nodes[n].id == ATEN_DEQUANTIZE &&
			    tensor->first_dequantize == IR_NONE)
				tensor->first_dequantize = (int32_t)n;
		}
	}
	return 0;
}

int dataflow_find_uses(const struct dataflow *flow, struct neutron_error *error)
{
	mark_side_effects(flow);
	return list_users(flow, error);
}
