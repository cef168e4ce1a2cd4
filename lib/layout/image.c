// SPDX-License-Identifier: MIT
/* A channel has only 256 values, so normalising and quantising an image is a table look-up. */
#include "base/util.h"
#include "layout/layout.h"

#define STAGING_PIXELS 1024

struct tables {
	uint8_t of_channel[NEUTRON_IMAGE_MAX_CHANNELS][LAYOUT_TABLE_SIZE];
	bool all_equal;
	/* As for the usual "pixel - 128". */
	bool only_add;
};

static void make_tables(const struct layout_simd *simd, struct tables *tables,
			const struct neutron_image *image, const struct neutron_quantization *q)
{
	const uint8_t *first = tables->of_channel[0];
	float values[LAYOUT_TABLE_SIZE];

	tables->all_equal = true;
	for (size_t channel = 0; channel < image->channels; channel++) {
		for (int pixel = 0; pixel < LAYOUT_TABLE_SIZE; pixel++)
			values[pixel] =
				((float)pixel - image->mean[channel]) * image->scale[channel];
		simd->quantize(tables->of_channel[channel], (const uint8_t *)values,
			       LAYOUT_TABLE_SIZE, q);
		if (memcmp(tables->of_channel[channel], first, LAYOUT_TABLE_SIZE) != 0)
			tables->all_equal = false;
	}

	tables->only_add = tables->all_equal;
	for (int pixel = 0; pixel < LAYOUT_TABLE_SIZE; pixel++)
		if (first[pixel] != (uint8_t)(first[0] + pixel))
			tables->only_add = false;
}

static void look_up_by_channel(const struct layout_simd *simd, uint8_t *dst, const uint8_t *src,
			       size_t width, size_t channels, const struct tables *tables)
{
	uint8_t planes[NEUTRON_IMAGE_MAX_CHANNELS * STAGING_PIXELS];
	uint8_t results[sizeof(planes)];

	for (size_t pixel = 0; pixel < width; pixel += STAGING_PIXELS) {
		size_t count = MIN(width - pixel, STAGING_PIXELS);

		layout_transpose(simd, planes, src + pixel * channels, 1, count, channels, 1);
		for (size_t channel = 0; channel < channels; channel++)
			simd->look_up(results + channel * count, planes + channel * count, count,
				      tables->of_channel[channel]);
		layout_transpose(simd, dst + pixel * channels, results, 1, channels, count, 1);
	}
}

void layout_quantize_image(const struct layout_simd *simd, uint8_t *dst,
			   const struct neutron_image *image, const struct neutron_quantization *q)
{
	size_t row_bytes = image->width * image->channels;
	struct tables tables = { 0 };

	make_tables(simd, &tables, image, q);
	for (size_t row = 0; row < image->height; row++, dst += row_bytes) {
		const uint8_t *src = image->pixels + row * image->row_stride;

		if (tables.only_add)
			simd->add(dst, src, row_bytes, tables.of_channel[0][0]);
		else if (tables.all_equal)
			simd->look_up(dst, src, row_bytes, tables.of_channel[0]);
		else
			look_up_by_channel(simd, dst, src, image->width, image->channels, &tables);
	}
}
