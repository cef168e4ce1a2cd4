// SPDX-License-Identifier: MIT
/* The functions of "ops/ops.h" that need every class. */
#include <stdlib.h>

#include "ops/host/classes.h"
#include "ops/kinds.h"
#include "ops/simd/fast.h"

int op_check(const struct op *op, struct neutron_error *error)
{
	const struct op_class *class = op_class_of(op);

	if (!class)
		return failure(error, -ENOTSUP, "it is not implemented");
	return op_class_check(class, op, error);
}

uint64_t op_work(const struct op *op)
{
	return op_class_work(op_class_of(op), op);
}

static void *allocate_aligned(uint64_t bytes)
{
	bytes = align_up(MAX(bytes, 1), OP_SCRATCH_ALIGNMENT);
	return bytes <= PTRDIFF_MAX ? aligned_alloc(OP_SCRATCH_ALIGNMENT, bytes) : NULL;
}

/* One allocation holds the struct, the operands' descriptions and the state. */
int op_prepare(const struct op *op, struct op_prepared **result, struct neutron_error *error)
{
	uint64_t operands = (uint64_t)op->input_count + op->output_count;
	uint64_t state = align_up(sizeof(**result) + operands * sizeof(struct op_tensor),
				  OP_SCRATCH_ALIGNMENT);
	struct op_prepared measured, *prepared;
	struct op_tensor *tensors;
	int ret = op_check(op, error);

	if (ret)
		return ret;
	measured = op_class_measure(op_class_of(op), op, fast_simd_best());
	prepared = allocate_aligned(state + measured.state_bytes);
	if (!prepared)
		return out_of_memory(error);

	tensors = (struct op_tensor *)(prepared + 1);
	for (uint32_t i = 0; i < op->input_count; i++)
		tensors[i] = op->inputs[i];
	for (uint32_t i = 0; i < op->output_count; i++)
		tensors[op->input_count + i] = op->outputs[i];
	*prepared = measured;
	prepared->op.inputs = tensors;
	prepared->op.outputs = tensors + op->input_count;
	op_class_prepare(prepared, (uint8_t *)prepared + state);
	*result = prepared;
	return 0;
}

void op_free(struct op_prepared *prepared)
{
	free(prepared);
}

int op_evaluate(const struct op *op, const void *const *inputs, void *const *outputs,
		struct neutron_error *error)
{
	struct op_buffers buffers = { .inputs = inputs, .outputs = outputs };
	struct op_prepared *prepared;
	int ret = op_prepare(op, &prepared, error);

	if (ret)
		return ret;
	buffers.scratch = allocate_aligned(op_scratch_bytes(prepared));
	ret = buffers.scratch ? op_run(prepared, &buffers, error) : out_of_memory(error);
	free(buffers.scratch);
	op_free(prepared);
	return ret;
}

/* A division fails on a divisor of 0, which a table would have to hold whether it occurs or not. */
static bool divides(const struct op *op)
{
	return op->kind == OP_DIV || op->kind == OP_FLOOR_DIV || op->kind == OP_FLOOR_MOD;
}

int op_table_input(const struct op *op)
{
	int varying = op->input_count == 2 && op->inputs[0].data && !op->inputs[1].data;
	const struct op_tensor *input = &op->inputs[varying];

	if (!op_kind_info(op->kind)->elementwise || op_is_idle(op) || !operand_is_8bit(input) ||
	    input->channels.count || op->outputs[0].channels.count)
		return -1;
	if (op->input_count == 1)
		return 0;
	if (op->kind == OP_TABLE)
		return op->inputs[1].data ? 0 : -1;
	if (!op->inputs[!varying].data || op_elements(&op->inputs[!varying]) != 1 ||
	    (varying && divides(op)))
		return -1;
	return varying;
}

int op_tabulate(const struct op *op, void *table, struct neutron_error *error)
{
	struct op_tensor inputs[2], output = op->outputs[0];
	int varying = op_table_input(op);
	uint8_t bytes[OP_TABLE_SIZE];
	struct op row = *op;

	if (varying < 0)
		return failure(error, -EINVAL, "it is not a function of one 8-bit tensor");

	for (int byte = 0; byte < OP_TABLE_SIZE; byte++)
		bytes[byte] = (uint8_t)byte;
	for (uint32_t i = 0; i < op->input_count; i++) {
		inputs[i] = op->inputs[i];
		inputs[i].shape[0] = (uint32_t)op_elements(&op->inputs[i]);
		inputs[i].rank = 1;
	}
	inputs[varying].data = bytes;
	inputs[varying].shape[0] = output.shape[0] = OP_TABLE_SIZE;
	output.rank = 1;
	row.inputs = inputs;
	row.outputs = &output;
	return op_evaluate(&row, NULL, &table, error);
}

bool op_for_each_copy(const struct op *op, op_copy_fn *visit, void *cookie)
{
	const struct op_class *class = op_class_of(op);

	return op_is_idle(op) || (class->for_each_copy && class->for_each_copy(op, visit, cookie));
}
