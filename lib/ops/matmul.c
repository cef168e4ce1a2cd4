// SPDX-License-Identifier: MIT
/* Each 8-bit product of two matrices is a fully connected layer, with the second as its filter. */
#include "ops/matmul.h"

#include "ops/classes.h"
#include "ops/copy.h"
#include "ops/simd/conv.h"

static struct op_tensor batch_axes(const struct op_tensor *tensor)
{
	struct op_tensor batches = *tensor;

	batches.rank -= 2;
	return batches;
}

struct matmul matmul_geometry(const struct op *op)
{
	const uint32_t *a = op->inputs[0].shape + op->inputs[0].rank - 2;
	const uint32_t *b = op->inputs[1].shape + op->inputs[1].rank - 2;
	bool transpose_a = op->parameters.matmul.transpose_a;
	bool transpose_b = op->parameters.matmul.transpose_b;

	return (struct matmul){
		.rows = a[transpose_a],
		.terms = a[!transpose_a],
		.columns = b[!transpose_b],
		.row_stride = transpose_a ? 1 : a[1],
		.a_term_stride = transpose_a ? a[1] : 1,
		.column_stride = transpose_b ? b[1] : 1,
		.b_term_stride = transpose_b ? 1 : b[1],
	};
}

int matmul_check_geometry(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *a = op->inputs, *b = op->inputs + 1, *output = op->outputs;
	struct op_tensor batches[3];
	struct matmul matmul;

	if (a->rank < 2 || b->rank < 2 || output->rank < 2)
		return failure(error, -EINVAL,
			       "the inputs and the output must have at least 2 axes");
	if (op->parameters.matmul.transpose_a > 1 || op->parameters.matmul.transpose_b > 1)
		return op_wrong_flag(error);

	matmul = matmul_geometry(op);
	if (b->shape[b->rank - 2 + op->parameters.matmul.transpose_b] != matmul.terms)
		return failure(error, -EINVAL, "the matrices' inner sizes differ");
	if (output->shape[output->rank - 2] != matmul.rows ||
	    operand_last_size(output) != matmul.columns)
		return op_wrong_shape(error);

	batches[0] = batch_axes(a);
	batches[1] = batch_axes(b);
	batches[2] = batch_axes(output);
	return broadcast_check(batches, 2, &batches[2], error);
}

uint64_t matmul_work(const struct op *op)
{
	return matmul_geometry(op).terms;
}

struct walk matmul_walk(const struct op *op)
{
	const struct op_tensor a = batch_axes(op->inputs), b = batch_axes(op->inputs + 1);
	const struct op_tensor output = batch_axes(op->outputs);

	return broadcast_walk(&a, &b, &output);
}

static int check(const struct op *op, struct neutron_error *error)
{
	int ret = op_check_all_8bit(op, error);

	if (!ret)
		ret = matmul_check_geometry(op, error);
	if (!ret && op->parameters.matmul.transpose_a &&
	    op_span(op->inputs, op->inputs[0].rank - 2, op->inputs[0].rank) >
		    CONV_MAX_WORKING_BYTES)
		return failure(error, -ENOTSUP, "a transposed first matrix may have at most %u MiB",
			       CONV_MAX_WORKING_BYTES >> 20);
	return ret;
}

/* A transposed first matrix is turned round in the scratch memory. */
static size_t turned_bytes(const struct op *op)
{
	const struct matmul matmul = matmul_geometry(op);

	return op->parameters.matmul.transpose_a ? matmul.rows * matmul.terms : 0;
}

static struct fast_conv plan_of(const struct op_prepared *prepared)
{
	const struct matmul matmul = matmul_geometry(&prepared->op);
	struct conv conv = conv_of_rows(matmul.rows, matmul.terms, matmul.columns);

	conv.filter_channel_stride = matmul.column_stride;
	conv.filter_term_stride = matmul.b_term_stride;
	conv_set_arithmetic(&conv, &prepared->op);
	return fast_conv_plan(&conv, prepared->fast);
}

static void measure(struct op_prepared *prepared)
{
	const struct fast_conv plan = plan_of(prepared);

	prepared->scratch_bytes =
		plan.weights_bytes + plan.image_bytes + turned_bytes(&prepared->op);
}

static void prepare(const struct op_prepared *prepared)
{
	*(struct fast_conv *)prepared->state = plan_of(prepared);
}

static void multiply(const struct op_call *call, const struct matmul *matmul, struct conv_data data)
{
	const struct fast_conv *plan = call->state;

	if (call->op->parameters.matmul.transpose_a) {
		uint8_t *turned =
			(uint8_t *)call->scratch + plan->weights_bytes + plan->image_bytes;
		struct op_copy copy = { 0 };

		copy_add_axis(&copy, matmul->rows, 1, (ptrdiff_t)matmul->terms);
		copy_add_axis(&copy, matmul->terms, (ptrdiff_t)matmul->rows, 1);
		copy_run(call, &copy, turned, data.input);
		data.input = turned;
	}
	conv_run_unpacked(plan, call, &data, call->scratch);
}

static int run(const struct op_call *call)
{
	const struct matmul matmul = matmul_geometry(call->op);
	const uint8_t *a = op_input(call, 0), *b = op_input(call, 1);
	struct conv_data data = { .output = call->outputs[0] };
	struct walk walk = matmul_walk(call->op);

	do {
		for (size_t i = 0; i < walk.row.size && !op_cancelled(call); i++) {
			data.input = a + walk_position(&walk, 0, i) * matmul.rows * matmul.terms;
			data.filter =
				b + walk_position(&walk, 1, i) * matmul.terms * matmul.columns;
			multiply(call, &matmul, data);
			data.output += matmul.rows * matmul.columns;
		}
	} while (walk_next_row(&walk) && !op_cancelled(call));
	return 0;
}

const struct op_class matmul_class = {
	.check = check,
	.work = matmul_work,
	.state_bytes = sizeof(struct fast_conv),
	.measure = measure,
	.prepare = prepare,
	.run = run,
};
