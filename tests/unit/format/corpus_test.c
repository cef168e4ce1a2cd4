// SPDX-License-Identifier: MIT
/* Real files, against what an independent parser found in them. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include <json-c/json.h>

#include <neutron/neutron.h>

#include "base/util.h"
#include "format/payload.h"
#include "support/test.h"

#define get json_object_object_get
#define at json_object_array_get_idx
#define length json_object_array_length

static struct neutron_error error;

static int64_t number(json_object *object, const char *key)
{
	return json_object_get_int64(get(object, key));
}

static const char *text(json_object *object, const char *key)
{
	return json_object_get_string(get(object, key)) ?: "";
}

static void check_tensor(const struct neutron_tensor *tensor, json_object *expected)
{
	json_object *shape = get(expected, "shape"), *order = get(expected, "dim_order");

	assert_int_equal(tensor->id, number(expected, "index"));
	assert_string_equal(tensor->name, text(expected, "name"));
	assert_string_equal(neutron_type_name(tensor->type),
			    shape ? text(expected, "type") : "unknown");
	assert_int_equal(tensor->bytes, number(expected, "bytes"));
	/* A .pte, which alone has dim orders, keeps its scales in methods of their own. */
	if (!order) {
		assert_true(tensor->scale == (float)json_object_get_double(get(expected, "scale")));
		assert_int_equal(tensor->zero_point, number(expected, "zero_point"));
	}
	assert_int_equal(tensor->rank, shape ? length(shape) : 0);
	for (size_t i = 0; i < tensor->rank; i++) {
		assert_int_equal(tensor->shape[i], json_object_get_int(at(shape, i)));
		assert_int_equal(tensor->dim_order[i],
				 order ? (size_t)json_object_get_int(at(order, i)) : i);
	}
}

static void check_tensors(const struct neutron_tensor *const *tensors, uint32_t count,
			  json_object *expected)
{
	assert_int_equal(count, length(expected));
	for (size_t i = 0; i < count; i++)
		check_tensor(tensors[i], at(expected, i));
}

static void check_blob(const struct neutron_model_info *info, struct neutron_blob blob,
		       json_object *expected)
{
	assert_int_equal(blob.size, number(expected, "data_bytes"));
	if (expected)
		assert_ptr_equal(blob.data, info->file.data + number(expected, "data_offset"));
}

static void check_node(const struct neutron_model_info *info, const struct neutron_graph *graph,
		       json_object *node)
{
	assert_int_equal(graph->position, number(node, "operator_index"));
	assert_int_equal(graph->layout, !!get(node, "kernels") + !!get(node, "profile"));
	check_tensors(graph->inputs, graph->input_count, get(node, "inputs"));
	check_tensors(graph->outputs, graph->output_count, get(node, "outputs"));
	check_blob(info, graph->microcode, get(node, "microcode"));
	check_blob(info, graph->weights, get(node, "weights"));
	check_blob(info, graph->kernels, get(node, "kernels"));
	assert_int_equal(graph->scratch_bytes, number(get(node, "scratch"), "bytes"));
	assert_int_equal(graph->profile_bytes, number(get(node, "profile"), "bytes"));
	assert_int_equal(graph->debug_bytes, number(get(node, "debug"), "bytes"));
}

static void check_call(const struct neutron_model_info *info, const struct neutron_graph *graph,
		       json_object *call)
{
	json_object *payload = get(call, "payload"), *args = get(call, "args");

	assert_string_equal(info->methods[graph->method]->name, text(call, "method"));
	assert_int_equal(graph->position, number(call, "instruction"));
	assert_ptr_equal(graph->payload.data, info->file.data + number(payload, "offset"));
	assert_int_equal(graph->payload.size, number(payload, "bytes"));
	assert_ptr_equal(graph->microcode.data,
			 info->file.data + number(payload, "microcode_offset"));
	assert_int_equal(graph->input_count, number(payload, "input_count"));
	assert_int_equal(graph->output_count, number(payload, "output_count"));
	check_tensor(graph->inputs[0], at(args, 0));
	check_tensor(graph->outputs[0], at(args, 1));

	/* Both files are the same network, one in each header. */
	assert_int_equal(graph->variant,
			 graph->build_hash == 0x1b86b19d ? NEUTRON_PAYLOAD_A : NEUTRON_PAYLOAD_C);
	assert_true(graph->inputs[0]->channels_last);
	assert_false(graph->outputs[0]->channels_last);
}

/* Returns how many of its operators stay on the host. */
static size_t check_method(const struct neutron_method *method, json_object *expected)
{
	json_object *steps = get(expected, "operators") ?: get(expected, "instructions");
	size_t on_host = 0;

	assert_string_equal(method->name, text(expected, "name"));
	check_tensors(method->inputs, method->input_count, get(expected, "inputs"));
	check_tensors(method->outputs, method->output_count, get(expected, "outputs"));
	assert_int_equal(method->operator_count, length(steps));
	for (size_t i = 0; i < method->operator_count; i++) {
		json_object *step = at(steps, i);
		json_object *callee = get(step, "kernel") ?: get(step, "delegate");
		const char *name = json_object_get_string(callee ?: step);

		assert_string_equal(method->operators[i]->name, name);
		assert_int_equal(!method->operators[i]->graph, !!strncmp(name, "Neutron", 7));
		on_host += !method->operators[i]->graph;
	}
	return on_host;
}

static void check_model(const struct neutron_model_info *info, json_object *expected)
{
	bool is_pte = !strcmp(text(expected, "container"), "pte");
	json_object *methods = get(expected, is_pte ? "methods" : "subgraphs");
	json_object *converter = get(expected, "converter"),
		    *nodes = get(expected, "neutron_nodes");
	size_t on_host = 0;

	assert_int_equal(info->container,
			 is_pte ? NEUTRON_CONTAINER_PTE : NEUTRON_CONTAINER_TFLITE);
	assert_int_equal(info->file.size, number(expected, "bytes"));
	assert_string_equal(info->converter_version, text(converter, "version"));
	assert_string_equal(info->target, text(converter, "target"));

	assert_int_equal(info->method_count, length(methods));
	for (size_t i = 0; i < info->method_count; i++)
		on_host += check_method(info->methods[i], at(methods, i));
	assert_int_equal(info->host_operator_count, on_host);

	assert_int_equal(info->graph_count, length(nodes));
	for (size_t i = 0; i < info->graph_count; i++) {
		(is_pte ? check_call : check_node)(info, info->graphs[i], at(nodes, i));
		if (!is_pte)
			assert_int_equal(info->graphs[i]->build_hash,
					 strtoul(text(converter, "hash"), NULL, 16));
	}
}

static struct neutron_model *open_corpus_model(const char *name)
{
	struct neutron_model *model = NULL;
	char path[4096];
	size_t size;

	free(read_corpus_file(name, &size));
	snprintf(path, sizeof(path), "%s/%s", getenv("CORPUS"), name);
	assert_ok(neutron_model_open(path, NULL, &model, &error), &error);
	return model;
}

static void every_converted_file_is_as_expected(void **state)
{
	size_t size;
	char *json = read_corpus_file("expected.json", &size);
	json_tokener *tokener = json_tokener_new();
	json_object *files = json_tokener_parse_ex(tokener, json, (int)size);
	struct json_object_iter file;

	assert_true(json_object_object_length(files) >= 16);
	json_object_object_foreachC(files, file)
	{
		struct neutron_model *model = open_corpus_model(file.key);

		assert_ok(neutron_model_check_converted(model, &error), &error);
		check_model(neutron_model_get_info(model), file.val);
		neutron_model_free(model);
	}
	json_object_put(files);
	json_tokener_free(tokener);
	free(json);
}

static void unconverted_files_open_and_say_what_they_are(void **state)
{
	static const char *const cases[][2] = {
		{ "plain/person_detect_vela.tflite", "Arm Ethos-U" },
		{ "plain/stories260k_qnn.pte", "Qualcomm QNN" },
		{ "plain/mobilenet_v1_025_128_uint8.tflite", "neutronctl compile" },
		{ "plain/yolov8n.tflite", "neutronctl compile" },
		{ "plain/person_detect.tflite", "neutronctl compile" },
		{ "plain/hello_world_float.tflite", "a float model" },
		{ "plain/keyword_spotting.pte", "neutronctl compile" },
		{ "plain/linear_no_constant_segment.pte", "a float model" },
		{ "plain/add.pte", "a float model" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct neutron_model *model = open_corpus_model(cases[i][0]);

		assert_true(neutron_model_get_info(model)->host_operator_count > 0);
		assert_refused(neutron_model_check_converted(model, &error), -ENOEXEC, &error,
			       cases[i][1]);
		neutron_model_free(model);
	}
}

static void a_kernel_call_lists_its_tensors_once(void **state)
{
	struct neutron_model *model =
		open_corpus_model("neutron/pte/cifarnet.imxrt700.1b86b19d.pte");
	const struct neutron_method *forward = neutron_model_get_info(model)->methods[0];
	static const int32_t chain[] = { 0, 1, 10, 16, 17, 24, 27, 33 };

	for (size_t i = 0; i + 1 < ARRAY_SIZE(chain); i++) {
		assert_int_equal(forward->operators[i]->input_count, 1);
		assert_int_equal(forward->operators[i]->output_count, 1);
		assert_int_equal(forward->operators[i]->inputs[0], chain[i]);
		assert_int_equal(forward->operators[i]->outputs[0], chain[i + 1]);
	}
	neutron_model_free(model);
}

static void composing_a_real_payload_gives_its_bytes(void **state)
{
	struct neutron_model *model =
		open_corpus_model("neutron/pte/cifarnet.imxrt700.447b3538.SKELETON.pte");
	struct neutron_blob real = neutron_model_get_info(model)->graphs[0]->payload;
	void *composed = malloc(real.size);
	struct payload payload;

	assert_ok(payload_parse(real, 2, NEUTRON_PAYLOAD_AUTO, &payload, &error), &error);
	assert_int_equal(payload_composed_bytes(&payload), real.size);
	payload_compose(&payload, composed);
	assert_memory_equal(composed, real.data, real.size);
	free(composed);
	neutron_model_free(model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_converted_file_is_as_expected),
		cmocka_unit_test(unconverted_files_open_and_say_what_they_are),
		cmocka_unit_test(a_kernel_call_lists_its_tensors_once),
		cmocka_unit_test(composing_a_real_payload_gives_its_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
