// SPDX-License-Identifier: MIT
/* Elementwise operators with two inputs, which broadcast. */
#include "ops/binary.h"

#include "ops/simd/fast.h"
#include "ops/walk.h"

static enum isa_activation fused_activation(const struct isa_instruction *instruction)
{
	return op_parameter_bytes(instruction->opcode) ? instruction->parameters.binary.activation :
							 ISA_ACTIVATION_NONE;
}

/* An input's size along one of the @rank axes of the output. Axes align at the right. */
static uint32_t broadcast_size(const struct isa_operand *input, uint32_t rank, uint32_t axis)
{
	return axis + input->rank < rank ? 1 : input->shape[axis + input->rank - rank];
}

static ptrdiff_t broadcast_stride(const struct isa_operand *input, uint32_t rank, uint32_t axis)
{
	if (broadcast_size(input, rank, axis) == 1)
		return 0;
	return operand_stride(input, axis + input->rank - rank);
}

int binary_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	const struct isa_operand *inputs = instruction->inputs, *output = instruction->outputs;
	int ret;

	ret = op_check_all_int8_or_float(instruction, error);
	if (ret)
		return ret;
	if (output->rank != MAX(inputs[0].rank, inputs[1].rank))
		return op_wrong_shape(error);

	for (uint32_t axis = 0; axis < output->rank; axis++) {
		uint32_t a = broadcast_size(&inputs[0], output->rank, axis);
		uint32_t b = broadcast_size(&inputs[1], output->rank, axis);

		if (a != b && a != 1 && b != 1)
			return failure(error, -EINVAL, "the inputs' shapes do not broadcast");
		if (output->shape[axis] != MAX(a, b))
			return op_wrong_shape(error);
	}
	return activation_check(fused_activation(instruction), error);
}

/* Which steps are done in float and which in double is part of the result. */
static struct binary describe(const struct isa_instruction *instruction)
{
	const struct isa_operand *inputs = instruction->inputs;
	float a = inputs[0].scale, b = inputs[1].scale, output = instruction->outputs[0].scale;
	double common = 2.0 * MAX(a, b);
	struct binary binary = {
		.opcode = instruction->opcode,
		.zero_point = { inputs[0].zero_point, inputs[1].zero_point },
		.range = range_of(instruction->outputs, fused_activation(instruction)),
	};

	if (binary.opcode == ISA_ADD || binary.opcode == ISA_SUB) {
		binary.input[0] = multiplier_from(a / common);
		binary.input[1] = multiplier_from(b / common);
		binary.output = multiplier_from(common / ((double)output * (1 << BINARY_HEADROOM)));
	} else {
		binary.input[0] = multiplier_from(a / output);
		binary.output = multiplier_from(a * b / output);
	}
	return binary;
}

static inline int32_t combine_int8(const struct binary *binary, int32_t raw_a, int32_t raw_b)
{
	int32_t a = raw_a - binary->zero_point[0], b = raw_b - binary->zero_point[1];

	switch (binary->opcode) {
	case ISA_MAXIMUM:
		return MAX(raw_a, raw_b);
	case ISA_MINIMUM:
		return MIN(raw_a, raw_b);
	case ISA_MUL:
		return requantize(&binary->range, binary->output, a * b);
	case ISA_PRELU:
		return a < 0 ? requantize(&binary->range, binary->output, a * b) :
			       requantize(&binary->range, binary->input[0], a);
	default:
		a = multiplier_apply(binary->input[0], a * (1 << BINARY_HEADROOM));
		b = multiplier_apply(binary->input[1], b * (1 << BINARY_HEADROOM));
		return requantize(&binary->range, binary->output,
				  binary->opcode == ISA_ADD ? a + b : a - b);
	}
}

static void run_int8(const struct op_call *call, struct walk *walk)
{
	const struct binary binary = describe(call->instruction);
	struct binary_row row = {
		.step = { walk->row.stride[0], walk->row.stride[1] },
		.output = call->outputs[0],
		.size = walk->row.size,
	};

	do {
		size_t i = 0;

		row.input[0] = (const int8_t *)call->inputs[0] + walk->position[0];
		row.input[1] = (const int8_t *)call->inputs[1] + walk->position[1];
		if (call->fast && call->fast->binary)
			i = call->fast->binary(&binary, &row);
		for (; i < row.size; i++)
			row.output[i] = (int8_t)combine_int8(&binary, row.input[0][i * row.step[0]],
							     row.input[1][i * row.step[1]]);
		row.output += row.size;
	} while (walk_next_row(walk) && !op_cancelled(call));
}

static float combine_float(enum isa_opcode opcode, float a, float b)
{
	switch (opcode) {
	case ISA_MAXIMUM:
		return MAX(a, b);
	case ISA_MINIMUM:
		return MIN(a, b);
	case ISA_MUL:
		return a * b;
	case ISA_PRELU:
		return a < 0 ? a * b : a;
	case ISA_SUB:
		return a - b;
	default:
		return a + b;
	}
}

static void run_float(const struct op_call *call, struct walk *walk)
{
	float low = activation_low(fused_activation(call->instruction));
	float high = activation_high(fused_activation(call->instruction));
	size_t done = 0;

	do {
		for (size_t i = 0; i < walk->row.size; i++) {
			float a = load_float(call->inputs[0],
					     walk->position[0] + i * walk->row.stride[0]);
			float b = load_float(call->inputs[1],
					     walk->position[1] + i * walk->row.stride[1]);
			float result = combine_float(call->instruction->opcode, a, b);

			store_float(call->outputs[0], done++, clamp_float(result, low, high));
		}
	} while (walk_next_row(walk) && !op_cancelled(call));
}

void binary_run(const struct op_call *call)
{
	const struct isa_operand *inputs = call->instruction->inputs;
	const struct isa_operand *output = call->instruction->outputs;
	struct walk walk = walk_at(0, 0);

	for (uint32_t axis = 0; axis < output->rank; axis++)
		walk_add_axis(&walk, output->shape[axis],
			      broadcast_stride(&inputs[0], output->rank, axis),
			      broadcast_stride(&inputs[1], output->rank, axis));
	if (output->type == ISA_FLOAT32)
		run_float(call, &walk);
	else
		run_int8(call, &walk);
}
