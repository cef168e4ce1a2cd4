// SPDX-License-Identifier: MIT
/* The plan of a .tflite, whose host operators run on the code of the virt target. */
#include "base/error.h"
#include "base/util.h"
#include "compiler/lower.h"
#include "ir/tflite/import.h"
#include "runner/plan.h"

static int run_step(const struct plan *plan, uint32_t step, void *const *data,
		    struct neutron_error *error)
{
	return lower_and_execute(&plan->ir, &plan->ir.nodes[step], data, error);
}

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

/* All host steps together get the work of one graph. @work is what the earlier ones take. */
static int describe_host_step(struct plan *plan, uint32_t index, uint64_t *work,
			      struct neutron_error *error)
{
	const struct ir_node *node = &plan->ir.nodes[index];
	struct plan_step *step = &plan->steps[index];
	struct lowered_node lowered;
	struct neutron_error reason;

	if (lower_node(&plan->ir, node, &lowered, &reason)) {
		step->reason = ir_printf(&plan->ir, "%s", reason.message);
		return step->reason ? 0 : out_of_memory(error);
	}
	*work += MIN(isa_work(&lowered.instruction), ISA_MAX_WORK + 1);
	if (*work > ISA_MAX_WORK)
		step->reason = "the host operators are over their limit of 2^38 steps";
	if (node->op == IR_QUANTIZE || node->op == IR_DEQUANTIZE)
		mark_conversion(&plan->ir, node, step);
	return 0;
}

/* The library has checked each node's operands, and knows how many of them are data. */
static int describe_graph_steps(struct plan *plan, const struct neutron_model_info *info,
				struct neutron_error *error)
{
	for (uint32_t i = 0; i < info->graph_count; i++) {
		const struct neutron_graph *graph = info->graphs[i];
		struct ir_node *node = &plan->ir.nodes[graph->position];

		if (node->op != IR_NEUTRON_GRAPH)
			return failure(error, -EBADMSG,
				       "the file is damaged: graph %u lacks an output", i);
		node->input_count = graph->input_count;
		node->output_count = graph->output_count;
		plan->steps[graph->position].graph = i;
	}
	return 0;
}

int tflite_load_plan(const struct neutron_model_info *info, uint32_t method, struct plan *plan,
		     struct neutron_error *error)
{
	struct neutron_blob file = { ir_copy(&plan->ir, info->file.data, info->file.size),
				     info->file.size };
	struct tflite_model *model = NULL;
	uint64_t host_work = 0;
	int ret = file.data ? tflite_read(file, &model, error) : out_of_memory(error);

	plan->run_unbound = run_step;
	if (!ret)
		ret = tflite_import(model, &plan->ir, error);
	if (!ret)
		ret = plan_create_steps(plan, error);
	if (!ret)
		ret = describe_graph_steps(plan, info, error);
	for (uint32_t n = 0; !ret && n < plan->ir.node_count; n++)
		if (plan->steps[n].kind == PLAN_HOST)
			ret = describe_host_step(plan, n, &host_work, error);
	tflite_free(model);
	return ret;
}
