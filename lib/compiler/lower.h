/* SPDX-License-Identifier: MIT */
/* From a node of the IR to an instruction of the virt target. */
#ifndef COMPILER_LOWER_H
#define COMPILER_LOWER_H

#include "ir/ir.h"
#include "sim/isa.h"

struct lowered_node {
	/* Every operand that is present is in ISA_SCRATCH, at offset 0. */
	struct isa_instruction instruction;
	/* For each input of the instruction: its tensor or IR_NONE, and its bytes if constant. */
	struct lowered_input {
		int32_t tensor;
		const void *constant;
		size_t size;
	} inputs[ISA_MAX_OPERANDS];
	/* The constant of a function that became a table, which lasts no longer than this. */
	uint8_t table[OP_TABLE_SIZE];
};

/* 0 if a node is a function of one 8-bit tensor, for which a table can stand in. */
int lower_check_table(const struct ir_graph *graph, const struct ir_node *node);

/* Any node may be passed. On success isa_check() accepts it; the error is a bare reason. */
int lower_node(const struct ir_graph *graph, const struct ir_node *node,
	       struct lowered_node *lowered, struct neutron_error *error);

/* A program holds nodes whose shares add up to no more than this. */
#define LOWER_WHOLE_PROGRAM ISA_MAX_WORK

/* The largest share that a node takes of a program's work, instructions or microcode. */
int lower_share(const struct ir_graph *graph, const struct ir_node *node, uint64_t *share,
		struct neutron_error *error);

#endif
