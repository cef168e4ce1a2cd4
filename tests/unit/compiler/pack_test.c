// SPDX-License-Identifier: MIT
/* A payload stands for a whole model only if the model's interface is exactly its graph's. */
#include <errno.h>
#include <stdlib.h>

#include "graphs.h"
#include "support/test.h"

static struct neutron_error error;

/* The header for a model of one RELU from tensor 0 to tensor 1, with this interface. */
static int header_for(const int32_t *inputs, uint32_t input_count, const int32_t *outputs,
		      uint32_t output_count)
{
	struct ir_graph graph = { 0 };
	struct compile_result result;
	struct neutron_model *model;
	struct pack_header header;
	int32_t x = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(4));
	int ret;

	apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &x, 1);
	set_interface(&graph, inputs, input_count, outputs, output_count);
	assert_ok(compile_graph(&graph, NULL, &result, &error), &error);
	assert_ok(neutron_model_from_memory(result.data, result.size, NULL, &model, &error),
		  &error);
	ret = pack_whole_model_header(neutron_model_get_info(model), &header, &error);
	neutron_model_free(model);
	compile_result_free(&result);
	ir_graph_free(&graph);
	return ret;
}

static void test_another_interface_is_refused(void **state)
{
	static const int32_t many[256];

	assert_ok(header_for(LIST(0), LIST(1)), &error);
	assert_refused(header_for(LIST(0), LIST(1, 0)), -ENOEXEC, &error,
		       "makes 1 of the model's 2 outputs");
	assert_refused(header_for(LIST(0, 0), LIST(1)), -ENOEXEC, &error,
		       "not exactly one input of the model");
	assert_refused(header_for(many, 256, LIST(1)), -E2BIG, &error, "has 256 inputs");
}

static void test_several_subgraphs_or_another_graphs_header_are_refused(void **state)
{
	const struct neutron_model_info *info;
	struct compile_result result;
	struct neutron_model *model;
	struct pack_header header;
	size_t size;
	void *payload, *source = read_file("tests/models/passengers.tflite", &size);

	result = compile_bytes(source, size);
	assert_ok(neutron_model_from_memory(result.data, result.size, NULL, &model, &error),
		  &error);
	info = neutron_model_get_info(model);
	assert_refused(pack_whole_model_header(info, &header, &error), -ENOEXEC, &error,
		       "2 subgraphs instead of 1");
	header = pack_default_header(info->graphs[0]);
	header.outputs.count = 9;
	assert_refused(pack_payload(info->graphs[0], &header, &payload, &size, &error), -EINVAL,
		       &error, "the header is for 9");
	neutron_model_free(model);
	compile_result_free(&result);
	free(source);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_another_interface_is_refused),
		cmocka_unit_test(test_several_subgraphs_or_another_graphs_header_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
