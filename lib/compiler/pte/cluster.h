/* SPDX-License-Identifier: MIT */
/* QDQ clusters: the unit in which nodes go to the NPU or stay on the host. */
#ifndef COMPILER_PTE_CLUSTER_H
#define COMPILER_PTE_CLUSTER_H

#include "ir/pte/dataflow.h"
#include "format/target.h"

#define ARRANGES_CONSTANTS "It arranges constants for the host."

/*
 * The nodes from the compute node on belong to this cluster alone. Those before it are borrowed:
 * other clusters and the host may need them too, and then each computes them for itself.
 */
struct cluster {
	uint32_t *members; /* in an order that can run */
	uint32_t member_count;
	uint32_t borrowed_count;

	/* Of the compute node, or of the pattern that ends in it. */
	enum aten_id id;
	const int32_t *operands;
	uint32_t operand_count;

	const char *reason; /* why it stays on the host, or NULL */
};

/* Everything here is freed with the flow's graph. */
struct analysis {
	const struct dataflow *flow;
	const struct target *target;
	struct cluster *clusters; /* in the order of their compute nodes */
	uint32_t cluster_count;

	/* For each node. */
	int32_t *cluster_of; /* its owner, or else one that borrows it, or else IR_NONE */
	const char **unclustered; /* why a node that could be a compute node is not one */

	/* For each tensor. */
	/* For the NPU's version, in int8: no scale if any will do, and limits only from a quantize. */
	struct affine *wanted;
	bool *channels_last; /* as formats_infer() last left it */
	uint32_t *format_group;
};

/* A member, as constraints and lowering see it. */
struct site {
	struct call call;
	enum aten_id id;
	const int32_t *operands;
	uint32_t operand_count;
	const struct analysis *analysis;
};

int clusters_find(const struct dataflow *flow, const struct target *target,
		  struct analysis *analysis, struct neutron_error *error);

struct site cluster_site(const struct analysis *analysis, const struct cluster *cluster,
			 uint32_t member);

/* The 8-bit tensor that a member reads from outside its cluster, or IR_NONE. */
int32_t site_source(struct site site);

/* A quantize's or a dequantize's parameters, with uint8 ones shifted to int8. */
struct affine call_signed_affine(struct call call);

/* The per-tensor dequantize whose values reach @tensor unchanged but for order; or IR_NONE. */
int32_t find_dequantize(const struct dataflow *flow, int32_t tensor);

/* Whether it is a constant, or one that has only been rearranged, quantised and dequantised. */
bool is_static(const struct dataflow *flow, int32_t tensor);

static inline uint32_t cluster_compute(const struct cluster *cluster)
{
	return cluster->members[cluster->borrowed_count];
}

static inline const struct ir_tensor *site_input(struct site site, uint32_t index)
{
	return &site.call.flow->graph->tensors[site.operands[index]];
}

static inline int32_t site_result(struct site site)
{
	return site.call.flow->graph->nodes[site.call.node].outputs[0];
}

static inline const struct ir_tensor *site_output(struct site site)
{
	return flow_output(site.call.flow, site.call.node);
}

static inline struct affine site_wanted(struct site site)
{
	return site.analysis->wanted[site_result(site)];
}

static inline bool site_is_channels_last(struct site site)
{
	return site.analysis->channels_last[site_result(site)];
}

/* Decide which tensors of these clusters the NPU holds channels-last. */
void formats_infer(const struct analysis *analysis, const uint32_t *clusters, uint32_t count);

#endif
