// SPDX-License-Identifier: MIT
/* The table of instructions. */
#include "sim/isa.h"

#include "ops/simd/fast.h"
#include "ops/operator.h"
#include "ops/workspace.h"

/* Setting up any instruction costs about as much as this many steps. */
#define INSTRUCTION_WORK 4096

struct op_class {
	const char *name;
	uint32_t min_inputs, max_inputs;
	size_t parameter_bytes;
	op_check_fn *check;
	op_run_fn *run;
	op_work_fn *work; /* NULL for one step an element */
};

#define OP(opcode, ...) [ISA_##opcode] = { #opcode, __VA_ARGS__ }
#define SIZE_OF(member) sizeof(((union isa_parameters *)NULL)->member)

static const struct op_class classes[] = {
	OP(CONV_2D, 2, 4, SIZE_OF(window), conv_check, conv_run, conv_work),
	OP(DEPTHWISE_CONV_2D, 2, 4, SIZE_OF(window), conv_check, conv_run, conv_work),
	OP(TRANSPOSE_CONV, 2, 4, SIZE_OF(window), conv_check, conv_run, conv_work),
	OP(FULLY_CONNECTED, 2, 4, SIZE_OF(fully_connected), conv_check, conv_run, conv_work),

	OP(AVERAGE_POOL_2D, 1, 1, SIZE_OF(window), pool_check, pool_run, pool_work),
	OP(MAX_POOL_2D, 1, 1, SIZE_OF(window), pool_check, pool_run, pool_work),
	OP(MEAN, 1, 1, SIZE_OF(mean), mean_check, mean_run, NULL),
	OP(SOFTMAX, 1, 1, SIZE_OF(softmax), softmax_check, softmax_run, NULL),

	OP(ADD, 2, 2, SIZE_OF(binary), binary_check, binary_run, NULL),
	OP(SUB, 2, 2, SIZE_OF(binary), binary_check, binary_run, NULL),
	OP(MUL, 2, 2, SIZE_OF(binary), binary_check, binary_run, NULL),
	OP(MAXIMUM, 2, 2, 0, binary_check, binary_run, NULL),
	OP(MINIMUM, 2, 2, 0, binary_check, binary_run, NULL),
	OP(PRELU, 2, 2, 0, binary_check, binary_run, NULL),

	OP(ABS, 1, 1, 0, unary_check, unary_run, NULL),
	OP(LEAKY_RELU, 1, 1, SIZE_OF(leaky_relu), unary_check, unary_run, NULL),
	OP(LOGISTIC, 1, 1, 0, unary_check, unary_run, NULL),
	OP(RELU, 1, 1, 0, unary_check, unary_run, NULL),
	OP(RELU6, 1, 1, 0, unary_check, unary_run, NULL),
	OP(RELU_0_TO_1, 1, 1, 0, unary_check, unary_run, NULL),
	OP(RELU_N1_TO_1, 1, 1, 0, unary_check, unary_run, NULL),
	OP(TANH, 1, 1, 0, unary_check, unary_run, NULL),
	OP(QUANTIZE, 1, 1, 0, quantize_check, quantize_run, NULL),
	OP(DEQUANTIZE, 1, 1, 0, dequantize_check, dequantize_run, NULL),

	OP(CONCATENATION, 1, ISA_MAX_OPERANDS, SIZE_OF(axis), concatenation_check,
	   concatenation_run, NULL),
	OP(SPLIT, 1, 1, SIZE_OF(axis), split_check, split_run, NULL),
	OP(PAD, 1, 1, SIZE_OF(pad), pad_check, pad_run, NULL),
	OP(PADV2, 2, 2, SIZE_OF(pad), pad_check, pad_run, NULL),
	OP(RESHAPE, 1, 1, 0, reshape_check, reshape_run, NULL),
	OP(SLICE, 1, 1, SIZE_OF(slice), slice_check, slice_run, NULL),
	OP(STRIDED_SLICE, 1, 1, SIZE_OF(slice), slice_check, slice_run, NULL),
	OP(TRANSPOSE, 1, 1, SIZE_OF(transpose), transpose_check, transpose_run, NULL),
	OP(RESIZE_BILINEAR, 1, 1, SIZE_OF(resize), resize_check, resize_bilinear_run, NULL),
	OP(RESIZE_NEAREST_NEIGHBOR, 1, 1, SIZE_OF(resize), resize_check, resize_nearest_run, NULL),
};

const char *isa_opcode_name(uint32_t opcode)
{
	return opcode < ARRAY_SIZE(classes) ? classes[opcode].name : NULL;
}

size_t op_parameter_bytes(uint32_t opcode)
{
	return classes[opcode].parameter_bytes;
}

static int check_operands(const struct isa_operand *operands, uint32_t count, uint32_t required,
			  struct neutron_error *error)
{
	for (uint32_t i = 0; i < count; i++) {
		int ret = 0;

		if (operands[i].space != ISA_ABSENT)
			ret = operand_check(&operands[i], error);
		else if (i < required)
			ret = failure(error, -EINVAL, "a required operand is absent");
		if (ret)
			return ret;
	}
	return 0;
}

int isa_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	uint32_t inputs = instruction->input_count, outputs = instruction->output_count;
	const struct op_class *class;
	int ret;

	if (!isa_opcode_name(instruction->opcode))
		return failure(error, -ENOTSUP, "operator %u is not in the instruction set",
			       instruction->opcode);
	if (inputs > ISA_MAX_OPERANDS || outputs > ISA_MAX_OPERANDS)
		return failure(error, -ENOTSUP, "it has more than %u inputs or outputs",
			       ISA_MAX_OPERANDS);

	class = &classes[instruction->opcode];
	if (inputs < class->min_inputs || inputs > class->max_inputs || !outputs ||
	    (outputs > 1 && instruction->opcode != ISA_SPLIT))
		return failure(error, -EINVAL, "it cannot have %u inputs and %u outputs", inputs,
			       outputs);

	ret = check_operands(instruction->inputs, inputs,
			     instruction->opcode == ISA_CONCATENATION ? inputs : class->min_inputs,
			     error);
	if (!ret)
		ret = check_operands(instruction->outputs, outputs, outputs, error);
	return ret ? ret : class->check(instruction, error);
}

uint64_t isa_work(const struct isa_instruction *instruction)
{
	const struct op_class *class = &classes[instruction->opcode];
	uint64_t inputs = operand_elements(instruction->inputs);
	uint64_t outputs = operand_elements(instruction->outputs);

	return INSTRUCTION_WORK +
	       MAX(inputs, outputs * (class->work ? class->work(instruction) : 1));
}

void op_run(const struct op_call *call)
{
	classes[call->instruction->opcode].run(call);
}

int isa_execute(const struct isa_instruction *instruction, const void *const *inputs,
		void *const *outputs, struct neutron_error *error)
{
	struct workspace workspace = { 0 };
	const struct op_call call = {
		.instruction = instruction,
		.inputs = inputs,
		.outputs = outputs,
		.fast = fast_simd_best(),
		.workspace = &workspace,
	};
	int ret = isa_check(instruction, error);

	if (ret)
		return ret;
	if (isa_work(instruction) > ISA_MAX_WORK)
		return failure(error, -E2BIG, "it takes more than %llu steps", ISA_MAX_WORK);

	op_run(&call);
	workspace_release(&workspace);
	return 0;
}
