/* SPDX-License-Identifier: MIT */
#ifndef LAYOUT_SIMD_H
#define LAYOUT_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <neutron/convert.h>

#define LAYOUT_TABLE_SIZE 256

/* Row r, column c of the source becomes row c, column r of the destination. Strides are bytes. */
struct layout_transposition {
	uint8_t *dst;
	const uint8_t *src;
	size_t dst_stride;
	size_t src_stride;
	size_t rows;
	size_t columns;
	size_t element_size;
};

/* A multiple of a vector's length and of every number of channels. */
#define LAYOUT_RAMP_PERIOD ((size_t)96)

/*
 * With x = byte + shift, byte i of a row becomes the int16 base + x * whole + (x * fraction >> 16),
 * with the constants at i modulo the period. That is clamped, and then XORed with @sign_flip.
 */
struct layout_ramps {
	uint16_t base[LAYOUT_RAMP_PERIOD], whole[LAYOUT_RAMP_PERIOD];
	uint16_t shift[LAYOUT_RAMP_PERIOD], fraction[LAYOUT_RAMP_PERIOD];
	int8_t min, max;
	uint8_t sign_flip;
	/* No @whole, and no clamp but the type's own, as when a model is calibrated on its pictures. */
	bool is_gentle;
};

/* What one instruction set provides. No pointer needs any alignment, not even a float's. */
struct layout_simd {
	const char *name;
	void (*transpose)(const struct layout_transposition *transposition);
	void (*quantize)(uint8_t *dst, const uint8_t *floats, size_t count,
			 const struct neutron_quantization *quantization);
	void (*dequantize)(uint8_t *floats, const uint8_t *src, size_t count,
			   const struct neutron_quantization *quantization);
	void (*look_up)(uint8_t *dst, const uint8_t *src, size_t count,
			const uint8_t table[LAYOUT_TABLE_SIZE]);
	/* Modulo 256. */
	void (*add)(uint8_t *dst, const uint8_t *src, size_t count, uint8_t addend);
	/* @count is a whole number of pixels. */
	void (*ramp)(uint8_t *dst, const uint8_t *src, size_t count,
		     const struct layout_ramps *ramps);
};

/* The reference, which also takes whatever is too small for a vector. */
extern const struct layout_simd layout_scalar;
extern const struct layout_simd layout_avx2;
extern const struct layout_simd layout_neon;

/* Shared by both vector sets. */
void layout_vector_transpose(const struct layout_transposition *transposition);

/* The fastest set that this CPU runs. */
const struct layout_simd *layout_best_simd(void);

static inline bool layout_is_unsigned(const struct neutron_quantization *quantization)
{
	return quantization->max > INT8_MAX;
}

/* What to subtract from a quantised value, or to XOR with its byte, to make it an int8. */
static inline int layout_sign_offset(const struct neutron_quantization *quantization)
{
	return layout_is_unsigned(quantization) ? 128 : 0;
}

#endif
