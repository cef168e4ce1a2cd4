/* SPDX-License-Identifier: MIT */
/*
 * Building int8 IR an operator at a time. The first failure sticks; later calls then add nothing,
 * but still describe their results, so that callers need to check only before they touch data.
 */
#ifndef COMPILER_PTE_EMIT_H
#define COMPILER_PTE_EMIT_H

#include "ir/pte/aten.h"

/* Of the constants that one graph's lowering reads and makes. */
#define EMIT_MAX_BYTES ((uint64_t)1 << 30)

struct emitter {
	struct ir_graph *graph;
	const char *label; /* names the tensors being made */
	const void *origin; /* of the nodes being made */
	int status; /* -ENOTSUP with a refusal, or -ENOMEM */
	const char *refusal;
	uint64_t allocated;
};

/* A constant joins the graph only when an operator reads it, so rearranging one leaves no trace. */
struct operand {
	struct ir_tensor tensor;
	int32_t index;
};

#define MALFORMED "Its shapes and arguments contradict each other."

void emit_refuse(struct emitter *emitter, const char *sentence);
/* Zeroed. NULL after any failure. */
void *emit_alloc(struct emitter *emitter, size_t count, size_t size);

/* An int8 tensor with the shape of @like. */
struct ir_tensor emit_describe(struct emitter *emitter, const struct ir_tensor *like,
			       struct affine affine);
struct affine operand_affine(struct operand operand);
struct ir_tensor tensor_permuted(const struct ir_tensor *tensor, const int32_t *permutation);

struct operand emit_input(struct emitter *emitter, struct ir_tensor tensor);
struct operand emit_constant(struct ir_tensor tensor, const void *data);
struct operand emit_int32s(struct emitter *emitter, const int32_t *values, uint32_t count);
/* One int8, which is @real as @affine quantises it. */
struct operand emit_scalar(struct emitter *emitter, float real, struct affine affine);

/* @options may be NULL. Refuses what the virt target could not run. */
struct operand emit_node(struct emitter *emitter, enum ir_op op, const struct ir_options *options,
			 const struct operand *inputs, uint32_t input_count,
			 struct ir_tensor result);

/* A tensor of its own with the same contents. */
struct operand emit_copy(struct emitter *emitter, struct operand x);

/* These add an operator only if there is something to do. */
struct operand emit_reshape(struct emitter *emitter, struct operand x, const int32_t *shape,
			    uint32_t rank);
struct operand emit_transpose(struct emitter *emitter, struct operand x,
			      const int32_t *permutation);
/* An @affine without a scale accepts any. */
struct operand emit_requantize(struct emitter *emitter, struct operand x, struct affine affine);
struct operand emit_clamp(struct emitter *emitter, struct operand x, float low, float high);
struct operand emit_pad(struct emitter *emitter, struct operand x, const int32_t *before,
			const int32_t *after, float value);
struct operand emit_reflection(struct emitter *emitter, struct operand x, const int32_t *before,
			       const int32_t *after);
struct operand emit_slice(struct emitter *emitter, struct operand x, const int32_t *begin,
			  const int32_t *size);
/* The parts have the same quantisation. */
struct operand emit_concatenation(struct emitter *emitter, const struct operand *parts,
				  uint32_t count, int32_t axis);

/* Saturates; NaN gives the zero point. */
int32_t quantize_int8(float real, struct affine affine);

#endif
