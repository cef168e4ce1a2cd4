// SPDX-License-Identifier: MIT
#include "ops/simd/fast.h"

#ifdef __aarch64__
#include <arm_neon.h>

#include "base/cpu.h"

#define HELPER static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 4")

/* FAST_LANES 32-bit values are this many vectors of four. */
#define QUADS (FAST_LANES / 4)

/* Four of struct multiplier. */
struct multipliers {
	int32x4_t mantissa, left_shift, right_shift;
};

/* multiplier_apply() */
HELPER int32x4_t apply(struct multipliers by, int32x4_t values)
{
	int32x4_t scaled = vshlq_s32(values, by.left_shift);
	int32x2_t low =
		vrshrn_n_s64(vmull_s32(vget_low_s32(scaled), vget_low_s32(by.mantissa)), 31);
	int32x4_t product = vrshrn_high_n_s64(low, vmull_high_s32(scaled, by.mantissa), 31);
	int32x4_t shift = vnegq_s32(by.right_shift);

	/* The shift rounds ties up, so take 1 from a negative product that is to be shifted. */
	return vrshlq_s32(vqaddq_s32(product, vshrq_n_s32(vandq_s32(product, shift), 31)), shift);
}

/* Add the zero point and clamp. */
HELPER int8x16_t narrow(struct output_range range, const int32x4_t values[QUADS])
{
	const int32_t flip = range_flip(&range);
	int16x8_t zero_point = vdupq_n_s16((int16_t)(range.zero_point - flip));
	int16x8_t low = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(values[0]), values[1]), zero_point);
	int16x8_t high = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(values[2]), values[3]), zero_point);
	int8x16_t bytes = vqmovn_high_s16(vqmovn_s16(low), high);

	bytes = vmaxq_s8(bytes, vdupq_n_s8((int8_t)(range.min - flip)));
	bytes = vminq_s8(bytes, vdupq_n_s8((int8_t)(range.max - flip)));
	return veorq_s8(bytes, vdupq_n_s8((int8_t)flip));
}

static void widen(int16_t *to, const uint8_t *from, size_t count, struct encoding encoding)
{
	const int8x8_t offset = vdup_n_s8((int8_t)encoding.zero_point);
	const uint8x8_t flip = vdup_n_u8(encoding.flip);
	size_t i = 0;

	for (; i + 8 <= count; i += 8)
		vst1q_s16(to + i,
			  vsubl_s8(vreinterpret_s8_u8(veor_u8(vld1_u8(from + i), flip)), offset));
	for (; i < count; i++)
		to[i] = (int16_t)encoding_steps(encoding, from[i]);
}

/* Requantise a block's sums. Apart from the loops that make them, so that neither spills. */
static __attribute__((noinline)) void store(const struct fast_layer *layer,
					    const struct fast_panel *restrict panel,
					    const struct fast_block *block, const int32x4x4_t *sums)
{
	const struct output_range range = layer->range;
	size_t pixels = block->pixels, stride = layer->output_channels;
	int8_t *output = (int8_t *)block->output + block->channel;

	for (size_t i = 0; i < pixels; i++, output += stride) {
		int32x4_t results[QUADS];
		int8x16_t bytes;

		UNROLLED
		for (size_t quad = 0; quad < QUADS; quad++) {
			const struct multipliers by = { vld1q_s32(panel->mantissa + 4 * quad),
							vld1q_s32(panel->left_shift + 4 * quad),
							vld1q_s32(panel->right_shift + 4 * quad) };
			/* Unsigned, because the sum may wrap. */
			uint32x4_t sum = (uint32x4_t)sums[i].val[quad] +
					 (uint32x4_t)vld1q_s32(panel->bias + 4 * quad);

			results[quad] = apply(by, (int32x4_t)sum);
		}
		bytes = narrow(range, results);
		if (panel->lanes == FAST_LANES)
			vst1q_s8(output, bytes);
		else
			memcpy(output, &bytes, panel->lanes);
	}
}

/* One term's weights for all lanes. */
struct weights {
	int16x8_t low, high;
};

HELPER void load_pair(struct weights weights[2], const struct fast_pair *pair)
{
	int16x8x2_t low = vld2q_s16(pair->weights[0]), high = vld2q_s16(pair->weights[8]);

	weights[0] = (struct weights){ low.val[0], high.val[0] };
	weights[1] = (struct weights){ low.val[1], high.val[1] };
}

HELPER void multiply_add(int32x4_t sums[QUADS], struct weights weights, int16x8_t low_terms,
			 int16x8_t high_terms)
{
	sums[0] = vmlal_s16(sums[0], vget_low_s16(weights.low), vget_low_s16(low_terms));
	sums[1] = vmlal_high_s16(sums[1], weights.low, low_terms);
	sums[2] = vmlal_s16(sums[2], vget_low_s16(weights.high), vget_low_s16(high_terms));
	sums[3] = vmlal_high_s16(sums[3], weights.high, high_terms);
}

HELPER void clear_tile(int32x4_t tile[FAST_PIXELS][QUADS])
{
	UNROLLED
	for (size_t pixel = 0; pixel < FAST_PIXELS; pixel++) {
		UNROLLED
		for (size_t quad = 0; quad < QUADS; quad++)
			tile[pixel][quad] = vdupq_n_s32(0);
	}
}

HELPER void save_tile(int32x4x4_t *sums, int32x4_t tile[FAST_PIXELS][QUADS])
{
	UNROLLED
	for (size_t pixel = 0; pixel < FAST_PIXELS; pixel++) {
		UNROLLED
		for (size_t quad = 0; quad < QUADS; quad++)
			sums[pixel].val[quad] = tile[pixel][quad];
	}
}

/* Add the pair of terms at @offset in each of FAST_PIXELS windows to every lane. */
HELPER void dense_step(int32x4_t tile[FAST_PIXELS][QUADS], const struct fast_pair *pair,
		       const int16_t *const *windows, size_t offset)
{
	struct weights weights[2];

	load_pair(weights, pair);
	UNROLLED
	for (size_t i = 0; i < 2; i++) {
		UNROLLED
		for (size_t pixel = 0; pixel < FAST_PIXELS; pixel++) {
			int16x8_t term = vld1q_dup_s16(windows[pixel] + offset + i);

			multiply_add(tile[pixel], weights[i], term, term);
		}
	}
}

static void dense(const struct fast_layer *layer, const struct fast_panel *panel,
		  const struct fast_block *block)
{
	int32x4x4_t sums[FAST_BLOCK_PIXELS];

	for (size_t i = 0; i < block->pixels; i += FAST_PIXELS) {
		const struct fast_pair *pair = panel->pairs;
		int32x4_t tile[FAST_PIXELS][QUADS];

		clear_tile(tile);
		for (size_t run = 0; run < layer->runs; run++)
			for (size_t term = 0; term < 2 * layer->run_pairs; term += 2)
				dense_step(tile, pair++, block->windows + i,
					   layer->offsets[run] + term);
		save_tile(sums + i, tile);
	}
	store(layer, panel, block, sums);
}

/* Add the two taps at @offsets, with each lane reading its own channel. */
HELPER void depthwise_step(int32x4_t tile[FAST_PIXELS][QUADS], const struct fast_pair *pair,
			   const int16_t *const *windows, const uint32_t offsets[2], size_t channel)
{
	struct weights weights[2];

	load_pair(weights, pair);
	UNROLLED
	for (size_t i = 0; i < 2; i++) {
		UNROLLED
		for (size_t pixel = 0; pixel < FAST_PIXELS; pixel++) {
			const int16_t *terms = windows[pixel] + offsets[i] + channel;

			multiply_add(tile[pixel], weights[i], vld1q_s16(terms),
				     vld1q_s16(terms + 8));
		}
	}
}

static void depthwise(const struct fast_layer *layer, const struct fast_panel *panel,
		      const struct fast_block *block)
{
	int32x4x4_t sums[FAST_BLOCK_PIXELS];

	for (size_t i = 0; i < block->pixels; i += FAST_PIXELS) {
		int32x4_t tile[FAST_PIXELS][QUADS];

		clear_tile(tile);
		for (size_t run = 0; run < layer->runs; run += 2)
			depthwise_step(tile, &panel->pairs[run / 2], block->windows + i,
				       layer->offsets + run, block->channel);
		save_tile(sums + i, tile);
	}
	store(layer, panel, block, sums);
}

const struct fast_simd *fast_simd_vector(void)
{
	static const struct fast_simd kernels = {
		.name = "neon",
		.widen = widen,
		.dense = dense,
		.depthwise = depthwise,
		.rows = &row_simd_vector,
	};

	return cpu_features() & CPU_NEON ? &kernels : NULL;
}

#endif
