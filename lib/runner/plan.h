/* SPDX-License-Identifier: MIT */
/* A whole model as ordered steps: for drawing it, and for running what lies between its graphs. */
#ifndef RUNNER_PLAN_H
#define RUNNER_PLAN_H

#include <neutron/convert.h>

#include "ir/ir.h"

/* Of all the tensors that a plan holds at one time. */
#define PLAN_MAX_MEMORY_BYTES ((uint64_t)1 << 31)

enum plan_step_kind {
	PLAN_HOST, /* call plan_run_step() */
	PLAN_GRAPH, /* the caller runs a Neutron graph */
	/*
	 * Host steps that the caller may skip, and do with a fused conversion as it fills or reads
	 * the job buffer. plan_run_step() does them too, with the same result.
	 */
	PLAN_QUANTIZE, /* from float32; its output is one input of one graph, and nothing else */
	PLAN_DEQUANTIZE, /* to float32; it alone reads its input, which a graph makes */
};

/* The tensors of steps[i] are those of ir.nodes[i]. */
struct plan_step {
	enum plan_step_kind kind;
	/*
	 * PLAN_GRAPH: its index among the model's graphs, as the library counts them. The node's
	 * operands are in the container's order, before a payload's maps are applied, and
	 * none is IR_NONE.
	 */
	uint32_t graph;
	/* PLAN_QUANTIZE and PLAN_DEQUANTIZE: the graph's step, and which input or output of it. */
	uint32_t graph_step, graph_operand;
	struct neutron_quantization quantization;
	/* Set by the front end for a host step: why it cannot run here, or NULL. */
	const char *reason;
};

struct plan;

struct plan_executor {
	int (*run_step)(struct plan *plan, uint32_t step, struct neutron_error *error);
	/* Optional; releases the context. */
	void (*release)(struct plan *plan);
};

struct plan {
	struct ir_graph ir; /* every node, with the model's inputs and outputs */
	struct plan_step *steps;
	/*
	 * After plan_prepare(): each tensor's bytes. A constant's are the model's and must not be
	 * written. The model's inputs and outputs keep theirs through a run; other memory is reused,
	 * but stays valid for a fused conversion done at the graph's step.
	 */
	void **data;

	const struct plan_executor *executor;
	void *context; /* the executor's */
	void *arena;
};

/*
 * Refuse a model that has no Neutron graph, or a host step that cannot run here (-ENOTSUP, naming
 * the operator); then allocate the tensors.
 */
int plan_prepare(struct plan *plan, struct neutron_error *error);

/* Execute any step but a PLAN_GRAPH. */
int plan_run_step(struct plan *plan, uint32_t step, struct neutron_error *error);

void plan_free(struct plan *plan);

/*
 * For front ends, which fill in ir, executor and context, call plan_create_steps(), and then set
 * each step's graph or reason. They give every quantise or dequantise of a whole tensor its kind
 * and quantization; plan_find_fusions() then turns those that cannot be fused into PLAN_HOST.
 */
int plan_create_steps(struct plan *plan, struct neutron_error *error);
int plan_find_fusions(struct plan *plan, struct neutron_error *error);

#endif
