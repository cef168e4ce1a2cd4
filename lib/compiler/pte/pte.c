// SPDX-License-Identifier: MIT
#include "compiler/pte/pte.h"

#include <stdlib.h>

#include "base/util.h"
#include "compiler/pte/delegate.h"
#include "compiler/pte/operators.h"
#include "compiler/pte/writer.h"
#include "format/limits.h"

#define OUTPUT_FORMAT "tflite"

struct compilation {
	/* The caller's, with the defaults filled in. */
	struct compile_options options;
	struct pte_compile_options pte;
	const struct target *target;
	char *not_to_delegate;

	struct pte_program *program;
	struct compiled_method *methods;
	struct compile_report *report;
};

/* As the compile spec stores it: "::" is "_", and there are no spaces. */
static char *normalize_entries(const char *entries)
{
	char *normal = malloc(strlen(entries) + 1), *end = normal;

	if (!normal)
		return NULL;
	for (; *entries; entries++) {
		if (entries[0] == ':' && entries[1] == ':') {
			*end++ = '_';
			entries++;
		} else if (*entries != ' ') {
			*end++ = *entries;
		}
	}
	*end = '\0';
	return normal;
}

static int adopt_options(struct compilation *c, const struct compile_options *given,
			 struct neutron_error *error)
{
	struct pte_compile_options *pte = &c->pte;

	c->options = *given;
	c->options.pte = pte;
	c->options.target = given->target ?: COMPILE_TARGET;
	if (given->pte)
		*pte = *given->pte;
	pte->output_format = pte->output_format ?: OUTPUT_FORMAT;
	pte->compile_flags = pte->compile_flags ?: "";
	c->not_to_delegate = normalize_entries(pte->operators_not_to_delegate ?: "");
	pte->operators_not_to_delegate = c->not_to_delegate;
	if (!c->not_to_delegate)
		return out_of_memory(error);

	if (strcmp(pte->output_format, OUTPUT_FORMAT) != 0)
		return failure(error, -EINVAL, "unknown output format \"%s\"; the only one is %s",
			       pte->output_format, OUTPUT_FORMAT);
	c->target = target_find(c->options.target, error);
	if (!c->target)
		return -EINVAL;
	if (given->min_ops_per_graph > 1)
		return failure(error, -EINVAL,
			       "a minimum of operators in a graph is for a .tflite");
	if (pte->converter && given->profile)
		return failure(
			error, -EINVAL,
			"an external converter has its own flag for profiling; pass it with --compile-flags");
	if (pte->converter || pte->report_only)
		return 0;
	if (target_is_nxp(c->target))
		return failure(
			error, -ENOTSUP,
			"the instruction set of %s is not public; name NXP's converter with --converter neutron-converter",
			c->target->name);
	if (*pte->compile_flags)
		return failure(
			error, -EINVAL,
			"compile flags are for an external converter; name one with --converter");
	return 0;
}

static bool is_chosen(const struct compilation *c, const struct dataflow *flow)
{
	return !c->pte.method || !strcmp(c->pte.method, flow->method->name);
}

static bool is_quantized(const struct dataflow *flow)
{
	for (uint32_t i = 0; i < flow->graph->node_count; i++)
		if (strstr(flow->graph->nodes[i].name, "::dequantize_per_"))
			return true;
	return false;
}

static int refuse_method(const struct dataflow *flow, struct neutron_error *error)
{
	return failure(error, -ENOTSUP, "the method \"%.100s\" %s", flow->method->name,
		       flow->reason);
}

static int check_unconverted(const struct dataflow *flow, struct neutron_error *error)
{
	for (uint32_t i = 0; i < flow->graph->node_count; i++)
		if (flow->graph->nodes[i].op == IR_NEUTRON_GRAPH)
			return failure(
				error, -EALREADY,
				"the method \"%.100s\" is already converted; compile the program that has no Neutron delegates",
				flow->method->name);
	return 0;
}

static int report_nodes(const struct compilation *c, const struct schedule *schedule,
			uint32_t first_tag, struct neutron_error *error)
{
	const struct dataflow *flow = schedule->analysis.flow;
	int ret = 0;

	for (uint32_t n = 0; !ret && n < flow->graph->node_count; n++) {
		int32_t call = schedule->call_of_node[n];
		struct report_node entry = {
			.method = flow->method->name,
			.index = flow->nodes[n].position,
			.op = flow->graph->nodes[n].name,
			.name = flow->nodes[n].label,
			.graph = call == IR_NONE ? IR_NONE : (int32_t)first_tag + call,
			.reason = call == IR_NONE ? schedule_reason(schedule, n) : NULL,
		};

		if (call != IR_NONE)
			c->report->graphs[entry.graph].node_count++;
		ret = report_add_node(c->report, &entry, error);
	}
	return ret;
}

static int convert_method(const struct compilation *c, const struct schedule *schedule,
			  struct neutron_error *error)
{
	uint32_t first_tag = c->report->graph_count;
	int ret = 0;

	if (first_tag + schedule->call_count > LIMIT_GRAPHS)
		return failure(error, -E2BIG,
			       "the program would have over %d partitions, the limit",
			       LIMIT_GRAPHS);
	for (uint32_t i = 0; !ret && i < schedule->call_count; i++) {
		struct delegate_call *call = &schedule->calls[i];
		struct report_graph summary = {
			.input_count = call->edges.input_count,
			.output_count = call->edges.output_count,
		};

		if (!c->pte.report_only)
			ret = delegate_build(&c->options, schedule, call,
					     c->pte.first_tag + first_tag + i, &summary, error);
		ret = ret ?: report_add_graph(c->report, &summary, error);
	}
	return ret ?: report_nodes(c, schedule, first_tag, error);
}

static void adopt_notes(const struct pte_note *notes, const struct dataflow *flow)
{
	for (uint32_t n = 0; notes && n < flow->graph->node_count; n++) {
		if (!flow->nodes[n].instruction)
			continue;
		flow->nodes[n].label = notes[flow->nodes[n].position].name;
		flow->nodes[n].barred = notes[flow->nodes[n].position].barred;
	}
}

/* Give the call the method's own order of inputs and outputs. */
static int adopt_interface(const struct schedule *schedule, struct neutron_error *error)
{
	const struct dataflow *flow = schedule->analysis.flow;
	struct partition *edges = &schedule->calls[0].edges;

	for (uint32_t n = flow->graph->node_count; n--;)
		if (schedule->call_of_node[n] == IR_NONE &&
		    !aten_is_dequantize(flow->nodes[n].id) && flow->nodes[n].id != ATEN_QUANTIZE)
			return failure(error, -ENOEXEC, "%.100s cannot go to the NPU: %s",
				       flow->nodes[n].label, schedule_reason(schedule, n));
	if (schedule->step_count != 1 || schedule->call_count != 1 ||
	    edges->input_count != flow->graph->input_count ||
	    edges->output_count != flow->graph->output_count)
		return failure(
			error, -ENOEXEC,
			"a delegate must take and give distinct 8-bit tensors, and use them all");
	edges->inputs = flow->graph->inputs;
	edges->outputs = flow->graph->outputs;
	return 0;
}

static void warn_of_unused_entries(const struct compilation *c)
{
	for (const char *entry = c->not_to_delegate; c->pte.warn && *entry;) {
		size_t length = strcspn(entry, ",");
		bool used = !length;
		struct neutron_error warning;

		for (uint32_t i = 0; i < c->program->method_count && !used; i++)
			used = is_chosen(c, &c->methods[i].flow) &&
			       names_a_node(&c->methods[i].flow, entry, length);
		error_format(
			&warning,
			"\"%.*s\" is among the operators not to delegate, but no node has it in its name, so it has no effect",
			(int)MIN(length, 100), entry);
		if (!used)
			c->pte.warn(c->pte.cookie, warning.message);
		entry += length + (entry[length] == ',');
	}
}

/* All of them before any is converted, which may take minutes. */
static int schedule_methods(const struct compilation *c, struct neutron_error *error)
{
	uint64_t operands = 0;
	int ret = 0;

	for (uint32_t i = 0; !ret && i < c->program->method_count; i++) {
		struct compiled_method *method = &c->methods[i];
		const struct dataflow *flow = &method->flow;

		ret = dataflow_read(c->program, &c->program->methods[i], &method->graph, &operands,
				    &method->flow, error);
		if (ret || !is_chosen(c, flow))
			continue;
		adopt_notes(c->pte.notes, flow);
		ret = check_unconverted(flow, error);
		if (ret || (!is_quantized(flow) && !c->pte.as_partition))
			continue;
		if (flow->reason)
			return refuse_method(flow, error);
		ret = schedule_method(flow, c->target, &c->pte, &method->schedule, error);
		if (!ret && c->pte.as_partition)
			ret = adopt_interface(&method->schedule, error);
	}
	if (!ret)
		warn_of_unused_entries(c);
	return ret;
}

static int refuse_unquantized(const struct compilation *c, struct neutron_error *error)
{
	bool any_chosen = false;

	for (uint32_t i = 0; i < c->program->method_count; i++) {
		const struct dataflow *flow = &c->methods[i].flow;

		any_chosen |= is_chosen(c, flow);
		if (is_chosen(c, flow) && flow->reason)
			return refuse_method(flow, error);
	}
	if (c->pte.method && !any_chosen)
		return failure(error, -ENOENT, "the program has no method \"%s\"", c->pte.method);
	return failure(
		error, -ENOEXEC,
		"this is a float model, with no dequantize operators; quantise it to int8 with convert_pt2e() before the export");
}

static int refuse_undelegated(const struct compilation *c, struct neutron_error *error)
{
	const struct compile_report *report = c->report;
	const struct report_node *first = report->nodes;
	int ret = pte_refuse_foreign(c->program, error);

	if (ret)
		return ret;
	if (!report->node_count)
		return refuse_unquantized(c, error);
	for (uint32_t i = report->node_count; i--;)
		if (!strstr(report->nodes[i].op, "quantize_per_") &&
		    strcmp(report->nodes[i].reason, ARRANGES_CONSTANTS) != 0)
			first = &report->nodes[i];
	return failure(error, -ENOEXEC, "no operator can go to the NPU; the first is %.100s: %s",
		       first->op, first->reason);
}

static int hand_over_payload(const struct delegate_call *call, struct compile_result *result,
			     struct neutron_error *error)
{
	if (!call)
		return failure(error, -ENOEXEC, "the partition must be the program's first method");
	result->data = malloc(call->payload.size);
	if (!result->data)
		return out_of_memory(error);
	result->size = call->payload.size;
	memcpy(result->data, call->payload.data, result->size);
	return 0;
}

static int compile(struct compilation *c, struct compile_result *result,
		   struct neutron_error *error)
{
	int ret;

	c->methods = calloc(c->program->method_count + 1, sizeof(*c->methods));
	if (!c->methods)
		return out_of_memory(error);
	ret = schedule_methods(c, error);
	for (uint32_t i = 0; !ret && i < c->program->method_count; i++)
		if (c->methods[i].schedule.steps)
			ret = convert_method(c, &c->methods[i].schedule, error);
	if (!ret && !c->report->graph_count)
		ret = refuse_undelegated(c, error);
	if (!ret && c->pte.as_partition)
		ret = hand_over_payload(c->methods[0].schedule.calls, result, error);
	else if (!ret && !c->pte.report_only)
		ret = writer_write(c->program, c->methods, &c->options, &result->data,
				   &result->size, error);

	for (uint32_t i = 0; i < c->program->method_count; i++)
		ir_graph_free(&c->methods[i].graph);
	free(c->methods);
	return ret;
}

int pte_compile(const void *data, size_t size, const struct compile_options *options,
		struct compile_result *result, struct neutron_error *error)
{
	struct compilation c = { .report = &result->report };
	int ret = adopt_options(&c, options, error);

	*result = (struct compile_result){ 0 };
	ret = ret ?: pte_read((struct neutron_blob){ data, size }, &c.program, error);
	ret = ret ?: compile(&c, result, error);
	pte_free(c.program);
	free(c.not_to_delegate);
	return ret;
}
