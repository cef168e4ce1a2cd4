// SPDX-License-Identifier: MIT
#include "ir/rules/rules.h"

#include "base/error.h"
#include "base/util.h"
#include "ops/host/numbers.h"

/* An axis may be listed more than once. */
#define MAX_LISTED_AXES 64

static int check_input(struct resolution *r, uint32_t index)
{
	const struct ir_tensor *tensor = rule_input(r, index);
	enum ir_role role = ir_operand_role(r->node, index);

	if (role == IR_ROLE_NONE)
		return failure(r->error, -EINVAL, "it has too many inputs");
	if (role == IR_ROLE_SHAPE ||
	    (!tensor && (role == IR_ROLE_BIAS || role == IR_ROLE_OPTIONAL_DATA)))
		return 0;
	if (!tensor)
		return failure(r->error, -EINVAL, "input %u is missing", index);
	if (tensor->reason)
		return failure(r->error, -ENOTSUP, "tensor \"%.100s\" %s", tensor->name,
			       tensor->reason);
	if (role == IR_ROLE_PARAMETER && !ir_is_parameter(tensor))
		return failure(r->error, -ENOTSUP, "input %u is not a constant of integers", index);
	return 0;
}

int resolve(struct resolution *r)
{
	const struct ir_operator *row = ir_operator(r->node->op);
	uint32_t expected;
	int ret = 0;

	if (!row->rule)
		return failure(r->error, -ENOTSUP, "it is not implemented");
	if (!r->node->output_count)
		return failure(r->error, -EINVAL, "it has no output");
	expected = (uint32_t)strcspn(row->roles, "*");
	for (uint32_t i = 0; !ret && i < MAX(r->node->input_count, expected); i++)
		ret = check_input(r, i);
	r->kind = row->kind;
	ret = ret ?: row->rule(r);
	if (!ret && r->output_count != r->node->output_count)
		return failure(r->error, -EINVAL, "it has too many outputs");
	return ret;
}

int rule_mismatch(struct resolution *r, const char *what)
{
	return failure(r->error, -EINVAL, "the %s and the tensors' shapes disagree", what);
}

/* ExecuTorch may store a scalar as a vector of one element. */
static bool is_scalar(const struct ir_tensor *tensor)
{
	return tensor->rank <= 1 && ir_tensor_elements(tensor) == 1;
}

int rule_output(struct resolution *r, struct dims dims)
{
	const struct ir_tensor *stored = ir_output(r->graph, r->node, r->output_count);
	struct ir_tensor tensor;
	bool differs;
	int ret;

	if (!stored)
		return failure(r->error, -EINVAL, "it has too few outputs");
	tensor = *stored;
	tensor.rank = dims.rank;
	differs = dims.rank != stored->rank;
	memset(tensor.shape, 0, sizeof(tensor.shape));
	for (uint32_t axis = 0; axis < MIN(dims.rank, IR_MAX_RANK); axis++) {
		if (dims.sizes[axis] < 0 || dims.sizes[axis] > INT32_MAX)
			return failure(r->error, -EINVAL,
				       "axis %u of its output would have size %lld", axis,
				       (long long)dims.sizes[axis]);
		tensor.shape[axis] = (int32_t)dims.sizes[axis];
		differs |= tensor.shape[axis] != stored->shape[axis];
	}
	ret = ir_check_shape(&tensor, r->error);
	if (ret)
		return ret;
	if (r->revisable) {
		tensor.is_revised |= differs;
		if (tensor.reason == ir_dynamic_shape)
			tensor.reason = NULL;
		r->revisable[r->node->outputs[r->output_count]] = tensor;
	} else if (differs && !(is_scalar(&tensor) && is_scalar(stored))) {
		return failure(r->error, -EINVAL,
			       "the shape of output %u does not follow from the inputs",
			       r->output_count);
	}
	r->output_count++;
	return 0;
}

void dims_append(struct dims *dims, int64_t size)
{
	if (dims->rank < IR_MAX_RANK)
		dims->sizes[dims->rank] = size;
	dims->rank++;
}

void dims_append_axes(struct dims *dims, const struct ir_tensor *tensor, uint32_t first,
		      uint32_t end)
{
	for (uint32_t axis = first; axis < end; axis++)
		dims_append(dims, tensor->shape[axis]);
}

struct dims dims_of(const struct ir_tensor *tensor)
{
	struct dims dims = { 0 };

	dims_append_axes(&dims, tensor, 0, tensor->rank);
	return dims;
}

int dims_broadcast(struct resolution *r, struct dims *dims, const struct ir_tensor *tensor,
		   uint32_t rank)
{
	struct dims result = { .rank = MAX(dims->rank, rank) };

	for (uint32_t back = 1; back <= result.rank; back++) {
		int64_t a = back <= dims->rank ? dims->sizes[dims->rank - back] : 1;
		int64_t b = back <= rank ? tensor->shape[rank - back] : 1;

		if (a != b && a != 1 && b != 1)
			return failure(r->error, -EINVAL, "the inputs' shapes do not broadcast");
		result.sizes[result.rank - back] = a == 1 ? b : a;
	}
	*dims = result;
	return 0;
}

int64_t integer_at(const struct ir_tensor *tensor, size_t index)
{
	int64_t value = load_integer(tensor->type, tensor->data, index);

	return MAX(MIN(value, INT32_MAX), INT32_MIN);
}

struct dims integers_of(const struct ir_tensor *tensor)
{
	struct dims dims = { .rank = (uint32_t)ir_tensor_elements(tensor) };

	for (uint32_t i = 0; i < MIN(dims.rank, IR_MAX_RANK); i++)
		dims.sizes[i] = integer_at(tensor, i);
	return dims;
}

int rule_axis(struct resolution *r, int64_t axis, uint32_t rank, uint32_t *resolved)
{
	if (axis < -(int64_t)rank || axis >= rank || axis >= IR_MAX_RANK)
		return failure(r->error, -EINVAL, "axis %lld is outside a tensor of rank %u",
			       (long long)axis, rank);
	*resolved = (uint32_t)(axis < 0 ? axis + rank : axis);
	return 0;
}

int rule_axis_input(struct resolution *r, uint32_t input, uint32_t rank, uint32_t *resolved)
{
	if (ir_tensor_elements(rule_input(r, input)) != 1)
		return failure(r->error, -EINVAL, "it needs exactly one axis");
	return rule_axis(r, integer_at(rule_input(r, input), 0), rank, resolved);
}

int rule_axes_input(struct resolution *r, uint32_t input, uint32_t rank, uint32_t *mask)
{
	const struct ir_tensor *axes = rule_input(r, input);
	size_t count = ir_tensor_elements(axes);

	*mask = 0;
	if (count > MAX_LISTED_AXES)
		return rule_mismatch(r, "axes");
	/* LiteRT ignores the axes of a scalar. */
	for (size_t i = 0; rank && i < count; i++) {
		uint32_t axis;
		int ret = rule_axis(r, integer_at(axes, i), rank, &axis);

		if (ret)
			return ret;
		*mask |= 1u << axis;
	}
	return 0;
}
