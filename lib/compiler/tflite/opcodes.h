/* SPDX-License-Identifier: MIT */
/* Writing operator codes and options. */
#ifndef COMPILER_TFLITE_OPCODES_H
#define COMPILER_TFLITE_OPCODES_H

#include "compiler/builder.h"
#include "format/tflite.h"
#include "ir/ir.h"

/* Write an OperatorCode's fields. @custom_code is NULL for a builtin. */
struct builder_fields opcode_fields(struct builder *builder, int32_t builtin_code, int32_t version,
				    const char *custom_code);

/* For any operator but IR_OPAQUE and IR_NEUTRON_GRAPH. A detection's options are not written. */
struct builder_fields opcode_export(struct builder *builder, enum ir_op op);
void opcode_export_options(struct builder *builder, const struct ir_graph *graph,
			   const struct ir_node *node, struct builder_fields *operator_fields);

#endif
