// SPDX-License-Identifier: MIT
/* The kernels for any processor, in the generic 128-bit vectors of GCC and Clang. */
#include "ops/simd/fast.h"

typedef int16_t i16x8 __attribute__((vector_size(16)));
typedef int32_t i32x4 __attribute__((vector_size(16)));
typedef uint32_t u32x4 __attribute__((vector_size(16)));

static void widen(int16_t *restrict to, const uint8_t *restrict from, size_t count,
		  struct encoding encoding)
{
	size_t i = 0;

	for (; i + FAST_LANES <= count; i += FAST_LANES)
		for (size_t lane = 0; lane < FAST_LANES; lane++)
			to[i + lane] = (int16_t)encoding_steps(encoding, from[i + lane]);
	for (; i < count; i++)
		to[i] = (int16_t)encoding_steps(encoding, from[i]);
}

static inline i16x8 load(const int16_t *from)
{
	i16x8 vector;

	memcpy(&vector, from, sizeof(vector));
	return vector;
}

static inline i32x4 even_elements(i16x8 vector)
{
	return (i32x4)((u32x4)vector << 16) >> 16;
}

static inline i32x4 odd_elements(i16x8 vector)
{
	return (i32x4)vector >> 16;
}

/* Four lanes of a pair. Multiplying in 16 bits is much faster, where the products fit. */
static inline u32x4 pair_sums(const struct fast_layer *layer, const struct fast_pair *pair,
			      size_t vector, i16x8 terms)
{
	i16x8 weights = load(pair->weights[4 * vector]);

	if (layer->short_products)
		return (u32x4)(even_elements(weights * terms) + odd_elements(weights * terms));
	return (u32x4)(even_elements(weights) * even_elements(terms) +
		       odd_elements(weights) * odd_elements(terms));
}

static void store(const struct fast_layer *layer, const struct fast_panel *panel,
		  const struct fast_block *block, size_t pixel, const u32x4 *vectors)
{
	uint32_t sums[FAST_LANES];
	uint8_t *output = block->output + pixel * layer->output_channels + block->channel;

	memcpy(sums, vectors, sizeof(sums));
	for (size_t lane = 0; lane < panel->lanes; lane++) {
		struct multiplier multiplier = {
			panel->mantissa[lane], panel->left_shift[lane] - panel->right_shift[lane]
		};

		output[lane] = (uint8_t)requantize(&layer->range, multiplier,
						   (int32_t)(sums[lane] + panel->bias[lane]));
	}
}

static void dense(const struct fast_layer *layer, const struct fast_panel *panel,
		  const struct fast_block *block)
{
	for (size_t pixel = 0; pixel < block->pixels; pixel++) {
		const struct fast_pair *pair = panel->pairs;
		u32x4 a = { 0 }, b = { 0 }, c = { 0 }, d = { 0 };

		for (size_t run = 0; run < layer->runs; run++) {
			const int16_t *terms = block->windows[pixel] + layer->offsets[run];

			for (size_t i = 0; i < layer->run_pairs; i++, pair++) {
				i16x8 repeated = (i16x8)((u32x4){ 0 } + load_u32(terms + 2 * i));

				a += pair_sums(layer, pair, 0, repeated);
				b += pair_sums(layer, pair, 1, repeated);
				c += pair_sums(layer, pair, 2, repeated);
				d += pair_sums(layer, pair, 3, repeated);
			}
		}
		store(layer, panel, block, pixel, (u32x4[]){ a, b, c, d });
	}
}

static inline i16x8 interleave_low(i16x8 x, i16x8 y)
{
	return (i16x8){ x[0], y[0], x[1], y[1], x[2], y[2], x[3], y[3] };
}

static inline i16x8 interleave_high(i16x8 x, i16x8 y)
{
	return (i16x8){ x[4], y[4], x[5], y[5], x[6], y[6], x[7], y[7] };
}

static void depthwise(const struct fast_layer *layer, const struct fast_panel *panel,
		      const struct fast_block *block)
{
	for (size_t pixel = 0; pixel < block->pixels; pixel++) {
		const int16_t *window = block->windows[pixel] + block->channel;
		u32x4 a = { 0 }, b = { 0 }, c = { 0 }, d = { 0 };

		for (size_t run = 0; run < layer->runs; run += 2) {
			const struct fast_pair *pair = &panel->pairs[run / 2];
			const int16_t *first = window + layer->offsets[run];
			const int16_t *second = window + layer->offsets[run + 1];

			a += pair_sums(layer, pair, 0, interleave_low(load(first), load(second)));
			b += pair_sums(layer, pair, 1, interleave_high(load(first), load(second)));
			c += pair_sums(layer, pair, 2,
				       interleave_low(load(first + 8), load(second + 8)));
			d += pair_sums(layer, pair, 3,
				       interleave_high(load(first + 8), load(second + 8)));
		}
		store(layer, panel, block, pixel, (u32x4[]){ a, b, c, d });
	}
}

const struct fast_simd fast_simd_portable = {
	.name = "portable",
	.widen = widen,
	.dense = dense,
	.depthwise = depthwise,
};
