// SPDX-License-Identifier: MIT
#include "ir/bind.h"

#include "base/error.h"
#include "base/util.h"
#include "ir/rules/rules.h"

static bool is_float(enum neutron_type type)
{
	return type == NEUTRON_TYPE_FLOAT16 || type == NEUTRON_TYPE_FLOAT32 ||
	       type == NEUTRON_TYPE_FLOAT64;
}

/* A bias's scales follow from the others, and an operator that only moves bytes needs none. */
static bool needs_channels(enum op_kind kind, enum ir_role role)
{
	return role != IR_ROLE_BIAS && kind != OP_RESHAPE && kind != OP_TRANSPOSE;
}

static int describe(const struct ir_tensor *tensor, bool with_channels, struct op_tensor *operand,
		    struct neutron_error *error)
{
	const struct ir_quantization *quantization = &tensor->quantization;

	if (tensor->reason)
		return failure(error, -ENOTSUP, "tensor \"%.100s\" %s", tensor->name,
			       tensor->reason);
	if (tensor->type == NEUTRON_TYPE_UNKNOWN)
		return failure(error, -ENOTSUP,
			       "tensor \"%.100s\" has a type that is not supported", tensor->name);
	*operand = (struct op_tensor){
		.type = tensor->type,
		.rank = tensor->rank,
		.data = tensor->data,
	};
	for (uint32_t axis = 0; axis < tensor->rank; axis++)
		operand->shape[axis] = (uint32_t)tensor->shape[axis];
	/* Converters leave stale scales on float tensors. */
	if (!quantization->count || is_float(tensor->type))
		return 0;
	operand->scale = quantization->scales[0];
	operand->zero_point = quantization->zero_points[0];
	if (quantization->count > 1 && with_channels)
		operand->channels = (struct op_channels){
			.count = quantization->count,
			.axis = (uint32_t)quantization->axis,
			.scales = quantization->scales,
			.zero_points =
				tensor->has_channel_zero_point ? quantization->zero_points : NULL,
		};
	return 0;
}

/* Where an input goes among the operator's, or -1 if it has become a parameter. */
static int64_t slot_of(const struct ir_tensor *tensor, enum ir_role role, uint32_t *data_count)
{
	switch (role) {
	case IR_ROLE_FILTER:
		return OP_FILTER;
	case IR_ROLE_BIAS:
		return OP_BIAS;
	case IR_ROLE_INDEX:
		return ir_is_parameter(tensor) ? -1 : (int64_t)(*data_count)++;
	case IR_ROLE_DATA:
	case IR_ROLE_OPTIONAL_DATA:
		return (*data_count)++;
	default:
		return -1;
	}
}

static int bind_inputs(const struct ir_graph *graph, const struct ir_node *node,
		       struct arena *arena, struct ir_binding *binding, struct neutron_error *error)
{
	struct op_tensor *operands = arena_alloc(arena, node->input_count, sizeof(*operands));
	int32_t *tensors = arena_alloc(arena, node->input_count, sizeof(*tensors));
	struct op *op = &binding->op;
	uint32_t data_count = 0;
	int ret = 0;

	if (!operands || !tensors)
		return out_of_memory(error);
	op->inputs = operands;
	binding->inputs = tensors;
	for (uint32_t i = 0; !ret && i < node->input_count; i++) {
		const struct ir_tensor *tensor = ir_input(graph, node, i);
		enum ir_role role = ir_operand_role(node, i);
		int64_t slot = tensor ? slot_of(tensor, role, &data_count) : -1;

		if (slot < 0)
			continue;
		tensors[slot] = node->inputs[i];
		op->input_count = MAX(op->input_count, (uint32_t)slot + 1);
		ret = describe(tensor, needs_channels(op->kind, role), &operands[slot], error);
	}
	return ret;
}

static int bind_outputs(const struct ir_graph *graph, const struct ir_node *node,
			struct arena *arena, struct op *op, struct neutron_error *error)
{
	struct op_tensor *operands = arena_alloc(arena, node->output_count, sizeof(*operands));
	int ret = operands ? 0 : out_of_memory(error);

	op->outputs = operands;
	op->output_count = node->output_count;
	for (uint32_t i = 0; !ret && i < node->output_count; i++)
		ret = describe(ir_output(graph, node, i), needs_channels(op->kind, IR_ROLE_DATA),
			       &operands[i], error);
	return ret;
}

int ir_bind(const struct ir_graph *graph, const struct ir_node *node, struct arena *arena,
	    struct ir_binding *binding, struct neutron_error *error)
{
	struct resolution r = { .graph = graph, .node = node, .error = error };
	int ret = resolve(&r);

	if (ret)
		return ret;
	if (r.kind == IR_FOLDED_ONLY)
		return failure(error, -ENOTSUP,
			       "its result could not be computed as the model was loaded");
	*binding = (struct ir_binding){
		.op = { .kind = r.kind, .parameters = r.parameters },
		.outputs = node->outputs,
	};
	ret = bind_inputs(graph, node, arena, binding, error);
	ret = ret ?: bind_outputs(graph, node, arena, &binding->op, error);
	return ret ?: op_check(&binding->op, error);
}
