// SPDX-License-Identifier: MIT
#include <math.h>

#include "base/util.h"
#include "layout/simd.h"

static inline void transpose_elements(struct layout_transposition t, size_t size)
{
	for (size_t column = 0; column < t.columns; column++)
		for (size_t row = 0; row < t.rows; row++)
			memcpy(t.dst + column * t.dst_stride + row * size,
			       t.src + row * t.src_stride + column * size, size);
}

static void transpose(const struct layout_transposition *t)
{
	/* A constant size turns the copy into one move. */
	if (t->element_size == 1)
		transpose_elements(*t, 1);
	else if (t->element_size == 2)
		transpose_elements(*t, 2);
	else if (t->element_size == 4)
		transpose_elements(*t, 4);
	else
		transpose_elements(*t, 8);
}

static int32_t quantize_value(float value, const struct neutron_quantization *q)
{
	float steps = q->rounding == NEUTRON_ROUNDING_TFLITE ? roundf(value / q->scale) :
							       rintf(value * (1.0f / q->scale));

	if (isnan(steps))
		steps = 0;
	return (int32_t)fminf(fmaxf(steps + (float)q->zero_point, (float)q->min), (float)q->max);
}

static void quantize(uint8_t *dst, const uint8_t *floats, size_t count,
		     const struct neutron_quantization *q)
{
	for (size_t i = 0; i < count; i++) {
		float value;

		memcpy(&value, floats + i * sizeof(value), sizeof(value));
		dst[i] = (uint8_t)quantize_value(value, q);
	}
}

static void dequantize(uint8_t *floats, const uint8_t *src, size_t count,
		       const struct neutron_quantization *q)
{
	for (size_t i = 0; i < count; i++) {
		int32_t stored = layout_is_unsigned(q) ? src[i] : (int8_t)src[i];
		float value = (float)(stored - q->zero_point) * q->scale;

		memcpy(floats + i * sizeof(value), &value, sizeof(value));
	}
}

static void look_up(uint8_t *dst, const uint8_t *src, size_t count,
		    const uint8_t table[LAYOUT_TABLE_SIZE])
{
	for (size_t i = 0; i < count; i++)
		dst[i] = table[src[i]];
}

static void add(uint8_t *dst, const uint8_t *src, size_t count, uint8_t addend)
{
	for (size_t i = 0; i < count; i++)
		dst[i] = src[i] + addend;
}

static void ramp(uint8_t *dst, const uint8_t *src, size_t count, const struct layout_ramps *r)
{
	for (size_t i = 0, at = 0; i < count; i++, at = at + 1 < LAYOUT_RAMP_PERIOD ? at + 1 : 0) {
		uint32_t shifted = src[i] + r->shift[at], part = shifted * r->fraction[at] >> 16;
		int16_t value = (int16_t)(r->base[at] + (uint32_t)r->whole[at] * shifted + part);

		dst[i] = (uint8_t)MIN(MAX(value, r->min), r->max) ^ r->sign_flip;
	}
}

const struct layout_simd layout_scalar = {
	.name = "scalar",
	.transpose = transpose,
	.quantize = quantize,
	.dequantize = dequantize,
	.look_up = look_up,
	.add = add,
	.ramp = ramp,
};
