// SPDX-License-Identifier: MIT
#include "compiler/tflite/opcodes.h"

#include "base/util.h"
#include "ir/operators.h"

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

/* A SQUEEZE may lack its axes, but its output's shape says as much. */
static const struct ir_operator *exported(enum ir_op op)
{
	return ir_operator(op == IR_SQUEEZE ? IR_RESHAPE : op);
}

struct builder_fields opcode_export(struct builder *builder, enum ir_op op)
{
	const struct ir_operator *row = exported(op);

	return opcode_fields(builder, row->builtin_code, row->version,
			     row->builtin_code == TFLITE_BUILTIN_CUSTOM ? row->name : NULL);
}

void opcode_export_options(struct builder *builder, const struct ir_graph *graph,
			   const struct ir_node *node, struct builder_fields *operator_fields)
{
	const struct ir_operator *row = exported(node->op);
	const struct ir_tensor *output = ir_output(graph, node, 0);
	struct builder_fields fields = { 0 };

	if (!row->options_type)
		return;
	for (unsigned int id = 0; id < ARRAY_SIZE(row->options); id++)
		if (row->options[id].width != IR_OPTION_LIST)
			fields_set(&fields, id, row->options[id].width,
				   load_u32((const uint8_t *)&node->options +
					    row->options[id].member));
	if (row == ir_operator(IR_RESHAPE) && output)
		fields_set_ref(
			&fields, RESHAPE_NEW_SHAPE,
			builder_vector(builder, output->shape, output->rank, sizeof(int32_t)));
	fields_set(operator_fields, TFLITE_OPERATOR_OPTIONS_TYPE, 1, row->options_type);
	fields_set_ref(operator_fields, TFLITE_OPERATOR_OPTIONS, builder_table(builder, &fields));
}
