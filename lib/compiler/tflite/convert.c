// SPDX-License-Identifier: MIT
#include "compiler/tflite/tflite.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "compiler/codegen.h"
#include "compiler/lower.h"
#include "compiler/operators.h"
#include "compiler/tflite/input_shapes.h"
#include "compiler/tflite/archive.h"
#include "ir/tflite/import.h"
#include "compiler/tflite/rewrite.h"
#include "compiler/tflite/refusals.h"
#include "format/description.h"
#include "format/limits.h"
#include "format/methods.h"
#include "format/target.h"

struct conversion {
	const struct compile_options *options;
	struct tflite_model *model;
	struct compiled_subgraph *subgraphs;
	struct compile_report *report;

	/* Of the subgraph at hand: */
	struct compiled_subgraph *compiled;
	const char *method;
	uint32_t *readers;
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

static bool is_read(const struct conversion *c, const struct ir_node *node)
{
	for (uint32_t i = 0; i < node->output_count; i++)
		if (c->readers[node->outputs[i]])
			return true;
	return false;
}

/* 0 if the node can be delegated; then @share is what it takes of a program. */
static int judge(const struct conversion *c, const struct ir_node *node, uint64_t *share,
		 struct neutron_error *reason)
{
	int ret = operator_check(&c->compiled->graph, node, reason);

	if (ret)
		return ret;
	/* A graph of such nodes would have no output. */
	if (!is_read(c, node))
		return failure(reason, -ENOTSUP, "Nothing reads its result.");
	ret = lower_share(&c->compiled->graph, node, share, reason);
	if (!ret && *share > LOWER_WHOLE_PROGRAM)
		return failure(
			reason, -ENOTSUP,
			"It takes more than the 2^38 steps of a whole graph; export the model for a smaller input.");
	return ret;
}

static int partition(struct conversion *c, struct neutron_error *error)
{
	const struct ir_graph *graph = &c->compiled->graph;
	bool *delegable = calloc(graph->node_count + 1, sizeof(*delegable));
	uint64_t *shares = calloc(graph->node_count + 1, sizeof(*shares));
	struct partition_request request = {
		.delegable = delegable,
		.min_nodes = c->options->min_ops_per_graph,
		.costs = shares,
		.max_cost = LOWER_WHOLE_PROGRAM,
	};
	int ret = delegable && shares ? 0 : -ENOMEM;
	uint32_t total;

	for (uint32_t n = 0; ret != -ENOMEM && n < graph->node_count; n++) {
		ret = judge(c, &graph->nodes[n], &shares[n], NULL);
		delegable[n] = !ret;
	}
	ret = ret == -ENOMEM ? out_of_memory(error) :
			       partition_graph(graph, &request, &c->compiled->partitioning, error);
	free(delegable);
	free(shares);
	total = c->compiled->first_graph + c->compiled->partitioning.count;
	if (!ret && total > LIMIT_GRAPHS)
		return failure(
			error, -E2BIG,
			"the model would have %u graphs; the limit is %d, so ask for more operators in each",
			total, LIMIT_GRAPHS);
	return ret;
}

static int report_nodes(const struct conversion *c, struct neutron_error *error)
{
	const struct ir_graph *graph = &c->compiled->graph;
	int ret = 0;

	c->report->folded_count += c->model->operator_count - graph->node_count;
	for (uint32_t n = 0; !ret && n < graph->node_count; n++) {
		const struct ir_node *node = &graph->nodes[n];
		struct neutron_error reason;
		uint64_t share;
		struct report_node entry = {
			.method = c->method,
			.index = node->position,
			.op = node->name,
			.name = node->output_count ? ir_output(graph, node, 0)->name : "",
			.graph = c->compiled->partitioning.partition_of[n],
		};

		if (entry.graph != IR_NONE) {
			entry.graph += (int32_t)c->compiled->first_graph;
		} else {
			if (!judge(c, node, &share, &reason))
				error_format(&reason,
					     "Its graph would have fewer than %u operators.",
					     c->options->min_ops_per_graph);
			entry.reason = reason.message;
		}
		ret = report_add_node(c->report, &entry, error);
	}
	return ret;
}

static int report_graphs(const struct conversion *c, struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; !ret && i < c->compiled->partitioning.count; i++) {
		const struct partition *partition = &c->compiled->partitioning.partitions[i];
		const struct npu_program *program = &c->compiled->programs[i];
		struct report_graph entry = {
			.node_count = partition->node_count,
			.input_count = partition->input_count,
			.output_count = partition->output_count,
			.microcode_bytes = program->microcode_bytes,
			.weights_bytes = program->weights_bytes,
			.scratch_bytes = program->scratch_bytes,
		};

		ret = report_add_graph(c->report, &entry, error);
		for (uint32_t n = 0; c->options->map_instruction && n < program->instruction_count;
		     n++)
			c->options->map_instruction(c->options->cookie, n, program->positions[n]);
	}
	return ret;
}

static int refuse_undelegated(const struct conversion *c, struct neutron_error *error)
{
	const struct compile_report *report = c->report;
	int ret = tflite_refuse_types(c->model, error);

	if (ret)
		return ret;
	if (!report->node_count)
		return failure(error, -ENOEXEC, "the model has no operators%s",
			       report->folded_count ? " whose results depend on its inputs" : "");
	return failure(error, -ENOEXEC, "no operator can go to the NPU; the first is %.100s: %s",
		       report->nodes[0].op, report->nodes[0].reason);
}

/* Compile the subgraph that the model has read. */
static int convert_subgraph(struct conversion *c, struct neutron_error *error)
{
	struct compiled_subgraph *compiled = &c->subgraphs[c->model->subgraph_index];
	struct shape *shapes = NULL;
	int ret = refuse_unusual_model(c->model, error);

	c->compiled = compiled;
	compiled->first_graph = c->report->graph_count;
	if (ret)
		return ret;
	ret = input_shapes_choose(c->model, c->options->input_shapes, &shapes, error);
	/* A further signature whose sizes are unknown stays as it is, unless it was asked for. */
	if (ret == -ENOTSUP && c->model->subgraph_index && !c->options->signature)
		return 0;
	ret = ret ?: tflite_import(c->model, shapes, &compiled->graph, error);
	free(shapes);
	ret = ret ?: ir_check_values(&compiled->graph, error);
	if (ret)
		return ret;
	c->readers = ir_count_readers(&compiled->graph);
	ret = c->readers ? partition(c, error) : out_of_memory(error);
	ret = ret ?: report_nodes(c, error);
	free(c->readers);
	if (!ret)
		ret = codegen_programs(&compiled->graph, &compiled->partitioning,
				       c->options->profile, &compiled->programs, error);
	return ret ?: report_graphs(c, error);
}

static int convert_method(struct conversion *c, uint32_t index, struct neutron_error *error)
{
	const struct tflite_method *method = &c->model->methods[index];
	bool has_others = c->model->method_count > 1;
	int ret = tflite_read_subgraph(c->model, method->subgraph, error);

	c->method = has_others ? (*method->signature ? method->signature : c->model->name) : NULL;
	ret = ret ?: convert_subgraph(c, error);
	if (ret && has_others)
		error_prepend(error, "signature '%.64s'", method->signature);
	return ret;
}

/* The index of the method that the options name, as the library counts them. */
static int find_method(struct neutron_blob file, const char *name, struct neutron_error *error)
{
	struct description description = { 0 };
	int ret = describe_file(&description, file, error);

	ret = ret ?: method_find(&description.info, name, error);
	description_release(&description);
	return ret;
}

static int convert_methods(struct conversion *c, struct neutron_blob file,
			   struct neutron_error *error)
{
	int ret = 0;

	if (c->options->signature) {
		ret = find_method(file, c->options->signature, error);
		return ret < 0 ? ret : convert_method(c, (uint32_t)ret, error);
	}
	if (c->options->input_shapes && c->model->method_count > 1)
		return failure(
			error, -EINVAL,
			"the model has several signatures; say with --method which one the input shapes are for");
	for (uint32_t i = 0; !ret && i < c->model->method_count; i++)
		if (c->model->methods[i].first == i)
			ret = convert_method(c, i, error);
	return ret;
}

static void release(struct conversion *c)
{
	for (uint32_t i = 0; c->subgraphs && i < c->model->subgraph_count; i++) {
		struct compiled_subgraph *compiled = &c->subgraphs[i];

		codegen_free(compiled->programs, compiled->partitioning.count);
		partitioning_free(&compiled->partitioning);
		ir_graph_free(&compiled->graph);
	}
	free(c->subgraphs);
	tflite_free(c->model);
}

int tflite_convert(const void *data, size_t size, const struct compile_options *options,
		   struct compile_result *result, struct neutron_error *error)
{
	struct neutron_blob file = { data, size };
	struct conversion c = { .options = options, .report = &result->report };
	int ret = check_target(options->target, error);

	*result = (struct compile_result){ 0 };
	ret = ret ?: tflite_read(file, &c.model, error);
	if (ret)
		return ret;
	c.subgraphs = calloc(c.model->subgraph_count, sizeof(*c.subgraphs));
	ret = c.subgraphs ? convert_methods(&c, file, error) : out_of_memory(error);
	if (!ret && !result->report.graph_count)
		ret = refuse_undelegated(&c, error);
	ret = ret ?: tflite_rewrite(c.model, c.subgraphs, &result->data, &result->size, error);
	ret = ret ?: archive_carry_over(file, &result->data, &result->size, error);
	release(&c);
	return ret;
}
