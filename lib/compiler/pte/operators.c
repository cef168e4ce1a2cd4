// SPDX-License-Identifier: MIT
/* The constraints for NXP's targets are those of ExecuTorch 1.6.0. */
#include <math.h>

#include "base/util.h"
#include "compiler/pte/pte.h"
#include "compiler/pte/lowering.h"
#include "compiler/pte/operators.h"

#define MAX_RANK 6
#define NXP_MAX_WINDOW 4096

#define DEFINE_CONSTRAINT(name, only_nxp, text)                                      \
	static bool name##_holds(struct site site);                                  \
	static const struct aten_constraint name = { text, name##_holds, only_nxp }; \
	static bool name##_holds(struct site site)
#define CONSTRAINT(name, text) DEFINE_CONSTRAINT(name, false, text)
#define NXP_CONSTRAINT(name, text) DEFINE_CONSTRAINT(name, true, text)

static bool has_usable_shape(const struct ir_tensor *tensor)
{
	return tensor->rank <= MAX_RANK && ir_tensor_elements(tensor);
}

CONSTRAINT(usable_shapes, "Tensors must have at most 6 dimensions, and must not be empty.")
{
	for (uint32_t i = 0; i < site.operand_count; i++)
		if (!has_usable_shape(site_input(site, i)))
			return false;
	return has_usable_shape(site_output(site));
}

CONSTRAINT(stateless, "It must not touch a mutable buffer or a number that changes at run time.")
{
	return !site.call.flow->graph->nodes[site.call.node].has_side_effects;
}

CONSTRAINT(float32, "The operator between the dequantize and the quantize must work in float32.")
{
	if (aten_has(site.id, ATEN_MOVES) && is_static(site.call.flow, site.operands[0]))
		return true;
	return site.id == ATEN_QUANTIZE || site.cluster->in_bytes ||
	       site_output(site)->type == NEUTRON_TYPE_FLOAT32;
}

/* Whether @holds for each 8-bit tensor that a site reads from outside its cluster, or hands on. */
static bool all_activations(struct site site, bool (*holds)(struct site site, int32_t tensor))
{
	for (uint32_t i = 0; i < site.operand_count; i++)
		if (site_source(site, i) != IR_NONE && !holds(site, site_source(site, i)))
			return false;
	return (site.id != ATEN_QUANTIZE && !site.cluster->in_bytes) ||
	       holds(site, site_result(site));
}

static bool has_one_scale(struct site site, int32_t tensor)
{
	struct affine affine;

	if (site.cluster->in_bytes)
		return site.call.flow->graph->tensors[tensor].type == site_output(site)->type;
	return site.id != ATEN_DEQUANTIZE_PER_CHANNEL && call_affine(site.call, &affine);
}

static bool is_int8(struct site site, int32_t tensor)
{
	return site.call.flow->graph->tensors[tensor].type == NEUTRON_TYPE_INT8;
}

static bool has_usual_order(struct site site, int32_t tensor)
{
	return site.call.flow->tensors[tensor].order != DIM_ORDER_OTHER;
}

static bool keeps_meaning(struct site site, int32_t tensor)
{
	struct affine own =
		site.cluster->in_bytes ? site_wanted(site) : call_signed_affine(site.call);

	return isnormal(own.scale) && own.scale > 0 && own.zero_point >= INT8_MIN &&
	       own.zero_point <= INT8_MAX && affine_equal(own, site.analysis->meanings[tensor]);
}

CONSTRAINT(activation_type, "Activations must be int8 or uint8, with one scale and zero point.")
{
	return all_activations(site, has_one_scale);
}

NXP_CONSTRAINT(signed_activations, "Activations must be int8.")
{
	return all_activations(site, is_int8);
}

CONSTRAINT(activation_order, "Activations must be contiguous or channels-last.")
{
	return all_activations(site, has_usual_order);
}

CONSTRAINT(one_meaning, "An activation must be dequantised as it was quantised.")
{
	return all_activations(site, keeps_meaning);
}

/* For every node of a cluster, before its own. */
static const struct aten_constraint *const common_constraints[] = {
	&usable_shapes,	     &stateless,	&float32,     &activation_type,
	&signed_activations, &activation_order, &one_meaning, NULL,
};

CONSTRAINT(unit_alpha, "alpha must be 1.")
{
	return call_number(site.call, 2, 1) == 1;
}

NXP_CONSTRAINT(one_full_input, "One input must have as many elements as the output.")
{
	size_t elements = ir_tensor_elements(site_output(site));

	return ir_tensor_elements(site_input(site, 0)) == elements ||
	       ir_tensor_elements(site_input(site, 1)) == elements;
}

NXP_CONSTRAINT(shared_scale, "Inputs and output must have the same scale and zero point.")
{
	const struct dataflow *flow = site.call.flow;
	const struct flow_tensor *result = &flow->tensors[site_result(site)];

	if (site.cluster->in_bytes || is_static(flow, site_result(site)))
		return true;
	if (flow->nodes[result->users[0]].id != ATEN_QUANTIZE)
		return site.operand_count == 1;
	for (uint32_t i = 0; i < site.operand_count; i++) {
		struct call source = { flow, flow->tensors[site.operands[i]].producer };

		if (flow_producer_id(flow, site.operands[i]) != ATEN_DEQUANTIZE)
			return site.operand_count == 1;
		if (!affine_equal(call_signed_affine(source),
				  call_signed_affine((struct call){ flow, result->users[0] })))
			return false;
	}
	return true;
}

CONSTRAINT(unit_factors, "alpha and beta must be 1.")
{
	return call_number(site.call, 3, 1) == 1 && call_number(site.call, 4, 1) == 1;
}

CONSTRAINT(constant_weights, "The weights and any bias must be constant.")
{
	uint32_t activation = site.id == ATEN_ADDMM;

	for (uint32_t i = 0; i < site.operand_count; i++)
		if (i != activation && !is_static(site.call.flow, site.operands[i]))
			return false;
	return true;
}

static const struct aten_constraint constant_matrix = { "The second matrix must be constant.",
							constant_weights_holds, true };

NXP_CONSTRAINT(symmetric_inputs, "Both inputs must have the zero point 0.")
{
	for (uint32_t i = 0; i < site.operand_count; i++) {
		int32_t dequantize = find_dequantize(site.call.flow, site.operands[i]);

		if (dequantize == IR_NONE ||
		    call_signed_affine((struct call){ site.call.flow, dequantize }).zero_point)
			return false;
	}
	return true;
}

NXP_CONSTRAINT(virt_only, "Only virt has this operator.")
{
	return false;
}

CONSTRAINT(row_bias, "The bias must be one row.")
{
	const struct ir_tensor *bias = site_input(site, 0);

	return bias->rank < 2 || bias->shape[0] == 1;
}

static struct aten_window window_of(struct site site)
{
	struct aten_window window;

	call_window(site.call, &window);
	return window;
}

static bool has_window(struct site site)
{
	struct aten_window window;

	return call_window(site.call, &window);
}

static const struct aten_constraint convolution_rank = { "It must be 1-D or 2-D.", has_window,
							 false };
static const struct aten_constraint pool_rank = { "The input must have 4 dimensions.", has_window,
						  false };
static const struct aten_constraint even_windows = {
	"The input must have 4 dimensions, with a height and width that are multiples of the output's.",
	has_window, false
};

static int32_t larger(const int32_t pair[2])
{
	return MAX(pair[0], pair[1]);
}

CONSTRAINT(plain_transposed, "A transposed convolution must have one group and no dilation.")
{
	return !call_int(site.call, CONVOLUTION_TRANSPOSED, 0) ||
	       (call_int(site.call, CONVOLUTION_GROUPS, 1) == 1 &&
		larger(window_of(site).dilation) == 1);
}

NXP_CONSTRAINT(small_window, "Kernel sizes, strides and dilations must be at most 4096.")
{
	struct aten_window window = window_of(site);

	return MAX(MAX(larger(window.size), larger(window.stride)), larger(window.dilation)) <=
	       NXP_MAX_WINDOW;
}

NXP_CONSTRAINT(
	small_sums,
	"The kernel's area times the input channels, rounded up to num_macs, must be at most 65535.")
{
	struct aten_window window = window_of(site);
	int64_t macs = site.analysis->target->num_macs;
	int64_t channels = (site_input(site, 0)->shape[1] + macs - 1) / macs * macs;

	return channels * window.size[0] * window.size[1] <= UINT16_MAX;
}

NXP_CONSTRAINT(
	dense_transposed,
	"A transposed convolution needs strides of at most 2 and the kernel's size, and less padding than that size.")
{
	struct aten_window window = window_of(site);

	for (int i = 0; i < 2 && call_int(site.call, CONVOLUTION_TRANSPOSED, 0); i++)
		if (window.stride[i] > MIN(window.size[i], 2) ||
		    window.padding[i] >= window.size[i])
			return false;
	return true;
}

NXP_CONSTRAINT(floor_mode, "ceil_mode must be False.")
{
	return !window_of(site).ceil_mode;
}

NXP_CONSTRAINT(plain_average, "Padding must be counted, and divisor_override must be None.")
{
	return !call_has(site.call, AVG_POOL_DIVISOR) &&
	       (call_int(site.call, AVG_POOL_COUNT_INCLUDE_PAD, 1) ||
		!larger(window_of(site).padding));
}

CONSTRAINT(no_dilation, "The dilation must be 1.")
{
	return larger(window_of(site).dilation) == 1;
}

CONSTRAINT(unused_indices, "The indices must not be used.")
{
	const struct ir_node *node = &site.call.flow->graph->nodes[site.call.node];

	for (uint32_t i = 1; i < node->output_count; i++)
		if (flow_is_used(site.call.flow, node->outputs[i]))
			return false;
	return true;
}

CONSTRAINT(constant_statistics,
	   "Its parameters must be float32 constants, and only its first result may be used.")
{
	const struct ir_tensor *x = site_input(site, 0);

	for (uint32_t i = 1; i < site.call.flow->graph->nodes[site.call.node].input_count; i++) {
		const struct ir_tensor *parameter = flow_input(site.call.flow, site.call.node, i);

		if (!parameter->data || parameter->type != NEUTRON_TYPE_FLOAT32 || x->rank < 2 ||
		    ir_tensor_elements(parameter) != (size_t)x->shape[1])
			return false;
	}
	return unused_indices_holds(site);
}

CONSTRAINT(
	few_runs,
	"It must index one axis, with constants that form a reflection or at most 32 ascending runs.")
{
	struct indexing indexing;

	return read_indexing(site, &indexing);
}

NXP_CONSTRAINT(reflection, "The indices must be those of a reflection padding.")
{
	struct indexing indexing;

	return read_indexing(site, &indexing) && indexing.reflects;
}

/* Another value would be rounded to the input's scale, which the program does not do. */
CONSTRAINT(zero_if_unquantized, "Unless its result is quantised, it must pad with 0.")
{
	return site_wanted(site).scale != 0 || call_number(site.call, 2, 0) == 0;
}

NXP_CONSTRAINT(
	relu_or_shared_scale,
	"Unless the bounds are 0 to infinity, 0 to 6, 0 to 1 or -1 to 1, input and output must have the same scale and zero point.")
{
	float low, high;

	call_bounds(site.call, &low, &high);
	if (low == 0 ? high == INFINITY || high == 6 || high == 1 : low == -1 && high == 1)
		return true;
	return (isfinite(low) || isfinite(high)) && shared_scale_holds(site);
}

NXP_CONSTRAINT(contiguous_clone, "The result must be contiguous.")
{
	return site.call.flow->tensors[site_result(site)].order == DIM_ORDER_CONTIGUOUS;
}

NXP_CONSTRAINT(growing_pad, "The padding must not be negative.")
{
	int32_t items[ATEN_MAX_LIST];

	for (uint32_t i = call_ints(site.call, 1, items); i--;)
		if (items[i] < 0)
			return false;
	return true;
}

NXP_CONSTRAINT(unit_step, "The step must be 1.")
{
	return call_int(site.call, 4, 1) == 1;
}

/* The NPU would round it to 8 bits, and the next operator could magnify that without limit. */
CONSTRAINT(
	quantized_next,
	"Its result must be quantised before anything but a view, clone, permutation, relu or hardtanh reads it.")
{
	return site_wanted(site).min || site_wanted(site).max;
}

/* The operator's own output has the scale @native, whatever the quantize after it asks for. */
static bool resolves(struct site site, float native)
{
	return site_wanted(site).scale >= native / 2;
}

/* An input that is computed in the cluster is rounded too, by more than one @native step. */
static bool resolves_rounded_input(struct site site, float native)
{
	return find_dequantize(site.call.flow, site.operands[0]) != IR_NONE ||
	       site_wanted(site).scale >= native;
}

CONSTRAINT(probability_scale, "The output's scale must be at least 1/512; 1/256 is exact.")
{
	return resolves(site, PROBABILITY_SCALE);
}

CONSTRAINT(fused_sigmoid_scale,
	   "If its cluster computes its input, the output's scale must be at least 1/256.")
{
	return resolves_rounded_input(site, PROBABILITY_SCALE);
}

CONSTRAINT(tanh_scale, "The output's scale must be at least 1/256; 1/128 is exact.")
{
	return resolves(site, TANH_SCALE);
}

CONSTRAINT(fused_tanh_scale,
	   "If its cluster computes its input, the output's scale must be at least 1/128.")
{
	return resolves_rounded_input(site, TANH_SCALE);
}

NXP_CONSTRAINT(channel_softmax,
	       "The axis must be the channels of a channels-last tensor, or else the last.")
{
	return call_axis(site.call, 1) ==
	       (site_is_channels_last(site) ? 1 : (int32_t)site_output(site)->rank - 1);
}

NXP_CONSTRAINT(
	small_softmax,
	"There must be at most 2040 values along the axis, 4096 rows, and 524288 values in all.")
{
	const struct ir_tensor *input = site_input(site, 0);
	int32_t axis = call_axis(site.call, 1);
	size_t elements = ir_tensor_elements(input);

	return axis >= 0 && input->shape[axis] <= 2040 && elements / input->shape[axis] <= 4096 &&
	       elements <= 524288;
}

static bool aligns_corners(struct site site)
{
	return site.id == ATEN_UPSAMPLE_BILINEAR && call_int(site.call, 2, 0);
}

CONSTRAINT(whole_size, "The input must have 4 dimensions, and scale factors must give whole sizes.")
{
	const struct ir_tensor *input = site_input(site, 0), *output = site_output(site);
	uint32_t argument = site.id == ATEN_UPSAMPLE_BILINEAR ? 3 : 2;

	if (input->rank != 4 || output->rank != 4)
		return false;
	for (uint32_t i = 0; i < 2 && !aligns_corners(site); i++) {
		double ratio = (double)output->shape[2 + i] / input->shape[2 + i];

		if (fabs(call_list_number(site.call, argument, i, ratio) - ratio) > 1e-6)
			return false;
	}
	return true;
}

NXP_CONSTRAINT(power_of_two, "Each axis must grow 1, 2, 4 or 8 times.")
{
	for (int axis = 2; axis < 4; axis++) {
		int64_t from = site_input(site, 0)->shape[axis] - aligns_corners(site);
		int64_t to = site_output(site)->shape[axis] - aligns_corners(site);

		if (!from || (to != from && to != 2 * from && to != 4 * from && to != 8 * from))
			return false;
	}
	return true;
}

CONSTRAINT(contiguous_view, "Input and output must be contiguous.")
{
	struct strided input = flow_layout(site.call.flow, site.operands[0]);
	struct strided output = flow_layout(site.call.flow, site_result(site));

	return strided_is_in_order(&input) && strided_is_in_order(&output);
}

#define ACTIVATION (ATEN_AUXILIARY | ATEN_KEEPS_AXES)
#define COPY (ATEN_AUXILIARY | ATEN_MOVES | ATEN_REARRANGES)
#define CURVE (ATEN_KEEPS_AXES | ATEN_CURVED)
#define CUT (ATEN_KEEPS_AXES | ATEN_REARRANGES)
#define REDUCTION (ATEN_KEEPS_AXES | ATEN_NXP_NEEDS_WORK)

/* clang-format off */
static const struct aten_operator operators[ATEN_ID_COUNT] = {
	[ATEN_ABS] = { "abs", ATEN_KEEPS_AXES, lower_unary, NULL, { NULL } },
	[ATEN_ADAPTIVE_AVG_POOL] = { "_adaptive_avg_pool2d", ATEN_SPATIAL, lower_avg_pool,
		no_op_pool, { &even_windows, &shared_scale, &small_window } },
	[ATEN_ADD] = { "add.Tensor", ATEN_KEEPS_AXES, lower_binary, no_op_sum,
		{ &unit_alpha, &one_full_input } },
	[ATEN_ADDMM] = { "addmm", 0, lower_matrix_product, NULL,
		{ &unit_factors, &constant_weights, &row_bias } },
	[ATEN_AMAX] = { "amax", REDUCTION, lower_reduction, no_op_if_same_shape,
		{ &shared_scale } },
	[ATEN_AMIN] = { "amin", REDUCTION, lower_reduction, no_op_if_same_shape,
		{ &shared_scale } },
	[ATEN_AVG_POOL] = { "avg_pool2d", ATEN_SPATIAL, lower_avg_pool, no_op_pool,
		{ &pool_rank, &floor_mode, &plain_average, &shared_scale, &small_window } },
	[ATEN_BATCH_NORM] = { "_native_batch_norm_legit_no_training",
		ATEN_SPATIAL | ATEN_ONE_OPERAND, lower_batch_norm, NULL,
		{ &virt_only, &constant_statistics } },
	[ATEN_BMM] = { "bmm", 0, lower_batched_product, NULL, { &symmetric_inputs } },
	[ATEN_CAT] = { "cat", CUT, lower_cat, no_op_if_same_shape, { &shared_scale } },
	[ATEN_CLAMP] = { "clamp", ATEN_KEEPS_AXES | ATEN_NXP_NEEDS_WORK, lower_clamp, no_op_clamp,
		{ &relu_or_shared_scale } },
	[ATEN_CLONE] = { "clone", COPY | ATEN_KEEPS_AXES | ATEN_NXP_NEEDS_WORK, lower_clone,
		no_op_always, { NULL } },
	[ATEN_CLONE_DIM_ORDER] = { "_clone_dim_order",
		COPY | ATEN_KEEPS_AXES | ATEN_NXP_NEEDS_WORK, lower_clone, no_op_always,
		{ &contiguous_clone } },
	[ATEN_PAD] = { "constant_pad_nd", ATEN_KEEPS_AXES | ATEN_PREPARES, lower_pad, no_op_pad,
		{ &zero_if_unquantized, &growing_pad, &shared_scale } },
	[ATEN_CONVOLUTION] = { "convolution", ATEN_SPATIAL, lower_convolution, NULL,
		{ &convolution_rank, &constant_weights, &plain_transposed, &small_window,
		  &small_sums, &dense_transposed } },
	[ATEN_EXP] = { "exp", CURVE, lower_unary, NULL, { NULL } },
	[ATEN_HARDSWISH] = { "hardswish", CURVE, lower_unary, NULL, { NULL } },
	[ATEN_HARDTANH] = { "hardtanh", ACTIVATION | ATEN_NXP_NEEDS_WORK, lower_clamp, no_op_clamp,
		{ &quantized_next, &relu_or_shared_scale } },
	[ATEN_INDEX] = { "index.Tensor", ATEN_AUXILIARY | ATEN_KEEPS_AXES | ATEN_ONE_OPERAND,
		lower_index, NULL, { &few_runs, &reflection } },
	[ATEN_LEAKY_RELU] = { "leaky_relu", ATEN_KEEPS_AXES, lower_unary, NULL, { NULL } },
	[ATEN_LOG] = { "log", CURVE, lower_unary, NULL, { NULL } },
	[ATEN_MAX_POOL] = { "max_pool2d", ATEN_SPATIAL, lower_max_pool, no_op_pool,
		{ &pool_rank, &no_dilation, &floor_mode, &small_window } },
	[ATEN_MAX_POOL_WITH_INDICES] = { "max_pool2d_with_indices", ATEN_SPATIAL, lower_max_pool,
		no_op_pool,
		{ &pool_rank, &no_dilation, &unused_indices, &floor_mode, &small_window } },
	[ATEN_MAXIMUM] = { "maximum", ATEN_KEEPS_AXES, lower_binary, NULL,
		{ &one_full_input, &shared_scale } },
	[ATEN_MEAN] = { "mean.dim", REDUCTION, lower_reduction, no_op_if_same_shape,
		{ &shared_scale } },
	[ATEN_MINIMUM] = { "minimum", ATEN_KEEPS_AXES, lower_binary, NULL,
		{ &one_full_input, &shared_scale } },
	[ATEN_MM] = { "mm", 0, lower_matrix_product, NULL, { &constant_matrix } },
	[ATEN_MUL] = { "mul.Tensor", ATEN_KEEPS_AXES, lower_binary, no_op_product,
		{ &one_full_input } },
	[ATEN_NEG] = { "neg", ATEN_KEEPS_AXES, lower_neg, NULL, { NULL } },
	[ATEN_REFLECTION_PAD] = { "pad", ATEN_AUXILIARY | ATEN_KEEPS_AXES, lower_reflection_pad,
		no_op_pad, { NULL } },
	[ATEN_PERMUTE] = { "permute_copy", COPY, lower_permute, no_op_permute, { &shared_scale } },
	[ATEN_PRELU] = { "prelu", ATEN_KEEPS_AXES, lower_binary, NULL, { &one_full_input } },
	[ATEN_RELU] = { "relu", ACTIVATION | ATEN_NXP_NEEDS_WORK, lower_clamp, no_op_clamp,
		{ NULL } },
	[ATEN_RSQRT] = { "rsqrt", CURVE, lower_unary, NULL, { NULL } },
	[ATEN_SELECT] = { "select_copy.int", ATEN_REARRANGES, lower_select, NULL, { NULL } },
	[ATEN_SIGMOID] = { "sigmoid", ACTIVATION | ATEN_CURVED, lower_unary, NULL,
		{ &quantized_next, &probability_scale, &fused_sigmoid_scale } },
	[ATEN_SLICE] = { "slice_copy.Tensor", CUT, lower_slice, no_op_if_same_shape,
		{ &unit_step } },
	[ATEN_SOFTMAX] = { "_softmax", ATEN_KEEPS_AXES, lower_softmax, NULL,
		{ &probability_scale, &channel_softmax, &small_softmax } },
	[ATEN_SPLIT] = { "split_with_sizes_copy", CUT, lower_split, no_op_if_same_shape, { NULL } },
	[ATEN_SUB] = { "sub.Tensor", ATEN_KEEPS_AXES, lower_binary, no_op_sum,
		{ &unit_alpha, &one_full_input } },
	[ATEN_SUM] = { "sum.dim_IntList", REDUCTION, lower_reduction, no_op_if_same_shape,
		{ &shared_scale } },
	[ATEN_TANH] = { "tanh", ACTIVATION | ATEN_CURVED, lower_unary, NULL,
		{ &quantized_next, &tanh_scale, &fused_tanh_scale } },
	[ATEN_UPSAMPLE_BILINEAR] = { "upsample_bilinear2d.vec", ATEN_SPATIAL | ATEN_NXP_NEEDS_WORK,
		lower_upsample, no_op_if_same_shape, { &whole_size, &power_of_two } },
	[ATEN_UPSAMPLE_NEAREST] = { "upsample_nearest2d.vec", ATEN_SPATIAL | ATEN_NXP_NEEDS_WORK,
		lower_upsample, no_op_if_same_shape, { &whole_size, &power_of_two } },
	[ATEN_VIEW] = { "view_copy", COPY, lower_view, no_op_always, { &contiguous_view } },
	[ATEN_TABLE] = { "table", ATEN_KEEPS_AXES, lower_table, NULL, { &virt_only } },

	[ATEN_QUANTIZE] = { NULL, ATEN_KEEPS_AXES | ATEN_ONE_OPERAND, lower_quantize, no_op_always, { NULL } },
	[ATEN_DEQUANTIZE] = { NULL, ATEN_KEEPS_AXES, lower_dequantize, no_op_always, { NULL } },
	[ATEN_DEQUANTIZE_PER_CHANNEL] = { NULL, 0, lower_dequantize, no_op_always, { NULL } },
};
/* clang-format on */

const struct aten_operator *aten_operator(enum aten_id id)
{
	return &operators[id];
}

static const char *first_broken(const struct aten_constraint *const *constraints, struct site site)
{
	bool nxp = target_is_nxp(site.analysis->target) && !site.analysis->is_partition;

	for (; *constraints; constraints++)
		if ((nxp || !(*constraints)->nxp_only) && !(*constraints)->holds(site))
			return (*constraints)->sentence;
	return NULL;
}

const char *aten_reason(struct site site)
{
	const char *sentence = first_broken(common_constraints, site);

	return sentence ? sentence : first_broken(operators[site.id].constraints, site);
}

bool aten_changes_nothing(struct site site)
{
	return operators[site.id].changes_nothing && operators[site.id].changes_nothing(site);
}

const char *pte_supported_name(unsigned int op)
{
	return op < ATEN_ID_COUNT ? operators[op].name : NULL;
}

const char *pte_supported_rule(unsigned int op, bool nxp_only, unsigned int index)
{
	const struct aten_constraint *const *rules =
		pte_supported_name(op) ? operators[op].constraints : common_constraints;

	for (; *rules; rules++)
		if ((*rules)->nxp_only == nxp_only && !index--)
			return (*rules)->sentence;
	return NULL;
}
