// SPDX-License-Identifier: MIT
/* Lowering the operators that compute without a filter. */
#include <math.h>

#include "base/util.h"
#include "compiler/pte/lowering.h"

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
	int32_t shape[4] = { 1, 1, 1, 1 };
	struct operand x;

	if (!channels_last || tensor->rank >= 4)
		return lowering_fetch(lowering, site.operands[index], channels_last);
	memcpy(shape + 4 - tensor->rank, tensor->shape, tensor->rank * sizeof(*shape));
	x = lowering_fetch(lowering, site.operands[index], false);
	x = emit_reshape(&lowering->emitter, x, shape, 4);
	return emit_transpose(&lowering->emitter, x, to_channels_last);
}

void lower_binary(struct lowering *lowering, struct site site)
{
	static const enum ir_op ops[] = {
		[ATEN_ADD] = IR_ADD,
		[ATEN_MUL] = IR_MUL,
		[ATEN_PRELU] = IR_PRELU,
		[ATEN_SUB] = IR_SUB,
	};
	bool channels_last = site_is_channels_last(site);
	struct operand inputs[2];

	for (uint32_t i = 0; i < 2; i++) {
		inputs[i] = fetch_broadcast(lowering, site, i);
		if (inputs[i].tensor.data && inputs[i].tensor.type == NEUTRON_TYPE_FLOAT32)
			inputs[i] = quantize_floats(&lowering->emitter, inputs[i]);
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
	bool channels_last = site_is_channels_last(site);
	struct operand x = lowering_fetch(lowering, site.operands[0], channels_last);
	struct ir_options options = ir_default_options();
	struct affine affine = site_wanted(site);
	enum ir_op op = IR_ABS;

	if (site.id == ATEN_LEAKY_RELU) {
		op = IR_LEAKY_RELU;
		options.alpha = (float)call_number(site.call, 1, 0);
	} else if (site.id == ATEN_SIGMOID) {
		op = IR_LOGISTIC;
		affine = probability;
	} else if (site.id == ATEN_TANH) {
		op = IR_TANH;
		affine = (struct affine){ .scale = TANH_SCALE };
	}
	x = emit_node(&lowering->emitter, op, &options, &x, 1,
		      emit_describe(&lowering->emitter, &x.tensor, affine));
	lowering_define(lowering, site, x, channels_last);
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

void lower_mean(struct lowering *lowering, struct site site)
{
	uint32_t reduced = call_mean_axes(site.call), count = 0;
	struct ir_options options = ir_default_options();
	int32_t axes[IR_MAX_RANK];
	struct operand inputs[2];
	bool channels_last;

	options.keep_dims = call_int(site.call, 2, 0) != 0;
	channels_last = options.keep_dims && site_is_channels_last(site);
	/* The axes that remain are in the same order in both formats, unless C is with H or W. */
	if (!options.keep_dims && (reduced & 0x2 || (reduced & 0xc) == 0xc))
		channels_last = lowering_has_channels_last(lowering, site.operands[0]);
	inputs[0] = lowering_fetch(lowering, site.operands[0], channels_last);
	if (!reduced)
		emit_refuse(&lowering->emitter, MALFORMED);
	if (lowering->emitter.status)
		return;

	for (int32_t axis = 0; axis < (int32_t)inputs[0].tensor.rank; axis++)
		if (reduced & 1u << (channels_last ? to_channels_last[axis] : axis))
			axes[count++] = axis;
	inputs[1] = emit_int32s(&lowering->emitter, axes, count);
	/* A result without the reduced axes has its own order, even if it has four left. */
	channels_last &= options.keep_dims;
	lowering_define(lowering, site,
			emit_node(&lowering->emitter, IR_MEAN, &options, inputs, 2,
				  lowering_describe(lowering, site, channels_last)),
			channels_last);
}
