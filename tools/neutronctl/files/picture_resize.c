// SPDX-License-Identifier: MIT
/* Antialiased bilinear resizing. Debian's stb_image_resize aborts on some sizes with this filter. */
#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "neutronctl/files/picture.h"

/* A row or a column of one channel. */
struct samples {
	uint8_t *first;
	size_t count, step;
};

/* Each result is a mean of its neighbours, weighted by a triangle that widens when shrinking. */
static void resample(struct samples to, struct samples from)
{
	double ratio = (double)from.count / (double)to.count, radius = fmax(ratio, 1);

	for (size_t i = 0; i < to.count; i++) {
		double centre = ((double)i + 0.5) * ratio, sum = 0, total_weight = 0;
		size_t end = MIN(from.count, (size_t)(centre + radius + 0.5));

		for (size_t n = (size_t)fmax(centre - radius + 0.5, 0); n < end; n++) {
			double weight = radius - fabs((double)n + 0.5 - centre);

			sum += weight * from.first[n * from.step];
			total_weight += weight;
		}
		to.first[i * to.step] = (uint8_t)lround(sum / total_weight);
	}
}

/* Of the middle of @from: as many rows as @to has, and @from_width pixels of each. */
static void resize_rows(const struct picture *to, const struct picture *from, size_t from_width)
{
	size_t channels = from->channels, top = (from->height - to->height) / 2;
	size_t left = (from->width - from_width) / 2;

	for (size_t y = 0; y < to->height; y++) {
		uint8_t *source = from->pixels + ((top + y) * from->width + left) * channels;
		uint8_t *result = to->pixels + y * to->width * channels;

		for (size_t c = 0; c < channels; c++)
			resample((struct samples){ result + c, to->width, channels },
				 (struct samples){ source + c, from_width, channels });
	}
}

static void resize_columns(const struct picture *to, const struct picture *from)
{
	size_t row_bytes = to->width * to->channels;

	for (size_t x = 0; x < row_bytes; x++)
		resample((struct samples){ to->pixels + x, to->height, row_bytes },
			 (struct samples){ from->pixels + x, from->height, row_bytes });
}

int picture_resize(struct picture *picture, size_t width, size_t height, bool crop,
		   struct neutron_rectangle *kept, struct neutron_error *error)
{
	size_t kept_width = picture->width, kept_height = picture->height;
	struct picture rows = { 0 }, resized = { 0 };
	int ret = picture_allocate(&resized, width, height, error);

	if (!ret && crop) {
		kept_width = MAX(1, MIN(kept_width, picture->height * width / height));
		kept_height = MAX(1, MIN(kept_height, picture->width * height / width));
	}
	*kept = (struct neutron_rectangle){ (picture->width - kept_width) / 2,
					    (picture->height - kept_height) / 2, kept_width,
					    kept_height };
	if (!ret)
		ret = picture_allocate(&rows, width, kept_height, error);
	if (!ret) {
		resized.channels = picture->channels;
		resize_rows(&rows, picture, kept_width);
		resize_columns(&resized, &rows);
	}
	free(rows.pixels);
	free(picture->pixels);
	*picture = resized;
	return ret;
}
