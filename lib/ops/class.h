/* SPDX-License-Identifier: MIT */
/* How a family of operators is written. Callers of operators need only "ops/ops.h". */
#ifndef OPS_CLASS_H
#define OPS_CLASS_H

#include "ops/ops.h"

struct fast_simd;

struct op_prepared {
	struct op op;
	const struct op_class *class;
	const struct fast_simd *fast; /* NULL for the plain loops alone */
	size_t state_bytes, scratch_bytes;
	void *state; /* aligned to OP_SCRATCH_ALIGNMENT */
};

/* One run of one operator. */
struct op_call {
	const struct op *op;
	const void *state;
	const struct fast_simd *fast;
	const void *const *inputs; /* read them through op_input() */
	void *const *outputs;
	void *scratch;
	const atomic_bool *cancel;
	struct neutron_error *error;
};

/*
 * check() sees operands that are well-formed one by one, in the numbers that the kind allows. The
 * other functions see a checked operator. None of them is called if no output has an element.
 *
 * The bytes behind a run's operands may change at any time, so an address may depend on them only
 * through a value that was read once and then checked.
 */
struct op_class {
	int (*check)(const struct op *op, struct neutron_error *error);
	/* NULL to run the copies of for_each_copy(). */
	int (*run)(const struct op_call *call);

	/* The rest is optional. */

	/* Steps for each element of the first output, if that is more than one; at most 2^31. */
	uint64_t (*work)(const struct op *op);
	size_t state_bytes;
	/* Set scratch_bytes, and state_bytes if it is not the fixed number above. */
	void (*measure)(struct op_prepared *prepared);
	/* Fill in the state, which has any contents. */
	void (*prepare)(const struct op_prepared *prepared);
	/* See op_for_each_copy(). */
	bool (*for_each_copy)(const struct op *op, op_copy_fn *visit, void *cookie);
	/* Otherwise check() never sees an operand without elements. */
	bool takes_empty;
};

/*
 * The steps of "ops/ops.h" for a caller that knows the class and brings its own memory. Such a
 * caller links only the classes that it names.
 */
int op_class_check(const struct op_class *class, const struct op *op, struct neutron_error *error);
uint64_t op_class_work(const struct op_class *class, const struct op *op);
/* The result borrows the operands' descriptions, and tells how much memory it needs. */
struct op_prepared op_class_measure(const struct op_class *class, const struct op *op,
				    const struct fast_simd *fast);
void op_class_prepare(struct op_prepared *prepared, void *state);

/* Whether no output has an element. */
bool op_is_idle(const struct op *op);

static inline const void *op_input(const struct op_call *call, uint32_t index)
{
	const void *constant = call->op->inputs[index].data;

	return constant ? constant : call->inputs[index];
}

static inline bool op_has_input(const struct op *op, uint32_t index)
{
	return index < op->input_count && op->inputs[index].type != NEUTRON_TYPE_UNKNOWN;
}

static inline bool op_cancelled(const struct op_call *call)
{
	return call->cancel && atomic_load_explicit(call->cancel, memory_order_relaxed);
}

#endif
