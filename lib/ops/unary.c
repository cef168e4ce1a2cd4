// SPDX-License-Identifier: MIT
/* Elementwise operators with one input. From 8 bits to 8 bits, each is a table. */
#include <math.h>

#include "ops/fixed_point.h"

int unary_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	int ret = op_check_all_int8_or_float(instruction, error);

	if (ret)
		return ret;
	if (instruction->opcode == ISA_LEAKY_RELU &&
	    !isfinite(instruction->parameters.leaky_relu.alpha))
		return failure(error, -EINVAL, "alpha must be finite");
	return op_check_same_shape(instruction, error);
}

int quantize_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	int ret = operand_check_8bit(instruction->outputs, "the output", error);

	if (!ret && instruction->inputs[0].type != ISA_FLOAT32)
		ret = operand_check_8bit(instruction->inputs, "an input that is not float32",
					 error);
	return ret ? ret : op_check_same_shape(instruction, error);
}

int dequantize_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	int ret = operand_check_8bit(instruction->inputs, "the input", error);

	if (ret)
		return ret;
	if (instruction->outputs[0].type != ISA_FLOAT32)
		return failure(error, -ENOTSUP, "the output must be float32");
	return op_check_same_shape(instruction, error);
}

static float apply_float(const struct isa_instruction *instruction, float x)
{
	switch (instruction->opcode) {
	case ISA_ABS:
		return fabsf(x);
	case ISA_LEAKY_RELU:
		return x > 0 ? x : x * instruction->parameters.leaky_relu.alpha;
	case ISA_LOGISTIC:
		return 1 / (1 + expf(-x));
	case ISA_TANH:
		return tanhf(x);
	case ISA_RELU:
		return clamp_float(x, 0, INFINITY);
	case ISA_RELU6:
		return clamp_float(x, 0, 6);
	case ISA_RELU_0_TO_1:
		return clamp_float(x, 0, 1);
	case ISA_RELU_N1_TO_1:
		return clamp_float(x, -1, 1);
	default:
		return x;
	}
}

/* The quantisation steps from the zero point to an 8-bit element. */
static int32_t steps_of(const struct isa_operand *operand, uint8_t byte)
{
	return (operand->type == ISA_INT8 ? (int8_t)byte : byte) - operand->zero_point;
}

static void tabulate_curve(const struct isa_instruction *instruction, uint8_t *table)
{
	const struct isa_operand *input = instruction->inputs, *output = instruction->outputs;
	struct output_range range = range_of(output, ISA_ACTIVATION_NONE);
	float inverse_scale = 1 / output->scale;

	for (int byte = 0; byte <= UINT8_MAX; byte++) {
		float y = apply_float(instruction, input->scale * (float)steps_of(input, byte));

		table[byte] = (uint8_t)range_round(&range, y * inverse_scale);
	}
}

/* The others are a straight line on each side of zero, clamped. */
static void tabulate_lines(const struct isa_instruction *instruction, uint8_t *table)
{
	const struct isa_operand *input = instruction->inputs, *output = instruction->outputs;
	struct multiplier positive = multiplier_from(input->scale / output->scale);
	struct multiplier negative = positive;
	struct output_range range = range_of(output, ISA_ACTIVATION_NONE);

	if (instruction->opcode == ISA_QUANTIZE)
		positive = negative = multiplier_from((double)input->scale / output->scale);
	else if (instruction->opcode == ISA_LEAKY_RELU)
		negative = multiplier_from(input->scale * instruction->parameters.leaky_relu.alpha /
					   output->scale);
	else if (instruction->opcode != ISA_ABS)
		range = range_between(output, apply_float(instruction, -INFINITY),
				      apply_float(instruction, INFINITY));

	for (int byte = 0; byte <= UINT8_MAX; byte++) {
		int32_t x = steps_of(input, byte);

		if (instruction->opcode == ISA_ABS && x < 0)
			x = -x;
		table[byte] = (uint8_t)requantize(&range, x < 0 ? negative : positive, x);
	}
}

void unary_run(const struct op_call *call)
{
	const struct isa_instruction *instruction = call->instruction;
	size_t elements = operand_elements(instruction->inputs);
	const uint8_t *input = call->inputs[0];
	uint8_t *output = call->outputs[0];
	uint8_t table[UINT8_MAX + 1];

	if (instruction->inputs[0].type == ISA_FLOAT32) {
		for (size_t i = 0; i < elements; i++)
			store_float(output, i, apply_float(instruction, load_float(input, i)));
		return;
	}

	if (instruction->opcode == ISA_LOGISTIC || instruction->opcode == ISA_TANH)
		tabulate_curve(instruction, table);
	else
		tabulate_lines(instruction, table);
	for (size_t i = 0; i < elements; i++)
		output[i] = table[input[i]];
}

void quantize_run(const struct op_call *call)
{
	const struct isa_operand *operand = call->instruction->outputs;
	struct output_range range = range_of(operand, ISA_ACTIVATION_NONE);
	size_t elements = operand_elements(operand);
	uint8_t *output = call->outputs[0];

	if (call->instruction->inputs[0].type != ISA_FLOAT32) {
		unary_run(call);
		return;
	}
	for (size_t i = 0; i < elements; i++)
		output[i] = (uint8_t)range_round(&range,
						 load_float(call->inputs[0], i) / operand->scale);
}

void dequantize_run(const struct op_call *call)
{
	const struct isa_operand *operand = call->instruction->inputs;
	size_t elements = operand_elements(operand);
	const uint8_t *input = call->inputs[0];

	for (size_t i = 0; i < elements; i++)
		store_float(call->outputs[0], i,
			    operand->scale * (float)steps_of(operand, input[i]));
}
