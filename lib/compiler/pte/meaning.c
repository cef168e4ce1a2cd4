// SPDX-License-Identifier: MIT
/*
 * The scale and zero point of each 8-bit tensor. The file states them only at a quantize or a
 * dequantize, so a tensor that is rearranged in 8 bits takes them from its neighbours.
 */
#include "compiler/pte/operators.h"

bool rearranges_bytes(const struct dataflow *flow, uint32_t node)
{
	enum neutron_type type;

	if (!aten_has(flow->nodes[node].id, ATEN_REARRANGES))
		return false;
	type = flow_output(flow, node)->type;
	return type == NEUTRON_TYPE_INT8 || type == NEUTRON_TYPE_UINT8;
}

static void pass_on(struct affine *meanings, const int32_t *from, uint32_t from_count,
		    const int32_t *to, uint32_t to_count)
{
	struct affine known = { 0 };

	for (uint32_t i = 0; i < from_count && known.scale == 0; i++)
		known = meanings[from[i]];
	for (uint32_t i = 0; i < to_count; i++)
		if (meanings[to[i]].scale == 0)
			meanings[to[i]] = known;
}

void meanings_find(const struct analysis *analysis)
{
	const struct dataflow *flow = analysis->flow;
	const struct ir_graph *graph = flow->graph;

	for (int32_t t = 0; t < (int32_t)graph->tensor_count; t++) {
		int32_t stated = flow_producer_id(flow, t) == ATEN_QUANTIZE ?
					 flow->tensors[t].producer :
					 flow->tensors[t].first_dequantize;

		if (stated != IR_NONE)
			analysis->meanings[t] = call_signed_affine((struct call){ flow, stated });
	}
	for (uint32_t i = 0; i < 3 * graph->node_count; i++) {
		bool backwards = i / graph->node_count == 1;
		uint32_t n = backwards ? 2 * graph->node_count - 1 - i : i % graph->node_count;
		const struct ir_node *node = &graph->nodes[n];

		if (!rearranges_bytes(flow, n))
			continue;
		if (backwards)
			pass_on(analysis->meanings, node->outputs, node->output_count, node->inputs,
				node->input_count);
		else
			pass_on(analysis->meanings, node->inputs, node->input_count, node->outputs,
				node->output_count);
	}
	/* Bytes that are only rearranged come out the same at any scale. */
	for (uint32_t t = 0; analysis->is_partition && t < graph->tensor_count; t++)
		if (analysis->meanings[t].scale == 0)
			analysis->meanings[t].scale = 1;
}
