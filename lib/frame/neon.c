// SPDX-License-Identifier: MIT
#include "frame/simd.h"

#ifdef __aarch64__

#include <stdbool.h>

#include "layout/vector.h"

/* The Cortex-A55 runs in order, so each stage is done for all groups before the next begins. */
VECTOR_INLINE void pick_step(uint8_t *dst, const uint8_t *src, const struct column_windows *windows,
			     size_t count, const struct column_weights *weights)
{
	vector picks[STEP_GROUPS];
	uint16x8_t sums[STEP_GROUPS];

	UNROLLED
	for (size_t g = 0; g < STEP_GROUPS; g++)
		picks[g] = vqtbl1q_u8(vector_load(src + windows->starts[g]),
				      vector_load(windows->picks[g]));
	for (size_t i = 1; i < count; i++) {
		UNROLLED
		for (size_t g = 0; g < STEP_GROUPS; g++)
			picks[g] = vqtbx1q_u8(picks[g], vector_load(src + windows[i].starts[g]),
					      vector_load(windows[i].picks[g]));
	}
	UNROLLED
	for (size_t g = 0; g < STEP_GROUPS; g++) {
		vector by = vector_load(weights->of_picks[g]);

		sums[g] = vpaddq_u16(vmull_u8(vget_low_u8(picks[g]), vget_low_u8(by)),
				     vmull_high_u8(picks[g], by));
	}
	UNROLLED
	for (size_t g = 0; g < STEP_GROUPS; g += 2)
		vector_store(dst + g * GROUP_BYTES,
			     vrshrn_high_n_u16(vrshrn_n_u16(sums[g], 8), sums[g + 1], 8));
}

VECTOR_INLINE void normalize_step(uint8_t *floats, const uint8_t *src,
				  const struct normalization *n)
{
	float32x4_t values[NORMALIZATION_PERIOD / 4];

	UNROLLED
	for (size_t i = 0; i < NORMALIZATION_PERIOD / 8; i++) {
		uint16x8_t words = vmovl_u8(vld1_u8(src + 8 * i));

		values[2 * i] = vcvtq_f32_u32(vmovl_u16(vget_low_u16(words)));
		values[2 * i + 1] = vcvtq_f32_u32(vmovl_high_u16(words));
	}
	UNROLLED
	for (size_t i = 0; i < NORMALIZATION_PERIOD / 4; i++)
		values[i] = vmulq_f32(vsubq_f32(values[i], vld1q_f32(&n->mean[4 * i])),
				      vld1q_f32(&n->scale[4 * i]));
	UNROLLED
	for (size_t i = 0; i < NORMALIZATION_PERIOD / 4; i++)
		vector_store(floats + i * VECTOR_BYTES, (vector)values[i]);
}

VECTOR_INLINE bool any_lane_set(vector mask)
{
	return vget_lane_u64((uint64x1_t)vshrn_n_u16((uint16x8_t)mask, 4), 0);
}

VECTOR_INLINE bool any_byte_above(const uint8_t *src, size_t vectors, uint8_t sign_flip,
				  int8_t limit)
{
	vector flip = vdupq_n_u8(sign_flip);
	int8x16_t most = (int8x16_t)veorq_u8(vector_load(src), flip);

	UNROLLED
	for (size_t i = 1; i < vectors; i++)
		most = vmaxq_s8(most,
				(int8x16_t)veorq_u8(vector_load(src + i * VECTOR_BYTES), flip));
	return any_lane_set(vcgtq_s8(most, vdupq_n_s8(limit)));
}

VECTOR_INLINE bool any_float_above(const uint8_t *floats, size_t vectors, float limit)
{
	uint32x4_t above = vdupq_n_u32(0);

	UNROLLED
	for (size_t i = 0; i < vectors; i++)
		above = vorrq_u32(above,
				  vcgtq_f32((float32x4_t)vector_load(floats + i * VECTOR_BYTES),
					    vdupq_n_f32(limit)));
	return any_lane_set((vector)above);
}

#include "frame/rows.h"

const struct frame_simd frame_neon = FRAME_VECTOR_SIMD("neon", NULL);

#endif
