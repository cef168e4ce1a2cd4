// SPDX-License-Identifier: MIT
/* Lowering the operators that compute without a filter. */
#include <math.h>

#include "base/util.h"
#include "compiler/pte/lowering.h"
#include "compiler/pte/table.h"

static const struct affine probability = { .scale = PROBABILITY_SCALE, .zero_point = INT8_MIN };

static struct operand quantize_floats(struct emitter *emitter, struct operand x)
{
	double largest = 0x1p-24;

	for (size_t i = 0, count = ir_tensor_elements(&x.tensor); i < count; i++)
		largest = fmax(largest, fabs(constant_real(&x.tensor, i)));
	return emit_requantize(emitter, x, (struct affine){ .scale = (float)(largest / INT8_MAX) });
}

/* Broadcasting lines up the last axes, so an operand with fewer needs all four to be permuted. */
static struct operand fetch_broadcast(struct lowering *lowering, struct site site, uint32_t index)
{
	const struct ir_tensor *tensor = site_input(site, index);
	bool channels_last = site_is_channels_last(site);
	uint32_t rank = site_output(site)->rank;
	/* Those of a prelu that was not decomposed go with the channels instead. */
	bool are_slopes =
		index && rank > 1 && site.call.flow->nodes[site.call.node].id == ATEN_PRELU;
	int32_t shape[IR_MAX_RANK] = { 1, 1, 1, 1, 1, 1, 1, 1 };
	struct operand x;

	if (!are_slopes && (!channels_last || tensor->rank >= 4))
		return lowering_fetch(lowering, site.operands[index], channels_last);
	if (are_slopes)
		shape[1] = (int32_t)ir_tensor_elements(tensor);
	else
		memcpy(shape + 4 - tensor->rank, tensor->shape, tensor->rank * sizeof(*shape));
	x = lowering_fetch(lowering, site.operands[index], false);
	x = emit_reshape(&lowering->emitter, x, shape, rank);
	return channels_last ? emit_transpose(&lowering->emitter, x, to_channels_last) : x;
}

void lower_binary(struct lowering *lowering, struct site site)
{
	static const enum ir_op ops[] = {
		[ATEN_ADD] = IR_ADD, [ATEN_MAXIMUM] = IR_MAXIMUM, [ATEN_MINIMUM] = IR_MINIMUM,
		[ATEN_MUL] = IR_MUL, [ATEN_PRELU] = IR_PRELU,	  [ATEN_SUB] = IR_SUB,
	};
	bool channels_last = site_is_channels_last(site);
	struct operand inputs[2];

	for (uint32_t i = 0; i < 2; i++) {
		inputs[i] = fetch_broadcast(lowering, site, i);
		if (inputs[i].tensor.data && inputs[i].tensor.type == NEUTRON_TYPE_FLOAT32)
			inputs[i] = quantize_floats(&lowering->emitter, inputs[i]);
		/* They compare bytes, and rounding first changes no order. */
		if (site.id == ATEN_MAXIMUM || site.id == ATEN_MINIMUM)
			inputs[i] =
				emit_requantize(&lowering->emitter, inputs[i], site_wanted(site));
	}
	lowering_define(lowering, site,
			emit_node(&lowering->emitter, ops[site.id], NULL, inputs, 2,
				  lowering_describe(lowering, site, channels_last)),
			channels_last);
}

void lower_neg(struct lowering *lowering, struct site site)
{
	bool channels_last = site_is_channels_last(site);
	struct operand x = lowering_fetch(lowering, site.operands[0], channels_last);
	struct operand inputs[] = { emit_scalar(&lowering->emitter, 0, operand_affine(x)), x };

	lowering_define(lowering, site,
			emit_node(&lowering->emitter, IR_SUB, NULL, inputs, 2,
				  lowering_describe(lowering, site, channels_last)),
			channels_last);
}

void lower_unary(struct lowering *lowering, struct site site)
{
	static const enum ir_op ops[] = {
		[ATEN_ABS] = IR_ABS,
		[ATEN_EXP] = IR_EXP,
		[ATEN_HARDSWISH] = IR_HARD_SWISH,
		[ATEN_LEAKY_RELU] = IR_LEAKY_RELU,
		[ATEN_LOG] = IR_LOG,
		[ATEN_RSQRT] = IR_RSQRT,
		[ATEN_SIGMOID] = IR_LOGISTIC,
		[ATEN_TANH] = IR_TANH,
	};
	bool channels_last = site_is_channels_last(site);
	struct operand x = lowering_fetch(lowering, site.operands[0], channels_last);
	struct ir_options options = ir_default_options();
	struct affine affine = site_wanted(site);

	if (site.id == ATEN_LEAKY_RELU)
		options.alpha = (float)call_number(site.call, 1, 0);
	else if (site.id == ATEN_SIGMOID)
		affine = probability;
	else if (site.id == ATEN_TANH)
		affine = (struct affine){ .scale = TANH_SCALE };
	x = emit_node(&lowering->emitter, ops[site.id], &options, &x, 1,
		      emit_describe(&lowering->emitter, &x.tensor, affine));
	lowering_define(lowering, site, x, channels_last);
}

void lower_table(struct lowering *lowering, struct site site)
{
	static const struct ir_tensor shaped = { .rank = 1, .shape = { OP_TABLE_SIZE } };
	bool channels_last = site_is_channels_last(site);
	struct emitter *emitter = &lowering->emitter;
	struct operand inputs[2] = { lowering_fetch(lowering, site.operands[0], channels_last) };
	int8_t *table = emit_alloc(emitter, OP_TABLE_SIZE, 1);

	for (int32_t level = INT8_MIN; table && level <= INT8_MAX; level++) {
		double result = function_apply(site.analysis, site.cluster, site.call.node,
					       affine_real(operand_affine(inputs[0]), level));

		table[(uint8_t)level] = (int8_t)quantize_int8((float)result, site_wanted(site));
	}
	inputs[1] = emit_constant(emit_describe(emitter, &shaped, site_wanted(site)), table);
	lowering_define(lowering, site,
			emit_node(emitter, IR_TABLE, NULL, inputs, 2,
				  lowering_describe(lowering, site, channels_last)),
			channels_last);
}

static enum ir_op relu_with_bounds(float low, float high)
{
	if (low == 0 && high == INFINITY)
		return IR_RELU;
	if (low == 0 && high == 6)
		return IR_RELU6;
	return low == -1 && high == 1 ? IR_RELU_N1_TO_1 : IR_OPAQUE;
}

void lower_clamp(struct lowering *lowering, struct site site)
{
	bool channels_last = site_is_channels_last(site);
	struct operand x = lowering_fetch(lowering, site.operands[0], channels_last);
	struct affine affine = site_wanted(site).scale ? site_wanted(site) : operand_affine(x);
	struct emitter *emitter = &lowering->emitter;
	float low, high;
	bool implied;

	call_bounds(site.call, &low, &high);
	if (isnan(low) || isnan(high))
		emit_refuse(emitter, MALFORMED);
	implied = affine_equal(affine, operand_affine(x)) &&
		  quantize_int8(low, affine) == INT8_MIN && quantize_int8(high, affine) == INT8_MAX;
	if (!implied && relu_with_bounds(low, high) != IR_OPAQUE)
		x = emit_node(emitter, relu_with_bounds(low, high), NULL, &x, 1,
			      emit_describe(emitter, &x.tensor, affine));
	else
		x = emit_clamp(emitter, emit_requantize(emitter, x, affine), low, high);
	lowering_define(lowering, site, x, channels_last);
}

/* SOFTMAX works along the last axis, so another one changes places with it and back. */
void lower_softmax(struct lowering *lowering, struct site site)
{
	bool channels_last = site_is_channels_last(site);
	struct operand x = lowering_fetch(lowering, site.operands[0], channels_last);
	int32_t swap[IR_MAX_RANK] = { 0, 1, 2, 3, 4, 5, 6, 7 };
	struct emitter *emitter = &lowering->emitter;
	int32_t axis = call_axis(site.call, 1);

	if (axis < 0)
		emit_refuse(emitter, MALFORMED);
	if (emitter->status)
		return;
	axis = axis_in_format(axis, channels_last);
	swap[axis] = (int32_t)x.tensor.rank - 1;
	swap[x.tensor.rank - 1] = axis;
	x = emit_transpose(emitter, x, swap);
	x = emit_node(emitter, IR_SOFTMAX, NULL, &x, 1,
		      emit_describe(emitter, &x.tensor, probability));
	lowering_define(lowering, site, emit_transpose(emitter, x, swap), channels_last);
}

void lower_reduction(struct lowering *lowering, struct site site)
{
	static const enum ir_op ops[] = {
		[ATEN_AMAX] = IR_REDUCE_MAX,
		[ATEN_AMIN] = IR_REDUCE_MIN,
		[ATEN_MEAN] = IR_MEAN,
		[ATEN_SUM] = IR_SUM,
	};
	bool selects = site.id == ATEN_AMAX || site.id == ATEN_AMIN, channels_last;
	uint32_t reduced = call_axes(site.call), count = 0;
	struct ir_options options = ir_default_options();
	struct emitter *emitter = &lowering->emitter;
	struct ir_tensor result = { 0 };
	int32_t axes[IR_MAX_RANK];
	struct operand inputs[2], y;

	options.keep_dims = site_output(site)->rank == site_input(site, 0)->rank;
	channels_last = options.keep_dims && site_is_channels_last(site);
	/* The axes that remain are in the same order in both formats, unless C is with H or W. */
	if (!options.keep_dims && (reduced & 0x2 || (reduced & 0xc) == 0xc))
		channels_last = lowering_has_channels_last(lowering, site.operands[0]);
	inputs[0] = lowering_fetch(lowering, site.operands[0], channels_last);
	if (!reduced)
		emit_refuse(emitter, MALFORMED);
	if (emitter->status)
		return;

	for (int32_t axis = 0; axis < (int32_t)inputs[0].tensor.rank; axis++) {
		bool goes = reduced & 1u << (channels_last ? to_channels_last[axis] : axis);

		if (goes)
			axes[count++] = axis;
		if (!goes || options.keep_dims)
			result.shape[result.rank++] = goes ? 1 : inputs[0].tensor.shape[axis];
	}
	inputs[1] = emit_int32s(emitter, axes, count);
	y = emit_node(emitter, ops[site.id], &options, inputs, 2,
		      emit_describe(emitter, &result,
				    selects ? operand_affine(inputs[0]) : site_wanted(site)));
	/* A result without the reduced axes has its own order, even if it has four left. */
	if (!options.keep_dims)
		y = emit_reshape(emitter, y, site_output(site)->shape, site_output(site)->rank);
	lowering_define(lowering, site, y, channels_last && options.keep_dims);
}
