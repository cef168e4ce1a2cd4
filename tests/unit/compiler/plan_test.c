// SPDX-License-Identifier: MIT
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "compiler/tflite/rewrite.h"
#include "compiler/tflite/tflite.h"
#include "graphs.h"
#include "support/model_runner.h"
#include "support/test.h"

struct loaded {
	void *data;
	size_t size;
};

/* Like NXP's converter, leave everything but RELU on the host. */
static void load_with_only_relu_delegated(struct ir_graph *graph, struct loaded *loaded)
{
	bool delegable[40];
	struct partition_request request = { .delegable = delegable };
	struct compiled_subgraph compiled = { .graph = *graph };
	struct neutron_error error;
	struct tflite_model *model;
	void *plain;
	size_t size;

	for (uint32_t n = 0; n < graph->node_count; n++) {
		delegable[n] = graph->nodes[n].op == IR_RELU;
		graph->nodes[n].position = n;
	}
	assert_ok(tflite_export(graph, &plain, &size, &error), &error);
	assert_ok(tflite_read((struct neutron_blob){ plain, size }, &model, &error), &error);
	assert_ok(partition_graph(graph, &request, &compiled.partitioning, &error), &error);
	assert_ok(
		codegen_programs(graph, &compiled.partitioning, false, &compiled.programs, &error),
		&error);
	assert_ok(tflite_rewrite(model, &compiled, &loaded->data, &size, &error), &error);
	loaded->size = size;
	codegen_free(compiled.programs, compiled.partitioning.count);
	partitioning_free(&compiled.partitioning);
	tflite_free(model);
	free(plain);
	ir_graph_free(graph);
}

static void test_conversions_that_only_a_graph_sees_can_be_fused(void **state)
{
	int32_t inputs[2], quantized[2], results[2], outputs[4];
	struct ir_graph graph = { 0 };
	struct model_runner runner;
	struct neutron_error error;
	struct loaded loaded;

	for (int i = 0; i < 2; i++) {
		inputs[i] = add_tensor(&graph, NEUTRON_TYPE_FLOAT32, LIST(4));
		quantized[i] = apply(&graph, IR_QUANTIZE, NEUTRON_TYPE_INT8, &inputs[i], 1);
		results[i] = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &quantized[i], 1);
		outputs[i] = apply(&graph, IR_DEQUANTIZE, NEUTRON_TYPE_FLOAT32, &results[i], 1);
	}
	outputs[2] = quantized[0];
	outputs[3] = results[0];
	set_interface(&graph, inputs, 2, outputs, 4);
	load_with_only_relu_delegated(&graph, &loaded);

	assert_ok(model_runner_open(&runner, loaded.data, loaded.size, &error), &error);
	assert_int_equal(runner.info->step_count, 5);
	assert_int_equal(runner.info->steps[0]->kind, NEUTRON_STEP_HOST);
	assert_int_equal(runner.info->steps[1]->kind, NEUTRON_STEP_CONVERSION);
	assert_int_equal(runner.info->steps[2]->kind, NEUTRON_STEP_GRAPH);
	assert_int_equal(runner.info->steps[3]->kind, NEUTRON_STEP_HOST);
	assert_int_equal(runner.info->steps[4]->kind, NEUTRON_STEP_CONVERSION);
	model_runner_close(&runner);
	free(loaded.data);
}

static void assert_cannot_run(struct ir_graph *graph, int code, const char *cause)
{
	struct neutron_error error;
	struct loaded loaded;

	load_with_only_relu_delegated(graph, &loaded);
	assert_refused(model_runner_check(loaded.data, loaded.size, NULL, &error), code, &error,
		       cause);
	free(loaded.data);
}

static void test_plans_that_cannot_run(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t tensor = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(4));

	tensor = apply(&graph, IR_RELU6, NEUTRON_TYPE_INT8, &tensor, 1);
	set_interface(&graph, LIST(0), &tensor, 1);
	assert_cannot_run(&graph, -ENOEXEC, "neutronctl compile");

	tensor = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(4));
	tensor = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &tensor, 1);
	set_interface(&graph, NULL, 0, &tensor, 1);
	assert_cannot_run(&graph, -EINVAL, "is read but never written");

	tensor = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(4));
	tensor = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &tensor, 1);
	for (int i = 0; i < 2; i++)
		add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(INT32_MAX));
	set_interface(&graph, LIST(0, 2, 3), &tensor, 1);
	assert_cannot_run(&graph, -E2BIG, "the limit is 2048");
}

static void test_host_operators_share_one_limit_of_work(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t input = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(1, 1024, 1024, 1));
	int32_t tensor = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &input, 1);

	/* Each takes three quarters of it. */
	for (int n = 1; n <= 2; n++) {
		tensor = apply(&graph, IR_MAX_POOL_2D, NEUTRON_TYPE_INT8, &tensor, 1);
		graph.nodes[n].options.filter_h = 512;
		graph.nodes[n].options.filter_w = 384;
	}
	set_interface(&graph, &input, 1, &tensor, 1);
	assert_cannot_run(&graph, -ENOTSUP, "operator 2, MAX_POOL_2D");
}

static void test_the_host_can_run_what_nxp_left_on_it(void **state)
{
	struct neutron_error error;
	char pattern[4096];
	glob_t files;
	size_t size;

	free(read_corpus_file("expected.json", &size));
	snprintf(pattern, sizeof(pattern), "%s/neutron/*/*.tflite", getenv("CORPUS"));
	assert_int_equal(glob(pattern, 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		struct loaded loaded = { .data = read_file(files.gl_pathv[i], &size) };
		struct model_runner runner;

		assert_ok(model_runner_check(loaded.data, size, NULL, &error), &error);
		assert_ok(model_runner_open_host(&runner, loaded.data, size, &error), &error);
		assert_ok(model_runner_run(&runner, &error), &error);
		model_runner_close(&runner);
		free(loaded.data);
	}
	globfree(&files);
}

/* A vector is split into its elements, which are joined again from last to first. */
static void test_the_host_splits_and_joins_128_tensors(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t parts[128], reversed[128], input = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(128));
	int32_t whole = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &input, 1);
	int8_t values[128], *result;
	struct loaded loaded;
	size_t bytes;

	for (int i = 0; i < 128; i++) {
		parts[i] = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(1));
		reversed[127 - i] = parts[i];
		values[i] = (int8_t)i;
	}
	add_node(&graph, IR_SPLIT, LIST(add_integers(&graph, LIST(0)), whole), parts, 128);
	whole = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(128));
	add_node(&graph, IR_CONCATENATION, reversed, 128, &whole, 1);
	set_interface(&graph, &input, 1, &whole, 1);
	load_with_only_relu_delegated(&graph, &loaded);
	result = run_on_sim(loaded.data, loaded.size, values, sizeof(values), &bytes);
	assert_int_equal(bytes, 128);
	for (int i = 0; i < 128; i++)
		assert_int_equal(result[i], 127 - i);
	free(result);
	free(loaded.data);
}

/* NXP's converter leaves these parts of a layer normalisation and of attention on the host. */
static void test_the_host_runs_a_transformers_leftovers(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t input = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(1, 2));
	int32_t x = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &input, 1);
	struct loaded loaded;
	uint8_t *result;
	size_t bytes;

	x = apply(&graph, IR_SQUARED_DIFFERENCE, NEUTRON_TYPE_INT8, LIST(x, input));
	x = apply(&graph, IR_RSQRT, NEUTRON_TYPE_INT8, LIST(x));
	x = apply(&graph, IR_SOFTMAX, NEUTRON_TYPE_UINT8, LIST(x));
	assert_int_equal(ir_set_quantization(&graph, x, 1.0f / 256, 0, NULL), 0);
	set_interface(&graph, &input, 1, &x, 1);
	load_with_only_relu_delegated(&graph, &loaded);

	/* -1 and -2 become 1 and 4, then 1 and 1/2, whose softmax is 0.622 and 0.378. */
	result = run_on_sim(loaded.data, loaded.size, (int8_t[]){ -16, -32 }, 2, &bytes);
	assert_memory_equal(result, ((uint8_t[]){ 159, 97 }), 2);
	free(result);
	free(loaded.data);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_conversions_that_only_a_graph_sees_can_be_fused),
		cmocka_unit_test(test_plans_that_cannot_run),
		cmocka_unit_test(test_host_operators_share_one_limit_of_work),
		cmocka_unit_test(test_the_host_can_run_what_nxp_left_on_it),
		cmocka_unit_test(test_the_host_splits_and_joins_128_tensors),
		cmocka_unit_test(test_the_host_runs_a_transformers_leftovers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
