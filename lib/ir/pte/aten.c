// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "base/util.h"
#include "ir/pte/dataflow.h"

static const struct aten_kernel kernels[] = {
	{ "aten::abs.out", ATEN_ABS, "T", FORMULA_ABS, NULL },
	{ "aten::acos.out", ATEN_POINTWISE, "T", FORMULA_ACOS, NULL },
	{ "aten::acosh.out", ATEN_POINTWISE, "T", FORMULA_ACOSH, NULL },
	{ "aten::_adaptive_avg_pool2d.out", ATEN_ADAPTIVE_AVG_POOL, "TL", FORMULA_NONE, NULL },
	{ "aten::add.out", ATEN_ADD, "TTN", FORMULA_ADD, "Tensor" },
	{ "aten::add.Scalar_out", ATEN_POINTWISE, "TNN", FORMULA_ADD, NULL },
	{ "aten::addmm.out", ATEN_ADDMM, "TTTNN", FORMULA_NONE, NULL },
	{ "aten::alias_copy.out", ATEN_CLONE, "T", FORMULA_IDENTITY, NULL },
	{ "aten::amax.out", ATEN_AMAX, "TLN", FORMULA_NONE, NULL },
	{ "aten::amin.out", ATEN_AMIN, "TLN", FORMULA_NONE, NULL },
	{ "aten::arange.start_out", ATEN_POINTWISE, "NNN", FORMULA_RANGE, "start_step" },
	{ "aten::argmax.out", ATEN_ARGMAX, "TnN", FORMULA_NONE, NULL },
	{ "aten::argmin.out", ATEN_ARGMIN, "TnN", FORMULA_NONE, NULL },
	{ "aten::asin.out", ATEN_POINTWISE, "T", FORMULA_ASIN, NULL },
	{ "aten::asinh.out", ATEN_POINTWISE, "T", FORMULA_ASINH, NULL },
	{ "aten::atan.out", ATEN_POINTWISE, "T", FORMULA_ATAN, NULL },
	{ "aten::atanh.out", ATEN_POINTWISE, "T", FORMULA_ATANH, NULL },
	{ "aten::avg_pool2d.out", ATEN_AVG_POOL, "TLLLNNn", FORMULA_NONE, NULL },
	{ "aten::bmm.out", ATEN_BMM, "TT", FORMULA_NONE, NULL },
	{ "aten::cat.out", ATEN_CAT, "VN", FORMULA_NONE, NULL },
	{ "aten::ceil.out", ATEN_POINTWISE, "T", FORMULA_CEIL, NULL },
	{ "aten::clamp.out", ATEN_CLAMP, "Tnn", FORMULA_CLAMP, NULL },
	{ "aten::clamp.Tensor_out", ATEN_POINTWISE, "Ttt", FORMULA_CLAMP, NULL },
	{ "aten::clone.out", ATEN_CLONE, "Tn", FORMULA_IDENTITY, NULL },
	{ "aten::constant_pad_nd.out", ATEN_PAD, "TLN", FORMULA_NONE, NULL },
	{ "aten::convolution.out", ATEN_CONVOLUTION, "TTtLLLNLN", FORMULA_NONE, NULL },
	{ "aten::cos.out", ATEN_POINTWISE, "T", FORMULA_COS, NULL },
	{ "aten::cosh.out", ATEN_POINTWISE, "T", FORMULA_COSH, NULL },
	{ "aten::cumsum.out", ATEN_CUMSUM, "TNn", FORMULA_NONE, NULL },
	{ "aten::div.out", ATEN_POINTWISE, "TT", FORMULA_DIV, "Tensor" },
	{ "aten::div.Scalar_out", ATEN_POINTWISE, "TN", FORMULA_DIV, NULL },
	{ "aten::elu.out", ATEN_POINTWISE, "TNNN", FORMULA_ELU, NULL },
	{ "aten::embedding.out", ATEN_EMBEDDING, "TT", FORMULA_NONE, NULL },
	{ "aten::eq.Scalar_out", ATEN_POINTWISE, "TN", FORMULA_EQ, NULL },
	{ "aten::eq.Tensor_out", ATEN_POINTWISE, "TT", FORMULA_EQ, NULL },
	{ "aten::erf.out", ATEN_POINTWISE, "T", FORMULA_ERF, NULL },
	{ "aten::exp.out", ATEN_EXP, "T", FORMULA_EXP, NULL },
	{ "aten::expand_copy.out", ATEN_EXPAND, "TL", FORMULA_NONE, NULL },
	{ "aten::expm1.out", ATEN_POINTWISE, "T", FORMULA_EXPM1, NULL },
	{ "aten::flip.out", ATEN_FLIP, "TL", FORMULA_NONE, NULL },
	{ "aten::floor.out", ATEN_POINTWISE, "T", FORMULA_FLOOR, NULL },
	{ "aten::fmod.Scalar_out", ATEN_POINTWISE, "TN", FORMULA_FMOD, NULL },
	{ "aten::fmod.Tensor_out", ATEN_POINTWISE, "TT", FORMULA_FMOD, NULL },
	{ "aten::full.out", ATEN_POINTWISE, "LN", FORMULA_SECOND, NULL },
	{ "aten::full_like.out", ATEN_POINTWISE, "TN", FORMULA_SECOND, NULL },
	{ "aten::ge.Scalar_out", ATEN_POINTWISE, "TN", FORMULA_GE, NULL },
	{ "aten::ge.Tensor_out", ATEN_POINTWISE, "TT", FORMULA_GE, NULL },
	{ "aten::gelu.out", ATEN_POINTWISE, "TS", FORMULA_GELU, NULL },
	{ "aten::gt.Scalar_out", ATEN_POINTWISE, "TN", FORMULA_GT, NULL },
	{ "aten::gt.Tensor_out", ATEN_POINTWISE, "TT", FORMULA_GT, NULL },
	{ "aten::hardswish.out", ATEN_HARDSWISH, "T", FORMULA_HARDSWISH, NULL },
	{ "aten::hardtanh.out", ATEN_HARDTANH, "TNN", FORMULA_CLAMP, NULL },
	{ "aten::index.Tensor_out", ATEN_INDEX, "TV", FORMULA_NONE, NULL },
	{ "aten::index_select.out", ATEN_INDEX_SELECT, "TNT", FORMULA_NONE, NULL },
	{ "aten::le.Scalar_out", ATEN_POINTWISE, "TN", FORMULA_LE, NULL },
	{ "aten::le.Tensor_out", ATEN_POINTWISE, "TT", FORMULA_LE, NULL },
	{ "aten::leaky_relu.out", ATEN_LEAKY_RELU, "TN", FORMULA_LEAKY_RELU, NULL },
	{ "aten::log.out", ATEN_LOG, "T", FORMULA_LOG, NULL },
	{ "aten::log10.out", ATEN_POINTWISE, "T", FORMULA_LOG10, NULL },
	{ "aten::log1p.out", ATEN_POINTWISE, "T", FORMULA_LOG1P, NULL },
	{ "aten::log2.out", ATEN_POINTWISE, "T", FORMULA_LOG2, NULL },
	{ "aten::_log_softmax.out", ATEN_LOG_SOFTMAX, "TNN", FORMULA_NONE, NULL },
	{ "aten::logical_and.out", ATEN_POINTWISE, "TT", FORMULA_AND, NULL },
	{ "aten::logical_not.out", ATEN_POINTWISE, "T", FORMULA_NOT, NULL },
	{ "aten::logical_or.out", ATEN_POINTWISE, "TT", FORMULA_OR, NULL },
	{ "aten::lt.Scalar_out", ATEN_POINTWISE, "TN", FORMULA_LT, NULL },
	{ "aten::lt.Tensor_out", ATEN_POINTWISE, "TT", FORMULA_LT, NULL },
	{ "aten::max.unary_out", ATEN_AMAX, "T", FORMULA_NONE, "default" },
	{ "aten::max_pool2d.out", ATEN_MAX_POOL, "TLLLLN", FORMULA_NONE, NULL },
	{ "aten::max_pool2d_with_indices.out", ATEN_MAX_POOL_WITH_INDICES, "TLLLLN", FORMULA_NONE,
	  NULL },
	{ "aten::maximum.out", ATEN_MAXIMUM, "TT", FORMULA_MAXIMUM, NULL },
	{ "aten::mean.dtype_out", ATEN_MEAN, "Tn", FORMULA_NONE, "default" },
	{ "aten::mean.out", ATEN_MEAN, "TlNn", FORMULA_NONE, "dim" },
	{ "aten::min.unary_out", ATEN_AMIN, "T", FORMULA_NONE, "default" },
	{ "aten::minimum.out", ATEN_MINIMUM, "TT", FORMULA_MINIMUM, NULL },
	{ "aten::mm.out", ATEN_MM, "TT", FORMULA_NONE, NULL },
	{ "aten::mul.out", ATEN_MUL, "TT", FORMULA_MUL, "Tensor" },
	{ "aten::mul.Scalar_out", ATEN_POINTWISE, "TN", FORMULA_MUL, NULL },
	{ "aten::_native_batch_norm_legit_no_training.out", ATEN_BATCH_NORM, "TttTTNN",
	  FORMULA_BATCH_NORM, NULL },
	{ "aten::native_layer_norm.out", ATEN_LAYER_NORM, "TLttN", FORMULA_NONE, NULL },
	{ "aten::ne.Scalar_out", ATEN_POINTWISE, "TN", FORMULA_NE, NULL },
	{ "aten::ne.Tensor_out", ATEN_POINTWISE, "TT", FORMULA_NE, NULL },
	{ "aten::neg.out", ATEN_NEG, "T", FORMULA_NEG, NULL },
	{ "aten::pad.out", ATEN_REFLECTION_PAD, "TLS", FORMULA_NONE, NULL },
	{ "aten::permute_copy.out", ATEN_PERMUTE, "TL", FORMULA_NONE, NULL },
	{ "aten::pow.Scalar_out", ATEN_POINTWISE, "NT", FORMULA_POW, NULL },
	{ "aten::pow.Tensor_Scalar_out", ATEN_POINTWISE, "TN", FORMULA_POW, NULL },
	{ "aten::pow.Tensor_Tensor_out", ATEN_POINTWISE, "TT", FORMULA_POW, NULL },
	{ "aten::prelu.out", ATEN_PRELU, "TT", FORMULA_NONE, NULL },
	{ "aten::reciprocal.out", ATEN_POINTWISE, "T", FORMULA_RECIPROCAL, NULL },
	{ "aten::reflection_pad1d.out", ATEN_REFLECTION_PAD, "TL", FORMULA_NONE, NULL },
	{ "aten::reflection_pad2d.out", ATEN_REFLECTION_PAD, "TL", FORMULA_NONE, NULL },
	{ "aten::relu.out", ATEN_RELU, "T", FORMULA_RELU, NULL },
	{ "aten::repeat.out", ATEN_REPEAT, "TL", FORMULA_NONE, NULL },
	{ "aten::round.out", ATEN_POINTWISE, "T", FORMULA_ROUND, NULL },
	{ "aten::rsqrt.out", ATEN_RSQRT, "T", FORMULA_RSQRT, NULL },
	{ "aten::rsub.Scalar_out", ATEN_POINTWISE, "TNN", FORMULA_RSUB, NULL },
	{ "aten::scalar_tensor.out", ATEN_POINTWISE, "N", FORMULA_IDENTITY, NULL },
	{ "aten::select_copy.int_out", ATEN_SELECT, "TNN", FORMULA_NONE, NULL },
	{ "aten::sigmoid.out", ATEN_SIGMOID, "T", FORMULA_SIGMOID, NULL },
	{ "aten::sign.out", ATEN_POINTWISE, "T", FORMULA_SIGN, NULL },
	{ "aten::sin.out", ATEN_POINTWISE, "T", FORMULA_SIN, NULL },
	{ "aten::sinh.out", ATEN_POINTWISE, "T", FORMULA_SINH, NULL },
	{ "aten::slice_copy.Tensor_out", ATEN_SLICE, "TNnnN", FORMULA_NONE, NULL },
	{ "aten::_softmax.out", ATEN_SOFTMAX, "TNN", FORMULA_NONE, NULL },
	{ "aten::split_copy.Tensor_out", ATEN_SPLIT, "TNN", FORMULA_NONE, NULL },
	{ "aten::split_with_sizes_copy.out", ATEN_SPLIT, "TLN", FORMULA_NONE, NULL },
	{ "aten::sqrt.out", ATEN_POINTWISE, "T", FORMULA_SQRT, NULL },
	{ "aten::squeeze_copy.dim_out", ATEN_VIEW, "TN", FORMULA_NONE, NULL },
	{ "aten::squeeze_copy.dims_out", ATEN_VIEW, "TL", FORMULA_NONE, NULL },
	{ "aten::sub.out", ATEN_SUB, "TTN", FORMULA_SUB, "Tensor" },
	{ "aten::sub.Scalar_out", ATEN_POINTWISE, "TNN", FORMULA_SUB, NULL },
	{ "aten::sum.IntList_out", ATEN_SUM, "TlNn", FORMULA_NONE, "dim_IntList" },
	{ "aten::tan.out", ATEN_POINTWISE, "T", FORMULA_TAN, NULL },
	{ "aten::tanh.out", ATEN_TANH, "T", FORMULA_TANH, NULL },
	{ "aten::_to_copy.out", ATEN_CLONE, "TNn", FORMULA_IDENTITY, NULL },
	{ "aten::trunc.out", ATEN_POINTWISE, "T", FORMULA_TRUNC, NULL },
	{ "aten::unsqueeze_copy.out", ATEN_VIEW, "TN", FORMULA_NONE, NULL },
	{ "aten::upsample_bilinear2d.vec_out", ATEN_UPSAMPLE_BILINEAR, "TlNr", FORMULA_NONE, NULL },
	{ "aten::upsample_nearest2d.vec_out", ATEN_UPSAMPLE_NEAREST, "Tlr", FORMULA_NONE, NULL },
	{ "aten::view_copy.out", ATEN_VIEW, "TL", FORMULA_NONE, NULL },
	{ "aten::where.self_out", ATEN_WHERE, "TTT", FORMULA_WHERE, NULL },
	{ "dim_order_ops::_clone_dim_order.out", ATEN_CLONE_DIM_ORDER, "TNl", FORMULA_IDENTITY,
	  NULL },
	{ "dim_order_ops::_to_dim_order_copy.out", ATEN_CLONE_DIM_ORDER, "TNl", FORMULA_IDENTITY,
	  NULL },
	{ "executorch_prim::et_view.default", ATEN_VIEW, "TL", FORMULA_NONE, NULL },
	{ "quantized_decomposed::dequantize_per_channel.out", ATEN_DEQUANTIZE_PER_CHANNEL, "TTtN",
	  FORMULA_DEQUANTIZE, NULL },
	{ "quantized_decomposed::dequantize_per_tensor.out", ATEN_DEQUANTIZE, "TNNNN",
	  FORMULA_DEQUANTIZE, NULL },
	{ "quantized_decomposed::dequantize_per_tensor.Tensor_out", ATEN_DEQUANTIZE, "TNNNN",
	  FORMULA_DEQUANTIZE, NULL },
	{ "quantized_decomposed::quantize_per_tensor.out", ATEN_QUANTIZE, "TNNNN", FORMULA_QUANTIZE,
	  NULL },
	{ "quantized_decomposed::quantize_per_tensor.Tensor_out", ATEN_QUANTIZE, "TNNNN",
	  FORMULA_QUANTIZE, NULL },
};

/* What a node turns out to be once its arguments are known. */
static const struct aten_kernel unknown = { .id = ATEN_UNKNOWN };
static const struct aten_kernel cast = { NULL, ATEN_POINTWISE, "T", FORMULA_IDENTITY, NULL };
static const struct aten_kernel gelu_tanh = { NULL, ATEN_POINTWISE, "T", FORMULA_GELU_TANH, NULL };
static const struct aten_kernel view = { NULL, ATEN_VIEW, "T", FORMULA_NONE, NULL };

const struct aten_kernel *aten_kernel_at(size_t index)
{
	return index < ARRAY_SIZE(kernels) ? &kernels[index] : NULL;
}

static const struct aten_kernel *find_kernel(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
		if (!strcmp(name, kernels[i].name))
			return &kernels[i];
	return NULL;
}

bool aten_is_standard(const char *kernel)
{
	size_t length = strcspn(kernel, ":") + 1;

	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
		if (!strncmp(kernel, kernels[i].name, length))
			return true;
	return false;
}

void aten_label(const char *kernel, char *label, size_t size)
{
	const struct aten_kernel *known = find_kernel(kernel);
	const char *dot = strrchr(kernel, '.');
	const char *overload = dot ? dot + 1 : "";
	size_t length, kept = 0;

	if (known && known->overload)
		overload = known->overload;
	length = strlen(overload);
	if (length >= 4 && !strcmp(overload + length - 4, "_out"))
		length -= 4;
	if (!length || !strcmp(overload, "out")) {
		overload = "default";
		length = strlen(overload);
	}
	snprintf(label, size, "%.*s_%.*s", (int)(dot ? (size_t)(dot - kernel) : strlen(kernel)),
		 kernel, (int)length, overload);

	for (const char *c = label; *c; c++) {
		if (c[0] == ':' && c[1] == ':')
			continue;
		label[kept++] = (char)(*c == ':' ? '_' : tolower((unsigned char)*c));
	}
	label[kept] = '\0';
}

const char *aten_number_label(struct ir_graph *owner, const char *label, uint32_t earlier)
{
	return earlier ? ir_printf(owner, "%s_%u", label, earlier) : label;
}

static bool is_int_list(const struct pte_method *method, struct fb_table list)
{
	struct fb_vector items = fb_vector(list, PTE_CONTENT, sizeof(int64_t));

	if (items.count > ATEN_MAX_LIST)
		return false;
	for (uint32_t i = 0; i < items.count; i++)
		if (pte_value(method, (size_t)fb_i64_at(items, i)).type != PTE_VALUE_INT)
			return false;
	return true;
}

static bool is_number(const struct dataflow *flow, enum pte_value_type type, int32_t tensor)
{
	if (tensor != IR_NONE) {
		const struct ir_tensor *constant = &flow->graph->tensors[tensor];

		return constant->data && ir_tensor_elements(constant) == 1 &&
		       !isnan(constant_element(constant, 0));
	}
	return type == PTE_VALUE_INT || type == PTE_VALUE_BOOL || type == PTE_VALUE_DOUBLE;
}

static bool has_signature(const struct dataflow *flow, uint32_t index,
			  const struct aten_kernel *kernel)
{
	const char *signature = kernel->signature;
	/* The sizes of a split may be many, and its outputs tell them. */
	bool reads_lists = kernel->id != ATEN_SPLIT;
	const struct ir_node *node = &flow->graph->nodes[index];
	struct fb_vector args = flow->nodes[index].instruction->args;
	bool after_list = false;
	uint32_t tensors = 0;

	if (args.count <= strlen(signature) || !node->output_count ||
	    (signature[0] == 'V' && !node->input_count))
		return false;
	for (uint32_t i = 0; signature[i]; i++) {
		int32_t argument = fb_i32_at(args, i), tensor = flow->tensor_of_value[argument];
		struct pte_value value = pte_value(flow->method, argument);
		int letter = toupper(signature[i]);

		if (value.type == PTE_VALUE_NULL && islower(signature[i]))
			continue;
		if ((letter == 'T' || (letter == 'N' && tensor != IR_NONE && !after_list)) &&
		    (tensors == node->input_count || node->inputs[tensors++] != tensor))
			return false;
		after_list |= letter == 'V';
		if ((letter == 'V' && value.type != PTE_VALUE_TENSOR_LIST &&
		     (!i || value.type != PTE_VALUE_OPTIONAL_TENSOR_LIST)) ||
		    (letter == 'S' && value.type != PTE_VALUE_STRING) ||
		    (letter == 'R' && value.type != PTE_VALUE_DOUBLE_LIST) ||
		    (letter == 'N' && !is_number(flow, value.type, tensor)))
			return false;
		if (letter == 'L' && (value.type != PTE_VALUE_INT_LIST ||
				      (reads_lists && !is_int_list(flow->method, value.table))))
			return false;
	}
	return true;
}

static bool has_text(const struct dataflow *flow, uint32_t node, uint32_t argument,
		     const char *text)
{
	int32_t value = fb_i32_at(flow->nodes[node].instruction->args, argument);

	return !strcmp(fb_string(pte_value(flow->method, value).table, PTE_CONTENT), text);
}

static bool has_outputs_of(const struct ir_node *node, enum aten_id id)
{
	if (id == ATEN_BATCH_NORM || id == ATEN_LAYER_NORM)
		return node->output_count == 3;
	return id == ATEN_SPLIT || node->output_count == (id == ATEN_MAX_POOL_WITH_INDICES ? 2 : 1);
}

const struct aten_kernel *aten_identify(const struct dataflow *flow, uint32_t node)
{
	const struct aten_kernel *kernel = find_kernel(flow->graph->nodes[node].name);

	if (!flow->nodes[node].instruction)
		return &view;
	if (flow->nodes[node].instruction->type != PTE_KERNEL_CALL || !kernel ||
	    !has_signature(flow, node, kernel) ||
	    !has_outputs_of(&flow->graph->nodes[node], kernel->id))
		return &unknown;
	if (kernel->formula == FORMULA_GELU && !has_text(flow, node, 1, "none"))
		return has_text(flow, node, 1, "tanh") ? &gelu_tanh : &unknown;
	if (!strcmp(kernel->signature, "TLS") && !has_text(flow, node, 2, "reflect"))
		return &unknown;
	if ((kernel->id == ATEN_CLONE || kernel->id == ATEN_CLONE_DIM_ORDER) &&
	    flow_input(flow, node, 0)->type != flow_output(flow, node)->type)
		return &cast;
	if (kernel->id == ATEN_EXPAND &&
	    ir_tensor_elements(flow_input(flow, node, 0)) ==
		    ir_tensor_elements(flow_output(flow, node)) &&
	    !flow_input(flow, node, 0)->channels_last && !flow_output(flow, node)->channels_last)
		return &view;
	return kernel;
}
