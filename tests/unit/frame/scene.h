/* SPDX-License-Identifier: MIT */
/* A camera that films a known scene, written from the formats' and the colour standards' definitions. */
#ifndef FRAME_SCENE_H
#define FRAME_SCENE_H

#include <neutron/frame.h>

/* Channel c at the point (x, y) is centre + per_x * x + per_y * y, so interpolating it is exact. */
struct scene {
	double centre[3], per_x[3], per_y[3];
};

extern const char *const scene_formats[13];

/* Within 0 to 255 over a frame of that size, and at most @steepest from one pixel to the next. */
struct scene scene_make(uint64_t *seed, uint32_t width, uint32_t height, double steepest);

double scene_at(const struct scene *scene, int channel, double x, double y);
double scene_luma(const struct scene *scene, enum neutron_color_matrix matrix, double x, double y);

/* Each plane is an allocation of its own that ends with its last pixel. The padding is noise. */
void scene_film(const struct scene *scene, const char *format, size_t padding,
		struct neutron_frame *frame);
void scene_free_frame(struct neutron_frame *frame);

#endif
