// SPDX-License-Identifier: MIT
/* Inputs and outputs: formats, images, and using them in place. */
#include <math.h>

#include "base/util.h"
#include "fixture.h"
#include "runner/runner.h"
#include "support/random.h"

#define HEIGHT 5
#define WIDTH 7
#define CHANNELS 3
#define PIXELS ((size_t)HEIGHT * WIDTH)
#define ELEMENTS (PIXELS * CHANNELS)
#define ROW_STRIDE (WIDTH * CHANNELS + 4)

#define FORMAT(...) \
	(&(struct neutron_data_format){ .size = sizeof(struct neutron_data_format), __VA_ARGS__ })

/* An image of @type goes through a QUANTIZE if it needs one, and becomes NHWC, for a RELU. */
static struct neutron_inference *load_image_model(enum neutron_type type, bool planar)
{
	struct ir_graph graph = { 0 };
	int32_t input = planar ? add_tensor(&graph, type, LIST(1, CHANNELS, HEIGHT, WIDTH)) :
				 add_tensor(&graph, type, LIST(1, HEIGHT, WIDTH, CHANNELS));
	int32_t tensor = input;

	if (type == NEUTRON_TYPE_UINT8)
		ok(ir_set_quantization(&graph, input, 1.0f / 16, 128, &error));
	if (type != NEUTRON_TYPE_INT8)
		tensor = apply(&graph, IR_QUANTIZE, NEUTRON_TYPE_INT8, &tensor, 1);
	if (planar)
		tensor = add_transposition(&graph, tensor, LIST(0, 2, 3, 1));
	tensor = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &tensor, 1);
	set_interface(&graph, &input, 1, &tensor, 1);
	return load_graph(&graph, 0);
}

static void check_image(struct neutron_inference *inference, uint64_t seed)
{
	uint8_t pixels[HEIGHT * ROW_STRIDE];
	const struct neutron_image image = {
		pixels,
		WIDTH,
		HEIGHT,
		CHANNELS,
		ROW_STRIDE,
		{ 10, 50, 90 },
		{ 0.04f, 0.03f, 0.05f },
	};
	int8_t output[ELEMENTS];

	random_fill(&seed, pixels, sizeof(pixels));
	ok(neutron_inference_set_image(inference, 0, &image, NULL, &error));
	ok(neutron_inference_run(inference, &error));
	ok(neutron_inference_get_output(inference, 0, output, sizeof(output), NULL, &error));
	for (size_t i = 0; i < ELEMENTS; i++) {
		size_t row = i / CHANNELS / WIDTH, channel = i % CHANNELS;
		uint8_t pixel = pixels[row * ROW_STRIDE + i % ((size_t)WIDTH * CHANNELS)];
		long steps =
			lroundf(((float)pixel - image.mean[channel]) * image.scale[channel] * 16);

		assert_int_equal(output[i], MIN(MAX(steps, 0), INT8_MAX));
	}
}

static void test_an_image_fills_each_kind_of_input(void **state)
{
	static const enum neutron_type types[] = { NEUTRON_TYPE_INT8, NEUTRON_TYPE_UINT8,
						   NEUTRON_TYPE_FLOAT32 };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(types); i++) {
		struct neutron_inference *inference = load_image_model(types[i / 2], i % 2);
		struct image_target target;
		void *job_memory, *own;

		/* Whatever the input, the pixels go straight into the job buffer... */
		ok(inference_begin_image(inference, 0, &target, &error));
		ok(neutron_job_get_memory(inference->jobs[0], NEUTRON_INPUT, 0, &job_memory, NULL,
					  &error));
		assert_ptr_equal(target.data, job_memory);
		check_image(inference, i);

		/* ...until the caller can see the input's own memory. */
		ok(neutron_inference_get_memory(inference, NEUTRON_INPUT, 0, &own, NULL, &error));
		ok(inference_begin_image(inference, 0, &target, &error));
		assert_ptr_equal(target.data, own);
		check_image(inference, i + 100);
		neutron_inference_free(inference);
	}
}

static void test_wrong_data_names_the_tensor_and_what_it_takes(void **state)
{
	struct neutron_inference *inference = load_image_model(NEUTRON_TYPE_UINT8, false);
	struct neutron_image image = {
		(const uint8_t *)"", WIDTH, WIDTH, CHANNELS, 0, { 0 }, { 1 }
	};
	const struct neutron_quantization signed_range = { 1, 0, INT8_MIN, INT8_MAX, 0 };
	uint8_t data[ELEMENTS] = { 0 };
	void *memory;

	refused(neutron_inference_set_input(inference, 1, data, 1, NULL, &error), -EINVAL,
		"there is no input 1; the model has 1");
	refused(neutron_inference_set_input(inference, 0, data, 1, NULL, &error), -EINVAL,
		"input 0: wrong size: it takes 105 bytes");
	refused(neutron_inference_set_input(inference, 0, data, sizeof(data),
					    FORMAT(.type = NEUTRON_TYPE_INT8), &error),
		-EINVAL, "it is uint8, but the data is int8");
	refused(neutron_inference_get_memory(inference, 2, 0, &memory, NULL, &error), -EINVAL,
		"unknown direction");
	refused(neutron_inference_set_image(inference, 0, &image, NULL, &error), -EINVAL,
		"it takes 7x5 pixels of 3 channels, but the image has 7x7");
	image.height = HEIGHT;
	refused(neutron_inference_set_image(inference, 0, &image, NULL, &error), -EINVAL,
		"rows are 0 bytes apart");
	refused(neutron_inference_set_image(inference, 0, &image, &signed_range, &error), -EINVAL,
		"it is uint8");
	refused(neutron_inference_run(inference, &error), -ENODATA, "never set");
	neutron_inference_free(inference);
}

static void test_floats_in_planes_are_converted_both_ways(void **state)
{
	struct neutron_inference *inference = load_image_model(NEUTRON_TYPE_UINT8, false);
	const struct neutron_data_format *planes = FORMAT(.type = NEUTRON_TYPE_FLOAT32, .rank = 4,
							  .dim_order = (uint8_t[]){ 0, 3, 1, 2 });
	float input[ELEMENTS], output[ELEMENTS];
	int8_t bytes[ELEMENTS];

	for (size_t i = 0; i < ELEMENTS; i++)
		input[i] = (float)i / 16;
	ok(neutron_inference_set_input(inference, 0, input, sizeof(input), planes, &error));
	ok(neutron_inference_run(inference, &error));
	ok(neutron_inference_get_output(inference, 0, output, sizeof(output), planes, &error));
	ok(neutron_inference_get_output(inference, 0, bytes, sizeof(bytes), NULL, &error));
	assert_memory_equal(input, output, sizeof(input));
	for (size_t i = 0; i < ELEMENTS; i++)
		assert_int_equal(bytes[i], i % CHANNELS * PIXELS + i / CHANNELS);
	neutron_inference_free(inference);
}

static void test_float_tensors_work_in_place(void **state)
{
	struct neutron_runner *runner = load_file(relay_model(1), NULL);
	struct neutron_inference *inference;
	float values[RELAY_SIZE];
	void *input, *output;
	size_t size;

	ok(neutron_inference_create(runner, &inference, &error));
	relay_fill(values, 1);
	ok(neutron_inference_set_input(inference, 0, values, sizeof(values), NULL, &error));
	ok(neutron_inference_run(inference, &error));
	ok(neutron_inference_get_memory(inference, NEUTRON_OUTPUT, 0, &output, &size, &error));
	assert_int_equal(size, sizeof(values));
	assert_true(relay_is_right(output, 1, 1));

	ok(neutron_inference_get_memory(inference, NEUTRON_INPUT, 0, &input, NULL, &error));
	ok(neutron_inference_set_input(inference, 0, values, sizeof(values), NULL, &error));
	assert_memory_equal(input, values, sizeof(values));
	relay_fill(input, 2);
	assert_true(relay_is_right(output, 1, 1));
	ok(neutron_inference_run(inference, &error));
	assert_true(relay_is_right(output, 2, 1));
	neutron_inference_free(inference);
	neutron_runner_free(runner);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_an_image_fills_each_kind_of_input),
		cmocka_unit_test(test_wrong_data_names_the_tensor_and_what_it_takes),
		cmocka_unit_test(test_floats_in_planes_are_converted_both_ways),
		cmocka_unit_test(test_float_tensors_work_in_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
