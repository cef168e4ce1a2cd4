/* SPDX-License-Identifier: MIT */
/*
 * The few vector operations that transposition needs, for the instruction set being compiled.
 * A vector is VECTOR_LANES lanes of LANE_BYTES, and zipping never crosses a lane.
 */
#ifndef LAYOUT_VECTOR_H
#define LAYOUT_VECTOR_H

#include <stddef.h>
#include <stdint.h>

#define LANE_BYTES ((size_t)16)
#define VECTOR_BYTES (VECTOR_LANES * LANE_BYTES)

/* Elements that one step of an element-wise kernel converts. */
#define ROW_STEP ((size_t)32)

/* Sizes and counts reach the routines as constants, so that their loops and branches fold away. */
#ifndef LAYOUT_NO_UNROLLING
#define VECTOR_INLINE static inline __attribute__((always_inline)) VECTOR_TARGET
#define UNROLLED _Pragma("GCC unroll 16")
#else
#define VECTOR_INLINE static inline VECTOR_TARGET
#define UNROLLED
#endif

#if defined(__x86_64__)

#include <immintrin.h>

#define VECTOR_TARGET __attribute__((target("avx2")))
#define VECTOR_LANES 2

typedef __m256i vector;

VECTOR_INLINE vector vector_load(const uint8_t *src)
{
	return _mm256_loadu_si256((const __m256i_u *)src);
}

VECTOR_INLINE void vector_store(uint8_t *dst, vector v)
{
	_mm256_storeu_si256((__m256i_u *)dst, v);
}

VECTOR_INLINE vector vector_load_lanes(const uint8_t *src, size_t stride)
{
	return _mm256_loadu2_m128i((const __m128i_u *)(src + stride), (const __m128i_u *)src);
}

VECTOR_INLINE void vector_store_lanes(uint8_t *dst, size_t stride, vector v)
{
	_mm256_storeu2_m128i((__m128i_u *)(dst + stride), (__m128i_u *)dst, v);
}

VECTOR_INLINE void vector_zip(vector out[2], vector a, vector b, size_t size)
{
	if (size == 1) {
		out[0] = _mm256_unpacklo_epi8(a, b);
		out[1] = _mm256_unpackhi_epi8(a, b);
	} else if (size == 2) {
		out[0] = _mm256_unpacklo_epi16(a, b);
		out[1] = _mm256_unpackhi_epi16(a, b);
	} else if (size == 4) {
		out[0] = _mm256_unpacklo_epi32(a, b);
		out[1] = _mm256_unpackhi_epi32(a, b);
	} else {
		out[0] = _mm256_unpacklo_epi64(a, b);
		out[1] = _mm256_unpackhi_epi64(a, b);
	}
}

#elif defined(__aarch64__)

#include <arm_neon.h>

#define VECTOR_TARGET
#define VECTOR_LANES 1

typedef uint8x16_t vector;

VECTOR_INLINE vector vector_load(const uint8_t *src)
{
	return vld1q_u8(src);
}

VECTOR_INLINE void vector_store(uint8_t *dst, vector v)
{
	vst1q_u8(dst, v);
}

VECTOR_INLINE vector vector_load_lanes(const uint8_t *src, size_t stride)
{
	return vld1q_u8(src);
}

VECTOR_INLINE void vector_store_lanes(uint8_t *dst, size_t stride, vector v)
{
	vst1q_u8(dst, v);
}

VECTOR_INLINE void vector_zip(vector out[2], vector a, vector b, size_t size)
{
	if (size == 1) {
		out[0] = vzip1q_u8(a, b);
		out[1] = vzip2q_u8(a, b);
	} else if (size == 2) {
		out[0] = (vector)vzip1q_u16((uint16x8_t)a, (uint16x8_t)b);
		out[1] = (vector)vzip2q_u16((uint16x8_t)a, (uint16x8_t)b);
	} else if (size == 4) {
		out[0] = (vector)vzip1q_u32((uint32x4_t)a, (uint32x4_t)b);
		out[1] = (vector)vzip2q_u32((uint32x4_t)a, (uint32x4_t)b);
	} else {
		out[0] = (vector)vzip1q_u64((uint64x2_t)a, (uint64x2_t)b);
		out[1] = (vector)vzip2q_u64((uint64x2_t)a, (uint64x2_t)b);
	}
}

#endif

#endif
