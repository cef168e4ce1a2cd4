// SPDX-License-Identifier: MIT
/* What a runner allocates, and when. */
#include <stdatomic.h>
#include <sys/types.h>

#include <neutron/results.h>

#include "fixture.h"
#include "support/model_runner.h"

static atomic_size_t calls, bytes;

/* The linker's --wrap sends the library's calls to counting_NAME(). */
#define COUNT(name, size, parameters, arguments)                   \
	void *real_##name parameters __asm__("__real_" #name);     \
	void *counting_##name parameters __asm__("__wrap_" #name); \
	void *counting_##name parameters                           \
	{                                                          \
		calls++;                                           \
		bytes += (size);                                   \
		return real_##name arguments;                      \
	}

COUNT(malloc, size, (size_t size), (size))
COUNT(calloc, (count) * (size), (size_t count, size_t size), (count, size))
COUNT(aligned_alloc, size, (size_t alignment, size_t size), (alignment, size))
COUNT(realloc, size, (void *block, size_t size), (block, size))
COUNT(reallocarray, (count) * (size), (void *block, size_t count, size_t size),
      (block, count, size))
COUNT(mmap64, 0, (void *hint, size_t size, int access, int flags, int fd, off_t offset),
      (hint, size, access, flags, fd, offset))

static void assert_runs_without_allocating(struct neutron_inference *inference)
{
	const struct neutron_runner_info *info = neutron_inference_get_info(inference);
	static uint8_t data[1 << 20];

	/* The first run may start sim's thread and size its memory. */
	for (int run = 0; run < 4; run++) {
		if (run == 2)
			calls = 0;
		for (uint32_t i = 0; i < info->input_count; i++)
			ok(neutron_inference_set_input(inference, i, data, info->inputs[i]->bytes,
						       NULL, &error));
		if (run % 2) {
			ok(neutron_inference_run(inference, &error));
		} else {
			ok(neutron_inference_submit(inference, &error));
			ok(neutron_inference_wait(inference, NEUTRON_WAIT_FOREVER, &error));
		}
		for (uint32_t i = 0; i < info->output_count; i++)
			ok(neutron_inference_get_output(inference, i, data, info->outputs[i]->bytes,
							NULL, &error));
	}
	assert_int_equal(calls, 0);
}

static void check_file(const char *path, bool in_corpus)
{
	size_t size;
	void *data = in_corpus ? read_corpus_file(path, &size) : read_file(path, &size);
	struct model_runner runner;

	ok(model_runner_open(&runner, data, size, &error));
	assert_true(calls > 0);
	assert_runs_without_allocating(runner.inference);
	model_runner_close(&runner);
	free(data);
}

static void test_running_allocates_nothing(void **state)
{
	struct neutron_runner *runner = load_file(relay_model(3), NULL);
	struct neutron_inference *inference;

	ok(neutron_inference_create(runner, &inference, &error));
	assert_runs_without_allocating(inference);
	neutron_inference_free(inference);
	neutron_runner_free(runner);
	check_file("tests/e2e/files/detour.tflite", false);
}

static void test_nor_do_frames_and_boxes(void **state)
{
	struct neutron_frame frame = {
		.size = sizeof(frame), .format = NEUTRON_FORMAT_NV12, .width = 100, .height = 60
	};
	static const uint8_t pixels[100 * 60 * 3 / 2];
	const struct neutron_detection *boxes;
	struct model_runner runner;
	size_t size, count;
	void *data = read_file("tests/e2e/files/quadrants.tflite", &size);

	ok(model_runner_open(&runner, data, size, &error));
	ok(neutron_frame_set_buffer(&frame, pixels, sizeof(pixels), 0, &error));
	for (int run = 0; run < 3; run++) {
		if (run == 1)
			calls = 0;
		ok(neutron_inference_set_frame(runner.inference, 0, &frame, NULL, NULL, &error));
		ok(neutron_inference_run(runner.inference, &error));
		ok(neutron_inference_get_detections(runner.inference, NULL, NULL, &boxes, &count,
						    &error));
	}
	assert_int_equal(calls, 0);
	model_runner_close(&runner);
	free(data);
}

static void test_nor_do_the_operators_of_real_models(void **state)
{
	check_file("tails/yolov8n.virt.tflite", true);
	check_file("tails/nanodet_m.virt.tflite", true);
}

/* Each step joins one more input to all the earlier ones, which a recipe would list every time. */
static size_t bytes_to_check(int32_t steps)
{
	struct ir_graph graph = { 0 };
	int32_t input = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(1, 2));
	int32_t part = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &input, 1), all = part;
	struct file file;
	size_t before;

	for (int32_t i = 2; i <= steps; i++) {
		int32_t joined = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(i, 2));

		add_node(&graph, IR_CONCATENATION, LIST(all, part), &joined, 1);
		all = apply(&graph, IR_RELU6, NEUTRON_TYPE_INT8, &joined, 1);
	}
	set_interface(&graph, &input, 1, &all, 1);
	file = delegate_relus(&graph);
	before = bytes;
	ok(model_runner_check(file.data, file.size, NULL, &error));
	free(file.data);
	return bytes - before;
}

static void test_planning_grows_linearly(void **state)
{
	size_t small = bytes_to_check(400);

	assert_in_range(bytes_to_check(4000), 5 * small, 15 * small);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_running_allocates_nothing),
		cmocka_unit_test(test_nor_do_frames_and_boxes),
		cmocka_unit_test(test_nor_do_the_operators_of_real_models),
		cmocka_unit_test(test_planning_grows_linearly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
