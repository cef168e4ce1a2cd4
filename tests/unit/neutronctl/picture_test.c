// SPDX-License-Identifier: MIT
#include <errno.h>

#include "fixture.h"
#include "neutronctl/files/picture.h"

#define WIDTH 13
#define HEIGHT 9
#define BMP_PIXELS_OFFSET_FIELD 10
#define BMP_INFO_SIZE_FIELD 14
#define BMP_WIDTH_FIELD 18
#define BMP_HEIGHT_FIELD 22
#define BMP_PLANES_AND_DEPTH_FIELD 26
#define BMP_COMPRESSION_FIELD 30

static struct neutron_error error;
static struct neutron_rectangle kept;

static struct picture decode_fixture(const char *name)
{
	size_t size;
	uint8_t *file = read_fixture(name, "", &size);
	struct picture picture;

	if (picture_decode(&picture, file, size, &error))
		fail_msg("%s: %s", name, error.message);
	free(file);
	return picture;
}

static void assert_refusal(const uint8_t *file, size_t size, int code, const char *cause)
{
	struct picture picture;

	assert_refused(picture_decode(&picture, file, size, &error), code, &error, cause);
	free(picture.pixels);
}

static void assert_pixels(struct picture picture, const char *name)
{
	size_t size;
	uint8_t *expected = read_fixture(name, ".rgb", &size);

	assert_int_equal(picture.width * picture.height * picture.channels, size);
	for (size_t i = 0; i < size; i++)
		if (picture.pixels[i] != expected[i])
			fail_msg("%s: byte %zu is %d, not %d", name, i, picture.pixels[i],
				 expected[i]);
	free(expected);
	free(picture.pixels);
}

static void pixels_are_those_that_pillow_reads(void **state)
{
	static const char *const names[] = {
		"rgb.png",	  "alpha.png",	     "grey.png",
		"bilevel.png",	  "palette.png",     "transparent_palette.png",
		"interlaced.png", "gamma.png",	     "deep.png",
		"rgb.bmp",	  "alpha.bmp",	     "grey.bmp",
		"bilevel.bmp",	  "palette.bmp",     "v5.bmp",
		"rgb.jpg",	  "progressive.jpg", "grey.jpg",
		"rgb.ppm",	  "grey.pgm",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct picture picture = decode_fixture(names[i]);

		assert_int_equal(picture.width, WIDTH);
		assert_pixels(picture, names[i]);
	}
}

static void photographs_are_turned_upright(void **state)
{
	for (int orientation = 2; orientation <= 8; orientation++) {
		struct picture picture;
		char name[32];

		snprintf(name, sizeof(name), "turned%d.jpg", orientation);
		picture = decode_fixture(name);
		assert_int_equal(picture.width, orientation < 5 ? WIDTH : HEIGHT);
		assert_pixels(picture, name);
	}
	assert_pixels(decode_fixture("turned6.png"), "turned6.png");
}

/* Give the header @info_size bytes, and put @gap bytes before the pixels. */
static void assert_bmp_variant(const char *name, uint32_t info_size, size_t gap)
{
	size_t size, length = BMP_INFO_SIZE_FIELD + info_size;
	uint8_t *file = read_fixture(name, "", &size), variant[4096] = { 0 };
	size_t table = BMP_INFO_SIZE_FIELD + load_u32(file + BMP_INFO_SIZE_FIELD);
	size_t start = load_u32(file + BMP_PIXELS_OFFSET_FIELD);
	struct picture picture;

	memcpy(variant, file, MIN(table, length));
	memcpy(variant + length, file + table, start - table);
	length += start - table + gap;
	memcpy(variant + length, file + start, size - start);
	store_u32(variant + BMP_INFO_SIZE_FIELD, info_size);
	store_u32(variant + BMP_PIXELS_OFFSET_FIELD, length);
	if (!strcmp(name, "alpha.bmp") && info_size > 40) {
		store_u32(variant + BMP_COMPRESSION_FIELD, 3);
		memcpy(variant + BMP_INFO_SIZE_FIELD + 40, (uint32_t[]){ 0xff0000, 0xff00, 0xff },
		       12);
	}
	assert_ok(picture_decode(&picture, variant, length + size - start, &error), &error);
	assert_pixels(picture, name);
	free(file);
}

static void a_bmp_may_have_any_header_and_a_gap(void **state)
{
	static const char *const names[] = { "rgb.bmp", "alpha.bmp", "grey.bmp", "bilevel.bmp" };
	static const uint32_t info_sizes[] = { 40, 52, 56, 108, 124 };

	for (size_t i = 0; i < ARRAY_SIZE(names) * ARRAY_SIZE(info_sizes) * 3; i++)
		assert_bmp_variant(names[i % 4], info_sizes[i / 4 % 5], i / 20 * 1001);
}

static void a_ppm_of_any_depth_spans_the_same_range(void **state)
{
	static const char *const files[] = { "P3\n# GIMP\n1 1\n15\n15 1 5\n",
					     "P6 1 1 15\n\x0f\x01\x05",
					     "P6 1 1 65535\n\xff\xff\x11\x11\x55\x55" };
	struct picture picture;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		const uint8_t *file = (const uint8_t *)files[i];

		assert_ok(picture_decode(&picture, file, strlen(files[i]), &error), &error);
		assert_memory_equal(picture.pixels, ((uint8_t[]){ 255, 17, 85 }), 3);
		free(picture.pixels);
		assert_refusal(file, strlen(files[i]) - 2, -EINVAL, "Premature end");
	}
	assert_ok(picture_decode(&picture, (const uint8_t *)"P5 1 1 65535\n\x55\x55", 15, &error),
		  &error);
	assert_memory_equal(picture.pixels, ((uint8_t[]){ 85, 85, 85 }), 3);
	free(picture.pixels);
}

static void a_bmp_may_run_top_down(void **state)
{
	size_t size, row = (size_t)WIDTH * PICTURE_RGB;
	uint8_t *file = read_fixture("rgb.bmp", "", &size);
	struct picture usual = decode_fixture("rgb.bmp"), flipped;

	store_u32(file + BMP_HEIGHT_FIELD, -HEIGHT);
	assert_ok(picture_decode(&flipped, file, size, &error), &error);
	assert_memory_equal(flipped.pixels, usual.pixels + (HEIGHT - 1) * row, row);
	free(flipped.pixels);
	free(usual.pixels);
	free(file);
}

static void a_bmp_must_keep_to_its_palette(void **state)
{
	/* Two pixels, and a palette of one colour. What follows them in the row is padding. */
	enum {
		PALETTE = 54,
		ROW = PALETTE + 4
	};
	static const struct {
		uint32_t depth;
		uint8_t padded[4], second_is_1[4];
	} cases[] = {
		{ 1, { 0x3f, 0xff, 0xff, 0xff }, { 0x40 } },
		{ 4, { 0x00, 0xff, 0xff, 0xff }, { 0x01 } },
		{ 8, { 0x00, 0x00, 0xff, 0xff }, { 0x00, 0x01 } },
	};
	uint8_t file[ROW + 4] = { 'B', 'M', [PALETTE] = 30, 20, 10 };
	struct picture picture;

	store_u32(file + BMP_PIXELS_OFFSET_FIELD, ROW);
	store_u32(file + BMP_INFO_SIZE_FIELD, 40);
	store_u32(file + BMP_WIDTH_FIELD, 2);
	store_u32(file + BMP_HEIGHT_FIELD, 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		store_u32(file + BMP_PLANES_AND_DEPTH_FIELD, cases[i].depth << 16 | 1);
		memcpy(file + ROW, cases[i].padded, sizeof(cases[i].padded));
		assert_ok(picture_decode(&picture, file, sizeof(file), &error), &error);
		assert_memory_equal(picture.pixels, ((uint8_t[]){ 10, 20, 30, 10, 20, 30 }), 6);
		free(picture.pixels);

		memcpy(file + ROW, cases[i].second_is_1, sizeof(cases[i].second_is_1));
		assert_refusal(file, sizeof(file), -EINVAL, "colour 1 of a palette of 1");
	}
}

static void grey_is_pillows(void **state)
{
	struct picture picture = decode_fixture("rgb.png"), grey = decode_fixture("grey.png");

	picture_to_grey(&picture);
	for (size_t i = 0; i < picture.width * picture.height; i++)
		assert_int_equal(picture.pixels[i], grey.pixels[i * PICTURE_RGB]);
	free(picture.pixels);
	free(grey.pixels);
}

static void assert_stretches_to(const char *name, size_t width, size_t height)
{
	size_t size;
	uint8_t *pillows = read_fixture(name, ".rgb", &size);
	struct picture picture = decode_fixture("rgb.png");

	assert_ok(picture_resize(&picture, width, height, false, &kept, &error), &error);
	assert_int_equal(picture.width * picture.height * picture.channels, size);
	for (size_t i = 0; i < size; i++)
		assert_in_range(picture.pixels[i] - pillows[i] + 1, 0, 2);
	free(picture.pixels);
	free(pillows);
}

static void stretching_is_within_one_of_pillows_bilinear_filter(void **state)
{
	assert_stretches_to("stretched_6x4", 6, 4);
	assert_stretches_to("stretched_7x10", 7, 10);
	assert_stretches_to("stretched_30x1", 30, 1);
}

static void cropping_keeps_the_centre(void **state)
{
	struct picture whole = decode_fixture("rgb.png"), square = decode_fixture("rgb.png");
	size_t row = (size_t)HEIGHT * PICTURE_RGB, margin = (WIDTH - HEIGHT) / 2;

	assert_ok(picture_resize(&square, HEIGHT, HEIGHT, true, &kept, &error), &error);
	assert_int_equal(kept.x, margin);
	for (size_t y = 0; y < HEIGHT; y++)
		assert_memory_equal(square.pixels + y * row,
				    whole.pixels + (y * WIDTH + margin) * PICTURE_RGB, row);
	free(square.pixels);
	free(whole.pixels);
}

static void every_truncation_is_refused(void **state)
{
	static const char *const names[] = { "rgb.png", "rgb.jpg", "progressive.jpg", "rgb.bmp",
					     "palette.bmp" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		size_t size;
		uint8_t *file = read_fixture(names[i], "", &size);

		while (--size >= 8)
			assert_refusal(file, size, -EINVAL, "truncated");
		free(file);
	}
}

static void other_faults_are_refused_with_the_cause(void **state)
{
	size_t size;
	uint8_t *file = read_fixture("cmyk.jpg", "", &size);

	assert_refusal(file, size, -ENOTSUP, "CMYK");
	assert_refusal((const uint8_t *)"GIF89a", 6, -EINVAL, "a GIF image");
	assert_refusal((const uint8_t *)"picture", 7, -EINVAL, "not a PNG, JPEG or BMP");
	free(file);

	file = read_fixture("rgb.png", "", &size);
	file[size / 2] ^= 1;
	assert_refusal(file, size, -EINVAL, "bad PNG");
	free(file);

	file = read_fixture("rgb.bmp", "", &size);
	store_u32(file + BMP_WIDTH_FIELD, PICTURE_MAX_SIDE + 1);
	assert_refusal(file, size, -EFBIG, "16385x9 is past the limits");
	store_u32(file + BMP_WIDTH_FIELD, 9000);
	store_u32(file + BMP_HEIGHT_FIELD, 9000);
	assert_refusal(file, size, -EFBIG, "9000x9000 is past the limits");
	store_u32(file + BMP_COMPRESSION_FIELD, 1);
	assert_refusal(file, size, -ENOTSUP, "compressed");
	store_u32(file + BMP_PIXELS_OFFSET_FIELD, 20);
	assert_refusal(file, size, -EINVAL, "inside its header");
	free(file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pixels_are_those_that_pillow_reads),
		cmocka_unit_test(photographs_are_turned_upright),
		cmocka_unit_test(a_bmp_may_have_any_header_and_a_gap),
		cmocka_unit_test(a_ppm_of_any_depth_spans_the_same_range),
		cmocka_unit_test(a_bmp_may_run_top_down),
		cmocka_unit_test(a_bmp_must_keep_to_its_palette),
		cmocka_unit_test(grey_is_pillows),
		cmocka_unit_test(stretching_is_within_one_of_pillows_bilinear_filter),
		cmocka_unit_test(cropping_keeps_the_centre),
		cmocka_unit_test(every_truncation_is_refused),
		cmocka_unit_test(other_faults_are_refused_with_the_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
