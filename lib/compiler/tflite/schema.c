// SPDX-License-Identifier: MIT
#include "compiler/tflite/schema.h"

#include "base/util.h"

#define MODEL_EXTERNAL_BUFFERS 9
#define OPERATOR_OPTIONS_2 12
#define TENSOR_VARIANTS 9

/* The members of the two unions of builtin options that have any fields, by type. */
static const char *const options[] = {
	[1] = ".......", /* Conv2D */
	[2] = ".......", /* DepthwiseConv2D */
	[3] = ".44", /* ConcatEmbeddings */
	[4] = ".", /* LSHProjection */
	[5] = "......", /* Pool2D */
	[6] = "...", /* SVDF */
	[7] = "..", /* RNN */
	[8] = ".....1", /* FullyConnected */
	[9] = ".", /* Softmax */
	[10] = "..", /* Concatenation */
	[11] = "..", /* Add */
	[12] = ".", /* L2Norm */
	[13] = "....", /* LocalResponseNormalization */
	[14] = ".....", /* LSTM */
	[15] = "....", /* ResizeBilinear */
	[16] = ".", /* Call */
	[17] = "4", /* Reshape */
	[18] = "...", /* SkipGram */
	[19] = ".", /* SpaceToDepth */
	[20] = ".", /* EmbeddingLookupSparse */
	[21] = ".", /* Mul */
	[23] = "..", /* Gather */
	[27] = ".", /* Reducer */
	[28] = "..", /* Sub */
	[29] = ".", /* Div */
	[30] = "4", /* Squeeze */
	[31] = "...", /* SequenceRNN */
	[32] = "......", /* StridedSlice */
	[35] = ".", /* Split */
	[37] = "..", /* Cast */
	[40] = ".", /* ArgMax */
	[49] = ".....", /* TransposeConv */
	[50] = ".", /* SparseToDense */
	[55] = ".", /* Shape */
	[57] = ".", /* ArgMin */
	[58] = "....", /* FakeQuant */
	[59] = "..", /* Pack */
	[61] = ".", /* OneHot */
	[64] = "..", /* Unpack */
	[69] = "......", /* BidirectionalSequenceLSTM */
	[70] = "....", /* BidirectionalSequenceRNN */
	[71] = "......", /* UnidirectionalSequenceLSTM */
	[74] = "..", /* ResizeNearestNeighbor */
	[75] = ".", /* LeakyRelu */
	[77] = ".", /* MirrorPad */
	[79] = ".", /* SplitV */
	[80] = ".", /* Unique */
	[87] = "..", /* ReverseSequence */
	[92] = "..", /* If */
	[93] = "..", /* While */
	[94] = ".", /* DepthToSpace */
	[101] = "...", /* BatchMatMul */
	[102] = "..", /* Cumsum */
	[103] = ".", /* CallOnce */
	[106] = "........", /* Conv3D */
	[107] = "...", /* Hashtable */
	[111] = "ss", /* VarHandle */
	[114] = "..", /* Random */
	[115] = "4", /* Bucketize */
	[116] = ".", /* Gelu */
};

static const char *const options_2[] = {
	[1] = ".", /* StablehloConcatenate */
	[2] = "8", /* StablehloBroadcastInDim */
	[3] = "888", /* StablehloSlice */
	[4] = "88881..8..8..8..4", /* StablehloConvolution */
	[5] = "s.s.41", /* StablehloCustomCall */
	[6] = "8.", /* StablehloReduce */
	[7] = ".888...", /* StablehloScatter */
	[8] = "..", /* StablehloCompare */
	[9] = "8", /* StablehloDynamicSlice */
	[10] = "888", /* StablehloPad */
	[11] = ".", /* StablehloIota */
	[12] = "88884", /* StablehloDotGeneral */
	[13] = "88888.", /* StablehloReduceWindow */
	[14] = "...", /* StablehloSort */
	[15] = "..", /* StablehloWhile */
	[16] = "888.8.", /* StablehloGather */
	[17] = "8", /* StablehloTranspose */
	[19] = ".", /* StablehloRngBitGenerator */
	[20] = ".", /* ReduceWindow */
	[21] = "s.1..", /* StableHLOComposite */
	[23] = "4", /* StablehloCase */
};

static const char *const quantization_details[] = { [1] = "1", [2] = "...4", [3] = "...4" };
static const char *const sparse_indices[] = { [1] = "4", [2] = "2", [3] = "1" };

static struct table_layout member(const char *const *members, size_t count, uint8_t type)
{
	return (struct table_layout){ type < count && members[type] ? members[type] : "", NULL };
}

static struct table_layout operator_child(unsigned int id, uint8_t type)
{
	if (id == OPERATOR_OPTIONS_2)
		return member(options_2, ARRAY_SIZE(options_2), type);
	return member(options, ARRAY_SIZE(options), type);
}

static struct table_layout quantization_child(unsigned int id, uint8_t type)
{
	return member(quantization_details, ARRAY_SIZE(quantization_details), type);
}

static struct table_layout dimension_child(unsigned int id, uint8_t type)
{
	return member(sparse_indices, ARRAY_SIZE(sparse_indices), type);
}

static struct table_layout sparsity_child(unsigned int id, uint8_t type)
{
	return (struct table_layout){ "...u.u", dimension_child };
}

static struct table_layout tensor_child(unsigned int id, uint8_t type)
{
	if (id == TENSOR_VARIANTS)
		return (struct table_layout){ "4..", NULL };
	if (id == TFLITE_TENSOR_SPARSITY)
		return (struct table_layout){ "44T", sparsity_child };
	return (struct table_layout){ "4448.u.", quantization_child };
}

static struct table_layout model_child(unsigned int id, uint8_t type)
{
	return (struct table_layout){ id == MODEL_EXTERNAL_BUFFERS ? "....s" : "s", NULL };
}

const struct table_layout tflite_model_layout = { ".-------TT", model_child };
const struct table_layout tflite_opcode_layout = { ".s..", NULL };
const struct table_layout tflite_subgraph_layout = { "----s.", NULL };
const struct table_layout tflite_tensor_layout = { "4.-st.t4.T.", tensor_child };
const struct table_layout tflite_operator_layout = { "---.u1.1---.u.", operator_child };
const struct table_layout tflite_signature_layout = { "--ss.", NULL };
const struct table_layout tflite_named_index_layout = { "s-", NULL };
