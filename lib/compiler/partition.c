// SPDX-License-Identifier: MIT
/*
 * The host and the NPU take turns, and each node runs in the first turn of its side that is not
 * before those of the nodes that it depends on. No order has fewer turns. One of the NPU's is one
 * partition, unless it has too many inputs or outputs, or too much to do, for that.
 */
#include "compiler/partition.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "format/limits.h"

/* In steps, which are indices into the order. */
struct lifetime {
	uint32_t written_before; /* the step after its producer's; 0 without one */
	uint32_t last_read; /* past every step for an output of the graph; 0 without a reader */
	uint32_t last_visit;
};

struct partitioner {
	const struct ir_graph *graph;
	const struct partition_request *request;
	struct partitioning *result;
	uint32_t *turns; /* for each node; even ones are the host's and odd ones the NPU's */
	struct lifetime *lifetimes; /* for each tensor */
	uint32_t visits;
	int32_t *free_boundary;
};

/* Steps from @start up to @end, and how many tensors would cross the edge of their partition. */
struct run {
	uint32_t start, end;
	uint32_t input_count, output_count;
	uint64_t cost;
	uint32_t visit; /* marks the tensors that it has counted */
};

static int assign_turns(const struct partitioner *p, struct neutron_error *error)
{
	uint32_t last_effect_turn = 0;
	int32_t *producers;
	int ret = ir_find_producers(p->graph, &producers, error);

	if (ret)
		return ret;
	for (uint32_t n = 0; n < p->graph->node_count; n++) {
		const struct ir_node *node = &p->graph->nodes[n];
		bool delegated = p->request->delegable[n] && !node->has_side_effects;
		uint32_t turn = node->has_side_effects ? last_effect_turn : 0;

		for (uint32_t i = 0; i < node->input_count; i++)
			if (node->inputs[i] != IR_NONE && producers[node->inputs[i]] != IR_NONE)
				turn = MAX(turn, p->turns[producers[node->inputs[i]]]);
		p->turns[n] = turn + (turn % 2 != delegated);
		if (node->has_side_effects)
			last_effect_turn = p->turns[n];
	}
	free(producers);
	return 0;
}

/* A counting sort, which keeps the source's order within each turn. */
static int order_by_turn(const struct partitioner *p, struct neutron_error *error)
{
	/* Each node is at most one turn after all those before it. */
	uint32_t count = p->graph->node_count, *next = calloc(count + 2, sizeof(*next));

	if (!next)
		return out_of_memory(error);
	for (uint32_t n = 0; n < count; n++)
		next[p->turns[n] + 1]++;
	for (uint32_t turn = 1; turn <= count; turn++)
		next[turn] += next[turn - 1];
	for (uint32_t n = 0; n < count; n++)
		p->result->order[next[p->turns[n]]++] = n;
	free(next);
	return 0;
}

static const struct ir_node *node_at(const struct partitioner *p, uint32_t step)
{
	return &p->graph->nodes[p->result->order[step]];
}

static uint32_t turn_at(const struct partitioner *p, uint32_t step)
{
	return p->turns[p->result->order[step]];
}

static void find_lifetimes(const struct partitioner *p)
{
	for (uint32_t step = 0; step < p->graph->node_count; step++) {
		const struct ir_node *node = node_at(p, step);

		for (uint32_t i = 0; i < node->input_count; i++)
			if (node->inputs[i] != IR_NONE)
				p->lifetimes[node->inputs[i]].last_read = step;
		for (uint32_t i = 0; i < node->output_count; i++)
			p->lifetimes[node->outputs[i]].written_before = step + 1;
	}
	for (uint32_t i = 0; i < p->graph->output_count; i++)
		p->lifetimes[p->graph->outputs[i]].last_read = UINT32_MAX;
}

static struct run empty_run(struct partitioner *p, uint32_t start)
{
	return (struct run){ .start = start, .end = start, .visit = ++p->visits };
}

/* Take in the next step. The run's inputs are listed at the first free boundary. */
static void extend(const struct partitioner *p, struct run *run)
{
	uint32_t step = run->end++;
	const struct ir_node *node = node_at(p, step);

	if (p->request->costs)
		run->cost += p->request->costs[p->result->order[step]];
	for (uint32_t i = 0; i < node->input_count; i++) {
		int32_t tensor = node->inputs[i];
		struct lifetime *life;

		if (tensor == IR_NONE || p->graph->tensors[tensor].data)
			continue;
		life = &p->lifetimes[tensor];
		if (life->last_visit == run->visit)
			continue;
		if (life->written_before <= run->start) {
			life->last_visit = run->visit;
			p->free_boundary[run->input_count++] = tensor;
		} else if (life->last_read == step) {
			life->last_visit = run->visit;
			run->output_count--;
		}
	}
	for (uint32_t i = 0; i < node->output_count; i++)
		run->output_count += p->lifetimes[node->outputs[i]].last_read > step;
}

static struct run measure(struct partitioner *p, uint32_t start, uint32_t end)
{
	struct run run = empty_run(p, start);

	while (run.end < end)
		extend(p, &run);
	return run;
}

static bool fits(const struct partitioner *p, struct run run)
{
	return MAX(run.input_count, run.output_count) <= LIMIT_GRAPH_TENSORS &&
	       run.cost <= p->request->max_cost;
}

/* The first step after @start that would bring the run over the limit, or else @end. */
static uint32_t find_cut(struct partitioner *p, uint32_t start, uint32_t end)
{
	struct run run = measure(p, start, start + 1);

	while (run.end < end) {
		extend(p, &run);
		if (!fits(p, run))
			return run.end - 1;
	}
	return end;
}

static void add_partition(struct partitioner *p, uint32_t start, uint32_t end)
{
	struct partitioning *result = p->result;
	struct partition *partition = &result->partitions[result->count];
	struct run run = measure(p, start, end);

	*partition = (struct partition){
		.nodes = &result->order[start],
		.node_count = end - start,
		.inputs = p->free_boundary,
		.input_count = run.input_count,
		.outputs = p->free_boundary + run.input_count,
	};
	for (uint32_t step = start; step < end; step++) {
		const struct ir_node *node = node_at(p, step);

		result->partition_of[result->order[step]] = (int32_t)result->count;
		for (uint32_t i = 0; i < node->output_count; i++)
			if (p->lifetimes[node->outputs[i]].last_read >= end)
				partition->outputs[partition->output_count++] = node->outputs[i];
	}
	p->free_boundary = partition->outputs + partition->output_count;
	result->count++;
}

static void partition_turn(struct partitioner *p, uint32_t start, uint32_t end)
{
	/* Branches may be too many halfway, and have joined by the end. */
	bool fits_whole = fits(p, measure(p, start, end));

	for (uint32_t cut; start < end; start = cut) {
		cut = fits_whole ? end : find_cut(p, start, end);
		if (cut - start >= p->request->min_nodes)
			add_partition(p, start, cut);
	}
}

static int find_partitions(struct partitioner *p, struct neutron_error *error)
{
	uint32_t count = p->graph->node_count;
	int ret = assign_turns(p, error);

	if (!ret)
		ret = order_by_turn(p, error);
	if (ret)
		return ret;
	find_lifetimes(p);
	for (uint32_t n = 0; n < count; n++)
		p->result->partition_of[n] = IR_NONE;
	for (uint32_t start = 0, end = 0; start < count; start = end) {
		while (end < count && turn_at(p, end) == turn_at(p, start))
			end++;
		if (turn_at(p, start) % 2)
			partition_turn(p, start, end);
	}
	return 0;
}

int partition_graph(const struct ir_graph *graph, const struct partition_request *request,
		    struct partitioning *result, struct neutron_error *error)
{
	size_t slots = graph->node_count + 1, operands = 1;
	struct partitioner p = {
		.graph = graph,
		.request = request,
		.result = result,
		.turns = calloc(slots, sizeof(*p.turns)),
		.lifetimes = calloc(graph->tensor_count + 1, sizeof(*p.lifetimes)),
	};
	int ret;

	for (uint32_t n = 0; n < graph->node_count; n++)
		operands += graph->nodes[n].input_count + graph->nodes[n].output_count;
	*result = (struct partitioning){
		.partitions = calloc(slots, sizeof(*result->partitions)),
		.partition_of = calloc(slots, sizeof(*result->partition_of)),
		.order = calloc(slots, sizeof(*result->order)),
		.boundaries = calloc(operands, sizeof(*result->boundaries)),
	};
	p.free_boundary = result->boundaries;
	if (p.turns && p.lifetimes && result->partitions && result->partition_of && result->order &&
	    result->boundaries)
		ret = find_partitions(&p, error);
	else
		ret = out_of_memory(error);
	if (ret)
		partitioning_free(result);
	free(p.lifetimes);
	free(p.turns);
	return ret;
}

void partitioning_free(struct partitioning *partitioning)
{
	free(partitioning->partitions);
	free(partitioning->partition_of);
	free(partitioning->order);
	free(partitioning->boundaries);
	*partitioning = (struct partitioning){ 0 };
}
