// SPDX-License-Identifier: MIT
#include "compiler/tflite/opcodes.h"

#include "base/util.h"

/* The deprecated 8-bit field holds this for all codes that do not fit. */
#define LARGEST_8_BIT_CODE 127
#define RESHAPE_NEW_SHAPE 0

struct builder_fields opcode_fields(struct builder *builder, int32_t builtin_code, int32_t version,
				    const char *custom_code)
{
	struct builder_fields fields = { 0 };

	fields_set(&fields, TFLITE_OPCODE_DEPRECATED_BUILTIN_CODE, 1,
		   (uint64_t)MIN(builtin_code, LARGEST_8_BIT_CODE));
	fields_set(&fields, TFLITE_OPCODE_BUILTIN_CODE, 4, (uint64_t)builtin_code);
	fields_set(&fields, TFLITE_OPCODE_VERSION, 4, (uint64_t)version);
	if (custom_code)
		fields_set_ref(&fields, TFLITE_OPCODE_CUSTOM_CODE,
			       builder_text(builder, custom_code));
	return fields;
}

/* The IR does not keep the axes of a SQUEEZE, but its output's shape says as much. */
static const struct spelling *exported(enum ir_op op)
{
	return opcode_spelling(op == IR_SQUEEZE ? IR_RESHAPE : op);
}

struct builder_fields opcode_export(struct builder *builder, enum ir_op op)
{
	return opcode_fields(builder, exported(op)->builtin_code, exported(op)->version, NULL);
}

void opcode_export_options(struct builder *builder, const struct ir_graph *graph,
			   const struct ir_node *node, struct builder_fields *operator_fields)
{
	const struct spelling *spelling = exported(node->op);
	const struct ir_tensor *output = ir_output(graph, node, 0);
	struct builder_fields fields = { 0 };

	if (!spelling->options_type)
		return;
	for (unsigned int id = 0; id < ARRAY_SIZE(spelling->options); id++)
		fields_set(
			&fields, id, spelling->options[id].width,
			load_u32((const uint8_t *)&node->options + spelling->options[id].member));
	if (spelling == opcode_spelling(IR_RESHAPE) && output)
		fields_set_ref(
			&fields, RESHAPE_NEW_SHAPE,
			builder_vector(builder, output->shape, output->rank, sizeof(int32_t)));
	fields_set(operator_fields, TFLITE_OPERATOR_OPTIONS_TYPE, 1, spelling->options_type);
	fields_set_ref(operator_fields, TFLITE_OPERATOR_OPTIONS, builder_table(builder, &fields));
}
