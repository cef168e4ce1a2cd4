/* SPDX-License-Identifier: MIT */
/* Transposing one small tile in registers. */
#ifndef LAYOUT_TILES_H
#define LAYOUT_TILES_H

#include "base/util.h"
#include "layout/vector.h"

/* The short side of a tile has @count elements of @size bytes; the long side fills a vector. */
struct tile {
	uint8_t *dst;
	const uint8_t *src;
	size_t dst_stride;
	size_t src_stride;
	size_t count;
	size_t size;
};

/*
 * Zipping the first half of the vectors with the second rotates the bits of each element's index
 * left by one. So log2(@rows) rounds transpose a matrix of that many rows.
 */
VECTOR_INLINE void zip_rounds(vector *v, size_t count, size_t size, size_t rows)
{
	UNROLLED
	for (int round = 0; round < __builtin_ctzl(rows); round++) {
		vector zipped[LANE_BYTES];

		UNROLLED
		for (size_t i = 0; i < count / 2; i++)
			vector_zip(&zipped[2 * i], v[i], v[i + count / 2], size);
		UNROLLED
		for (size_t i = 0; i < count; i++)
			v[i] = zipped[i];
	}
}

/*
 * A lane of a tile's short side holds whole pieces of @piece bytes, which lie @stride apart in
 * memory. The next lane's begin @lane_stride further on.
 */
VECTOR_INLINE vector gather_pieces(const uint8_t *src, size_t piece, size_t stride,
				   size_t lane_stride)
{
	uint8_t bytes[VECTOR_BYTES];

	if (piece == LANE_BYTES)
		return vector_load_lanes(src, lane_stride);

	UNROLLED
	for (size_t at = 0; at < VECTOR_BYTES; at += piece)
		memcpy(bytes + at,
		       src + at / LANE_BYTES * lane_stride + at % LANE_BYTES / piece * stride,
		       piece);
	return vector_load(bytes);
}

VECTOR_INLINE void scatter_pieces(uint8_t *dst, size_t piece, size_t stride, size_t lane_stride,
				  vector v)
{
	uint8_t bytes[VECTOR_BYTES];

	if (piece == LANE_BYTES) {
		vector_store_lanes(dst, lane_stride, v);
		return;
	}

	vector_store(bytes, v);
	UNROLLED
	for (size_t at = 0; at < VECTOR_BYTES; at += piece)
		memcpy(dst + at / LANE_BYTES * lane_stride + at % LANE_BYTES / piece * stride,
		       bytes + at, piece);
}

/* The source has count rows, a power of two that fits a lane. */
VECTOR_INLINE void transpose_wide_tile(struct tile t)
{
	size_t per_lane = LANE_BYTES / t.size;
	vector v[LANE_BYTES];

	UNROLLED
	for (size_t i = 0; i < t.count; i++)
		v[i] = vector_load(t.src + i * t.src_stride);
	zip_rounds(v, t.count, t.size, t.count);
	UNROLLED
	for (size_t i = 0; i < t.count; i++)
		scatter_pieces(t.dst + i * per_lane / t.count * t.dst_stride, t.count * t.size,
			       t.dst_stride, per_lane * t.dst_stride, v[i]);
}

/* The source has count columns, a power of two that fits a lane. */
VECTOR_INLINE void transpose_tall_tile(struct tile t)
{
	size_t per_lane = LANE_BYTES / t.size;
	vector v[LANE_BYTES];

	UNROLLED
	for (size_t i = 0; i < t.count; i++)
		v[i] = gather_pieces(t.src + i * per_lane / t.count * t.src_stride,
				     t.count * t.size, t.src_stride, per_lane * t.src_stride);
	zip_rounds(v, t.count, t.size, per_lane);
	UNROLLED
	for (size_t i = 0; i < t.count; i++)
		vector_store(t.dst + i * t.dst_stride, v[i]);
}

#endif
