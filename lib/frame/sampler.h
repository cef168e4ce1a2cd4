/* SPDX-License-Identifier: MIT */
/*
 * A frame as rows of 8-bit grey or colour pixels, at the size that the model wants. A row goes
 * through every stage while it is in the first-level cache, and source rows that no result row
 * needs are never read.
 */
#ifndef FRAME_SAMPLER_H
#define FRAME_SAMPLER_H

#include "frame/columns.h"
#include "frame/format.h"
#include "layout/pixels.h"

/* Everything but the frame's memory. It has no padding, so memcmp() compares it. */
struct sampling {
	uint32_t format;
	enum neutron_color_matrix matrix;
	enum neutron_color_range range;
	struct axis x, y;
	uint32_t channels, bgr;
};

/* The bytes of each row of a plane that lie under the crop. */
struct span {
	size_t first, bytes;
};

struct sampler {
	const struct frame_simd *simd;
	const struct layout_simd *layout;

	struct sampling sampling;
	const struct frame_format *format;
	struct span span, chroma_span;
	struct columns columns, chroma_columns;
	/* A correction of the luma for a grey model, or of the chroma for a colour one. */
	bool has_levels;
	struct layout_pixel_map levels;
	const struct YuvConstants *constants;
	bool v_first, has_whole_rows;

	uint8_t *memory;
	uint8_t *blended, *chroma_blended, *chroma_planes[2], *picked, *chroma_picked, *corrected;
	uint8_t *wide_pixels;

	const struct neutron_frame *frame;
	/* Neighbouring rows often have the same chroma. */
	struct tap chroma_tap;
	const uint8_t *chroma;
};

/* Plans anew only if @sampling has changed. False if memory is short. */
bool sampler_begin(struct sampler *sampler, const struct neutron_frame *frame,
		   const struct frame_format *format, const struct sampling *sampling);

/* Whether sampler_row() can add to the pixels at no cost, and always writes them to its buffer. */
bool sampler_can_add(const struct sampler *sampler);

/*
 * Gives row @y, either in @buffer, which must hold exactly one row, or somewhere else. Rows must be
 * asked for in order. @addend must be 0 unless sampler_can_add().
 */
const uint8_t *sampler_row(struct sampler *sampler, uint32_t y, uint8_t *buffer, uint8_t addend);

void sampler_free(struct sampler *sampler);

#endif
