/* SPDX-License-Identifier: MIT */
/* Reading a .tflite's operators and their options. */
#ifndef IR_TFLITE_OPCODES_H
#define IR_TFLITE_OPCODES_H

#include "ir/ir.h"
#include "format/tflite.h"

/* Set a node's op, options and has_side_effects. */
int opcode_import(struct ir_graph *graph, const struct tflite_operator *op, struct ir_node *node,
		  struct neutron_error *error);

#endif
