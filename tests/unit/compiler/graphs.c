// SPDX-License-Identifier: MIT
#include "graphs.h"

#include <stdio.h>
#include <stdlib.h>

#include "compiler/tflite/tflite.h"
#include "support/model_runner.h"
#include "support/test.h"

int32_t add_tensor(struct ir_graph *graph, enum neutron_type type, const int32_t *shape,
		   uint32_t rank)
{
	struct ir_tensor tensor = { .type = type, .rank = rank };
	int32_t index;

	memcpy(tensor.shape, shape, rank * sizeof(*shape));
	index = ir_add_tensor(graph, &tensor, NULL);
	assert_true(index >= 0);
	if (type == NEUTRON_TYPE_INT8 || type == NEUTRON_TYPE_UINT8)
		assert_int_equal(ir_set_quantization(graph, index, 1.0f / 16, 0, NULL), 0);
	return index;
}

int32_t add_integers(struct ir_graph *graph, const int32_t *values, uint32_t count)
{
	int32_t index = add_tensor(graph, NEUTRON_TYPE_INT32, LIST((int32_t)count));

	graph->tensors[index].data = ir_copy(graph, values, count * sizeof(*values));
	return index;
}

struct ir_node *add_node(struct ir_graph *graph, enum ir_op op, int32_t *inputs,
			 uint32_t input_count, int32_t *outputs, uint32_t output_count)
{
	struct ir_node node = { .op = op, .options = ir_default_options() };
	int index;

	node.inputs = inputs;
	node.input_count = input_count;
	node.outputs = outputs;
	node.output_count = output_count;
	index = ir_add_node(graph, &node, NULL);
	assert_true(index >= 0);
	return &graph->nodes[index];
}

int32_t apply(struct ir_graph *graph, enum ir_op op, enum neutron_type type, int32_t *inputs,
	      uint32_t input_count)
{
	const struct ir_tensor *first = &graph->tensors[inputs[0]];
	int32_t output = add_tensor(graph, type, first->shape, first->rank);

	add_node(graph, op, inputs, input_count, &output, 1);
	return output;
}

void set_interface(struct ir_graph *graph, const int32_t *inputs, uint32_t input_count,
		   const int32_t *outputs, uint32_t output_count)
{
	struct neutron_error error;

	assert_ok(ir_set_interface(graph, inputs, input_count, outputs, output_count, &error),
		  &error);
}

int compile_graph(const struct ir_graph *graph, const struct compile_options *options,
		  struct compile_result *result, struct neutron_error *error)
{
	const struct compile_options defaults = { 0 };
	void *data;
	size_t size;
	int ret;

	assert_ok(tflite_export(graph, &data, &size, error), error);
	ret = compile_model(data, size, options ? options : &defaults, result, error);
	free(data);
	return ret;
}

struct compile_result compile_bytes(const void *data, size_t size)
{
	const struct compile_options defaults = { 0 };
	struct compile_result result;
	struct neutron_error error;

	assert_ok(compile_model(data, size, &defaults, &result, &error), &error);
	return result;
}

void *run_on_sim(const void *data, size_t size, const void *inputs, size_t input_bytes,
		 size_t *output_bytes)
{
	struct model_runner runner;
	struct neutron_error error;
	size_t used = 0, bytes;
	char *outputs = NULL;
	FILE *stream;

	assert_ok(model_runner_open(&runner, data, size, &error), &error);
	for (uint32_t i = 0; i < runner.info->input_count; i++) {
		void *tensor = model_runner_tensor(&runner, NEUTRON_INPUT, i, &bytes);

		assert_true(used + bytes <= input_bytes);
		memcpy(tensor, (const uint8_t *)inputs + used, bytes);
		used += bytes;
	}
	assert_int_equal(used, input_bytes);
	assert_ok(model_runner_run(&runner, &error), &error);

	stream = open_memstream(&outputs, output_bytes);
	assert_non_null(stream);
	for (uint32_t i = 0; i < runner.info->output_count; i++) {
		const void *tensor = model_runner_tensor(&runner, NEUTRON_OUTPUT, i, &bytes);

		assert_int_equal(fwrite(tensor, 1, bytes, stream), bytes);
	}
	assert_int_equal(fclose(stream), 0);
	model_runner_close(&runner);
	return outputs;
}
