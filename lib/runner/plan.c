// SPDX-License-Identifier: MIT
#include "runner/plan.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "format/methods.h"

/* All host steps together get the work of one graph of the virt target. */
#define MAX_HOST_WORK ((uint64_t)1 << 38)

int plan_create_steps(struct plan *plan, struct neutron_error *error)
{
	plan->steps = ir_alloc(&plan->ir, plan->ir.node_count, sizeof(*plan->steps));
	if (!plan->steps)
		return out_of_memory(error);
	for (uint32_t n = 0; n < plan->ir.node_count; n++)
		if (plan->ir.nodes[n].op == IR_NEUTRON_GRAPH)
			plan->steps[n].kind = PLAN_GRAPH;
	return 0;
}

/* A .pte's tensors have no scales, though the program may state those of its inputs and outputs. */
static int adopt_scales(struct ir_graph *ir, const int32_t *ids, uint32_t count,
			const struct neutron_tensor *const *stated, uint32_t stated_count,
			struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; count == stated_count && i < count && !ret; i++)
		if (stated[i]->scale && !ir->tensors[ids[i]].quantization.count)
			ret = ir_set_quantization(ir, ids[i], stated[i]->scale,
						  stated[i]->zero_point, error);
	return ret;
}

static int load_pte(const struct neutron_model_info *info, uint32_t index, struct plan *plan,
		    struct neutron_error *error)
{
	const struct neutron_method *method = info->methods[index];
	struct ir_graph *ir = &plan->ir;
	int ret = pte_load_plan(info, index, plan, error);

	if (!ret)
		ret = adopt_scales(ir, ir->inputs, ir->input_count, method->inputs,
				   method->input_count, error);
	if (!ret)
		ret = adopt_scales(ir, ir->outputs, ir->output_count, method->outputs,
				   method->output_count, error);
	return ret;
}

static void limit_work(struct plan *plan)
{
	uint64_t work = 0;

	for (uint32_t n = 0; n < plan->ir.node_count; n++) {
		struct plan_step *step = &plan->steps[n];

		if (step->kind != PLAN_HOST || step->reason)
			continue;
		work += MIN(op_work(&step->op), MAX_HOST_WORK + 1);
		if (work > MAX_HOST_WORK)
			step->reason = "the host operators are over their limit of 2^38 steps";
	}
}

static int mark_borders(struct plan *plan, struct neutron_error *error)
{
	const struct ir_graph *ir = &plan->ir;
	bool *of_graph = calloc(ir->tensor_count + 1, sizeof(*of_graph));
	uint32_t *readers = ir_count_readers(ir);
	int ret = of_graph && readers ? 0 : out_of_memory(error);

	for (uint32_t n = 0; !ret && n < ir->node_count; n++) {
		const struct ir_node *node = &ir->nodes[n];

		if (plan->steps[n].kind != PLAN_GRAPH)
			continue;
		for (uint32_t i = 0; i < node->input_count; i++)
			if (node->inputs[i] != IR_NONE)
				of_graph[node->inputs[i]] = true;
		for (uint32_t i = 0; i < node->output_count; i++)
			of_graph[node->outputs[i]] = true;
	}
	for (uint32_t n = 0; !ret && n < ir->node_count; n++) {
		struct plan_step *step = &plan->steps[n];
		int32_t tensor;

		if (step->kind != PLAN_QUANTIZE && step->kind != PLAN_DEQUANTIZE)
			continue;
		tensor =
			*(step->kind == PLAN_QUANTIZE ? ir->nodes[n].outputs : ir->nodes[n].inputs);
		step->borders_graph = of_graph[tensor] && readers[tensor] == 1;
	}
	free(of_graph);
	free(readers);
	return ret;
}

int plan_load(const struct neutron_model_info *info, const char *method, struct plan *plan,
	      struct neutron_error *error)
{
	int index = method_find(info, method, error), ret;

	*plan = (struct plan){ 0 };
	if (index < 0)
		return index;
	if (info->container == NEUTRON_CONTAINER_TFLITE)
		ret = tflite_load_plan(info, index, plan, error);
	else if (info->container == NEUTRON_CONTAINER_PTE)
		ret = load_pte(info, index, plan, error);
	else
		return plan_load_graph(info, 0, plan, error);

	plan->method = info->methods[index];
	plan->is_whole = true;
	if (ret)
		return ret;
	limit_work(plan);
	return mark_borders(plan, error);
}

void plan_free(struct plan *plan)
{
	if (plan->release)
		plan->release(plan->context);
	ir_graph_free(&plan->ir);
	*plan = (struct plan){ 0 };
}
