/* SPDX-License-Identifier: MIT */
/* From a node of the IR to an instruction of the virt target, which the host can execute too. */
#ifndef COMPILER_LOWER_H
#define COMPILER_LOWER_H

#include "ir/ir.h"
#include "sim/isa.h"

enum operand_role {
	ROLE_NONE = 0, /* the operator takes no such operand */
	ROLE_DATA = 'd',
	ROLE_FILTER = 'f',
	ROLE_BIAS = 'b', /* optional */
	ROLE_PARAMETER = 'p', /* integers that become part of the instruction */
	ROLE_SHAPE = 's', /* optional, and implied by the output's shape */
};

enum operand_role lower_operand_role(const struct ir_node *node, uint32_t input);

bool lower_is_parameter(const struct ir_tensor *tensor);

struct lowered_node {
	/* Every operand that is present is in ISA_SCRATCH, at offset 0. */
	struct isa_instruction instruction;
	/* For each input of the instruction: its tensor or IR_NONE, and its bytes if constant. */
	struct lowered_input {
		int32_t tensor;
		const void *constant;
		size_t size;
	} inputs[ISA_MAX_OPERANDS];
};

/* Any node may be passed. On success isa_check() accepts it; the error is a bare reason. */
int lower_node(const struct ir_graph *graph, const struct ir_node *node,
	       struct lowered_node *lowered, struct neutron_error *error);

/* Execute a node on the host. @data has the bytes of each of the graph's computed tensors. */
int lower_and_execute(const struct ir_graph *graph, const struct ir_node *node, void *const *data,
		      struct neutron_error *error);

#endif
