// SPDX-License-Identifier: MIT
#include "compiler/tflite/tflite.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "compiler/codegen.h"
#include "compiler/operators.h"
#include "compiler/tflite/archive.h"
#include "ir/tflite/import.h"
#include "compiler/tflite/rewrite.h"
#include "compiler/tflite/refusals.h"
#include "format/limits.h"
#include "format/target.h"

struct conversion {
	const struct compile_options *options;
	struct tflite_model *model;
	struct ir_graph graph;
	uint32_t *readers;
	struct partitioning partitioning;
	struct npu_program *programs;
};

static int check_target(const char *name, struct neutron_error *error)
{
	if (!name || !strcmp(name, COMPILE_TARGET))
		return 0;
	if (!target_find(name, error))
		return -EINVAL;
	return failure(
		error, -ENOTSUP,
		"the instruction set of %s is not public, so only %s can be compiled for; convert the model with NXP's neutron-converter --target %s",
		name, COMPILE_TARGET, name);
}

/* 0 if the node can be delegated. */
static int judge(const struct conversion *c, const struct ir_node *node,
		 struct neutron_error *reason)
{
	int ret = operator_check(&c->graph, node, reason);

	if (ret)
		return ret;
	for (uint32_t i = 0; i < node->output_count; i++)
		if (c->readers[node->outputs[i]])
			return 0;
	/* A graph of such nodes would have no output. */
	return failure(reason, -ENOTSUP, "Nothing reads its result.");
}

static int partition(struct conversion *c, struct neutron_error *error)
{
	bool *delegable = calloc(c->graph.node_count + 1, sizeof(*delegable));
	struct partition_request request = {
		.delegable = delegable,
		.min_nodes = c->options->min_ops_per_graph,
	};
	int ret;

	c->readers = ir_count_readers(&c->graph);
	ret = delegable && c->readers ? 0 : out_of_memory(error);
	for (uint32_t n = 0; !ret && n < c->graph.node_count; n++)
		delegable[n] = !judge(c, &c->graph.nodes[n], NULL);
	if (!ret)
		ret = partition_graph(&c->graph, &request, &c->partitioning, error);
	free(delegable);
	if (!ret && c->partitioning.count > LIMIT_GRAPHS)
		return failure(
			error, -E2BIG,
			"the model would have %u graphs; the limit is %d, so ask for more operators in each",
			c->partitioning.count, LIMIT_GRAPHS);
	return ret;
}

static int report_nodes(const struct conversion *c, struct compile_report *report,
			struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t n = 0; !ret && n < c->graph.node_count; n++) {
		const struct ir_node *node = &c->graph.nodes[n];
		struct neutron_error reason;
		struct report_node entry = {
			.index = n,
			.op = node->name,
			.name = node->output_count ? ir_output(&c->graph, node, 0)->name : "",
			.graph = c->partitioning.partition_of[n],
		};

		if (entry.graph == IR_NONE) {
			if (!judge(c, node, &reason))
				error_format(&reason,
					     "Its graph would have fewer than %u operators.",
					     c->options->min_ops_per_graph);
			entry.reason = reason.message;
		}
		ret = report_add_node(report, &entry, error);
	}
	return ret;
}

static int report_graphs(const struct conversion *c, struct compile_report *report,
			 struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; !ret && i < c->partitioning.count; i++) {
		const struct partition *partition = &c->partitioning.partitions[i];
		struct report_graph entry = {
			.node_count = partition->node_count,
			.input_count = partition->input_count,
			.output_count = partition->output_count,
			.microcode_bytes = c->programs[i].microcode_bytes,
			.weights_bytes = c->programs[i].weights_bytes,
			.scratch_bytes = c->programs[i].scratch_bytes,
		};

		ret = report_add_graph(report, &entry, error);
	}
	return ret;
}

static int refuse_undelegated(const struct conversion *c, const struct compile_report *report,
			      struct neutron_error *error)
{
	int ret = refuse_unusual_types(&c->graph, error);

	if (ret)
		return ret;
	if (!report->node_count)
		return failure(error, -ENOEXEC, "the model has no operators");
	return failure(error, -ENOEXEC, "no operator can go to the NPU; the first is %.100s: %s",
		       report->nodes[0].op, report->nodes[0].reason);
}

static int convert(struct conversion *c, struct compile_result *result, struct neutron_error *error)
{
	int ret = refuse_unusual_model(c->model, error);

	if (!ret)
		ret = tflite_import(c->model, &c->graph, error);
	if (!ret)
		ret = partition(c, error);
	if (!ret)
		ret = report_nodes(c, &result->report, error);
	if (!ret && !c->partitioning.count)
		ret = refuse_undelegated(c, &result->report, error);
	if (!ret)
		ret = codegen_programs(&c->graph, &c->partitioning, c->options->profile,
				       &c->programs, error);
	if (!ret)
		ret = report_graphs(c, &result->report, error);
	if (!ret)
		ret = tflite_rewrite(c->model, &c->partitioning, c->programs, &result->data,
				     &result->size, error);
	return ret;
}

int tflite_convert(const void *data, size_t size, const struct compile_options *options,
		   struct compile_result *result, struct neutron_error *error)
{
	struct neutron_blob file = { data, size };
	struct conversion c = { .options = options };
	int ret = check_target(options->target, error);

	*result = (struct compile_result){ 0 };
	if (!ret)
		ret = tflite_read(file, &c.model, error);
	if (!ret)
		ret = convert(&c, result, error);
	if (!ret)
		ret = archive_carry_over(file, &result->data, &result->size, error);
	codegen_free(c.programs, c.partitioning.count);
	partitioning_free(&c.partitioning);
	free(c.readers);
	ir_graph_free(&c.graph);
	tflite_free(c.model);
	return ret;
}
