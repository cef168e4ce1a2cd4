/* SPDX-License-Identifier: MIT */
/* What a method becomes: the nodes that stay on the host, and delegate calls between them. */
#ifndef COMPILER_PTE_SCHEDULE_H
#define COMPILER_PTE_SCHEDULE_H

#include "compiler/pte/pte.h"
#include "compiler/pte/lower.h"

struct delegate_call {
	uint32_t *clusters;
	uint32_t cluster_count;
	struct partition edges; /* its quantised inputs and outputs; it has no nodes */
	/* Those tensors in one list, or in place of one the float tensor that it is fused with. */
	int32_t *arguments;
	struct affine *fused; /* for each argument; no scale unless it is fused */
	struct neutron_blob payload;
	const char *step_names; /* with profiling: each instruction's node, with commas between */
};

/* A host node or a delegate call, with the tensors that it reads and writes. */
struct step {
	int32_t node; /* IR_NONE for a call */
	struct delegate_call *call;
	const int32_t *inputs, *outputs;
	uint32_t input_count, output_count;
};

/* Everything here is freed with the flow's graph. */
struct schedule {
	struct analysis analysis;
	struct lowering *lowering;
	struct step *steps;
	struct delegate_call *calls;
	uint32_t step_count, call_count;
	int32_t *call_of_cluster;
	int32_t *call_of_node; /* IR_NONE for one that the host runs */
};

int schedule_method(const struct dataflow *flow, const struct target *target,
		    const struct pte_compile_options *options, struct schedule *schedule,
		    struct neutron_error *error);

/* Give every cluster that the options or the target rule out its reason. */
int check_eligibility(const struct analysis *analysis, struct lowering *lowering,
		      const char *not_to_delegate, struct neutron_error *error);

/* Whether an entry of the operators not to delegate matches anything. */
bool names_a_node(const struct dataflow *flow, const char *entry, size_t length);

/* Move into the calls each quantize and dequantize that serves nothing else. */
int schedule_fuse_quantization(struct schedule *schedule, struct neutron_error *error);

/* Why the host runs a node. */
const char *schedule_reason(const struct schedule *schedule, uint32_t node);

#endif
