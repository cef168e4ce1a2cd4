// SPDX-License-Identifier: MIT
#include <math.h>

#include "ops/operator.h"

size_t isa_type_size(uint32_t type)
{
	static const uint8_t sizes[] = {
		[ISA_BOOL] = 1,	   [ISA_INT8] = 1,    [ISA_UINT8] = 1,
		[ISA_INT16] = 2,   [ISA_FLOAT16] = 2, [ISA_INT32] = 4,
		[ISA_FLOAT32] = 4, [ISA_INT64] = 8,   [ISA_FLOAT64] = 8,
	};

	return type < ARRAY_SIZE(sizes) ? sizes[type] : 0;
}

size_t operand_span(const struct isa_operand *operand, uint32_t first, uint32_t end)
{
	size_t elements = 1;

	for (uint32_t axis = first; axis < end; axis++)
		elements *= operand->shape[axis];
	return elements;
}

size_t operand_elements(const struct isa_operand *operand)
{
	return operand_span(operand, 0, operand->rank);
}

size_t operand_bytes(const struct isa_operand *operand)
{
	return operand_elements(operand) * isa_type_size(operand->type);
}

bool operand_same_shape(const struct isa_operand *a, const struct isa_operand *b)
{
	return a->rank == b->rank && !memcmp(a->shape, b->shape, a->rank * sizeof(a->shape[0]));
}

int operand_check(const struct isa_operand *operand, struct neutron_error *error)
{
	uint64_t bytes = isa_type_size(operand->type);

	if (!bytes)
		return failure(error, -ENOTSUP, "tensor type %u is not supported", operand->type);
	if (operand->rank > ISA_MAX_RANK)
		return failure(error, -ENOTSUP, "a tensor has %u axes, and the limit is %u",
			       operand->rank, ISA_MAX_RANK);

	for (uint32_t axis = 0; axis < operand->rank; axis++) {
		bytes *= operand->shape[axis];
		if (!bytes)
			return failure(error, -ENOTSUP, "a tensor is empty");
		if (bytes > ISA_MAX_OPERAND_BYTES)
			return failure(error, -ENOTSUP, "a tensor is larger than %u MiB",
				       ISA_MAX_OPERAND_BYTES >> 20);
	}
	return 0;
}

int operand_check_8bit(const struct isa_operand *operand, const char *role,
		       struct neutron_error *error)
{
	int32_t lowest = operand->type == ISA_INT8 ? INT8_MIN : 0;

	if (operand->type != ISA_INT8 && operand->type != ISA_UINT8)
		return failure(error, -ENOTSUP, "%s must be int8 or uint8", role);
	if (!isfinite(operand->scale) || operand->scale <= 0)
		return failure(error, -ENOTSUP, "%s must have one positive scale", role);
	if (operand->zero_point < lowest || operand->zero_point > lowest + UINT8_MAX)
		return failure(error, -EINVAL, "the zero point of %s, %d, does not fit its type",
			       role, operand->zero_point);
	return 0;
}

int operand_check_int8(const struct isa_operand *operand, const char *role,
		       struct neutron_error *error)
{
	if (operand->type != ISA_INT8)
		return failure(error, -ENOTSUP, "%s must be int8", role);
	return operand_check_8bit(operand, role, error);
}

int op_check_all_int8(const struct isa_instruction *instruction, struct neutron_error *error)
{
	for (uint32_t i = 0; i < instruction->input_count; i++) {
		int ret = operand_check_int8(&instruction->inputs[i], "the input", error);

		if (ret)
			return ret;
	}
	return operand_check_int8(instruction->outputs, "the output", error);
}

int op_check_all_int8_or_float(const struct isa_instruction *instruction,
			       struct neutron_error *error)
{
	if (instruction->outputs[0].type == ISA_FLOAT32)
		return op_check_same_type(instruction, error);
	return op_check_all_int8(instruction, error);
}

int op_check_same_type(const struct isa_instruction *instruction, struct neutron_error *error)
{
	for (uint32_t i = 0; i < instruction->input_count; i++)
		if (instruction->inputs[i].type != instruction->outputs[0].type)
			return failure(error, -ENOTSUP, "the input and the output differ in type");
	return 0;
}

int op_check_same_shape(const struct isa_instruction *instruction, struct neutron_error *error)
{
	if (!operand_same_shape(instruction->inputs, instruction->outputs))
		return op_wrong_shape(error);
	return 0;
}
