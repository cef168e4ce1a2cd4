// SPDX-License-Identifier: MIT
/* The .tflite, .pte and payload parsers, and all that a model's description points to. */
#include <stdlib.h>
#include <string.h>

#include <neutron/neutron.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static volatile size_t sink;

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void visit_blob(struct neutron_blob blob, struct neutron_blob file)
{
	require(!blob.size || (blob.data >= file.data && blob.size <= file.size &&
			       (size_t)(blob.data - file.data) <= file.size - blob.size));
}

static void visit_tensors(const struct neutron_tensor *const *tensors, uint32_t count,
			  uint32_t argument_count)
{
	for (uint32_t i = 0; i < count; i++) {
		require(tensors[i]->rank <= NEUTRON_MAX_RANK &&
			tensors[i]->argument < argument_count);
		sink += strlen(tensors[i]->name) + strlen(neutron_type_name(tensors[i]->type));
	}
}

static void visit_graph(const struct neutron_model_info *info, const struct neutron_graph *graph)
{
	uint64_t bytes;

	require(info->methods[graph->method]->operators[graph->position]->graph == graph);
	visit_blob(graph->payload, info->file);
	visit_blob(graph->microcode, info->file);
	visit_blob(graph->weights, info->file);
	visit_blob(graph->kernels, info->file);
	visit_tensors(graph->inputs, graph->input_count, graph->input_argument_count);
	visit_tensors(graph->outputs, graph->output_count, graph->output_count);
	sink += strlen(graph->target);
	if (!neutron_session_memory(graph, NULL, &bytes, NULL))
		require(bytes >=
			graph->weights.size + graph->scratch_bytes + graph->inputs[0]->bytes);
}

static void visit_method(const struct neutron_method *method)
{
	sink += strlen(method->name);
	visit_tensors(method->inputs, method->input_count, method->input_count);
	visit_tensors(method->outputs, method->output_count, method->output_count);
	for (uint32_t i = 0; i < method->operator_count; i++) {
		const struct neutron_operator *op = method->operators[i];

		sink += strlen(op->name);
		for (uint32_t j = 0; j < op->input_count; j++)
			require(op->inputs[j] >= 0);
		for (uint32_t j = 0; j < op->output_count; j++)
			require(op->outputs[j] >= 0);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct neutron_model_info *info;
	struct neutron_error error = { "" };
	struct neutron_model *model;

	if (neutron_model_from_memory(data, size, NULL, &model, &error)) {
		require(error.message[0]);
		return 0;
	}
	info = neutron_model_get_info(model);
	require(!neutron_model_check_converted(model, &error) || error.message[0]);
	for (uint32_t i = 0; i < info->method_count; i++)
		visit_method(info->methods[i]);
	for (uint32_t i = 0; i < info->graph_count; i++)
		visit_graph(info, info->graphs[i]);
	neutron_model_free(model);
	return 0;
}
