// SPDX-License-Identifier: MIT
#include "frame/scene.h"

#include <math.h>
#include <stdlib.h>

#include "support/random.h"
#include "support/test.h"

const char *const scene_formats[] = { "nv12", "nv21", "i420", "yv12", "yuyv", "uyvy", "grey",
				      "rgb",  "bgr",  "rgbx", "bgrx", "xrgb", "xbgr" };

/* The shares of red and of blue in luma. */
static const double shares[][2] = { { 0.299, 0.114 }, { 0.2126, 0.0722 } };

struct scene scene_make(uint64_t *seed, uint32_t width, uint32_t height, double steepest)
{
	struct scene scene;

	for (int c = 0; c < 3; c++) {
		double middle = random_between(seed, 2, 253),
		       room = fmin(middle, 255 - middle) / 100;

		scene.per_x[c] =
			fmin(room / (width + 1), steepest / 100) * random_between(seed, -100, 100);
		scene.per_y[c] =
			fmin(room / (height + 1), steepest / 100) * random_between(seed, -100, 100);
		scene.centre[c] = middle - scene.per_x[c] * width / 2 - scene.per_y[c] * height / 2;
	}
	return scene;
}

double scene_at(const struct scene *scene, int channel, double x, double y)
{
	return scene->centre[channel] + scene->per_x[channel] * x + scene->per_y[channel] * y;
}

double scene_luma(const struct scene *scene, enum neutron_color_matrix matrix, double x, double y)
{
	const double *k = shares[matrix];

	return k[0] * scene_at(scene, 0, x, y) + (1 - k[0] - k[1]) * scene_at(scene, 1, x, y) +
	       k[1] * scene_at(scene, 2, x, y);
}

static double component(const struct scene *scene, const struct neutron_frame *frame, char name,
			double x, double y)
{
	double luma = scene_luma(scene, frame->matrix, x, y);
	bool full = frame->range == NEUTRON_RANGE_FULL;

	switch (name) {
	case 'y':
		return full ? luma : 16 + luma * 219 / 255;
	case 'u':
	case 'v':
		return 128 + (scene_at(scene, name == 'u' ? 2 : 0, x, y) - luma) /
				     (2 - 2 * shares[frame->matrix][name == 'u']) *
				     (full ? 1 : 224.0 / 255);
	case 'l':
		return scene_luma(scene, NEUTRON_MATRIX_BT601, x, y);
	case 'x':
		return fmod(x * 97, 255);
	default:
		return scene_at(scene, name == 'r' ? 0 : name == 'g' ? 1 : 2, x, y);
	}
}

/* A plane repeats the bytes of @pattern for each block of pixels. */
struct plane_form {
	const char *pattern;
	uint32_t block_width, block_height;
};

static void film_plane(const struct scene *scene, struct neutron_frame *frame, size_t index,
		       struct plane_form form, size_t padding)
{
	size_t length = strlen(form.pattern), rows = (frame->height - 1) / form.block_height + 1;
	size_t row_bytes = ((frame->width - 1) / form.block_width + 1) * length;
	size_t stride = row_bytes + padding, bytes = (rows - 1) * stride + row_bytes;
	uint8_t *data = malloc(bytes);
	uint64_t seed = bytes;

	assert_non_null(data);
	random_fill(&seed, data, bytes);
	for (size_t row = 0; row < rows; row++) {
		for (size_t i = 0; i < row_bytes; i++) {
			size_t block = i / length, at = i % length;
			double x = ((double)block + 0.5) * form.block_width;

			if (form.pattern[at] == 'y' && form.block_width == 2)
				x += at < 2 ? -0.5 : 0.5;
			data[row * stride + i] = (uint8_t)lround(
				fmin(component(scene, frame, form.pattern[at], x,
					       ((double)row + 0.5) * form.block_height),
				     255));
		}
	}
	frame->planes[index] = (struct neutron_plane){ data, bytes, stride };
}

void scene_film(const struct scene *scene, const char *format, size_t padding,
		struct neutron_frame *frame)
{
	struct plane_form forms[NEUTRON_FRAME_MAX_PLANES] = { { "y", 1, 1 } };
	bool u_first = !strcmp(format, "nv12") || !strcmp(format, "i420");

	assert_int_equal(neutron_format_from_name(&frame->format, format, NULL), 0);
	if (format[0] == 'n') {
		forms[1] = (struct plane_form){ u_first ? "uv" : "vu", 2, 2 };
	} else if (strchr(format, '2')) {
		forms[1] = (struct plane_form){ u_first ? "u" : "v", 2, 2 };
		forms[2] = (struct plane_form){ u_first ? "v" : "u", 2, 2 };
	} else {
		forms[0].pattern = strcmp(format, "grey") ? format : "l";
		forms[0].block_width = strchr(format, 'u') ? 2 : 1;
	}
	for (size_t i = 0; i < NEUTRON_FRAME_MAX_PLANES && forms[i].pattern; i++)
		film_plane(scene, frame, i, forms[i], padding);
}

void scene_free_frame(struct neutron_frame *frame)
{
	for (size_t i = 0; i < NEUTRON_FRAME_MAX_PLANES; i++)
		free((void *)frame->planes[i].data);
}
