// SPDX-License-Identifier: MIT
/* The kernels for any processor, in the generic 128-bit vectors of GCC and Clang. */
#include "ops/simd/fast.h"

typedef int16_t i16x8 __attribute__((vector_size(16)));
typedef int32_t i32x4 __attribute__((vector_size(16)));
typedef uint32_t u32x4 __attribute__((vector_size(16)));

static void widen(int16_t *restrict to, const int8_t *restrict from, size_t count,
		  int32_t zero_point)
{
	size_t i = 0;

	for (; i + FAST_LANES <= count; i += FAST_LANES)
		for (size_t lane = 0; lane < FAST_LANES; lane++)
			to[i + lane] = (int16_t)(from[i + lane] - zero_point);
	for (; i < count; i++)
		to[i] = (int16_t)(from[i] - zero_point);
}

static inline i16x8 load(const int16_t *from)
{
	i16x8 vector;

	memcpy(&vector, from, sizeof(vector));
	return vector;
}

/* Four lanes of a pair. A widened input times a weight always fits 16 bits. */
static inline u32x4 pair_sums(const struct fast_pair *pair, size_t vector, i16x8 terms)
{
	u32x4 products = (u32x4)(load(pair->weights[4 * vector]) * terms);

	return (u32x4)(((i32x4)(products << 16) >> 16) + ((i32x4)products >> 16));
}

static void store(const struct fast_layer *layer, const struct fast_panel *panel,
		  const struct fast_block *block, size_t pixel, const u32x4 *vectors)
{
	uint32_t sums[FAST_LANES];
	int8_t *output = block->output + pixel * layer->output_channels + block->channel;

	memcpy(sums, vectors, sizeof(sums));
	for (size_t lane = 0; lane < panel->lanes; lane++) {
		struct multiplier multiplier = {
			panel->mantissa[lane], panel->left_shift[lane] - panel->right_shift[lane]
		};

		output[lane] = (int8_t)requantize(&layer->range, multiplier,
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

				a += pair_sums(pair, 0, repeated);
				b += pair_sums(pair, 1, repeated);
				c += pair_sums(pair, 2, repeated);
				d += pair_sums(pair, 3, repeated);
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

			a += pair_sums(pair, 0, interleave_low(load(first), load(second)));
			b += pair_sums(pair, 1, interleave_high(load(first), load(second)));
			c += pair_sums(pair, 2, interleave_low(load(first + 8), load(second + 8)));
			d += pair_sums(pair, 3, interleave_high(load(first + 8), load(second + 8)));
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
