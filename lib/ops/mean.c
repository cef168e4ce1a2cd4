// SPDX-License-Identifier: MIT
#include "ops/fixed_point.h"
#include "ops/walk.h"

/* So that a sum fits 32 bits. */
#define MEAN_MAX_COUNT (1u << 23)

static bool is_reduced(const struct isa_instruction *instruction, uint32_t axis)
{
	return instruction->parameters.mean.axes >> axis & 1;
}

/* How many inputs make one output. */
static size_t reduced_count(const struct isa_instruction *instruction)
{
	size_t count = 1;

	for (uint32_t axis = 0; axis < instruction->inputs[0].rank; axis++)
		if (is_reduced(instruction, axis))
			count *= instruction->inputs[0].shape[axis];
	return count;
}

int mean_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	size_t count = reduced_count(instruction);
	int ret;

	ret = op_check_all_int8(instruction, error);
	if (ret)
		return ret;
	if (instruction->parameters.mean.axes >> instruction->inputs[0].rank)
		return failure(error, -EINVAL, "an axis is out of range");
	if (count > MEAN_MAX_COUNT)
		return failure(error, -ENOTSUP, "a mean may have at most %u terms", MEAN_MAX_COUNT);
	if (operand_elements(instruction->outputs) != operand_elements(instruction->inputs) / count)
		return op_wrong_shape(error);
	return 0;
}

/* The change of scale, with the division folded in. */
static struct multiplier mean_multiplier(const struct isa_instruction *instruction)
{
	struct multiplier multiplier = multiplier_from((double)instruction->inputs[0].scale /
						       instruction->outputs[0].scale);
	uint64_t count = reduced_count(instruction);
	int shift = MIN(63 - __builtin_clzll(count), 31 + multiplier.exponent);

	multiplier.mantissa = (int32_t)(((uint64_t)multiplier.mantissa << shift) / count);
	multiplier.exponent -= shift;
	return multiplier;
}

static int32_t sum_terms(struct walk *terms, const int8_t *first, int32_t zero_point)
{
	int32_t sum = 0;

	do {
		for (size_t i = 0; i < terms->row.size; i++)
			sum += first[terms->position[0] + i * terms->row.stride[0]] - zero_point;
	} while (walk_next_row(terms));
	return sum;
}

void mean_run(const struct op_call *call)
{
	const struct isa_instruction *instruction = call->instruction;
	const struct isa_operand *input = instruction->inputs;
	struct output_range range = range_of(instruction->outputs, ISA_ACTIVATION_NONE);
	struct multiplier multiplier = mean_multiplier(instruction);
	struct walk kept = walk_at(0, 0), terms = walk_at(0, 0);
	int8_t *output = call->outputs[0];

	for (uint32_t axis = 0; axis < input->rank; axis++)
		walk_add_axis(is_reduced(instruction, axis) ? &terms : &kept, input->shape[axis],
			      operand_stride(input, axis), 0);

	do {
		const int8_t *row = (const int8_t *)call->inputs[0] + kept.position[0];

		for (size_t i = 0; i < kept.row.size; i++) {
			int32_t sum =
				sum_terms(&terms, row + i * kept.row.stride[0], input->zero_point);

			*output++ = (int8_t)requantize(&range, multiplier, sum);
		}
	} while (walk_next_row(&kept) && !op_cancelled(call));
}
