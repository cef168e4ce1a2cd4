// SPDX-License-Identifier: MIT
#include "layout/simd.h"

#ifdef __aarch64__

#include "base/util.h"
#include "layout/vector.h"

struct quantizer {
	float32x4_t factor;
	int16x8_t zero_point;
	int8x16_t min, max;
	vector sign_flip;
};

/* Both conversions saturate and turn NaN into 0, as wanted. */
VECTOR_INLINE int32x4_t count_steps(const uint8_t *floats, float32x4_t factor,
				    enum neutron_rounding mode)
{
	float32x4_t value = (float32x4_t)vector_load(floats);

	if (mode == NEUTRON_ROUNDING_TFLITE)
		return vcvtaq_s32_f32(vdivq_f32(value, factor));
	return vcvtnq_s32_f32(vmulq_f32(value, factor));
}

/*
 * The Cortex-A55 runs in order and each of these instructions takes four cycles to give its result.
 * So every stage is done for a whole step before the next one begins.
 */
VECTOR_INLINE void quantize_step(uint8_t *dst, const uint8_t *floats, const struct quantizer *q,
				 enum neutron_rounding mode)
{
	int32x4_t steps[ROW_STEP / 4];
	int16x8_t words[ROW_STEP / 8];
	int8x16_t bytes[ROW_STEP / 16];

	UNROLLED
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		steps[i] = count_steps(floats + i * VECTOR_BYTES, q->factor, mode);
	UNROLLED
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(steps[2 * i]), steps[2 * i + 1]),
				      q->zero_point);
	UNROLLED
	for (size_t i = 0; i < ARRAY_SIZE(bytes); i++)
		bytes[i] = vminq_s8(
			vmaxq_s8(vqmovn_high_s16(vqmovn_s16(words[2 * i]), words[2 * i + 1]),
				 q->min),
			q->max);
	UNROLLED
	for (size_t i = 0; i < ARRAY_SIZE(bytes); i++)
		vector_store(dst + i * VECTOR_BYTES, veorq_u8((vector)bytes[i], q->sign_flip));
}

VECTOR_INLINE struct quantizer make_quantizer(const struct neutron_quantization *q)
{
	int offset = layout_sign_offset(q);

	return (struct quantizer){
		.factor = vdupq_n_f32(q->rounding == NEUTRON_ROUNDING_TFLITE ? q->scale :
									       1.0f / q->scale),
		.zero_point = vdupq_n_s16((int16_t)(q->zero_point - offset)),
		.min = vdupq_n_s8((int8_t)(q->min - offset)),
		.max = vdupq_n_s8((int8_t)(q->max - offset)),
		.sign_flip = vdupq_n_u8((uint8_t)offset),
	};
}

VECTOR_INLINE void subtract_zero_point(int16x8_t steps[2], vector bytes, vector zero,
				       bool is_unsigned)
{
	if (is_unsigned) {
		steps[0] = (int16x8_t)vsubl_u8(vget_low_u8(bytes), vget_low_u8(zero));
		steps[1] = (int16x8_t)vsubl_high_u8(bytes, zero);
	} else {
		steps[0] = vsubl_s8(vget_low_s8((int8x16_t)bytes), vget_low_s8((int8x16_t)zero));
		steps[1] = vsubl_high_s8((int8x16_t)bytes, (int8x16_t)zero);
	}
}

VECTOR_INLINE void dequantize_step(uint8_t *floats, const uint8_t *src,
				   const struct neutron_quantization *q, bool is_unsigned)
{
	int16x8_t steps[ROW_STEP / 8];

	UNROLLED
	for (size_t i = 0; i < ROW_STEP / VECTOR_BYTES; i++)
		subtract_zero_point(&steps[2 * i], vector_load(src + i * VECTOR_BYTES),
				    vdupq_n_u8((uint8_t)q->zero_point), is_unsigned);
	UNROLLED
	for (size_t i = 0; i < ROW_STEP / 4; i++) {
		int32x4_t wide = i % 2 ? vmovl_high_s16(steps[i / 2]) :
					 vmovl_s16(vget_low_s16(steps[i / 2]));

		vector_store(floats + i * VECTOR_BYTES,
			     (vector)vmulq_n_f32(vcvtq_f32_s32(wide), q->scale));
	}
}

/* One instruction looks up a quarter of the table, and keeps the bytes whose index is outside. */
#define QUARTER ((size_t)LAYOUT_TABLE_SIZE / 4)

/* Kept in memory: GCC 12 spends more on moving 16 table registers about than loading them costs. */
struct vector_table {
	const uint8_t *entries;
};

VECTOR_INLINE void load_table(struct vector_table *table, const uint8_t *entries)
{
	table->entries = entries;
}

VECTOR_INLINE void look_up_step(uint8_t *dst, const uint8_t *src, const struct vector_table *table)
{
	vector keys[] = { vector_load(src), vector_load(src + VECTOR_BYTES) };
	vector found[] = { keys[0], keys[1] };

	UNROLLED
	for (size_t first = 0; first < LAYOUT_TABLE_SIZE; first += QUARTER) {
		uint8x16x4_t quarter = vld1q_u8_x4(table->entries + first);

		UNROLLED
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
			found[i] = vqtbx4q_u8(found[i], quarter, keys[i]);
			keys[i] = vsubq_u8(keys[i], vdupq_n_u8(QUARTER));
		}
	}
	vector_store(dst, found[0]);
	vector_store(dst + VECTOR_BYTES, found[1]);
}

VECTOR_INLINE vector add_to_bytes(vector bytes, uint8_t addend)
{
	return vaddq_u8(bytes, vdupq_n_u8(addend));
}

/* The constants repeat after three vectors too, so twelve registers hold them all. */
VECTOR_INLINE uint16x8_t ramp_constants(const uint16_t *constants, size_t at)
{
	return vld1q_u16(&constants[at % 24]);
}

VECTOR_INLINE void ramp_step(uint8_t *dst, const uint8_t *src, const struct layout_ramps *r,
			     size_t at, bool is_gentle)
{
	uint16x8_t shifted[ROW_STEP / 8], sums[ROW_STEP / 8];
	uint32x4_t parts[ROW_STEP / 8][2];
	int16x8_t words[ROW_STEP / 8];

	UNROLLED
	for (size_t i = 0; i < ARRAY_SIZE(shifted); i++)
		shifted[i] = vaddw_u8(ramp_constants(r->shift, at + 8 * i), vld1_u8(src + 8 * i));
	UNROLLED
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		uint16x8_t fraction = ramp_constants(r->fraction, at + 8 * i);

		parts[i][0] = vmull_u16(vget_low_u16(shifted[i]), vget_low_u16(fraction));
		parts[i][1] = vmull_high_u16(shifted[i], fraction);
	}
	UNROLLED
	for (size_t i = 0; i < ARRAY_SIZE(sums); i++)
		sums[i] = vuzp2q_u16((uint16x8_t)parts[i][0], (uint16x8_t)parts[i][1]);
	UNROLLED
	for (size_t i = 0; i < ARRAY_SIZE(sums); i++)
		if (!is_gentle)
			sums[i] = vmlaq_u16(sums[i], shifted[i],
					    ramp_constants(r->whole, at + 8 * i));
	UNROLLED
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = (int16x8_t)vaddq_u16(sums[i], ramp_constants(r->base, at + 8 * i));
	UNROLLED
	for (size_t i = 0; i < ROW_STEP / VECTOR_BYTES; i++) {
		int8x16_t values = vqmovn_high_s16(vqmovn_s16(words[2 * i]), words[2 * i + 1]);

		if (!is_gentle)
			values = vminq_s8(vmaxq_s8(values, vdupq_n_s8(r->min)), vdupq_n_s8(r->max));
		vector_store(dst + i * VECTOR_BYTES,
			     veorq_u8((vector)values, vdupq_n_u8(r->sign_flip)));
	}
}

#include "layout/rows.h"

const struct layout_simd layout_neon = VECTOR_SIMD("neon");

#endif
