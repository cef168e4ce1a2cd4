// SPDX-License-Identifier: MIT
/* Rules of the operators that work on elements, reduce them, or describe a shape. */
#include "ir/rules/rules.h"

#include <math.h>

#include "base/error.h"
#include "base/util.h"
#include "base/element.h"

int rule_same(struct resolution *r)
{
	return rule_output(r, dims_of(rule_input(r, 0)));
}

int rule_broadcast(struct resolution *r)
{
	struct dims dims = { 0 };
	int ret = 0;

	r->parameters.activation = (uint32_t)r->node->options.activation;
	for (uint32_t i = 0; !ret && i < r->node->input_count; i++)
		ret = dims_broadcast(r, &dims, rule_input(r, i), rule_input(r, i)->rank);
	return ret ?: rule_output(r, dims);
}

int rule_select(struct resolution *r)
{
	return rule_output(r, dims_of(rule_input(r, 1)));
}

int rule_gelu(struct resolution *r)
{
	r->parameters.approximate = !!r->node->options.approximate;
	return rule_same(r);
}

int rule_leaky_relu(struct resolution *r)
{
	r->parameters.alpha = r->node->options.alpha;
	return rule_same(r);
}

int rule_normalization(struct resolution *r)
{
	if (r->node->options.activation != IR_ACTIVATION_NONE)
		return failure(r->error, -ENOTSUP, "it has a fused activation");
	return rule_same(r);
}

int rule_softmax(struct resolution *r)
{
	r->parameters.softmax.beta = r->node->options.beta;
	return rule_axis(r, -1, rule_input(r, 0)->rank, &r->parameters.softmax.axis) ?:
										       rule_same(r);
}

int rule_cumsum(struct resolution *r)
{
	r->parameters.cumsum.exclusive = !!r->node->options.exclusive;
	r->parameters.cumsum.reverse = !!r->node->options.reverse;
	return rule_axis_input(r, 1, rule_input(r, 0)->rank, &r->parameters.cumsum.axis) ?:
		       rule_same(r);
}

static int output_without(struct resolution *r, uint32_t axes, bool keeps_axes)
{
	const struct ir_tensor *input = rule_input(r, 0);
	struct dims dims = { 0 };

	for (uint32_t axis = 0; axis < input->rank; axis++)
		if (!(axes >> axis & 1))
			dims_append(&dims, input->shape[axis]);
		else if (keeps_axes)
			dims_append(&dims, 1);
	return rule_output(r, dims);
}

int rule_reduction(struct resolution *r)
{
	int ret = rule_axes_input(r, 1, rule_input(r, 0)->rank, &r->parameters.axes);

	return ret ?: output_without(r, r->parameters.axes, r->node->options.keep_dims);
}

int rule_argument(struct resolution *r)
{
	int ret = rule_axis_input(r, 1, rule_input(r, 0)->rank, &r->parameters.axis);

	return ret ?: output_without(r, 1u << r->parameters.axis, false);
}

int rule_top_k(struct resolution *r)
{
	struct dims dims = dims_of(rule_input(r, 0)), k = integers_of(rule_input(r, 1));

	if (!dims.rank || k.rank != 1 || k.sizes[0] > dims.sizes[dims.rank - 1])
		return rule_mismatch(r, "number of elements to keep");
	dims.sizes[dims.rank - 1] = k.sizes[0];
	return rule_output(r, dims) ?: rule_output(r, dims);
}

int rule_detection(struct resolution *r)
{
	const struct op_detection *options = r->node->options.detection;
	int64_t count;
	int ret;

	if (!options)
		return failure(r->error, -EINVAL, "its options are missing or damaged");
	r->parameters.detection = *options;
	count = (int64_t)options->max_detections * options->max_classes_per_detection;
	ret = rule_output(r, (struct dims){ 3, { 1, count, 4 } });
	ret = ret ?: rule_output(r, (struct dims){ 2, { 1, count } });
	ret = ret ?: rule_output(r, (struct dims){ 2, { 1, count } });
	return ret ?: rule_output(r, (struct dims){ 1, { 1 } });
}

int rule_shape(struct resolution *r)
{
	return rule_output(r, (struct dims){ 1, { rule_input(r, 0)->rank } });
}

int rule_rank(struct resolution *r)
{
	return rule_output(r, (struct dims){ 0 });
}

int rule_range(struct resolution *r)
{
	double values[3], count;

	for (uint32_t i = 0; i < ARRAY_SIZE(values); i++) {
		const struct ir_tensor *input = rule_input(r, i);

		if (!input->data || ir_tensor_elements(input) != 1)
			return failure(r->error, -ENOTSUP, "input %u is not a constant scalar", i);
		values[i] = element_load(input->type, input->data, 0);
	}
	if (!isfinite(values[2]) || values[2] == 0)
		return failure(r->error, -EINVAL, "its step is 0 or not finite");
	count = (values[1] - values[0]) / values[2];
	if (rule_input(r, 0)->type == NEUTRON_TYPE_FLOAT32)
		count = ((float)values[1] - (float)values[0]) / (float)values[2];
	if (!(count >= 0 && count <= INT32_MAX))
		return failure(r->error, -EINVAL, "its steps do not lead to its limit");
	return rule_output(r, (struct dims){ 1, { (int64_t)ceil(count) } });
}
