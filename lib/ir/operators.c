// SPDX-License-Identifier: MIT
#include "ir/operators.h"

#include <string.h>

#include "format/tflite.h"
#include "ir/rules/rules.h"

/* clang-format off */
#define BYTE(member) { 1, offsetof(struct ir_options, member) }
#define WORD(member) { 4, offsetof(struct ir_options, member) }
#define LIST { IR_OPTION_LIST, 0 }
#define UNUSED { 0, 0 }
#define WINDOW BYTE(padding), WORD(stride_w), WORD(stride_h)
#define DILATION WORD(dilation_w), WORD(dilation_h)
#define POOL WINDOW, WORD(filter_w), WORD(filter_h), BYTE(activation)
#define MASKS WORD(begin_mask), WORD(end_mask), WORD(ellipsis_mask), WORD(new_axis_mask), \
	      WORD(shrink_axis_mask)

#define ROW(name, kind, roles, rule, code, version, options_type, ...) \
	[IR_##name] = { #name, roles, rule, kind, code, version, options_type, { __VA_ARGS__ } }
#define CUSTOM(op, name, roles, rule) \
	[IR_##op] = { name, roles, rule, OP_##op, TFLITE_BUILTIN_CUSTOM, 1, 0, { UNUSED } }

static const struct ir_operator operators[IR_OP_COUNT] = {
	[IR_OPAQUE] = { .name = "unknown operator" },
	[IR_NEUTRON_GRAPH] = { .name = TFLITE_NEUTRON_GRAPH },
	ROW(ABS, OP_ABS, "d", rule_same, 101, 2, 78, UNUSED),
	ROW(ADD, OP_ADD, "dd", rule_broadcast, 0, 2, 11, BYTE(activation)),
	ROW(ADD_N, OP_ADD_N, "d*", rule_same, 106, 1, 0, UNUSED),
	ROW(ARG_MAX, OP_ARG_MAX, "dp", rule_argument, 56, 2, 0, UNUSED),
	ROW(ARG_MIN, OP_ARG_MIN, "dp", rule_argument, 79, 2, 0, UNUSED),
	ROW(AVERAGE_POOL_2D, OP_AVERAGE_POOL_2D, "d", rule_pool, 1, 2, 5, POOL),
	ROW(BATCH_MATMUL, OP_BATCH_MATMUL, "dd", rule_matmul,
	    126, 2, 101, BYTE(adj_x), BYTE(adj_y)),
	ROW(BATCH_TO_SPACE_ND, OP_BATCH_TO_SPACE_ND, "dpp", rule_batch_to_space, 37, 2, 0, UNUSED),
	ROW(BROADCAST_TO, OP_BROADCAST_TO, "dp", rule_broadcast_to, 130, 3, 0, UNUSED),
	ROW(CAST, OP_CAST, "d", rule_same, 53, 1, 0, UNUSED),
	ROW(CEIL, OP_CEIL, "d", rule_same, 104, 1, 0, UNUSED),
	ROW(CONCATENATION, OP_CONCATENATION, "d*", rule_concatenation,
	    2, 2, 10, WORD(axis), BYTE(activation)),
	ROW(CONV_2D, OP_CONV_2D, "dfb", rule_convolution,
	    3, 3, 1, WINDOW, BYTE(activation), DILATION),
	ROW(COS, OP_COS, "d", rule_same, 108, 1, 0, UNUSED),
	ROW(CUMSUM, OP_CUMSUM, "dp", rule_cumsum, 128, 1, 102, BYTE(exclusive), BYTE(reverse)),
	ROW(DEPTHWISE_CONV_2D, OP_DEPTHWISE_CONV_2D, "dfb", rule_convolution,
	    4, 3, 2, WINDOW, WORD(depth_multiplier), BYTE(activation), DILATION),
	ROW(DEPTH_TO_SPACE, OP_DEPTH_TO_SPACE, "d", rule_depth_to_space,
	    5, 1, 94, WORD(block_size)),
	ROW(DEQUANTIZE, OP_DEQUANTIZE, "d", rule_same, 6, 2, 0, UNUSED),
	CUSTOM(DETECTION_POSTPROCESS, "TFLite_Detection_PostProcess", "ddd", rule_detection),
	ROW(DIV, OP_DIV, "dd", rule_broadcast, 42, 2, 29, BYTE(activation)),
	ROW(ELU, OP_ELU, "d", rule_same, 111, 1, 0, UNUSED),
	ROW(EQUAL, OP_EQUAL, "dd", rule_broadcast, 71, 2, 0, UNUSED),
	ROW(EXP, OP_EXP, "d", rule_same, 47, 2, 33, UNUSED),
	ROW(EXPAND_DIMS, OP_RESHAPE, "dp", rule_expand_dims, 70, 1, 52, UNUSED),
	ROW(FILL, OP_BROADCAST_TO, "pd", rule_broadcast_to, 94, 3, 0, UNUSED),
	ROW(FLOOR, OP_FLOOR, "d", rule_same, 8, 1, 0, UNUSED),
	ROW(FLOOR_DIV, OP_FLOOR_DIV, "dd", rule_broadcast, 90, 2, 0, UNUSED),
	ROW(FLOOR_MOD, OP_FLOOR_MOD, "dd", rule_broadcast, 95, 1, 0, UNUSED),
	ROW(FULLY_CONNECTED, OP_FULLY_CONNECTED, "dfb", rule_fully_connected,
	    9, 6, 8, BYTE(activation), BYTE(weights_format), BYTE(keep_num_dims)),
	ROW(GATHER, OP_GATHER, "dd", rule_gather, 36, 2, 23, WORD(axis), WORD(batch_dims)),
	ROW(GATHER_ND, OP_GATHER_ND, "dd", rule_gather_nd, 107, 1, 0, UNUSED),
	ROW(GELU, OP_GELU, "d", rule_gelu, 150, 2, 116, BYTE(approximate)),
	ROW(GREATER, OP_GREATER, "dd", rule_broadcast, 61, 2, 0, UNUSED),
	ROW(GREATER_EQUAL, OP_GREATER_EQUAL, "dd", rule_broadcast, 62, 2, 0, UNUSED),
	ROW(HARD_SWISH, OP_HARD_SWISH, "d", rule_same, 117, 1, 91, UNUSED),
	ROW(L2_NORMALIZATION, OP_L2_NORMALIZATION, "d", rule_normalization,
	    11, 2, 12, BYTE(activation)),
	ROW(L2_POOL_2D, OP_L2_POOL_2D, "d", rule_pool, 12, 1, 5, POOL),
	ROW(LEAKY_RELU, OP_LEAKY_RELU, "d", rule_leaky_relu, 98, 2, 75, WORD(alpha)),
	ROW(LESS, OP_LESS, "dd", rule_broadcast, 58, 2, 0, UNUSED),
	ROW(LESS_EQUAL, OP_LESS_EQUAL, "dd", rule_broadcast, 63, 2, 0, UNUSED),
	ROW(LOG, OP_LOG, "d", rule_same, 73, 2, 0, UNUSED),
	ROW(LOGICAL_AND, OP_LOGICAL_AND, "dd", rule_broadcast, 86, 1, 0, UNUSED),
	ROW(LOGICAL_NOT, OP_LOGICAL_NOT, "d", rule_same, 87, 1, 0, UNUSED),
	ROW(LOGICAL_OR, OP_LOGICAL_OR, "dd", rule_broadcast, 84, 1, 0, UNUSED),
	ROW(LOGISTIC, OP_LOGISTIC, "d", rule_same, 14, 2, 0, UNUSED),
	ROW(LOG_SOFTMAX, OP_LOG_SOFTMAX, "d", rule_same, 50, 2, 36, UNUSED),
	ROW(MAXIMUM, OP_MAXIMUM, "dd", rule_broadcast, 55, 2, 39, UNUSED),
	ROW(MAX_POOL_2D, OP_MAX_POOL_2D, "d", rule_pool, 17, 2, 5, POOL),
	ROW(MEAN, OP_MEAN, "dp", rule_reduction, 40, 2, 27, BYTE(keep_dims)),
	ROW(MINIMUM, OP_MINIMUM, "dd", rule_broadcast, 57, 2, 39, UNUSED),
	ROW(MIRROR_PAD, OP_MIRROR_PAD, "dp", rule_pad, 100, 2, 77, BYTE(mode)),
	ROW(MUL, OP_MUL, "dd", rule_broadcast, 18, 2, 21, BYTE(activation)),
	ROW(NEG, OP_NEG, "d", rule_same, 59, 1, 0, UNUSED),
	ROW(NOT_EQUAL, OP_NOT_EQUAL, "dd", rule_broadcast, 72, 2, 0, UNUSED),
	ROW(PACK, OP_PACK, "d*", rule_pack, 83, 2, 59, WORD(count), WORD(axis)),
	ROW(PAD, OP_PAD, "dpo", rule_pad, 34, 2, 22, UNUSED),
	ROW(PADV2, OP_PAD, "dpo", rule_pad, 60, 2, 43, UNUSED),
	ROW(POW, OP_POW, "dd", rule_broadcast, 78, 1, 0, UNUSED),
	ROW(PRELU, OP_PRELU, "dd", rule_broadcast, 54, 1, 0, UNUSED),
	ROW(QUANTIZE, OP_QUANTIZE, "d", rule_same, 114, 1, 0, UNUSED),
	ROW(RANGE, IR_FOLDED_ONLY, "ddd", rule_range, 96, 1, 0, UNUSED),
	ROW(RANK, IR_FOLDED_ONLY, "d", rule_rank, 110, 1, 0, UNUSED),
	ROW(REDUCE_ALL, OP_REDUCE_ALL, "dp", rule_reduction, 140, 1, 27, BYTE(keep_dims)),
	ROW(REDUCE_ANY, OP_REDUCE_ANY, "dp", rule_reduction, 91, 1, 27, BYTE(keep_dims)),
	ROW(REDUCE_MAX, OP_REDUCE_MAX, "dp", rule_reduction, 82, 2, 27, BYTE(keep_dims)),
	ROW(REDUCE_MIN, OP_REDUCE_MIN, "dp", rule_reduction, 89, 2, 27, BYTE(keep_dims)),
	ROW(REDUCE_PROD, OP_REDUCE_PROD, "dp", rule_reduction, 81, 2, 27, BYTE(keep_dims)),
	ROW(RELU, OP_RELU, "d", rule_same, 19, 2, 0, UNUSED),
	ROW(RELU6, OP_RELU6, "d", rule_same, 21, 2, 0, UNUSED),
	ROW(RELU_0_TO_1, OP_RELU_0_TO_1, "d", rule_same, 152, 1, 0, UNUSED),
	ROW(RELU_N1_TO_1, OP_RELU_N1_TO_1, "d", rule_same, 20, 1, 0, UNUSED),
	ROW(RESHAPE, OP_RESHAPE, "ds", rule_reshape, 22, 1, 17, LIST),
	ROW(RESIZE_BILINEAR, OP_RESIZE_BILINEAR, "dp", rule_resize,
	    23, 3, 15, UNUSED, UNUSED, BYTE(align_corners), BYTE(half_pixel_centers)),
	ROW(RESIZE_NEAREST_NEIGHBOR, OP_RESIZE_NEAREST_NEIGHBOR, "dp", rule_resize,
	    97, 3, 74, BYTE(align_corners), BYTE(half_pixel_centers)),
	ROW(REVERSE_V2, OP_SLICE, "dp", rule_reverse, 105, 3, 0, UNUSED),
	ROW(ROUND, OP_ROUND, "d", rule_same, 116, 1, 0, UNUSED),
	ROW(RSQRT, OP_RSQRT, "d", rule_same, 76, 2, 0, UNUSED),
	ROW(SELECT, OP_SELECT, "ddd", rule_select, 64, 2, 0, UNUSED),
	ROW(SELECT_V2, OP_SELECT_V2, "ddd", rule_broadcast, 123, 1, 0, UNUSED),
	ROW(SHAPE, IR_FOLDED_ONLY, "d", rule_shape, 77, 1, 0, UNUSED),
	ROW(SIGN, OP_SIGN, "d", rule_same, 158, 1, 0, UNUSED),
	ROW(SIN, OP_SIN, "d", rule_same, 66, 1, 0, UNUSED),
	ROW(SLICE, OP_SLICE, "dip", rule_slice, 65, 2, 48, UNUSED),
	ROW(SOFTMAX, OP_SOFTMAX, "d", rule_softmax, 25, 2, 9, WORD(beta)),
	ROW(SPACE_TO_BATCH_ND, OP_SPACE_TO_BATCH_ND, "dpp", rule_space_to_batch, 38, 2, 0, UNUSED),
	ROW(SPACE_TO_DEPTH, OP_SPACE_TO_DEPTH, "d", rule_space_to_depth,
	    26, 2, 19, WORD(block_size)),
	ROW(SPLIT, OP_SPLIT, "pd", rule_split, 49, 2, 35, WORD(num_splits)),
	ROW(SPLIT_V, OP_SPLIT, "dpp", rule_split_v, 102, 2, 79, WORD(num_splits)),
	ROW(SQRT, OP_SQRT, "d", rule_same, 75, 1, 0, UNUSED),
	ROW(SQUARE, OP_SQUARE, "d", rule_same, 92, 1, 0, UNUSED),
	ROW(SQUARED_DIFFERENCE, OP_SQUARED_DIFFERENCE, "dd", rule_broadcast, 99, 2, 76, UNUSED),
	ROW(SQUEEZE, OP_RESHAPE, "d", rule_squeeze, 43, 1, 30, LIST),
	ROW(STRIDED_SLICE, OP_SLICE, "dppp", rule_strided_slice, 45, 2, 32, MASKS, BYTE(offset)),
	ROW(SUB, OP_SUB, "dd", rule_broadcast, 41, 2, 28, BYTE(activation)),
	ROW(SUM, OP_SUM, "dp", rule_reduction, 74, 2, 27, BYTE(keep_dims)),
	CUSTOM(TABLE, "NeutronTable", "dd", rule_same),
	ROW(TANH, OP_TANH, "d", rule_same, 28, 2, 0, UNUSED),
	ROW(TILE, OP_TILE, "dp", rule_tile, 69, 3, 0, UNUSED),
	ROW(TOPK_V2, OP_TOPK_V2, "dp", rule_top_k, 48, 2, 0, UNUSED),
	ROW(TRANSPOSE, OP_TRANSPOSE, "dp", rule_transpose, 39, 2, 26, UNUSED),
	ROW(TRANSPOSE_CONV, OP_TRANSPOSE_CONV, "pfdb", rule_transpose_conv,
	    67, 4, 49, WINDOW, BYTE(activation)),
	ROW(UNPACK, OP_UNPACK, "d", rule_unpack, 88, 2, 64, WORD(count), WORD(axis)),
	ROW(ZEROS_LIKE, IR_FOLDED_ONLY, "d", rule_same, 93, 1, 0, UNUSED),
};
/* clang-format on */

const struct ir_operator *ir_operator(enum ir_op op)
{
	return &operators[op];
}

const char *ir_op_name(enum ir_op op)
{
	return operators[op].name;
}

enum ir_role ir_operand_role(const struct ir_node *node, uint32_t input)
{
	const char *roles = operators[node->op].roles;

	if (!roles)
		return IR_ROLE_NONE;
	if (roles[1] == '*')
		return IR_ROLE_DATA;
	return input < strlen(roles) ? (enum ir_role)roles[input] : IR_ROLE_NONE;
}
