/* SPDX-License-Identifier: MIT */
/*
 * What the operators share. A check function sees operands that are well-formed one by one, in the
 * numbers that the instruction table allows. A run function sees a checked instruction; the bytes
 * behind its operands may change at any time, so no address may depend on them unmasked.
 */
#ifndef OPS_OPERATOR_H
#define OPS_OPERATOR_H

#include <stdatomic.h>

#include "base/error.h"
#include "base/util.h"
#include "sim/isa.h"

struct fast_simd;
struct workspace;

/* One execution of one instruction. */
struct op_call {
	const struct isa_instruction *instruction;
	const void *const *inputs;
	void *const *outputs;
	const struct fast_simd *fast; /* NULL for the plain operators alone */
	struct workspace *workspace;
	const atomic_bool *cancel; /* optional */
};

typedef int op_check_fn(const struct isa_instruction *instruction, struct neutron_error *error);
typedef void op_run_fn(const struct op_call *call);
/* Steps for each element of the output. */
typedef uint64_t op_work_fn(const struct isa_instruction *instruction);

op_check_fn binary_check, concatenation_check, conv_check, dequantize_check, mean_check, pad_check,
	pool_check, quantize_check, reshape_check, resize_check, slice_check, softmax_check,
	split_check, transpose_check, unary_check;
op_run_fn binary_run, concatenation_run, conv_run, dequantize_run, mean_run, pad_run, pool_run,
	quantize_run, reshape_run, resize_bilinear_run, resize_nearest_run, slice_run, softmax_run,
	split_run, transpose_run, unary_run;
op_work_fn conv_work, pool_work;

/* Execute a checked instruction. */
void op_run(const struct op_call *call);

/* How much of union isa_parameters a known opcode uses. */
size_t op_parameter_bytes(uint32_t opcode);

static inline bool op_cancelled(const struct op_call *call)
{
	return call->cancel && atomic_load_explicit(call->cancel, memory_order_relaxed);
}

static inline bool op_has_input(const struct isa_instruction *instruction, uint32_t index)
{
	return index < instruction->input_count && instruction->inputs[index].space != ISA_ABSENT;
}

/* The product of the sizes of axes @first to @end - 1. */
size_t operand_span(const struct isa_operand *operand, uint32_t first, uint32_t end);
size_t operand_elements(const struct isa_operand *operand);
size_t operand_bytes(const struct isa_operand *operand);
bool operand_same_shape(const struct isa_operand *a, const struct isa_operand *b);

int operand_check(const struct isa_operand *operand, struct neutron_error *error);
/* @role is the subject of the message, such as "the input". */
int operand_check_8bit(const struct isa_operand *operand, const char *role,
		       struct neutron_error *error);
int operand_check_int8(const struct isa_operand *operand, const char *role,
		       struct neutron_error *error);

/* Checks of the first output against the inputs. */
int op_check_all_int8(const struct isa_instruction *instruction, struct neutron_error *error);
int op_check_all_int8_or_float(const struct isa_instruction *instruction,
			       struct neutron_error *error);
int op_check_same_type(const struct isa_instruction *instruction, struct neutron_error *error);
int op_check_same_shape(const struct isa_instruction *instruction, struct neutron_error *error);

static inline int op_wrong_shape(struct neutron_error *error)
{
	return failure(error, -EINVAL, "the output's shape does not follow from the inputs");
}

static inline float load_float(const void *array, size_t index)
{
	float value;

	memcpy(&value, (const uint8_t *)array + index * sizeof(value), sizeof(value));
	return value;
}

static inline void store_float(void *array, size_t index, float value)
{
	memcpy((uint8_t *)array + index * sizeof(value), &value, sizeof(value));
}

#endif
