// SPDX-License-Identifier: MIT
#include "ops/operand.h"

#include <math.h>

bool operand_same_shape(const struct op_tensor *a, const struct op_tensor *b)
{
	return a->rank == b->rank && !memcmp(a->shape, b->shape, a->rank * sizeof(a->shape[0]));
}

int operand_check_8bit(const struct op_tensor *operand, const char *role,
		       struct neutron_error *error)
{
	int32_t lowest = operand->type == NEUTRON_TYPE_INT8 ? INT8_MIN : 0;

	if (!operand_is_8bit(operand))
		return failure(error, -ENOTSUP, "%s must be int8 or uint8", role);
	if (!isfinite(operand->scale) || operand->scale <= 0 || operand->channels.count)
		return failure(error, -ENOTSUP, "%s must have one positive scale", role);
	if (operand->zero_point < lowest || operand->zero_point > lowest + UINT8_MAX)
		return failure(error, -EINVAL, "the zero point of %s, %d, does not fit its type",
			       role, operand->zero_point);
	return 0;
}

int op_check_same_type(const struct op *op, struct neutron_error *error)
{
	for (uint32_t i = 0; i < op->input_count; i++)
		if (op_has_input(op, i) && op->inputs[i].type != op->outputs[0].type)
			return op_differing_types(error);
	return 0;
}

int op_check_all_8bit(const struct op *op, struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; !ret && i < op->input_count; i++)
		ret = operand_check_8bit(&op->inputs[i], "the input", error);
	if (!ret)
		ret = operand_check_8bit(op->outputs, "the output", error);
	return ret ? ret : op_check_same_type(op, error);
}

int op_check_all_8bit_or_float(const struct op *op, struct neutron_error *error)
{
	if (operand_is_float(op->outputs))
		return op_check_same_type(op, error);
	return op_check_all_8bit(op, error);
}

int op_check_same_shape(const struct op *op, struct neutron_error *error)
{
	return operand_same_shape(op->inputs, op->outputs) ? 0 : op_wrong_shape(error);
}
