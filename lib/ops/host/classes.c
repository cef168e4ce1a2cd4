// SPDX-License-Identifier: MIT
/* Which class takes which operator. */
#include "ops/host/classes.h"

#include "ops/operand.h"

/* By the type of the first input. A missing entry falls to the first, whose check names the cause. */
static const struct choice {
	const struct op_class *quantized; /* 8 bits, with a scale */
	const struct op_class *real; /* float32 */
	const struct op_class *integer; /* the rest */
} choices[OP_KIND_COUNT] = {
	[OP_CONV_2D] = { .quantized = &conv_class },
	[OP_DEPTHWISE_CONV_2D] = { .quantized = &conv_class },
	[OP_TRANSPOSE_CONV] = { .quantized = &conv_class },
	[OP_FULLY_CONNECTED] = { .quantized = &conv_class },
	[OP_BATCH_MATMUL] = { .quantized = &matmul_class },
	[OP_AVERAGE_POOL_2D] = { .quantized = &pool_class },
	[OP_MAX_POOL_2D] = { .quantized = &pool_class },
	[OP_MEAN] = { .quantized = &reduce_class },
	[OP_SUM] = { .quantized = &reduce_class },
	[OP_REDUCE_MAX] = { .quantized = &reduce_class },
	[OP_REDUCE_MIN] = { .quantized = &reduce_class },
	[OP_SOFTMAX] = { .quantized = &softmax_class },
	[OP_ADD] = { .quantized = &binary_class },
	[OP_SUB] = { .quantized = &binary_class },
	[OP_MUL] = { .quantized = &binary_class },
	[OP_MAXIMUM] = { .quantized = &binary_class },
	[OP_MINIMUM] = { .quantized = &binary_class },
	[OP_PRELU] = { .quantized = &binary_class },
	[OP_SQUARED_DIFFERENCE] = { .quantized = &binary_class },
	[OP_ABS] = { .quantized = &unary_class },
	[OP_EXP] = { .quantized = &unary_class },
	[OP_GELU] = { .quantized = &unary_class },
	[OP_HARD_SWISH] = { .quantized = &unary_class },
	[OP_LEAKY_RELU] = { .quantized = &unary_class },
	[OP_LOG] = { .quantized = &unary_class },
	[OP_LOGISTIC] = { .quantized = &unary_class },
	[OP_RELU] = { .quantized = &unary_class },
	[OP_RELU6] = { .quantized = &unary_class },
	[OP_RELU_0_TO_1] = { .quantized = &unary_class },
	[OP_RELU_N1_TO_1] = { .quantized = &unary_class },
	[OP_RSQRT] = { .quantized = &unary_class },
	[OP_TANH] = { .quantized = &unary_class },
	[OP_QUANTIZE] = { .quantized = &quantize_class },
	[OP_DEQUANTIZE] = { .quantized = &dequantize_class },
	[OP_TABLE] = { .quantized = &table_class },
	[OP_RESHAPE] = { .quantized = &reshape_class },
	[OP_TRANSPOSE] = { .quantized = &transpose_class },
	[OP_SLICE] = { .quantized = &slice_class },
	[OP_CONCATENATION] = { .quantized = &join_class },
	[OP_PACK] = { .quantized = &join_class },
	[OP_SPLIT] = { .quantized = &split_class },
	[OP_UNPACK] = { .quantized = &split_class },
	[OP_PAD] = { .quantized = &pad_class },
	[OP_MIRROR_PAD] = { .quantized = &mirror_pad_class },
	[OP_DEPTH_TO_SPACE] = { .quantized = &depth_class },
	[OP_SPACE_TO_DEPTH] = { .quantized = &depth_class },
	[OP_RESIZE_BILINEAR] = { .quantized = &resize_bilinear_class },
	[OP_RESIZE_NEAREST_NEIGHBOR] = { .quantized = &resize_nearest_class },
};

const struct op_class *op_class_of(const struct op *op)
{
	const struct op_class *class = NULL;
	const struct choice *choice;

	if (op->kind == OP_FOREIGN)
		return op->parameters.foreign.class;
	if (!op_kind_name(op->kind))
		return NULL;

	choice = &choices[op->kind];
	if (op->input_count && operand_is_float(op->inputs))
		class = choice->real;
	else if (op->input_count && (!operand_is_8bit(op->inputs) || op->inputs[0].scale == 0))
		class = choice->integer;
	return class ? class : choice->quantized;
}
