// SPDX-License-Identifier: MIT
#include "frame/simd.h"

#ifdef __x86_64__

#include <stdbool.h>

#include "layout/vector.h"

VECTOR_INLINE vector pick_two_groups(const uint8_t *src, const struct column_windows *window,
				     size_t group)
{
	vector bytes = _mm256_loadu2_m128i((const __m128i_u *)(src + window->starts[group + 1]),
					   (const __m128i_u *)(src + window->starts[group]));

	return _mm256_shuffle_epi8(bytes, vector_load((const uint8_t *)&window->picks[group]));
}

/* The multiplication wants one side signed, so the pixels are taken about 128. */
VECTOR_INLINE vector weigh(vector picks, const struct column_weights *weights, size_t group)
{
	vector sums = _mm256_maddubs_epi16(vector_load((const uint8_t *)&weights->of_picks[group]),
					   _mm256_xor_si256(picks, _mm256_set1_epi8(INT8_MIN)));

	return _mm256_mulhrs_epi16(sums, _mm256_set1_epi16(1 << 7));
}

VECTOR_INLINE void pick_step(uint8_t *dst, const uint8_t *src, const struct column_windows *windows,
			     size_t count, const struct column_weights *weights)
{
	vector low = pick_two_groups(src, windows, 0), high = pick_two_groups(src, windows, 2);
	vector bytes;

	for (size_t i = 1; i < count; i++) {
		low = _mm256_or_si256(low, pick_two_groups(src, &windows[i], 0));
		high = _mm256_or_si256(high, pick_two_groups(src, &windows[i], 2));
	}
	bytes = _mm256_packs_epi16(weigh(low, weights, 0), weigh(high, weights, 2));
	bytes = _mm256_permute4x64_epi64(bytes, _MM_SHUFFLE(3, 1, 2, 0));
	vector_store(dst, _mm256_xor_si256(bytes, _mm256_set1_epi8(INT8_MIN)));
}

#define PACK_PIXELS ((size_t)32)

/* Eight pixels as six words, of which the first comes to word @turn of the vector. */
VECTOR_INLINE vector pack_eight(const uint8_t *src, size_t turn)
{
	static const int32_t words[] = { 0, 1, 2, 4, 5, 6, 0, 0, 0, 1, 2, 4, 5, 6, 0, 0 };
	const vector in_lanes = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0));

	return _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(vector_load(src), in_lanes),
					   vector_load((const uint8_t *)&words[8 - turn]));
}

VECTOR_INLINE void pack_step(uint8_t *dst, const uint8_t *src, vector addend)
{
	vector a = pack_eight(src, 0), b = pack_eight(src + VECTOR_BYTES, 6);
	vector c = pack_eight(src + 2 * VECTOR_BYTES, 4), d = pack_eight(src + 3 * VECTOR_BYTES, 2);

	vector_store(dst, _mm256_add_epi8(_mm256_blend_epi32(a, b, 0xc0), addend));
	vector_store(dst + VECTOR_BYTES, _mm256_add_epi8(_mm256_blend_epi32(b, c, 0xf0), addend));
	vector_store(dst + 2 * VECTOR_BYTES,
		     _mm256_add_epi8(_mm256_blend_epi32(c, d, 0xfc), addend));
}

static VECTOR_TARGET void pack_pixels(uint8_t *dst, const uint8_t *src, size_t pixels,
				      uint8_t addend)
{
	vector addends = _mm256_set1_epi8((char)addend);
	size_t last = pixels - PACK_PIXELS;

	if (pixels < PACK_PIXELS) {
		for (size_t i = 0; i < 3 * pixels; i++)
			dst[i] = src[i + i / 3] + addend;
		return;
	}

	for (size_t i = 0; i < last; i += PACK_PIXELS)
		pack_step(dst + 3 * i, src + 4 * i, addends);
	pack_step(dst + 3 * last, src + 4 * last, addends);
}

VECTOR_INLINE void normalize_step(uint8_t *floats, const uint8_t *src,
				  const struct normalization *n)
{
	UNROLLED
	for (size_t i = 0; i < NORMALIZATION_PERIOD; i += VECTOR_BYTES / sizeof(float)) {
		__m256 values = _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(src + i)));

		values = _mm256_sub_ps(values, _mm256_loadu_ps(&n->mean[i]));
		values = _mm256_mul_ps(values, _mm256_loadu_ps(&n->scale[i]));
		vector_store(floats + i * sizeof(float), _mm256_castps_si256(values));
	}
}

VECTOR_INLINE bool any_byte_above(const uint8_t *src, size_t vectors, uint8_t sign_flip,
				  int8_t limit)
{
	vector flip = _mm256_set1_epi8((char)sign_flip);
	vector most = _mm256_xor_si256(vector_load(src), flip);

	UNROLLED
	for (size_t i = 1; i < vectors; i++)
		most = _mm256_max_epi8(most,
				       _mm256_xor_si256(vector_load(src + i * VECTOR_BYTES), flip));
	return _mm256_movemask_epi8(_mm256_cmpgt_epi8(most, _mm256_set1_epi8(limit)));
}

VECTOR_INLINE bool any_float_above(const uint8_t *floats, size_t vectors, float limit)
{
	__m256 above = _mm256_setzero_ps();

	UNROLLED
	for (size_t i = 0; i < vectors; i++) {
		__m256 values = _mm256_castsi256_ps(vector_load(floats + i * VECTOR_BYTES));

		above = _mm256_or_ps(above,
				     _mm256_cmp_ps(values, _mm256_set1_ps(limit), _CMP_GT_OQ));
	}
	return _mm256_movemask_ps(above);
}

#include "frame/rows.h"

const struct frame_simd frame_avx2 = FRAME_VECTOR_SIMD("avx2", pack_pixels);

#endif
