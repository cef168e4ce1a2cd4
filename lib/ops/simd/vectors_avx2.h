/* SPDX-License-Identifier: MIT */
/* For vectors.h. Unpacking and packing both work within 128 bits, so nothing crosses the halves. */
#ifndef OPS_SIMD_VECTORS_AVX2_H
#define OPS_SIMD_VECTORS_AVX2_H

#include <immintrin.h>

#define RAW(vector) ((__m256i)(vector))

VECTOR_INLINE vbytes max_bytes(vbytes a, vbytes b)
{
	return (vbytes)_mm256_max_epi8(RAW(a), RAW(b));
}

VECTOR_INLINE vbytes min_bytes(vbytes a, vbytes b)
{
	return (vbytes)_mm256_min_epi8(RAW(a), RAW(b));
}

/* Each signed byte minus @zero_point, which is an int8. */
VECTOR_INLINE struct halves widen_bytes(vbytes bytes, int32_t zero_point)
{
	const __m256i signs = _mm256_set1_epi16((int16_t)0xff01);
	const __m256i offset = RAW(repeat_byte(zero_point) ^ INT8_MIN);
	__m256i raised = RAW(bytes ^ INT8_MIN);

	return (struct halves){ {
		(vhalves)_mm256_maddubs_epi16(_mm256_unpacklo_epi8(raised, offset), signs),
		(vhalves)_mm256_maddubs_epi16(_mm256_unpackhi_epi8(raised, offset), signs),
	} };
}

/* a * @a_weight + b * @b_weight */
VECTOR_INLINE struct words weigh_pair(struct halves a, int16_t a_weight, struct halves b,
				      int16_t b_weight)
{
	const __m256i weights = _mm256_set1_epi32(
		(int32_t)((uint16_t)a_weight | (uint32_t)(uint16_t)b_weight << 16));
	struct words sums;

	EACH(i, 2) {
		__m256i first = RAW(a.part[i]), second = RAW(b.part[i]);

		sums.part[2 * i] =
			(vwords)_mm256_madd_epi16(_mm256_unpacklo_epi16(first, second), weights);
		sums.part[2 * i + 1] =
			(vwords)_mm256_madd_epi16(_mm256_unpackhi_epi16(first, second), weights);
	}
	return sums;
}

VECTOR_INLINE struct words widen_halves(struct halves halves)
{
	struct words words;

	EACH(i, 2) {
		__m256i part = RAW(halves.part[i]);

		words.part[2 * i] = (vwords)_mm256_unpacklo_epi16(part, part) >> 16;
		words.part[2 * i + 1] = (vwords)_mm256_unpackhi_epi16(part, part) >> 16;
	}
	return words;
}

/* Add @offset, which is an int8, and saturate to signed bytes. */
VECTOR_INLINE vbytes narrow_words(struct words words, int32_t offset)
{
	const __m256i offsets = _mm256_set1_epi16((int16_t)offset);
	__m256i low = _mm256_packs_epi32(RAW(words.part[0]), RAW(words.part[1]));
	__m256i high = _mm256_packs_epi32(RAW(words.part[2]), RAW(words.part[3]));

	return (vbytes)_mm256_packs_epi16(_mm256_adds_epi16(low, offsets),
					  _mm256_adds_epi16(high, offsets));
}

/* QEMU 7.2, which runs the guest, ignores a gather's indices if they are in ymm4. */
VECTOR_INLINE vwords gather_words(const int32_t *table, __m256i indices)
{
	__m256i words = _mm256_setzero_si256(), lanes = _mm256_set1_epi32(-1);

	__asm__("vpgatherdd %1, (%2,%3,4), %0"
		: "+&x"(words), "+&x"(lanes)
		: "r"(table), "x"(indices), "m"(*(const int32_t(*)[256])table)
		: "xmm4");
	return (vwords)words;
}

VECTOR_INLINE struct words look_up_words(const int32_t *table, vubytes keys)
{
	const __m256i zero = _mm256_setzero_si256();
	const __m256i halves[] = { _mm256_unpacklo_epi8(RAW(keys), zero),
				   _mm256_unpackhi_epi8(RAW(keys), zero) };
	struct words words;

	EACH(i, 2) {
		words.part[2 * i] = gather_words(table, _mm256_unpacklo_epi16(halves[i], zero));
		words.part[2 * i + 1] = gather_words(table, _mm256_unpackhi_epi16(halves[i], zero));
	}
	return words;
}

/* fixed_multiply(), unless both are the lowest integer. */
VECTOR_INLINE vwords multiply_fixed(vwords a, vwords b)
{
	const __m256i half = _mm256_set1_epi64x(1 << 30);
	__m256i even = _mm256_add_epi64(_mm256_mul_epi32(RAW(a), RAW(b)), half);
	__m256i odd = _mm256_add_epi64(
		_mm256_mul_epi32(_mm256_srli_epi64(RAW(a), 32), _mm256_srli_epi64(RAW(b), 32)),
		half);

	return (vwords)_mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_add_epi64(odd, odd),
					  0xaa);
}

/* rounding_shift() by 0 to 31. */
VECTOR_INLINE vwords shift_away(vwords values, int32_t shift)
{
	vuwords magnitude = (vuwords)_mm256_abs_epi32(RAW(values)) + (1u << shift >> 1);

	return (vwords)_mm256_sign_epi32(
		_mm256_srlv_epi32(RAW(magnitude), _mm256_set1_epi32(shift)), RAW(values));
}

/* rounding_shift() of values that are not negative, by 2 to 62. */
VECTOR_INLINE vwords shift_up(vwords values, vwords shifts)
{
	return ((vwords)_mm256_srlv_epi32(RAW(values), RAW(shifts - 1)) + 1) >> 1;
}

/* Double each value, up to the highest integer. None is below -2^30. */
VECTOR_INLINE vwords double_saturating(vwords values)
{
	vwords too_high = values > (INT32_MAX >> 1);

	return (vwords)(((vuwords)values << 1 | (vuwords)too_high) & ~((vuwords)too_high << 31));
}

/* Of values from 2^8 on, which lose no high bit on their way to a float. */
VECTOR_INLINE vwords top_bit_of(vwords values)
{
	return ((vwords) __builtin_convertvector(values >> 8, vreals) >> 23) - 127 + 8;
}

/*
 * A shuffle looks up 16 entries and gives 0 for a negative index. With each 16 stored as their
 * difference from the 16 before, those up to the wanted ones cancel out to its entry.
 */
struct entries {
	__m256i differences[MAX_ENTRIES / 16];
};

/* @count is a constant, and a multiple of 32. */
VECTOR_INLINE void load_entries(struct entries *entries, const uint8_t *from, size_t count)
{
	__m256i before = _mm256_setzero_si256();

	EACH(i, count / 16) {
		__m256i part =
			_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(from + 16 * i)));

		entries->differences[i] = part ^ before;
		before = part;
	}
}

VECTOR_INLINE vubytes look_up_bytes(const struct entries *entries, size_t count, vubytes indices)
{
	__m256i found = _mm256_setzero_si256();

	EACH(i, count / 16) {
		found ^= _mm256_shuffle_epi8(entries->differences[i], RAW(indices));
		indices -= 16;
		/* Or the compiler would keep a constant for each step in a register. */
		__asm__("" : "+x"(indices));
	}
	return (vubytes)found;
}

VECTOR_INLINE vwindow pick_bytes(vwindow window, vwindow picks)
{
	return (vwindow)_mm_shuffle_epi8((__m128i)window, (__m128i)picks);
}

#endif
