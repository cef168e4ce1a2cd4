/* SPDX-License-Identifier: MIT */
/* QDQ clusters: the unit in which nodes go to the NPU or stay on the host. */
#ifndef COMPILER_PTE_CLUSTER_H
#define COMPILER_PTE_CLUSTER_H

#include "ir/pte/dataflow.h"
#include "format/target.h"

#define ARRANGES_CONSTANTS "It arranges constants for the host."

/* A node, once for each of its outputs that the cluster uses. */
struct member {
	uint32_t node, output;
};

/*
 * The nodes from the compute node on belong to this cluster alone. Those before it are borrowed:
 * other clusters and the host may need them too, and then each computes them for itself.
 */
struct cluster {
	struct member *members; /* in an order that can run */
	uint32_t member_count;
	uint32_t borrowed_count;

	/* Of the compute node, or of the pattern that ends in it. */
	enum aten_id id;
	const int32_t *operands;
	uint32_t operand_count;
	const uint32_t *absorbed; /* the pattern's other nodes, which are borrowed too */
	uint32_t absorbed_count;
	bool in_bytes; /* it is one node that rearranges 8-bit tensors, with no (de)quantize */

	const char *reason; /* why it stays on the host, or NULL */
};

/* Everything here is freed with the flow's graph. */
struct analysis {
	const struct dataflow *flow;
	const struct target *target;
	bool is_partition; /* the method is one partition of a program whose rules were checked */
	struct cluster *clusters; /* in the order of their compute nodes */
	uint32_t cluster_count;

	/* For each node. */
	int32_t *cluster_of; /* its owner, or else one that borrows it, or else IR_NONE */
	const char **unclustered; /* why a node that could be a compute node is not one */

	/* For each tensor. */
	/* For the NPU's version, in int8: no scale if any will do, and limits only from a quantize. */
	struct affine *wanted;
	struct affine *meanings; /* of an 8-bit tensor, as int8; no scale if nothing tells */
	const void **folded; /* its elements, if nodes compute them from constants alone */
	int32_t *argument_of; /* the dequantised tensor that it is a function of, or IR_NONE */
	bool *channels_last; /* as formats_infer() last left it */
	uint32_t *format_group;
};

/* A member, as constraints and lowering see it. */
struct site {
	struct call call;
	enum aten_id id;
	const int32_t *operands;
	uint32_t operand_count;
	uint32_t output;
	const struct cluster *cluster;
	const struct analysis *analysis;
};

int clusters_find(const struct dataflow *flow, const struct target *target, bool is_partition,
		  struct analysis *analysis, struct neutron_error *error);

/* Its first steps. */
int constants_fold(const struct analysis *analysis, struct neutron_error *error);
void meanings_find(const struct analysis *analysis);

/* The tensor, with data if it is a constant or was folded into one. */
struct ir_tensor analysis_constant(const struct analysis *analysis, int32_t tensor);

bool rearranges_bytes(const struct dataflow *flow, uint32_t node);

struct site cluster_site(const struct analysis *analysis, const struct cluster *cluster,
			 uint32_t member);

/* An operand, if it is an 8-bit tensor from outside the cluster; otherwise IR_NONE. */
int32_t site_source(struct site site, uint32_t operand);
/* Whether the site's result is an 8-bit tensor that the cluster hands on. */
bool site_is_exit(struct site site);

/* A quantize's or a dequantize's parameters, with uint8 ones shifted to int8. */
struct affine call_signed_affine(struct call call);

/* The per-tensor dequantize whose values reach @tensor unchanged but for order; or IR_NONE. */
int32_t find_dequantize(const struct dataflow *flow, int32_t tensor);

/* Whether it is a constant, or one that has only been rearranged, quantised and dequantised. */
bool is_static(const struct dataflow *flow, int32_t tensor);

static inline uint32_t cluster_compute(const struct cluster *cluster)
{
	return cluster->members[cluster->borrowed_count].node;
}

static inline const struct ir_tensor *site_input(struct site site, uint32_t index)
{
	return &site.call.flow->graph->tensors[site.operands[index]];
}

static inline int32_t site_result(struct site site)
{
	return site.call.flow->graph->nodes[site.call.node].outputs[site.output];
}

static inline const struct ir_tensor *site_output(struct site site)
{
	return &site.call.flow->graph->tensors[site_result(site)];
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
