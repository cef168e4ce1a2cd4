// SPDX-License-Identifier: MIT
#include "frame/sampler.h"

#include <stdlib.h>

#include <libyuv/convert.h>
#include <libyuv/convert_argb.h>
#include <libyuv/planar_functions.h>
#include <libyuv/scale.h>
#include <libyuv/scale_uv.h>

#include "base/util.h"

#define CACHE_LINE 64
/* What BT.709 with the limited range adds to blue for a U that is 100 above its centre. */
#define BT709_BLUE 211.2f

static const struct neutron_quantization to_bytes = { .scale = 1, .max = UINT8_MAX };

static bool wants_chroma(const struct sampler *s)
{
	return frame_is_yuv(s->format) && s->sampling.channels == 3;
}

/* libyuv writes blue first. With U and V exchanged and the mirrored matrix, it writes red first. */
static void choose_constants(struct sampler *s)
{
	static const struct YuvConstants *const constants[2][2][2] = {
		{ { &kYvuI601Constants, &kYuvI601Constants },
		  { &kYvuJPEGConstants, &kYuvJPEGConstants } },
		{ { &kYvuH709Constants, &kYuvH709Constants },
		  { &kYvuF709Constants, &kYuvF709Constants } },
	};
	bool has_v_first = s->format->offsets[2] < s->format->offsets[1];

	s->constants = constants[s->sampling.matrix][s->sampling.range][s->sampling.bgr];
	s->v_first = has_v_first == s->sampling.bgr;
}

/*
 * Unless it is built otherwise, libyuv caps the factor of U at 2, which takes up to 12 levels from
 * the blue of BT.709. U is amplified by whatever a probe finds missing.
 */
static void correct_blue(struct sampler *s)
{
	const uint8_t black[] = { 16, 16 }, chroma[] = { 228, 128 };
	size_t u = s->format->offsets[2] < s->format->offsets[1];
	float mean[] = { 0, 0 }, scale[] = { 1, 1 };
	uint8_t pixels[6] = { 0 };

	NV12ToRGB24Matrix(black, 0, chroma, 0, pixels, 0, &kYuvH709Constants, 2, 1);
	s->has_levels = pixels[0] < BT709_BLUE - 2;
	scale[u] = BT709_BLUE / (float)pixels[0];
	mean[u] = 128 - 128 / scale[u];
	layout_prepare_pixels(s->layout, &s->levels, 2, mean, scale, &to_bytes);
}

static void plan_levels(struct sampler *s)
{
	s->has_levels = false;
	if (!frame_is_yuv(s->format) || s->sampling.range == NEUTRON_RANGE_FULL)
		return;

	if (!wants_chroma(s)) {
		s->has_levels = true;
		layout_prepare_pixels(s->layout, &s->levels, 1, &(float){ 16 },
				      &(float){ 255.0f / 219 }, &to_bytes);
	} else if (s->sampling.matrix == NEUTRON_MATRIX_BT709) {
		correct_blue(s);
	}
}

static bool plan_first_plane(struct sampler *s, struct span pairs)
{
	const struct frame_format *format = s->format;
	struct column_source source = { .axis = s->sampling.x, .step = format->step };
	bool reversed = s->sampling.bgr && s->sampling.channels == 3 && !frame_is_yuv(format);

	if (format->family == FRAME_PACKED_422)
		s->span = (struct span){ 4 * pairs.first, 4 * pairs.bytes };
	else
		s->span = (struct span){ source.step * source.axis.first,
					 source.step * source.axis.length };

	if (format->family == FRAME_GREY)
		source.channels = s->sampling.channels;
	else
		source.channels = format->family == FRAME_RGB ? 3 : 1;
	for (size_t i = 0; i < source.channels; i++)
		source.offsets[i] =
			format->offsets[reversed ? 2 - i : i] - (ptrdiff_t)s->span.first;
	source.bytes = s->span.bytes;
	return columns_plan(&s->columns, &source);
}

/* U and V keep their order. Those of a three-plane frame are interleaved before they are picked. */
static bool plan_chroma(struct sampler *s, struct span pairs)
{
	const uint8_t *offsets = s->format->offsets;
	size_t step = s->format->family == FRAME_PACKED_422 ? 4 : 2;
	ptrdiff_t first = (ptrdiff_t)(step * pairs.first);
	struct column_source source = {
		.axis = s->sampling.x,
		.subsampled = true,
		.channels = 2,
		.step = step,
		.offsets = { MIN(offsets[1], offsets[2]) - first,
			     MAX(offsets[1], offsets[2]) - first },
		.bytes = step * pairs.bytes,
	};

	s->chroma_span = s->format->family == FRAME_THREE_PLANE_420 ?
				 pairs :
				 (struct span){ first, source.bytes };
	choose_constants(s);
	return columns_plan(&s->chroma_columns, &source);
}

static bool has_whole_rows(const struct sampler *s)
{
	struct axis x = s->sampling.x, y = s->sampling.y;
	uint32_t ratio = s->format->family == FRAME_TWO_PLANE_420 ? 2 : 1;

	if (!wants_chroma(s) || x.length != ratio * x.count || y.length != ratio * y.count ||
	    (x.first | x.count) % 2)
		return false;
	return ratio == 2 ? (y.first | y.count) % 2 == 0 : s->format->family == FRAME_PACKED_422;
}

static bool allocate_rows(struct sampler *s)
{
	uint8_t **rows[] = { &s->blended,	   &s->chroma_blended, &s->chroma_planes[0],
			     &s->chroma_planes[1], &s->picked,	       &s->chroma_picked,
			     &s->corrected,	   &s->wide_pixels };
	size_t longest = MAX(s->span.bytes + 2, 4 * (size_t)s->sampling.x.count);
	size_t size = align_up(longest, CACHE_LINE);

	free(s->memory);
	s->memory = aligned_alloc(CACHE_LINE, ARRAY_SIZE(rows) * size);
	if (!s->memory)
		return false;
	memset(s->memory, 0, ARRAY_SIZE(rows) * size);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		*rows[i] = s->memory + i * size;
	return true;
}

bool sampler_begin(struct sampler *s, const struct neutron_frame *frame,
		   const struct frame_format *format, const struct sampling *sampling)
{
	struct span pairs = { sampling->x.first / 2,
			      (sampling->x.first + sampling->x.length + 1) / 2 -
				      sampling->x.first / 2 };

	s->frame = frame;
	s->chroma = NULL;
	if (!memcmp(&s->sampling, sampling, sizeof(*sampling)))
		return true;

	s->sampling = *sampling;
	s->format = format;
	s->has_whole_rows = has_whole_rows(s);
	plan_levels(s);
	if (plan_first_plane(s, pairs) && (!wants_chroma(s) || plan_chroma(s, pairs)) &&
	    allocate_rows(s))
		return true;
	s->sampling = (struct sampling){ 0 };
	return false;
}

/* A short row is copied, since a window would read past its end. */
static const uint8_t *blend_rows(const struct neutron_plane *plane, struct span span,
				 struct tap tap, uint8_t *buffer)
{
	const uint8_t *row = (const uint8_t *)plane->data + tap.index * plane->stride + span.first;

	if (!tap.weight && span.bytes >= WINDOW_BYTES)
		return row;
	InterpolatePlane(row, 0, tap.weight ? row + plane->stride : row, 0, buffer, 0,
			 (int)span.bytes, 1, (int)tap.weight);
	return buffer;
}

static const uint8_t *blend_chroma(struct sampler *s, struct tap tap)
{
	const struct neutron_plane *planes = s->frame->planes;

	if (s->format->family == FRAME_TWO_PLANE_420)
		return blend_rows(&planes[1], s->chroma_span, tap, s->chroma_blended);

	MergeUVPlane(blend_rows(&planes[1], s->chroma_span, tap, s->chroma_planes[0]), 0,
		     blend_rows(&planes[2], s->chroma_span, tap, s->chroma_planes[1]), 0,
		     s->chroma_blended, 0, (int)s->chroma_span.bytes, 1);
	return s->chroma_blended;
}

static void correct_chroma(struct sampler *s, const uint8_t *row)
{
	if (s->has_levels)
		layout_map_pixels(s->layout, &s->levels, s->corrected, row,
				  (s->sampling.x.count + 1) / 2);
	s->chroma = s->has_levels ? s->corrected : row;
}

static void pick_chroma(struct sampler *s, struct tap tap, const uint8_t *first_plane)
{
	const uint8_t *row = first_plane;

	if (s->format->family != FRAME_PACKED_422) {
		/* The luma rows 2n and 2n + 1 share chroma row n, and need no blend of it. */
		tap = (struct tap){ tap.index / 2, tap.index % 2 ? tap.weight : 0 };
		if (s->chroma && tap.index == s->chroma_tap.index &&
		    tap.weight == s->chroma_tap.weight)
			return;
		s->chroma_tap = tap;
		row = blend_chroma(s, tap);
	}

	correct_chroma(s, columns_pick(s->simd, &s->chroma_columns, s->chroma_picked, row));
}

/* Rows that libyuv has vector code to unpack or to halve. They are quicker than picked ones. */
static const uint8_t *whole_row(struct sampler *s, uint32_t y, struct tap tap)
{
	const struct neutron_plane *planes = s->frame->planes;
	const uint8_t *row = (const uint8_t *)planes[0].data + tap.index * planes[0].stride;
	int width = (int)s->sampling.x.count;

	if (s->format->family == FRAME_PACKED_422) {
		uint8_t *halves[] = { s->picked, s->chroma_picked };
		size_t luma = s->format->offsets[0];

		/* Every other byte is luma, and the rest are a row of NV12's chroma. */
		SplitUVPlane(row + s->span.first, 0, halves[luma], 0, halves[!luma], 0, width, 1);
	} else {
		if (y % 2)
			return s->picked + width;
		ScalePlane(row + s->span.first, (int)planes[0].stride, 2 * width, 4, s->picked,
			   width, width, 2, kFilterBox);
		row = (const uint8_t *)planes[1].data + tap.index / 2 * planes[1].stride;
		UVScale(row + s->chroma_span.first, (int)planes[1].stride, width, 2,
			s->chroma_picked, width, width / 2, 1, kFilterBox);
	}
	correct_chroma(s, s->chroma_picked);
	return s->picked;
}

static const uint8_t *picked_row(struct sampler *s, struct tap tap)
{
	const uint8_t *row = blend_rows(&s->frame->planes[0], s->span, tap, s->blended);

	if (wants_chroma(s))
		pick_chroma(s, tap, row);
	return columns_pick(s->simd, &s->columns, s->picked, row);
}

bool sampler_can_add(const struct sampler *s)
{
	return wants_chroma(s) && s->simd->pack_pixels;
}

static void convert_colours(struct sampler *s, uint8_t *dst, const uint8_t *luma, uint8_t addend)
{
	int width = (int)s->sampling.x.count;

	if (!s->simd->pack_pixels) {
		(s->v_first ? NV21ToRGB24Matrix : NV12ToRGB24Matrix)(luma, 0, s->chroma, 0, dst, 0,
								     s->constants, width, 1);
		return;
	}
	(s->v_first ? NV21ToARGBMatrix : NV12ToARGBMatrix)(luma, 0, s->chroma, 0, s->wide_pixels, 0,
							   s->constants, width, 1);
	s->simd->pack_pixels(dst, s->wide_pixels, width, addend);
}

const uint8_t *sampler_row(struct sampler *s, uint32_t y, uint8_t *buffer, uint8_t addend)
{
	struct tap tap = axis_tap(s->sampling.y, y);
	const uint8_t *picked = s->has_whole_rows ? whole_row(s, y, tap) : picked_row(s, tap);
	int width = (int)s->sampling.x.count;

	if (wants_chroma(s))
		convert_colours(s, buffer, picked, addend);
	else if (s->has_levels)
		layout_map_pixels(s->layout, &s->levels, buffer, picked, width);
	else if (s->format->family == FRAME_RGB && s->sampling.channels == 1)
		RAWToJ400(picked, 0, buffer, 0, width, 1);
	else
		return picked;
	return buffer;
}

void sampler_free(struct sampler *s)
{
	columns_free(&s->columns);
	columns_free(&s->chroma_columns);
	free(s->memory);
}
