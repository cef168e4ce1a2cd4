// SPDX-License-Identifier: MIT
#include "layout/simd.h"

#ifdef __x86_64__

#include "layout/vector.h"

#define FLOATS_PER_VECTOR (VECTOR_BYTES / sizeof(float))

/* Far enough beyond any 8-bit range to saturate, and small enough to convert to an integer. */
#define SATURATING_STEPS 1024.0f

/*
 * Multiplying by the reciprocal is within three roundings of dividing: less than 2^-13 for any
 * result that does not saturate. So a product this close to an integer rounds like the quotient.
 */
#define CLEAR_OF_TIES (0.5f - 0x1p-13f)

struct quantizer {
	__m256 reciprocal;
	vector zero_point_words, min, max, sign_flip;
	float scale;
};

VECTOR_INLINE vector exact_steps(const uint8_t *floats, float scale, enum neutron_rounding mode)
{
	__m256 value = _mm256_castsi256_ps(vector_load(floats));
	__m256 steps = mode == NEUTRON_ROUNDING_TFLITE ?
			       _mm256_div_ps(value, _mm256_set1_ps(scale)) :
			       _mm256_mul_ps(value, _mm256_set1_ps(1.0f / scale));
	__m256 almost_half;

	/* NaN becomes 0. A huge negative value converts to INT32_MIN, which saturates by itself. */
	steps = _mm256_and_ps(_mm256_min_ps(steps, _mm256_set1_ps(SATURATING_STEPS)),
			      _mm256_cmp_ps(steps, steps, _CMP_ORD_Q));
	if (mode != NEUTRON_ROUNDING_TFLITE)
		return _mm256_cvtps_epi32(steps);

	/* Adding a whole half would carry the float just below 0.5 up to 1. */
	almost_half = _mm256_or_ps(_mm256_and_ps(steps, _mm256_set1_ps(-0.0f)),
				   _mm256_set1_ps(0x1.fffffep-2f));
	return _mm256_cvttps_epi32(_mm256_add_ps(steps, almost_half));
}

/* Out of line, or the compiler would compute it for every vector. */
static VECTOR_TARGET __attribute__((noinline)) vector
exact_words(const uint8_t *floats, float scale, enum neutron_rounding mode)
{
	return _mm256_packs_epi32(exact_steps(floats, scale, mode),
				  exact_steps(floats + VECTOR_BYTES, scale, mode));
}

/* Raises @distance to how far rounding moved a value. Compared as bits, NaN is the farthest. */
VECTOR_INLINE vector quick_steps(const uint8_t *floats, __m256 reciprocal, vector *distance)
{
	__m256 steps = _mm256_mul_ps(_mm256_castsi256_ps(vector_load(floats)), reciprocal);
	vector rounded = _mm256_cvtps_epi32(steps);
	__m256 moved = _mm256_sub_ps(steps, _mm256_cvtepi32_ps(rounded));

	moved = _mm256_andnot_ps(_mm256_set1_ps(-0.0f), moved);
	*distance = _mm256_max_epi32(*distance, _mm256_castps_si256(moved));
	return rounded;
}

VECTOR_INLINE vector quick_words(const uint8_t *floats, __m256 reciprocal, vector *distance)
{
	vector first = quick_steps(floats, reciprocal, distance);

	return _mm256_packs_epi32(first, quick_steps(floats + VECTOR_BYTES, reciprocal, distance));
}

/* The quick way fails for NaN and overflow, which give the lowest integer, and near TFLite's ties. */
VECTOR_INLINE bool in_doubt(vector low, vector high, vector distance, enum neutron_rounding mode)
{
	if (mode == NEUTRON_ROUNDING_TFLITE)
		return _mm256_movemask_epi8(_mm256_cmpgt_epi32(
			distance, _mm256_castps_si256(_mm256_set1_ps(CLEAR_OF_TIES))));
	return _mm256_movemask_epi8(
		_mm256_cmpeq_epi16(_mm256_min_epi16(low, high), _mm256_set1_epi16(INT16_MIN)));
}

VECTOR_INLINE void quantize_step(uint8_t *dst, const uint8_t *floats, const struct quantizer *q,
				 enum neutron_rounding mode)
{
	vector distance = _mm256_setzero_si256();
	vector low = quick_words(floats, q->reciprocal, &distance);
	vector high = quick_words(floats + 2 * VECTOR_BYTES, q->reciprocal, &distance);
	vector bytes;

	if (__builtin_expect(in_doubt(low, high, distance, mode), false)) {
		low = exact_words(floats, q->scale, mode);
		high = exact_words(floats + 2 * VECTOR_BYTES, q->scale, mode);
	}
	bytes = _mm256_packs_epi16(_mm256_adds_epi16(low, q->zero_point_words),
				   _mm256_adds_epi16(high, q->zero_point_words));

	/* Packing works within lanes, which leaves groups of four bytes out of order. */
	bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
	bytes = _mm256_min_epi8(_mm256_max_epi8(bytes, q->min), q->max);
	vector_store(dst, _mm256_xor_si256(bytes, q->sign_flip));
}

VECTOR_INLINE struct quantizer make_quantizer(const struct neutron_quantization *q)
{
	int offset = layout_sign_offset(q);

	return (struct quantizer){
		.scale = q->scale,
		.reciprocal = _mm256_set1_ps(1.0f / q->scale),
		.zero_point_words = _mm256_set1_epi16((short)(q->zero_point - offset)),
		.min = _mm256_set1_epi8((char)(q->min - offset)),
		.max = _mm256_set1_epi8((char)(q->max - offset)),
		.sign_flip = _mm256_set1_epi8((char)offset),
	};
}

VECTOR_INLINE void dequantize_step(uint8_t *floats, const uint8_t *src,
				   const struct neutron_quantization *q, bool is_unsigned)
{
	UNROLLED
	for (size_t i = 0; i < VECTOR_BYTES; i += FLOATS_PER_VECTOR) {
		__m128i bytes = _mm_loadu_si64(src + i);
		vector stored =
			is_unsigned ? _mm256_cvtepu8_epi32(bytes) : _mm256_cvtepi8_epi32(bytes);
		vector steps = _mm256_sub_epi32(stored, _mm256_set1_epi32(q->zero_point));
		__m256 value = _mm256_mul_ps(_mm256_cvtepi32_ps(steps), _mm256_set1_ps(q->scale));

		vector_store(floats + i * sizeof(float), _mm256_castps_si256(value));
	}
}

/*
 * A shuffle looks up 16 entries and gives 0 for a negative index. With each row of the table stored
 * as its difference from the row before, the rows up to the wanted one cancel out to its entry.
 * An index has seven bits beside the sign, so each half of the table is a chain of its own.
 */
#define ROWS_PER_HALF (LAYOUT_TABLE_SIZE / 2 / LANE_BYTES)

struct vector_table {
	vector differences[2][ROWS_PER_HALF];
};

VECTOR_INLINE void load_table(struct vector_table *table, const uint8_t *entries)
{
	for (size_t half = 0; half < 2; half++) {
		vector before = _mm256_setzero_si256();

		for (size_t i = 0; i < ROWS_PER_HALF; i++, entries += LANE_BYTES) {
			vector row = vector_load_lanes(entries, 0);

			table->differences[half][i] = _mm256_xor_si256(row, before);
			before = row;
		}
	}
}

VECTOR_INLINE void look_up_step(uint8_t *dst, const uint8_t *src, const struct vector_table *table)
{
	vector keys = vector_load(src);
	vector index = _mm256_and_si256(keys, _mm256_set1_epi8(0x7f));
	vector low = _mm256_setzero_si256(), high = low;

	UNROLLED
	for (size_t i = 0; i < ROWS_PER_HALF; i++) {
		low = _mm256_xor_si256(low, _mm256_shuffle_epi8(table->differences[0][i], index));
		high = _mm256_xor_si256(high, _mm256_shuffle_epi8(table->differences[1][i], index));
		index = _mm256_sub_epi8(index, _mm256_set1_epi8(LANE_BYTES));
	}
	vector_store(dst, _mm256_blendv_epi8(low, high, keys));
}

VECTOR_INLINE vector add_to_bytes(vector bytes, uint8_t addend)
{
	return _mm256_add_epi8(bytes, _mm256_set1_epi8((char)addend));
}

/* For the bytes from @at in each lane. The constants repeat after 24, so few registers hold them. */
VECTOR_INLINE vector ramp_constants(const uint16_t *constants, size_t at)
{
	return _mm256_loadu2_m128i((const __m128i_u *)&constants[(at + LANE_BYTES) % 24],
				   (const __m128i_u *)&constants[at % 24]);
}

VECTOR_INLINE vector ramp_words(vector words, const struct layout_ramps *r, size_t at,
				bool is_gentle)
{
	vector shifted = _mm256_add_epi16(words, ramp_constants(r->shift, at));
	vector sums = _mm256_mulhi_epu16(shifted, ramp_constants(r->fraction, at));

	if (!is_gentle)
		sums = _mm256_add_epi16(sums,
					_mm256_mullo_epi16(shifted, ramp_constants(r->whole, at)));
	return _mm256_add_epi16(sums, ramp_constants(r->base, at));
}

VECTOR_INLINE void ramp_step(uint8_t *dst, const uint8_t *src, const struct layout_ramps *r,
			     size_t at, bool is_gentle)
{
	vector bytes = vector_load(src), zero = _mm256_setzero_si256();

	bytes = _mm256_packs_epi16(
		ramp_words(_mm256_unpacklo_epi8(bytes, zero), r, at, is_gentle),
		ramp_words(_mm256_unpackhi_epi8(bytes, zero), r, at + LANE_BYTES / 2, is_gentle));
	if (!is_gentle)
		bytes = _mm256_min_epi8(_mm256_max_epi8(bytes, _mm256_set1_epi8(r->min)),
					_mm256_set1_epi8(r->max));
	vector_store(dst, _mm256_xor_si256(bytes, _mm256_set1_epi8((char)r->sign_flip)));
}

#include "layout/rows.h"

const struct layout_simd layout_avx2 = VECTOR_SIMD("avx2");

#endif
