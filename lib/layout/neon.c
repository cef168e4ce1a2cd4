// SPDX-License-Identifier: MIT
#include "layout/kernels.h"

#ifdef __aarch64__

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

VECTOR_INLINE int16x8_t quantize_to_words(const uint8_t *floats, const struct quantizer *q,
					  enum neutron_rounding mode)
{
	int16x8_t steps = vqmovn_high_s32(vqmovn_s32(count_steps(floats, q->factor, mode)),
					  count_steps(floats + VECTOR_BYTES, q->factor, mode));

	return vqaddq_s16(steps, q->zero_point);
}

VECTOR_INLINE void quantize_vector(uint8_t *dst, const uint8_t *floats, const struct quantizer *q,
				   enum neutron_rounding mode)
{
	int8x16_t bytes = vqmovn_high_s16(vqmovn_s16(quantize_to_words(floats, q, mode)),
					  quantize_to_words(floats + 2 * VECTOR_BYTES, q, mode));

	bytes = vminq_s8(vmaxq_s8(bytes, q->min), q->max);
	vector_store(dst, veorq_u8((vector)bytes, q->sign_flip));
}

VECTOR_INLINE struct quantizer make_quantizer(const struct neutron_quantization *q)
{
	int offset = layout_sign_offset(q);

	return (struct quantizer){
		.factor = vdupq_n_f32(layout_factor(q)),
		.zero_point = vdupq_n_s16((int16_t)(q->zero_point - offset)),
		.min = vdupq_n_s8((int8_t)(q->min - offset)),
		.max = vdupq_n_s8((int8_t)(q->max - offset)),
		.sign_flip = vdupq_n_u8((uint8_t)offset),
	};
}

VECTOR_INLINE void store_scaled(uint8_t *floats, int16x8_t steps, float scale)
{
	float32x4_t low = vcvtq_f32_s32(vmovl_s16(vget_low_s16(steps)));
	float32x4_t high = vcvtq_f32_s32(vmovl_high_s16(steps));

	vector_store(floats, (vector)vmulq_n_f32(low, scale));
	vector_store(floats + VECTOR_BYTES, (vector)vmulq_n_f32(high, scale));
}

VECTOR_INLINE void dequantize_vector(uint8_t *floats, const uint8_t *src,
				     const struct neutron_quantization *q, bool is_unsigned)
{
	vector bytes = vector_load(src), zero = vdupq_n_u8((uint8_t)q->zero_point);
	int16x8_t low, high;

	if (is_unsigned) {
		low = (int16x8_t)vsubl_u8(vget_low_u8(bytes), vget_low_u8(zero));
		high = (int16x8_t)vsubl_high_u8(bytes, zero);
	} else {
		low = vsubl_s8(vget_low_s8((int8x16_t)bytes), vget_low_s8((int8x16_t)zero));
		high = vsubl_high_s8((int8x16_t)bytes, (int8x16_t)zero);
	}
	store_scaled(floats, low, q->scale);
	store_scaled(floats + 2 * VECTOR_BYTES, high, q->scale);
}

/* One instruction looks up a quarter of the table, and keeps the bytes whose index is outside. */
#define QUARTER (LAYOUT_TABLE_SIZE / 4)

struct vector_table {
	uint8x16x4_t quarters[4];
};

VECTOR_INLINE void load_table(struct vector_table *table, const uint8_t *entries)
{
	UNROLLED
	for (size_t i = 0; i < 4; i++)
		table->quarters[i] = vld1q_u8_x4(entries + i * QUARTER);
}

VECTOR_INLINE vector look_up_vector(vector keys, const struct vector_table *table)
{
	vector found = vqtbl4q_u8(table->quarters[0], keys);

	UNROLLED
	for (size_t i = 1; i < 4; i++)
		found = vqtbx4q_u8(found, table->quarters[i],
				   vsubq_u8(keys, vdupq_n_u8((uint8_t)(i * QUARTER))));
	return found;
}

VECTOR_INLINE vector add_to_bytes(vector bytes, uint8_t addend)
{
	return vaddq_u8(bytes, vdupq_n_u8(addend));
}

#include "layout/rows.h"

const struct layout_kernels layout_neon = VECTOR_KERNELS("neon");

#endif
