// SPDX-License-Identifier: MIT
/* A method as a plan. The plan has the flow's tensors at the same indices, and perhaps more. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "ops/aten/aten_ops.h"
#include "format/float_argument.h"
#include "runner/plan.h"

/* What is known of a step before the plan has its steps. */
struct host_step {
	struct plan_step step;
	struct call call;
	const struct kernel *kernel; /* NULL for a graph, and for what neutron/convert.h does */
};

struct host {
	struct pte_program *program;
	struct ir_graph graph;
	struct dataflow flow;
	uint32_t next_graph;
};

static int run_step(const struct plan *plan, uint32_t index, void *const *data,
		    struct neutron_error *error)
{
	const struct host_step *step = plan->ir.nodes[index].origin;

	step->kernel->run(step->call, data);
	return 0;
}

static void release(void *context)
{
	struct host *host = context;

	ir_graph_free(&host->graph);
	pte_free(host->program);
	free(host);
}

static int add_step(struct plan *plan, struct ir_node node, struct host_step step,
		    struct neutron_error *error)
{
	int index;

	node.origin = ir_copy(&plan->ir, &step, sizeof(step));
	if (!node.origin)
		return out_of_memory(error);
	index = ir_add_node(&plan->ir, &node, error);
	return MIN(index, 0);
}

static bool describe_conversion(struct host_step *step)
{
	const struct dataflow *flow = step->call.flow;
	const struct flow_tensor *input = &flow->tensors[call_input(step->call, 0)];
	const struct flow_tensor *output = &flow->tensors[call_output(step->call)];
	bool quantizes = flow->nodes[step->call.node].id == ATEN_QUANTIZE;
	struct affine affine;

	if (!call_conversion(step->call, &affine) || input->order != output->order)
		return false;
	step->step.kind = quantizes ? PLAN_QUANTIZE : PLAN_DEQUANTIZE;
	step->step.quantization = affine_quantization(affine);
	return true;
}

static bool has_other_order(const struct dataflow *flow, const int32_t *tensors, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (flow->tensors[tensors[i]].order == DIM_ORDER_OTHER)
			return true;
	return false;
}

static const char *find_reason(struct host_step *step)
{
	const struct dataflow *flow = step->call.flow;
	const struct flow_node *described = &flow->nodes[step->call.node];
	const struct ir_node *node = &flow->graph->nodes[step->call.node];
	bool converts = described->id == ATEN_QUANTIZE || described->id == ATEN_DEQUANTIZE;

	if (described->instruction && described->instruction->type == PTE_DELEGATE_CALL)
		return "it is a call of another backend, which only ExecuTorch has";
	step->kernel = kernel_for_movement(described->id) ?: kernel_for_arithmetic(described->id);
	step->kernel = step->kernel ?: kernel_for_window(described->id);
	if (!step->kernel && !converts)
		return "only ExecuTorch has this kernel";
	if (node->has_side_effects)
		return "it uses a mutable buffer or a number that changes at run time";
	if (has_other_order(flow, node->inputs, node->input_count) ||
	    has_other_order(flow, node->outputs, node->output_count))
		return "its tensors must be contiguous or channels-last";
	if (converts && describe_conversion(step))
		step->kernel = NULL;
	else if (!step->kernel || !step->kernel->accepts(step->call))
		return "only ExecuTorch has this kernel for these types, shapes and arguments";
	return NULL;
}

static int add_host_node(struct plan *plan, const struct dataflow *flow, uint32_t index,
			 struct neutron_error *error)
{
	struct host_step step = { .call = { flow, index } };

	step.step.reason = find_reason(&step);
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
		struct host_step step = { .step.kind = is_input ? PLAN_QUANTIZE : PLAN_DEQUANTIZE };
		struct ir_node node = {
			.op = is_input ? IR_QUANTIZE : IR_DEQUANTIZE,
			.input_count = 1,
			.inputs = &from[i],
			.output_count = 1,
			.outputs = &to[i],
		};

		if (from[i] != to[i] &&
		    float_argument_read(delegate, is_input, i, &step.step.quantization))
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
	struct host_step step = { .step = { .kind = PLAN_GRAPH, .graph = host->next_graph++ } };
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
		step.step.reason = "its arguments must be tensors that are not mutable buffers";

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
		plan->steps[i] = ((const struct host_step *)plan->ir.nodes[i].origin)->step;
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
	struct neutron_blob file = { ir_copy(&plan->ir, info->file.data, info->file.size),
				     info->file.size };
	struct host *host = file.data ? calloc(1, sizeof(*host)) : NULL;
	const struct pte_method *method;
	uint64_t operands = 0;
	int ret;

	if (!host)
		return out_of_memory(error);
	plan->run_unbound = run_step;
	plan->context = host;
	plan->release = release;
	ret = pte_read(file, &host->program, error);
	if (ret)
		return ret;
	method = &host->program->methods[index];
	for (const struct pte_method *other = host->program->methods; other != method; other++)
		host->next_graph += count_graphs(other);

	ret = dataflow_read(host->program, method, &host->graph, &operands, &host->flow, error);
	return ret ?: build_plan(plan, host, error);
}
