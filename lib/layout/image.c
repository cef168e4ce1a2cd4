// SPDX-License-Identifier: MIT
/*
 * A channel has only 256 values, so normalising and quantising an image is a table look-up. Vectors
 * look up slowly, but the table is nearly always a straight ramp, which they can compute exactly.
 */
#include <math.h>

#include "base/util.h"
#include "layout/layout.h"
#include "layout/pixels.h"

#define STAGING_PIXELS 1024
#define ONE 65536
/* With these, every value of a ramp fits an int16. */
#define MAX_SLOPE 60
#define MAX_INTERCEPT (256 * MAX_SLOPE)

struct ramp {
	uint16_t base, whole, shift, fraction;
};

/* The intercepts from @low to below @high put floor((slope * pixel + intercept) / ONE) on a table. */
struct intercepts {
	int32_t low, high;
};

static struct intercepts find_intercepts(const uint8_t *table, int32_t slope,
					 const struct layout_ramps *ramps)
{
	struct intercepts range = { -MAX_INTERCEPT * ONE, MAX_INTERCEPT * ONE };

	for (int32_t pixel = 0; pixel < LAYOUT_TABLE_SIZE; pixel++) {
		int32_t entry = (int8_t)(table[pixel] ^ ramps->sign_flip);
		int32_t lowest = entry * ONE - slope * pixel;

		range.low = MAX(range.low, entry > ramps->min ? lowest : INT32_MIN);
		range.high = MIN(range.high, entry < ramps->max ? lowest + ONE : INT32_MAX);
	}
	return range;
}

/*
 * Sixteen-bit lanes have no room for the intercept's fraction. Shifting the pixel supplies it:
 * some multiple of the slope's fraction lands on it, modulo ONE.
 */
static bool fit_slope(struct ramp *ramp, const uint8_t *table, int32_t slope,
		      const struct layout_ramps *ramps)
{
	struct intercepts range = find_intercepts(table, slope, ramps);
	uint32_t fraction = (uint16_t)slope;

	if (range.low >= range.high)
		return false;

	for (uint32_t shift = 0; shift <= UINT16_MAX - UINT8_MAX; shift++) {
		uint32_t beyond_low = (uint16_t)(shift * fraction - (uint32_t)range.low);

		if (beyond_low >= (uint32_t)(range.high - range.low))
			continue;
		*ramp = (struct ramp){
			.base = ((uint32_t)range.low + beyond_low - shift * (uint32_t)slope) / ONE,
			.whole = (uint32_t)slope / ONE,
			.shift = shift,
			.fraction = fraction,
		};
		return true;
	}
	return false;
}

/* It fails for a steep table, and for one with ties that floats have rounded both ways. */
static bool fit_ramp(struct ramp *ramp, const uint8_t *table, double slope,
		     const struct layout_ramps *ramps)
{
	static const int errors[] = { 0, 1, -1 };

	for (size_t i = 0; i < ARRAY_SIZE(errors) && fabs(slope) < MAX_SLOPE; i++)
		if (fit_slope(ramp, table, (int32_t)lround(slope * ONE) + errors[i], ramps))
			return true;
	return false;
}

static bool fit_ramps(struct layout_pixel_map *map, const float *scale,
		      const struct neutron_quantization *q)
{
	struct layout_ramps *ramps = &map->ramps;

	ramps->sign_flip = layout_sign_offset(q);
	ramps->min = (int8_t)(q->min - ramps->sign_flip);
	ramps->max = (int8_t)(q->max - ramps->sign_flip);
	ramps->is_gentle = ramps->min == INT8_MIN && ramps->max == INT8_MAX;
	for (size_t channel = 0; channel < map->channels; channel++) {
		struct ramp ramp;

		if (!fit_ramp(&ramp, map->tables[channel], (double)scale[channel] / q->scale,
			      ramps))
			return false;
		ramps->is_gentle &= !ramp.whole;
		for (size_t i = channel; i < LAYOUT_RAMP_PERIOD; i += map->channels) {
			ramps->base[i] = ramp.base;
			ramps->whole[i] = ramp.whole;
			ramps->shift[i] = ramp.shift;
			ramps->fraction[i] = ramp.fraction;
		}
	}
	return true;
}

void layout_prepare_pixels(const struct layout_simd *simd, struct layout_pixel_map *map,
			   size_t channels, const float *mean, const float *scale,
			   const struct neutron_quantization *q)
{
	const uint8_t *first = map->tables[0];
	bool all_equal = true, only_add = true;
	float values[LAYOUT_TABLE_SIZE];

	*map = (struct layout_pixel_map){ .channels = channels };
	for (size_t channel = 0; channel < channels; channel++) {
		for (int pixel = 0; pixel < LAYOUT_TABLE_SIZE; pixel++)
			values[pixel] = ((float)pixel - mean[channel]) * scale[channel];
		simd->quantize(map->tables[channel], (const uint8_t *)values, LAYOUT_TABLE_SIZE, q);
		all_equal &= !memcmp(map->tables[channel], first, LAYOUT_TABLE_SIZE);
	}
	for (int pixel = 0; pixel < LAYOUT_TABLE_SIZE; pixel++)
		only_add &= first[pixel] == (uint8_t)(first[0] + pixel);

	if (all_equal && only_add)
		map->method = first[0] ? LAYOUT_PIXELS_ADD : LAYOUT_PIXELS_COPY;
	else if (fit_ramps(map, scale, q))
		map->method = LAYOUT_PIXELS_RAMPS;
	else
		map->method = all_equal ? LAYOUT_PIXELS_ONE_TABLE : LAYOUT_PIXELS_TABLES;
}

static void look_up_by_channel(const struct layout_simd *simd, const struct layout_pixel_map *map,
			       uint8_t *dst, const uint8_t *src, size_t pixels)
{
	uint8_t planes[NEUTRON_IMAGE_MAX_CHANNELS * STAGING_PIXELS];
	uint8_t results[sizeof(planes)];
	size_t channels = map->channels;

	for (size_t pixel = 0; pixel < pixels; pixel += STAGING_PIXELS) {
		size_t count = MIN(pixels - pixel, STAGING_PIXELS);

		layout_transpose(simd, planes, src + pixel * channels, 1, count, channels, 1);
		for (size_t channel = 0; channel < channels; channel++)
			simd->look_up(results + channel * count, planes + channel * count, count,
				      map->tables[channel]);
		layout_transpose(simd, dst + pixel * channels, results, 1, channels, count, 1);
	}
}

void layout_map_pixels(const struct layout_simd *simd, const struct layout_pixel_map *map,
		       uint8_t *dst, const uint8_t *src, size_t pixels)
{
	size_t bytes = pixels * map->channels;

	switch (map->method) {
	case LAYOUT_PIXELS_COPY:
		memcpy(dst, src, bytes);
		break;
	case LAYOUT_PIXELS_ADD:
		simd->add(dst, src, bytes, map->tables[0][0]);
		break;
	case LAYOUT_PIXELS_RAMPS:
		simd->ramp(dst, src, bytes, &map->ramps);
		break;
	case LAYOUT_PIXELS_ONE_TABLE:
		simd->look_up(dst, src, bytes, map->tables[0]);
		break;
	case LAYOUT_PIXELS_TABLES:
		look_up_by_channel(simd, map, dst, src, pixels);
		break;
	}
}

void layout_quantize_image(const struct layout_simd *simd, uint8_t *dst,
			   const struct neutron_image *image, const struct neutron_quantization *q)
{
	size_t row_bytes = image->width * image->channels;
	size_t rows_at_once = image->row_stride == row_bytes ? image->height : 1;
	struct layout_pixel_map map;

	layout_prepare_pixels(simd, &map, image->channels, image->mean, image->scale, q);
	for (size_t row = 0; row < image->height; row += rows_at_once)
		layout_map_pixels(simd, &map, dst + row * row_bytes,
				  image->pixels + row * image->row_stride,
				  image->width * rows_at_once);
}
