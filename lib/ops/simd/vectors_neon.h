/* SPDX-License-Identifier: MIT */
/* For vectors.h. The functions are described in vectors_avx2.h. */
#ifndef OPS_SIMD_VECTORS_NEON_H
#define OPS_SIMD_VECTORS_NEON_H

#include <arm_neon.h>

VECTOR_INLINE vbytes max_bytes(vbytes a, vbytes b)
{
	return vmaxq_s8(a, b);
}

VECTOR_INLINE vbytes min_bytes(vbytes a, vbytes b)
{
	return vminq_s8(a, b);
}

VECTOR_INLINE struct halves widen_bytes(vbytes bytes, int32_t zero_point)
{
	const int8x16_t offset = vdupq_n_s8((int8_t)zero_point);

	return (struct halves){ { vsubl_s8(vget_low_s8(bytes), vget_low_s8(offset)),
				  vsubl_high_s8(bytes, offset) } };
}

VECTOR_INLINE struct words weigh_pair(struct halves a, int16_t a_weight, struct halves b,
				      int16_t b_weight)
{
	struct words sums;

	EACH(i, 2) {
		sums.part[2 * i] = vmlal_n_s16(vmull_n_s16(vget_low_s16(a.part[i]), a_weight),
					       vget_low_s16(b.part[i]), b_weight);
		sums.part[2 * i + 1] = vmlal_high_n_s16(vmull_high_n_s16(a.part[i], a_weight),
							b.part[i], b_weight);
	}
	return sums;
}

VECTOR_INLINE struct words widen_halves(struct halves halves)
{
	return (struct words){
		{ vmovl_s16(vget_low_s16(halves.part[0])), vmovl_high_s16(halves.part[0]),
		  vmovl_s16(vget_low_s16(halves.part[1])), vmovl_high_s16(halves.part[1]) }
	};
}

VECTOR_INLINE vbytes narrow_words(struct words words, int32_t offset)
{
	const int16x8_t offsets = vdupq_n_s16((int16_t)offset);
	int16x8_t low = vqmovn_high_s32(vqmovn_s32(words.part[0]), words.part[1]);
	int16x8_t high = vqmovn_high_s32(vqmovn_s32(words.part[2]), words.part[3]);

	return vqmovn_high_s16(vqmovn_s16(vqaddq_s16(low, offsets)), vqaddq_s16(high, offsets));
}

/*
 * Four byte planes of 256 entries would take sixteen TBX of four registers, and their loads. On a
 * Cortex-A55 that is slower than loading each entry.
 */
VECTOR_INLINE struct words look_up_words(const int32_t *table, vubytes keys)
{
	const uint64_t halves[] = { vgetq_lane_u64((uint64x2_t)keys, 0),
				    vgetq_lane_u64((uint64x2_t)keys, 1) };
	struct words words;

	EACH(i, 4) {
		uint64_t four = halves[i / 2] >> 32 * (i % 2), pairs[2];

		EACH(pair, 2)
			pairs[pair] = (uint32_t)table[four >> 16 * pair & UINT8_MAX] |
				      (uint64_t)table[four >> (16 * pair + 8) & UINT8_MAX] << 32;
		words.part[i] = (vwords)vcombine_u64(vcreate_u64(pairs[0]), vcreate_u64(pairs[1]));
	}
	return words;
}

VECTOR_INLINE vwords multiply_fixed(vwords a, vwords b)
{
	return vqrdmulhq_s32(a, b);
}

VECTOR_INLINE vwords shift_away(vwords values, int32_t shift)
{
	const int32x4_t right = vdupq_n_s32(-shift);

	/* The shift rounds ties up, so take 1 from a negative value that is to be shifted. */
	return vrshlq_s32(vqaddq_s32(values, vshrq_n_s32(vandq_s32(values, right), 31)), right);
}

VECTOR_INLINE vwords shift_up(vwords values, vwords shifts)
{
	return vrshlq_s32(values, -shifts);
}

VECTOR_INLINE vwords double_saturating(vwords values)
{
	return vqaddq_s32(values, values);
}

VECTOR_INLINE vwords top_bit_of(vwords values)
{
	return 31 - vclzq_s32(values);
}

struct entries {
	uint8x16x4_t low, high;
};

VECTOR_INLINE void load_entries(struct entries *entries, const uint8_t *from, size_t count)
{
	entries->low = vld1q_u8_x4(from);
	entries->high = vld1q_u8_x4(from + sizeof(entries->low));
}

VECTOR_INLINE vubytes look_up_bytes(const struct entries *entries, size_t count, vubytes indices)
{
	vubytes found = vqtbl4q_u8(entries->low, indices);

	if (count <= sizeof(entries->low))
		return found;
	return vqtbx4q_u8(found, entries->high, indices - (uint8_t)sizeof(entries->low));
}

VECTOR_INLINE vwindow pick_bytes(vwindow window, vwindow picks)
{
	return vqtbl1q_u8(window, picks);
}

#endif
