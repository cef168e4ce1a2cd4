/* SPDX-License-Identifier: MIT */
/* What can be worked out as a model loads: shapes, and the results of operators on constants. */
#ifndef IR_FOLD_H
#define IR_FOLD_H

#include "ir/ir.h"

/* What may still be spent on one graph. An operator that costs more is left to run each time. */
struct fold_budget {
	uint64_t bytes, work;
};

/* Give a node's outputs the shapes that follow from its inputs. False if they do not follow. */
bool ir_infer_shapes(struct ir_graph *graph, const struct ir_node *node);

/*
 * After ir_infer_shapes() has succeeded: make the outputs constants if they can be computed now.
 * Returns 1 if so, and the caller must then remove the node; otherwise 0, or -ENOMEM.
 */
int ir_fold(struct ir_graph *graph, struct ir_node *node, struct fold_budget *budget,
	    struct neutron_error *error);

#endif
