/* SPDX-License-Identifier: MIT */
/* Normalising and quantising rows of interleaved 8-bit pixels. */
#ifndef LAYOUT_PIXELS_H
#define LAYOUT_PIXELS_H

#include "layout/simd.h"

/* From the quickest to the most general. All give the bytes of the tables. */
enum layout_pixel_method {
	LAYOUT_PIXELS_COPY,
	LAYOUT_PIXELS_ADD, /* as for the usual "pixel - 128" */
	LAYOUT_PIXELS_RAMPS,
	LAYOUT_PIXELS_ONE_TABLE,
	LAYOUT_PIXELS_TABLES,
};

struct layout_pixel_map {
	enum layout_pixel_method method;
	size_t channels;
	uint8_t tables[NEUTRON_IMAGE_MAX_CHANNELS][LAYOUT_TABLE_SIZE];
	struct layout_ramps ramps;
};

/* Real value = (pixel - mean) * scale, with a @mean and a @scale for each of the @channels. */
void layout_prepare_pixels(const struct layout_simd *simd, struct layout_pixel_map *map,
			   size_t channels, const float *mean, const float *scale,
			   const struct neutron_quantization *quantization);

/* @dst and @src must not overlap. */
void layout_map_pixels(const struct layout_simd *simd, const struct layout_pixel_map *map,
		       uint8_t *dst, const uint8_t *src, size_t pixels);

#endif
