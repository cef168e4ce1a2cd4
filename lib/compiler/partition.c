// SPDX-License-Identifier: MIT
/*
 * A node's stage is the most times that a path to it goes from the NPU back to the host. Running
 * each stage's host nodes and then its delegated ones respects every dependency, and no order has
 * fewer partitions. The members of a group depend on each other in a ring, which puts them in one
 * strongly connected component and so in one stage.
 */
#include "compiler/partition.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"

struct vertex {
	int32_t ring; /* the next member of its group */
	int32_t previous_effect; /* the node with side effects that must run before it */
	bool delegated;
	uint32_t stage;

	/* Tarjan's algorithm, without recursion. */
	uint32_t visit, lowest_visit, next_edge;
	int32_t caller, below_on_stack;
	bool on_stack;
};

struct partitioner {
	const struct ir_graph *graph;
	int32_t *producers;
	struct vertex *vertices;
	uint32_t visits;
	int32_t stack_top;
};

static uint32_t edge_count(const struct partitioner *p, int32_t node)
{
	return p->graph->nodes[node].input_count + 2;
}

/* A node that @node depends on, or IR_NONE. */
static int32_t dependency(const struct partitioner *p, int32_t node, uint32_t edge)
{
	int32_t tensor;

	if (edge < 2)
		return edge ? p->vertices[node].ring : p->vertices[node].previous_effect;
	tensor = p->graph->nodes[node].inputs[edge - 2];
	return tensor == IR_NONE ? IR_NONE : p->producers[tensor];
}

static void init_vertices(struct partitioner *p, const bool *delegable)
{
	int32_t previous_effect = IR_NONE;

	for (uint32_t n = 0; n < p->graph->node_count; n++) {
		bool has_effects = p->graph->nodes[n].has_side_effects;

		p->vertices[n] = (struct vertex){
			.ring = IR_NONE,
			.previous_effect = has_effects ? previous_effect : IR_NONE,
			.delegated = delegable[n] && !has_effects,
		};
		if (has_effects)
			previous_effect = (int32_t)n;
	}
}

static int link_groups(struct partitioner *p, const int32_t *groups, struct neutron_error *error)
{
	uint32_t count = p->graph->node_count;
	struct {
		struct vertex *first;
		bool barred;
	} *state = calloc(count + 1, sizeof(*state));

	if (!state)
		return out_of_memory(error);
	for (uint32_t n = 0; n < count; n++)
		if (groups[n] != IR_NONE && !p->vertices[n].delegated)
			state[groups[n]].barred = true;
	for (uint32_t n = 0; n < count; n++) {
		struct vertex *vertex = &p->vertices[n];

		if (groups[n] == IR_NONE)
			continue;
		if (state[groups[n]].barred) {
			vertex->delegated = false;
			continue;
		}
		if (!state[groups[n]].first)
			state[groups[n]].first = vertex;
		vertex->ring = state[groups[n]].first->ring;
		state[groups[n]].first->ring = (int32_t)n;
	}
	free(state);
	return 0;
}

/* Pop the component that ends with @root. All that it depends on already has its stage. */
static void stage_component(struct partitioner *p, int32_t root)
{
	struct vertex *vertices = p->vertices;
	int32_t end = vertices[root].below_on_stack;
	bool delegated = true;
	uint32_t stage = 0;

	for (int32_t n = p->stack_top; n != end; n = vertices[n].below_on_stack)
		delegated &= vertices[n].delegated;
	for (int32_t n = p->stack_top; n != end; n = vertices[n].below_on_stack) {
		for (uint32_t edge = 0; edge < edge_count(p, n); edge++) {
			int32_t from = dependency(p, n, edge);

			if (from != IR_NONE && !vertices[from].on_stack)
				stage = MAX(stage,
					    vertices[from].stage +
						    (vertices[from].delegated && !delegated));
		}
	}
	for (int32_t n = p->stack_top; n != end; n = vertices[n].below_on_stack) {
		vertices[n].delegated = delegated;
		vertices[n].stage = stage;
		vertices[n].on_stack = false;
	}
	p->stack_top = end;
}

static int32_t enter(struct partitioner *p, int32_t node, int32_t caller)
{
	struct vertex *vertex = &p->vertices[node];

	vertex->visit = ++p->visits;
	vertex->lowest_visit = vertex->visit;
	vertex->caller = caller;
	vertex->below_on_stack = p->stack_top;
	vertex->on_stack = true;
	p->stack_top = node;
	return node;
}

static int32_t leave(struct partitioner *p, int32_t node)
{
	const struct vertex *vertex = &p->vertices[node];

	if (vertex->lowest_visit == vertex->visit)
		stage_component(p, node);
	else
		p->vertices[vertex->caller].lowest_visit =
			MIN(p->vertices[vertex->caller].lowest_visit, vertex->lowest_visit);
	return vertex->caller;
}

static void stage_from(struct partitioner *p, int32_t start)
{
	int32_t node = enter(p, start, IR_NONE);

	while (node != IR_NONE) {
		struct vertex *vertex = &p->vertices[node];
		int32_t next;

		if (vertex->next_edge == edge_count(p, node)) {
			node = leave(p, node);
			continue;
		}
		next = dependency(p, node, vertex->next_edge++);
		if (next == IR_NONE)
			continue;
		if (!p->vertices[next].visit)
			node = enter(p, next, node);
		else if (p->vertices[next].on_stack)
			vertex->lowest_visit = MIN(vertex->lowest_visit, p->vertices[next].visit);
	}
}

/* Even turns are the host's and odd ones the NPU's. */
static uint32_t turn_of(const struct vertex *vertex)
{
	return 2 * vertex->stage + vertex->delegated;
}

/* A counting sort by turn, which keeps the source's order within each. */
static int order_nodes(const struct partitioner *p, uint32_t min_nodes, struct partitioning *result,
		       struct neutron_error *error)
{
	uint32_t count = p->graph->node_count, turns = 2 * count + 2;
	uint32_t *next = calloc(turns, sizeof(*next));

	if (!next)
		return out_of_memory(error);
	for (uint32_t n = 0; n < count; n++)
		next[turn_of(&p->vertices[n])]++;
	for (uint32_t turn = 0, start = 0; turn < turns; turn++) {
		uint32_t size = next[turn];

		if (turn % 2 && size >= MAX(min_nodes, 1))
			result->partitions[result->count++] = (struct partition){
				.nodes = &result->order[start],
				.node_count = size,
			};
		next[turn] = start;
		start += size;
	}
	for (uint32_t n = 0; n < count; n++) {
		result->order[next[turn_of(&p->vertices[n])]++] = n;
		result->partition_of[n] = IR_NONE;
	}
	for (uint32_t i = 0; i < result->count; i++)
		for (uint32_t n = 0; n < result->partitions[i].node_count; n++)
			result->partition_of[result->partitions[i].nodes[n]] = (int32_t)i;
	free(next);
	return 0;
}

struct crossing {
	bool leaves; /* something outside its producer's partition reads it */
	const struct partition *listed_by;
};

static int32_t home_of(const struct partitioner *p, const struct partitioning *result,
		       int32_t tensor)
{
	int32_t producer = p->producers[tensor];

	return producer == IR_NONE ? IR_NONE : result->partition_of[producer];
}

static void list_inputs(const struct partitioner *p, struct partitioning *result, int32_t index,
			struct crossing *crossings)
{
	struct partition *partition = &result->partitions[index];

	for (uint32_t n = 0; n < partition->node_count; n++) {
		const struct ir_node *node = &p->graph->nodes[partition->nodes[n]];

		for (uint32_t i = 0; i < node->input_count; i++) {
			int32_t tensor = node->inputs[i];

			if (tensor == IR_NONE || p->graph->tensors[tensor].data ||
			    home_of(p, result, tensor) == index ||
			    crossings[tensor].listed_by == partition)
				continue;
			crossings[tensor].listed_by = partition;
			partition->inputs[partition->input_count++] = tensor;
		}
	}
}

static void list_outputs(const struct ir_graph *graph, struct partition *partition,
			 const struct crossing *crossings)
{
	for (uint32_t n = 0; n < partition->node_count; n++) {
		const struct ir_node *node = &graph->nodes[partition->nodes[n]];

		for (uint32_t i = 0; i < node->output_count; i++)
			if (crossings[node->outputs[i]].leaves)
				partition->outputs[partition->output_count++] = node->outputs[i];
	}
}

static int find_boundaries(const struct partitioner *p, struct partitioning *result,
			   struct neutron_error *error)
{
	const struct ir_graph *graph = p->graph;
	struct crossing *crossings = calloc(graph->tensor_count + 1, sizeof(*crossings));
	int32_t *free_entry = result->boundaries;

	if (!crossings)
		return out_of_memory(error);
	for (uint32_t i = 0; i < graph->output_count; i++)
		crossings[graph->outputs[i]].leaves = true;
	for (uint32_t n = 0; n < graph->node_count; n++) {
		for (uint32_t i = 0; i < graph->nodes[n].input_count; i++) {
			int32_t tensor = graph->nodes[n].inputs[i];

			if (tensor != IR_NONE &&
			    home_of(p, result, tensor) != result->partition_of[n])
				crossings[tensor].leaves = true;
		}
	}
	for (uint32_t i = 0; i < result->count; i++) {
		struct partition *partition = &result->partitions[i];

		partition->inputs = free_entry;
		list_inputs(p, result, (int32_t)i, crossings);
		partition->outputs = partition->inputs + partition->input_count;
		list_outputs(graph, partition, crossings);
		free_entry = partition->outputs + partition->output_count;
	}
	free(crossings);
	return 0;
}

static int find_partitions(struct partitioner *p, const struct partition_request *request,
			   struct partitioning *result, struct neutron_error *error)
{
	int ret;

	init_vertices(p, request->delegable);
	ret = request->groups ? link_groups(p, request->groups, error) : 0;
	if (ret)
		return ret;
	for (uint32_t n = 0; n < p->graph->node_count; n++)
		if (!p->vertices[n].visit)
			stage_from(p, (int32_t)n);
	ret = order_nodes(p, request->min_nodes, result, error);
	return ret ? ret : find_boundaries(p, result, error);
}

int partition_graph(const struct ir_graph *graph, const struct partition_request *request,
		    struct partitioning *result, struct neutron_error *error)
{
	struct partitioner p = { .graph = graph, .stack_top = IR_NONE };
	size_t slots = graph->node_count + 1, operands = 1;
	int ret;

	for (uint32_t n = 0; n < graph->node_count; n++)
		operands += graph->nodes[n].input_count + graph->nodes[n].output_count;
	p.vertices = calloc(slots, sizeof(*p.vertices));
	*result = (struct partitioning){
		.partitions = calloc(slots, sizeof(*result->partitions)),
		.partition_of = calloc(slots, sizeof(*result->partition_of)),
		.order = calloc(slots, sizeof(*result->order)),
		.boundaries = calloc(operands, sizeof(*result->boundaries)),
	};
	if (p.vertices && result->partitions && result->partition_of && result->order &&
	    result->boundaries)
		ret = ir_find_producers(graph, &p.producers, error);
	else
		ret = out_of_memory(error);
	if (!ret)
		ret = find_partitions(&p, request, result, error);
	if (ret)
		partitioning_free(result);
	free(p.producers);
	free(p.vertices);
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
