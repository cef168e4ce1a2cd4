// SPDX-License-Identifier: MIT
#include "compiler/operators.h"

#include "base/error.h"
#include "base/util.h"
#include "compiler/lower.h"

#define STRINGIFY(text) #text
#define NUMBER(macro) STRINGIFY(macro)

/* Defines the constraint, and opens the function that decides whether it holds. */
#define CONSTRAINT(name, applies, sentence)                                                 \
	static bool name##_holds(const struct ir_graph *graph, const struct ir_node *node); \
	static const struct constraint name = { sentence, applies, name##_holds };          \
	static bool name##_holds(const struct ir_graph *graph, const struct ir_node *node)

static bool has_filter(const struct ir_operator *row)
{
	return strchr(row->roles, IR_ROLE_FILTER);
}

static bool has_parameters(const struct ir_operator *row)
{
	return strpbrk(row->roles,
		       (const char[]){ IR_ROLE_PARAMETER, IR_ROLE_INDEX, IR_ROLE_SHAPE, 0 });
}

static bool quantizes(const struct ir_operator *row)
{
	return row->kind == OP_QUANTIZE;
}

static bool dequantizes(const struct ir_operator *row)
{
	return row->kind == OP_DEQUANTIZE;
}

static bool converts_nothing(const struct ir_operator *row)
{
	return !quantizes(row) && !dequantizes(row);
}

typedef bool tensor_test(const struct ir_tensor *tensor);

static bool inputs_pass(const struct ir_graph *graph, const struct ir_node *node, enum ir_role role,
			tensor_test *test)
{
	for (uint32_t i = 0; i < node->input_count; i++) {
		const struct ir_tensor *tensor = ir_input(graph, node, i);

		if (tensor && ir_operand_role(node, i) == role && !test(tensor))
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
	return inputs_pass(graph, node, IR_ROLE_DATA, test) &&
	       inputs_pass(graph, node, IR_ROLE_OPTIONAL_DATA, test);
}

static bool tensors_pass(const struct ir_graph *graph, const struct ir_node *node,
			 tensor_test *test)
{
	return data_passes(graph, node, test) && inputs_pass(graph, node, IR_ROLE_FILTER, test) &&
	       inputs_pass(graph, node, IR_ROLE_BIAS, test);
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

static bool is_byte(const struct ir_tensor *tensor)
{
	return tensor->type == NEUTRON_TYPE_INT8 || tensor->type == NEUTRON_TYPE_UINT8;
}

static bool is_8_bit_data(const struct ir_tensor *tensor)
{
	return is_byte(tensor) && tensor->quantization.count <= 1;
}

static bool is_8_bit(const struct ir_tensor *tensor)
{
	return is_byte(tensor) && tensor->quantization.count == 1;
}

static bool is_8_bit_or_float(const struct ir_tensor *tensor)
{
	return is_8_bit(tensor) || tensor->type == NEUTRON_TYPE_FLOAT32;
}

static bool is_constant_8_bit(const struct ir_tensor *tensor)
{
	return tensor->data && is_byte(tensor) && tensor->quantization.count;
}

static bool is_constant_int32(const struct ir_tensor *tensor)
{
	return tensor->data && tensor->type == NEUTRON_TYPE_INT32;
}

CONSTRAINT(operand_count, NULL,
	   "It must have at most " NUMBER(ISA_MAX_OPERANDS) " inputs and as many outputs.")
{
	return node->input_count <= ISA_MAX_OPERANDS && node->output_count <= ISA_MAX_OPERANDS;
}

CONSTRAINT(
	plain_tensors, NULL,
	"Tensors must be dense, of a fixed shape, not variables, and without custom quantisation.")
{
	return tensors_pass(graph, node, is_plain);
}

CONSTRAINT(small_ranks, NULL, "Tensors must have at most " NUMBER(ISA_MAX_RANK) " dimensions.")
{
	return tensors_pass(graph, node, has_small_rank);
}

CONSTRAINT(fair_sizes, NULL, "Tensors must not be empty or larger than 1 GiB.")
{
	return tensors_pass(graph, node, has_fair_size);
}

CONSTRAINT(computed_input, NULL, "At least one input must not be a constant.")
{
	return !inputs_pass(graph, node, IR_ROLE_DATA, is_constant);
}

CONSTRAINT(quantized_data, converts_nothing,
	   "Inputs and outputs must be int8 or uint8, each with one scale and zero point.")
{
	return data_passes(graph, node, is_8_bit_data);
}

CONSTRAINT(quantize_types, quantizes,
	   "The input must be float32, int8 or uint8, and the output int8 or uint8.")
{
	return data_passes(graph, node, is_8_bit_or_float) && node->output_count &&
	       is_8_bit(ir_output(graph, node, 0));
}

CONSTRAINT(dequantize_types, dequantizes,
	   "The input must be int8 or uint8, and the output float32.")
{
	return inputs_pass(graph, node, IR_ROLE_DATA, is_8_bit) && node->output_count &&
	       ir_output(graph, node, 0)->type == NEUTRON_TYPE_FLOAT32;
}

CONSTRAINT(constant_filter, has_filter, "The weights must be a quantised int8 or uint8 constant.")
{
	return inputs_pass(graph, node, IR_ROLE_FILTER, is_constant_8_bit);
}

CONSTRAINT(constant_bias, has_filter, "The bias, if any, must be an int32 constant.")
{
	return inputs_pass(graph, node, IR_ROLE_BIAS, is_constant_int32);
}

CONSTRAINT(constant_parameters, has_parameters,
	   "Axes, sizes, paddings and shapes must be constants of integers.")
{
	return inputs_pass(graph, node, IR_ROLE_PARAMETER, ir_is_parameter) &&
	       inputs_pass(graph, node, IR_ROLE_INDEX, ir_is_parameter) &&
	       inputs_pass(graph, node, IR_ROLE_SHAPE, ir_is_parameter);
}

/* It comes last, and lower_node() decides it. */
static const struct constraint valid_instruction = {
	.sentence = "Shapes, scales and options must make a valid instruction.",
};

const char operator_no_memory[] = "There was no memory to check it.";

static const struct constraint *const constraints[] = {
	&operand_count,
	&plain_tensors,
	&small_ranks,
	&fair_sizes,
	&computed_input,
	&quantized_data,
	&quantize_types,
	&dequantize_types,
	&constant_filter,
	&constant_bias,
	&constant_parameters,
	&valid_instruction,
	NULL,
};

const struct constraint *const *operator_constraints(void)
{
	return constraints;
}

bool operator_is_on_target(enum ir_op op)
{
	const struct ir_operator *row = ir_operator(op);

	return row->rule && row->kind != IR_FOLDED_ONLY && isa_has_kind(row->kind);
}

static const char *find_refusal(const struct ir_graph *graph, const struct ir_node *node,
				struct neutron_error *detail)
{
	int ret = operator_is_on_target(node->op) ? 0 : lower_check_table(graph, node);
	struct lowered_node lowered;

	if (ret)
		return ret == -ENOMEM ? operator_no_memory :
					"The target does not have this operator.";
	for (const struct constraint *const *rule = constraints; *rule != &valid_instruction;
	     rule++)
		if ((!(*rule)->applies || (*rule)->applies(ir_operator(node->op))) &&
		    !(*rule)->holds(graph, node))
			return (*rule)->sentence;
	ret = lower_node(graph, node, &lowered, detail);
	if (ret)
		return ret == -ENOMEM ? operator_no_memory : valid_instruction.sentence;
	return NULL;
}

const char *operator_refusal(const struct ir_graph *graph, const struct ir_node *node)
{
	return find_refusal(graph, node, NULL);
}

int operator_check(const struct ir_graph *graph, const struct ir_node *node,
		   struct neutron_error *reason)
{
	struct neutron_error detail = { 0 };
	const char *sentence = find_refusal(graph, node, &detail);

	if (sentence == operator_no_memory)
		return out_of_memory(reason);
	if (sentence == valid_instruction.sentence)
		return failure(reason, -ENOTSUP, "%s Here %s.", sentence, detail.message);
	return sentence ? failure(reason, -ENOTSUP, "%s", sentence) : 0;
}
