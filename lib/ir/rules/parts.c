// SPDX-License-Identifier: MIT
/* Rules of the operators that join tensors, or take parts of one. */
#include "ir/rules/rules.h"

#include "base/error.h"
#include "base/util.h"

int rule_concatenation(struct resolution *r)
{
	struct dims dims = dims_of(rule_input(r, 0));
	uint32_t *axis = &r->parameters.axis;
	int ret = rule_axis(r, r->node->options.axis, dims.rank, axis);

	if (ret)
		return ret;
	if (r->node->options.activation != IR_ACTIVATION_NONE)
		return failure(r->error, -ENOTSUP, "it has a fused activation");
	for (uint32_t i = 1; i < r->node->input_count; i++) {
		if (rule_input(r, i)->rank != dims.rank)
			return failure(r->error, -EINVAL, "the inputs differ in rank");
		dims.sizes[*axis] += rule_input(r, i)->shape[*axis];
	}
	return rule_output(r, dims);
}

int rule_pack(struct resolution *r)
{
	const struct ir_tensor *input = rule_input(r, 0);
	struct dims dims = { 0 };
	int ret = rule_axis(r, r->node->options.axis, input->rank + 1, &r->parameters.axis);

	if (ret)
		return ret;
	dims_append_axes(&dims, input, 0, r->parameters.axis);
	dims_append(&dims, r->node->input_count);
	dims_append_axes(&dims, input, r->parameters.axis, input->rank);
	return rule_output(r, dims);
}

int rule_unpack(struct resolution *r)
{
	const struct ir_tensor *input = rule_input(r, 0);
	struct dims dims = { 0 };
	int ret = rule_axis(r, r->node->options.axis, input->rank, &r->parameters.axis);

	if (ret)
		return ret;
	dims_append_axes(&dims, input, 0, r->parameters.axis);
	dims_append_axes(&dims, input, r->parameters.axis + 1, input->rank);
	for (int32_t i = 0; !ret && i < input->shape[r->parameters.axis]; i++)
		ret = rule_output(r, dims);
	return ret;
}

int rule_split(struct resolution *r)
{
	struct dims dims = dims_of(rule_input(r, 1));
	uint32_t count = r->node->output_count;
	int ret = rule_axis_input(r, 0, dims.rank, &r->parameters.axis);

	if (ret)
		return ret;
	if (dims.sizes[r->parameters.axis] % count)
		return rule_mismatch(r, "number of parts");
	dims.sizes[r->parameters.axis] /= count;
	for (uint32_t i = 0; !ret && i < count; i++)
		ret = rule_output(r, dims);
	return ret;
}

int rule_split_v(struct resolution *r)
{
	const struct ir_tensor *sizes = rule_input(r, 1);
	struct dims dims = dims_of(rule_input(r, 0));
	uint32_t count = r->node->output_count;
	int ret = rule_axis_input(r, 2, dims.rank, &r->parameters.axis);
	int64_t rest;

	if (ret)
		return ret;
	if (ir_tensor_elements(sizes) != count)
		return rule_mismatch(r, "sizes of the parts");
	rest = dims.sizes[r->parameters.axis];
	for (uint32_t i = 0; i < count; i++)
		rest -= MAX(integer_at(sizes, i), 0);
	for (uint32_t i = 0; !ret && i < count; i++) {
		int64_t size = integer_at(sizes, i);

		dims.sizes[r->parameters.axis] = size == -1 ? rest : size;
		ret = rule_output(r, dims);
	}
	return ret;
}

int rule_gather(struct resolution *r)
{
	const struct ir_tensor *input = rule_input(r, 0), *indices = rule_input(r, 1);
	int64_t batch_dims = r->node->options.batch_dims;
	uint32_t *axis = &r->parameters.gather.axis;
	struct dims dims = { 0 };
	int ret = rule_axis(r, r->node->options.axis, input->rank, axis);

	if (ret)
		return ret;
	if (batch_dims < 0)
		batch_dims += indices->rank;
	if (batch_dims < 0 || batch_dims > MIN(*axis, indices->rank))
		return rule_mismatch(r, "batch dimensions");
	r->parameters.gather.batch_dims = (uint32_t)batch_dims;
	dims_append_axes(&dims, input, 0, *axis);
	dims_append_axes(&dims, indices, (uint32_t)batch_dims, indices->rank);
	dims_append_axes(&dims, input, *axis + 1, input->rank);
	return rule_output(r, dims);
}

int rule_gather_nd(struct resolution *r)
{
	const struct ir_tensor *input = rule_input(r, 0), *indices = rule_input(r, 1);
	struct dims dims = { 0 };

	if (!indices->rank || (uint32_t)indices->shape[indices->rank - 1] > input->rank)
		return rule_mismatch(r, "indices");
	dims_append_axes(&dims, indices, 0, indices->rank - 1);
	dims_append_axes(&dims, input, (uint32_t)indices->shape[indices->rank - 1], input->rank);
	return rule_output(r, dims);
}

struct range {
	int64_t begin, size, stride;
};

static void set_range(struct resolution *r, uint32_t axis, struct range range)
{
	r->parameters.slice.begin[axis] = range.size ? (uint32_t)range.begin : 0;
	r->parameters.slice.size[axis] = (uint32_t)range.size;
	r->parameters.slice.stride[axis] = (int32_t)range.stride;
}

int rule_reverse(struct resolution *r)
{
	const struct ir_tensor *input = rule_input(r, 0);
	uint32_t axes;
	int ret = rule_axes_input(r, 1, input->rank, &axes);

	for (uint32_t axis = 0; !ret && axis < input->rank; axis++) {
		int64_t size = input->shape[axis];

		set_range(r, axis,
			  axes >> axis & 1 ? (struct range){ size - 1, size, -1 } :
					     (struct range){ 0, size, 1 });
	}
	return ret ?: rule_same(r);
}

int rule_slice(struct resolution *r)
{
	const struct ir_tensor *input = rule_input(r, 0), *begin = rule_input(r, 1);
	struct dims dims = integers_of(rule_input(r, 2));

	if (ir_tensor_elements(begin) != input->rank || dims.rank != input->rank)
		return rule_mismatch(r, "slice");
	if (!ir_is_parameter(begin))
		r->kind = OP_DYNAMIC_SLICE;
	for (uint32_t axis = 0; axis < dims.rank; axis++) {
		int64_t first = r->kind == OP_SLICE ? integer_at(begin, axis) : 0;

		if (dims.sizes[axis] == -1 && r->kind != OP_SLICE)
			return failure(r->error, -ENOTSUP, "its size depends on the data");
		if (dims.sizes[axis] == -1)
			dims.sizes[axis] = input->shape[axis] - first;
		if (first < 0 || dims.sizes[axis] < 0 ||
		    first + dims.sizes[axis] > input->shape[axis])
			return failure(r->error, -EINVAL, "the slice lies outside its input");
		set_range(r, axis, (struct range){ first, dims.sizes[axis], 1 });
	}
	return rule_output(r, dims);
}

/* As in Python: negative counts from the end, and what is outside stops at the edge. */
static int64_t resolve_index(int64_t index, int64_t length, int64_t stride)
{
	int64_t lowest = stride > 0 ? 0 : -1;

	if (index < 0)
		index += length;
	return MAX(lowest, MIN(index, length + lowest));
}

static bool has_bit(int32_t mask, size_t entry)
{
	return (uint32_t)mask >> entry & 1;
}

/* What @entry of the begin, end and strides operands takes from an axis of @length. */
static struct range strided_range(const struct resolution *r, size_t entry, int64_t length)
{
	const struct ir_options *options = &r->node->options;
	int64_t begin = integer_at(rule_input(r, 1), entry);
	int64_t end = integer_at(rule_input(r, 2), entry);
	int64_t stride = integer_at(rule_input(r, 3), entry);
	int64_t step = MAX(stride, -stride), distance;

	if (has_bit(options->begin_mask, entry))
		begin = stride > 0 ? 0 : length - 1;
	else
		begin = resolve_index(begin, length, stride);
	if (has_bit(options->shrink_axis_mask, entry))
		return (struct range){ begin, 1, 1 };
	if (has_bit(options->end_mask, entry))
		end = stride > 0 ? length : -1;
	else
		end = resolve_index(options->offset ? begin + end : end, length, stride);
	distance = MAX(stride > 0 ? end - begin : begin - end, 0);
	return (struct range){ begin, (distance + step - 1) / step, stride };
}

/* Take the input's axes from @axis up to @end whole, and return @end. */
static uint32_t take_whole(struct resolution *r, struct dims *dims, uint32_t axis, uint32_t end)
{
	for (; axis < end; axis++) {
		set_range(r, axis, (struct range){ 0, rule_input(r, 0)->shape[axis], 1 });
		dims_append(dims, rule_input(r, 0)->shape[axis]);
	}
	return end;
}

int rule_strided_slice(struct resolution *r)
{
	const struct ir_options *options = &r->node->options;
	const struct ir_tensor *input = rule_input(r, 0);
	size_t count = ir_tensor_elements(rule_input(r, 1));
	uint32_t named = 0, axis = 0;
	struct dims dims = { 0 };

	if (count > (size_t)2 * IR_MAX_RANK || ir_tensor_elements(rule_input(r, 2)) != count ||
	    ir_tensor_elements(rule_input(r, 3)) != count)
		return rule_mismatch(r, "slice");
	for (size_t entry = 0; entry < count; entry++)
		named += !has_bit(options->ellipsis_mask | options->new_axis_mask, entry);
	if (named > input->rank || __builtin_popcount((uint32_t)options->ellipsis_mask) > 1)
		return rule_mismatch(r, "slice");

	for (size_t entry = 0; entry < count; entry++) {
		if (has_bit(options->ellipsis_mask, entry)) {
			axis = take_whole(r, &dims, axis, axis + input->rank - named);
		} else if (has_bit(options->new_axis_mask, entry)) {
			dims_append(&dims, 1);
		} else if (!integer_at(rule_input(r, 3), entry)) {
			return failure(r->error, -EINVAL, "a stride is 0");
		} else {
			struct range range = strided_range(r, entry, input->shape[axis]);

			set_range(r, axis++, range);
			if (!has_bit(options->shrink_axis_mask, entry))
				dims_append(&dims, range.size);
		}
	}
	take_whole(r, &dims, axis, input->rank);
	return rule_output(r, dims);
}
