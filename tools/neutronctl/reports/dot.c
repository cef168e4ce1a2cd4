// SPDX-License-Identifier: MIT
#include "neutronctl/reports/dot.h"

#include <stdlib.h>
#include <string.h>

#include <neutron/runner.h>

#include "base/error.h"
#include "base/text.h"
#include "neutronctl/amounts.h"
#include "neutronctl/files/tensor.h"
#include "neutronctl/memory.h"

#define NPU_COLOR "\"#b7e1b0\""
#define HOST_COLOR "\"#fde3b8\""
#define MAX_NAME_BYTES 60

struct drawing {
	FILE *stream;
	const struct model *model;
	struct neutron_runner_info *flow;
	int32_t *partitions; /* for each step of an unconverted model; otherwise IR_NONE */
};

/* Inside a quoted label, where a backslash starts an escape and an ampersand an entity. */
static void print_name(FILE *stream, const char *name)
{
	char *printable = format_alloc("%.*s", MAX_NAME_BYTES, name ? name : "");

	text_make_printable(printable);
	for (const char *next = printable; *next; next++) {
		if (*next == '"' || *next == '\\')
			fputc('\\', stream);
		fputc(*next, stream);
		if (*next == '&')
			fputs("amp;", stream);
	}
	free(printable);
}

static bool is_in_method(const struct report_node *node, const struct model *model)
{
	return !node->method || !strcmp(node->method, model->method->name) ||
	       !strcmp(node->method, model->method->signature);
}

/* A model that cannot be compiled is drawn all on the host, which is where it would run. */
static void find_partitions(struct drawing *drawing)
{
	const struct neutron_model_info *info = drawing->model->info;
	uint32_t step_count = drawing->flow->step_count;
	const struct compile_options options = { 0 };
	struct compile_result result = { 0 };

	drawing->partitions = zero_alloc(step_count, sizeof(*drawing->partitions));
	for (uint32_t n = 0; n < step_count; n++)
		drawing->partitions[n] = IR_NONE;

	if (!info->graph_count &&
	    !compile_model(info->file.data, info->file.size, &options, &result, NULL)) {
		for (uint32_t i = 0, listed = 0; i < result.report.node_count; i++) {
			const struct report_node *node = &result.report.nodes[i];
			uint32_t n;

			if (!is_in_method(node, drawing->model))
				continue;
			/* Neither the report nor the steps of a .tflite have its folded operators. */
			n = info->container == NEUTRON_CONTAINER_TFLITE ? listed++ : node->index;
			if (n < step_count)
				drawing->partitions[n] = node->graph;
		}
	}
	compile_result_free(&result);
}

static void print_node(const struct drawing *drawing, uint32_t n)
{
	const struct neutron_model_info *info = drawing->model->info;
	const struct neutron_step *step = drawing->flow->steps[n];
	int32_t partition = drawing->partitions[n];
	FILE *stream = drawing->stream;

	if (step->kind == NEUTRON_STEP_GRAPH && step->graph < info->graph_count) {
		fprintf(stream,
			"\tn%u [fillcolor=" NPU_COLOR
			", penwidth=2, label=\"Neutron graph %u\\nweights %s, scratch %s\"];\n",
			n, step->graph, bytes_text(info->graphs[step->graph]->weights.size).text,
			bytes_text(info->graphs[step->graph]->scratch_bytes).text);
		return;
	}

	fprintf(stream, "\tn%u [fillcolor=%s, label=\"", n,
		partition == IR_NONE ? HOST_COLOR : NPU_COLOR);
	print_name(stream, step->name);
	fputs("\"];\n", stream);
	if (partition != IR_NONE)
		fprintf(stream,
			"\tsubgraph cluster_%d { label=\"graph %d\"; labelloc=t; labeljust=l; style=dashed; n%u; }\n",
			partition, partition, n);
}

static void print_terminal(FILE *stream, const char *side, uint32_t number,
			   const struct neutron_tensor *tensor)
{
	fprintf(stream, "\t%s%u [shape=ellipse, fillcolor=white, label=\"%s %u%s", side, number,
		side, number, *tensor->name ? "\\n" : "");
	print_name(stream, tensor->name);
	fputs("\"];\n", stream);
}

static void print_edge(FILE *stream, const struct neutron_edge *edge)
{
	fprintf(stream, "\t%s%u -> %s%u [label=\" %s %s\"];\n",
		edge->flags & NEUTRON_EDGE_FROM_INPUT ? "input" : "n", edge->from,
		edge->flags & NEUTRON_EDGE_TO_OUTPUT ? "output" : "n", edge->to,
		neutron_type_name(edge->tensor->type), shape_text(edge->tensor).text);
}

static void print_drawing(const struct drawing *drawing)
{
	const struct neutron_runner_info *flow = drawing->flow;
	FILE *stream = drawing->stream;

	fputs("digraph model {\n\tgraph [fontname=Helvetica, labelloc=t, ranksep=0.25, label=\"",
	      stream);
	print_name(stream, basename(drawing->model->path));
	fprintf(stream, "%s\\ngreen: NPU, orange: host\"];\n",
		drawing->model->info->graph_count ? "" : ", as it would be compiled for virt");
	fputs("\tnode [fontname=Helvetica, fontsize=11, shape=box, height=0.3, style=\"filled,rounded\"];\n"
	      "\tedge [fontname=Helvetica, fontsize=9];\n",
	      stream);

	for (uint32_t i = 0; i < flow->input_count; i++)
		print_terminal(stream, "input", i, flow->inputs[i]);
	for (uint32_t n = 0; n < flow->step_count; n++)
		print_node(drawing, n);
	for (uint32_t i = 0; i < flow->output_count; i++)
		print_terminal(stream, "output", i, flow->outputs[i]);
	for (uint32_t i = 0; i < flow->edge_count; i++)
		print_edge(stream, &flow->edges[i]);
	fputs("}\n", stream);
}

int dot_print(FILE *stream, const struct model *model, struct neutron_error *error)
{
	const struct neutron_runner_options options = { .size = sizeof(options),
							.method = model->method->name,
							.flags = NEUTRON_RUNNER_EDGES };
	struct drawing drawing = { .stream = stream, .model = model };
	int ret = neutron_runner_check(model->parsed, &options, &drawing.flow, error);

	/* A model that would not run can still be drawn. */
	if (drawing.flow && drawing.flow->edges) {
		find_partitions(&drawing);
		print_drawing(&drawing);
		ret = 0;
	}
	free(drawing.partitions);
	neutron_runner_info_free(drawing.flow);
	return ret ? failure_in(error, ret, "%s", model->path) : 0;
}
