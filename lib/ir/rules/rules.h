/* SPDX-License-Identifier: MIT */
/*
 * An operator's rule works out its outputs' shapes, as LiteRT does, and the parameters for lib/ops.
 * It checks only what it needs for that; op_check() does the rest.
 */
#ifndef IR_RULES_RULES_H
#define IR_RULES_RULES_H

#include "ir/operators.h"

struct resolution {
	const struct ir_graph *graph;
	const struct ir_node *node;
	/* The graph's tensors, if the outputs are to get the shapes; NULL to compare them. */
	struct ir_tensor *revisable;
	struct neutron_error *error;

	enum op_kind kind;
	union op_parameters parameters;
	uint32_t output_count; /* that have been resolved */
};

/* Check a node's operands against its row, and apply the rule. The error is a bare reason. */
int resolve(struct resolution *r);

/* The rest is for the rules. Sizes are wide, so that a product of two cannot overflow. */
struct dims {
	uint32_t rank; /* if it is above IR_MAX_RANK, the further sizes were dropped */
	int64_t sizes[IR_MAX_RANK];
};

static inline const struct ir_tensor *rule_input(const struct resolution *r, uint32_t index)
{
	return ir_input(r->graph, r->node, index);
}

struct dims dims_of(const struct ir_tensor *tensor);
void dims_append(struct dims *dims, int64_t size);
void dims_append_axes(struct dims *dims, const struct ir_tensor *tensor, uint32_t first,
		      uint32_t end);
/* Widen @dims so that the first @rank axes of @tensor broadcast to it. */
int dims_broadcast(struct resolution *r, struct dims *dims, const struct ir_tensor *tensor,
		   uint32_t rank);

/* An element of a parameter operand, clamped to 32 bits. */
int64_t integer_at(const struct ir_tensor *tensor, size_t index);
/* All of them. */
struct dims integers_of(const struct ir_tensor *tensor);

/* Count a negative axis from the end. */
int rule_axis(struct resolution *r, int64_t axis, uint32_t rank, uint32_t *resolved);
/* The same for an input of one element, and for an input of several, which become a mask. */
int rule_axis_input(struct resolution *r, uint32_t input, uint32_t rank, uint32_t *resolved);
int rule_axes_input(struct resolution *r, uint32_t input, uint32_t rank, uint32_t *mask);

/* Resolve the next output. */
int rule_output(struct resolution *r, struct dims dims);

/* -EINVAL: "the @what and the tensors' shapes disagree". */
int rule_mismatch(struct resolution *r, const char *what);

typedef int rule_fn(struct resolution *r);

/* arithmetic.c */
rule_fn rule_argument, rule_broadcast, rule_cumsum, rule_detection, rule_gelu, rule_leaky_relu,
	rule_normalization, rule_range, rule_rank, rule_reduction, rule_same, rule_select,
	rule_shape, rule_softmax, rule_top_k;
/* window.c */
rule_fn rule_convolution, rule_fully_connected, rule_matmul, rule_pool, rule_resize,
	rule_transpose_conv;
/* movement.c */
rule_fn rule_batch_to_space, rule_broadcast_to, rule_depth_to_space, rule_expand_dims, rule_pad,
	rule_reshape, rule_space_to_batch, rule_space_to_depth, rule_squeeze, rule_tile,
	rule_transpose;
/* parts.c */
rule_fn rule_concatenation, rule_gather, rule_gather_nd, rule_pack, rule_reverse, rule_slice,
	rule_split, rule_split_v, rule_strided_slice, rule_unpack;

#endif
