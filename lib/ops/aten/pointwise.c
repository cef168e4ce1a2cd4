// SPDX-License-Identifier: MIT
/* Any formula, on any mixture of types. The usual float32 cases are left to the other operators. */
#include <math.h>

#include "base/element.h"
#include "base/error.h"
#include "ops/aten/aten.h"
#include "ops/operand.h"

bool aten_is_float(const struct op *op)
{
	for (uint32_t i = 0; i < op->input_count; i++)
		if (op_has_input(op, i) && op->inputs[i].type != NEUTRON_TYPE_FLOAT32)
			return false;
	return op->outputs[0].type == NEUTRON_TYPE_FLOAT32;
}

bool aten_is_number(enum neutron_type type)
{
	return neutron_type_size(type) && neutron_type_size(type) <= sizeof(double) &&
	       type != NEUTRON_TYPE_FLOAT16;
}

void aten_store(enum neutron_type type, void *data, size_t index, double value)
{
	size_t size = neutron_type_size(type);
	int64_t bits = fabs(value) < 0x1p63 ? (int64_t)value : value > 0 ? INT64_MAX : INT64_MIN;

	if (type == NEUTRON_TYPE_FLOAT32) {
		store_float(data, index, (float)value);
		return;
	}
	if (type == NEUTRON_TYPE_FLOAT64)
		memcpy(&bits, &value, sizeof(bits));
	else if (type == NEUTRON_TYPE_BOOL)
		bits = value != 0;
	memcpy((char *)data + index * size, &bits, size);
}

double aten_round(enum neutron_type type, double number)
{
	uint64_t element;

	aten_store(type, &element, 0, number);
	return element_load(type, &element, 0);
}

static int check_pointwise(const struct op *op, struct neutron_error *error)
{
	struct strided output = strided_dense(op->outputs);

	if (op->input_count > FORMULA_MAX_OPERANDS || !aten_is_number(op->outputs->type))
		return failure(error, -ENOTSUP, "its result has a type that is not implemented");
	for (uint32_t i = 0; i < op->input_count; i++) {
		struct strided input = strided_dense(&op->inputs[i]);

		if (!aten_is_number(op->inputs[i].type))
			return failure(error, -ENOTSUP,
				       "an input has a type that is not implemented");
		if (!strided_broadcast(&input, &output))
			return failure(error, -EINVAL, "an input does not broadcast to the output");
	}
	return 0;
}

static int run_pointwise(const struct op_call *call)
{
	const struct op *op = call->op;
	const struct aten_pointwise *pointwise = aten_arguments(op);
	struct strided output = strided_dense(op->outputs), views[FORMULA_MAX_OPERANDS];
	uint32_t last = output.rank ? output.rank - 1 : 0;
	size_t row = output.rank ? output.shape[last] : 1, count = strided_elements(&output);
	size_t starts[FORMULA_MAX_OPERANDS];

	for (uint32_t i = 0; i < op->input_count; i++) {
		views[i] = strided_dense(&op->inputs[i]);
		strided_broadcast(&views[i], &output);
	}
	for (size_t first = 0; first < count && !op_cancelled(call); first += row) {
		for (uint32_t i = 0; i < op->input_count; i++)
			starts[i] = strided_locate(&views[i], first);
		for (size_t column = 0; column < row; column++) {
			double values[FORMULA_MAX_OPERANDS];

			for (uint32_t i = 0; i < FORMULA_MAX_OPERANDS; i++) {
				int32_t input = pointwise->operands[i].input;

				if (input == ATEN_NUMBER)
					values[i] = pointwise->operands[i].number;
				else if (input == ATEN_POSITION)
					values[i] = (double)(first + column);
				else
					values[i] = element_load(
						op->inputs[input].type, op_input(call, input),
						starts[input] +
							column * views[input].strides[last]);
			}
			aten_store(op->outputs->type, call->outputs[0], first + column,
				   formula_apply(pointwise->formula, values));
		}
	}
	return 0;
}

const struct op_class aten_pointwise_class = { .check = check_pointwise, .run = run_pointwise };
