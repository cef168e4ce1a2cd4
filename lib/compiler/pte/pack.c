// SPDX-License-Identifier: MIT
#include "compiler/pte/pack.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "format/payload.h"
#include "format/tflite.h"

_Static_assert(PACK_MAX_TENSORS == LIMIT_GRAPH_TENSORS, "a payload counts its tensors in a byte");

#define LISTED_OPERATORS 8

static struct pack_side default_side(const struct neutron_tensor *const *tensors, uint32_t count,
				     bool has_payload)
{
	struct pack_side side = { .count = count };

	for (uint32_t i = 0; i < count; i++) {
		side.formats[i] = has_payload && tensors[i]->channels_last;
		side.map[i] = has_payload ? tensors[i]->argument : i;
	}
	return side;
}

struct pack_header pack_default_header(const struct neutron_graph *graph)
{
	bool has_payload = graph->payload.size;

	return (struct pack_header){
		.inputs = default_side(graph->inputs, graph->input_count, has_payload),
		.outputs = default_side(graph->outputs, graph->output_count, has_payload),
		.input_argument_count =
			has_payload ? graph->input_argument_count : graph->input_count,
	};
}

static int refuse_operators(const struct neutron_method *method, struct neutron_error *error)
{
	char names[LISTED_OPERATORS * 34] = "none";
	size_t length = 0;

	for (uint32_t i = 0; i < MIN(method->operator_count, LISTED_OPERATORS); i++)
		length += snprintf(names + length, sizeof(names) - length, "%s%.30s", i ? ", " : "",
				   method->operators[i]->name);
	return failure(error, -ENOEXEC,
		       "the converted model must be one NeutronGraph, but has %u operator%s: %s%s",
		       method->operator_count, method->operator_count == 1 ? "" : "s", names,
		       method->operator_count > LISTED_OPERATORS ? ", ..." : "");
}

static int check_one_subgraph(struct neutron_blob file, struct neutron_error *error)
{
	struct tflite_model *model;
	int ret = tflite_read(file, &model, error);

	if (ret)
		return ret;
	if (model->subgraph_count != 1)
		ret = failure(error, -ENOEXEC, "the converted model has %u subgraphs instead of 1",
			      model->subgraph_count);
	tflite_free(model);
	return ret;
}

static int map_side(struct pack_side *side, const struct neutron_tensor *const *tensors,
		    const struct neutron_tensor *const *arguments, uint32_t argument_count,
		    const char *kind, struct neutron_error *error)
{
	if (argument_count > PACK_MAX_TENSORS)
		return failure(error, -E2BIG, "the model has %u %ss; a payload can have %d",
			       argument_count, kind, PACK_MAX_TENSORS);
	for (uint32_t i = 0; i < side->count; i++) {
		uint32_t matches = 0;

		for (uint32_t argument = 0; argument < argument_count; argument++) {
			if (arguments[argument]->id == tensors[i]->id) {
				side->map[i] = argument;
				matches++;
			}
		}
		if (matches != 1)
			return failure(
				error, -ENOEXEC,
				"%s %u of the NeutronGraph is not exactly one %s of the model",
				kind, i, kind);
	}
	return 0;
}

int pack_whole_model_header(const struct neutron_model_info *model, struct pack_header *header,
			    struct neutron_error *error)
{
	const struct neutron_method *method;
	const struct neutron_graph *graph;
	int ret = check_one_subgraph(model->file, error);

	if (ret)
		return ret;
	method = model->methods[0];
	if (method->operator_count != 1 || model->graph_count != 1)
		return refuse_operators(method, error);
	graph = model->graphs[0];
	if (graph->output_count != method->output_count)
		return failure(error, -ENOEXEC,
			       "the NeutronGraph makes %u of the model's %u outputs",
			       graph->output_count, method->output_count);

	*header = pack_default_header(graph);
	header->input_argument_count = method->input_count;
	ret = map_side(&header->inputs, graph->inputs, method->inputs, method->input_count, "input",
		       error);
	if (ret)
		return ret;
	return map_side(&header->outputs, graph->outputs, method->outputs, method->output_count,
			"output", error);
}

static int copy_side(struct payload_tensors *target, const struct pack_side *side, const char *kind,
		     struct neutron_error *error)
{
	if (side->count != target->count)
		return failure(error, -EINVAL, "the graph has %u %ss, but the header is for %u",
			       target->count, kind, side->count);
	memcpy(target->formats, side->formats, side->count);
	memcpy(target->map, side->map, side->count);
	return 0;
}

/* The parser knows what makes a header valid. */
static int compose(const struct payload *payload, void **data, size_t *size,
		   struct neutron_error *error)
{
	struct payload parsed;
	int ret;

	*size = payload_composed_bytes(payload);
	*data = malloc(*size);
	if (!*data)
		return out_of_memory(error);
	payload_compose(payload, *data);
	ret = payload_parse((struct neutron_blob){ *data, *size },
			    payload->input_argument_count + payload->outputs.count,
			    NEUTRON_PAYLOAD_C, &parsed, error);
	if (ret) {
		free(*data);
		*data = NULL;
	}
	return ret;
}

int pack_payload(const struct neutron_graph *graph, const struct pack_header *header, void **data,
		 size_t *size, struct neutron_error *error)
{
	struct payload payload;
	int ret = payload_from_blobs(graph->microcode, graph->weights, graph->kernels, &payload,
				     error);

	ret = ret ?: copy_side(&payload.inputs, &header->inputs, "input", error);
	ret = ret ?: copy_side(&payload.outputs, &header->outputs, "output", error);
	if (ret)
		return ret;
	payload.input_argument_count = header->input_argument_count;
	return compose(&payload, data, size, error);
}
