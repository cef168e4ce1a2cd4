// SPDX-License-Identifier: MIT
#include "ir/tflite/opcodes.h"

#include "base/util.h"

/* The deprecated 8-bit field holds this for all codes that do not fit. */
#define LARGEST_8_BIT_CODE 127
#define FULLY_CONNECTED_QUANTIZATION_SPEC 5
#define RESHAPE_NEW_SHAPE 0

/* A field of an options table; its place in the list is its id. */
struct option {
	uint8_t width; /* in the file; 0 for a field that the IR lacks */
	uint8_t member; /* offset of a 32-bit member of struct ir_options */
};

#define BYTE(member)                                   \
	{                                              \
		1, offsetof(struct ir_options, member) \
	}
#define WORD(member)                                   \
	{                                              \
		4, offsetof(struct ir_options, member) \
	}
#define UNUSED       \
	{            \
		0, 0 \
	}
#define WINDOW BYTE(padding), WORD(stride_w), WORD(stride_h)
#define DILATION WORD(dilation_w), WORD(dilation_h)
#define POOL WINDOW, WORD(filter_w), WORD(filter_h), BYTE(activation)

static const struct spelling {
	int32_t builtin_code;
	uint8_t version; /* one that has int8; 0 if the operator is no builtin */
	uint8_t options_type;
	struct option options[7];
} spellings[IR_OP_COUNT] = {
	[IR_ABS] = { 101, 2, 78, { UNUSED } },
	[IR_ADD] = { 0, 2, 11, { BYTE(activation) } },
	[IR_AVERAGE_POOL_2D] = { 1, 2, 5, { POOL } },
	[IR_CONCATENATION] = { 2, 2, 10, { WORD(axis), BYTE(activation) } },
	[IR_CONV_2D] = { 3, 3, 1, { WINDOW, BYTE(activation), DILATION } },
	[IR_DEPTHWISE_CONV_2D] = { 4,
				   3,
				   2,
				   { WINDOW, WORD(depth_multiplier), BYTE(activation), DILATION } },
	[IR_DEQUANTIZE] = { 6, 2, 0, { UNUSED } },
	[IR_EXPAND_DIMS] = { 70, 1, 52, { UNUSED } },
	[IR_FULLY_CONNECTED] = { 9,
				 6,
				 8,
				 { BYTE(activation), BYTE(weights_format), BYTE(keep_num_dims) } },
	[IR_LEAKY_RELU] = { 98, 2, 75, { WORD(alpha) } },
	[IR_LOGISTIC] = { 14, 2, 0, { UNUSED } },
	[IR_MAXIMUM] = { 55, 2, 39, { UNUSED } },
	[IR_MAX_POOL_2D] = { 17, 2, 5, { POOL } },
	[IR_MEAN] = { 40, 2, 27, { BYTE(keep_dims) } },
	[IR_MINIMUM] = { 57, 2, 39, { UNUSED } },
	[IR_MUL] = { 18, 2, 21, { BYTE(activation) } },
	[IR_PAD] = { 34, 2, 22, { UNUSED } },
	[IR_PADV2] = { 60, 2, 43, { UNUSED } },
	[IR_PRELU] = { 54, 1, 0, { UNUSED } },
	[IR_QUANTIZE] = { 114, 1, 0, { UNUSED } },
	[IR_RELU] = { 19, 2, 0, { UNUSED } },
	[IR_RELU6] = { 21, 2, 0, { UNUSED } },
	[IR_RELU_0_TO_1] = { 152, 1, 0, { UNUSED } },
	[IR_RELU_N1_TO_1] = { 20, 1, 0, { UNUSED } },
	[IR_RESHAPE] = { 22, 1, 17, { UNUSED } },
	[IR_RESIZE_BILINEAR] = { 23,
				 3,
				 15,
				 { UNUSED, UNUSED, BYTE(align_corners),
				   BYTE(half_pixel_centers) } },
	[IR_RESIZE_NEAREST_NEIGHBOR] = { 97,
					 3,
					 74,
					 { BYTE(align_corners), BYTE(half_pixel_centers) } },
	[IR_SLICE] = { 65, 2, 48, { UNUSED } },
	[IR_SOFTMAX] = { 25, 2, 9, { WORD(beta) } },
	[IR_SPLIT] = { 49, 2, 35, { WORD(num_splits) } },
	[IR_SPLIT_V] = { 102, 2, 79, { WORD(num_splits) } },
	[IR_SQUEEZE] = { 43, 1, 30, { UNUSED } },
	[IR_STRIDED_SLICE] = { 45,
			       2,
			       32,
			       { WORD(begin_mask), WORD(end_mask), WORD(ellipsis_mask),
				 WORD(new_axis_mask), WORD(shrink_axis_mask), BYTE(offset) } },
	[IR_SUB] = { 41, 2, 28, { BYTE(activation) } },
	[IR_TANH] = { 28, 2, 0, { UNUSED } },
	[IR_TRANSPOSE] = { 39, 2, 26, { UNUSED } },
	[IR_TRANSPOSE_CONV] = { 67, 4, 49, { WINDOW, BYTE(activation) } },
};

/* They call other subgraphs, keep state, or are of unknown nature. */
static const char *const effectful[] = {
	"ASSIGN_VARIABLE",
	"CALL",
	"CALL_ONCE",
	"CUSTOM",
	"DELEGATE",
	"HASHTABLE",
	"HASHTABLE_FIND",
	"HASHTABLE_IMPORT",
	"HASHTABLE_SIZE",
	"IF",
	"READ_VARIABLE",
	"STABLEHLO_CASE",
	"STABLEHLO_COMPOSITE",
	"STABLEHLO_CUSTOM_CALL",
	"STABLEHLO_WHILE",
	"VAR_HANDLE",
	"WHILE",
};

static bool has_side_effects(const struct tflite_operator *op)
{
	const char *name = tflite_builtin_name(op->builtin_code);

	for (size_t i = 0; name && i < ARRAY_SIZE(effectful); i++)
		if (!strcmp(name, effectful[i]))
			return true;
	return !name;
}

static enum ir_op op_of(const struct tflite_operator *op)
{
	if (tflite_is_neutron_graph(op))
		return IR_NEUTRON_GRAPH;
	/* It would change what the weights mean. */
	if (op->options_type == spellings[IR_FULLY_CONNECTED].options_type &&
	    fb_bytes(op->options, FULLY_CONNECTED_QUANTIZATION_SPEC).size)
		return IR_OPAQUE;
	for (int i = 0; i < IR_OP_COUNT; i++)
		if (spellings[i].version && spellings[i].builtin_code == op->builtin_code)
			return (enum ir_op)i;
	return IR_OPAQUE;
}

void opcode_import(const struct tflite_operator *op, struct ir_node *node)
{
	const struct spelling *spelling;

	node->op = op_of(op);
	node->has_side_effects = node->op == IR_OPAQUE && has_side_effects(op);
	/* The schema's defaults. */
	node->options = (struct ir_options){ .dilation_h = 1, .dilation_w = 1 };
	spelling = &spellings[node->op];
	if (op->options_type != spelling->options_type)
		return;
	for (unsigned int id = 0; id < ARRAY_SIZE(spelling->options); id++) {
		struct option option = spelling->options[id];
		const uint8_t *field =
			option.width ? fb_field(op->options, id, option.width) : NULL;

		if (field)
			memcpy((uint8_t *)&node->options + option.member, field, option.width);
	}
}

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
	return &spellings[op == IR_SQUEEZE ? IR_RESHAPE : op];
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
	if (spelling == &spellings[IR_RESHAPE] && output)
		fields_set_ref(
			&fields, RESHAPE_NEW_SHAPE,
			builder_vector(builder, output->shape, output->rank, sizeof(int32_t)));
	fields_set(operator_fields, TFLITE_OPERATOR_OPTIONS_TYPE, 1, spelling->options_type);
	fields_set_ref(operator_fields, TFLITE_OPERATOR_OPTIONS, builder_table(builder, &fields));
}
