/* SPDX-License-Identifier: MIT */
/* Interleaving and splitting one vector from each of 2, 3 or 4 channels, with no gaps. */
#ifndef LAYOUT_CHANNELS_H
#define LAYOUT_CHANNELS_H

#include <stdbool.h>

#include "layout/tiles.h"

#define MAX_PACKED_CHANNELS 4

#if defined(__x86_64__)

/*
 * Element p of channel c is element 3p + c of the interleaved stream. As 3 and a lane's length
 * share no factor, each channel's elements land in different slots of their lanes: one shuffle puts
 * them all in place, and blends pick the channel that owns each slot of each of the three lanes.
 */
VECTOR_INLINE vector slot_shuffle(size_t channel, size_t size, bool to_slots)
{
	uint8_t bytes[LANE_BYTES];

	UNROLLED
	for (size_t at = 0; at < LANE_BYTES; at++) {
		size_t slot = ((3 * (at / size) + channel) * size + at % size) % LANE_BYTES;

		bytes[to_slots ? slot : at] = (uint8_t)(to_slots ? at : slot);
	}
	return vector_load_lanes(bytes, 0);
}

VECTOR_INLINE vector slots_owned(size_t channel, size_t lane, size_t size)
{
	uint8_t bytes[LANE_BYTES];

	UNROLLED
	for (size_t at = 0; at < LANE_BYTES; at++)
		bytes[at] = (lane * LANE_BYTES + at) / size % 3 == channel ? 0xff : 0;
	return vector_load_lanes(bytes, 0);
}

VECTOR_INLINE void interleave_three(vector *v, size_t size)
{
	vector placed[3];

	UNROLLED
	for (size_t channel = 0; channel < 3; channel++)
		placed[channel] =
			_mm256_shuffle_epi8(v[channel], slot_shuffle(channel, size, true));
	UNROLLED
	for (size_t lane = 0; lane < 3; lane++) {
		v[lane] = _mm256_blendv_epi8(placed[0], placed[1], slots_owned(1, lane, size));
		v[lane] = _mm256_blendv_epi8(v[lane], placed[2], slots_owned(2, lane, size));
	}
}

VECTOR_INLINE void split_three(vector *v, size_t size)
{
	vector placed[3];

	UNROLLED
	for (size_t c = 0; c < 3; c++) {
		placed[c] = _mm256_blendv_epi8(v[0], v[1], slots_owned(c, 1, size));
		placed[c] = _mm256_blendv_epi8(placed[c], v[2], slots_owned(c, 2, size));
	}
	UNROLLED
	for (size_t c = 0; c < 3; c++)
		v[c] = _mm256_shuffle_epi8(placed[c], slot_shuffle(c, size, false));
}

VECTOR_INLINE void store_interleaved(uint8_t *dst, vector *v, size_t channels, size_t size)
{
	if (channels == 3) {
		interleave_three(v, size);
		vector_store(dst, _mm256_permute2x128_si256(v[0], v[1], 0x20));
		vector_store(dst + VECTOR_BYTES, _mm256_blend_epi32(v[2], v[0], 0xf0));
		vector_store(dst + 2 * VECTOR_BYTES, _mm256_permute2x128_si256(v[1], v[2], 0x31));
		return;
	}

	zip_rounds(v, channels, size, channels);
	UNROLLED
	for (size_t i = 0; i < channels; i++)
		vector_store_lanes(dst + i * LANE_BYTES, channels * LANE_BYTES, v[i]);
}

VECTOR_INLINE void load_split(vector *v, const uint8_t *src, size_t channels, size_t size)
{
	UNROLLED
	for (size_t i = 0; i < channels; i++)
		v[i] = vector_load_lanes(src + i * LANE_BYTES, channels * LANE_BYTES);
	if (channels == 3)
		split_three(v, size);
	else
		zip_rounds(v, channels, size, LANE_BYTES / size);
}

#elif defined(__aarch64__)

/* NEON has a structure load and store for each case. */
#define STORE_STRUCTURES(n, bits, lanes)                             \
	if (channels == (n) && size * 8 == (bits)) {                 \
		uint##bits##x##lanes##x##n##_t all;                  \
                                                                     \
		UNROLLED                                             \
		for (size_t i = 0; i < (n); i++)                     \
			all.val[i] = (uint##bits##x##lanes##_t)v[i]; \
		vst##n##q_u##bits((void *)dst, all);                 \
	}

#define LOAD_STRUCTURES(n, bits, lanes)                                                    \
	if (channels == (n) && size * 8 == (bits)) {                                       \
		uint##bits##x##lanes##x##n##_t all = vld##n##q_u##bits((const void *)src); \
                                                                                           \
		UNROLLED                                                                   \
		for (size_t i = 0; i < (n); i++)                                           \
			v[i] = (vector)all.val[i];                                         \
	}

#define FOR_EACH_SIZE(action, n)  \
	do {                      \
		action(n, 8, 16); \
		action(n, 16, 8); \
		action(n, 32, 4); \
		action(n, 64, 2); \
	} while (0)

VECTOR_INLINE void store_interleaved(uint8_t *dst, vector *v, size_t channels, size_t size)
{
	FOR_EACH_SIZE(STORE_STRUCTURES, 2);
	FOR_EACH_SIZE(STORE_STRUCTURES, 3);
	FOR_EACH_SIZE(STORE_STRUCTURES, 4);
}

VECTOR_INLINE void load_split(vector *v, const uint8_t *src, size_t channels, size_t size)
{
	FOR_EACH_SIZE(LOAD_STRUCTURES, 2);
	FOR_EACH_SIZE(LOAD_STRUCTURES, 3);
	FOR_EACH_SIZE(LOAD_STRUCTURES, 4);
}

#endif

VECTOR_INLINE void interleave_tile(struct tile t)
{
	vector v[MAX_PACKED_CHANNELS];

	UNROLLED
	for (size_t i = 0; i < t.count; i++)
		v[i] = vector_load(t.src + i * t.src_stride);
	store_interleaved(t.dst, v, t.count, t.size);
}

VECTOR_INLINE void split_tile(struct tile t)
{
	vector v[MAX_PACKED_CHANNELS];

	load_split(v, t.src, t.count, t.size);
	UNROLLED
	for (size_t i = 0; i < t.count; i++)
		vector_store(t.dst + i * t.dst_stride, v[i]);
}

#endif
