/* SPDX-License-Identifier: MIT */
/*
 * Faster forms of the operators that take the time. They give the plain operators' bytes.
 *
 * A convolution first widens its input into a padded int16 image with the zero point taken off, so
 * that the inner loops have no edges. Weights are widened likewise, and packed into panels: for
 * FAST_LANES output channels, two consecutive terms of each sum at a time.
 */
#ifndef OPS_SIMD_FAST_H
#define OPS_SIMD_FAST_H

#include "ops/conv.h"
#include "ops/simd/rows.h"

#define FAST_LANES 16
/* Output pixels that share each load of weights. */
#define FAST_PIXELS 4
#define FAST_BLOCK_PIXELS 64

struct fast_pair {
	int16_t weights[FAST_LANES][2];
};

/* All that is needed for FAST_LANES output channels. Lanes past @lanes hold zeros. */
struct fast_panel {
	int32_t bias[FAST_LANES];
	int32_t mantissa[FAST_LANES];
	int32_t left_shift[FAST_LANES];
	int32_t right_shift[FAST_LANES];
	const struct fast_pair *pairs;
	size_t lanes;
};

/* Where a window's terms lie in the image: runs of @run_pairs pairs, at @offsets from its start. */
struct fast_layer {
	const uint32_t *offsets;
	size_t runs, run_pairs;
	size_t output_channels;
	struct output_range range;
	bool short_products; /* each term times its weight fits 16 bits */
};

/* Up to FAST_BLOCK_PIXELS outputs in a row. @windows is padded to a multiple of FAST_PIXELS. */
struct fast_block {
	const int16_t *const *windows;
	size_t pixels;
	size_t channel; /* the panel's first */
	uint8_t *output; /* the first pixel's first channel */
};

typedef void fast_block_fn(const struct fast_layer *layer, const struct fast_panel *panel,
			   const struct fast_block *block);

struct fast_simd {
	const char *name;
	void (*widen)(int16_t *to, const uint8_t *from, size_t count, struct encoding encoding);
	/* Optional. Pack the start of FAST_LANES rows of weights; returns the terms done. */
	size_t (*pack)(struct fast_pair *pairs, const uint8_t *rows, struct encoding encoding,
		       size_t stride, size_t terms);
	fast_block_fn *dense;
	/* Each lane reads its own channel. There are two offsets, one a tap, for each pair. */
	fast_block_fn *depthwise;
	/* Optional. */
	const struct row_simd *rows;
};

extern const struct fast_simd fast_simd_portable;

/* The AVX2 or the NEON kernels; NULL if this processor has neither. */
#if defined(__x86_64__) || defined(__aarch64__)
const struct fast_simd *fast_simd_vector(void);
#else
static inline const struct fast_simd *fast_simd_vector(void)
{
	return NULL;
}
#endif

static inline const struct fast_simd *fast_simd_best(void)
{
	const struct fast_simd *vector = fast_simd_vector();

	return vector ? vector : &fast_simd_portable;
}

#endif
