// SPDX-License-Identifier: MIT
#include "fixture.h"

#include "base/util.h"
#include "compiler/tflite/rewrite.h"
#include "compiler/tflite/tflite.h"

struct neutron_error error;

struct file delegate_relus(struct ir_graph *graph)
{
	bool *delegable = calloc(graph->node_count, sizeof(*delegable));
	struct partition_request request = { .delegable = delegable };
	struct compiled_subgraph compiled = { .graph = *graph };
	struct tflite_model *model;
	struct file plain, file;

	for (uint32_t n = 0; n < graph->node_count; n++) {
		delegable[n] = graph->nodes[n].op == IR_RELU;
		graph->nodes[n].position = n;
	}
	ok(tflite_export(graph, &plain.data, &plain.size, &error));
	ok(tflite_read((struct neutron_blob){ plain.data, plain.size }, &model, &error));
	ok(partition_graph(graph, &request, &compiled.partitioning, &error));
	ok(codegen_programs(graph, &compiled.partitioning, true, &compiled.programs, &error));
	ok(tflite_rewrite(model, &compiled, &file.data, &file.size, &error));
	codegen_free(compiled.programs, compiled.partitioning.count);
	partitioning_free(&compiled.partitioning);
	tflite_free(model);
	free(plain.data);
	free(delegable);
	ir_graph_free(graph);
	return file;
}

struct neutron_runner *load_file(struct file file, const struct neutron_runner_options *options)
{
	struct neutron_runner *runner;
	struct neutron_device *device;
	struct neutron_model *model;

	ok(neutron_model_from_memory(file.data, file.size, NULL, &model, &error));
	ok(neutron_device_open("sim", NULL, &device, &error));
	ok(neutron_runner_create(device, model, options, &runner, &error));
	neutron_device_close(device);
	neutron_model_free(model);
	explicit_bzero(file.data, file.size);
	free(file.data);
	return runner;
}

struct neutron_inference *load_graph(struct ir_graph *graph, uint32_t flags)
{
	struct neutron_runner *runner = load_file(delegate_relus(graph), OPTIONS(.flags = flags));
	struct neutron_inference *inference;

	ok(neutron_inference_create(runner, &inference, &error));
	neutron_runner_free(runner);
	return inference;
}

int32_t add_transposition(struct ir_graph *graph, int32_t input, const int32_t *order,
			  uint32_t rank)
{
	struct ir_tensor result = graph->tensors[input];
	int32_t output, axes = add_integers(graph, order, rank);

	for (uint32_t axis = 0; axis < rank; axis++)
		result.shape[axis] = graph->tensors[input].shape[order[axis]];
	output = ir_add_tensor(graph, &result, NULL);
	add_node(graph, IR_TRANSPOSE, LIST(input, axes), &output, 1);
	return output;
}

struct file relay_model(uint32_t graphs)
{
	struct ir_graph graph = { 0 };
	int32_t input = add_tensor(&graph, NEUTRON_TYPE_FLOAT32, LIST(1, RELAY_SIZE));
	int32_t gain = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(1, RELAY_SIZE));
	int32_t tensor = apply(&graph, IR_QUANTIZE, NEUTRON_TYPE_INT8, &input, 1);
	int8_t steps[RELAY_SIZE];

	for (int i = 0; i < RELAY_SIZE; i++)
		steps[i] = (int8_t)(i % 3);
	graph.tensors[gain].data = steps;
	for (uint32_t i = 0; i < graphs; i++) {
		tensor = apply(&graph, IR_ADD, NEUTRON_TYPE_INT8, LIST(tensor, gain));
		tensor = apply(&graph, IR_RELU, NEUTRON_TYPE_INT8, &tensor, 1);
	}
	tensor = apply(&graph, IR_DEQUANTIZE, NEUTRON_TYPE_FLOAT32, &tensor, 1);
	set_interface(&graph, &input, 1, &tensor, 1);
	return delegate_relus(&graph);
}

static int relay_steps(int element, int seed)
{
	return (element * 7 + seed) % 61 - 30;
}

void relay_fill(float *input, int seed)
{
	for (int i = 0; i < RELAY_SIZE; i++)
		input[i] = (float)relay_steps(i, seed) / 16;
}

bool relay_is_right(const float *output, int seed, uint32_t graphs)
{
	for (int i = 0; i < RELAY_SIZE; i++) {
		int steps = MAX(relay_steps(i, seed) + i % 3, 0) + (int)(graphs - 1) * (i % 3);

		if (output[i] != (float)MIN(steps, INT8_MAX) / 16)
			return false;
	}
	return true;
}
