// SPDX-License-Identifier: MIT
/* Seeded property tests: the scalar and the vector routines against the definitions. */
#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "layout/layout.h"
#include "layout/pixels.h"
#include "support/random.h"
#include "support/test.h"

#define CANARY 0xa5
#define MARGIN 64

/* Bytes at a random alignment. A source ends where its allocation does, for the sanitizer. */
struct buffer {
	uint8_t *allocation, *data;
	size_t size;
};

static struct buffer make_buffer(uint64_t *seed, size_t size, size_t margin_after)
{
	size_t offset = random_between(seed, 1, MARGIN);
	uint8_t *allocation = malloc(offset + size + margin_after);

	assert_non_null(allocation);
	memset(allocation, CANARY, offset + size + margin_after);
	return (struct buffer){ allocation, allocation + offset, size };
}

static struct buffer make_source(uint64_t *seed, size_t size)
{
	struct buffer buffer = make_buffer(seed, size, 0);

	random_fill(seed, buffer.data, size);
	return buffer;
}

static void check_margins_and_free(struct buffer dst, struct buffer src)
{
	for (const uint8_t *byte = dst.allocation; byte < dst.data; byte++)
		assert_int_equal(*byte, CANARY);
	for (size_t i = 0; i < MARGIN; i++)
		assert_int_equal(dst.data[dst.size + i], CANARY);
	free(dst.allocation);
	free(src.allocation);
}

static size_t element_count(struct neutron_extent e)
{
	return e.batches * e.channels * e.pixels;
}

/* Where element @index of the channels-first tensor lies in the channels-last one. */
static size_t interleaved_index(struct neutron_extent e, size_t index)
{
	size_t pixel = index % e.pixels, channel = index / e.pixels % e.channels;
	size_t batch = index / e.pixels / e.channels;

	return (batch * e.pixels + pixel) * e.channels + channel;
}

static struct neutron_extent random_extent(uint64_t *seed)
{
	static const int limits[][2] = {
		{ 5, 70 }, { 5, 12000 }, { 70, 70 }, { 70, 1200 }, { 900, 60 }
	};
	const int *limit = limits[random_between(seed, 0, ARRAY_SIZE(limits) - 1)];
	struct neutron_extent extent;

	extent.batches = random_between(seed, 1, 2);
	extent.channels = random_between(seed, 1, limit[0]);
	extent.pixels = random_between(seed, 1, limit[1]);
	return extent;
}

static struct neutron_quantization random_quantization(uint64_t *seed)
{
	int lowest = random_between(seed, 0, 1) ? INT8_MIN : 0;
	struct neutron_quantization q;

	/* A power of two makes exact ties. */
	q.scale = ldexpf(1, random_between(seed, -9, 2));
	if (random_between(seed, 0, 1))
		q.scale *= (float)random_between(seed, 1000, 2000) / 1000;
	q.zero_point = lowest + random_between(seed, 0, 255);
	q.min = lowest + random_between(seed, 0, 1) * 9;
	q.max = lowest + 255 - random_between(seed, 0, 1) * 9;
	q.rounding =
		random_between(seed, 0, 1) ? NEUTRON_ROUNDING_TFLITE : NEUTRON_ROUNDING_EXECUTORCH;
	return q;
}

/* Mostly ties and their neighbours; else any bit pattern, or one that conversions get wrong. */
static float awkward_value(uint64_t *seed, float scale)
{
	static const float extremes[] = {
		NAN, -NAN, INFINITY, -INFINITY, 3e9f, -3e9f, 4e4f, -0.0f
	};
	float tie = (float)random_between(seed, -600, 600) / 2 * scale;
	float any;

	switch (random_between(seed, 0, 5)) {
	case 0:
		return extremes[random_between(seed, 0, ARRAY_SIZE(extremes) - 1)] * scale;
	case 1:
		random_fill(seed, &any, sizeof(any));
		return any;
	case 2:
		return nextafterf(tie, INFINITY);
	case 3:
		return nextafterf(tie, -INFINITY);
	default:
		return tie;
	}
}

static void check_transposition(const struct layout_simd *simd, uint64_t *seed,
				struct neutron_extent e, size_t size)
{
	struct buffer src = make_source(seed, element_count(e) * size);
	struct buffer dst = make_buffer(seed, src.size, MARGIN);

	layout_transpose(simd, dst.data, src.data, e.batches, e.channels, e.pixels, size);
	for (size_t i = 0; i < element_count(e); i++)
		if (memcmp(dst.data + interleaved_index(e, i) * size, src.data + i * size, size) !=
		    0)
			fail_msg("%zu x %zu elements of %zu bytes: element %zu is misplaced",
				 e.channels, e.pixels, size, i);
	check_margins_and_free(dst, src);
}

static void every_small_matrix_is_transposed(void **state)
{
	uint64_t seed = 1;

	for (size_t size = 1; size <= 8; size *= 2)
		for (size_t rows = 1; rows <= 5 + 64 / size; rows++)
			for (size_t columns = 1; columns <= 5 + 64 / size; columns++)
				check_transposition(*state, &seed,
						    (struct neutron_extent){ 1, rows, columns },
						    size);
}

static void random_tensors_are_transposed_both_ways(void **state)
{
	uint64_t seed = 2;

	for (int round = 0; round < 120; round++) {
		struct neutron_extent e = random_extent(&seed);
		size_t size = (size_t)1 << round % 4;

		check_transposition(*state, &seed, e, size);
		check_transposition(*state, &seed,
				    (struct neutron_extent){ e.batches, e.pixels, e.channels },
				    size);
	}
}

static uint8_t quantize_one(float value, const struct neutron_quantization *q)
{
	uint8_t result;

	layout_scalar.quantize(&result, (const uint8_t *)&value, 1, q);
	return result;
}

static void quantization_matches_one_element_at_a_time(void **state)
{
	uint64_t seed = 3;

	for (int round = 0; round < 120; round++) {
		struct neutron_extent e = random_extent(&seed);
		struct neutron_quantization q = random_quantization(&seed);
		struct buffer src = make_buffer(&seed, element_count(e) * sizeof(float), 0);
		struct buffer dst = make_buffer(&seed, element_count(e), MARGIN);
		float value;

		for (size_t i = 0; i < element_count(e); i++) {
			/* Sparse at times, so that one value alone must send a vector the slow way. */
			if (round % 2 || !random_between(&seed, 0, 40))
				value = awkward_value(&seed, q.scale);
			else
				value = (float)random_between(&seed, -300000, 300000) / 997 *
					q.scale;
			memcpy(src.data + i * sizeof(value), &value, sizeof(value));
		}
		layout_quantize(*state, dst.data, src.data, &e, &q);
		for (size_t i = 0; i < element_count(e); i++) {
			memcpy(&value, src.data + i * sizeof(value), sizeof(value));
			if (dst.data[interleaved_index(e, i)] != quantize_one(value, &q))
				fail_msg("round %d: %a with scale %a", round, value, q.scale);
		}
		check_margins_and_free(dst, src);
	}
}

static void dequantization_matches_its_definition(void **state)
{
	uint64_t seed = 4;

	for (int round = 0; round < 120; round++) {
		struct neutron_extent e = random_extent(&seed);
		struct neutron_quantization q = random_quantization(&seed);
		struct buffer src = make_source(&seed, element_count(e));
		struct buffer dst = make_buffer(&seed, src.size * sizeof(float), MARGIN);

		layout_dequantize(*state, dst.data, src.data, &e, &q);
		for (size_t i = 0; i < element_count(e); i++) {
			uint8_t byte = src.data[interleaved_index(e, i)];
			int stored = q.min < 0 ? (int8_t)byte : byte;
			float value;

			memcpy(&value, dst.data + i * sizeof(value), sizeof(value));
			if (value != (float)((double)q.scale * (stored - q.zero_point)))
				fail_msg("round %d: element %zu", round, i);
		}
		check_margins_and_free(dst, src);
	}
}

/* The styles: an addition, one mean and scale, one of each for each channel, and steep ones. */
static void choose_normalization(uint64_t *seed, int style, struct neutron_image *image,
				 struct neutron_quantization *q)
{
	for (size_t i = 0; i < image->channels; i++) {
		image->mean[i] = style >= 2 ? (float)random_between(seed, 0, 2550) / 10 : 128;
		image->scale[i] = q->scale * (style ? (float)(style + i * (style - 1)) * 0.3f : 1);
		if (style > 2)
			image->scale[i] *= (float)random_between(seed, -400, 400) / 9;
	}
	if (!style)
		*q = (struct neutron_quantization){ q->scale, 0, INT8_MIN, INT8_MAX, q->rounding };
}

static void images_match_one_pixel_at_a_time(void **state)
{
	uint64_t seed = 5;

	for (int round = 0; round < 180; round++) {
		struct neutron_quantization q = random_quantization(&seed);
		struct neutron_image image = { .channels = 1 + round % 4, .height = 1 + round % 5 };
		struct buffer src, dst;
		size_t row_bytes;

		image.width = random_between(&seed, 1, round < 90 ? 50 : 2500);
		row_bytes = image.width * image.channels;
		image.row_stride = row_bytes + random_between(&seed, 0, 40);
		choose_normalization(&seed, round / 4 % 4, &image, &q);
		src = make_source(&seed, (image.height - 1) * image.row_stride + row_bytes);
		dst = make_buffer(&seed, image.height * row_bytes, MARGIN);
		image.pixels = src.data;

		layout_quantize_image(*state, dst.data, &image, &q);
		for (size_t i = 0; i < dst.size; i++) {
			size_t row = i / row_bytes;
			float pixel = src.data[row * image.row_stride + i % row_bytes];
			size_t c = i % image.channels;

			if (dst.data[i] !=
			    quantize_one((pixel - image.mean[c]) * image.scale[c], &q))
				fail_msg("round %d: byte %zu", round, i);
		}
		check_margins_and_free(dst, src);
	}
}

/* Tables are several times slower, so they must stay the exception. */
static void ramps_reproduce_nearly_every_table(void **state)
{
	uint8_t pixels[3 * LAYOUT_TABLE_SIZE], results[sizeof(pixels)];
	uint64_t seed = 6;
	int ramps = 0, gentle = 0;

	for (size_t i = 0; i < sizeof(pixels); i++)
		pixels[i] = (uint8_t)(i / 3);
	for (int round = 0; round < 2000; round++) {
		struct neutron_quantization q = random_quantization(&seed);
		struct layout_pixel_map map;
		float mean[3], scale[3];

		for (size_t c = 0; c < 3; c++) {
			mean[c] = (float)random_between(&seed, -50000, 300000) / 997;
			scale[c] = q.scale *
				   (float)random_between(&seed, round % 2 ? 0 : -40000,
							 round % 2 ? 9900 : 40000) /
				   9973;
		}
		layout_prepare_pixels(*state, &map, 3, mean, scale, &q);
		layout_map_pixels(*state, &map, results, pixels, LAYOUT_TABLE_SIZE);
		ramps += map.method == LAYOUT_PIXELS_RAMPS;
		gentle += map.method == LAYOUT_PIXELS_RAMPS && map.ramps.is_gentle;
		for (size_t i = 0; i < sizeof(pixels); i++)
			if (results[i] !=
			    quantize_one(((float)pixels[i] - mean[i % 3]) * scale[i % 3], &q))
				fail_msg("round %d: byte %zu", round, i);
	}
	assert_in_range(ramps, 1940, 2000);
	assert_in_range(gentle, 100, 1100);
}

static int use_scalar_simd(void **state)
{
	*state = (void *)&layout_scalar;
	return 0;
}

static int use_vector_simd(void **state)
{
	*state = (void *)layout_best_simd();
	print_message("Testing the %s routines\n", layout_best_simd()->name);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_small_matrix_is_transposed),
		cmocka_unit_test(random_tensors_are_transposed_both_ways),
		cmocka_unit_test(quantization_matches_one_element_at_a_time),
		cmocka_unit_test(dequantization_matches_its_definition),
		cmocka_unit_test(images_match_one_pixel_at_a_time),
		cmocka_unit_test(ramps_reproduce_nearly_every_table),
	};
	int failed = cmocka_run_group_tests_name("scalar", tests, use_scalar_simd, NULL);

	if (layout_best_simd() == &layout_scalar) {
		print_message("[  SKIPPED ] this CPU has no vector routines\n");
		return failed;
	}
	return failed + cmocka_run_group_tests_name("vector", tests, use_vector_simd, NULL);
}
