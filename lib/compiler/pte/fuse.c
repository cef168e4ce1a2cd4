// SPDX-License-Identifier: MIT
/* Handing a delegate float tensors, which its backend converts in the same pass as their format. */
#include "base/error.h"
#include "compiler/pte/schedule.h"

struct readers {
	uint32_t count;
	int32_t last; /* a host node, or IR_NONE for a call */
};

static void fuse(struct schedule *schedule, struct delegate_call *call, uint32_t argument,
		 int32_t node, enum aten_id id)
{
	const struct dataflow *flow = schedule->analysis.flow;
	const struct ir_node *converter;
	struct affine affine;
	int32_t real;

	if (node == IR_NONE || flow->nodes[node].id != id ||
	    schedule->call_of_node[node] != IR_NONE)
		return;
	converter = &flow->graph->nodes[node];
	real = id == ATEN_QUANTIZE ? converter->inputs[0] : converter->outputs[0];
	if (converter->has_side_effects || !call_conversion((struct call){ flow, node }, &affine) ||
	    flow->tensors[real].order != flow->tensors[call->arguments[argument]].order)
		return;
	call->arguments[argument] = real;
	call->fused[argument] = affine;
	schedule->call_of_node[node] = (int32_t)(call - schedule->calls);
}

static void fuse_call(struct schedule *schedule, struct delegate_call *call,
		      const struct readers *readers)
{
	const struct flow_tensor *tensors = schedule->analysis.flow->tensors;

	for (uint32_t i = 0; i < call->edges.input_count + call->edges.output_count; i++) {
		int32_t tensor = call->arguments[i];

		if (readers[tensor].count != 1 || tensors[tensor].is_output)
			continue;
		if (i < call->edges.input_count)
			fuse(schedule, call, i, tensors[tensor].producer, ATEN_QUANTIZE);
		else
			fuse(schedule, call, i, readers[tensor].last, ATEN_DEQUANTIZE);
	}
}

int schedule_fuse_quantization(struct schedule *schedule, struct neutron_error *error)
{
	struct ir_graph *graph = schedule->analysis.flow->graph;
	struct readers *readers = ir_alloc(graph, graph->tensor_count, sizeof(*readers));
	uint32_t kept = 0;

	if (!readers)
		return out_of_memory(error);
	for (uint32_t n = 0; n < schedule->step_count; n++) {
		const struct step *step = &schedule->steps[n];

		for (uint32_t i = 0; i < step->input_count; i++) {
			readers[step->inputs[i]].count++;
			readers[step->inputs[i]].last = step->node;
		}
	}
	for (uint32_t i = 0; i < schedule->call_count; i++)
		fuse_call(schedule, &schedule->calls[i], readers);

	for (uint32_t n = 0; n < schedule->step_count; n++) {
		const struct step *step = &schedule->steps[n];

		if (step->call || schedule->call_of_node[step->node] == IR_NONE)
			schedule->steps[kept++] = *step;
	}
	schedule->step_count = kept;
	return 0;
}
