/* SPDX-License-Identifier: MIT */
/* The inner loops of frames and boxes that libyuv and lib/layout lack. */
#ifndef FRAME_SIMD_H
#define FRAME_SIMD_H

#include <stddef.h>
#include <stdint.h>

/* A group of bytes is made from windows of the source row, which one shuffle each can reach. */
#define GROUP_BYTES ((size_t)8)
#define WINDOW_BYTES ((size_t)16)
#define STEP_GROUPS ((size_t)4)
#define STEP_BYTES (STEP_GROUPS * GROUP_BYTES)
#define NOT_IN_WINDOW 0x80

/* One window for each group of a step. Two picks, the left and the right, make a byte. */
struct column_windows {
	uint8_t picks[STEP_GROUPS][2 * GROUP_BYTES];
	uint32_t starts[STEP_GROUPS];
};

/* The two weights of a byte add up to 256. */
struct column_weights {
	uint8_t of_picks[STEP_GROUPS][2 * GROUP_BYTES];
};

/* How to make a row of whole steps from a source row of at least one window. */
struct column_plan {
	size_t steps, windows_per_step;
	struct column_windows *windows;
	struct column_weights *weights;
};

/* A multiple of a vector of floats, and of both numbers of channels. */
#define NORMALIZATION_PERIOD ((size_t)24)

struct normalization {
	float mean[NORMALIZATION_PERIOD], scale[NORMALIZATION_PERIOD];
};

/* What one instruction set provides. No pointer needs any alignment, not even a float's. */
struct frame_simd {
	const char *name;
	void (*pick_columns)(uint8_t *dst, const uint8_t *src, const struct column_plan *plan);
	/*
	 * The first three bytes of each of @pixels of four, plus @addend modulo 256. NULL unless libyuv
	 * makes three-byte pixels by way of four-byte ones itself, as it does on x86.
	 */
	void (*pack_pixels)(uint8_t *dst, const uint8_t *src, size_t pixels, uint8_t addend);
	/* (byte - mean) * scale. @count is a whole number of pixels. */
	void (*normalize)(uint8_t *floats, const uint8_t *src, size_t count,
			  const struct normalization *normalization);
	/* The first byte that exceeds @limit once it is XORed with @sign_flip, or @count. */
	size_t (*find_byte_above)(const uint8_t *src, size_t count, uint8_t sign_flip,
				  int8_t limit);
	size_t (*find_float_above)(const uint8_t *floats, size_t count, float limit);
};

/* The reference, which also takes whatever is too small for a vector. */
extern const struct frame_simd frame_scalar;
extern const struct frame_simd frame_avx2;
extern const struct frame_simd frame_neon;

/* The fastest set that this CPU runs. */
const struct frame_simd *frame_best_simd(void);

#endif
