// SPDX-License-Identifier: MIT
/* The plan of a .tflite. */
#include "base/error.h"
#include "ir/bind.h"
#include "ir/tflite/import.h"
#include "runner/plan.h"

static void mark_conversion(const struct ir_graph *ir, const struct ir_node *node,
			    struct plan_step *step)
{
	bool quantizes = node->op == IR_QUANTIZE;
	const struct ir_tensor *input = ir_input(ir, node, 0), *output = ir_output(ir, node, 0);
	const struct ir_tensor *real = quantizes ? input : output,
			       *quantized = quantizes ? output : input;

	if (real->type != NEUTRON_TYPE_FLOAT32 || quantized->quantization.count != 1 ||
	    (quantized->type != NEUTRON_TYPE_INT8 && quantized->type != NEUTRON_TYPE_UINT8))
		return;
	step->kind = quantizes ? PLAN_QUANTIZE : PLAN_DEQUANTIZE;
	step->quantization = (struct neutron_quantization){
		.scale = quantized->quantization.scales[0],
		.zero_point = quantized->quantization.zero_points[0],
		.min = quantized->type == NEUTRON_TYPE_INT8 ? INT8_MIN : 0,
		.max = quantized->type == NEUTRON_TYPE_INT8 ? INT8_MAX : UINT8_MAX,
		.rounding = NEUTRON_ROUNDING_TFLITE,
	};
}

static int describe_host_step(struct plan *plan, uint32_t index, struct neutron_error *error)
{
	const struct ir_node *node = &plan->ir.nodes[index];
	struct plan_step *step = &plan->steps[index];
	struct ir_binding binding;
	struct neutron_error reason;
	int ret = ir_bind(&plan->ir, node, &plan->ir.arena, &binding, &reason);

	if (ret) {
		step->reason = ir_printf(&plan->ir, "%s", reason.message);
		return step->reason && ret != -ENOMEM ? 0 : out_of_memory(error);
	}
	step->op = binding.op;
	step->inputs = binding.inputs;
	step->outputs = binding.outputs;
	if (node->op == IR_QUANTIZE || node->op == IR_DEQUANTIZE)
		mark_conversion(&plan->ir, node, step);
	return 0;
}

int tflite_load_plan(const struct neutron_model_info *info, uint32_t method, struct plan *plan,
		     struct neutron_error *error)
{
	int ret = tflite_import_method(info, method, &plan->ir, error);
	uint32_t graph = 0;

	ret = ret ?: plan_create_steps(plan, error);
	for (uint32_t n = 0; !ret && n < plan->ir.node_count; n++) {
		if (plan->steps[n].kind != PLAN_GRAPH) {
			ret = describe_host_step(plan, n, error);
			continue;
		}
		/* The model lists its graphs in the order of their nodes. */
		while (info->graphs[graph] != plan->ir.nodes[n].origin)
			graph++;
		plan->steps[n].graph = graph;
	}
	return ret;
}
