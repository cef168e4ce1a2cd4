// SPDX-License-Identifier: MIT
/*
 * The NEON inner loops, one to a function, for llvm-mca to read. A name ends in the number of
 * elements that one iteration converts.
 */
#include "layout/neon.c" // NOLINT(bugprone-suspicious-include): its steps are static

#ifdef __aarch64__

#include "layout/channels.h"

#define LOOP(name, src_step, dst_step, step)                                             \
	void name(struct tile t, const uint8_t *end, struct neutron_quantization q,      \
		  const uint8_t *entries);                                               \
	void name(struct tile t, const uint8_t *end, struct neutron_quantization q,      \
		  const uint8_t *entries)                                                \
	{                                                                                \
		__attribute__((unused)) struct quantizer quantizer = make_quantizer(&q); \
		__attribute__((unused)) struct layout_ramps ramps =                      \
			*(const struct layout_ramps *)entries;                           \
		struct vector_table table;                                               \
                                                                                         \
		load_table(&table, entries);                                             \
		for (; t.src != end; t.src += (src_step), t.dst += (dst_step))           \
			(step);                                                          \
	}

#define SIZED(count, size) ((struct tile){ t.dst, t.src, t.dst_stride, t.src_stride, count, size })

LOOP(interleave_3_channels_i8_48, 16, 48, interleave_tile(SIZED(3, 1)))
LOOP(split_3_channels_i8_48, 48, 16, split_tile(SIZED(3, 1)))
LOOP(transpose_tile_i8_256, 16, 16 * t.dst_stride, transpose_wide_tile(SIZED(16, 1)))
LOOP(transpose_tile_f32_16, 16, 4 * t.dst_stride, transpose_wide_tile(SIZED(4, 4)))
LOOP(quantize_executorch_32, 128, 32,
     quantize_step(t.dst, t.src, &quantizer, NEUTRON_ROUNDING_EXECUTORCH))
LOOP(quantize_tflite_32, 128, 32, quantize_step(t.dst, t.src, &quantizer, NEUTRON_ROUNDING_TFLITE))
LOOP(dequantize_32, 32, 128, dequantize_step(t.dst, t.src, &q, false))
LOOP(look_up_32, 32, 32, look_up_step(t.dst, t.src, &table))
LOOP(gentle_ramp_96, 96, 96, ramp_period(t.dst, t.src, &ramps, true))
LOOP(steep_ramp_96, 96, 96, ramp_period(t.dst, t.src, &ramps, false))

#endif
