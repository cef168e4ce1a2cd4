/* SPDX-License-Identifier: MIT */
/*
 * Scaling a row while picking its components out of whatever lies between them. libyuv cannot scale
 * YUYV, and it filters the columns of other formats one or two at a time.
 */
#ifndef FRAME_COLUMNS_H
#define FRAME_COLUMNS_H

#include <stdbool.h>

#include "frame/simd.h"

/* @length source pixels from @first become @count pixels. */
struct axis {
	uint32_t first, length, count;
};

/* A point @weight 256ths of the way from the centre of pixel @index to that of the next. */
struct tap {
	uint32_t index, weight;
};

/* Pixel centres are matched, as in OpenCV's linear interpolation. */
struct tap axis_tap(struct axis axis, uint32_t pixel);

struct column_source {
	struct axis axis;
	/* A sample stands for two pixels, both in the source and in the result. */
	bool subsampled;
	size_t channels, step;
	/* Of each channel of pixel 0, from the start of the row that is passed: at most 0 if cropped. */
	ptrdiff_t offsets[3];
	/* That row's length. A row shorter than a window must be padded to one. */
	size_t bytes;
};

struct columns {
	/* The source row is the result already. */
	bool unchanged;
	struct column_plan plan;
};

/* False if memory is short. Free a zeroed @columns either way. */
bool columns_plan(struct columns *columns, const struct column_source *source);
void columns_free(struct columns *columns);

/* Gives @src or @buffer, which must hold the result rounded up to STEP_BYTES. */
static inline const uint8_t *columns_pick(const struct frame_simd *simd,
					  const struct columns *columns, uint8_t *buffer,
					  const uint8_t *src)
{
	if (columns->unchanged)
		return src;
	simd->pick_columns(buffer, src, &columns->plan);
	return buffer;
}

#endif
