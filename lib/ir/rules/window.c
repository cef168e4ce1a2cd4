// SPDX-License-Identifier: MIT
/* Rules of the operators on images and matrices. */
#include "ir/rules/rules.h"

#include "base/error.h"
#include "base/util.h"

static int set_window(struct resolution *r, const struct ir_tensor *input)
{
	const struct ir_options *options = &r->node->options;

	if (input->rank != 4)
		return failure(r->error, -EINVAL, "the input must have 4 dimensions");
	if (options->stride_h < 1 || options->stride_w < 1)
		return failure(r->error, -EINVAL, "a stride is not positive");
	r->parameters.window = (struct op_window){
		.activation = (uint32_t)options->activation,
		.padding = (uint32_t)options->padding,
		.stride_height = (uint32_t)options->stride_h,
		.stride_width = (uint32_t)options->stride_w,
		.dilation_height = 1,
		.dilation_width = 1,
	};
	return 0;
}

static int64_t positions(int32_t padding, int64_t size, int64_t extent, int64_t stride)
{
	return (size + stride - (padding == IR_PADDING_SAME ? 1 : extent)) / stride;
}

/* @height and @width are what the window covers. */
static int slide_window(struct resolution *r, int64_t height, int64_t width, int64_t channels)
{
	const struct ir_options *options = &r->node->options;
	struct dims dims = dims_of(rule_input(r, 0));

	dims.sizes[1] = positions(options->padding, dims.sizes[1], height, options->stride_h);
	dims.sizes[2] = positions(options->padding, dims.sizes[2], width, options->stride_w);
	dims.sizes[3] = channels;
	return rule_output(r, dims);
}

int rule_convolution(struct resolution *r)
{
	const struct ir_options *options = &r->node->options;
	const struct ir_tensor *filter = rule_input(r, 1);
	int ret = set_window(r, rule_input(r, 0));

	if (ret)
		return ret;
	if (filter->rank != 4)
		return failure(r->error, -EINVAL, "the filter must have 4 dimensions");
	if (options->dilation_h < 1 || options->dilation_w < 1)
		return failure(r->error, -EINVAL, "a dilation is not positive");
	r->parameters.window.dilation_height = (uint32_t)options->dilation_h;
	r->parameters.window.dilation_width = (uint32_t)options->dilation_w;
	return slide_window(r, (int64_t)(filter->shape[1] - 1) * options->dilation_h + 1,
			    (int64_t)(filter->shape[2] - 1) * options->dilation_w + 1,
			    filter->shape[r->kind == OP_DEPTHWISE_CONV_2D ? 3 : 0]);
}

int rule_pool(struct resolution *r)
{
	const struct ir_options *options = &r->node->options;
	int ret = set_window(r, rule_input(r, 0));

	if (ret)
		return ret;
	r->parameters.window.filter_height = (uint32_t)options->filter_h;
	r->parameters.window.filter_width = (uint32_t)options->filter_w;
	return slide_window(r, options->filter_h, options->filter_w, rule_input(r, 0)->shape[3]);
}

int rule_transpose_conv(struct resolution *r)
{
	return set_window(r, rule_input(r, 2)) ?: rule_output(r, integers_of(rule_input(r, 0)));
}

int rule_resize(struct resolution *r)
{
	struct dims dims = dims_of(rule_input(r, 0)), size = integers_of(rule_input(r, 1));

	if (dims.rank != 4 || size.rank != 2)
		return rule_mismatch(r, "new size");
	r->parameters.resize.align_corners = !!r->node->options.align_corners;
	r->parameters.resize.half_pixel_centers = !!r->node->options.half_pixel_centers;
	dims.sizes[1] = size.sizes[0];
	dims.sizes[2] = size.sizes[1];
	return rule_output(r, dims);
}

int rule_fully_connected(struct resolution *r)
{
	const struct ir_tensor *input = rule_input(r, 0), *filter = rule_input(r, 1);
	struct dims dims = { 0 };

	if (r->node->options.weights_format)
		return failure(r->error, -ENOTSUP, "its weights are shuffled");
	if (!input->rank || filter->rank != 2 || !filter->shape[1] ||
	    ir_tensor_elements(input) % (size_t)filter->shape[1])
		return rule_mismatch(r, "weights");
	r->parameters.activation = (uint32_t)r->node->options.activation;
	if (r->node->options.keep_num_dims)
		dims_append_axes(&dims, input, 0, input->rank - 1);
	else
		dims_append(&dims, (int64_t)ir_tensor_elements(input) / filter->shape[1]);
	dims_append(&dims, filter->shape[0]);
	return rule_output(r, dims);
}

int rule_matmul(struct resolution *r)
{
	const struct ir_tensor *a = rule_input(r, 0), *b = rule_input(r, 1);
	bool transposes_a = r->node->options.adj_x, transposes_b = r->node->options.adj_y;
	struct dims dims = { 0 };
	int ret;

	if (a->rank < 2 || b->rank < 2)
		return failure(r->error, -EINVAL, "the inputs must have at least 2 dimensions");
	r->parameters.matmul.transpose_a = transposes_a;
	r->parameters.matmul.transpose_b = transposes_b;
	dims_append_axes(&dims, a, 0, a->rank - 2);
	ret = dims_broadcast(r, &dims, b, b->rank - 2);
	dims_append(&dims, a->shape[a->rank - (transposes_a ? 1 : 2)]);
	dims_append(&dims, b->shape[b->rank - (transposes_b ? 2 : 1)]);
	return ret ?: rule_output(r, dims);
}
