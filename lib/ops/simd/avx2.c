// SPDX-License-Identifier: MIT
#include "ops/simd/fast.h"

#ifdef __x86_64__

#include <immintrin.h>

#include "base/cpu.h"

#define KERNEL static __attribute__((target("avx2")))
#define HELPER static inline __attribute__((target("avx2"), always_inline))

/* FAST_LANES 32-bit values. */
struct lanes {
	__m256i low, high;
};

/* Eight of struct multiplier. */
struct multipliers {
	__m256i mantissa, left_shift, right_shift;
};

HELPER __m256i load(const void *from)
{
	return _mm256_loadu_si256(from);
}

/* Sixteen of encoding_steps() */
HELPER __m256i load_widened(const uint8_t *from, struct encoding encoding)
{
	__m128i bytes = _mm_xor_si128(_mm_loadu_si128((const void *)from),
				      _mm_set1_epi8((char)encoding.flip));

	return _mm256_sub_epi16(_mm256_cvtepi8_epi16(bytes),
				_mm256_set1_epi16((int16_t)encoding.zero_point));
}

/* multiplier_apply() */
HELPER __m256i apply(const struct multipliers *by, __m256i values)
{
	const __m256i half = _mm256_set1_epi64x(1 << 30), one = _mm256_set1_epi32(1);
	__m256i scaled = _mm256_sllv_epi32(values, by->left_shift);
	__m256i even = _mm256_add_epi64(_mm256_mul_epi32(scaled, by->mantissa), half);
	__m256i odd = _mm256_add_epi64(_mm256_mul_epi32(_mm256_srli_epi64(scaled, 32),
							_mm256_srli_epi64(by->mantissa, 32)),
				       half);
	__m256i product =
		_mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_add_epi64(odd, odd), 0xaa);
	__m256i rounding = _mm256_srli_epi32(_mm256_sllv_epi32(one, by->right_shift), 1);
	__m256i magnitude = _mm256_add_epi32(_mm256_abs_epi32(product), rounding);

	return _mm256_sign_epi32(_mm256_srlv_epi32(magnitude, by->right_shift), product);
}

/* Add the zero point and clamp. */
HELPER __m128i narrow(const struct output_range *range, struct lanes values)
{
	const int32_t flip = range_flip(range);
	__m256i words = _mm256_adds_epi16(_mm256_packs_epi32(values.low, values.high),
					  _mm256_set1_epi16((int16_t)(range->zero_point - flip)));
	__m128i bytes =
		_mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));

	bytes = _mm_shuffle_epi32(bytes, _MM_SHUFFLE(3, 1, 2, 0));
	bytes = _mm_max_epi8(bytes, _mm_set1_epi8((char)(range->min - flip)));
	bytes = _mm_min_epi8(bytes, _mm_set1_epi8((char)(range->max - flip)));
	return _mm_xor_si128(bytes, _mm_set1_epi8((char)flip));
}

KERNEL void widen(int16_t *to, const uint8_t *from, size_t count, struct encoding encoding)
{
	size_t i = 0;

	for (; i + 16 <= count; i += 16)
		_mm256_storeu_si256((void *)(to + i), load_widened(from + i, encoding));
	for (; i < count; i++)
		to[i] = (int16_t)encoding_steps(encoding, from[i]);
}

/* Eight pairs of eight rows: a transposition of 32-bit elements. */
HELPER void pack_tile(struct fast_pair *pairs, size_t lane, const uint8_t *rows,
		      struct encoding encoding, size_t stride)
{
	__m256i twos[8], fours[8];

#pragma GCC unroll 4
	for (size_t i = 0; i < 8; i += 2) {
		__m256i upper = load_widened(rows + (lane + i) * stride, encoding);
		__m256i lower = load_widened(rows + (lane + i + 1) * stride, encoding);

		twos[i] = _mm256_unpacklo_epi32(upper, lower);
		twos[i + 1] = _mm256_unpackhi_epi32(upper, lower);
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++) {
		size_t first = i / 2 * 4 + i % 2;

		fours[2 * i] = _mm256_unpacklo_epi64(twos[first], twos[first + 2]);
		fours[2 * i + 1] = _mm256_unpackhi_epi64(twos[first], twos[first + 2]);
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++) {
		_mm256_storeu_si256((void *)pairs[i].weights[lane],
				    _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x20));
		_mm256_storeu_si256((void *)pairs[i + 4].weights[lane],
				    _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x31));
	}
}

KERNEL size_t pack(struct fast_pair *pairs, const uint8_t *rows, struct encoding encoding,
		   size_t stride, size_t terms)
{
	size_t done = 0;

	for (; done + 16 <= terms; done += 16) {
		pack_tile(pairs + done / 2, 0, rows + done, encoding, stride);
		pack_tile(pairs + done / 2, 8, rows + done, encoding, stride);
	}
	return done;
}

HELPER __m256i finish(const struct fast_panel *panel, size_t lane, __m256i sums)
{
	const struct multipliers by = { load(panel->mantissa + lane),
					load(panel->left_shift + lane),
					load(panel->right_shift + lane) };

	return apply(&by, _mm256_add_epi32(sums, load(panel->bias + lane)));
}

/* Requantise a block's sums. Apart from the loops that make them, so that neither spills. */
KERNEL __attribute__((noinline)) void store(const struct fast_layer *layer,
					    const struct fast_panel *restrict panel,
					    const struct fast_block *block,
					    const struct lanes *sums)
{
	const struct output_range range = layer->range;
	size_t pixels = block->pixels, stride = layer->output_channels;
	uint8_t *output = block->output + block->channel;

	for (size_t i = 0; i < pixels; i++) {
		__m128i bytes = narrow(&range, (struct lanes){ finish(panel, 0, sums[i].low),
							       finish(panel, 8, sums[i].high) });
		uint8_t partial[FAST_LANES];

		if (panel->lanes == FAST_LANES) {
			_mm_storeu_si128((void *)(output + i * stride), bytes);
		} else {
			_mm_storeu_si128((void *)partial, bytes);
			memcpy(output + i * stride, partial, panel->lanes);
		}
	}
}

HELPER void multiply_add(struct lanes *sums, struct lanes terms, struct lanes weights)
{
	sums->low = _mm256_add_epi32(sums->low, _mm256_madd_epi16(terms.low, weights.low));
	sums->high = _mm256_add_epi32(sums->high, _mm256_madd_epi16(terms.high, weights.high));
}

HELPER struct lanes load_pair(const struct fast_pair *pair)
{
	return (struct lanes){ load(pair->weights[0]), load(pair->weights[8]) };
}

HELPER struct lanes broadcast_pair(const int16_t *terms)
{
	__m256i both = _mm256_set1_epi32((int32_t)load_u32(terms));

	return (struct lanes){ both, both };
}

HELPER void dense_tile(const struct fast_layer *layer, const struct fast_pair *pair,
		       const int16_t *const *windows, struct lanes *sums)
{
	struct lanes a = { 0 }, b = { 0 }, c = { 0 }, d = { 0 };

	for (size_t run = 0; run < layer->runs; run++) {
		size_t term = layer->offsets[run], end = term + 2 * layer->run_pairs;

		for (; term < end; term += 2) {
			struct lanes weights = load_pair(pair++);

			multiply_add(&a, broadcast_pair(windows[0] + term), weights);
			multiply_add(&b, broadcast_pair(windows[1] + term), weights);
			multiply_add(&c, broadcast_pair(windows[2] + term), weights);
			multiply_add(&d, broadcast_pair(windows[3] + term), weights);
		}
	}
	sums[0] = a;
	sums[1] = b;
	sums[2] = c;
	sums[3] = d;
}

KERNEL void dense(const struct fast_layer *layer, const struct fast_panel *panel,
		  const struct fast_block *block)
{
	struct lanes sums[FAST_BLOCK_PIXELS];

	for (size_t i = 0; i < block->pixels; i += FAST_PIXELS)
		dense_tile(layer, panel->pairs, block->windows + i, sums + i);
	store(layer, panel, block, sums);
}

/* Channels 0-3 and 8-11 in one half and the rest in the other, or back again. */
HELPER struct lanes exchange_middle(struct lanes values)
{
	return (struct lanes){ _mm256_permute2x128_si256(values.low, values.high, 0x20),
			       _mm256_permute2x128_si256(values.low, values.high, 0x31) };
}

HELPER struct lanes interleave(const int16_t *first, const int16_t *second)
{
	return (struct lanes){ _mm256_unpacklo_epi16(load(first), load(second)),
			       _mm256_unpackhi_epi16(load(first), load(second)) };
}

KERNEL void depthwise(const struct fast_layer *layer, const struct fast_panel *panel,
		      const struct fast_block *block)
{
	struct lanes sums[FAST_BLOCK_PIXELS];

	for (size_t i = 0; i < block->pixels; i += FAST_PIXELS) {
		const int16_t *const *windows = block->windows + i;
		struct lanes a = { 0 }, b = { 0 }, c = { 0 }, d = { 0 };

		for (size_t run = 0; run < layer->runs; run += 2) {
			struct lanes weights = exchange_middle(load_pair(&panel->pairs[run / 2]));
			size_t first = layer->offsets[run] + block->channel;
			size_t second = layer->offsets[run + 1] + block->channel;

			multiply_add(&a, interleave(windows[0] + first, windows[0] + second),
				     weights);
			multiply_add(&b, interleave(windows[1] + first, windows[1] + second),
				     weights);
			multiply_add(&c, interleave(windows[2] + first, windows[2] + second),
				     weights);
			multiply_add(&d, interleave(windows[3] + first, windows[3] + second),
				     weights);
		}
		sums[i] = exchange_middle(a);
		sums[i + 1] = exchange_middle(b);
		sums[i + 2] = exchange_middle(c);
		sums[i + 3] = exchange_middle(d);
	}
	store(layer, panel, block, sums);
}

const struct fast_simd *fast_simd_vector(void)
{
	static const struct fast_simd kernels = {
		.name = "avx2",
		.widen = widen,
		.pack = pack,
		.dense = dense,
		.depthwise = depthwise,
		.rows = &row_simd_vector,
	};

	return cpu_features() & CPU_AVX2 ? &kernels : NULL;
}

#endif
