/* SPDX-License-Identifier: MIT */
#ifndef COMPILER_PARTITION_H
#define COMPILER_PARTITION_H

#include "ir/ir.h"

struct partition_request {
	const bool *delegable; /* for each node */
	uint32_t min_nodes; /* a smaller partition stays on the host */
	/* Optional: a cost for each delegable node, and the most that one partition may cost. */
	const uint64_t *costs;
	uint64_t max_cost;
};

struct partition {
	const uint32_t *nodes; /* a run within the order */
	uint32_t node_count;
	/* What it reads from outside, constants apart, in order of first use. */
	int32_t *inputs;
	/* What it makes for other nodes or for the graph's outputs, in order of production. */
	int32_t *outputs;
	uint32_t input_count, output_count;
};

struct partitioning {
	struct partition *partitions; /* in execution order */
	uint32_t count;
	int32_t *partition_of; /* for each node; IR_NONE on the host */
	uint32_t *order; /* every node, in an order that can run, each partition's side by side */
	int32_t *boundaries; /* holds the partitions' inputs and outputs */
};

/*
 * Form the fewest partitions that leave the graph acyclic, in linear time. Each node goes to the
 * earliest one that it can, and a partition need not be connected. One with more than
 * LIMIT_GRAPH_TENSORS inputs or outputs, or that costs too much, is then cut into several; no
 * delegable node may be over those limits by itself.
 */
int partition_graph(const struct ir_graph *graph, const struct partition_request *request,
		    struct partitioning *result, struct neutron_error *error);
void partitioning_free(struct partitioning *partitioning);

#endif
