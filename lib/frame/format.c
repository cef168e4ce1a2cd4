// SPDX-License-Identifier: MIT
#include "frame/format.h"

#include <strings.h>

#include "base/error.h"
#include "base/options.h"
#include "base/util.h"

#define NAMES "nv12, nv21, i420, yv12, yuyv, uyvy, rgb, bgr, rgbx, bgrx, xrgb, xbgr and grey"
#define MAX_STRIDE ((size_t)4 * 4 * NEUTRON_FRAME_MAX_SIDE)

/* clang-format off */
static const struct frame_format formats[] = {
	{ "nv12", NEUTRON_FORMAT_NV12, 0, FRAME_TWO_PLANE_420, 1, { 0, 0, 1 } },
	{ "nv21", NEUTRON_FORMAT_NV21, 0, FRAME_TWO_PLANE_420, 1, { 0, 1, 0 } },
	{ "i420", NEUTRON_FORMAT_I420, 0, FRAME_THREE_PLANE_420, 1, { 0, 0, 1 } },
	{ "yv12", NEUTRON_FORMAT_YV12, 0, FRAME_THREE_PLANE_420, 1, { 0, 1, 0 } },
	{ "yuyv", NEUTRON_FORMAT_YUYV, 0, FRAME_PACKED_422, 2, { 0, 1, 3 } },
	{ "uyvy", NEUTRON_FORMAT_UYVY, 0, FRAME_PACKED_422, 2, { 1, 0, 2 } },
	{ "rgb", NEUTRON_FORMAT_RGB, NEUTRON_FOURCC('R', 'G', 'B', '3'), FRAME_RGB, 3, { 0, 1, 2 } },
	{ "bgr", NEUTRON_FORMAT_BGR, NEUTRON_FOURCC('B', 'G', 'R', '3'), FRAME_RGB, 3, { 2, 1, 0 } },
	{ "rgbx", NEUTRON_FORMAT_RGBX, NEUTRON_FOURCC('A', 'B', '2', '4'), FRAME_RGB, 4, { 0, 1, 2 } },
	{ "bgrx", NEUTRON_FORMAT_BGRX, NEUTRON_FOURCC('A', 'R', '2', '4'), FRAME_RGB, 4, { 2, 1, 0 } },
	{ "xrgb", NEUTRON_FORMAT_XRGB, NEUTRON_FOURCC('B', 'A', '2', '4'), FRAME_RGB, 4, { 1, 2, 3 } },
	{ "xbgr", NEUTRON_FORMAT_XBGR, NEUTRON_FOURCC('R', 'A', '2', '4'), FRAME_RGB, 4, { 3, 2, 1 } },
	{ "grey", NEUTRON_FORMAT_GREY, NEUTRON_FOURCC('G', 'R', 'E', 'Y'), FRAME_GREY, 1, { 0, 0, 0 } },
};
/* clang-format on */

/* As FFmpeg and GStreamer call them. */
static const char *const synonyms[][2] = {
	{ "yuv420p", "i420" }, { "yuy2", "yuyv" },  { "yuyv422", "yuyv" }, { "uyvy422", "uyvy" },
	{ "rgb24", "rgb" },    { "bgr24", "bgr" },  { "rgba", "rgbx" },	   { "bgra", "bgrx" },
	{ "argb", "xrgb" },    { "abgr", "xbgr" },  { "rgb0", "rgbx" },	   { "bgr0", "bgrx" },
	{ "gray", "grey" },    { "gray8", "grey" }, { "yu12", "i420" },	   { "rgb3", "rgb" },
	{ "bgr3", "bgr" },
};

int neutron_format_from_name(uint32_t *format, const char *name, struct neutron_error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (!strcasecmp(name, synonyms[i][0]))
			name = synonyms[i][1];
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcasecmp(name, formats[i].name)) {
			*format = formats[i].fourcc;
			return 0;
		}
	}
	return failure(error, -EINVAL, "'%s' is no pixel format; there are " NAMES, name);
}

static int find_format(const struct frame_format **format, uint32_t fourcc,
		       struct neutron_error *error)
{
	for (size_t i = 0; fourcc && i < ARRAY_SIZE(formats); i++) {
		*format = &formats[i];
		if (fourcc == formats[i].fourcc || fourcc == formats[i].other_fourcc)
			return 0;
	}
	return failure(error, -EINVAL,
		       "the frame's format 0x%08x ('%.4s') is not the DRM code of one of " NAMES,
		       fourcc, (const char *)&fourcc);
}

static size_t halve(size_t size)
{
	return (size + 1) / 2;
}

static size_t plane_count(const struct frame_format *format)
{
	if (format->family == FRAME_THREE_PLANE_420)
		return 3;
	return format->family == FRAME_TWO_PLANE_420 ? 2 : 1;
}

static size_t row_bytes(const struct frame_format *format, size_t plane, size_t width)
{
	if (format->family == FRAME_PACKED_422)
		return 4 * halve(width);
	if (!plane)
		return format->step * width;
	return format->family == FRAME_TWO_PLANE_420 ? 2 * halve(width) : halve(width);
}

static size_t row_count(size_t plane, size_t height)
{
	return plane ? halve(height) : height;
}

static int check_header(struct neutron_frame *frame, const struct frame_format **format,
			const struct neutron_frame *theirs, struct neutron_error *error)
{
	int ret = options_copy(frame, sizeof(*frame), SIZE_THROUGH(struct neutron_frame, planes),
			       theirs, error);

	if (ret)
		return ret;
	if (!frame->width || frame->width > NEUTRON_FRAME_MAX_SIDE || !frame->height ||
	    frame->height > NEUTRON_FRAME_MAX_SIDE)
		return failure(error, -EINVAL,
			       "the frame is %ux%u, but each side must have 1 to %d pixels",
			       frame->width, frame->height, NEUTRON_FRAME_MAX_SIDE);
	return find_format(format, frame->format, error);
}

static int check_stride(const struct neutron_frame *frame, const struct frame_format *format,
			size_t plane, struct neutron_error *error)
{
	size_t stride = frame->planes[plane].stride, least = row_bytes(format, plane, frame->width);

	if (stride < least || stride > MAX_STRIDE)
		return failure(
			error, -EINVAL,
			"wrong stride: plane %zu has one of %zu bytes, but for %u pixels of %s it must be from %zu to %zu",
			plane, stride, frame->width, format->name, least, MAX_STRIDE);
	return 0;
}

/* Gives each plane its stride and its size, as they would be in one buffer. */
static int pack_planes(struct neutron_frame *frame, const struct frame_format **format,
		       const struct neutron_frame *theirs, size_t stride, size_t *bytes,
		       struct neutron_error *error)
{
	int ret = check_header(frame, format, theirs, error);
	uint64_t total = 0;

	if (ret)
		return ret;
	memset(frame->planes, 0, sizeof(frame->planes));
	frame->planes[0].stride = stride ?: row_bytes(*format, 0, frame->width);
	ret = check_stride(frame, *format, 0, error);
	if (ret)
		return ret;

	for (size_t i = 0; i < plane_count(*format); i++) {
		struct neutron_plane *plane = &frame->planes[i];

		if (i)
			plane->stride = MAX(plane_count(*format) == 3 ? halve(stride) : stride,
					    row_bytes(*format, i, frame->width));
		plane->bytes = plane->stride * row_count(i, frame->height);
		total += (uint64_t)plane->stride * row_count(i, frame->height);
	}
	*bytes = total;
	return *bytes == total ? 0 : failure(error, -EINVAL, "the frame does not fit in memory");
}

int neutron_frame_get_bytes(const struct neutron_frame *frame, size_t stride, size_t *bytes,
			    struct neutron_error *error)
{
	const struct frame_format *format;
	struct neutron_frame packed;

	return pack_planes(&packed, &format, frame, stride, bytes, error);
}

int neutron_frame_set_buffer(struct neutron_frame *frame, const void *data, size_t bytes,
			     size_t stride, struct neutron_error *error)
{
	const struct frame_format *format;
	struct neutron_frame packed;
	size_t wanted;
	int ret = pack_planes(&packed, &format, frame, stride, &wanted, error);

	if (ret)
		return ret;
	if (bytes != wanted)
		return failure(
			error, -EINVAL,
			"wrong size: there are %zu bytes, but a %ux%u frame of %s with a stride of %zu takes %zu",
			bytes, packed.width, packed.height, format->name, packed.planes[0].stride,
			wanted);

	for (size_t i = 0, offset = 0; data && i < plane_count(format); i++) {
		packed.planes[i].data = (const uint8_t *)data + offset;
		offset += packed.planes[i].bytes;
	}
	memcpy(frame->planes, packed.planes, sizeof(packed.planes));
	return 0;
}

static int check_plane(const struct neutron_frame *frame, const struct frame_format *format,
		       size_t index, struct neutron_error *error)
{
	const struct neutron_plane *plane = &frame->planes[index];
	size_t rows = row_count(index, frame->height);
	uint64_t least =
		(uint64_t)(rows - 1) * plane->stride + row_bytes(format, index, frame->width);
	int ret;

	if (!plane->data)
		return failure(error, -EINVAL, "plane %zu of the %s frame has no data", index,
			       format->name);
	ret = check_stride(frame, format, index, error);
	if (!ret && plane->bytes < least)
		return failure(
			error, -EINVAL,
			"wrong size: plane %zu has %zu bytes, but %zu rows with a stride of %zu take %llu",
			index, plane->bytes, rows, plane->stride, (unsigned long long)least);
	return ret;
}

static int check_crop(struct neutron_frame *frame, struct neutron_error *error)
{
	struct neutron_rectangle *crop = &frame->crop;

	if (!crop->x && !crop->y && !crop->width && !crop->height)
		*crop = (struct neutron_rectangle){ 0, 0, frame->width, frame->height };
	if (!crop->width || (uint64_t)crop->x + crop->width > frame->width || !crop->height ||
	    (uint64_t)crop->y + crop->height > frame->height)
		return failure(error, -EINVAL,
			       "the crop of %ux%u at %u,%u is empty or leaves the frame of %ux%u",
			       crop->width, crop->height, crop->x, crop->y, frame->width,
			       frame->height);
	return 0;
}

int frame_check(struct neutron_frame *frame, const struct frame_format **format,
		const struct neutron_frame *theirs, struct neutron_error *error)
{
	int ret = check_header(frame, format, theirs, error);

	if (ret)
		return ret;
	if ((unsigned int)frame->matrix > NEUTRON_MATRIX_BT709 ||
	    (unsigned int)frame->range > NEUTRON_RANGE_FULL)
		return failure(error, -EINVAL,
			       "the frame's colour matrix %d or range %d is unknown", frame->matrix,
			       frame->range);
	for (size_t i = 0; !ret && i < plane_count(*format); i++)
		ret = check_plane(frame, *format, i, error);
	return ret ?: check_crop(frame, error);
}
