// SPDX-License-Identifier: MIT
/* As loops.c, for frames and boxes. */
#include "frame/neon.c" // NOLINT(bugprone-suspicious-include): its steps are static

#ifdef __aarch64__

#define LOOP(name, src_step, dst_step, step)                                                      \
	void name(uint8_t *restrict dst, const uint8_t *src, const uint8_t *end,                  \
		  const struct column_windows *windows, const struct column_weights *weights,     \
		  const struct normalization *normalization);                                     \
	void name(uint8_t *restrict dst, const uint8_t *src, const uint8_t *end,                  \
		  const struct column_windows *windows, const struct column_weights *weights,     \
		  const struct normalization *normalization)                                      \
	{                                                                                         \
		for (; src != end; src += (src_step), dst += (dst_step), windows += 2, weights++) \
			(step);                                                                   \
	}

LOOP(pick_columns_of_a_half_32, 1, 32, pick_step(dst, src, windows, 1, weights))
LOOP(pick_columns_of_a_third_32, 1, 32, pick_step(dst, src, windows, 2, weights))
LOOP(normalize_to_floats_24, 24, 96, normalize_step(dst, src, normalization))
LOOP(search_scores_64, 64, 1, *dst = any_byte_above(src, 4, *end, (int8_t)end[1]))

#endif
