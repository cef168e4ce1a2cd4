// SPDX-License-Identifier: MIT
/* Lowering the operators that rearrange a tensor. Their results keep the input's quantisation. */
#include <stdlib.h>

#include "base/util.h"
#include "compiler/pte/lowering.h"

void lower_view(struct lowering *lowering, struct site site)
{
	struct operand x = lowering_fetch(lowering, site.operands[0], false);
	const struct ir_tensor *output = site_output(site);

	lowering_define(lowering, site,
			emit_reshape(&lowering->emitter, x, output->shape, output->rank), false);
}

/* One transposition does the operator's, and the changes of format on either side. */
void lower_permute(struct lowering *lowering, struct site site)
{
	bool from_last = lowering_has_channels_last(lowering, site.operands[0]);
	struct operand x = lowering_fetch(lowering, site.operands[0], from_last);
	int32_t own[IR_MAX_RANK], merged[IR_MAX_RANK] = { 0 };
	bool to_last = site_is_channels_last(site);

	if (!call_permutation(site.call, own) || site_output(site)->rank != x.tensor.rank) {
		emit_refuse(&lowering->emitter, MALFORMED);
		return;
	}
	for (int32_t axis = 0; axis < (int32_t)x.tensor.rank; axis++)
		merged[axis] =
			axis_in_format(own[to_last ? to_channels_last[axis] : axis], from_last);
	lowering_define(lowering, site, emit_transpose(&lowering->emitter, x, merged), to_last);
}

void lower_cat(struct lowering *lowering, struct site site)
{
	struct emitter *emitter = &lowering->emitter;
	struct operand *parts = emit_alloc(emitter, site.operand_count, sizeof(*parts));
	bool channels_last = site_is_channels_last(site);
	int32_t axis = call_axis(site.call, 1);

	for (uint32_t i = 0; parts && i < site.operand_count; i++) {
		parts[i] = lowering_fetch_part(lowering, site, i, channels_last);
		parts[i] = emit_requantize(emitter, parts[i], site_wanted(site));
	}
	if (axis < 0)
		emit_refuse(emitter, MALFORMED);
	if (parts && !emitter->status)
		lowering_define(lowering, site,
				emit_concatenation(emitter, parts, site.operand_count,
						   axis_in_format(axis, channels_last)),
				channels_last);
}

/* Negative padding crops. The value may lie outside the input's range, so requantise first. */
void lower_pad(struct lowering *lowering, struct site site)
{
	bool channels_last = site_is_channels_last(site);
	struct operand x = lowering_fetch(lowering, site.operands[0], channels_last);
	int32_t begin[IR_MAX_RANK], size[IR_MAX_RANK], before[IR_MAX_RANK], after[IR_MAX_RANK];
	int32_t own_before[IR_MAX_RANK], own_after[IR_MAX_RANK];
	struct emitter *emitter = &lowering->emitter;

	if (!call_paddings(site.call, own_before, own_after)) {
		emit_refuse(emitter, MALFORMED);
		return;
	}
	for (int32_t own = 0; own < (int32_t)x.tensor.rank; own++) {
		int32_t axis = axis_in_format(own, channels_last);

		begin[axis] = -MIN(own_before[own], 0);
		size[axis] = x.tensor.shape[axis] - begin[axis] + MIN(own_after[own], 0);
		before[axis] = MAX(own_before[own], 0);
		after[axis] = MAX(own_after[own], 0);
	}
	x = emit_requantize(emitter, emit_slice(emitter, x, begin, size), site_wanted(site));
	x = emit_pad(emitter, x, before, after, (float)call_number(site.call, 2, 0));
	lowering_define(lowering, site, x, channels_last);
}

void lower_reflection_pad(struct lowering *lowering, struct site site)
{
	bool channels_last = site_is_channels_last(site);
	struct operand x = lowering_fetch(lowering, site.operands[0], channels_last);
	int32_t own[2][IR_MAX_RANK], sides[2][IR_MAX_RANK];

	if (!call_paddings(site.call, own[0], own[1])) {
		emit_refuse(&lowering->emitter, MALFORMED);
		return;
	}
	for (int side = 0; side < 2; side++)
		for (int32_t axis = 0; axis < (int32_t)x.tensor.rank; axis++)
			sides[side][axis_in_format(axis, channels_last)] = own[side][axis];
	lowering_define(lowering, site, emit_reflection(&lowering->emitter, x, sides[0], sides[1]),
			channels_last);
}

static struct operand emit_stretch(struct emitter *emitter, struct operand x, int32_t axis,
				   int32_t start, int32_t count)
{
	int32_t begin[IR_MAX_RANK] = { 0 };
	struct ir_tensor result = x.tensor;

	begin[axis] = start;
	result.shape[axis] = count;
	return emit_slice(emitter, x, begin, result.shape);
}

bool read_indexing(struct site site, struct indexing *indexing)
{
	struct ir_tensor indices;
	int32_t size;

	*indexing = (struct indexing){ .axis = call_indexed_axis(site.call), .reflects = true };
	if (indexing->axis < 0)
		return false;
	indices = analysis_constant(site.analysis,
				    site.call.flow->graph->nodes[site.call.node].inputs[1]);
	size = site_input(site, 0)->shape[indexing->axis];
	if (!indices.data || indices.rank != 1 ||
	    (indices.type != NEUTRON_TYPE_INT64 && indices.type != NEUTRON_TYPE_INT32))
		return false;
	for (int32_t i = 0, previous = 0; i < indices.shape[0]; i++) {
		double given = constant_element(&indices, i);
		int32_t index;

		if (given < -size || given >= size)
			return false;
		index = (int32_t)(given < 0 ? given + size : given);
		if (!i)
			indexing->before = index;
		indexing->reflects &= index == size - 1 - abs(size - 1 - abs(i - indexing->before));
		if ((!i || index != previous + 1) && indexing->run_count++ < MAX_INDEX_RUNS)
			indexing->runs[indexing->run_count - 1].start = index;
		if (indexing->run_count <= MAX_INDEX_RUNS)
			indexing->runs[indexing->run_count - 1].count++;
		previous = index;
	}
	indexing->after = indices.shape[0] - size - indexing->before;
	indexing->reflects &= indexing->after >= 0;
	return indexing->reflects || (indexing->run_count && indexing->run_count <= MAX_INDEX_RUNS);
}

/* Export writes paddings by reflection and by replication as an index for each axis. */
void lower_index(struct lowering *lowering, struct site site)
{
	bool channels_last = site_is_channels_last(site);
	struct operand x = lowering_fetch(lowering, site.operands[0], channels_last);
	int32_t before[IR_MAX_RANK] = { 0 }, after[IR_MAX_RANK] = { 0 }, axis;
	struct emitter *emitter = &lowering->emitter;
	struct operand parts[MAX_INDEX_RUNS];
	struct indexing indexing;

	if (!read_indexing(site, &indexing) || emitter->status) {
		emit_refuse(emitter, MALFORMED);
		return;
	}
	axis = axis_in_format(indexing.axis, channels_last);
	if (indexing.reflects) {
		before[axis] = indexing.before;
		after[axis] = indexing.after;
		x = emit_reflection(emitter, x, before, after);
	} else {
		for (uint32_t i = 0; i < indexing.run_count; i++)
			parts[i] = emit_stretch(emitter, x, axis, indexing.runs[i].start,
						indexing.runs[i].count);
		x = emit_concatenation(emitter, parts, indexing.run_count, axis);
	}
	lowering_define(lowering, site, x, channels_last);
}

void lower_select(struct lowering *lowering, struct site site)
{
	struct operand x = lowering_fetch(lowering, site.operands[0], false);
	const struct ir_tensor *output = site_output(site);
	struct emitter *emitter = &lowering->emitter;
	struct slice slice;

	if (!call_slice(site.call, &slice)) {
		emit_refuse(emitter, MALFORMED);
		return;
	}
	x = emit_stretch(emitter, x, slice.axis, slice.start, 1);
	lowering_define(lowering, site, emit_reshape(emitter, x, output->shape, output->rank),
			false);
}

/* Each part is a slice, since each may be quantised in its own way or not be used at all. */
void lower_split(struct lowering *lowering, struct site site)
{
	const struct ir_graph *graph = site.call.flow->graph;
	bool channels_last = site_is_channels_last(site);
	struct operand x = lowering_fetch(lowering, site.operands[0], channels_last);
	int32_t axis = call_axis(site.call, 2);
	int64_t start = 0;

	for (uint32_t i = 0; axis >= 0 && i < site.output; i++)
		start += ir_output(graph, &graph->nodes[site.call.node], i)->shape[axis];
	if (axis < 0 || start + site_output(site)->shape[axis] > site_input(site, 0)->shape[axis] ||
	    lowering->emitter.status) {
		emit_refuse(&lowering->emitter, MALFORMED);
		return;
	}
	x = emit_stretch(&lowering->emitter, x, axis_in_format(axis, channels_last), (int32_t)start,
			 site_output(site)->shape[axis]);
	lowering_define(lowering, site, x, channels_last);
}

static struct operand emit_strided_slice(struct emitter *emitter, struct operand x,
					 const int32_t *begin, struct ir_tensor result,
					 int32_t axis, int32_t step)
{
	int32_t end[IR_MAX_RANK], strides[IR_MAX_RANK] = { 1, 1, 1, 1, 1, 1, 1, 1 };
	struct operand inputs[4] = { x };

	memcpy(end, x.tensor.shape, sizeof(end));
	end[axis] = begin[axis] + (result.shape[axis] - 1) * step + 1;
	strides[axis] = step;
	inputs[1] = emit_int32s(emitter, begin, result.rank);
	inputs[2] = emit_int32s(emitter, end, result.rank);
	inputs[3] = emit_int32s(emitter, strides, result.rank);
	return emit_node(emitter, IR_STRIDED_SLICE, NULL, inputs, 4, result);
}

void lower_slice(struct lowering *lowering, struct site site)
{
	bool channels_last = site_is_channels_last(site);
	struct operand x = lowering_fetch(lowering, site.operands[0], channels_last);
	struct emitter *emitter = &lowering->emitter;
	int32_t begin[IR_MAX_RANK] = { 0 }, axis;
	struct ir_tensor result = x.tensor;
	struct slice slice;

	if (!call_slice(site.call, &slice)) {
		emit_refuse(emitter, MALFORMED);
		return;
	}
	axis = axis_in_format(slice.axis, channels_last);
	begin[axis] = slice.start;
	result.shape[axis] = site_output(site)->shape[slice.axis];
	if (slice.step == 1)
		x = emit_slice(emitter, x, begin, result.shape);
	else
		x = emit_strided_slice(emitter, x, begin, result, axis, slice.step);
	lowering_define(lowering, site, x, channels_last);
}

void lower_upsample(struct lowering *lowering, struct site site)
{
	struct operand inputs[] = {
		lowering_fetch(lowering, site.operands[0], true),
		emit_int32s(&lowering->emitter, site_output(site)->shape + 2, 2),
	};
	struct ir_options options = ir_default_options();
	struct ir_tensor result = inputs[0].tensor;
	enum ir_op op = IR_RESIZE_NEAREST_NEIGHBOR;

	if (site.id == ATEN_UPSAMPLE_BILINEAR) {
		op = IR_RESIZE_BILINEAR;
		options.align_corners = call_int(site.call, 2, 0) != 0;
		options.half_pixel_centers = !options.align_corners;
	}
	result.shape[1] = site_output(site)->shape[2];
	result.shape[2] = site_output(site)->shape[3];
	lowering_define(lowering, site,
			emit_node(&lowering->emitter, op, &options, inputs, 2, result), true);
}
