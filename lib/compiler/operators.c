// SPDX-License-Identifier: MIT
#include "compiler/operators.h"

#include "base/error.h"
#include "compiler/lower.h"

#define STRINGIFY(text) #text
#define NUMBER(macro) STRINGIFY(macro)

/* Defines the constraint, and opens the function that decides whether it holds. */
#define CONSTRAINT(name, sentence)                                                          \
	static bool name##_holds(const struct ir_graph *graph, const struct ir_node *node); \
	static const struct constraint name = { sentence, name##_holds };                   \
	static bool name##_holds(const struct ir_graph *graph, const struct ir_node *node)

typedef bool tensor_test(const struct ir_tensor *tensor);

static bool inputs_pass(const struct ir_graph *graph, const struct ir_node *node,
			enum operand_role role, tensor_test *test)
{
	for (uint32_t i = 0; i < node->input_count; i++) {
		const struct ir_tensor *tensor = ir_input(graph, node, i);

		if (tensor && lower_operand_role(node, i) == role && !test(tensor))
			return false;
	}
	return true;
}

/* The data inputs and the outputs. */
static bool data_passes(const struct ir_graph *graph, const struct ir_node *node, tensor_test *test)
{
	for (uint32_t i = 0; i < node->output_count; i++)
		if (!test(ir_output(graph, node, i)))
			return false;
	return inputs_pass(graph, node, ROLE_DATA, test);
}

static bool tensors_pass(const struct ir_graph *graph, const struct ir_node *node,
			 tensor_test *test)
{
	return data_passes(graph, node, test) && inputs_pass(graph, node, ROLE_FILTER, test) &&
	       inputs_pass(graph, node, ROLE_BIAS, test);
}

static bool is_plain(const struct ir_tensor *tensor)
{
	return !tensor->reason;
}

static bool has_small_rank(const struct ir_tensor *tensor)
{
	return tensor->rank <= ISA_MAX_RANK;
}

static bool has_fair_size(const struct ir_tensor *tensor)
{
	return ir_tensor_elements(tensor) && ir_tensor_bytes(tensor) <= ISA_MAX_OPERAND_BYTES;
}

static bool is_constant(const struct ir_tensor *tensor)
{
	return tensor->data;
}

static bool is_int8(const struct ir_tensor *tensor)
{
	return tensor->type == NEUTRON_TYPE_INT8 && tensor->quantization.count <= 1;
}

static bool is_8_bit(const struct ir_tensor *tensor)
{
	return (tensor->type == NEUTRON_TYPE_INT8 || tensor->type == NEUTRON_TYPE_UINT8) &&
	       tensor->quantization.count == 1;
}

static bool is_8_bit_or_float(const struct ir_tensor *tensor)
{
	return is_8_bit(tensor) || tensor->type == NEUTRON_TYPE_FLOAT32;
}

static bool is_constant_int8(const struct ir_tensor *tensor)
{
	return tensor->data && tensor->type == NEUTRON_TYPE_INT8 && tensor->quantization.count;
}

static bool is_constant_int32(const struct ir_tensor *tensor)
{
	return tensor->data && tensor->type == NEUTRON_TYPE_INT32;
}

static bool has_rank_4(const struct ir_tensor *tensor)
{
	return tensor->rank == 4;
}

CONSTRAINT(operand_count,
	   "It must have at most " NUMBER(ISA_MAX_OPERANDS) " inputs and as many outputs.")
{
	return node->input_count <= ISA_MAX_OPERANDS && node->output_count <= ISA_MAX_OPERANDS;
}

CONSTRAINT(
	plain_tensors,
	"Tensors must be dense, of a fixed shape, not variables, and without custom quantisation.")
{
	return tensors_pass(graph, node, is_plain);
}

CONSTRAINT(small_ranks, "Tensors must have at most " NUMBER(ISA_MAX_RANK) " dimensions.")
{
	return tensors_pass(graph, node, has_small_rank);
}

CONSTRAINT(fair_sizes, "Tensors must not be empty or larger than 1 GiB.")
{
	return tensors_pass(graph, node, has_fair_size);
}

CONSTRAINT(computed_input, "At least one input must not be a constant.")
{
	return !inputs_pass(graph, node, ROLE_DATA, is_constant);
}

CONSTRAINT(int8_data, "Inputs and outputs must be int8, each with one scale and zero point.")
{
	return data_passes(graph, node, is_int8);
}

CONSTRAINT(quantize_types,
	   "The input must be float32, int8 or uint8, and the output int8 or uint8.")
{
	return data_passes(graph, node, is_8_bit_or_float) && node->output_count &&
	       is_8_bit(ir_output(graph, node, 0));
}

CONSTRAINT(dequantize_types, "The input must be int8 or uint8, and the output float32.")
{
	return inputs_pass(graph, node, ROLE_DATA, is_8_bit) && node->output_count &&
	       ir_output(graph, node, 0)->type == NEUTRON_TYPE_FLOAT32;
}

CONSTRAINT(images, "The input and the output must have 4 dimensions.")
{
	return data_passes(graph, node, has_rank_4);
}

CONSTRAINT(constant_filter, "The weights must be a quantised int8 constant.")
{
	return inputs_pass(graph, node, ROLE_FILTER, is_constant_int8);
}

CONSTRAINT(constant_bias, "The bias, if any, must be an int32 constant.")
{
	return inputs_pass(graph, node, ROLE_BIAS, is_constant_int32);
}

CONSTRAINT(unshuffled, "The weights must not be shuffled.")
{
	return !node->options.weights_format;
}

CONSTRAINT(constant_parameters,
	   "Axes, sizes, paddings and shapes must be int32 or int64 constants.")
{
	return inputs_pass(graph, node, ROLE_PARAMETER, lower_is_parameter) &&
	       inputs_pass(graph, node, ROLE_SHAPE, lower_is_parameter);
}

CONSTRAINT(clamping_activation,
	   "The fused activation, if any, must be RELU, RELU6 or RELU_N1_TO_1.")
{
	return (uint32_t)node->options.activation <= IR_ACTIVATION_RELU6;
}

CONSTRAINT(no_activation, "It must have no fused activation.")
{
	return node->options.activation == IR_ACTIVATION_NONE;
}

CONSTRAINT(simple_masks, "The ellipsis mask and the new-axis mask must be 0.")
{
	return !node->options.ellipsis_mask && !node->options.new_axis_mask;
}

CONSTRAINT(valid_instruction, "Shapes, scales and options must make a valid instruction.")
{
	struct lowered_node lowered;

	return !lower_node(graph, node, &lowered, NULL);
}

#define LIST(...) ((const struct constraint *const[]){ __VA_ARGS__, NULL })
#define RULES(...) LIST(__VA_ARGS__, &valid_instruction)
#define WEIGHTED &int8_data, &constant_filter, &constant_bias, &clamping_activation

static const struct constraint *const common[] = {
	&operand_count, &plain_tensors, &small_ranks, &fair_sizes, &computed_input, NULL,
};

static const struct constraint *const *const table[IR_OP_COUNT] = {
	[IR_ABS] = RULES(&int8_data),
	[IR_ADD] = RULES(&int8_data, &clamping_activation),
	[IR_AVERAGE_POOL_2D] = RULES(&int8_data, &images, &clamping_activation),
	[IR_CONCATENATION] = RULES(&int8_data, &no_activation),
	[IR_CONV_2D] = RULES(WEIGHTED, &images),
	[IR_DEPTHWISE_CONV_2D] = RULES(WEIGHTED, &images),
	[IR_DEQUANTIZE] = RULES(&dequantize_types),
	[IR_EXPAND_DIMS] = RULES(&int8_data, &constant_parameters),
	[IR_FULLY_CONNECTED] = RULES(WEIGHTED, &unshuffled),
	[IR_LEAKY_RELU] = RULES(&int8_data),
	[IR_LOGISTIC] = RULES(&int8_data),
	[IR_MAXIMUM] = RULES(&int8_data),
	[IR_MAX_POOL_2D] = RULES(&int8_data, &images, &clamping_activation),
	[IR_MEAN] = RULES(&int8_data, &constant_parameters),
	[IR_MINIMUM] = RULES(&int8_data),
	[IR_MUL] = RULES(&int8_data, &clamping_activation),
	[IR_PAD] = RULES(&int8_data, &constant_parameters),
	[IR_PADV2] = RULES(&int8_data, &constant_parameters),
	[IR_PRELU] = RULES(&int8_data),
	[IR_QUANTIZE] = RULES(&quantize_types),
	[IR_RELU] = RULES(&int8_data),
	[IR_RELU6] = RULES(&int8_data),
	[IR_RELU_0_TO_1] = RULES(&int8_data),
	[IR_RELU_N1_TO_1] = RULES(&int8_data),
	[IR_RESHAPE] = RULES(&int8_data, &constant_parameters),
	[IR_RESIZE_BILINEAR] = RULES(&int8_data, &images, &constant_parameters),
	[IR_RESIZE_NEAREST_NEIGHBOR] = RULES(&int8_data, &images, &constant_parameters),
	[IR_SLICE] = RULES(&int8_data, &constant_parameters),
	[IR_SOFTMAX] = RULES(&int8_data),
	[IR_SPLIT] = RULES(&int8_data, &constant_parameters),
	[IR_SPLIT_V] = RULES(&int8_data, &constant_parameters),
	[IR_SQUEEZE] = RULES(&int8_data),
	[IR_STRIDED_SLICE] = RULES(&int8_data, &constant_parameters, &simple_masks),
	[IR_SUB] = RULES(&int8_data, &clamping_activation),
	[IR_TANH] = RULES(&int8_data),
	[IR_TRANSPOSE] = RULES(&int8_data, &constant_parameters),
	[IR_TRANSPOSE_CONV] = RULES(WEIGHTED, &images, &constant_parameters),
};

const struct constraint *const *operator_common_constraints(void)
{
	return common;
}

const struct constraint *const *operator_constraints(enum ir_op op)
{
	return table[op];
}

static const char *first_broken(const struct constraint *const *list, const struct ir_graph *graph,
				const struct ir_node *node)
{
	for (; *list; list++)
		if (!(*list)->holds(graph, node))
			return (*list)->sentence;
	return NULL;
}

const char *operator_refusal(const struct ir_graph *graph, const struct ir_node *node)
{
	const char *sentence;

	if (!table[node->op])
		return "The target does not have this operator.";
	sentence = first_broken(common, graph, node);
	return sentence ? sentence : first_broken(table[node->op], graph, node);
}

int operator_check(const struct ir_graph *graph, const struct ir_node *node,
		   struct neutron_error *reason)
{
	const char *sentence = operator_refusal(graph, node);
	struct neutron_error detail;
	struct lowered_node lowered;

	if (!sentence)
		return 0;
	if (sentence == valid_instruction.sentence && lower_node(graph, node, &lowered, &detail))
		return failure(reason, -ENOTSUP, "%s Here %s.", sentence, detail.message);
	return failure(reason, -ENOTSUP, "%s", sentence);
}
