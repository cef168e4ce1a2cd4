// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "base/util.h"
#include "ir/pte/dataflow.h"

/*
 * A signature has a letter for each argument before the outputs: Tensor, Vector of tensors, Number
 * (or a constant tensor of one), List of integers, Reals. Lower case allows None.
 */
static const struct kernel {
	const char *name;
	enum aten_id id;
	const char *signature;
	const char *overload; /* in the edge graph, where the name does not tell */
} kernels[] = {
	{ "aten::abs.out", ATEN_ABS, "T", NULL },
	{ "aten::_adaptive_avg_pool2d.out", ATEN_ADAPTIVE_AVG_POOL, "TL", NULL },
	{ "aten::add.out", ATEN_ADD, "TTN", "Tensor" },
	{ "aten::addmm.out", ATEN_ADDMM, "TTTNN", NULL },
	{ "aten::alias_copy.out", ATEN_CLONE, "T", NULL },
	{ "aten::avg_pool2d.out", ATEN_AVG_POOL, "TLLLNNn", NULL },
	{ "aten::cat.out", ATEN_CAT, "VN", NULL },
	{ "aten::clamp.out", ATEN_CLAMP, "Tnn", NULL },
	{ "aten::clone.out", ATEN_CLONE, "Tn", NULL },
	{ "aten::constant_pad_nd.out", ATEN_PAD, "TLN", NULL },
	{ "aten::convolution.out", ATEN_CONVOLUTION, "TTtLLLNLN", NULL },
	{ "aten::div.out", ATEN_DIV, "TT", "Tensor" },
	{ "aten::gelu.out", ATEN_GELU, "T", NULL },
	{ "aten::gt.Scalar_out", ATEN_GREATER, "TN", NULL },
	{ "aten::gt.Tensor_out", ATEN_GREATER, "TN", NULL },
	{ "aten::hardtanh.out", ATEN_HARDTANH, "TNN", NULL },
	{ "aten::leaky_relu.out", ATEN_LEAKY_RELU, "TN", NULL },
	{ "aten::max_pool2d.out", ATEN_MAX_POOL, "TLLLLN", NULL },
	{ "aten::max_pool2d_with_indices.out", ATEN_MAX_POOL_WITH_INDICES, "TLLLLN", NULL },
	{ "aten::mean.out", ATEN_MEAN, "TlNn", "dim" },
	{ "aten::mm.out", ATEN_MM, "TT", NULL },
	{ "aten::mul.out", ATEN_MUL, "TT", "Tensor" },
	{ "aten::neg.out", ATEN_NEG, "T", NULL },
	{ "aten::permute_copy.out", ATEN_PERMUTE, "TL", NULL },
	{ "aten::prelu.out", ATEN_PRELU, "TT", NULL },
	{ "aten::relu.out", ATEN_RELU, "T", NULL },
	{ "aten::sigmoid.out", ATEN_SIGMOID, "T", NULL },
	{ "aten::slice_copy.Tensor_out", ATEN_SLICE, "TNnnN", NULL },
	{ "aten::_softmax.out", ATEN_SOFTMAX, "TNN", NULL },
	{ "aten::squeeze_copy.dim_out", ATEN_VIEW, "TN", NULL },
	{ "aten::squeeze_copy.dims_out", ATEN_VIEW, "TL", NULL },
	{ "aten::sub.out", ATEN_SUB, "TTN", "Tensor" },
	{ "aten::tanh.out", ATEN_TANH, "T", NULL },
	{ "aten::unsqueeze_copy.out", ATEN_VIEW, "TN", NULL },
	{ "aten::upsample_bilinear2d.vec_out", ATEN_UPSAMPLE_BILINEAR, "TlNr", NULL },
	{ "aten::upsample_nearest2d.vec_out", ATEN_UPSAMPLE_NEAREST, "Tlr", NULL },
	{ "aten::view_copy.out", ATEN_VIEW, "TL", NULL },
	{ "aten::where.self_out", ATEN_WHERE, "TTT", NULL },
	{ "dim_order_ops::_clone_dim_order.out", ATEN_CLONE_DIM_ORDER, "TNl", NULL },
	{ "dim_order_ops::_to_dim_order_copy.out", ATEN_CLONE_DIM_ORDER, "TNl", NULL },
	{ "executorch_prim::et_view.default", ATEN_VIEW, "TL", NULL },
	{ "quantized_decomposed::dequantize_per_channel.out", ATEN_DEQUANTIZE_PER_CHANNEL, "TTtN",
	  NULL },
	{ "quantized_decomposed::dequantize_per_tensor.out", ATEN_DEQUANTIZE, "TNNNN", NULL },
	{ "quantized_decomposed::dequantize_per_tensor.Tensor_out", ATEN_DEQUANTIZE, "TNNNN",
	  NULL },
	{ "quantized_decomposed::quantize_per_tensor.out", ATEN_QUANTIZE, "TNNNN", NULL },
	{ "quantized_decomposed::quantize_per_tensor.Tensor_out", ATEN_QUANTIZE, "TNNNN", NULL },
};

static float reciprocal(float x)
{
	return 1 / x;
}

static float reciprocal_root(float x)
{
	return 1 / sqrtf(x);
}

static const struct {
	const char *name;
	float (*function)(float);
} functions[] = {
	{ "aten::ceil.out", ceilf },
	{ "aten::cos.out", cosf },
	{ "aten::erf.out", erff },
	{ "aten::exp.out", expf },
	{ "aten::floor.out", floorf },
	{ "aten::log.out", logf },
	{ "aten::reciprocal.out", reciprocal },
	{ "aten::rsqrt.out", reciprocal_root },
	{ "aten::sin.out", sinf },
	{ "aten::sqrt.out", sqrtf },
};

float (*aten_function(const char *kernel))(float)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!strcmp(kernel, functions[i].name))
			return functions[i].function;
	return NULL;
}

static const struct kernel *find_kernel(const char *name)
{
	static const struct kernel function = { .id = ATEN_FUNCTION, .signature = "T" };

	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
		if (!strcmp(name, kernels[i].name))
			return &kernels[i];
	return aten_function(name) ? &function : NULL;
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
	const struct kernel *known = find_kernel(kernel);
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

static bool has_signature(const struct dataflow *flow, uint32_t index, const char *signature)
{
	const struct ir_node *node = &flow->graph->nodes[index];
	struct fb_vector args = flow->nodes[index].instruction->args;
	uint32_t tensors = 0;

	if (args.count <= strlen(signature) || !node->input_count || !node->output_count)
		return false;
	for (uint32_t i = 0; signature[i]; i++) {
		int32_t argument = fb_i32_at(args, i), tensor = flow->tensor_of_value[argument];
		struct pte_value value = pte_value(flow->method, argument);
		int letter = toupper(signature[i]);

		if (value.type == PTE_VALUE_NULL && islower(signature[i]))
			continue;
		if (letter == 'T' &&
		    (tensors == node->input_count || node->inputs[tensors++] != tensor))
			return false;
		if ((letter == 'V' && value.type != PTE_VALUE_TENSOR_LIST) ||
		    (letter == 'R' && value.type != PTE_VALUE_DOUBLE_LIST) ||
		    (letter == 'N' && !is_number(flow, value.type, tensor)))
			return false;
		if (letter == 'L' &&
		    (value.type != PTE_VALUE_INT_LIST || !is_int_list(flow->method, value.table)))
			return false;
	}
	return true;
}

/* GELU's approximation is a string, which signatures have no letter for. */
static bool is_exact_gelu(const struct dataflow *flow, uint32_t node)
{
	int32_t argument = fb_i32_at(flow->nodes[node].instruction->args, 1);
	struct pte_value value = pte_value(flow->method, argument);

	return value.type == PTE_VALUE_STRING &&
	       !strcmp(fb_string(value.table, PTE_CONTENT), "none");
}

enum aten_id aten_identify(const struct dataflow *flow, uint32_t node)
{
	const struct kernel *kernel = find_kernel(flow->graph->nodes[node].name);

	if (!kernel || !has_signature(flow, node, kernel->signature))
		return ATEN_UNKNOWN;
	if (flow->graph->nodes[node].output_count !=
	    (kernel->id == ATEN_MAX_POOL_WITH_INDICES ? 2 : 1))
		return ATEN_UNKNOWN;
	if (kernel->id == ATEN_GELU && !is_exact_gelu(flow, node))
		return ATEN_UNKNOWN;
	return kernel->id;
}
