// SPDX-License-Identifier: MIT
/* Seeded property tests: the scalar and the vector routines against the definitions. */
#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "frame/columns.h"
#include "support/random.h"
#include "support/test.h"

static void columns_are_interpolated_between_pixel_centres(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 1500; round++) {
		struct column_source source = { .channels = round % 2 ? 3 : 1 };
		struct axis *axis = &source.axis;
		struct columns columns = { 0 };
		uint8_t *src, *buffer;
		const uint8_t *row;

		axis->length = random_between(&seed, 1, round % 5 ? 90 : 3000);
		axis->count = round % 7 ? (uint32_t)random_between(&seed, 1, 90) : axis->length;
		source.step = random_between(&seed, (int)source.channels, 4);
		for (size_t c = 0; c < source.channels; c++)
			source.offsets[c] = random_between(&seed, 0, (int)source.step - 1);
		source.bytes = source.step * axis->length;
		src = malloc(MAX(source.bytes, WINDOW_BYTES));
		buffer = malloc(align_up(axis->count * source.channels, STEP_BYTES));
		random_fill(&seed, src, MAX(source.bytes, WINDOW_BYTES));

		assert_true(columns_plan(&columns, &source));
		row = columns_pick(*state, &columns, buffer, src);
		for (size_t i = 0; i < axis->count * source.channels; i++) {
			size_t pixel = i / source.channels;
			double x = ((double)pixel + 0.5) * axis->length / axis->count - 0.5;
			double at =
				floor(fmin(fmax(x, 0), axis->length - 1) * 256 + 0.5 + 1e-7) / 256;
			const uint8_t *left = src + source.offsets[i % source.channels] +
					      (size_t)at * source.step;
			double part = at - floor(at);
			double value =
				*left * (1 - part) + (part > 0 ? left[source.step] * part : 0);

			if (row[i] != (int)(value + 0.5))
				fail_msg("round %d: byte %zu is %d, not %g", round, i, row[i],
					 value);
		}
		columns_free(&columns);
		free(buffer);
		free(src);
	}
}

static void normalization_matches_its_definition(void **state)
{
	const struct frame_simd *simd = *state;
	const float mean[] = { 123.675f, 116.28f, 103.53f }, scale[] = { 0.0171f, -0.0175f, 1 };
	struct normalization normalization;
	uint64_t seed = 2;

	for (size_t i = 0; i < NORMALIZATION_PERIOD; i++) {
		normalization.mean[i] = mean[i % 3];
		normalization.scale[i] = scale[i % 3];
	}
	for (size_t count = 3; count < 200; count += 3) {
		uint8_t *src = malloc(count), *dst = malloc(1 + count * sizeof(float));

		random_fill(&seed, src, count);
		simd->normalize(dst + 1, src, count, &normalization);
		for (size_t i = 0; i < count; i++) {
			float value = ((float)src[i] - mean[i % 3]) * scale[i % 3];

			assert_memory_equal(dst + 1 + i * sizeof(value), &value, sizeof(value));
		}
		free(dst);
		free(src);
	}
}

static void packing_drops_each_fourth_byte(void **state)
{
	const struct frame_simd *simd = *state;
	uint64_t seed = 4;

	for (size_t pixels = 1; pixels < 100; pixels++) {
		uint8_t *src = malloc(4 * pixels), *dst = malloc(3 * pixels);
		uint8_t addend = (uint8_t)random_between(&seed, 0, UINT8_MAX);

		random_fill(&seed, src, 4 * pixels);
		simd->pack_pixels(dst, src, pixels, addend);
		for (size_t i = 0; i < 3 * pixels; i++)
			assert_int_equal(dst[i], (uint8_t)(src[i / 3 * 4 + i % 3] + addend));
		free(dst);
		free(src);
	}
}

static void searches_find_the_first_value_at_every_place(void **state)
{
	const struct frame_simd *simd = *state;
	uint64_t seed = 3;

	for (size_t count = 1; count < 300; count += count < 70 ? 1 : 23) {
		uint8_t *bytes = malloc(count);
		float *floats = malloc(count * sizeof(*floats));

		for (size_t first = 0; first <= count; first++) {
			int limit = random_between(&seed, INT8_MIN, INT8_MAX - 1);
			uint8_t flip = first % 2 ? 0x80 : 0;

			for (size_t i = 0; i < count; i++) {
				int value = random_between(&seed, i == first ? limit + 1 : INT8_MIN,
							   i < first ? limit : INT8_MAX);

				bytes[i] = (uint8_t)value ^ flip;
				floats[i] = i != first && value % 5 == 0 ? NAN : (float)value;
			}
			assert_int_equal(simd->find_byte_above(bytes, count, flip, (int8_t)limit),
					 first);
			assert_int_equal(simd->find_float_above((const uint8_t *)floats, count,
								(float)limit),
					 first);
		}
		free(floats);
		free(bytes);
	}
}

static int use_scalar_simd(void **state)
{
	*state = (void *)&frame_scalar;
	return 0;
}

static int use_vector_simd(void **state)
{
	*state = (void *)frame_best_simd();
	print_message("Testing the %s routines\n", frame_best_simd()->name);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(columns_are_interpolated_between_pixel_centres),
		cmocka_unit_test(normalization_matches_its_definition),
		cmocka_unit_test(searches_find_the_first_value_at_every_place),
	};
	const struct CMUnitTest packing[] = { cmocka_unit_test(packing_drops_each_fourth_byte) };
	int failed = cmocka_run_group_tests_name("scalar", tests, use_scalar_simd, NULL);

	if (frame_best_simd() == &frame_scalar) {
		print_message("[  SKIPPED ] this CPU has no vector routines\n");
		return failed;
	}
	if (frame_best_simd()->pack_pixels)
		failed += cmocka_run_group_tests_name("packing", packing, use_vector_simd, NULL);
	return failed + cmocka_run_group_tests_name("vector", tests, use_vector_simd, NULL);
}
