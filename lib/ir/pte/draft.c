// SPDX-License-Identifier: MIT
/* Which operator of lib/ops runs each kernel, and with which parameters. */
#include "ir/pte/draft.h"

#include "base/util.h"

static struct op_tensor *output_of(const struct draft *draft)
{
	return &draft->tensors[draft->first_output];
}

static bool use_class(struct draft *draft, const struct op_class *class)
{
	draft->op.kind = OP_FOREIGN;
	draft->op.parameters.foreign.class = class;
	draft->op.parameters.foreign.arguments = draft->arguments;
	return true;
}

/* Inputs beyond @count are tensors that stand for numbers, which the parameters hold. */
static bool use_kind(struct draft *draft, enum op_kind kind, uint32_t count)
{
	draft->op.kind = kind;
	draft->op.input_count = count;
	return true;
}

/* Give an operand the shape of a view of it. */
static void set_view(struct draft *draft, uint32_t operand, struct strided view)
{
	draft->views[operand] = view;
	draft->tensors[operand].rank = view.rank;
	for (uint32_t axis = 0; axis < view.rank; axis++)
		draft->tensors[operand].shape[axis] = (uint32_t)view.shape[axis];
}

static struct strided with_axis(struct strided view, uint32_t place)
{
	for (uint32_t axis = view.rank++; axis > place; axis--) {
		view.shape[axis] = view.shape[axis - 1];
		view.strides[axis] = view.strides[axis - 1];
	}
	view.shape[place] = 1;
	return view;
}

static struct strided with_rank(struct strided view, uint32_t rank)
{
	while (view.rank < rank)
		view = with_axis(view, 0);
	return view;
}

/* Tensors that share a dim order need no reordering for an operator that treats all axes alike. */
static void adopt_output_order(struct draft *draft)
{
	const struct pte_tensor *stored =
		&draft->call.flow->tensors[draft->indices[draft->first_output]].stored;
	struct strided output = draft->views[draft->first_output], views[FORMULA_MAX_OPERANDS];
	int32_t order[IR_MAX_RANK];

	if (strided_is_in_order(&output))
		return;
	for (uint32_t axis = 0; axis < output.rank; axis++)
		order[axis] = stored->dim_order[axis];
	for (uint32_t i = 0; i < draft->op.input_count; i++) {
		if (draft->views[i].rank > output.rank)
			return;
		views[i] = with_rank(draft->views[i], output.rank);
		views[i] = strided_permuted(&views[i], order);
		if (!strided_is_in_order(&views[i]))
			return;
	}
	for (uint32_t i = 0; i < draft->op.input_count; i++)
		set_view(draft, i, views[i]);
	set_view(draft, draft->first_output, strided_permuted(&output, order));
}

/* Line up the inputs after the first, which have one value for each channel, with @axis. */
static bool spread_channels(struct draft *draft, int32_t axis)
{
	uint32_t rank = draft->tensors[0].rank;

	if (axis < 0 || (uint32_t)axis >= rank)
		return false;
	for (uint32_t i = 1; i < draft->op.input_count; i++) {
		struct strided view = { .rank = 1, .shape = { op_elements(&draft->tensors[i]) } };

		while (view.rank < rank - axis)
			view = with_axis(view, view.rank);
		strided_pack(&view);
		set_view(draft, i, view);
	}
	return true;
}

/* The kind that computes the same in float32, and faster; or else OP_FOREIGN. */
static enum op_kind float_kind(const struct draft *draft, const struct aten_pointwise *pointwise)
{
	static const enum op_kind unary[FORMULA_COUNT] = {
		[FORMULA_ABS] = OP_ABS,	    [FORMULA_CEIL] = OP_CEIL,
		[FORMULA_COS] = OP_COS,	    [FORMULA_EXP] = OP_EXP,
		[FORMULA_FLOOR] = OP_FLOOR, [FORMULA_GELU] = OP_GELU,
		[FORMULA_LOG] = OP_LOG,	    [FORMULA_NEG] = OP_NEG,
		[FORMULA_RSQRT] = OP_RSQRT, [FORMULA_SIGMOID] = OP_LOGISTIC,
		[FORMULA_SIN] = OP_SIN,	    [FORMULA_SQRT] = OP_SQRT,
		[FORMULA_TANH] = OP_TANH,   [FORMULA_HARDSWISH] = OP_HARD_SWISH,
	};
	static const enum op_kind binary[FORMULA_COUNT] = {
		[FORMULA_ADD] = OP_ADD,
		[FORMULA_DIV] = OP_DIV,
		[FORMULA_MUL] = OP_MUL,
		[FORMULA_SUB] = OP_SUB,
	};
	bool has_alpha = pointwise->formula == FORMULA_ADD || pointwise->formula == FORMULA_SUB;

	if (!aten_is_float(&draft->op) || (has_alpha && pointwise->operands[2].number != 1))
		return OP_FOREIGN;
	if (draft->op.input_count == 1)
		return unary[pointwise->formula];
	return draft->op.input_count == 2 && pointwise->operands[1].input == 1 ?
		       binary[pointwise->formula] :
		       OP_FOREIGN;
}

static bool draft_pointwise(struct draft *draft)
{
	struct aten_pointwise *pointwise = &draft->arguments->pointwise;
	uint32_t inputs = 0;

	*pointwise = call_pointwise(draft->call);
	for (uint32_t i = 0; i < FORMULA_MAX_OPERANDS; i++)
		inputs += pointwise->operands[i].input >= 0;
	draft->op.input_count = inputs;
	if (draft->id == ATEN_BATCH_NORM && !spread_channels(draft, 1))
		return false;
	if (draft->id == ATEN_DEQUANTIZE_PER_CHANNEL &&
	    !spread_channels(draft, call_axis(draft->call, 3)))
		return false;
	if (draft->id == ATEN_QUANTIZE || draft->id == ATEN_DEQUANTIZE)
		for (uint32_t i = 1; i < inputs; i++)
			set_view(draft, i, (struct strided){ 0 });
	adopt_output_order(draft);
	draft->op.kind = float_kind(draft, pointwise);
	return draft->op.kind != OP_FOREIGN || use_class(draft, &aten_pointwise_class);
}

/* A view shares its base's bytes, so no dim order matters. */
static bool draft_view(struct draft *draft)
{
	strided_pack(&draft->views[0]);
	strided_pack(&draft->views[draft->first_output]);
	return use_kind(draft, OP_RESHAPE, 1);
}

/* A clone is a permutation too, and one transposition does it whatever the dim orders. */
static bool draft_permute(struct draft *draft)
{
	const struct flow_tensor *tensors = draft->call.flow->tensors;
	int32_t own[IR_MAX_RANK] = { 0, 1, 2, 3, 4, 5, 6, 7 }, from[IR_MAX_RANK], to[IR_MAX_RANK];
	uint32_t rank = draft->tensors[0].rank, last = draft->first_output, places[IR_MAX_RANK];

	if (output_of(draft)->rank != rank ||
	    (draft->id == ATEN_PERMUTE && !call_permutation(draft->call, own)))
		return false;
	for (uint32_t axis = 0; axis < rank; axis++) {
		from[axis] = tensors[draft->indices[0]].stored.dim_order[axis];
		to[axis] = tensors[draft->indices[last]].stored.dim_order[axis];
		places[from[axis]] = axis;
	}
	for (uint32_t axis = 0; axis < rank; axis++)
		draft->op.parameters.permutation[axis] = places[own[to[axis]]];
	set_view(draft, 0, strided_permuted(&draft->views[0], from));
	set_view(draft, last, strided_permuted(&draft->views[last], to));
	return use_kind(draft, OP_TRANSPOSE, 1);
}

static bool draft_slice(struct draft *draft)
{
	uint32_t flipped = draft->id == ATEN_FLIP ? call_axes(draft->call) : 0;
	union op_parameters *parameters = &draft->op.parameters;
	int32_t listed[ATEN_MAX_LIST];
	struct slice slice;

	for (uint32_t axis = 0; axis < draft->tensors[0].rank; axis++) {
		uint32_t size = draft->tensors[0].shape[axis];
		bool backwards = flipped >> axis & 1 && size;

		parameters->slice.begin[axis] = backwards ? size - 1 : 0;
		parameters->slice.size[axis] = size;
		parameters->slice.stride[axis] = backwards ? -1 : 1;
	}
	if (draft->id == ATEN_FLIP)
		return flipped && call_ints(draft->call, 1, listed) && use_kind(draft, OP_SLICE, 1);
	if (!call_slice(draft->call, &slice))
		return false;
	parameters->slice.begin[slice.axis] = slice.start;
	parameters->slice.size[slice.axis] = slice.count;
	parameters->slice.stride[slice.axis] = slice.step;
	return use_kind(draft, OP_SLICE, 1);
}

static bool use_axis(struct draft *draft, enum op_kind kind, uint32_t argument, uint32_t inputs)
{
	int32_t axis = call_axis(draft->call, argument);

	draft->op.parameters.axis = axis;
	return axis >= 0 && use_kind(draft, kind, inputs);
}

static bool draft_cat(struct draft *draft)
{
	return use_axis(draft, OP_CONCATENATION, 1, draft->op.input_count);
}

static bool draft_split(struct draft *draft)
{
	return use_axis(draft, OP_SPLIT, 2, 1);
}

static bool draft_expand(struct draft *draft)
{
	set_view(draft, 0, with_rank(draft->views[0], output_of(draft)->rank));
	return use_kind(draft, draft->id == ATEN_REPEAT ? OP_TILE : OP_BROADCAST_TO, 1);
}

static bool draft_pad(struct draft *draft)
{
	struct aten_pad *pad = &draft->arguments->pad;
	int32_t after[IR_MAX_RANK];

	if (!call_paddings(draft->call, pad->before, after))
		return false;
	if (draft->id == ATEN_PAD) {
		pad->value = call_number(draft->call, 2, 0);
		return use_class(draft, &aten_pad_class);
	}
	for (uint32_t axis = 0; axis < draft->tensors[0].rank; axis++) {
		if (pad->before[axis] < 0 || after[axis] < 0)
			return false;
		draft->op.parameters.pad.before[axis] = pad->before[axis];
	}
	return use_kind(draft, OP_MIRROR_PAD, 1);
}

static bool draft_index(struct draft *draft)
{
	int32_t axis = 0;

	if (draft->id == ATEN_INDEX)
		axis = call_indexed_axis(draft->call);
	else if (draft->id == ATEN_INDEX_SELECT)
		axis = call_axis(draft->call, 1);
	draft->arguments->index.axis = axis;
	return axis >= 0 && draft->op.input_count == 2 && use_class(draft, &aten_index_class);
}

static bool draft_reduction(struct draft *draft)
{
	static const enum op_kind kinds[ATEN_ID_COUNT] = {
		[ATEN_AMAX] = OP_REDUCE_MAX,
		[ATEN_AMIN] = OP_REDUCE_MIN,
		[ATEN_MEAN] = OP_MEAN,
		[ATEN_SUM] = OP_SUM,
	};

	draft->op.parameters.axes = call_axes(draft->call);
	return (draft->op.parameters.axes || !draft->tensors[0].rank) &&
	       use_kind(draft, kinds[draft->id], 1);
}

/* Without an axis it searches the whole tensor. */
static bool draft_argument_search(struct draft *draft)
{
	enum op_kind kind = draft->id == ATEN_ARGMAX ? OP_ARG_MAX : OP_ARG_MIN;
	struct op_tensor *input = draft->tensors, *output = output_of(draft);
	int32_t axis = call_axis(draft->call, 1);

	if (!call_has(draft->call, 1)) {
		input->shape[0] = (uint32_t)op_elements(input);
		input->rank = 1;
		if (op_elements(output) == 1)
			output->rank = 0;
		return use_kind(draft, kind, 1);
	}
	if (axis >= 0 && output->rank == input->rank && output->shape[axis] == 1)
		memmove(output->shape + axis, output->shape + axis + 1,
			(--output->rank - axis) * sizeof(output->shape[0]));
	return use_axis(draft, kind, 1, 1);
}

static bool draft_cumsum(struct draft *draft)
{
	draft->op.parameters.cumsum.axis = call_axis(draft->call, 1);
	return call_axis(draft->call, 1) >= 0 && use_kind(draft, OP_CUMSUM, 1);
}

static bool draft_softmax(struct draft *draft)
{
	int32_t axis = call_axis(draft->call, 1), swap[IR_MAX_RANK] = { 0, 1, 2, 3, 4, 5, 6, 7 };
	uint32_t rank = draft->tensors[0].rank, last = draft->first_output;

	if (axis < 0 || output_of(draft)->rank != rank)
		return false;
	if (draft->id == ATEN_SOFTMAX) {
		draft->op.parameters.softmax.beta = 1;
		draft->op.parameters.softmax.axis = axis;
		return use_kind(draft, OP_SOFTMAX, 1);
	}
	swap[axis] = (int32_t)rank - 1;
	swap[rank - 1] = axis;
	set_view(draft, 0, strided_permuted(&draft->views[0], swap));
	set_view(draft, last, strided_permuted(&draft->views[last], swap));
	return use_kind(draft, OP_LOG_SOFTMAX, 1);
}

static bool draft_product(struct draft *draft)
{
	if (draft->id != ATEN_ADDMM)
		return aten_is_float(&draft->op) && use_kind(draft, OP_BATCH_MATMUL, 2);
	draft->arguments->addmm = (struct aten_addmm){
		.beta = (float)call_number(draft->call, 3, 1),
		.alpha = (float)call_number(draft->call, 4, 1),
	};
	return use_class(draft, &aten_addmm_class);
}

static bool draft_layer_norm(struct draft *draft)
{
	int32_t sizes[ATEN_MAX_LIST];
	uint32_t count = call_ints(draft->call, 1, sizes), rank = draft->tensors[0].rank;

	draft->op.input_count = 1 + call_has(draft->call, 2) + call_has(draft->call, 3);
	if (!call_has(draft->call, 2) && call_has(draft->call, 3)) {
		draft->tensors[2] = draft->tensors[1];
		draft->views[2] = draft->views[1];
		draft->indices[2] = draft->indices[1];
		draft->tensors[1] = (struct op_tensor){ 0 };
		draft->views[1] = (struct strided){ 0 };
		draft->indices[1] = IR_NONE;
		draft->op.input_count = 3;
	}
	draft->arguments->layer_norm =
		(struct aten_layer_norm){ rank - count, (float)call_number(draft->call, 4, 0) };
	return count <= rank && use_class(draft, &aten_layer_norm_class);
}

static bool draft_convolution(struct draft *draft)
{
	struct aten_image *image = &draft->arguments->image;
	const uint32_t operands[] = { 0, OP_FILTER, draft->first_output };

	if (!call_window(draft->call, &image->window))
		return false;
	image->kind = call_int(draft->call, CONVOLUTION_TRANSPOSED, 0) ?
			      ATEN_IMAGE_TRANSPOSED_CONVOLUTION :
			      ATEN_IMAGE_CONVOLUTION;
	image->groups = call_int(draft->call, CONVOLUTION_GROUPS, 1);
	draft->op.input_count = 2 + call_has(draft->call, OP_BIAS);
	/* A 1-D convolution is a 2-D one with a single row. */
	for (size_t i = 0; i < ARRAY_SIZE(operands); i++)
		if (draft->views[operands[i]].rank == 3)
			set_view(draft, operands[i], with_axis(draft->views[operands[i]], 2));
	return use_class(draft, &aten_image_class);
}

static bool draft_pool(struct draft *draft)
{
	struct aten_image *image = &draft->arguments->image;

	image->kind = ATEN_IMAGE_MAX_POOL;
	if (draft->id == ATEN_ADAPTIVE_AVG_POOL) {
		image->kind = ATEN_IMAGE_ADAPTIVE_POOL;
	} else if (!call_window(draft->call, &image->window)) {
		return false;
	} else if (draft->id == ATEN_AVG_POOL) {
		image->kind = ATEN_IMAGE_AVERAGE_POOL;
		image->counts_padding = call_int(draft->call, AVG_POOL_COUNT_INCLUDE_PAD, 1);
		image->divisor = call_number(draft->call, AVG_POOL_DIVISOR, 0);
	}
	return use_class(draft, &aten_image_class);
}

static bool draft_upsample(struct draft *draft)
{
	struct aten_image *image = &draft->arguments->image;
	bool bilinear = draft->id == ATEN_UPSAMPLE_BILINEAR;

	image->kind = bilinear ? ATEN_IMAGE_BILINEAR : ATEN_IMAGE_NEAREST;
	image->aligns_corners = bilinear && call_int(draft->call, 2, 0);
	for (uint32_t axis = 0; axis < 2; axis++)
		image->factors[axis] = call_list_number(draft->call, bilinear ? 3 : 2, axis, 0);
	return use_class(draft, &aten_image_class);
}

draft_fn *draft_function(const struct aten_kernel *kernel)
{
	static draft_fn *const functions[ATEN_ID_COUNT] = {
		[ATEN_ADAPTIVE_AVG_POOL] = draft_pool,
		[ATEN_ADDMM] = draft_product,
		[ATEN_AMAX] = draft_reduction,
		[ATEN_AMIN] = draft_reduction,
		[ATEN_ARGMAX] = draft_argument_search,
		[ATEN_ARGMIN] = draft_argument_search,
		[ATEN_AVG_POOL] = draft_pool,
		[ATEN_BMM] = draft_product,
		[ATEN_CAT] = draft_cat,
		[ATEN_CLONE] = draft_permute,
		[ATEN_CLONE_DIM_ORDER] = draft_permute,
		[ATEN_CONVOLUTION] = draft_convolution,
		[ATEN_CUMSUM] = draft_cumsum,
		[ATEN_EMBEDDING] = draft_index,
		[ATEN_EXPAND] = draft_expand,
		[ATEN_FLIP] = draft_slice,
		[ATEN_INDEX] = draft_index,
		[ATEN_INDEX_SELECT] = draft_index,
		[ATEN_LAYER_NORM] = draft_layer_norm,
		[ATEN_LOG_SOFTMAX] = draft_softmax,
		[ATEN_MAX_POOL] = draft_pool,
		[ATEN_MAX_POOL_WITH_INDICES] = draft_pool,
		[ATEN_MEAN] = draft_reduction,
		[ATEN_MM] = draft_product,
		[ATEN_PAD] = draft_pad,
		[ATEN_PERMUTE] = draft_permute,
		[ATEN_REFLECTION_PAD] = draft_pad,
		[ATEN_REPEAT] = draft_expand,
		[ATEN_SELECT] = draft_slice,
		[ATEN_SLICE] = draft_slice,
		[ATEN_SOFTMAX] = draft_softmax,
		[ATEN_SPLIT] = draft_split,
		[ATEN_SUM] = draft_reduction,
		[ATEN_UPSAMPLE_BILINEAR] = draft_upsample,
		[ATEN_UPSAMPLE_NEAREST] = draft_upsample,
		[ATEN_VIEW] = draft_view,
	};

	return functions[kernel->id] ?: kernel->formula ? draft_pointwise : NULL;
}
