// SPDX-License-Identifier: MIT
#include "compiler/pte/delegate.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "compiler/pte/external.h"
#include "compiler/tflite/tflite.h"
#include "format/description.h"
#include "format/microcode.h"

struct build {
	const struct compile_options *options;
	const struct dataflow *flow;
	uint32_t tag;
	FILE *step_names; /* only with profiling */
	struct ir_graph graph;
	void *pure;
	size_t pure_size;
	struct converter_output converted;
	struct description model;
};

int pte_kernel_selection(const struct compile_report *report, void **text, size_t *size,
			 struct neutron_error *error)
{
	FILE *stream = open_memstream((char **)text, size);

	if (!stream)
		return out_of_memory(error);
	fputs("/* The kernels that the model needs of the " COMPILE_TARGET " target. */\n", stream);
	for (enum ir_op op = IR_NEUTRON_GRAPH; op < IR_OP_COUNT; op++) {
		bool used = false;

		for (uint32_t i = 0; i < report->node_count && !used; i++)
			used = report->nodes[i].graph != IR_NONE &&
			       !strcmp(report->nodes[i].op, ir_op_name(op));
		if (used)
			fprintf(stream, "#define NEUTRON_KERNEL_%s 1\n", ir_op_name(op));
	}
	return fclose(stream) ? out_of_memory(error) : 0;
}

/* Of a cluster's nodes, those that a user would look for in a profile. */
static void map_node(const struct build *build, uint32_t step, const struct cluster *cluster,
		     uint32_t node)
{
	const struct pte_compile_options *options = build->options->pte;
	enum aten_id id = build->flow->nodes[node].id;

	if (node == cluster_compute(cluster) || (id != ATEN_QUANTIZE && !aten_is_dequantize(id)))
		options->map_step(options->cookie, step, build->flow->nodes[node].position);
}

static void map_instruction(void *cookie, uint32_t step, uint32_t position)
{
	const struct build *build = cookie;
	const struct cluster *cluster = build->graph.nodes[position].origin;

	fprintf(build->step_names, "%s%s", step ? "," : "",
		build->flow->nodes[cluster_compute(cluster)].label);
	if (!build->options->pte->map_step)
		return;
	for (uint32_t i = 0; i < cluster->absorbed_count; i++)
		map_node(build, step, cluster, cluster->absorbed[i]);
	for (uint32_t i = 0; i < cluster->member_count; i++)
		if (!i || cluster->members[i].node != cluster->members[i - 1].node)
			map_node(build, step, cluster, cluster->members[i].node);
}

static int convert_in_process(struct build *build, struct neutron_error *error)
{
	struct converter_output *output = &build->converted;
	struct compile_options options = {
		.profile = build->options->profile,
		.map_instruction = build->step_names ? map_instruction : NULL,
		.cookie = build,
	};
	struct compile_result result;
	int ret = tflite_convert(build->pure, build->pure_size, &options, &result, error);

	if (!ret && build->options->pte->dump_kernel_selection_code)
		ret = pte_kernel_selection(&result.report, &output->kernel_selection,
					   &output->kernel_selection_size, error);
	output->model = result.data;
	output->model_size = result.size;
	result.data = NULL;
	compile_result_free(&result);
	return ret;
}

static int keep(const struct build *build, enum pte_file_kind kind, const char *prefix,
		const char *suffix, const void *data, size_t size, struct neutron_error *error)
{
	const struct pte_compile_options *options = build->options->pte;
	char name[64];

	if (!options->keep_file || !data)
		return 0;
	snprintf(name, sizeof(name), "%stag%u%s", prefix, build->tag, suffix);
	return options->keep_file(options->cookie, kind, name, data, size, error);
}

static int convert(struct build *build, struct neutron_error *error)
{
	struct converter_output *output = &build->converted;
	int ret = tflite_export(&build->graph, &build->pure, &build->pure_size, error);

	if (!ret)
		ret = keep(build, PTE_INTERMEDIATE, "", "_pure.et.tflite", build->pure,
			   build->pure_size, error);
	if (ret)
		return ret;
	if (build->options->pte->converter)
		ret = external_convert(build->options->pte, build->options->target,
				       (struct neutron_blob){ build->pure, build->pure_size },
				       output, error);
	else
		ret = convert_in_process(build, error);
	if (!ret)
		ret = keep(build, PTE_INTERMEDIATE, "", "_neutron.et.tflite", output->model,
			   output->model_size, error);
	if (!ret)
		ret = keep(build, PTE_KERNEL_SELECTION, "_kernel_selection_", ".c",
			   output->kernel_selection, output->kernel_selection_size, error);
	if (ret)
		return ret;
	ret = describe_file(&build->model,
			    (struct neutron_blob){ output->model, output->model_size }, error);
	return ret ? failure_in(error, ret, "the converter's output") : 0;
}

static int check_target(const struct neutron_graph *graph, const char *wanted,
			struct neutron_error *error)
{
	bool is_virt = graph->build_hash == MICROCODE_VIRT_MARKER;
	const char *made = is_virt ? TARGET_VIRT : graph->target;

	if (made && *made ? !strcmp(made, wanted) : strcmp(wanted, TARGET_VIRT) != 0)
		return 0;
	return failure(error, -ENOEXEC, "the converter made microcode for %s instead of %s",
		       made && *made ? made : "another target", wanted);
}

/* A converter may reorder the model's inputs and outputs too, so their names come first. */
static int match_side(const struct ir_graph *graph, const int32_t *edges, uint32_t edge_count,
		      const struct neutron_tensor *const *tensors, struct pack_side *side,
		      struct neutron_error *error)
{
	for (uint32_t i = 0; i < side->count; i++) {
		const struct ir_tensor *edge;

		for (uint32_t e = 0; e < edge_count; e++)
			if (!strcmp(graph->tensors[edges[e]].name, tensors[i]->name))
				side->map[i] = e;
		edge = &graph->tensors[edges[side->map[i]]];
		if (ir_tensor_bytes(edge) != tensors[i]->bytes)
			return failure(error, -ENOEXEC,
				       "the converter changed tensor %s from %zu bytes to %zu",
				       edge->name, ir_tensor_bytes(edge), tensors[i]->bytes);
		side->formats[i] = edge->channels_last;
	}
	return 0;
}

static int compose(const struct build *build, void **payload, size_t *size,
		   struct neutron_error *error)
{
	const struct neutron_model_info *info = &build->model.info;
	const struct ir_graph *pure = &build->graph;
	const struct neutron_graph *graph;
	struct pack_header header;
	int ret = pack_whole_model_header(info, &header, error);

	if (ret)
		return ret;
	graph = info->graphs[0];
	ret = check_target(graph, build->options->target, error);
	if (ret)
		return ret;
	if (header.input_argument_count != pure->input_count ||
	    header.outputs.count != pure->output_count)
		return failure(error, -ENOEXEC,
			       "the converter turned %u inputs and %u outputs into %u and %u",
			       pure->input_count, pure->output_count, header.input_argument_count,
			       header.outputs.count);
	ret = match_side(pure, pure->inputs, pure->input_count, graph->inputs, &header.inputs,
			 error);
	if (!ret)
		ret = match_side(pure, pure->outputs, pure->output_count, graph->outputs,
				 &header.outputs, error);
	return ret ?: pack_payload(graph, &header, payload, size, error);
}

static void summarize(const struct build *build, struct report_graph *summary)
{
	const struct neutron_graph *graph = build->model.info.graphs[0];

	summary->microcode_bytes = graph->microcode.size;
	summary->weights_bytes = graph->weights.size;
	summary->scratch_bytes = graph->scratch_bytes;
}

int delegate_build(const struct compile_options *options, const struct schedule *schedule,
		   struct delegate_call *call, uint32_t tag, struct report_graph *summary,
		   struct neutron_error *error)
{
	const struct partition *edges = &call->edges;
	struct build build = { .options = options, .flow = schedule->analysis.flow, .tag = tag };
	void *payload = NULL;
	char *names = NULL;
	size_t length;
	int ret = 0;

	if (options->profile) {
		build.step_names = open_memstream(&names, &length);
		if (!build.step_names)
			return out_of_memory(error);
	}
	if (MAX(edges->input_count, edges->output_count) > PACK_MAX_TENSORS)
		ret = failure(error, -E2BIG,
			      "it has %u inputs and %u outputs; a payload can have %d of each",
			      edges->input_count, edges->output_count, PACK_MAX_TENSORS);
	if (!ret)
		ret = lower_partition(schedule->lowering, call->clusters, call->cluster_count,
				      edges, &build.graph, error);
	ret = ret ?: convert(&build, error);
	ret = ret ?: compose(&build, &payload, &call->payload.size, error);
	if (!ret) {
		summarize(&build, summary);
		call->payload.data =
			ir_copy(schedule->analysis.flow->graph, payload, call->payload.size);
		ret = call->payload.data ? 0 : out_of_memory(error);
	}

	if (build.step_names && !fclose(build.step_names) && names)
		call->step_names = ir_printf(build.flow->graph, "%s", names);
	if (!ret && options->profile && !call->step_names)
		ret = out_of_memory(error);
	free(names);
	free(payload);
	description_release(&build.model);
	free(build.converted.model);
	free(build.converted.kernel_selection);
	free(build.pure);
	ir_graph_free(&build.graph);
	return ret ? failure_in(error, ret, "partition tag%u", tag) : 0;
}
