/* SPDX-License-Identifier: MIT */
/* From a node of the IR to an operator of lib/ops. */
#ifndef IR_BIND_H
#define IR_BIND_H

#include "ir/ir.h"
#include "ops/ops.h"

struct ir_binding {
	struct op op;
	/* The graph's tensor for each of the operator's operands; IR_NONE for an absent input. */
	const int32_t *inputs, *outputs;
};

/*
 * Any node may be passed. On success op_check() accepts the operator, whose lists come from @arena
 * and whose constants are the graph's. Otherwise the error is a bare reason.
 */
int ir_bind(const struct ir_graph *graph, const struct ir_node *node, struct arena *arena,
	    struct ir_binding *binding, struct neutron_error *error);

#endif
