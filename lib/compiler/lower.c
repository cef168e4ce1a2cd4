// SPDX-License-Identifier: MIT
#include "compiler/lower.h"

#include "base/error.h"
#include "base/util.h"
#include "compiler/parameters.h"
#include "format/tflite.h"

static const struct form {
	enum isa_opcode opcode;
	const char *roles; /* an enum operand_role for each input */
	lower_parameters_fn *parameters;
} forms[IR_OP_COUNT] = {
	[IR_ABS] = { ISA_ABS, "d", NULL },
	[IR_ADD] = { ISA_ADD, "dd", parameters_binary },
	[IR_AVERAGE_POOL_2D] = { ISA_AVERAGE_POOL_2D, "d", parameters_pool },
	[IR_CONCATENATION] = { ISA_CONCATENATION, "d", parameters_concatenation },
	[IR_CONV_2D] = { ISA_CONV_2D, "dfb", parameters_convolution },
	[IR_DEPTHWISE_CONV_2D] = { ISA_DEPTHWISE_CONV_2D, "dfb", parameters_convolution },
	[IR_DEQUANTIZE] = { ISA_DEQUANTIZE, "d", NULL },
	[IR_EXPAND_DIMS] = { ISA_RESHAPE, "ds", NULL },
	[IR_FULLY_CONNECTED] = { ISA_FULLY_CONNECTED, "dfb", parameters_fully_connected },
	[IR_LEAKY_RELU] = { ISA_LEAKY_RELU, "d", parameters_leaky_relu },
	[IR_LOGISTIC] = { ISA_LOGISTIC, "d", NULL },
	[IR_MAXIMUM] = { ISA_MAXIMUM, "dd", NULL },
	[IR_MAX_POOL_2D] = { ISA_MAX_POOL_2D, "d", parameters_pool },
	[IR_MEAN] = { ISA_MEAN, "dp", parameters_mean },
	[IR_MINIMUM] = { ISA_MINIMUM, "dd", NULL },
	[IR_MUL] = { ISA_MUL, "dd", parameters_binary },
	[IR_PAD] = { ISA_PAD, "dp", parameters_pad },
	[IR_PADV2] = { ISA_PADV2, "dpd", parameters_pad },
	[IR_PRELU] = { ISA_PRELU, "dd", NULL },
	[IR_QUANTIZE] = { ISA_QUANTIZE, "d", NULL },
	[IR_RELU] = { ISA_RELU, "d", NULL },
	[IR_RELU6] = { ISA_RELU6, "d", NULL },
	[IR_RELU_0_TO_1] = { ISA_RELU_0_TO_1, "d", NULL },
	[IR_RELU_N1_TO_1] = { ISA_RELU_N1_TO_1, "d", NULL },
	[IR_RESHAPE] = { ISA_RESHAPE, "ds", NULL },
	[IR_RESIZE_BILINEAR] = { ISA_RESIZE_BILINEAR, "dp", parameters_resize },
	[IR_RESIZE_NEAREST_NEIGHBOR] = { ISA_RESIZE_NEAREST_NEIGHBOR, "dp", parameters_resize },
	[IR_SLICE] = { ISA_SLICE, "dpp", parameters_slice },
	[IR_SOFTMAX] = { ISA_SOFTMAX, "d", parameters_softmax },
	[IR_SPLIT] = { ISA_SPLIT, "pd", parameters_split },
	[IR_SPLIT_V] = { ISA_SPLIT, "dpp", parameters_split },
	[IR_SQUEEZE] = { ISA_RESHAPE, "d", NULL },
	[IR_STRIDED_SLICE] = { ISA_STRIDED_SLICE, "dppp", parameters_strided_slice },
	[IR_SUB] = { ISA_SUB, "dd", parameters_binary },
	[IR_TANH] = { ISA_TANH, "d", NULL },
	[IR_TRANSPOSE] = { ISA_TRANSPOSE, "dp", parameters_transpose },
	[IR_TRANSPOSE_CONV] = { ISA_TRANSPOSE_CONV, "pfdb", parameters_convolution },
};

enum operand_role lower_operand_role(const struct ir_node *node, uint32_t input)
{
	const char *roles = forms[node->op].roles;

	if (node->op == IR_CONCATENATION)
		return ROLE_DATA;
	return roles && input < strlen(roles) ? (enum operand_role)roles[input] : ROLE_NONE;
}

bool lower_is_parameter(const struct ir_tensor *tensor)
{
	return tensor->data && !tensor->reason &&
	       (tensor->type == NEUTRON_TYPE_INT32 || tensor->type == NEUTRON_TYPE_INT64);
}

static int describe(const struct ir_tensor *tensor, struct isa_operand *operand,
		    struct neutron_error *error)
{
	if (tensor->reason)
		return failure(error, -ENOTSUP, "tensor \"%.100s\" %s", tensor->name,
			       tensor->reason);
	if (tensor->rank > ISA_MAX_RANK)
		return failure(error, -ENOTSUP, "a tensor has more than %d dimensions",
			       ISA_MAX_RANK);
	*operand = (struct isa_operand){
		.space = ISA_SCRATCH,
		.type = (uint32_t)tflite_type_code(tensor->type),
		.rank = tensor->rank,
	};
	for (uint32_t axis = 0; axis < tensor->rank; axis++)
		operand->shape[axis] = (uint32_t)tensor->shape[axis];
	/* Converters leave stale scales on float tensors. */
	if (tensor->quantization.count && tensor->type != NEUTRON_TYPE_FLOAT32) {
		operand->scale = tensor->quantization.scales[0];
		operand->zero_point = tensor->quantization.zero_points[0];
	}
	return 0;
}

static int describe_data(const struct ir_tensor *tensor, struct isa_operand *operand,
			 struct neutron_error *error)
{
	if (tensor->quantization.count > 1)
		return failure(error, -ENOTSUP, "only a filter may have a scale for each channel");
	return describe(tensor, operand, error);
}

static struct isa_operand *claim_input(struct lowered_node *lowered, uint32_t slot,
				       struct lowered_input input)
{
	lowered->inputs[slot] = input;
	lowered->instruction.input_count = MAX(lowered->instruction.input_count, slot + 1);
	return &lowered->instruction.inputs[slot];
}

static int add_filter_scales(const struct ir_node *node, const struct ir_tensor *filter,
			     struct lowered_node *lowered, struct neutron_error *error)
{
	const struct ir_quantization *quantization = &filter->quantization;
	int32_t axis = node->op == IR_DEPTHWISE_CONV_2D ? 3 : 0;
	struct lowered_input scales = { IR_NONE, quantization->scales,
					quantization->count * sizeof(float) };

	if (quantization->count <= 1)
		return 0;
	if (quantization->axis != axis || (uint32_t)axis >= filter->rank ||
	    quantization->count != (uint32_t)filter->shape[axis])
		return failure(error, -ENOTSUP,
			       "the filter's scales are not one for each output channel");
	if (filter->has_channel_zero_point)
		return failure(error, -ENOTSUP, "a filter with several scales has a zero point");
	*claim_input(lowered, ISA_FILTER_SCALES, scales) = (struct isa_operand){
		.space = ISA_SCRATCH,
		.type = ISA_FLOAT32,
		.rank = 1,
		.shape = { quantization->count },
	};
	return 0;
}

static int add_input(const struct ir_graph *graph, const struct ir_node *node, uint32_t index,
		     uint32_t *data_count, struct lowered_node *lowered,
		     struct neutron_error *error)
{
	const struct ir_tensor *tensor = ir_input(graph, node, index);
	enum operand_role role = lower_operand_role(node, index);
	struct lowered_input input;
	int ret;

	if (!tensor && (role == ROLE_BIAS || role == ROLE_SHAPE))
		return 0;
	if (!tensor)
		return failure(error, -EINVAL, "input %u is missing", index);
	input = (struct lowered_input){ node->inputs[index], tensor->data,
					ir_tensor_bytes(tensor) };

	switch (role) {
	case ROLE_DATA:
		return describe_data(tensor, claim_input(lowered, (*data_count)++, input), error);
	case ROLE_FILTER:
		ret = describe(tensor, claim_input(lowered, ISA_FILTER, input), error);
		return ret ? ret : add_filter_scales(node, tensor, lowered, error);
	case ROLE_BIAS:
		return describe(tensor, claim_input(lowered, ISA_BIAS, input), error);
	case ROLE_PARAMETER:
		if (!lower_is_parameter(tensor))
			return failure(error, -ENOTSUP, "input %u is not a constant of integers",
				       index);
		return 0;
	case ROLE_SHAPE:
		return 0;
	default:
		return failure(error, -EINVAL, "it has too many inputs");
	}
}

int lower_node(const struct ir_graph *graph, const struct ir_node *node,
	       struct lowered_node *lowered, struct neutron_error *error)
{
	struct isa_instruction *instruction = &lowered->instruction;
	const struct form *form = &forms[node->op];
	uint32_t most_operands = MAX(node->input_count, node->output_count), data_count = 0;
	int ret = 0;

	if (!form->roles)
		return failure(error, -ENOTSUP, "it is not implemented");
	if (most_operands > ISA_MAX_OPERANDS)
		return failure(
			error, -ENOTSUP,
			"it has %u %s, and the limit is %d; export it as several smaller operators",
			most_operands, most_operands == node->input_count ? "inputs" : "outputs",
			ISA_MAX_OPERANDS);
	if (!node->output_count)
		return failure(error, -EINVAL, "it has no output");

	memset(lowered, 0, sizeof(*lowered));
	for (uint32_t i = 0; i < ISA_MAX_OPERANDS; i++)
		lowered->inputs[i].tensor = IR_NONE;
	instruction->opcode = form->opcode;
	instruction->output_count = node->output_count;
	for (uint32_t i = 0; !ret && i < MAX(node->input_count, strlen(form->roles)); i++)
		ret = add_input(graph, node, i, &data_count, lowered, error);
	for (uint32_t i = 0; !ret && i < node->output_count; i++)
		ret = describe_data(ir_output(graph, node, i), &instruction->outputs[i], error);
	if (!ret && form->parameters)
		ret = form->parameters(graph, node, instruction, error);
	return ret ? ret : isa_check(instruction, error);
}

int lower_and_execute(const struct ir_graph *graph, const struct ir_node *node, void *const *data,
		      struct neutron_error *error)
{
	const void *inputs[ISA_MAX_OPERANDS] = { 0 };
	void *outputs[ISA_MAX_OPERANDS] = { 0 };
	struct lowered_node lowered;
	int ret = lower_node(graph, node, &lowered, error);

	if (ret)
		return ret;
	for (uint32_t i = 0; i < lowered.instruction.input_count; i++) {
		const struct lowered_input *input = &lowered.inputs[i];

		inputs[i] = input->constant || input->tensor == IR_NONE ? input->constant :
									  data[input->tensor];
	}
	for (uint32_t i = 0; i < node->output_count; i++)
		outputs[i] = data[node->outputs[i]];
	return isa_execute(&lowered.instruction, inputs, outputs, error);
}
