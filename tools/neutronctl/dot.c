// SPDX-License-Identifier: MIT
#include "neutronctl/dot.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "neutronctl/amounts.h"
#include "neutronctl/files/tensor.h"
#include "neutronctl/memory.h"
#include "runner/plan.h"

#define NPU_COLOR "\"#b7e1b0\""
#define HOST_COLOR "\"#fde3b8\""
#define MAX_NAME_BYTES 60

struct drawing {
	FILE *stream;
	const struct model *model;
	struct plan plan;
	int32_t *producers; /* for each tensor */
	int32_t *input_numbers; /* for each tensor: which of the model's inputs it is, plus 1 */
	int32_t *partitions; /* for each node of an unconverted model; otherwise IR_NONE */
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
	const struct ir_graph *ir = &drawing->plan.ir;
	const struct compile_options options = { 0 };
	struct compile_result result = { 0 };

	drawing->partitions = zero_alloc(ir->node_count, sizeof(*drawing->partitions));
	for (uint32_t n = 0; n < ir->node_count; n++)
		drawing->partitions[n] = IR_NONE;

	if (!info->graph_count &&
	    !compile_model(info->file.data, info->file.size, &options, &result, NULL)) {
		for (uint32_t i = 0, listed = 0; i < result.report.node_count; i++) {
			const struct report_node *node = &result.report.nodes[i];
			uint32_t n;

			if (!is_in_method(node, drawing->model))
				continue;
			/* Neither the report nor the plan of a .tflite has its folded operators. */
			n = info->container == NEUTRON_CONTAINER_TFLITE ? listed++ : node->index;
			if (n < ir->node_count)
				drawing->partitions[n] = node->graph;
		}
	}
	compile_result_free(&result);
}

static void print_node(const struct drawing *drawing, uint32_t n)
{
	const struct neutron_model_info *info = drawing->model->info;
	const struct plan_step *step = &drawing->plan.steps[n];
	int32_t partition = drawing->partitions[n];
	FILE *stream = drawing->stream;

	if (step->kind == PLAN_GRAPH && step->graph < info->graph_count) {
		fprintf(stream,
			"\tn%u [fillcolor=" NPU_COLOR
			", penwidth=2, label=\"Neutron graph %u\\nweights %s, scratch %s\"];\n",
			n, step->graph, bytes_text(info->graphs[step->graph]->weights.size).text,
			bytes_text(info->graphs[step->graph]->scratch_bytes).text);
		return;
	}

	fprintf(stream, "\tn%u [fillcolor=%s, label=\"", n,
		partition == IR_NONE ? HOST_COLOR : NPU_COLOR);
	print_name(stream, drawing->plan.ir.nodes[n].name);
	fputs("\"];\n", stream);
	if (partition != IR_NONE)
		fprintf(stream,
			"\tsubgraph cluster_%d { label=\"graph %d\"; labelloc=t; labeljust=l; style=dashed; n%u; }\n",
			partition, partition, n);
}

static void print_terminal(const struct drawing *drawing, const char *side, uint32_t number,
			   int32_t tensor)
{
	fprintf(drawing->stream, "\t%s%u [shape=ellipse, fillcolor=white, label=\"%s %u", side,
		number, side, number);
	if (drawing->plan.ir.tensors[tensor].name && *drawing->plan.ir.tensors[tensor].name)
		fputs("\\n", drawing->stream);
	print_name(drawing->stream, drawing->plan.ir.tensors[tensor].name);
	fputs("\"];\n", drawing->stream);
}

/* Constants come from nowhere, and are left out. */
static void print_edge(const struct drawing *drawing, int32_t index, const char *kind,
		       uint32_t number)
{
	const struct ir_tensor *tensor;

	if (index == IR_NONE)
		return;
	if (drawing->producers[index] != IR_NONE)
		fprintf(drawing->stream, "\tn%d", drawing->producers[index]);
	else if (drawing->input_numbers[index])
		fprintf(drawing->stream, "\tinput%d", drawing->input_numbers[index] - 1);
	else
		return;

	tensor = &drawing->plan.ir.tensors[index];
	fprintf(drawing->stream, " -> %s%u [label=\" %s %s\"];\n", kind, number,
		neutron_type_name(tensor->type), shape_text(tensor).text);
}

static void print_drawing(const struct drawing *drawing)
{
	const struct ir_graph *ir = &drawing->plan.ir;
	FILE *stream = drawing->stream;

	fputs("digraph model {\n\tgraph [fontname=Helvetica, labelloc=t, ranksep=0.25, label=\"",
	      stream);
	print_name(stream, basename(drawing->model->path));
	fprintf(stream, "%s\\ngreen: NPU, orange: host\"];\n",
		drawing->model->info->graph_count ? "" : ", as it would be compiled for virt");
	fputs("\tnode [fontname=Helvetica, fontsize=11, shape=box, height=0.3, style=\"filled,rounded\"];\n"
	      "\tedge [fontname=Helvetica, fontsize=9];\n",
	      stream);

	for (uint32_t i = 0; i < ir->input_count; i++) {
		drawing->input_numbers[ir->inputs[i]] = (int32_t)i + 1;
		print_terminal(drawing, "input", i, ir->inputs[i]);
	}
	for (uint32_t n = 0; n < ir->node_count; n++) {
		print_node(drawing, n);
		for (uint32_t i = 0; i < ir->nodes[n].input_count; i++)
			print_edge(drawing, ir->nodes[n].inputs[i], "n", n);
	}
	for (uint32_t i = 0; i < ir->output_count; i++) {
		print_terminal(drawing, "output", i, ir->outputs[i]);
		print_edge(drawing, ir->outputs[i], "output", i);
	}
	fputs("}\n", stream);
}

int dot_print(FILE *stream, const struct model *model, struct neutron_error *error)
{
	struct drawing drawing = { .stream = stream, .model = model };
	int ret = plan_load(model->info, model->method->name, &drawing.plan, error);

	if (!ret)
		ret = ir_find_producers(&drawing.plan.ir, &drawing.producers, error);
	if (!ret) {
		drawing.input_numbers = zero_alloc(drawing.plan.ir.tensor_count, sizeof(int32_t));
		find_partitions(&drawing);
		print_drawing(&drawing);
	}
	free(drawing.partitions);
	free(drawing.input_numbers);
	free(drawing.producers);
	plan_free(&drawing.plan);
	return ret ? failure_in(error, ret, "%s", model->path) : 0;
}
