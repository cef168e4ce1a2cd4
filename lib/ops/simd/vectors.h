/* SPDX-License-Identifier: MIT */
/*
 * The vectors that rows.c is written in. Plain arithmetic uses the compiler's operators, and each
 * instruction set adds what those cannot say. Widening may put the lanes in any order, as long as
 * narrowing restores it.
 */
#ifndef OPS_SIMD_VECTORS_H
#define OPS_SIMD_VECTORS_H

#include "ops/simd/rows.h"

#ifdef __x86_64__
#define VECTOR_BYTES 32
#define VECTOR_TARGET __attribute__((target("avx2")))
#else
#define VECTOR_BYTES 16
#define VECTOR_TARGET
#endif

#define VECTOR_INLINE static inline __attribute__((always_inline)) VECTOR_TARGET
#define EACH(i, count) _Pragma("GCC unroll 8") for (size_t i = 0; i < (count); i++) /* NOLINT */

typedef int8_t vbytes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t vubytes __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vhalves __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vwords __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vuwords __attribute__((vector_size(VECTOR_BYTES)));
typedef float vreals __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t vwindow __attribute__((vector_size(SHUFFLE_BYTES)));

/* How many entries one call of look_up_bytes() can choose from. */
#define MAX_ENTRIES 128

/* The lanes of one vector of bytes, in 16 and in 32 bits. */
struct halves {
	vhalves part[2];
};

struct words {
	vwords part[4];
};

VECTOR_INLINE vbytes load_bytes(const void *from)
{
	vbytes bytes;

	memcpy(&bytes, from, sizeof(bytes));
	return bytes;
}

VECTOR_INLINE void store_bytes(void *to, vbytes bytes)
{
	memcpy(to, &bytes, sizeof(bytes));
}

VECTOR_INLINE vbytes repeat_byte(int32_t value)
{
	return (vbytes){ 0 } + (int8_t)value;
}

VECTOR_INLINE vwords repeat_word(int32_t value)
{
	return (vwords){ 0 } + value;
}

#ifdef __x86_64__
#include "ops/simd/vectors_avx2.h"
#else
#include "ops/simd/vectors_neon.h"
#endif

#endif
