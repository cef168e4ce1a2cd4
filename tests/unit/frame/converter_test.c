// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include <drm_fourcc.h>

#include "base/util.h"
#include "frame/scene.h"
#include "frame/tensors.h"
#include "support/random.h"
#include "support/test.h"

/* Eight-bit YUV is off by up to 1.6 levels of blue, and libyuv's factors have six fractional bits. */
#define YUV_TOLERANCE 4.5
#define RGB_TOLERANCE 2
#define STEEPEST 1.0

static struct neutron_error error;

static void *convert(const struct neutron_frame *frame, const struct neutron_tensor *tensor,
		     struct neutron_frame_options options, struct neutron_mapping *mapping)
{
	struct neutron_converter *converter;
	void *data = malloc(tensor->bytes);

	options.size = sizeof(options);
	assert_ok(neutron_converter_create(&converter, tensor, &options, &error), &error);
	assert_ok(neutron_converter_run(converter, frame, data, tensor->bytes, mapping, &error),
		  &error);
	neutron_converter_free(converter);
	return data;
}

static struct neutron_frame random_frame(uint64_t *seed, int round, uint32_t width, uint32_t height)
{
	struct neutron_frame frame = { .size = sizeof(frame),
				       .matrix = random_between(seed, 0, 1),
				       .range = random_between(seed, 0, 1) };
	struct neutron_rectangle *crop = &frame.crop;
	int largest = round % 11 ? 70 : 700;

	crop->width =
		round % 4 ? (uint32_t)random_between(seed, 1, largest) : width << round / 4 % 2;
	crop->height = round % 4 ? (uint32_t)random_between(seed, 1, largest / 3) :
				   height << round / 4 % 2;
	frame.width = crop->width;
	frame.height = crop->height;
	if (round % 3) {
		crop->x = random_between(seed, 0, 9);
		crop->y = random_between(seed, 0, 9);
		frame.width += crop->x + random_between(seed, 0, 3);
		frame.height += crop->y + random_between(seed, 0, 3);
	}
	return frame;
}

/* Each pixel of the tensor must show the point of the scene that the mapping names for it. */
static void check_pixels(const uint8_t *pixels, const struct neutron_tensor *tensor,
			 const struct scene *scene, const struct neutron_frame *frame,
			 const char *format, bool bgr, struct neutron_mapping m)
{
	bool is_yuv = !strchr(format, 'r');
	int width = tensor->shape[2], channels = tensor->shape[3];

	for (int i = 0; i < (int)tensor->bytes; i++) {
		int column = i / channels % width, row = i / channels / width, c = i % channels;
		double x = (column + 0.5) * m.scale_x + m.offset_x - m.visible.x;
		double y = (row + 0.5) * m.scale_y + m.offset_y - m.visible.y;
		bool outside = x < 0 || x > m.visible.width || y < 0 || y > m.visible.height;
		double value;

		x = fmin(fmax(x, 0.5), m.visible.width - 0.5) + m.visible.x;
		y = fmin(fmax(y, 0.5), m.visible.height - 0.5) + m.visible.y;
		if (channels == 1 || frame->format == NEUTRON_FORMAT_GREY)
			value = scene_luma(scene, is_yuv ? frame->matrix : NEUTRON_MATRIX_BT601, x,
					   y);
		else
			value = scene_at(scene, bgr ? 2 - c : c, x, y);

		/*
 * A shared chroma sample lies up to half a pixel away, of the frame and of the tensor,
 * and a difference from luma is up to twice as steep as a channel.
 */
		if (outside ? pixels[i] != 114 :
			      fabs(pixels[i] - value) >
				      (is_yuv ? YUV_TOLERANCE + STEEPEST * (m.scale_x + 1) :
						RGB_TOLERANCE))
			fail_msg("%s %ux%u: channel %d at %d,%d is %d, not %.1f", format,
				 frame->width, frame->height, c, column, row, pixels[i],
				 outside ? 114 : value);
	}
}

static void every_format_shows_the_scene_where_the_mapping_says(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 2600; round++) {
		const char *format = scene_formats[round % ARRAY_SIZE(scene_formats)];
		struct neutron_tensor tensor =
			TENSOR(UINT8, 1, random_between(&seed, 4, 20), random_between(&seed, 4, 70),
			       round % 5 ? 3 : 1);
		struct neutron_frame frame =
			random_frame(&seed, round, tensor.shape[2], tensor.shape[1]);
		struct scene scene = scene_make(&seed, frame.width, frame.height, STEEPEST);
		struct neutron_frame_options options = { .fit = random_between(&seed, 0, 2),
							 .flags = random_between(&seed, 0, 1) };
		struct neutron_mapping mapping;
		uint8_t *pixels;

		scene_film(&scene, format, round % 2 ? random_between(&seed, 1, 37) : 0, &frame);
		pixels = convert(&frame, &tensor, options, &mapping);
		if (options.fit != NEUTRON_FIT_CROP)
			assert_memory_equal(&mapping.visible, &frame.crop, sizeof(frame.crop));
		check_pixels(pixels, &tensor, &scene, &frame, format, options.flags, mapping);
		free(pixels);
		scene_free_frame(&frame);
	}
}

static struct neutron_frame noise(uint32_t format, uint32_t width, uint32_t height)
{
	struct neutron_frame frame = { sizeof(frame), format, width, height, .crop = { 0 } };
	uint64_t seed = width;
	size_t bytes;
	void *data;

	assert_ok(neutron_frame_get_bytes(&frame, 0, &bytes, &error), &error);
	data = malloc(bytes);
	random_fill(&seed, data, bytes);
	assert_ok(neutron_frame_set_buffer(&frame, data, bytes, 0, &error), &error);
	return frame;
}

static void each_fit_has_its_mapping(void **state)
{
	static const struct neutron_mapping expected[] = {
		[NEUTRON_FIT_STRETCH] = { 2, 1.125f, 0, 0, { 0, 0, 128, 72 } },
		[NEUTRON_FIT_CROP] = { 1.125f, 1.125f, 28, 0, { 28, 0, 72, 72 } },
		[NEUTRON_FIT_LETTERBOX] = { 2, 2, 0, -28, { 0, 0, 128, 72 } },
	};
	struct neutron_frame frame = noise(NEUTRON_FORMAT_NV12, 128, 72);
	struct neutron_tensor tensor = TENSOR(INT8, 1, 64, 64, 3);

	for (size_t fit = 0; fit < ARRAY_SIZE(expected); fit++) {
		struct neutron_mapping mapping;

		free(convert(&frame, &tensor, (struct neutron_frame_options){ .fit = fit },
			     &mapping));
		assert_memory_equal(&mapping, &expected[fit], sizeof(mapping));
	}
	free((void *)frame.planes[0].data);
}

static double expected_value(const struct neutron_tensor *tensor,
			     const struct neutron_frame_options *options, int channel,
			     uint8_t pixel)
{
	int lowest = tensor->type == NEUTRON_TYPE_INT8 ? INT8_MIN : 0;
	float real;

	if (options->std[0] == 0)
		return tensor->type == NEUTRON_TYPE_FLOAT32 ? (float)pixel * (1.0f / 255) :
							      (float)(pixel + lowest);
	real = ((float)pixel - options->mean[channel]) * (1 / options->std[channel]);
	if (tensor->type == NEUTRON_TYPE_FLOAT32)
		return real;
	return fmin(fmax((double)roundf(real / tensor->scale) + tensor->zero_point, lowest),
		    lowest + 255);
}

static void every_type_and_layout_holds_the_same_pixels(void **state)
{
	const enum neutron_type types[] = { NEUTRON_TYPE_INT8, NEUTRON_TYPE_UINT8,
					    NEUTRON_TYPE_FLOAT32 };
	const struct neutron_frame_options plain = { .fit = NEUTRON_FIT_LETTERBOX };
	const struct neutron_frame_options imagenet = { .fit = NEUTRON_FIT_LETTERBOX,
							.mean = { 123.675f, 116.28f, 103.53f },
							.std = { 58.395f, 57.12f, 57.375f } };

	for (int round = 0; round < 3 * 3 * 2 * 2 * 2; round++) {
		int layout = round / 3 % 3, channels = round / 9 % 2 ? 1 : 3, area = 40 * 50;
		const struct neutron_frame_options *options = round / 18 % 2 ? &imagenet : &plain;
		struct neutron_frame frame = noise(NEUTRON_FORMAT_YUYV, round / 36 ? 97 : 45, 51);
		struct neutron_tensor bytes = TENSOR(UINT8, 1, 40, 50, channels);
		struct neutron_tensor tensor = make_tensor(
			types[round % 3], layout ? (const int32_t[]){ 1, channels, 40, 50, -1 } :
						   (const int32_t[]){ 1, 40, 50, channels, -1 });
		uint8_t *pixels = convert(&frame, &bytes, plain, NULL);
		void *data;

		if (layout == 2)
			memcpy(tensor.dim_order, (uint8_t[]){ 0, 2, 3, 1 }, 4);
		tensor.scale = 0.0186f;
		tensor.zero_point = tensor.type == NEUTRON_TYPE_INT8 ? -14 : 114;
		data = convert(&frame, &tensor, *options, NULL);
		for (int i = 0; i < area * channels; i++) {
			int at = layout == 1 ? i % channels * area + i / channels : i;
			double value =
				tensor.type == NEUTRON_TYPE_FLOAT32 ? ((float *)data)[at] :
				tensor.type == NEUTRON_TYPE_INT8    ? (float)((int8_t *)data)[at] :
								      (float)((uint8_t *)data)[at];

			if (value != expected_value(&tensor, options, i % channels, pixels[i]))
				fail_msg("round %d: element %d is %g", round, i, value);
		}
		free(data);
		free(pixels);
		free((void *)frame.planes[0].data);
	}
}

static void a_converter_follows_changing_frames(void **state)
{
	struct neutron_tensor tensor = TENSOR(UINT8, 1, 24, 40, 3);
	struct neutron_converter *converter;
	uint8_t data[24 * 40 * 3];
	uint64_t seed = 2;

	assert_ok(neutron_converter_create(&converter, &tensor, NULL, &error), &error);
	for (int round = 0; round < 200; round++) {
		uint32_t format;
		struct neutron_frame frame;
		void *fresh;

		neutron_format_from_name(&format, scene_formats[round / 8 % 13], NULL);
		frame = noise(format, 60 + round / 4 % 2, round / 16 % 2 ? 1 : 50);
		frame.matrix = round / 2 % 2;
		random_fill(&seed, (void *)frame.planes[0].data, frame.planes[0].bytes);
		random_fill(&seed, (void *)frame.planes[1].data, frame.planes[1].bytes);
		fresh = convert(&frame, &tensor, (struct neutron_frame_options){ 0 }, NULL);
		assert_ok(
			neutron_converter_run(converter, &frame, data, sizeof(data), NULL, &error),
			&error);
		assert_memory_equal(data, fresh, sizeof(data));
		free(fresh);
		free((void *)frame.planes[0].data);
	}
	neutron_converter_free(converter);
}

static void formats_have_the_codes_of_drm_and_the_sizes_of_v4l2(void **state)
{
	static const struct {
		const char *name;
		uint32_t code;
		size_t tight, padded; /* 5x3, without padding and with a stride of 32 */
	} cases[] = {
		{ "NV12", DRM_FORMAT_NV12, 27, 160 },	 { "nv21", DRM_FORMAT_NV21, 27, 160 },
		{ "i420", DRM_FORMAT_YUV420, 27, 160 },	 { "yv12", DRM_FORMAT_YVU420, 27, 160 },
		{ "YUY2", DRM_FORMAT_YUYV, 36, 96 },	 { "uyvy", DRM_FORMAT_UYVY, 36, 96 },
		{ "rgb24", DRM_FORMAT_BGR888, 45, 96 },	 { "bgr", DRM_FORMAT_RGB888, 45, 96 },
		{ "rgba", DRM_FORMAT_XBGR8888, 60, 96 }, { "BGRx", DRM_FORMAT_XRGB8888, 60, 96 },
		{ "xrgb", DRM_FORMAT_BGRX8888, 60, 96 }, { "xbgr", DRM_FORMAT_RGBX8888, 60, 96 },
		{ "GRAY8", DRM_FORMAT_R8, 15, 96 },	 { NULL, DRM_FORMAT_ARGB8888, 60, 96 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct neutron_frame frame = { sizeof(frame), cases[i].code, 5, 3, .crop = { 0 } };
		size_t bytes;

		if (cases[i].name)
			assert_ok(neutron_format_from_name(&frame.format, cases[i].name, &error),
				  &error);
		assert_int_equal(frame.format, cases[i].code);
		assert_ok(neutron_frame_get_bytes(&frame, 0, &bytes, &error), &error);
		assert_int_equal(bytes, cases[i].tight);
		assert_ok(neutron_frame_get_bytes(&frame, 32, &bytes, &error), &error);
		assert_int_equal(bytes, cases[i].padded);
	}
}

#define assert_frame_refused(change, cause)                                                      \
	do {                                                                                     \
		struct neutron_frame frame = good;                                               \
                                                                                                 \
		(change);                                                                        \
		assert_refused(neutron_converter_run(converter, &frame, data, 48, NULL, &error), \
			       -EINVAL, &error, cause);                                          \
	} while (0)

static void wrong_frames_are_refused(void **state)
{
	struct neutron_frame good = noise(NEUTRON_FORMAT_NV12, 9, 7);
	struct neutron_tensor tensor = TENSOR(INT8, 1, 4, 4, 3);
	struct neutron_converter *converter;
	uint8_t data[48] = { 0 }, untouched[48] = { 0 };

	assert_ok(neutron_converter_create(&converter, &tensor, NULL, &error), &error);
	assert_frame_refused(frame.size = 8, "size field");
	assert_frame_refused(frame.format = DRM_FORMAT_P010, "'P010'");
	assert_frame_refused(frame.format = 0, "0x00000000");
	assert_frame_refused(frame.width = 0, "0x7");
	assert_frame_refused(frame.height = NEUTRON_FRAME_MAX_SIDE + 1, "1 to 16384");
	assert_frame_refused(frame.height = 8, "wrong size: plane 0");
	assert_frame_refused(frame.planes[1].bytes--, "wrong size: plane 1");
	assert_frame_refused(frame.planes[1].stride = 9, "wrong stride: plane 1");
	assert_frame_refused(frame.planes[0].stride = (size_t)-9, "wrong stride: plane 0");
	assert_frame_refused(frame.planes[1].data = NULL, "no data");
	assert_frame_refused(frame.matrix = 2, "matrix");
	assert_frame_refused(frame.crop.x = 1, "empty");
	assert_frame_refused(frame.crop = ((struct neutron_rectangle){ 5, 0, 5, 1 }), "leaves");
	assert_frame_refused(frame.crop = ((struct neutron_rectangle){ 0, -1u, 1, 2 }), "leaves");
	assert_refused(neutron_converter_run(converter, &good, data, 47, NULL, &error), -EINVAL,
		       &error, "takes 48 bytes");
	assert_memory_equal(data, untouched, sizeof(data));

	assert_refused(neutron_frame_set_buffer(&good, data, 104, 0, &error), -EINVAL, &error,
		       "takes 103");
	assert_refused(neutron_frame_set_buffer(&good, data, 103, 8, &error), -EINVAL, &error,
		       "wrong stride");
	neutron_converter_free(converter);
	free((void *)good.planes[0].data);
}

static void assert_input_refused(struct neutron_tensor tensor, struct neutron_frame_options options,
				 const char *cause)
{
	struct neutron_converter *converter;

	options.size = sizeof(options);
	assert_refused(neutron_converter_create(&converter, &tensor, &options, &error), -EINVAL,
		       &error, cause);
}

static void wrong_inputs_and_options_are_refused(void **state)
{
	typedef struct neutron_frame_options options;
	struct neutron_tensor image = TENSOR(INT8, 1, 4, 4, 3);

	assert_input_refused(TENSOR(INT8, 1, 1000), (options){ 0 }, "1x1000 is not one");
	assert_input_refused(TENSOR(INT8, 2, 4, 4, 3), (options){ 0 }, "is not one");
	assert_input_refused(TENSOR(INT8, 1, 4, 0, 3), (options){ 0 }, "is not one");
	assert_input_refused(TENSOR(INT8, 1, 4, 20000, 3), (options){ 0 }, "at most 16384");
	assert_input_refused(TENSOR(INT16, 1, 4, 4, 3), (options){ 0 }, "int16");
	assert_input_refused(image, (options){ .fit = 3 }, "unknown");
	assert_input_refused(image, (options){ .flags = 4 }, "unknown");
	assert_input_refused(image, (options){ .mean = { 1 } }, "std other than 0");
	assert_input_refused(image, (options){ .std = { 1, 1, NAN } }, "channel 2");
	assert_input_refused(image, (options){ .std = { 1, 1, 1 } }, "does not state");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_format_shows_the_scene_where_the_mapping_says),
		cmocka_unit_test(each_fit_has_its_mapping),
		cmocka_unit_test(every_type_and_layout_holds_the_same_pixels),
		cmocka_unit_test(a_converter_follows_changing_frames),
		cmocka_unit_test(formats_have_the_codes_of_drm_and_the_sizes_of_v4l2),
		cmocka_unit_test(wrong_frames_are_refused),
		cmocka_unit_test(wrong_inputs_and_options_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
