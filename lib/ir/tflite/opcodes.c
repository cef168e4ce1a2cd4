// SPDX-License-Identifier: MIT
#include "ir/tflite/opcodes.h"

#include "base/util.h"

#define FULLY_CONNECTED_QUANTIZATION_SPEC 5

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

static const struct spelling spellings[IR_OP_COUNT] = {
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
		struct spelled_option option = spelling->options[id];
		const uint8_t *field =
			option.width ? fb_field(op->options, id, option.width) : NULL;

		if (field)
			memcpy((uint8_t *)&node->options + option.member, field, option.width);
	}
}

const struct spelling *opcode_spelling(enum ir_op op)
{
	return &spellings[op];
}
