// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>

#include "fixture.h"
#include "neutronctl/inputs/input_file.h"

#define WIDTH 13
#define HEIGHT 9
#define PIXELS ((size_t)WIDTH * HEIGHT)

static const float scale = 2;
static const int32_t zero_point = -3;
static const struct input_settings defaults;

static struct neutron_error error;
static union {
	int8_t i8[PIXELS * 3];
	uint8_t u8[PIXELS * 3];
	float f32[PIXELS * 3];
} stored;

static struct neutron_tensor tensor_of(enum neutron_type type, int32_t a, int32_t b, int32_t c)
{
	return (struct neutron_tensor){ .type = type, .rank = 4, .shape = { 1, a, b, c } };
}

static int store(const char *path, struct neutron_tensor tensor,
		 const struct input_settings *settings)
{
	struct input_file input = { 0 };
	int ret = input_file_load(&input, &tensor, path, settings, &error);

	if (!ret)
		ret = input_file_store(&input, &tensor, &stored, &error);
	input_file_free(&input);
	return ret;
}

static int read_pixels(void **state)
{
	size_t size;

	*state = read_fixture("rgb.png", ".rgb", &size);
	return 0;
}

static int free_pixels(void **state)
{
	free(*state);
	return 0;
}

static void pixels_span_the_range_of_each_type(void **state)
{
	const uint8_t *rgb = *state;

	assert_ok(
		store(FILES "rgb.png", tensor_of(NEUTRON_TYPE_UINT8, HEIGHT, WIDTH, 3), &defaults),
		&error);
	assert_memory_equal(stored.u8, rgb, PIXELS * 3);

	assert_ok(store(FILES "rgb.png", tensor_of(NEUTRON_TYPE_INT8, HEIGHT, WIDTH, 3), &defaults),
		  &error);
	for (size_t i = 0; i < PIXELS * 3; i++)
		assert_int_equal(stored.i8[i], rgb[i] - 128);

	assert_ok(store(FILES "rgb.png", tensor_of(NEUTRON_TYPE_FLOAT32, HEIGHT, WIDTH, 3),
			&defaults),
		  &error);
	for (size_t i = 0; i < PIXELS * 3; i++)
		assert_float_equal(stored.f32[i], rgb[i] / 255.0, 1e-6);
}

static void nchw_tensors_get_planes_unless_they_are_channels_last(void **state)
{
	struct neutron_tensor tensor = tensor_of(NEUTRON_TYPE_UINT8, 3, HEIGHT, WIDTH);
	const uint8_t *rgb = *state;

	assert_ok(store(FILES "rgb.png", tensor, &defaults), &error);
	for (size_t i = 0; i < PIXELS * 3; i++)
		assert_int_equal(stored.u8[i % 3 * PIXELS + i / 3], rgb[i]);

	memcpy(tensor.dim_order, (uint8_t[]){ 0, 2, 3, 1 }, 4);
	assert_ok(store(FILES "rgb.png", tensor, &defaults), &error);
	assert_memory_equal(stored.u8, rgb, PIXELS * 3);
}

static void mean_and_std_follow_the_models_channel_order(void **state)
{
	const struct image_options options = { .mean = "10,20,30", .std = "2,4,8", .bgr = true };
	struct input_settings settings = input_parse_options(NULL, &options);
	struct neutron_tensor tensor = tensor_of(NEUTRON_TYPE_INT8, HEIGHT, WIDTH, 3);
	const uint8_t *rgb = *state;

	assert_ok(store(FILES "rgb.png", tensor_of(NEUTRON_TYPE_FLOAT32, 3, HEIGHT, WIDTH),
			&settings),
		  &error);
	for (size_t i = 0; i < PIXELS; i++) {
		assert_float_equal(stored.f32[i], (rgb[3 * i + 2] - 10) / 2.0, 0);
		assert_float_equal(stored.f32[2 * PIXELS + i], (rgb[3 * i] - 30) / 8.0, 0);
	}

	assert_refused(store(FILES "rgb.png", tensor, &settings), -EINVAL, &error, "input's scale");
	tensor.scale = scale;
	tensor.zero_point = zero_point;
	assert_ok(store(FILES "rgb.png", tensor, &settings), &error);
	for (size_t i = 0; i < PIXELS; i++)
		assert_int_equal(stored.i8[3 * i + 1],
				 lround((rgb[3 * i + 1] - 20) / 4.0 / scale) + zero_point);
}

static void images_that_do_not_fit_are_refused(void **state)
{
	assert_refused(
		store(FILES "rgb.png", tensor_of(NEUTRON_TYPE_INT8, WIDTH, HEIGHT, 3), &defaults),
		-EINVAL, &error, "the image is 13x9, but the model takes 9x13; add --resize");
	assert_refused(store(FILES "rgb.png", tensor_of(NEUTRON_TYPE_INT8, 4, 4, 5), &defaults),
		       -EINVAL, &error, "1x4x4x5 is not one grey or RGB image");
	assert_refused(
		store(FILES "rgb.png", tensor_of(NEUTRON_TYPE_INT32, HEIGHT, WIDTH, 3), &defaults),
		-EINVAL, &error, "int32");
}

static void float_arrays_are_rounded_as_the_framework_does(void **state)
{
	/* 0 to 5, halved. */
	static const int8_t away_from_zero[] = { 0, 1, 1, 2, 2, 3 },
			    to_even[] = { 0, 0, 1, 2, 2, 2 };
	const struct input_settings executorch = { .values.flags = NEUTRON_FRAME_EXECUTORCH };
	struct neutron_tensor tensor = tensor_of(NEUTRON_TYPE_INT8, 2, 3, 4);

	tensor.scale = scale;
	tensor.zero_point = zero_point;
	assert_ok(store(FILES "f8.npy", tensor, &defaults), &error);
	for (size_t i = 0; i < ARRAY_SIZE(away_from_zero); i++)
		assert_int_equal(stored.i8[i], away_from_zero[i] + zero_point);
	assert_ok(store(FILES "f4.npy", tensor, &executorch), &error);
	for (size_t i = 0; i < ARRAY_SIZE(to_even); i++)
		assert_int_equal(stored.i8[i], to_even[i] + zero_point);
}

static void arrays_are_in_the_order_of_the_shape(void **state)
{
	struct neutron_tensor tensor = tensor_of(NEUTRON_TYPE_INT8, 2, 3, 4);

	memcpy(tensor.dim_order, (uint8_t[]){ 0, 2, 3, 1 }, 4);
	assert_ok(store(FILES "i8.npy", tensor, &defaults), &error);
	for (size_t i = 0; i < 24; i++)
		assert_int_equal(stored.i8[i], i % 2 * 12 + i / 2);

	assert_ok(store(FILES "fortran.npy", tensor_of(NEUTRON_TYPE_INT8, 1, 24, 1), &defaults),
		  &error);
	for (size_t i = 0; i < 24; i++)
		assert_int_equal(stored.i8[i], i);
}

static void arrays_that_would_be_misread_are_refused(void **state)
{
	assert_refused(store(FILES "i1.npy", tensor_of(NEUTRON_TYPE_INT8, 3, 4, 2), &defaults),
		       -EINVAL, &error, "the array is 2x3x4, but the tensor is 1x3x4x2; transpose");
	assert_refused(store(FILES "u1.npy", tensor_of(NEUTRON_TYPE_INT8, 2, 3, 4), &defaults),
		       -EINVAL, &error, "the array is uint8, but the tensor is int8");
	assert_refused(store(FILES "u1.npy", tensor_of(NEUTRON_TYPE_FLOAT32, 2, 3, 4), &defaults),
		       -EINVAL, &error, "the array is uint8, but the tensor is float32");
	assert_refused(store(FILES "f4.npy", tensor_of(NEUTRON_TYPE_INT8, 2, 3, 4), &defaults),
		       -EINVAL, &error, "the array is float32");
	assert_refused(store(FILES "i4.npy", tensor_of(NEUTRON_TYPE_BOOL, 2, 3, 4), &defaults),
		       -ERANGE, &error, "element 2 is 2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pixels_span_the_range_of_each_type),
		cmocka_unit_test(nchw_tensors_get_planes_unless_they_are_channels_last),
		cmocka_unit_test(mean_and_std_follow_the_models_channel_order),
		cmocka_unit_test(images_that_do_not_fit_are_refused),
		cmocka_unit_test(float_arrays_are_rounded_as_the_framework_does),
		cmocka_unit_test(arrays_are_in_the_order_of_the_shape),
		cmocka_unit_test(arrays_that_would_be_misread_are_refused),
	};

	return cmocka_run_group_tests(tests, read_pixels, free_pixels);
}
