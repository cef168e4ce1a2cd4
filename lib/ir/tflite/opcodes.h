/* SPDX-License-Identifier: MIT */
/* How the IR's operators and their options are spelled in a .tflite. */
#ifndef IR_TFLITE_OPCODES_H
#define IR_TFLITE_OPCODES_H

#include "ir/ir.h"
#include "format/tflite.h"

/* Set a node's op, options and has_side_effects. */
void opcode_import(const struct tflite_operator *op, struct ir_node *node);

/* A field of an options table; its place in the list is its id. */
struct spelled_option {
	uint8_t width; /* in the file; 0 for a field that the IR lacks */
	uint8_t member; /* offset of a 32-bit member of struct ir_options */
};

struct spelling {
	int32_t builtin_code;
	uint8_t version; /* one that has int8; 0 if the operator is no builtin */
	uint8_t options_type;
	struct spelled_option options[7];
};

const struct spelling *opcode_spelling(enum ir_op op);

#endif
