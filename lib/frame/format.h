/* SPDX-License-Identifier: MIT */
/* Where each pixel format keeps its components. */
#ifndef FRAME_FORMAT_H
#define FRAME_FORMAT_H

#include <neutron/frame.h>

enum frame_family {
	FRAME_RGB,
	FRAME_GREY,
	FRAME_PACKED_422, /* one plane, in which two pixels share their U and V */
	FRAME_TWO_PLANE_420,
	FRAME_THREE_PLANE_420,
};

struct frame_format {
	const char *name;
	/* The other code is that with alpha in place of X, or else V4L2's where it differs. */
	uint32_t fourcc, other_fourcc;
	enum frame_family family;
	/* Bytes from one pixel to the next in the first plane. */
	uint8_t step;
	/* Of R, G and B, or of Y, U and V. With three planes, 0 is the second and 1 the third. */
	uint8_t offsets[3];
};

static inline bool frame_is_yuv(const struct frame_format *format)
{
	return format->family >= FRAME_PACKED_422;
}

/* Copy an application's frame, and check that all its rows can be read. An empty crop is filled. */
int frame_check(struct neutron_frame *frame, const struct frame_format **format,
		const struct neutron_frame *theirs, struct neutron_error *error);

#endif
