// SPDX-License-Identifier: MIT
/* Which class takes which operator. */
#include "ops/host/classes.h"

#include "ops/operand.h"

#define ALWAYS(class)                        \
	{                                    \
		&(class), &(class), &(class) \
	}

/* By the type of the first input. Where a kind lacks a type, the class's check says so. */
static const struct choice {
	const struct op_class *quantized; /* 8 bits, with a scale */
	const struct op_class *real; /* float32 */
	const struct op_class *other;
} choices[OP_KIND_COUNT] = {
	[OP_CONV_2D] = { &conv_class, &float_conv_class, &conv_class },
	[OP_DEPTHWISE_CONV_2D] = { &conv_class, &float_conv_class, &conv_class },
	[OP_TRANSPOSE_CONV] = { &conv_class, &float_conv_class, &conv_class },
	[OP_FULLY_CONNECTED] = { &conv_class, &float_conv_class, &conv_class },
	[OP_BATCH_MATMUL] = { &matmul_class, &wide_matmul_class, &matmul_class },
	[OP_AVERAGE_POOL_2D] = { &pool_class, &float_pool_class, &pool_class },
	[OP_MAX_POOL_2D] = { &pool_class, &float_pool_class, &pool_class },
	[OP_L2_POOL_2D] = ALWAYS(float_pool_class),
	[OP_MEAN] = { &reduce_class, &number_reduce_class, &number_reduce_class },
	[OP_SUM] = { &reduce_class, &number_reduce_class, &number_reduce_class },
	[OP_REDUCE_MAX] = { &reduce_class, &number_reduce_class, &number_reduce_class },
	[OP_REDUCE_MIN] = { &reduce_class, &number_reduce_class, &number_reduce_class },
	[OP_REDUCE_PROD] = { &quantized_product_class, &number_reduce_class, &number_reduce_class },
	[OP_REDUCE_ANY] = ALWAYS(number_reduce_class),
	[OP_REDUCE_ALL] = ALWAYS(number_reduce_class),
	[OP_ARG_MAX] = ALWAYS(arg_class),
	[OP_ARG_MIN] = ALWAYS(arg_class),
	[OP_TOPK_V2] = ALWAYS(top_class),
	[OP_CUMSUM] = ALWAYS(cumsum_class),
	[OP_SOFTMAX] = ALWAYS(softmax_class),
	[OP_LOG_SOFTMAX] = ALWAYS(log_softmax_class),
	[OP_L2_NORMALIZATION] = ALWAYS(l2_class),
	[OP_ADD] = { &binary_class, &binary_class, &integer_arithmetic_class },
	[OP_SUB] = { &binary_class, &binary_class, &integer_arithmetic_class },
	[OP_MUL] = { &binary_class, &binary_class, &integer_arithmetic_class },
	[OP_MAXIMUM] = { &binary_class, &binary_class, &integer_arithmetic_class },
	[OP_MINIMUM] = { &binary_class, &binary_class, &integer_arithmetic_class },
	[OP_SQUARED_DIFFERENCE] = { &binary_class, &binary_class, &integer_arithmetic_class },
	[OP_PRELU] = ALWAYS(binary_class),
	[OP_DIV] = { &quantized_division_class, &float_arithmetic_class,
		     &integer_arithmetic_class },
	[OP_FLOOR_DIV] = { &integer_arithmetic_class, &float_arithmetic_class,
			   &integer_arithmetic_class },
	[OP_FLOOR_MOD] = { &integer_arithmetic_class, &float_arithmetic_class,
			   &integer_arithmetic_class },
	[OP_POW] = { &integer_arithmetic_class, &float_arithmetic_class,
		     &integer_arithmetic_class },
	[OP_LOGICAL_AND] = ALWAYS(integer_arithmetic_class),
	[OP_LOGICAL_OR] = ALWAYS(integer_arithmetic_class),
	[OP_EQUAL] = ALWAYS(comparison_class),
	[OP_NOT_EQUAL] = ALWAYS(comparison_class),
	[OP_LESS] = ALWAYS(comparison_class),
	[OP_LESS_EQUAL] = ALWAYS(comparison_class),
	[OP_GREATER] = ALWAYS(comparison_class),
	[OP_GREATER_EQUAL] = ALWAYS(comparison_class),
	[OP_ADD_N] = ALWAYS(add_n_class),
	[OP_SELECT] = ALWAYS(select_class),
	[OP_SELECT_V2] = ALWAYS(select_class),
	[OP_ABS] = { &unary_class, &unary_class, &integer_function_class },
	[OP_EXP] = ALWAYS(unary_class),
	[OP_GELU] = ALWAYS(unary_class),
	[OP_HARD_SWISH] = ALWAYS(unary_class),
	[OP_LEAKY_RELU] = ALWAYS(unary_class),
	[OP_LOG] = ALWAYS(unary_class),
	[OP_LOGISTIC] = ALWAYS(unary_class),
	[OP_RELU] = ALWAYS(unary_class),
	[OP_RELU6] = ALWAYS(unary_class),
	[OP_RELU_0_TO_1] = ALWAYS(unary_class),
	[OP_RELU_N1_TO_1] = ALWAYS(unary_class),
	[OP_RSQRT] = ALWAYS(unary_class),
	[OP_TANH] = ALWAYS(unary_class),
	[OP_NEG] = { &function_class, &function_class, &integer_function_class },
	[OP_SIGN] = { &function_class, &function_class, &integer_function_class },
	[OP_SQUARE] = { &function_class, &function_class, &integer_function_class },
	[OP_CEIL] = ALWAYS(function_class),
	[OP_COS] = ALWAYS(function_class),
	[OP_ELU] = ALWAYS(function_class),
	[OP_FLOOR] = ALWAYS(function_class),
	[OP_ROUND] = ALWAYS(function_class),
	[OP_SIN] = ALWAYS(function_class),
	[OP_SQRT] = ALWAYS(function_class),
	[OP_LOGICAL_NOT] = ALWAYS(integer_function_class),
	[OP_QUANTIZE] = ALWAYS(quantize_class),
	[OP_DEQUANTIZE] = ALWAYS(dequantize_class),
	[OP_CAST] = ALWAYS(cast_class),
	[OP_TABLE] = ALWAYS(table_class),
	[OP_RESHAPE] = ALWAYS(reshape_class),
	[OP_TRANSPOSE] = ALWAYS(transpose_class),
	[OP_SLICE] = ALWAYS(slice_class),
	[OP_DYNAMIC_SLICE] = ALWAYS(dynamic_slice_class),
	[OP_CONCATENATION] = ALWAYS(join_class),
	[OP_PACK] = ALWAYS(join_class),
	[OP_SPLIT] = ALWAYS(split_class),
	[OP_UNPACK] = ALWAYS(split_class),
	[OP_PAD] = ALWAYS(pad_class),
	[OP_MIRROR_PAD] = ALWAYS(mirror_pad_class),
	[OP_BROADCAST_TO] = ALWAYS(broadcast_class),
	[OP_TILE] = ALWAYS(tile_class),
	[OP_DEPTH_TO_SPACE] = ALWAYS(depth_class),
	[OP_SPACE_TO_DEPTH] = ALWAYS(depth_class),
	[OP_SPACE_TO_BATCH_ND] = ALWAYS(blocks_class),
	[OP_BATCH_TO_SPACE_ND] = ALWAYS(blocks_class),
	[OP_GATHER] = ALWAYS(gather_class),
	[OP_GATHER_ND] = ALWAYS(gather_nd_class),
	[OP_RESIZE_BILINEAR] = ALWAYS(resize_bilinear_class),
	[OP_RESIZE_NEAREST_NEIGHBOR] = ALWAYS(resize_nearest_class),
	[OP_DETECTION_POSTPROCESS] = ALWAYS(detection_class),
};

static bool is_simply_converted(const struct op_tensor *tensor)
{
	return operand_is_float(tensor) || (operand_is_8bit(tensor) && !tensor->channels.count);
}

const struct op_class *op_class_of(const struct op *op)
{
	const struct choice *choice;

	if (op->kind == OP_FOREIGN)
		return op->parameters.foreign.class;
	if (!op_kind_name(op->kind))
		return NULL;

	choice = &choices[op->kind];
	if (!op->input_count || !op->output_count)
		return choice->other;
	if ((op->kind == OP_QUANTIZE || op->kind == OP_DEQUANTIZE) &&
	    (!is_simply_converted(op->inputs) || !is_simply_converted(op->outputs)))
		return &conversion_class;
	if (op->kind == OP_BATCH_MATMUL && op->outputs[0].type == NEUTRON_TYPE_INT32)
		return &wide_matmul_class;
	if (operand_is_float(op->inputs))
		return choice->real;
	return operand_is_8bit(op->inputs) && op->inputs[0].scale != 0 ? choice->quantized :
									 choice->other;
}
