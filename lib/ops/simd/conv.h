/* SPDX-License-Identifier: MIT */
#ifndef OPS_SIMD_CONV_H
#define OPS_SIMD_CONV_H

#include "ops/simd/fast.h"

/* A convolution, and how it is fed to the kernels. */
struct fast_conv {
	struct conv conv;
	const struct fast_simd *simd; /* NULL if it takes the plain loops */
	/* The memory that the caller brings. Both are multiples of OP_SCRATCH_ALIGNMENT. */
	size_t weights_bytes, image_bytes;

	bool depthwise;
	/* One batch's image. A depthwise one has a channel for each of the output's. */
	uint64_t height, width, channels;
	size_t run_taps, run_terms, panel_count, panel_pairs;
	/* The weights' memory has the panels, and then these two. */
	size_t offsets_start, pairs_start;
	struct fast_layer layer;
};

/* @simd may be NULL. Some kinds and sizes of convolution have no fast form. */
struct fast_conv fast_conv_plan(const struct conv *conv, const struct fast_simd *simd);

/* These two are for a plan that has kernels. */
void fast_conv_pack(const struct fast_conv *plan, const struct conv_data *data, void *weights);
void fast_conv_run(const struct fast_conv *plan, const struct op_call *call,
		   const struct conv_data *data, const void *weights, int16_t *image);

/* 0 unless it is a pointwise layer with a few outputs and many pixels, which has a way of its own. */
size_t narrow_conv_scratch_bytes(const struct fast_conv *plan);
void narrow_conv_run(const struct fast_conv *plan, const struct op_call *call,
		     const struct conv_data *data);

#endif
