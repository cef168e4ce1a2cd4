/* SPDX-License-Identifier: MIT */
/* The options that say how pictures and frames become tensors. */
#ifndef NEUTRONCTL_INPUTS_OPTIONS_H
#define NEUTRONCTL_INPUTS_OPTIONS_H

#include <limits.h>

#include <neutron/frame.h>

#include "neutronctl/command.h"

struct image_options {
	const char *mean, *std, *resize;
	bool bgr, signed_pixels;
	const char *frame, *crop;
	unsigned int stride, matrix, range;
};

extern const char *const matrix_names[], *const range_names[];

/* clang-format off */
#define IMAGE_OPTIONS(options) \
	{ "mean", 0, "M[,M,M]", "an image's real values are (pixel - M) / S", \
	  .text = &(options)->mean }, \
	{ "std", 0, "S[,S,S]", "see --mean; both are in pixel units, 0 to 255", \
	  .text = &(options)->std }, \
	{ "resize", 0, "HOW", "fit an image to the model: stretch, crop about the centre, or " \
	  "letterbox", .text = &(options)->resize }, \
	{ "bgr", 0, NULL, "the model takes blue first", .flag = &(options)->bgr }, \
	{ "signed-pixels", 0, NULL, "the image's bytes are int8: 128 is black and 127 is white", \
	  .flag = &(options)->signed_pixels }

#define FRAME_OPTIONS(options) \
	{ "frame", 0, "FORMAT:WxH", "the input is a raw frame, such as nv12:1280x720 or " \
	  "yuyv:640x480", .text = &(options)->frame }, \
	{ "stride", 0, "BYTES", "from one row of the frame to the next (default: no padding)", \
	  .number = &(options)->stride, .min = 1, .max = INT_MAX }, \
	{ "crop", 0, "WxH+X+Y", "use only this part of the frame", .text = &(options)->crop }, \
	{ "matrix", 0, "NAME", "the frame's colours (default: bt601)", \
	  .number = &(options)->matrix, .choices = matrix_names }, \
	{ "range", 0, "NAME", "the frame's levels (default: limited)", \
	  .number = &(options)->range, .choices = range_names }
/* clang-format on */

struct input_settings {
	struct neutron_frame_options values;
	bool normalize, resize, signed_pixels;
	bool keep_pictures;
	/* For --frame, all but its planes; otherwise the format is 0. */
	struct neutron_frame frame;
	size_t stride, frame_bytes;
};

/* Exits on wrong usage. */
struct input_settings input_parse_options(const struct verb *verb,
					  const struct image_options *options);

#endif
