// SPDX-License-Identifier: MIT
#include "neutronctl/reports/compile.h"

#include <inttypes.h>
#include <string.h>

#include "base/util.h"
#include "neutronctl/amounts.h"

/* A graph that was not converted has no sizes. */
static void add_graph(struct json_object *object, const struct report_graph *graph)
{
	static const char *const size_keys[] = { "microcode_bytes", "weights_bytes",
						 "scratch_bytes" };
	const uint64_t sizes[] = { graph->microcode_bytes, graph->weights_bytes,
				   graph->scratch_bytes };

	report_add_int(object, "node_count", graph->node_count);
	report_add_int(object, "input_count", graph->input_count);
	report_add_int(object, "output_count", graph->output_count);
	for (size_t i = 0; i < ARRAY_SIZE(size_keys); i++) {
		if (graph->microcode_bytes)
			report_add_int(object, size_keys[i], (int64_t)sizes[i]);
		else
			report_add_null(object, size_keys[i]);
	}
}

static void add_node(struct json_object *object, const struct report_node *node)
{
	report_add_string(object, "method", node->method);
	report_add_int(object, "index", node->index);
	report_add_string(object, "operator", node->op);
	report_add_string(object, "name", node->name);
	if (node->graph == IR_NONE)
		report_add_null(object, "graph");
	else
		report_add_int(object, "graph", node->graph);
	report_add_string(object, "reason", node->reason);
}

void compile_report_gather(struct json_object *report, const struct compile_report *source)
{
	struct json_object *graphs = report_add_array(report, "graphs");
	struct json_object *nodes = report_add_array(report, "nodes");

	report_add_int(report, "folded_count", source->folded_count);
	for (uint32_t i = 0; i < source->graph_count; i++)
		add_graph(report_add_object(graphs, NULL), &source->graphs[i]);
	for (uint32_t i = 0; i < source->node_count; i++)
		add_node(report_add_object(nodes, NULL), &source->nodes[i]);
}

static void render_graph(FILE *stream, size_t index, struct json_object *graph)
{
	int64_t nodes = report_int(graph, "node_count"), inputs = report_int(graph, "input_count");
	int64_t outputs = report_int(graph, "output_count");

	fprintf(stream,
		"  graph %zu: %" PRId64 " operator%s, %" PRId64 " input%s, %" PRId64 " output%s",
		index, nodes, plural(nodes), inputs, plural(inputs), outputs, plural(outputs));
	if (report_get(graph, "microcode_bytes"))
		fprintf(stream, "; microcode %s, weights %s, scratch %s",
			bytes_text(report_int(graph, "microcode_bytes")).text,
			bytes_text(report_int(graph, "weights_bytes")).text,
			bytes_text(report_int(graph, "scratch_bytes")).text);
	fputc('\n', stream);
}

static void render_node(FILE *stream, struct json_object *node, const char *key)
{

	fprintf(stream, "%6" PRId64 " %s: ", report_int(node, "index"),
		report_string(node, key, ""));
	if (report_get(node, "graph"))
		fprintf(stream, "graph %" PRId64 "\n", report_int(node, "graph"));
	else
		fprintf(stream, "%s\n", report_string(node, "reason", ""));
}

static void render_nodes(FILE *stream, struct json_object *report, bool every_node)
{
	/* In a .pte a node's name says what it is, and is what --operators-not-to-delegate matches. */
	const char *key =
		strcmp(report_string(report, "container", ""), "pte") ? "operator" : "name";
	const char *heading = NULL;

	for (size_t i = 0; i < report_length(report, "nodes"); i++) {
		struct json_object *node = report_element(report, "nodes", i);
		const char *method = report_string(node, "method", "");

		if (!every_node && report_get(node, "graph"))
			continue;
		if (!heading || strcmp(heading, method) != 0)
			fprintf(stream, "%s%s%s:\n", every_node ? "Operators" : "On the host",
				*method ? ", in " : "", method);
		heading = method;
		render_node(stream, node, key);
	}
}

void compile_report_render(FILE *stream, struct json_object *report, bool every_node)
{
	size_t graphs = report_length(report, "graphs");
	int64_t delegated = 0, folded = report_int(report, "folded_count");

	for (size_t i = 0; i < graphs; i++)
		delegated += report_int(report_element(report, "graphs", i), "node_count");
	fprintf(stream, "%" PRId64 " of %zu operators are in %zu Neutron graph%s\n", delegated,
		report_length(report, "nodes"), graphs, plural(graphs));
	for (size_t i = 0; i < graphs; i++)
		render_graph(stream, i, report_element(report, "graphs", i));
	if (folded)
		fprintf(stream, "%" PRId64 " more %s\n", folded,
			folded == 1 ? "operator became a constant" : "operators became constants");
	render_nodes(stream, report, every_node);
}
