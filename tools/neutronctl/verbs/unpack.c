// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/error.h"
#include "neutronctl/amounts.h"
#include "neutronctl/memory.h"
#include "neutronctl/model.h"
#include "neutronctl/outfile.h"
#include "neutronctl/report.h"
#include "neutronctl/verbs/verbs.h"

#define FILES_PER_GRAPH 4

struct unpacked {
	struct outfile *files;
	size_t count;
	struct json_object *report;
};

static void add_file(struct unpacked *unpacked, struct json_object *graph, uint32_t index,
		     const char *kind, struct neutron_blob blob)
{
	char *name = format_alloc("graph%u.%s.bin", index, kind);

	unpacked->files[unpacked->count++] = (struct outfile){ name, blob.data, blob.size };
	report_add_string(graph, kind, name);
}

static void add_list(struct json_object *graph, const char *key, const uint8_t *items,
		     uint32_t count)
{
	struct json_object *list = report_add_array(graph, key);

	for (uint32_t i = 0; i < count; i++)
		report_add_int(list, NULL, items[i]);
}

static void add_graph(struct unpacked *unpacked, struct json_object *object, uint32_t index,
		      const struct neutron_graph *graph)
{
	struct pack_header header = pack_default_header(graph);

	add_file(unpacked, object, index, "microcode", graph->microcode);
	add_file(unpacked, object, index, "weights", graph->weights);
	add_file(unpacked, object, index, "kernels", graph->kernels);
	if (graph->payload.size)
		add_file(unpacked, object, index, "payload", graph->payload);
	else
		report_add_null(object, "payload");
	report_add_int(object, "input_arguments", header.input_argument_count);
	add_list(object, "input_formats", header.inputs.formats, header.inputs.count);
	add_list(object, "output_formats", header.outputs.formats, header.outputs.count);
	add_list(object, "input_map", header.inputs.map, header.inputs.count);
	add_list(object, "output_map", header.outputs.map, header.outputs.count);
}

static void print_list(const char *option, const uint8_t *items, uint32_t count)
{
	printf(" --%s ", option);
	for (uint32_t i = 0; i < count; i++)
		printf(i ? ",%u" : "%u", items[i]);
}

/* The header is given as the options with which pack would write it again. */
static void print_graph(uint32_t index, const struct neutron_graph *graph)
{
	struct pack_header header = pack_default_header(graph);

	printf("graph%u: microcode %s, weights %s, kernels %s\n", index,
	       bytes_text(graph->microcode.size).text, bytes_text(graph->weights.size).text,
	       bytes_text(graph->kernels.size).text);
	if (!graph->payload.size)
		return;
	printf("  header: --input-arguments %u", header.input_argument_count);
	print_list("input-formats", header.inputs.formats, header.inputs.count);
	print_list("output-formats", header.outputs.formats, header.outputs.count);
	print_list("input-map", header.inputs.map, header.inputs.count);
	print_list("output-map", header.outputs.map, header.outputs.count);
	putchar('\n');
}

static int unpack(const struct neutron_model_info *info, const char *directory, bool json,
		  struct neutron_error *error)
{
	struct unpacked unpacked = {
		.files = zero_alloc(info->graph_count, FILES_PER_GRAPH * sizeof(struct outfile)),
		.report = report_new(),
	};
	struct json_object *graphs = report_add_array(unpacked.report, "graphs");
	int ret;

	for (uint32_t i = 0; i < info->graph_count; i++)
		add_graph(&unpacked, report_add_object(graphs, NULL), i, info->graphs[i]);
	ret = outfiles_write_in(directory, unpacked.files, unpacked.count, error);
	if (!ret && json)
		report_print(stdout, unpacked.report);
	for (uint32_t i = 0; !ret && !json && i < info->graph_count; i++)
		print_graph(i, info->graphs[i]);

	while (unpacked.count--)
		free((char *)unpacked.files[unpacked.count].path);
	free(unpacked.files);
	report_free(unpacked.report);
	return ret;
}

static int unpack_main(int argc, char **argv, struct neutron_error *error)
{
	struct model_settings settings = { 0 };
	const char *directory = NULL;
	bool json = false;
	const struct command_option options[] = {
		{ "output", 'o', "DIR", "write the files into DIR", .text = &directory },
		{ "variant", 0, "A|B|C", "the payload's variant, where its bytes fit two",
		  .text = &settings.variant },
		{ "json", 0, NULL, "report as JSON", .flag = &json },
		{ 0 },
	};
	const char *path = command_parse(&unpack_verb, options, argc, argv).words[0];
	struct model model = { 0 };
	int ret;

	model_check_usage(&unpack_verb, &settings);
	if (!directory)
		usage_error(&unpack_verb, "name a directory with -o DIR");
	ret = model_open(&model, path, &settings, error);
	if (!ret) {
		ret = neutron_model_check_converted(model.parsed, error);
		if (ret)
			error_prepend(error, "%s", path);
	}
	ret = ret ?: unpack(model.info, directory, json, error);
	model_close(&model);
	return ret;
}

const struct verb unpack_verb = {
	.name = "unpack",
	.summary = "write out each graph's microcode, weights, kernels and payload",
	.synopsis = "MODEL -o DIR [OPTION...]",
	.description =
		"Write graphN.microcode.bin, graphN.weights.bin and graphN.kernels.bin for each\n"
		"graph of a converted .tflite, a .pte or a payload; for the last two also\n"
		"graphN.payload.bin.\n",
	.min_operands = 1,
	.max_operands = 1,
	.main = unpack_main,
};
