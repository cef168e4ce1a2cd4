/* SPDX-License-Identifier: MIT */
/* A method of a model as ordered steps, whether or not they can run here. */
#ifndef RUNNER_PLAN_H
#define RUNNER_PLAN_H

#include <neutron/convert.h>
#include <neutron/model.h>

#include "ir/ir.h"
#include "ops/ops.h"

enum plan_step_kind {
	PLAN_HOST, /* its operator runs */
	PLAN_GRAPH, /* a Neutron graph runs */
	PLAN_QUANTIZE, /* a whole tensor goes from float32 to 8 bits, and keeps its layout */
	PLAN_DEQUANTIZE, /* and back */
};

/* Step N is node N of the plan's IR. */
struct plan_step {
	enum plan_step_kind kind;
	/* Why the step cannot run here, or NULL. */
	const char *reason;
	/*
	 * PLAN_GRAPH: its index among the model's graphs. The node's operands are in the
	 * container's order, before a payload's maps are applied.
	 */
	uint32_t graph;
	/* PLAN_QUANTIZE and PLAN_DEQUANTIZE, from the node's first input to its first output. */
	struct neutron_quantization quantization;
	/* Set by plan_load(): its 8-bit tensor is a graph's operand, which nothing else reads. */
	bool borders_graph;
	/*
	 * PLAN_HOST: a checked operator, and the tensor behind each of its operands. The entry of an
	 * input that is absent or constant is not read. Of the model's file, the operator may borrow
	 * only its operands' data and channel scales.
	 */
	struct op op;
	const int32_t *inputs, *outputs;
};

struct plan {
	struct ir_graph ir; /* every node, with the method's inputs and outputs */
	struct plan_step *steps;
	const struct neutron_method *method;
	bool is_whole; /* it is the method, and not one of its graphs */

	/* Optional: what the importer keeps for as long as the plan. */
	void *context;
	void (*release)(void *context);
};

/*
 * The plan of a method, which need not be converted, or of one graph alone. It borrows from the
 * model. Free @plan whatever the outcome.
 */
int plan_load(const struct neutron_model_info *info, const char *method, struct plan *plan,
	      struct neutron_error *error);
int plan_load_graph(const struct neutron_model_info *info, uint32_t graph, struct plan *plan,
		    struct neutron_error *error);
void plan_free(struct plan *plan);

/* The importers fill in a zeroed plan's IR, call plan_create_steps(), and then describe each step. */
int tflite_load_plan(const struct neutron_model_info *info, uint32_t method, struct plan *plan,
		     struct neutron_error *error);
int pte_load_plan(const struct neutron_model_info *info, uint32_t index, struct plan *plan,
		  struct neutron_error *error);
int plan_create_steps(struct plan *plan, struct neutron_error *error);

#endif
