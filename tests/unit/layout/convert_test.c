// SPDX-License-Identifier: MIT
/* The public conversions, on values worked out from their documentation. */
#include <errno.h>
#include <math.h>

#include <neutron/convert.h>

#include "base/util.h"
#include "support/test.h"

#define INT8(scale, zero_point, rounding) \
	((struct neutron_quantization){ scale, zero_point, INT8_MIN, INT8_MAX, rounding })

static void layouts_are_converted_both_ways(void **state)
{
	static const uint16_t planes[] = { 1, 2, 3, 10, 20, 30, 4, 5, 6, 40, 50, 60 };
	static const uint16_t interleaved[] = { 1, 10, 2, 20, 3, 30, 4, 40, 5, 50, 6, 60 };
	const struct neutron_extent extent = { .batches = 2, .channels = 2, .pixels = 3 };
	struct neutron_error error;
	uint16_t result[12];

	assert_ok(neutron_nchw_to_nhwc(result, planes, &extent, 2, &error), &error);
	assert_memory_equal(result, interleaved, sizeof(result));
	assert_ok(neutron_nhwc_to_nchw(result, interleaved, &extent, 2, &error), &error);
	assert_memory_equal(result, planes, sizeof(result));
}

/* Enough copies to reach the vector routines. */
static int quantize_copies(float value, struct neutron_quantization q)
{
	const struct neutron_extent extent = { 1, 1, 64 };
	struct neutron_error error;
	float values[64];
	int8_t results[64];

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = value;
	assert_ok(neutron_quantize_nchw_to_nhwc(results, values, &extent, &q, &error), &error);
	return results[0];
}

static void each_framework_rounds_its_own_way(void **state)
{
	static const struct {
		float value, scale;
		int tflite, executorch;
	} cases[] = {
		{ 0.5f, 1, 4, 3 },
		{ 1.5f, 1, 5, 5 },
		{ -2.5f, 1, 0, 1 },
		{ 0x1.fffffep-2f, 1, 3, 3 },
		/* The quotient is exactly 2.5, but the product with the reciprocal is above it. */
		{ 37.5f, 15, 6, 6 },
		{ NAN, 1, 3, 3 },
		{ INFINITY, 1, 127, 127 },
		{ -INFINITY, 1, -128, -128 },
		{ 1e30f, 1, 127, 127 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		float value = cases[i].value, scale = cases[i].scale;

		assert_int_equal(quantize_copies(value, INT8(scale, 3, NEUTRON_ROUNDING_TFLITE)),
				 cases[i].tflite);
		assert_int_equal(
			quantize_copies(value, INT8(scale, 3, NEUTRON_ROUNDING_EXECUTORCH)),
			cases[i].executorch);
	}
}

static void unsigned_tensors_are_dequantized_into_planes(void **state)
{
	const struct neutron_quantization q = { .scale = 0.5f, .zero_point = 200, .max = 255 };
	const struct neutron_extent extent = { 1, 2, 2 };
	static const uint8_t interleaved[] = { 200, 255, 0, 201 };
	static const float planes[] = { 0, -100, 27.5f, 0.5f };
	struct neutron_error error;
	float result[4];

	assert_ok(neutron_dequantize_to_nchw(result, interleaved, &extent, &q, &error), &error);
	assert_memory_equal(result, planes, sizeof(result));
}

static void images_lose_their_row_padding(void **state)
{
	static const uint8_t pixels[] = { 10, 20, 99, 30, 255 };
	static const int8_t expected[] = { -1, 39, 19, 127 };
	const struct neutron_image image = { pixels, 1, 2, 2, 3, { 10, 0 }, { 0.5f, 1 } };
	struct neutron_error error;
	int8_t result[4];

	assert_ok(neutron_image_to_int8(result, &image, &INT8(0.5f, -1, 0), &error), &error);
	assert_memory_equal(result, expected, sizeof(result));
}

static void empty_tensors_touch_no_memory(void **state)
{
	const struct neutron_extent extent = { 1, 3, 0 };

	assert_int_equal(neutron_nchw_to_nhwc(NULL, NULL, &extent, 1, NULL), 0);
	assert_int_equal(neutron_nhwc_to_nchw(NULL, NULL, &extent, 1, NULL), 0);
	assert_int_equal(neutron_quantize_nchw_to_nhwc(NULL, NULL, &extent, &INT8(1, 0, 0), NULL),
			 0);
	assert_int_equal(neutron_dequantize_to_nchw(NULL, NULL, &extent, &INT8(1, 0, 0), NULL), 0);
}

static void bad_tensors_are_refused(void **state)
{
	static const struct {
		struct neutron_quantization q;
		const char *cause;
	} cases[] = {
		{ { 0, 0, -128, 127, 0 }, "scale 0" },
		{ { NAN, 0, -128, 127, 0 }, "scale nan" },
		{ { 1, 0, -128, 255, 0 }, "range -128 to 255" },
		{ { 1, 0, 5, 4, 0 }, "range 5 to 4" },
		{ { 1, 128, -128, 127, 0 }, "zero point 128" },
		{ { 1, 0, -128, 127, 2 }, "rounding mode 2" },
	};
	const struct neutron_extent one = { 1, 1, 1 }, huge = { 2, SIZE_MAX / 4, 2 };
	struct neutron_error error;

	assert_refused(neutron_nchw_to_nhwc(NULL, NULL, &one, 3, &error), -EINVAL, &error,
		       "3 bytes");
	assert_refused(neutron_nhwc_to_nchw(NULL, NULL, &huge, 1, &error), -EINVAL, &error,
		       "does not fit");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_refused(neutron_quantize_nchw_to_nhwc(NULL, NULL, &one, &cases[i].q, &error),
			       -EINVAL, &error, cases[i].cause);
		assert_refused(neutron_dequantize_to_nchw(NULL, NULL, &one, &cases[i].q, &error),
			       -EINVAL, &error, cases[i].cause);
	}
}

static void bad_images_are_refused(void **state)
{
	static const struct {
		struct neutron_image image;
		const char *cause;
	} cases[] = {
		{ { .channels = 5 }, "not 5" },
		{ { .channels = 3, .width = 2, .row_stride = 5 }, "stride of 5" },
		{ { .channels = 2, .mean = { 0, INFINITY } }, "channel 1" },
		{ { .channels = 1, .height = SIZE_MAX, .row_stride = 2 }, "does not fit" },
	};
	struct neutron_error error;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(neutron_image_to_int8(NULL, &cases[i].image, &INT8(1, 0, 0), &error),
			       -EINVAL, &error, cases[i].cause);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(layouts_are_converted_both_ways),
		cmocka_unit_test(each_framework_rounds_its_own_way),
		cmocka_unit_test(unsigned_tensors_are_dequantized_into_planes),
		cmocka_unit_test(images_lose_their_row_padding),
		cmocka_unit_test(empty_tensors_touch_no_memory),
		cmocka_unit_test(bad_tensors_are_refused),
		cmocka_unit_test(bad_images_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
