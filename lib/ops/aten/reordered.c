// SPDX-License-Identifier: MIT
/*
 * Running an operator on tensors of any dim order. The state is the inner operator's struct
 * op_prepared and then its state. The scratch memory has the addresses of its operands, the copies
 * of those that are out of order, and then its own scratch memory.
 */
#include "base/util.h"
#include "ops/aten/aten.h"
#include "ops/host/classes.h"

#define HEADER_BYTES align_up(sizeof(struct op_prepared), OP_SCRATCH_ALIGNMENT)

static const struct op *inner_of(const struct op *op)
{
	return &((const struct aten_reordered *)aten_arguments(op))->inner;
}

static const struct strided *view_of(const struct op *op, uint32_t operand)
{
	return &((const struct aten_reordered *)aten_arguments(op))->views[operand];
}

static const struct op_tensor *tensor_of(const struct op *op, uint32_t operand)
{
	return operand < op->input_count ? &op->inputs[operand] :
					   &op->outputs[operand - op->input_count];
}

static size_t address_bytes(const struct op *op)
{
	return align_up((op->input_count + op->output_count) * sizeof(void *),
			OP_SCRATCH_ALIGNMENT);
}

/* 0 for an operand that is used where it is. */
static size_t copy_bytes(const struct op *op, uint32_t operand)
{
	if (strided_is_in_order(view_of(op, operand)))
		return 0;
	return align_up(op_bytes(tensor_of(op, operand)), OP_SCRATCH_ALIGNMENT);
}

static int check_reordered(const struct op *op, struct neutron_error *error)
{
	return op_check(inner_of(op), error);
}

static uint64_t reordered_work(const struct op *op)
{
	return MIN(op_work(inner_of(op)) / MAX(op_elements(op->outputs), 1) + 1, INT32_MAX);
}

static struct op_prepared measure_inner(const struct op_prepared *prepared)
{
	const struct op *inner = inner_of(&prepared->op);

	return op_class_measure(op_class_of(inner), inner, prepared->fast);
}

static void measure_reordered(struct op_prepared *prepared)
{
	const struct op *op = &prepared->op;
	struct op_prepared inner = measure_inner(prepared);

	prepared->state_bytes = HEADER_BYTES + inner.state_bytes;
	prepared->scratch_bytes = address_bytes(op) + inner.scratch_bytes;
	for (uint32_t i = 0; i < op->input_count + op->output_count; i++)
		prepared->scratch_bytes += copy_bytes(op, i);
}

static void prepare_reordered(const struct op_prepared *prepared)
{
	struct op_prepared *inner = prepared->state;

	*inner = measure_inner(prepared);
	op_class_prepare(inner, (char *)prepared->state + HEADER_BYTES);
}

static int run_reordered(const struct op_call *call)
{
	const struct op *op = call->op;
	uint32_t inputs = op->input_count, total = inputs + op->output_count;
	char *free_space = (char *)call->scratch + address_bytes(op);
	void **addresses = call->scratch;
	int ret;

	for (uint32_t i = 0; i < total; i++) {
		struct strided packed = *view_of(op, i);
		void *own = NULL;

		if (i >= inputs)
			own = call->outputs[i - inputs];
		else if (op_has_input(op, i))
			own = (void *)op_input(call, i);
		addresses[i] = copy_bytes(op, i) ? free_space : own;
		free_space += copy_bytes(op, i);
		strided_pack(&packed);
		if (i < inputs && copy_bytes(op, i))
			strided_copy(addresses[i], &packed, own, view_of(op, i),
				     neutron_type_size(tensor_of(op, i)->type));
	}
	ret = op_run(call->state,
		     &(struct op_buffers){ (const void *const *)addresses, addresses + inputs,
					   free_space, call->cancel },
		     call->error);
	for (uint32_t i = inputs; !ret && i < total; i++) {
		struct strided packed = *view_of(op, i);

		strided_pack(&packed);
		if (copy_bytes(op, i))
			strided_copy(call->outputs[i - inputs], view_of(op, i), addresses[i],
				     &packed, neutron_type_size(tensor_of(op, i)->type));
	}
	return ret;
}

const struct op_class aten_reordered_class = {
	.check = check_reordered,
	.run = run_reordered,
	.work = reordered_work,
	.measure = measure_reordered,
	.prepare = prepare_reordered,
	.takes_empty = true,
};
