// SPDX-License-Identifier: MIT
/* What the runner says of a model before it runs. */
#include <glob.h>
#include <stdio.h>

#include "fixture.h"
#include "support/model_runner.h"

static void test_conversions_that_only_a_graph_sees_can_be_fused(void **state)
{
	int32_t inputs[2], quantized[2], results[2], outputs[4];
	struct ir_graph graph = { 0 };
	struct model_runner runner;
	struct file loaded;

	for (int i = 0; i < 2; i++) {
		inputs[i] = add_tensor(&graph, NEUTRON_TYPE_FLOAT32, LIST(4));
		quantized[i] = apply(&graph, IR_QUANTIZE, NEUTRON_TYPE_INT8, &inputs[i], 1);
		results[i] = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &quantized[i], 1);
		outputs[i] = apply(&graph, IR_DEQUANTIZE, NEUTRON_TYPE_FLOAT32, &results[i], 1);
	}
	outputs[2] = quantized[0];
	outputs[3] = results[0];
	set_interface(&graph, inputs, 2, outputs, 4);
	loaded = delegate_relus(&graph);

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
	struct file loaded;

	loaded = delegate_relus(graph);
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
	char pattern[4096];
	glob_t files;
	size_t size;

	free(read_corpus_file("expected.json", &size));
	snprintf(pattern, sizeof(pattern), "%s/neutron/*/*.tflite", getenv("CORPUS"));
	assert_int_equal(glob(pattern, 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		struct file loaded = { .data = read_file(files.gl_pathv[i], &size) };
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
	struct file loaded;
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
	loaded = delegate_relus(&graph);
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
	struct file loaded;
	uint8_t *result;
	size_t bytes;

	x = apply(&graph, IR_SQUARED_DIFFERENCE, NEUTRON_TYPE_INT8, LIST(x, input));
	x = apply(&graph, IR_RSQRT, NEUTRON_TYPE_INT8, LIST(x));
	x = apply(&graph, IR_SOFTMAX, NEUTRON_TYPE_UINT8, LIST(x));
	assert_int_equal(ir_set_quantization(&graph, x, 1.0f / 256, 0, NULL), 0);
	set_interface(&graph, &input, 1, &x, 1);
	loaded = delegate_relus(&graph);

	/* -1 and -2 become 1 and 4, then 1 and 1/2, whose softmax is 0.622 and 0.378. */
	result = run_on_sim(loaded.data, loaded.size, (int8_t[]){ -16, -32 }, 2, &bytes);
	assert_memory_equal(result, ((uint8_t[]){ 159, 97 }), 2);
	free(result);
	free(loaded.data);
}

/* Operators with types or scales that no runtime takes lie between two graphs. */
static struct file model_with_a_gap(void)
{
	struct ir_graph graph = { 0 };
	int32_t input = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(4)), tensor = input;
	static const enum ir_op ops[] = { IR_RELU, IR_LOGICAL_NOT, IR_LOGICAL_NOT, IR_LOG_SOFTMAX,
					  IR_RELU };

	for (size_t i = 0; i < sizeof(ops) / sizeof(*ops); i++)
		tensor = apply(&graph, ops[i], NEUTRON_TYPE_INT8, &tensor, 1);
	set_interface(&graph, &input, 1, &tensor, 1);
	return delegate_relus(&graph);
}

static void test_every_operator_that_cannot_run_is_named(void **state)
{
	struct file file = model_with_a_gap();
	struct neutron_runner_info *info;
	struct neutron_model *model;

	ok(neutron_model_from_memory(file.data, file.size, NULL, &model, &error));
	refused(neutron_runner_check(model, NULL, NULL, &error), -ENOTSUP,
		"operator 1, LOGICAL_NOT, cannot run on the host");
	refused(neutron_runner_check(model, NULL, &info, &error), -ENOTSUP,
		"; nor can LOG_SOFTMAX; run the model in LiteRT");
	neutron_model_free(model);
	free(file.data);

	assert_int_equal(info->unsupported_count, 3);
	assert_int_equal(info->graph_count, 2);
	assert_string_equal(info->target, "virt");
	for (uint32_t n = 0; n < info->step_count; n++)
		assert_int_equal(info->steps[n]->reason != NULL, n >= 1 && n <= 3);
	assert_string_equal(info->steps[3]->name, "LOG_SOFTMAX");
	neutron_runner_info_free(info);
}

static void test_a_dry_run_needs_no_host_operator_and_gives_no_output(void **state)
{
	struct neutron_runner *runner =
		load_file(model_with_a_gap(),
			  OPTIONS(.flags = NEUTRON_RUNNER_DRY_RUN | NEUTRON_RUNNER_TIMINGS));
	struct neutron_inference *inference;
	int8_t data[4] = { 0 };
	void *memory;

	ok(neutron_inference_create(runner, &inference, &error));
	ok(neutron_inference_set_input(inference, 0, data, sizeof(data), NULL, &error));
	ok(neutron_inference_run(inference, &error));
	assert_true(neutron_inference_get_timings(inference)->step_ns[4] > 0);
	refused(neutron_inference_get_output(inference, 0, data, sizeof(data), NULL, &error),
		-ENODATA, "dry run");
	refused(neutron_inference_get_memory(inference, NEUTRON_OUTPUT, 0, &memory, NULL, &error),
		-ENODATA, "dry run");
	neutron_inference_free(inference);
	neutron_runner_free(runner);
}

static void test_a_model_for_silicon_never_gives_results_on_sim(void **state)
{
	const struct neutron_device_options lenient = { sizeof(lenient),
							.flags = NEUTRON_DEVICE_DRY_RUN };
	struct neutron_runner *runner;
	struct neutron_device *device;
	struct neutron_model *model;
	size_t size;
	void *data = read_corpus_file("neutron/imx95/yolov8n.imx95.3.0.1-d5d7918e.tflite", &size);

	ok(neutron_model_from_memory(data, size, NULL, &model, &error));
	ok(neutron_device_open("sim", &lenient, &device, &error));
	refused(neutron_runner_create(device, model, NULL, &runner, &error), -ENOEXEC,
		"NEUTRON_RUNNER_DRY_RUN");
	neutron_device_close(device);
	neutron_model_free(model);
	free(data);
}

static void test_bad_options_are_refused(void **state)
{
	struct file file = model_with_a_gap();
	struct neutron_runner_info *info;
	struct neutron_runner *runner;
	struct neutron_model *model;

	ok(neutron_model_from_memory(file.data, file.size, NULL, &model, &error));
	refused(neutron_runner_check(model, OPTIONS(.flags = 1u << 31), &info, &error), -EINVAL,
		"unknown runner flags");
	assert_null(info);
	refused(neutron_runner_check(model, &(struct neutron_runner_options){ 0 }, NULL, &error),
		-EINVAL, "size field");
	refused(neutron_runner_check(model, OPTIONS(.inference_count = 65), NULL, &error), -EINVAL,
		"64 inferences at most");
	refused(neutron_runner_check(model, OPTIONS(.method = "absent"), NULL, &error), -ENOENT,
		"absent");
	refused(neutron_runner_check(model, OPTIONS(.graph = 1), NULL, &error), -EINVAL,
		"NEUTRON_RUNNER_ONE_GRAPH");
	refused(neutron_runner_check(model, OPTIONS(.graph = 2, .flags = NEUTRON_RUNNER_ONE_GRAPH),
				     NULL, &error),
		-ERANGE, "the last is graph 1");
	ok(neutron_runner_check(model, OPTIONS(.graph = 1, .flags = NEUTRON_RUNNER_ONE_GRAPH), NULL,
				&error));
	refused(neutron_runner_open("tests/e2e/files/pair.tflite", "sim", NULL, &runner, &error),
		-ENOEXEC, "pair.tflite: ");
	neutron_model_free(model);
	free(file.data);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_conversions_that_only_a_graph_sees_can_be_fused),
		cmocka_unit_test(test_plans_that_cannot_run),
		cmocka_unit_test(test_every_operator_that_cannot_run_is_named),
		cmocka_unit_test(test_a_dry_run_needs_no_host_operator_and_gives_no_output),
		cmocka_unit_test(test_a_model_for_silicon_never_gives_results_on_sim),
		cmocka_unit_test(test_bad_options_are_refused),
		cmocka_unit_test(test_host_operators_share_one_limit_of_work),
		cmocka_unit_test(test_the_host_can_run_what_nxp_left_on_it),
		cmocka_unit_test(test_the_host_splits_and_joins_128_tensors),
		cmocka_unit_test(test_the_host_runs_a_transformers_leftovers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
