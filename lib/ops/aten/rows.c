// SPDX-License-Identifier: MIT
/* The float32 operators that work along a row: addmm and layer normalisation. */
#include <math.h>

#include "base/error.h"
#include "ops/aten/aten.h"
#include "ops/operand.h"

static int check_addmm(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *a = &op->inputs[1], *b = &op->inputs[2], *y = op->outputs;
	struct strided bias = strided_dense(op->inputs), output = strided_dense(y);

	if (!aten_is_float(op))
		return failure(error, -ENOTSUP, "its tensors must be float32");
	if (a->rank != 2 || b->rank != 2 || y->rank != 2 || a->shape[1] != b->shape[0] ||
	    y->shape[0] != a->shape[0] || y->shape[1] != b->shape[1] ||
	    !strided_broadcast(&bias, &output))
		return failure(error, -EINVAL, "the shapes of its matrices do not fit together");
	return 0;
}

static uint64_t addmm_work(const struct op *op)
{
	return op->inputs[1].shape[1];
}

static int run_addmm(const struct op_call *call)
{
	const struct aten_addmm *addmm = aten_arguments(call->op);
	struct strided bias = strided_dense(call->op->inputs);
	struct strided output = strided_dense(call->op->outputs);
	size_t depth = call->op->inputs[1].shape[1], columns = output.shape[1];
	const void *a = op_input(call, 1), *b = op_input(call, 2);
	void *y = call->outputs[0];

	strided_broadcast(&bias, &output);
	memset(y, 0, op_bytes(call->op->outputs));
	for (size_t row = 0; row < output.shape[0] && !op_cancelled(call); row++) {
		size_t first = row * columns;

		for (size_t k = 0; k < depth; k++) {
			float factor = addmm->alpha * load_float(a, row * depth + k);

			for (size_t i = 0; i < columns; i++)
				store_float(y, first + i,
					    load_float(y, first + i) +
						    factor * load_float(b, k * columns + i));
		}
		/* With a beta of 0, not even a NaN in the bias counts. */
		for (size_t i = first; addmm->beta != 0 && i < first + columns; i++)
			store_float(y, i,
				    load_float(y, i) +
					    addmm->beta * load_float(op_input(call, 0),
								     strided_locate(&bias, i)));
	}
	return 0;
}

const struct op_class aten_addmm_class = {
	.check = check_addmm,
	.run = run_addmm,
	.work = addmm_work,
};

static size_t normalized_length(const struct op *op)
{
	const struct aten_layer_norm *norm = aten_arguments(op);

	return op_span(op->inputs, norm->first_axis, op->inputs->rank);
}

static int check_layer_norm(const struct op *op, struct neutron_error *error)
{
	if (!aten_is_float(op))
		return failure(error, -ENOTSUP, "its tensors must be float32");
	if (op_elements(op->inputs) != op_elements(op->outputs))
		return failure(error, -EINVAL, "the output must have the input's shape");
	for (uint32_t i = 1; i <= 2; i++)
		if (op_has_input(op, i) && op_elements(&op->inputs[i]) != normalized_length(op))
			return failure(error, -EINVAL,
				       "the weight and the bias must have the normalised shape");
	return 0;
}

static int run_layer_norm(const struct op_call *call)
{
	const struct op *op = call->op;
	const struct aten_layer_norm *norm = aten_arguments(op);
	size_t length = normalized_length(op), count = op_elements(op->inputs);
	const void *x = op_input(call, 0);

	for (size_t first = 0; first < count; first += length) {
		double mean = 0, squares = 0, factor;

		for (size_t i = first; i < first + length; i++)
			mean += load_float(x, i);
		mean /= (double)length;
		for (size_t i = first; i < first + length; i++)
			squares += (load_float(x, i) - mean) * (load_float(x, i) - mean);
		factor = 1 / sqrt(squares / (double)length + norm->epsilon);
		for (size_t i = 0; i < length; i++) {
			double y = (load_float(x, first + i) - mean) * factor;

			y *= op_has_input(op, 1) ? load_float(op_input(call, 1), i) : 1;
			y += op_has_input(op, 2) ? load_float(op_input(call, 2), i) : 0;
			store_float(call->outputs[0], first + i, (float)y);
		}
	}
	return 0;
}

const struct op_class aten_layer_norm_class = { .check = check_layer_norm, .run = run_layer_norm };
