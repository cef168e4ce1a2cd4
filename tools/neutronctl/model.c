// SPDX-License-Identifier: MIT
#include "neutronctl/model.h"

#include <strings.h>

#include "base/error.h"
#include "base/util.h"

static enum neutron_payload_variant variant_named(const char *name)
{
	static const char *const names[] = {
		[NEUTRON_PAYLOAD_A] = "A",
		[NEUTRON_PAYLOAD_B] = "B",
		[NEUTRON_PAYLOAD_C] = "C",
	};

	for (size_t i = NEUTRON_PAYLOAD_A; name && i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(name, names[i]))
			return i;
	return NEUTRON_PAYLOAD_AUTO;
}

void model_check_usage(const struct verb *verb, const struct model_settings *settings)
{
	if (settings->variant && variant_named(settings->variant) == NEUTRON_PAYLOAD_AUTO)
		usage_error(verb, "--variant takes A, B or C, not '%s'", settings->variant);
}

static const struct neutron_method *method_named(const struct neutron_model_info *info,
						 const char *name)
{
	for (uint32_t i = 0; i < info->method_count; i++)
		if (!strcmp(info->methods[i]->name, name))
			return info->methods[i];
	return NULL;
}

static int choose_method(struct model *model, const char *name, struct neutron_error *error)
{
	const struct neutron_model_info *info = model->info;

	if (!info->method_count)
		return failure(error, -EBADMSG, "the model has no methods");

	model->method = method_named(info, name ? name : "forward");
	if (!model->method && name)
		return failure(error, -ENOENT,
			       "there is no method '%s'; 'neutronctl inspect' lists them", name);
	if (!model->method)
		model->method = info->methods[info->graph_count ? info->graphs[0]->method : 0];
	return 0;
}

int model_parse(struct model *model, const char *name, struct neutron_blob data,
		const struct model_settings *settings, struct neutron_error *error)
{
	struct neutron_model_options options = {
		.size = sizeof(options),
		.target = settings->target,
		.variant = variant_named(settings->variant),
	};
	int ret = neutron_model_from_memory(data.data, data.size, &options, &model->parsed, error);

	model->path = name;
	if (ret == -ENOTUNIQ)
		error_prepend(error, "--variant A or B is needed");
	if (!ret) {
		model->info = neutron_model_get_info(model->parsed);
		ret = choose_method(model, settings->method, error);
	}
	return ret ? failure_in(error, ret, "%s", name) : 0;
}

int model_open(struct model *model, const char *path, const struct model_settings *settings,
	       struct neutron_error *error)
{
	int ret = infile_open(&model->file, path, MODEL_FILE_LIMIT, error);

	if (ret)
		return ret;
	return model_parse(model, path, (struct neutron_blob){ model->file.data, model->file.size },
			   settings, error);
}

void model_close(struct model *model)
{
	neutron_model_free(model->parsed);
	infile_close(&model->file);
	*model = (struct model){ 0 };
}

int model_plan(const struct model *model, struct plan *plan, struct neutron_error *error)
{
	const struct neutron_model_info *info = model->info;

	if (info->container == NEUTRON_CONTAINER_PAYLOAD)
		return model_plan_graph(model, 0, plan, error);
	return plan_load(info->file.data, info->file.size,
			 info->container == NEUTRON_CONTAINER_PTE ? model->method->name : NULL,
			 plan, error);
}

static int add_tensor(struct ir_graph *flow, const struct neutron_tensor *source,
		      struct neutron_error *error)
{
	static const enum ir_type types[] = {
		[NEUTRON_TYPE_INT8] = IR_INT8,	     [NEUTRON_TYPE_UINT8] = IR_UINT8,
		[NEUTRON_TYPE_INT16] = IR_INT16,     [NEUTRON_TYPE_UINT16] = IR_UINT16,
		[NEUTRON_TYPE_INT32] = IR_INT32,     [NEUTRON_TYPE_INT64] = IR_INT64,
		[NEUTRON_TYPE_FLOAT16] = IR_FLOAT16, [NEUTRON_TYPE_FLOAT32] = IR_FLOAT32,
		[NEUTRON_TYPE_FLOAT64] = IR_FLOAT64, [NEUTRON_TYPE_BOOL] = IR_BOOL,
	};
	/* A bare payload states only sizes. */
	struct ir_tensor tensor = {
		.name = source->name,
		.type = IR_INT8,
		.rank = 1,
		.shape = { (int32_t)source->bytes },
	};
	int index, ret;

	if (source->type != NEUTRON_TYPE_UNKNOWN) {
		tensor.type = types[source->type];
		tensor.rank = source->rank;
		memcpy(tensor.shape, source->shape, sizeof(tensor.shape));
		tensor.channels_last = source->rank >= 3 &&
				       source->dim_order[source->rank - 1] == source->rank - 3;
	}
	index = ir_add_tensor(flow, &tensor, error);
	if (index < 0 || !source->scale)
		return index;
	ret = ir_set_quantization(flow, index, source->scale, source->zero_point, error);
	return ret ? ret : index;
}

/* Fill @operands in the order of the call's arguments, and list in @used those that the NPU has. */
static int add_operands(struct ir_graph *flow, const struct neutron_tensor *const *tensors,
			uint32_t tensor_count, int32_t *operands, uint32_t operand_count,
			int32_t *used, struct neutron_error *error)
{
	int used_count = 0;

	for (uint32_t argument = 0; argument < operand_count; argument++) {
		operands[argument] = IR_NONE;
		for (uint32_t i = 0; i < tensor_count && operands[argument] == IR_NONE; i++) {
			if (tensors[i]->argument != argument)
				continue;
			operands[argument] = add_tensor(flow, tensors[i], error);
			if (operands[argument] < 0)
				return operands[argument];
			used[used_count++] = operands[argument];
		}
	}
	return used_count;
}

static int add_graph_node(struct ir_graph *flow, const struct neutron_graph *graph,
			  struct neutron_error *error)
{
	struct ir_node node = {
		.op = IR_NEUTRON_GRAPH,
		.input_count = graph->input_argument_count,
		.output_count = graph->output_count,
		.inputs = ir_alloc(flow, graph->input_argument_count, sizeof(int32_t)),
		.outputs = ir_alloc(flow, graph->output_count, sizeof(int32_t)),
	};
	int32_t *inputs = ir_alloc(flow, graph->input_count, sizeof(int32_t));
	int input_count, ret;

	if (!node.inputs || !node.outputs || !inputs)
		return out_of_memory(error);

	input_count = add_operands(flow, graph->inputs, graph->input_count, node.inputs,
				   node.input_count, inputs, error);
	if (input_count < 0)
		return input_count;
	ret = add_operands(flow, graph->outputs, graph->output_count, node.outputs,
			   node.output_count, node.outputs, error);
	if (ret >= 0)
		ret = ir_add_node(flow, &node, error);
	if (ret < 0)
		return ret;
	return ir_set_interface(flow, inputs, input_count, node.outputs, node.output_count, error);
}

int model_plan_graph(const struct model *model, uint32_t graph, struct plan *plan,
		     struct neutron_error *error)
{
	static const struct plan_executor no_host_steps;
	int ret;

	*plan = (struct plan){ .executor = &no_host_steps };
	if (graph >= model->info->graph_count)
		return failure(error, -ERANGE, "there is no graph %u: the last is graph %u", graph,
			       model->info->graph_count - 1);

	ret = add_graph_node(&plan->flow, model->info->graphs[graph], error);
	if (!ret)
		ret = plan_create_steps(plan, error);
	if (!ret)
		plan->steps[0].graph = graph;
	return ret;
}
