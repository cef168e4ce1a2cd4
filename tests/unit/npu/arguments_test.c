// SPDX-License-Identifier: MIT
/* Maps, formats, dim orders and the fused conversions, seen through whole jobs. */
#include <stdlib.h>

#include "base/util.h"
#include "compiler/compiler.h"
#include "support/random.h"
#include "support/sim_fixture.h"

#define FORMAT(...) \
	(&(struct neutron_data_format){ .size = sizeof(struct neutron_data_format), __VA_ARGS__ })
#define SHAPE(...)                                 \
	.shape = (const int32_t[]){ __VA_ARGS__ }, \
	.rank = ARRAY_SIZE(((const int32_t[]){ __VA_ARGS__ }))
#define ORDER(...)                     \
	.dim_order = (const uint8_t[]) \
	{                              \
		__VA_ARGS__            \
	}

enum {
	N = 2,
	C = 3,
	H = 4,
	W = 5,
	COUNT = N * C * H * W
};

_Static_assert(COUNT == MIXER_ELEMENTS, "the mixer's tensors have this shape");

static struct neutron_error error;

/* Where element @i of an NCHW tensor lies in NHWC. */
static size_t interleaved(size_t i)
{
	size_t pixels = (size_t)H * W, n = i / pixels / C, c = i / pixels % C;

	return (n * pixels + i % pixels) * C + c;
}

static void maps_and_mixed_formats_give_the_right_tensors(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NULL, sample_mixer(), SESSION());
	const struct neutron_data_format *nchw = FORMAT(SHAPE(N, C, H, W));
	int8_t planar[COUNT], plain[COUNT], plus_addend[COUNT], sum[COUNT];
	int32_t wide[COUNT], seen[COUNT];
	uint64_t seed = 1;

	for (int round = 0; round < 3; round++) {
		random_fill(&seed, planar, sizeof(planar));
		random_fill(&seed, plain, sizeof(plain));
		random_fill(&seed, wide, sizeof(wide));
		assert_ok(neutron_job_set_input(rig.job, 0, planar, sizeof(planar), nchw, &error),
			  &error);
		assert_ok(neutron_job_set_input(rig.job, 1, plain, sizeof(plain), NULL, &error),
			  &error);
		assert_ok(neutron_job_set_input(rig.job, 2, "unused", 6, NULL, &error), &error);
		assert_ok(neutron_job_set_input(rig.job, 3, wide, sizeof(wide), nchw, &error),
			  &error);
		assert_ok(neutron_job_run(rig.job, &error), &error);
		assert_ok(neutron_job_get_output(rig.job, 0, seen, sizeof(seen), NULL, &error),
			  &error);
		assert_ok(neutron_job_get_output(rig.job, 1, plus_addend, COUNT, NULL, &error),
			  &error);
		assert_ok(neutron_job_get_output(rig.job, 2, sum, COUNT, nchw, &error), &error);

		for (size_t i = 0; i < COUNT; i++) {
			assert_int_equal(seen[interleaved(i)], wide[i]);
			assert_int_equal(plus_addend[i], add_saturating(plain[i], MIXER_ADDEND));
			assert_int_equal(sum[i], add_saturating(planar[i], plain[interleaved(i)]));
		}
	}
	sim_fixture_destroy(&rig);
}

static const uint8_t *place_of_input(const struct sim_fixture *rig)
{
	void *data = NULL;

	assert_ok(neutron_job_get_memory(rig->job, NEUTRON_INPUT, 0, &data, NULL, &error), &error);
	return data;
}

static void every_element_size_goes_there_and_back(void **state)
{
	const struct neutron_data_format *nchw = FORMAT(SHAPE(N, C, H, W));
	uint8_t data[COUNT * 8], back[COUNT * 8];
	uint64_t seed = 2;

	for (size_t size = 1; size <= 8; size *= 2) {
		struct sim_fixture rig = sim_fixture_create(NULL,
							    ADDER(.elements = COUNT * size,
								  .channels_last_input = true,
								  .channels_last_output = true),
							    SESSION());

		random_fill(&seed, data, sizeof(data));
		assert_ok(neutron_job_set_input(rig.job, 0, data, COUNT * size, nchw, &error),
			  &error);
		for (size_t i = 0; i < COUNT; i++)
			assert_memory_equal(place_of_input(&rig) + interleaved(i) * size,
					    data + i * size, size);
		assert_ok(neutron_job_run(rig.job, &error), &error);
		assert_ok(neutron_job_get_output(rig.job, 0, back, COUNT * size, nchw, &error),
			  &error);
		assert_memory_equal(back, data, COUNT * size);
		sim_fixture_destroy(&rig);
	}
}

static void each_dim_order_with_each_format(void **state)
{
	const struct {
		bool channels_last;
		const struct neutron_data_format *format;
		const char *refusal; /* if NULL, the data goes in as it is */
	} cases[] = {
		{ true, FORMAT(SHAPE(N, C, H, W), ORDER(0, 2, 3, 1)), NULL },
		{ true, FORMAT(SHAPE(N * C, H, W), ORDER(1, 2, 0)), NULL },
		{ true, FORMAT(SHAPE(N * C, 1, H, W), ORDER(0, 1, 2, 3)), NULL },
		{ true, FORMAT(SHAPE(N, C, H, W), ORDER(0, 3, 1, 2)),
		  "neither contiguous nor channels-last" },
		{ true, FORMAT(SHAPE(N, C, H, W), ORDER(1, 0, 2, 3)),
		  "neither contiguous nor channels-last" },
		{ true, FORMAT(SHAPE(N * C, H * W)), "rank 3 or more, not 2" },
		{ true, NULL, "needs a shape" },
		{ true, FORMAT(.rank = 4, ORDER(0, 1, 2, 3)), "gives it no shape" },
		{ true, FORMAT(SHAPE(N, C, H, W + 1)), "do not make up its 120 bytes" },
		{ true, FORMAT(SHAPE(-N, -C, H, W)), "do not make up its 120 bytes" },
		{ true, FORMAT(SHAPE(N, 0, H, W)), "do not make up its 120 bytes" },
		{ true, FORMAT(SHAPE(N, C, H, W), .type = NEUTRON_TYPE_INT16), "do not make up" },
		{ true, FORMAT(SHAPE(N, H, W)), "element" },
		{ true, FORMAT(SHAPE(1, 1, 1, 1, 1, N, C, H, W)), "rank 9" },
		{ false, NULL, NULL },
		{ false, FORMAT(SHAPE(N, C, H, W), ORDER(0, 1, 2, 3)), NULL },
		{ false, FORMAT(SHAPE(N, C, H, W), ORDER(0, 2, 3, 1)), "must be contiguous" },
		{ false, FORMAT(SHAPE(N, C, H, W), ORDER(0, 3, 1, 2)), "must be contiguous" },
	};
	uint8_t data[COUNT];
	uint64_t seed = 3;

	random_fill(&seed, data, sizeof(data));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct sim_fixture rig = sim_fixture_create(
			"sim",
			ADDER(.elements = COUNT, .channels_last_input = cases[i].channels_last),
			SESSION());
		int ret = neutron_job_set_input(rig.job, 0, data, COUNT, cases[i].format, &error);

		if (cases[i].refusal) {
			assert_refused(ret, -EINVAL, &error, cases[i].refusal);
		} else {
			assert_ok(ret, &error);
			assert_memory_equal(place_of_input(&rig), data, COUNT);
		}
		sim_fixture_destroy(&rig);
	}
}

static void floats_are_quantised_and_transposed_on_the_way(void **state)
{
	const struct neutron_quantization halves = { 0.5f, -10, -128, 127,
						     NEUTRON_ROUNDING_EXECUTORCH };
	const struct neutron_data_format *format =
		FORMAT(SHAPE(N, C, H, W), .type = NEUTRON_TYPE_FLOAT32, .quantization = &halves);
	struct sim_fixture rig =
		sim_fixture_create(NULL,
				   ADDER(.elements = COUNT, .addend = 2,
					 .channels_last_input = true, .channels_last_output = true),
				   SESSION());
	float input[COUNT], output[COUNT];

	for (int i = 0; i < COUNT; i++)
		input[i] = (float)i / 2 + 0.1f;
	assert_refused(neutron_job_set_input(rig.job, 0, input, COUNT, format, &error), -EINVAL,
		       &error, "480 bytes as float32, not 120");
	assert_ok(neutron_job_set_input(rig.job, 0, input, sizeof(input), format, &error), &error);
	assert_ok(neutron_job_run(rig.job, &error), &error);
	assert_ok(neutron_job_get_output(rig.job, 0, output, sizeof(output), format, &error),
		  &error);
	for (int i = 0; i < COUNT; i++) {
		assert_int_equal((int8_t)place_of_input(&rig)[interleaved(i)], i - 10);
		assert_true(output[i] == (float)i / 2 + 1);
	}
	sim_fixture_destroy(&rig);
}

/* Its input is int8 [1, 32, 32, 3], with the scale 1 and the zero point -128. */
static struct sim_fixture resnet(void)
{
	struct compile_options options = { .target = "virt" };
	struct compile_result result = { 0 };
	struct sample file;

	file.data = read_corpus_file("plain/mlperf_resnet8.tflite", &file.size);
	assert_ok(compile_model(file.data, file.size, &options, &result, &error), &error);
	free(file.data);
	file = (struct sample){ malloc(result.size), result.size };
	memcpy(file.data, result.data, result.size);
	compile_result_free(&result);
	return sim_fixture_create(NULL, file, SESSION());
}

static void a_tflite_tensor_takes_planar_floats_and_images(void **state)
{
	enum {
		SIDE = 32,
		STRIDE = SIDE * 3 + 7,
		BYTES = SIDE * SIDE * 3
	};
	static uint8_t pixels[SIDE * STRIDE], expected[BYTES];
	static float planes[BYTES];
	struct neutron_image image = { pixels, SIDE, SIDE, 3, STRIDE, { 0 }, { 1, 1, 1 } };
	struct sim_fixture rig = resnet();
	uint64_t seed = 4;

	random_fill(&seed, pixels, sizeof(pixels));
	for (size_t i = 0; i < BYTES; i++) {
		uint8_t pixel = pixels[i / 3 / SIDE * STRIDE + i % (BYTES / SIDE)];

		expected[i] = pixel - 128;
		planes[i % 3 * SIDE * SIDE + i / 3] = pixel;
	}
	assert_ok(neutron_job_set_image(rig.job, 0, &image, NULL, &error), &error);
	assert_memory_equal(place_of_input(&rig), expected, BYTES);

	assert_ok(neutron_job_set_input(rig.job, 0, pixels, BYTES, NULL, &error), &error);
	assert_ok(neutron_job_set_input(
			  rig.job, 0, planes, sizeof(planes),
			  FORMAT(.type = NEUTRON_TYPE_FLOAT32, .rank = 4, ORDER(0, 3, 1, 2)),
			  &error),
		  &error);
	assert_memory_equal(place_of_input(&rig), expected, BYTES);

	image.width = SIDE / 2;
	image.height = (size_t)SIDE * 2;
	assert_refused(neutron_job_set_image(rig.job, 0, &image, NULL, &error), -EINVAL, &error,
		       "takes 32x32 pixels of 3 channels, but the image has 16x64");
	assert_refused(neutron_job_set_image(rig.job, 0, &image,
					     &(struct neutron_quantization){ 1, 0, 0, 255, 0 },
					     &error),
		       -EINVAL, &error, "it is int8, but");
	assert_refused(neutron_job_set_input(rig.job, 0, pixels, BYTES,
					     FORMAT(.type = NEUTRON_TYPE_UINT8), &error),
		       -EINVAL, &error, "it is int8, but the data is uint8");
	assert_refused(neutron_job_set_input(rig.job, 0, pixels, BYTES,
					     FORMAT(SHAPE(1, 3, SIDE, SIDE)), &error),
		       -EINVAL, &error, "not the one in the model");
	sim_fixture_destroy(&rig);
}

static void wrong_indices_and_sizes_are_named(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NULL, USUAL_ADDER, SESSION());
	const struct neutron_quantization unit = { 1, 0, -128, 127, 0 };
	uint8_t data[ADDER_ELEMENTS + 1] = { 0 };
	struct neutron_image image = { data, 10, 10, 1, 10, { 0 }, { 1 } };
	void *place;

	assert_refused(neutron_job_set_input(rig.job, 1, data, 1, NULL, &error), -EINVAL, &error,
		       "no input 1; the graph takes 1");
	assert_refused(neutron_job_set_input(rig.job, 0, data, sizeof(data), NULL, &error), -EINVAL,
		       &error, "input 0: wrong size: it takes 5000 bytes, not 5001");
	assert_refused(neutron_job_set_image(rig.job, 0, &image, NULL, &error), -EINVAL, &error,
		       "no scale");
	assert_refused(neutron_job_set_image(rig.job, 0, &image, &unit, &error), -EINVAL, &error,
		       "takes 5000 bytes, not 10x10");
	assert_refused(neutron_job_submit(rig.job, &error), -ENODATA, &error,
		       "input 0 was never set");
	assert_ok(adder_run(rig.job, 1, &error), &error);
	assert_refused(neutron_job_get_output(rig.job, 1, data, 1, NULL, &error), -EINVAL, &error,
		       "no output 1");
	assert_refused(neutron_job_get_output(rig.job, 0, data, 1, NULL, &error), -EINVAL, &error,
		       "output 0: wrong size");
	assert_refused(neutron_job_get_memory(rig.job, NEUTRON_OUTPUT, 1, &place, NULL, &error),
		       -EINVAL, &error, "no output 1");
	assert_refused(neutron_job_get_memory(rig.job, 2, 0, &place, NULL, &error), -EINVAL, &error,
		       "unknown direction");
	sim_fixture_destroy(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(maps_and_mixed_formats_give_the_right_tensors),
		cmocka_unit_test(every_element_size_goes_there_and_back),
		cmocka_unit_test(each_dim_order_with_each_format),
		cmocka_unit_test(floats_are_quantised_and_transposed_on_the_way),
		cmocka_unit_test(a_tflite_tensor_takes_planar_floats_and_images),
		cmocka_unit_test(wrong_indices_and_sizes_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
