// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/amounts.h"
#include "neutronctl/model.h"
#include "neutronctl/outfile.h"
#include "neutronctl/verbs/verbs.h"

#define NO_GRAPH UINT32_MAX

enum {
	MICROCODE,
	WEIGHTS,
	KERNELS,
	BLOB_COUNT,
};

struct side_request {
	const char *formats, *map;
};

struct request {
	const char *model, *output, *blobs[BLOB_COUNT];
	struct model_settings settings;
	unsigned int graph, input_arguments;
	struct side_request inputs, outputs;
};

/* Exit unless @text is numbers up to @highest with commas between them. */
static uint32_t parse_list(const char *text, unsigned long highest, uint8_t *items)
{
	const char *cursor = text;

	for (uint32_t count = 0; count < PACK_MAX_TENSORS;) {
		char *end;
		unsigned long item = strtoul(cursor, &end, 10);

		if (end == cursor || item > highest || (*end && *end != ','))
			break;
		items[count++] = item;
		if (!*end)
			return count;
		cursor = end + 1;
	}
	usage_error(&pack_verb, "'%s' is not a list of numbers from 0 to %lu, such as 1,0", text,
		    highest);
}

static int amend_side(struct pack_side *side, const struct side_request *request, const char *kind,
		      struct neutron_error *error)
{
	if ((request->formats && parse_list(request->formats, 1, side->formats) != side->count) ||
	    (request->map &&
	     parse_list(request->map, PACK_MAX_TENSORS - 1, side->map) != side->count))
		return failure(error, -EINVAL, "the graph has %u %s%s; list that many", side->count,
			       kind, plural(side->count));
	return 0;
}

static int choose_header(const struct request *request, const struct neutron_model_info *info,
			 const struct neutron_graph **graph, struct pack_header *header,
			 struct neutron_error *error)
{
	uint32_t index = request->graph == NO_GRAPH ? 0 : request->graph;
	int ret = check_graph_number(info, index, error);

	if (ret)
		return ret;
	*graph = info->graphs[index];
	*header = pack_default_header(*graph);
	if (request->graph != NO_GRAPH)
		return 0;
	if (info->container == NEUTRON_CONTAINER_TFLITE) {
		ret = pack_whole_model_header(info, header, error);
		return ret ? failure_in(error, ret, "--graph N is needed") : 0;
	}
	if (info->graph_count > 1)
		return failure(error, -EINVAL, "the model has %u graphs; choose one with --graph N",
			       info->graph_count);
	return 0;
}

static int pack(const struct request *request, const struct neutron_model *model,
		struct neutron_error *error)
{
	const struct neutron_graph *graph = NULL;
	struct pack_header header;
	void *payload = NULL;
	size_t size = 0;
	int ret = neutron_model_check_converted(model, error);

	ret = ret ?: choose_header(request, neutron_model_get_info(model), &graph, &header, error);
	ret = ret ?: amend_side(&header.inputs, &request->inputs, "input", error);
	ret = ret ?: amend_side(&header.outputs, &request->outputs, "output", error);
	if (!ret && request->input_arguments)
		header.input_argument_count = request->input_arguments;
	ret = ret ?: pack_payload(graph, &header, &payload, &size, error);
	if (ret && request->model)
		error_prepend(error, "%s", request->model);
	ret = ret ?: outfile_write(request->output, payload, size, error);
	free(payload);
	return ret;
}

static int pack_model(const struct request *request, struct neutron_error *error)
{
	struct model model = { 0 };
	int ret = model_open(&model, request->model, &request->settings, error);

	ret = ret ?: pack(request, model.parsed, error);
	model_close(&model);
	return ret;
}

static int pack_blobs(const struct request *request, struct neutron_error *error)
{
	struct neutron_blob blobs[BLOB_COUNT] = { 0 };
	struct infile files[BLOB_COUNT] = { 0 };
	struct neutron_model *model = NULL;
	int ret = 0;

	for (size_t i = 0; !ret && i < BLOB_COUNT; i++) {
		if (request->blobs[i])
			ret = infile_open(&files[i], request->blobs[i], MODEL_FILE_LIMIT, error);
		blobs[i] = (struct neutron_blob){ files[i].data, files[i].size };
	}
	if (!ret)
		ret = neutron_model_from_blobs(blobs[MICROCODE], blobs[WEIGHTS], blobs[KERNELS],
					       NULL, &model, error);
	ret = ret ?: pack(request, model, error);
	neutron_model_free(model);
	for (size_t i = 0; i < BLOB_COUNT; i++)
		infile_close(&files[i]);
	return ret;
}

static int pack_main(int argc, char **argv, struct neutron_error *error)
{
	struct request request = { .graph = NO_GRAPH };
	const struct command_option options[] = {
		{ "output", 'o', "OUT", "write the payload to OUT", .text = &request.output },
		{ "graph", 0, "N", "this graph of MODEL, without what surrounds it",
		  .number = &request.graph, .max = INT32_MAX },
		{ "microcode", 0, "FILE", "instead of MODEL", .text = &request.blobs[MICROCODE] },
		{ "weights", 0, "FILE", "with --microcode", .text = &request.blobs[WEIGHTS] },
		{ "kernels", 0, "FILE", "with --microcode", .text = &request.blobs[KERNELS] },
		{ "input-formats", 0, "LIST", "1 for each channels-last input, else 0",
		  .text = &request.inputs.formats },
		{ "output-formats", 0, "LIST", "likewise", .text = &request.outputs.formats },
		{ "input-map", 0, "LIST", "each input's place among the call's inputs",
		  .text = &request.inputs.map },
		{ "output-map", 0, "LIST", "likewise", .text = &request.outputs.map },
		{ "input-arguments", 0, "N", "how many inputs the call has",
		  .number = &request.input_arguments, .min = 1, .max = PACK_MAX_TENSORS },
		{ "variant", 0, "A|B|C", "that of MODEL's payload, where its bytes fit two",
		  .text = &request.settings.variant },
		{ 0 },
	};

	request.model = command_parse(&pack_verb, options, argc, argv).words[0];
	model_check_usage(&pack_verb, &request.settings);
	if (request.model ?
		    request.blobs[MICROCODE] || request.blobs[WEIGHTS] || request.blobs[KERNELS] :
		    !request.blobs[MICROCODE])
		usage_error(&pack_verb, "name either a model, or --microcode and the other blobs");
	if (!request.output)
		usage_error(&pack_verb, "name the output with -o OUT");
	return request.model ? pack_model(&request, error) : pack_blobs(&request, error);
}

const struct verb pack_verb = {
	.name = "pack",
	.summary = "make an ExecuTorch payload of a converted graph or its blobs",
	.synopsis = "MODEL|--microcode FILE -o OUT [OPTION...]",
	.description =
		"Write the payload of a NeutronBackend delegate, as variant C. MODEL is a\n"
		"converted .tflite, a .pte or a payload. A list such as 1,0 is in the NPU's order\n"
		"of the tensors; without one, the header says what MODEL does.\n",
	.max_operands = 1,
	.main = pack_main,
};
