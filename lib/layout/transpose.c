// SPDX-License-Identifier: MIT
/* Covering a matrix with vector tiles, in an order that suits the cache. */
#include "layout/simd.h"

#if defined(__x86_64__) || defined(__aarch64__)

#include "layout/channels.h"

/* A band takes whole cache lines from every plane and fills a contiguous part of the other side. */
#define BAND_BYTES 128

/*
 * Where the tile at @position starts. The last one is moved back to overlap its neighbour, which
 * costs less than a scalar edge and touches nothing outside the matrix.
 */
static inline size_t tile_start(size_t position, size_t tile_length, size_t length)
{
	return MIN(position, length - tile_length);
}

static inline struct tile tile_at(struct layout_transposition t, size_t row, size_t column,
				  size_t count)
{
	return (struct tile){
		.dst = t.dst + column * t.dst_stride + row * t.element_size,
		.src = t.src + row * t.src_stride + column * t.element_size,
		.dst_stride = t.dst_stride,
		.src_stride = t.src_stride,
		.count = count,
		.size = t.element_size,
	};
}

VECTOR_INLINE void interleave_channels(struct layout_transposition t, size_t channels)
{
	size_t step = VECTOR_BYTES / t.element_size;

	t.dst_stride = channels * t.element_size;
	for (size_t column = 0; column + step < t.columns; column += step)
		interleave_tile(tile_at(t, 0, column, channels));
	interleave_tile(tile_at(t, 0, t.columns - step, channels));
}

VECTOR_INLINE void split_channels(struct layout_transposition t, size_t channels)
{
	size_t step = VECTOR_BYTES / t.element_size;

	t.src_stride = channels * t.element_size;
	for (size_t row = 0; row + step < t.rows; row += step)
		split_tile(tile_at(t, row, 0, channels));
	split_tile(tile_at(t, t.rows - step, 0, channels));
}

/* A wide tile is a vector long along the columns and @count across; a tall one, along the rows. */
VECTOR_INLINE void cover_with_tiles(struct layout_transposition t, size_t count, bool wide)
{
	size_t length = wide ? t.columns : t.rows, breadth = wide ? t.rows : t.columns;
	size_t step = VECTOR_BYTES / t.element_size;
	size_t band = BAND_BYTES / t.element_size;

	for (size_t first = 0; first < length; first += band) {
		size_t end = MIN(first + band, length);

		for (size_t position = 0; position < breadth; position += count) {
			size_t across = tile_start(position, count, breadth);

			for (size_t next = first; next < end; next += step) {
				size_t along = tile_start(next, step, length);

				if (wide)
					transpose_wide_tile(tile_at(t, across, along, count));
				else
					transpose_tall_tile(tile_at(t, along, across, count));
			}
		}
	}
}

VECTOR_INLINE bool try_packed_channels(struct layout_transposition t, size_t channels)
{
	size_t size = t.element_size;

	if (t.rows == channels && t.dst_stride == channels * size &&
	    t.columns * size >= VECTOR_BYTES)
		interleave_channels(t, channels);
	else if (t.columns == channels && t.src_stride == channels * size &&
		 t.rows * size >= VECTOR_BYTES)
		split_channels(t, channels);
	else
		return false;
	return true;
}

VECTOR_INLINE bool try_tiles(struct layout_transposition t, size_t count)
{
	size_t size = t.element_size;

	if (count * size > LANE_BYTES || MIN(t.rows, t.columns) < count ||
	    MAX(t.rows, t.columns) * size < VECTOR_BYTES)
		return false;

	if (t.rows <= t.columns)
		cover_with_tiles(t, count, true);
	else
		cover_with_tiles(t, count, false);
	return true;
}

VECTOR_INLINE void transpose_elements(const struct layout_transposition *transposition, size_t size)
{
	struct layout_transposition t = *transposition;

	t.element_size = size;
	if (try_packed_channels(t, 2) || try_packed_channels(t, 3) || try_packed_channels(t, 4))
		return;
	if (try_tiles(t, 16) || try_tiles(t, 8) || try_tiles(t, 4) || try_tiles(t, 2))
		return;
	layout_scalar.transpose(transposition);
}

VECTOR_TARGET void layout_vector_transpose(const struct layout_transposition *t)
{
	if (t->element_size == 1)
		transpose_elements(t, 1);
	else if (t->element_size == 2)
		transpose_elements(t, 2);
	else if (t->element_size == 4)
		transpose_elements(t, 4);
	else
		transpose_elements(t, 8);
}

#endif
