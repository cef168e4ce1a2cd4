/* SPDX-License-Identifier: MIT */
/* What the functions that lower one operator each have to work with. */
#ifndef COMPILER_PTE_LOWERING_H
#define COMPILER_PTE_LOWERING_H

#include "compiler/pte/cluster.h"
#include "compiler/pte/emit.h"

/* TensorFlow Lite fixes these for the results of LOGISTIC and SOFTMAX, and of TANH. */
#define PROBABILITY_SCALE (1.0f / 256)
#define TANH_SCALE (1.0f / 128)

/* A tensor of the program as the IR has it: with its own axes, or channels-last, or both. */
struct forms {
	struct operand in[2];
	bool exists[2];
	int32_t input; /* of the graph, for a tensor that comes from the host */
};

struct lowered {
	struct forms *forms;
	uint32_t generation; /* the forms are those of an earlier graph unless it is current */
};

struct lowering {
	struct emitter emitter;
	const struct analysis *analysis;
	bool npu_converts_formats;
	struct lowered *tensors;
	uint32_t generation;
	uint64_t tried_bytes;
};

extern const int32_t to_channels_last[4], to_channels_first[4];

/* Transposes if need be. Only a tensor of 4 dimensions can be channels-last. */
struct operand lowering_fetch(struct lowering *lowering, int32_t tensor, bool channels_last);
/* The same for an operand of a cat, whose 8-bit constants may come without a dequantize. */
struct operand lowering_fetch_part(struct lowering *lowering, struct site site, uint32_t index,
				   bool channels_last);
/* Whether a tensor is at hand channels-last. */
bool lowering_has_channels_last(const struct lowering *lowering, int32_t tensor);

/* Give a site its result, with the quantisation that its cluster wants. */
void lowering_define(struct lowering *lowering, struct site site, struct operand result,
		     bool channels_last);

/* The site's result with the wanted quantisation. */
struct ir_tensor lowering_describe(struct lowering *lowering, struct site site, bool channels_last);

/* lower.c */
void lower_clone(struct lowering *lowering, struct site site);
void lower_dequantize(struct lowering *lowering, struct site site);
void lower_quantize(struct lowering *lowering, struct site site);

/* lower_arithmetic.c */
void lower_binary(struct lowering *lowering, struct site site);
void lower_clamp(struct lowering *lowering, struct site site);
void lower_reduction(struct lowering *lowering, struct site site);
void lower_neg(struct lowering *lowering, struct site site);
void lower_softmax(struct lowering *lowering, struct site site);
void lower_table(struct lowering *lowering, struct site site);
void lower_unary(struct lowering *lowering, struct site site);

/* lower_movement.c */
#define MAX_INDEX_RUNS 32

/* The constant indices of an ATEN_INDEX: a reflection padding, or else stretches of the axis. */
struct indexing {
	int32_t axis;
	bool reflects;
	int32_t before, after;
	struct {
		int32_t start, count;
	} runs[MAX_INDEX_RUNS];
	uint32_t run_count;
};

/* False if they are neither. */
bool read_indexing(struct site site, struct indexing *indexing);

void lower_cat(struct lowering *lowering, struct site site);
void lower_index(struct lowering *lowering, struct site site);
void lower_pad(struct lowering *lowering, struct site site);
void lower_permute(struct lowering *lowering, struct site site);
void lower_reflection_pad(struct lowering *lowering, struct site site);
void lower_select(struct lowering *lowering, struct site site);
void lower_split(struct lowering *lowering, struct site site);
void lower_slice(struct lowering *lowering, struct site site);
void lower_upsample(struct lowering *lowering, struct site site);
void lower_view(struct lowering *lowering, struct site site);

/* lower_filter.c */
void lower_avg_pool(struct lowering *lowering, struct site site);
void lower_batch_norm(struct lowering *lowering, struct site site);
void lower_batched_product(struct lowering *lowering, struct site site);
void lower_convolution(struct lowering *lowering, struct site site);
void lower_matrix_product(struct lowering *lowering, struct site site);
void lower_max_pool(struct lowering *lowering, struct site site);

/* Where an axis of the program's tensor is in the IR's. */
static inline int32_t axis_in_format(int32_t axis, bool channels_last)
{
	return channels_last ? to_channels_first[axis] : axis;
}

#endif
