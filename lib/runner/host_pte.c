// SPDX-License-Identifier: MIT
/* A method as a plan. The plan has the flow's tensors at the same indices, and perhaps more. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "format/float_argument.h"
#include "ir/pte/bind.h"
#include "runner/plan.h"

struct host {
	struct pte_program *program;
	struct ir_graph graph;
	struct dataflow flow;
	uint32_t next_graph;
};

static void release(void *context)
{
	struct host *host = context;

	ir_graph_free(&host->graph);
	pte_free(host->program);
	free(host);
}

static int add_step(struct plan *plan, struct ir_node node, struct plan_step step,
		    struct neutron_error *error)
{
	int index;

	node.origin = ir_copy(&plan->ir, &step, sizeof(step));
	if (!node.origin)
		return out_of_memory(error);
	index = ir_add_node(&plan->ir, &node, error);
	return MIN(index, 0);
}

/* The runner can fold such a step into the copy to or from a graph. */
static bool describe_conversion(struct call call, struct plan_step *step)
{
	const struct ir_node *node = &call.flow->graph->nodes[call.node];
	enum aten_id id = call.flow->nodes[call.node].id;
	enum dim_order order;
	struct affine affine;

	if ((id != ATEN_QUANTIZE && id != ATEN_DEQUANTIZE) || node->has_side_effects ||
	    !call_conversion(call, &affine))
		return false;
	order = call.flow->tensors[node->inputs[0]].order;
	if (order == DIM_ORDER_OTHER || order != call.flow->tensors[node->outputs[0]].order)
		return false;
	step->kind = id == ATEN_QUANTIZE ? PLAN_QUANTIZE : PLAN_DEQUANTIZE;
	step->quantization = affine_quantization(affine);
	return true;
}

static int add_host_node(struct plan *plan, const struct dataflow *flow, uint32_t index,
			 struct neutron_error *error)
{
	struct plan_step step = { .kind = PLAN_HOST };
	struct ir_binding binding = { 0 };
	struct neutron_error reason;
	int ret = 0;

	if (!describe_conversion((struct call){ flow, index }, &step))
		ret = pte_bind(flow, index, &plan->ir.arena, &binding, &reason);
	if (ret && ret != -ENOMEM)
		step.reason = ir_printf(&plan->ir, "%s", reason.message);
	if (ret && !step.reason)
		return out_of_memory(error);
	if (!ret) {
		step.op = binding.op;
		step.inputs = binding.inputs;
		step.outputs = binding.outputs;
	}
	return add_step(plan, flow->graph->nodes[index], step, error);
}

/* For a float argument: the 8-bit tensor that the NPU has in its place. Otherwise the argument. */
static int add_quantized_twin(struct plan *plan, const struct pte_delegate *delegate, bool is_input,
			      uint32_t index, int32_t argument, struct neutron_error *error)
{
	struct ir_tensor twin = plan->ir.tensors[argument];
	struct neutron_quantization quantization;

	if (twin.type != NEUTRON_TYPE_FLOAT32 ||
	    !float_argument_read(delegate, is_input, index, &quantization))
		return argument;
	twin.type = quantization.max > INT8_MAX ? NEUTRON_TYPE_UINT8 : NEUTRON_TYPE_INT8;
	twin.data = NULL;
	return ir_add_tensor(&plan->ir, &twin, error);
}

/* The steps that the backend does for float arguments, from the tensors @from to @to. */
static int add_conversions(struct plan *plan, const struct pte_delegate *delegate, bool is_input,
			   int32_t *from, int32_t *to, uint32_t count, struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; !ret && i < count; i++) {
		struct plan_step step = { .kind = is_input ? PLAN_QUANTIZE : PLAN_DEQUANTIZE };
		struct ir_node node = {
			.op = is_input ? IR_QUANTIZE : IR_DEQUANTIZE,
			.input_count = 1,
			.inputs = &from[i],
			.output_count = 1,
			.outputs = &to[i],
		};

		if (from[i] != to[i] &&
		    float_argument_read(delegate, is_input, i, &step.quantization))
			ret = add_step(plan, node, step, error);
	}
	return ret;
}

static int add_graph_node(struct plan *plan, struct host *host, uint32_t index,
			  struct neutron_error *error)
{
	const struct ir_node *call = &host->graph.nodes[index];
	const struct pte_instruction *instruction = host->flow.nodes[index].instruction;
	const struct pte_delegate *delegate = &host->flow.method->delegates[instruction->index];
	uint32_t inputs = call->input_count, total = inputs + call->output_count;
	struct plan_step step = { .kind = PLAN_GRAPH, .graph = host->next_graph++ };
	struct ir_node node = *call;
	int ret;

	node.inputs = ir_alloc(&plan->ir, total, sizeof(int32_t));
	if (!node.inputs)
		return out_of_memory(error);
	node.outputs = node.inputs + inputs;
	for (uint32_t i = 0; i < total; i++) {
		uint32_t argument = i < inputs ? i : i - inputs;

		node.inputs[i] = add_quantized_twin(
			plan, delegate, i < inputs, argument,
			(i < inputs ? call->inputs : call->outputs)[argument], error);
		if (node.inputs[i] < 0)
			return node.inputs[i];
	}
	if (call->has_side_effects || total != instruction->args.count)
		step.reason = "its arguments must be tensors that are not mutable buffers";

	ret = add_conversions(plan, delegate, true, call->inputs, node.inputs, inputs, error);
	ret = ret ?: add_step(plan, node, step, error);
	if (ret)
		return ret;
	return add_conversions(plan, delegate, false, node.outputs, call->outputs,
			       call->output_count, error);
}

static int set_steps(struct plan *plan, const struct dataflow *flow, struct neutron_error *error)
{
	int ret = plan_create_steps(plan, error);
	const char *reason = NULL;

	if (ret)
		return ret;
	if (flow->reason) {
		reason = ir_printf(&plan->ir, "the method %s", flow->reason);
		if (!reason)
			return out_of_memory(error);
	}
	for (uint32_t i = 0; i < plan->ir.node_count; i++) {
		plan->steps[i] = *(const struct plan_step *)plan->ir.nodes[i].origin;
		plan->steps[i].reason = reason ?: plan->steps[i].reason;
	}
	return 0;
}

static int build_plan(struct plan *plan, struct host *host, struct neutron_error *error)
{
	const struct ir_graph *graph = &host->graph;
	int ret = 0;

	for (uint32_t i = 0; ret >= 0 && i < graph->tensor_count; i++)
		ret = ir_add_tensor(&plan->ir, &graph->tensors[i], error);
	if (ret < 0)
		return ret;
	ret = ir_set_interface(&plan->ir, graph->inputs, graph->input_count, graph->outputs,
			       graph->output_count, error);
	for (uint32_t i = 0; !ret && i < graph->node_count; i++) {
		if (graph->nodes[i].op == IR_NEUTRON_GRAPH)
			ret = add_graph_node(plan, host, i, error);
		else
			ret = add_host_node(plan, &host->flow, i, error);
	}
	return ret ?: set_steps(plan, &host->flow, error);
}

static uint32_t count_graphs(const struct pte_method *method)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < method->instruction_count; i++)
		count += pte_calls_neutron(method, &method->instructions[i]);
	return count;
}

int pte_load_plan(const struct neutron_model_info *info, uint32_t index, struct plan *plan,
		  struct neutron_error *error)
{
	struct host *host = calloc(1, sizeof(*host));
	const struct pte_method *method;
	uint64_t operands = 0;
	int ret;

	if (!host)
		return out_of_memory(error);
	plan->context = host;
	plan->release = release;
	ret = pte_read(info->file, &host->program, error);
	if (ret)
		return ret;
	method = &host->program->methods[index];
	for (const struct pte_method *other = host->program->methods; other != method; other++)
		host->next_graph += count_graphs(other);

	ret = dataflow_read(host->program, method, &host->graph, &operands, &host->flow, error);
	return ret ?: build_plan(plan, host, error);
}
