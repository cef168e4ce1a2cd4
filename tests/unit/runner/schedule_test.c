// SPDX-License-Identifier: MIT
/* The optimised schedule gives the bytes of the plain one, with fewer tasks. */
#include <inttypes.h>

#include "compiler/tflite/tflite.h"
#include "fixture.h"
#include "random_graph.h"
#include "runner/runner.h"
#include "support/model_runner.h"
#include "support/random.h"

#define GRAPHS 1500
#define RUNS 4
#define MAX_BYTES (1 << 20)

struct pair {
	struct model_runner plain;
	struct neutron_inference *optimised;
	uint64_t name, seed;
};

/* Through set_input() or in place, as the seed says. */
static void set_input(struct pair *pair, uint32_t index)
{
	bool is_float = pair->plain.info->inputs[index]->type == NEUTRON_TYPE_FLOAT32;
	size_t size;
	void *data = model_runner_tensor(&pair->plain, NEUTRON_INPUT, index, &size), *place;

	random_fill(&pair->seed, data, size);
	for (size_t i = 0; is_float && i < size / sizeof(float); i++)
		((float *)data)[i] = (float)random_between(&pair->seed, -300, 300) / 32;

	if (random_next(&pair->seed) % 6) {
		ok(neutron_inference_set_input(pair->optimised, index, data, size, NULL, &error));
	} else {
		ok(neutron_inference_get_memory(pair->optimised, NEUTRON_INPUT, index, &place, NULL,
						&error));
		memcpy(place, data, size);
	}
}

static void compare_outputs(struct pair *pair)
{
	static uint8_t copy[MAX_BYTES];

	for (uint32_t i = 0; i < pair->plain.info->output_count; i++) {
		size_t size;
		void *expected = model_runner_tensor(&pair->plain, NEUTRON_OUTPUT, i, &size);
		void *actual = copy;

		assert_true(size <= sizeof(copy));
		if (random_next(&pair->seed) % 6)
			ok(neutron_inference_get_output(pair->optimised, i, copy, size, NULL,
							&error));
		else
			ok(neutron_inference_get_memory(pair->optimised, NEUTRON_OUTPUT, i, &actual,
							NULL, &error));
		if (memcmp(actual, expected, size) != 0)
			fail_msg("graph %" PRIu64 ": output %u differs", pair->name, i);
	}
}

/* An input that is not set again keeps its value, and setting one leaves the outputs alone. */
static void compare_runs(struct pair *pair)
{
	for (int run = 0; run < RUNS; run++) {
		for (uint32_t i = 0; i < pair->plain.info->input_count; i++)
			if (!run || random_next(&pair->seed) % 2)
				set_input(pair, i);
		if (run)
			compare_outputs(pair);
		ok(model_runner_run(&pair->plain, &error));
		ok(neutron_inference_run(pair->optimised, &error));
		compare_outputs(pair);
	}
}

static void test_random_graphs(void **state)
{
	uint64_t plain_tasks = 0, optimised_tasks = 0;

	for (uint64_t seed = 0; seed < GRAPHS; seed++) {
		struct pair pair = { .name = seed, .seed = ~seed };
		struct ir_graph graph = { 0 };
		struct file file;

		random_graph(&graph, seed);
		ok(tflite_export(&graph, &file.data, &file.size, &error));
		if (model_runner_open_plain(&pair.plain, file.data, file.size, &error))
			fail_msg("graph %" PRIu64 ": %s", seed, error.message);
		pair.optimised = load_graph(&graph, 0);
		compare_runs(&pair);

		plain_tasks += pair.plain.runner->schedule.task_count;
		optimised_tasks += pair.optimised->runner->schedule.task_count;
		neutron_inference_free(pair.optimised);
		model_runner_close(&pair.plain);
		free(file.data);
	}
	assert_true(optimised_tasks < plain_tasks);
}

static void test_the_operators_that_converted_models_keep(void **state)
{
	static const char *const paths[] = { "tails/yolov8n.plain.tflite",
					     "tails/nanodet_m.plain.tflite" };

	for (size_t i = 0; i < 2; i++) {
		struct model_runner optimised;
		struct pair pair = { .name = i };
		size_t size;
		void *data = read_corpus_file(paths[i], &size);

		ok(model_runner_open_plain(&pair.plain, data, size, &error));
		ok(model_runner_open_host(&optimised, data, size, &error));
		pair.optimised = optimised.inference;
		compare_runs(&pair);
		model_runner_close(&optimised);
		model_runner_close(&pair.plain);
		free(data);
	}
}

static int32_t reshape(struct ir_graph *graph, int32_t input, const int32_t *shape, uint32_t rank)
{
	int32_t output = add_tensor(graph, NEUTRON_TYPE_INT8, shape, rank);
	int32_t sizes = add_integers(graph, shape, rank);

	add_node(graph, IR_RESHAPE, LIST(input, sizes), &output, 1);
	return output;
}

static void assert_tasks(struct ir_graph *graph, uint32_t count, size_t arena_bytes)
{
	struct neutron_inference *inference = load_graph(graph, 0);

	assert_int_equal(inference->runner->schedule.task_count, count);
	assert_int_equal(inference->runner->schedule.arena_bytes, arena_bytes);
	neutron_inference_free(inference);
}

static void test_tensors_are_joined_and_cut_inside_the_job_buffer(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t inputs[] = { add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(2, 64)),
			     add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(2, 64)) };
	int32_t tensor = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(4, 64)), halves[2];
	int32_t axis = add_integers(&graph, LIST(0));

	add_node(&graph, IR_CONCATENATION, inputs, 2, &tensor, 1);
	tensor = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &tensor, 1);
	tensor = reshape(&graph, tensor, LIST(2, 128));
	for (int i = 0; i < 2; i++)
		halves[i] = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(1, 128));
	add_node(&graph, IR_SPLIT, LIST(axis, tensor), halves, 2)->options.num_splits = 2;
	set_interface(&graph, inputs, 2, halves, 2);
	assert_tasks(&graph, 1, 0);
}

static void test_a_chain_of_tables_and_transpositions_is_one_copy(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t input = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(4, 8, 16));
	int32_t tensor = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &input, 1);
	int32_t gate = apply(&graph, IR_RELU6, NEUTRON_TYPE_INT8, &tensor, 1);

	tensor = apply(&graph, IR_MUL, NEUTRON_TYPE_INT8, LIST(tensor, gate));
	tensor = add_transposition(&graph, tensor, LIST(2, 0, 1));
	tensor = apply(&graph, IR_RELU_N1_TO_1, NEUTRON_TYPE_INT8, &tensor, 1);
	tensor = reshape(&graph, tensor, LIST(2, 8, 32));
	tensor = add_transposition(&graph, tensor, LIST(1, 2, 0));
	set_interface(&graph, &input, 1, &tensor, 1);
	assert_tasks(&graph, 2, 512);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_random_graphs),
		cmocka_unit_test(test_the_operators_that_converted_models_keep),
		cmocka_unit_test(test_tensors_are_joined_and_cut_inside_the_job_buffer),
		cmocka_unit_test(test_a_chain_of_tables_and_transpositions_is_one_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
