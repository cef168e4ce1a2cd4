// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
#include "format/tflite.h"
#include "graphs.h"
#include "support/sample_graphs.h"
#include "support/test.h"

#define NXP_V1_MODEL "neutron/mcxn94x/ds_cnn_s.mcxn94x.2.2.2-bf7fd170.tflite"

static void assert_file_refused(const char *path, const char *target, int code, const char *cause)
{
	struct compile_options options = { .target = target };
	struct compile_result result;
	struct neutron_error error;
	size_t size;
	void *data = read_corpus_file(path, &size);

	assert_refused(compile_model(data, size, &options, &result, &error), code, &error, cause);
	assert_null(result.data);
	compile_result_free(&result);
	free(data);
}

static void test_other_models_are_told_what_they_are(void **state)
{
	assert_file_refused("plain/hello_world_float.tflite", NULL, -ENOEXEC, "a float model");
	assert_file_refused("plain/person_detect_vela.tflite", NULL, -ENOEXEC, "Ethos-U");
	assert_file_refused(NXP_V1_MODEL, NULL, -ENOEXEC, "already converted, for mcxn94x");
	assert_file_refused("inputs/person.bmp", NULL, -EBADMSG, ".tflite");
	assert_file_refused("plain/micro_speech.tflite", "imx95", -ENOTSUP,
			    "neutron-converter --target imx95");
	assert_file_refused("plain/micro_speech.tflite", "imx8", -EINVAL,
			    "the targets are virt, imx95");
}

static void assert_graph_refused(struct ir_graph *graph, int code, const char *cause)
{
	struct compile_result result;
	struct neutron_error error;

	assert_refused(compile_graph(graph, NULL, &result, &error), code, &error, cause);
	compile_result_free(&result);
	ir_graph_free(graph);
}

static struct ir_graph *chain(struct ir_graph *graph, enum neutron_type type, int32_t elements,
			      int length)
{
	int32_t tensor = add_tensor(graph, type, &elements, 1);

	for (int i = 0; i < length; i++)
		tensor = apply(graph, IR_RELU, type, &tensor, 1);
	set_interface(graph, LIST(0), &tensor, 1);
	return graph;
}

static void test_models_with_nothing_for_the_npu(void **state)
{
	struct ir_graph graph = { 0 };

	assert_graph_refused(chain(&graph, NEUTRON_TYPE_INT16, 4, 1), -ENOEXEC,
			     "int16 activations");
	assert_graph_refused(chain(&graph, NEUTRON_TYPE_INT8, 4, 0), -ENOEXEC, "no operators");
	assert_graph_refused(chain(&graph, NEUTRON_TYPE_INT8, 0, 1), -ENOEXEC,
			     "no operators whose results depend on its inputs");
	chain(&graph, NEUTRON_TYPE_INT8, 4, 1)->nodes[0].op = IR_SOFTMAX;
	graph.tensors[1].type = NEUTRON_TYPE_INT32;
	assert_graph_refused(&graph, -ENOEXEC, "the first is SOFTMAX: Inputs and outputs must be");
}

static void test_limits(void **state)
{
	struct ir_graph graph = { 0 };

	assert_graph_refused(chain(&graph, NEUTRON_TYPE_INT8, 1 << 30, 3), -E2BIG,
			     "2048 MiB of scratch");
}

static void test_a_tensor_that_nothing_writes_is_refused(void **state)
{
	struct ir_graph graph = { 0 };

	chain(&graph, NEUTRON_TYPE_INT8, 4, 2);
	graph.nodes[1].inputs[0] = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(4));
	assert_graph_refused(&graph, -EBADMSG, "tensor 3, \"\", is read but never written");
	chain(&graph, NEUTRON_TYPE_INT8, 4, 2);
	graph.outputs[0] = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(4));
	assert_graph_refused(&graph, -EBADMSG, "tensor 3, \"\", is read but never written");
}

/* Returns the number of graphs, having seen that they hold all operators but @on_host. */
static uint32_t count_graphs(struct ir_graph *graph, uint32_t on_host)
{
	struct compile_result result;
	struct neutron_error error;
	uint32_t count;

	assert_ok(compile_graph(graph, NULL, &result, &error), &error);
	count = result.report.graph_count;
	for (uint32_t i = 0; i < count; i++)
		on_host += result.report.graphs[i].node_count;
	assert_int_equal(on_host, graph->node_count);
	compile_result_free(&result);
	ir_graph_free(graph);
	return count;
}

/* Convolutions of 64 channels on an image of 1024 x 1024, each with a filter of this side. */
static struct ir_graph *convolutions(struct ir_graph *graph, const int32_t *sides, uint32_t count)
{
	int32_t tensor = add_tensor(graph, NEUTRON_TYPE_INT8, LIST(1, 1024, 1024, 64));

	for (uint32_t i = 0; i < count; i++) {
		int32_t filter =
			add_tensor(graph, NEUTRON_TYPE_INT8, LIST(64, sides[i], sides[i], 64));

		graph->tensors[filter].data =
			ir_alloc(graph, ir_tensor_bytes(&graph->tensors[filter]), 1);
		tensor = apply(graph, IR_CONV_2D, NEUTRON_TYPE_INT8, LIST(tensor, filter));
	}
	set_interface(graph, LIST(0), &tensor, 1);
	return graph;
}

static void test_too_much_for_one_graph_is_cut(void **state)
{
	struct ir_graph graph = { 0 };

	/* A 3 x 3 one is 9 * 2^32 steps, and a graph holds 64 * 2^32. */
	assert_int_equal(count_graphs(convolutions(&graph, LIST(3, 3, 3, 3, 3, 3, 3)), 0), 1);
	assert_int_equal(count_graphs(convolutions(&graph, LIST(3, 3, 3, 3, 3, 3, 3, 3)), 0), 2);
	assert_int_equal(count_graphs(convolutions(&graph, LIST(3, 9, 3)), 1), 2);
	assert_int_equal(count_graphs(chain(&graph, NEUTRON_TYPE_INT8, 1, 65537), 0), 2);
}

static void test_functions_that_the_target_lacks_become_tables(void **state)
{
	static const int8_t two = 32;
	struct ir_graph graph = { 0 };
	struct compile_result result;
	struct neutron_error error;
	int32_t input = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(3));
	int32_t divisor = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(1, 1));
	int32_t x = apply(&graph, IR_SQRT, NEUTRON_TYPE_INT8, &input, 1);
	size_t bytes;
	void *output;

	graph.tensors[divisor].data = &two;
	x = apply(&graph, IR_DIV, NEUTRON_TYPE_INT8, LIST(x, divisor));
	set_interface(&graph, &input, 1, &x, 1);
	assert_ok(compile_graph(&graph, NULL, &result, &error), &error);
	assert_int_equal(result.report.graphs[0].node_count, 2);
	/* Half the roots of 1/4, 1 and 4, in sixteenths. */
	output = run_on_sim(result.data, result.size, (int8_t[]){ 4, 16, 64 }, 3, &bytes);
	assert_memory_equal(output, ((int8_t[]){ 4, 8, 16 }), 3);
	free(output);
	compile_result_free(&result);
	ir_graph_free(&graph);
}

static void test_the_report_gives_each_reason(void **state)
{
	struct compile_options options = { .min_ops_per_graph = 2 };
	struct ir_graph graph = { 0 };
	struct compile_result result;
	struct neutron_error error;
	const struct report_node *nodes;
	int32_t input = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(4));
	int32_t tensor = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &input, 1);

	tensor = apply(&graph, IR_DEQUANTIZE, NEUTRON_TYPE_FLOAT32, &tensor, 1);
	tensor = apply(&graph, IR_MUL, NEUTRON_TYPE_FLOAT32, LIST(tensor, tensor));
	graph.tensors[tensor].name = "square";
	tensor = apply(&graph, IR_QUANTIZE, NEUTRON_TYPE_INT8, &tensor, 1);
	apply(&graph, IR_RELU6, NEUTRON_TYPE_INT8, &input, 1);
	set_interface(&graph, &input, 1, &tensor, 1);

	assert_ok(compile_graph(&graph, &options, &result, &error), &error);
	nodes = result.report.nodes;
	assert_int_equal(result.report.node_count, 5);
	assert_int_equal(result.report.graph_count, 1);
	assert_int_equal(nodes[1].graph, 0);
	assert_null(nodes[1].reason);
	assert_int_equal(nodes[2].graph, IR_NONE);
	assert_string_equal(nodes[2].op, "MUL");
	assert_string_equal(nodes[2].name, "square");
	assert_non_null(strstr(nodes[2].reason, "must be int8"));
	assert_string_equal(nodes[3].reason, "Its graph would have fewer than 2 operators.");
	assert_string_equal(nodes[4].reason, "Nothing reads its result.");
	compile_result_free(&result);
	ir_graph_free(&graph);
}

static void test_sizes_that_depend_on_data_stay_on_the_host(void **state)
{
	size_t size;
	void *data = read_file("tests/models/open_shapes.tflite", &size);
	struct compile_result result = compile_bytes(data, size);

	assert_int_equal(result.report.node_count, 9);
	for (uint32_t n = 0; n < result.report.node_count; n++) {
		const struct report_node *node = &result.report.nodes[n];

		if (strcmp(node->op, "RELU") != 0)
			continue;
		assert_int_equal(node->graph, strcmp(node->name, "batch") != 0 ? IR_NONE : 0);
		if (node->graph == IR_NONE)
			assert_non_null(strstr(node->reason, "of a fixed shape"));
	}
	compile_result_free(&result);
	free(data);
}

static void test_5000_operators_share_two_scratch_blocks(void **state)
{
	struct compile_options options = { .profile = true };
	struct ir_graph graph = { 0 };
	struct compile_result result;
	struct neutron_error error;
	struct neutron_model *model;

	assert_ok(compile_graph(chain(&graph, NEUTRON_TYPE_INT8, 1024, 5000), &options, &result,
				&error),
		  &error);
	assert_ok(neutron_model_from_memory(result.data, result.size, NULL, &model, &error),
		  &error);
	assert_int_equal(neutron_model_get_info(model)->graphs[0]->scratch_bytes, 2 * 1024);
	assert_int_equal(neutron_model_get_info(model)->graphs[0]->profile_bytes, 5000 * 16);
	neutron_model_free(model);
	compile_result_free(&result);
	ir_graph_free(&graph);
}

static void test_output_is_deterministic_and_holds_the_weights_once(void **state)
{
	size_t size;
	uint8_t *data = read_corpus_file("plain/mobilenet_v2_224_int8.tflite", &size);
	uint8_t *moved = malloc(size + 1);
	struct compile_result first = compile_bytes(data, size);
	struct compile_result second = compile_bytes(memcpy(moved + 1, data, size), size);

	assert_int_equal(first.size, second.size);
	assert_memory_equal(first.data, second.data, first.size);
	assert_in_range(first.size, first.report.graphs[0].weights_bytes, size);
	compile_result_free(&first);
	compile_result_free(&second);
	free(moved);
	free(data);
}

static void test_real_networks_go_wholly_to_the_npu(void **state)
{
	static const char *const paths[] = { "plain/cifarnet.tflite", "plain/person_detect.tflite",
					     "plain/nanodet_m.tflite", "plain/yolov8n.tflite" };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		size_t size;
		void *data = read_corpus_file(paths[i], &size);
		struct compile_result result = compile_bytes(data, size);

		assert_int_equal(result.report.graph_count, 1);
		assert_int_equal(result.report.graphs[0].node_count, result.report.node_count);
		compile_result_free(&result);
		free(data);
	}
}

static const struct tflite_operator *first_graph(const struct tflite_model *model)
{
	const struct tflite_operator *op = model->operators;

	while (!tflite_is_neutron_graph(op))
		op++;
	return op;
}

static void assert_same_extras(struct tflite_model *const models[2], bool are_inputs)
{
	for (uint32_t back = 1; back <= 3; back++) {
		const struct tflite_tensor *tensors[2];

		for (int i = 0; i < 2; i++) {
			struct fb_vector list = are_inputs ? first_graph(models[i])->inputs :
							     first_graph(models[i])->outputs;

			tensors[i] = &models[i]->tensors[fb_i32_at(list, list.count - back)];
			assert_int_equal(tensors[i]->data.size, are_inputs ? tensors[i]->bytes : 0);
			if (are_inputs)
				assert_int_equal(
					(tensors[i]->data.data - models[i]->reader.data) % 16, 0);
		}
		assert_string_equal(tensors[0]->name, tensors[1]->name);
		assert_int_equal(tensors[0]->type, tensors[1]->type);
		assert_int_equal(tensors[0]->shape.rank, tensors[1]->shape.rank);
		assert_int_equal(MIN(tensors[0]->bytes, 2), MIN(tensors[1]->bytes, 2));
		for (unsigned int id = 0; id <= TFLITE_TENSOR_HAS_RANK; id++)
			assert_int_equal(!fb_field(tensors[0]->table, id, 1),
					 !fb_field(tensors[1]->table, id, 1));
	}
}

static void test_the_node_is_laid_out_as_nxp_does(void **state)
{
	size_t plain_size, nxp_size;
	void *plain = read_corpus_file("plain/mlperf_kws.tflite", &plain_size);
	void *nxp = read_corpus_file(NXP_V1_MODEL, &nxp_size);
	struct compile_result ours = compile_bytes(plain, plain_size);
	struct neutron_blob our_options, nxp_options;
	struct tflite_model *models[2];
	struct neutron_error error;

	assert_ok(tflite_read((struct neutron_blob){ ours.data, ours.size }, &models[0], &error),
		  &error);
	assert_ok(tflite_read((struct neutron_blob){ nxp, nxp_size }, &models[1], &error), &error);
	assert_same_extras(models, true);
	assert_same_extras(models, false);

	our_options = first_graph(models[0])->custom_options;
	nxp_options = first_graph(models[1])->custom_options;
	memcpy(memmem(nxp_options.data, nxp_options.size, "_011", 4), "_000", 5);
	assert_int_equal(our_options.size, nxp_options.size);
	assert_memory_equal(our_options.data, nxp_options.data, nxp_options.size);
	assert_string_equal(models[0]->description,
			    "MLIR Converted.\nConverted with neutronctl\nVersion: " NEUTRON_VERSION
			    "+0X74726976\nTarget: virt\n");

	tflite_free(models[0]);
	tflite_free(models[1]);
	compile_result_free(&ours);
	free(nxp);
	free(plain);
}

/* Whatever is cut off, the result is a refusal or the same file; the archive alone may be lost. */
static void test_truncated_files(void **state)
{
	const struct compile_options options = { 0 };
	size_t size, refusals = 0;
	uint8_t *data = read_file("tests/models/passengers.tflite", &size);
	struct compile_result whole = compile_bytes(data, size);

	for (size_t length = 0; length < size; length++) {
		uint8_t *cut = memcpy(malloc(length + 1), data, length);
		struct compile_result result;

		if (compile_model(cut, length, &options, &result, NULL))
			refusals++;
		else
			assert_memory_equal(result.data, whole.data, MIN(result.size, whole.size));
		compile_result_free(&result);
		free(cut);
	}
	assert_true(refusals > size / 2);
	compile_result_free(&whole);
	free(data);
}

static void test_too_many_graphs(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t tensor = add_tensor(&graph, NEUTRON_TYPE_FLOAT32, LIST(1));

	for (int i = 0; i < 4097; i++) {
		tensor = apply(&graph, IR_QUANTIZE, NEUTRON_TYPE_INT8, &tensor, 1);
		tensor = apply(&graph, IR_DEQUANTIZE, NEUTRON_TYPE_FLOAT32, &tensor, 1);
		tensor = apply(&graph, IR_RELU, NEUTRON_TYPE_FLOAT32, &tensor, 1);
	}
	set_interface(&graph, LIST(0), &tensor, 1);
	assert_graph_refused(&graph, -E2BIG, "would have 4097 graphs; the limit is 4096");
}

/* The source is at the limit of inputs and outputs, and the graph's own take the result over it. */
static void test_a_result_that_would_not_load_is_refused(void **state)
{
	static const int32_t inputs[262143];
	struct ir_graph graph = { 0 };

	set_interface(chain(&graph, NEUTRON_TYPE_INT8, 1, 1), inputs, ARRAY_SIZE(inputs), LIST(1));
	assert_graph_refused(
		&graph, -E2BIG,
		"would not load: NeutronGraph operator 0: the model claims 262145 or more inputs");
}

static void test_a_payload_is_refused(void **state)
{
	struct sample payload = sample_mixer();
	struct compile_result result;
	struct neutron_error error;

	assert_refused(compile_model(payload.data, payload.size, &(struct compile_options){ 0 },
				     &result, &error),
		       -ENOEXEC, &error, "the bare payload of one converted graph");
	free(payload.data);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_other_models_are_told_what_they_are),
		cmocka_unit_test(test_models_with_nothing_for_the_npu),
		cmocka_unit_test(test_limits),
		cmocka_unit_test(test_functions_that_the_target_lacks_become_tables),
		cmocka_unit_test(test_a_tensor_that_nothing_writes_is_refused),
		cmocka_unit_test(test_too_much_for_one_graph_is_cut),
		cmocka_unit_test(test_the_report_gives_each_reason),
		cmocka_unit_test(test_sizes_that_depend_on_data_stay_on_the_host),
		cmocka_unit_test(test_5000_operators_share_two_scratch_blocks),
		cmocka_unit_test(test_output_is_deterministic_and_holds_the_weights_once),
		cmocka_unit_test(test_real_networks_go_wholly_to_the_npu),
		cmocka_unit_test(test_the_node_is_laid_out_as_nxp_does),
		cmocka_unit_test(test_truncated_files),
		cmocka_unit_test(test_too_many_graphs),
		cmocka_unit_test(test_a_result_that_would_not_load_is_refused),
		cmocka_unit_test(test_a_payload_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
