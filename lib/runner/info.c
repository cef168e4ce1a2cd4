// SPDX-License-Identifier: MIT
#include "runner/info.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"

/* How many other operators a refusal names after the first. */
#define MAX_OTHER_NAMES 4
#define MAX_NAME_BYTES 24

struct owned_info {
	struct neutron_runner_info info;
	struct arena arena;
	bool failed;
};

static void *allocate(struct owned_info *owned, size_t count, size_t size)
{
	void *memory = arena_alloc(&owned->arena, count, size);

	owned->failed |= !memory;
	return memory;
}

static const char *copy_text(struct owned_info *owned, const char *text)
{
	size_t length = text ? strlen(text) : 0;
	char *copy = length ? allocate(owned, length + 1, 1) : NULL;

	return copy ? memcpy(copy, text, length + 1) : "";
}

static void describe_tensor(struct neutron_tensor *tensor, const struct ir_tensor *source)
{
	tensor->type = source->type;
	tensor->rank = source->rank;
	tensor->bytes = ir_tensor_bytes(source);
	for (uint32_t axis = 0; axis < source->rank; axis++) {
		tensor->shape[axis] = source->shape[axis];
		tensor->dim_order[axis] = (uint8_t)axis;
	}
	if (source->channels_last && source->rank >= 3) {
		uint8_t *last = &tensor->dim_order[source->rank - 3];

		memcpy(last, (uint8_t[]){ last[1], last[2], last[0] }, 3);
	}
	if (source->quantization.count == 1) {
		tensor->scale = source->quantization.scales[0];
		tensor->zero_point = source->quantization.zero_points[0];
	}
}

/* @stated: the model's own description of them, which has their ids. */
static const struct neutron_tensor *const *
describe_tensors(struct owned_info *owned, const struct ir_graph *ir, const int32_t *indices,
		 uint32_t count, const struct neutron_tensor *const *stated)
{
	const struct neutron_tensor **list =
		allocate(owned, count, sizeof(struct neutron_tensor *));
	struct neutron_tensor *tensors = allocate(owned, count, sizeof(*tensors));

	for (uint32_t i = 0; list && tensors && i < count; i++) {
		describe_tensor(&tensors[i], &ir->tensors[indices[i]]);
		tensors[i].name = copy_text(owned, ir->tensors[indices[i]].name);
		tensors[i].id = stated ? stated[i]->id : -1;
		tensors[i].argument = i;
		list[i] = &tensors[i];
	}
	return list;
}

static enum neutron_step_kind kind_of(const struct plan_step *step)
{
	if (step->reason)
		return NEUTRON_STEP_UNSUPPORTED;
	if (step->kind == PLAN_GRAPH)
		return NEUTRON_STEP_GRAPH;
	return step->borders_graph ? NEUTRON_STEP_CONVERSION : NEUTRON_STEP_HOST;
}

static void describe_steps(struct owned_info *owned, const struct plan *plan,
			   const struct neutron_model_info *model)
{
	struct neutron_runner_info *info = &owned->info;
	const struct neutron_step **list =
		allocate(owned, info->step_count, sizeof(struct neutron_step *));
	struct neutron_step *steps = allocate(owned, info->step_count, sizeof(*steps));

	info->steps = list;
	for (uint32_t n = 0; list && steps && n < info->step_count; n++) {
		const struct plan_step *step = &plan->steps[n];

		steps[n] = (struct neutron_step){
			.name = copy_text(owned, plan->ir.nodes[n].name),
			.kind = kind_of(step),
			.graph = step->graph,
			.reason = step->reason ? copy_text(owned, step->reason) : NULL,
		};
		list[n] = &steps[n];
		info->unsupported_count += !!step->reason;
		if (step->kind == PLAN_GRAPH && !info->graph_count++ &&
		    step->graph < model->graph_count)
			info->target = copy_text(owned, model->graphs[step->graph]->target);
	}
}

int info_describe(const struct plan *plan, const struct neutron_model_info *model,
		  struct neutron_runner_info **result, struct neutron_error *error)
{
	struct owned_info *owned = calloc(1, sizeof(*owned));
	const struct neutron_method *method = plan->is_whole ? plan->method : NULL;
	const struct ir_graph *ir = &plan->ir;

	if (!owned)
		return out_of_memory(error);
	owned->info = (struct neutron_runner_info){
		.container = model->container,
		.method = copy_text(owned, plan->method->name),
		.target = "",
		.input_count = ir->input_count,
		.output_count = ir->output_count,
		.step_count = ir->node_count,
	};
	owned->info.inputs = describe_tensors(
		owned, ir, ir->inputs, ir->input_count,
		method && method->input_count == ir->input_count ? method->inputs : NULL);
	owned->info.outputs = describe_tensors(
		owned, ir, ir->outputs, ir->output_count,
		method && method->output_count == ir->output_count ? method->outputs : NULL);
	describe_steps(owned, plan, model);
	if (owned->failed) {
		neutron_runner_info_free(&owned->info);
		return out_of_memory(error);
	}
	*result = &owned->info;
	return 0;
}

/* An edge for each tensor that is an input or a result, whose far end is yet to be filled in. */
static void find_sources(struct owned_info *owned, const struct ir_graph *ir,
			 struct neutron_edge *sources)
{
	for (uint32_t i = 0; i < ir->input_count; i++)
		sources[ir->inputs[i]] = (struct neutron_edge){ .tensor = owned->info.inputs[i],
								.from = i,
								.flags = NEUTRON_EDGE_FROM_INPUT };
	for (uint32_t n = 0; n < ir->node_count; n++) {
		const struct ir_node *node = &ir->nodes[n];
		const struct neutron_tensor *const *results =
			describe_tensors(owned, ir, node->outputs, node->output_count, NULL);

		for (uint32_t i = 0; !owned->failed && i < node->output_count; i++)
			sources[node->outputs[i]] =
				(struct neutron_edge){ .tensor = results[i], .from = n };
	}
}

static void add_edge(struct neutron_runner_info *info, struct neutron_edge *edges,
		     const struct neutron_edge *sources, int32_t tensor, uint32_t to,
		     uint32_t flags)
{
	if (tensor == IR_NONE || !sources[tensor].tensor)
		return;
	edges += info->edge_count++;
	*edges = sources[tensor];
	edges->to = to;
	edges->flags |= flags;
}

int info_describe_edges(struct neutron_runner_info *info, const struct ir_graph *ir,
			struct neutron_error *error)
{
	struct owned_info *owned = (struct owned_info *)info;
	struct neutron_edge *sources = allocate(owned, ir->tensor_count, sizeof(*sources)), *edges;
	size_t most = ir->output_count;

	for (uint32_t n = 0; n < ir->node_count; n++)
		most += ir->nodes[n].input_count;
	edges = allocate(owned, most, sizeof(*edges));
	if (!owned->failed)
		find_sources(owned, ir, sources);
	if (owned->failed)
		return out_of_memory(error);

	info->edges = edges;
	for (uint32_t n = 0; n < ir->node_count; n++)
		for (uint32_t i = 0; i < ir->nodes[n].input_count; i++)
			add_edge(info, edges, sources, ir->nodes[n].inputs[i], n, 0);
	for (uint32_t i = 0; i < ir->output_count; i++)
		add_edge(info, edges, sources, ir->outputs[i], i, NEUTRON_EDGE_TO_OUTPUT);
	return 0;
}

void neutron_runner_info_free(struct neutron_runner_info *info)
{
	struct owned_info *owned = (struct owned_info *)info;

	if (owned)
		arena_release(&owned->arena);
	free(owned);
}

struct other_names {
	char text[(MAX_OTHER_NAMES + 1) * (MAX_NAME_BYTES + 2) + 16];
};

/* "; nor can A, B", for the unsupported operators after @first that have another name. */
static struct other_names name_others(const struct neutron_runner_info *info, uint32_t first)
{
	const char *named[MAX_OTHER_NAMES + 2] = { info->steps[first]->name };
	struct other_names others = { "" };
	size_t count = 1, length = 0;

	for (uint32_t n = first + 1; n < info->step_count && count < ARRAY_SIZE(named); n++) {
		const struct neutron_step *step = info->steps[n];
		bool is_new = step->reason;

		for (size_t i = 0; i < count && is_new; i++)
			is_new = strcmp(named[i], step->name) != 0;
		if (!is_new)
			continue;
		length += snprintf(others.text + length, sizeof(others.text) - length, "%s%.*s",
				   count == 1 ? "; nor can " : ", ", MAX_NAME_BYTES,
				   count <= MAX_OTHER_NAMES ? step->name : "and more");
		named[count++] = step->name;
	}
	return others;
}

int info_refuse_step(const struct neutron_runner_info *info, uint32_t step,
		     struct neutron_error *error)
{
	return failure(
		error, -ENOTSUP,
		"operator %u, %.60s, cannot run on the host: %.170s%s; run the model in %s", step,
		info->steps[step]->name, info->steps[step]->reason, name_others(info, step).text,
		info->container == NEUTRON_CONTAINER_PTE ? "ExecuTorch with our backend" :
							   "LiteRT with libneutron_delegate.so");
}
