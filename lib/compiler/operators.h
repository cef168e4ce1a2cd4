/* SPDX-License-Identifier: MIT */
/* What the virt target supports. The reasons in reports and the manual both come from this table. */
#ifndef COMPILER_OPERATORS_H
#define COMPILER_OPERATORS_H

#include "ir/operators.h"

struct constraint {
	const char *sentence;
	bool (*applies)(const struct ir_operator *row); /* NULL if it applies to all */
	/* It may rely on the constraints that are listed before it. */
	bool (*holds)(const struct ir_graph *graph, const struct ir_node *node);
};

/* The list ends with NULL. */
const struct constraint *const *operator_constraints(void);

/* Whether the target has an instruction for it. Other functions of one tensor become tables. */
bool operator_is_on_target(enum ir_op op);

/* What operator_refusal() returns if it could not find out. */
extern const char operator_no_memory[];

/* NULL if the target can run the node, or else a constant sentence that says why not. */
const char *operator_refusal(const struct ir_graph *graph, const struct ir_node *node);

/* The same as 0, -ENOTSUP or -ENOMEM, with the detail that a general sentence leaves out. */
int operator_check(const struct ir_graph *graph, const struct ir_node *node,
		   struct neutron_error *reason);

#endif
