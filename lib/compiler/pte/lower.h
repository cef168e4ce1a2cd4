/* SPDX-License-Identifier: MIT */
/* From clusters to the IR of a .tflite. */
#ifndef COMPILER_PTE_LOWER_H
#define COMPILER_PTE_LOWER_H

#include "compiler/partition.h"
#include "compiler/pte/cluster.h"

/* Its tables serve one graph after another, and are freed with the flow's graph. */
struct lowering;

/* NULL when out of memory. */
struct lowering *lowering_create(const struct analysis *analysis, bool npu_converts_formats);

/* Lower a cluster by itself, and set its reason if the result is beyond the NPU. */
int lower_try(struct lowering *lowering, struct cluster *cluster, struct neutron_error *error);

/*
 * The graph's inputs and outputs are those of @edges, in their order, and have @channels_last set
 * where the runtime must hand them over in that format. Free @graph whatever the outcome.
 */
int lower_partition(struct lowering *lowering, const uint32_t *clusters, uint32_t count,
		    const struct partition *edges, struct ir_graph *graph,
		    struct neutron_error *error);

#endif
