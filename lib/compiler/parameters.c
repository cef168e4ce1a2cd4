// SPDX-License-Identifier: MIT
#include "compiler/parameters.h"

#include "base/error.h"
#include "base/util.h"

#define MAX_INTEGERS ((size_t)2 * ISA_MAX_RANK)

/* Clamped to 32 bits, so that sums of them cannot overflow. */
struct integers {
	size_t count; /* if it is above MAX_INTEGERS, the rest were not read */
	int64_t values[MAX_INTEGERS];
};

static struct integers integers_of(const struct ir_graph *graph, const struct ir_node *node,
				   uint32_t input)
{
	const struct ir_tensor *tensor = ir_input(graph, node, input);
	struct integers list = { .count = ir_tensor_elements(tensor) };
	const uint8_t *element = tensor->data;

	for (size_t i = 0; i < MIN(list.count, MAX_INTEGERS); i++) {
		int64_t value = (int32_t)load_u32(element);

		if (tensor->type == NEUTRON_TYPE_INT64)
			memcpy(&value, element, sizeof(value));
		list.values[i] = MAX(MIN(value, INT32_MAX), INT32_MIN);
		element += neutron_type_size(tensor->type);
	}
	return list;
}

static int resolve_axis(int64_t axis, uint32_t rank, uint32_t *resolved,
			struct neutron_error *error)
{
	if (axis < -(int64_t)rank || axis >= rank)
		return failure(error, -EINVAL, "axis %lld is outside a tensor of rank %u",
			       (long long)axis, rank);
	*resolved = (uint32_t)(axis < 0 ? axis + rank : axis);
	return 0;
}

static int mismatch(const char *what, struct neutron_error *error)
{
	return failure(error, -EINVAL, "the %s and the tensors' shapes disagree", what);
}

int parameters_binary(const struct ir_graph *graph, const struct ir_node *node,
		      struct isa_instruction *instruction, struct neutron_error *error)
{
	instruction->parameters.binary.activation = (uint32_t)node->options.activation;
	return 0;
}

int parameters_concatenation(const struct ir_graph *graph, const struct ir_node *node,
			     struct isa_instruction *instruction, struct neutron_error *error)
{
	if (node->options.activation != IR_ACTIVATION_NONE)
		return failure(error, -ENOTSUP, "it has a fused activation");
	return resolve_axis(node->options.axis, instruction->outputs[0].rank,
			    &instruction->parameters.axis, error);
}

static struct isa_window window_of(const struct ir_options *options)
{
	return (struct isa_window){
		.activation = (uint32_t)options->activation,
		.padding = (uint32_t)options->padding,
		.stride_height = (uint32_t)options->stride_h,
		.stride_width = (uint32_t)options->stride_w,
		.dilation_height = 1,
		.dilation_width = 1,
	};
}

static int check_output_shape(struct integers shape, const struct isa_operand *output,
			      struct neutron_error *error)
{
	bool same = shape.count == output->rank;

	for (uint32_t axis = 0; same && axis < output->rank; axis++)
		same = shape.values[axis] == output->shape[axis];
	return same ? 0 : mismatch("output shape operand", error);
}

int parameters_convolution(const struct ir_graph *graph, const struct ir_node *node,
			   struct isa_instruction *instruction, struct neutron_error *error)
{
	struct isa_window *window = &instruction->parameters.window;

	*window = window_of(&node->options);
	if (node->op == IR_TRANSPOSE_CONV)
		return check_output_shape(integers_of(graph, node, 0), instruction->outputs, error);
	window->dilation_height = (uint32_t)node->options.dilation_h;
	window->dilation_width = (uint32_t)node->options.dilation_w;
	return 0;
}

int parameters_pool(const struct ir_graph *graph, const struct ir_node *node,
		    struct isa_instruction *instruction, struct neutron_error *error)
{
	struct isa_window *window = &instruction->parameters.window;

	*window = window_of(&node->options);
	window->filter_height = (uint32_t)node->options.filter_h;
	window->filter_width = (uint32_t)node->options.filter_w;
	return 0;
}

int parameters_fully_connected(const struct ir_graph *graph, const struct ir_node *node,
			       struct isa_instruction *instruction, struct neutron_error *error)
{
	if (node->options.weights_format)
		return failure(error, -ENOTSUP, "its weights are shuffled");
	instruction->parameters.fully_connected.activation = (uint32_t)node->options.activation;
	return 0;
}

int parameters_leaky_relu(const struct ir_graph *graph, const struct ir_node *node,
			  struct isa_instruction *instruction, struct neutron_error *error)
{
	instruction->parameters.leaky_relu.alpha = node->options.alpha;
	return 0;
}

int parameters_softmax(const struct ir_graph *graph, const struct ir_node *node,
		       struct isa_instruction *instruction, struct neutron_error *error)
{
	instruction->parameters.softmax.beta = node->options.beta;
	return resolve_axis(-1, instruction->inputs[0].rank, &instruction->parameters.softmax.axis,
			    error);
}

int parameters_mean(const struct ir_graph *graph, const struct ir_node *node,
		    struct isa_instruction *instruction, struct neutron_error *error)
{
	struct integers axes = integers_of(graph, node, 1);

	if (axes.count > MAX_INTEGERS)
		return mismatch("axes", error);
	for (size_t i = 0; i < axes.count; i++) {
		uint32_t axis;
		int ret = resolve_axis(axes.values[i], instruction->inputs[0].rank, &axis, error);

		if (ret)
			return ret;
		instruction->parameters.reduce.axes |= 1u << axis;
	}
	return 0;
}

int parameters_pad(const struct ir_graph *graph, const struct ir_node *node,
		   struct isa_instruction *instruction, struct neutron_error *error)
{
	const struct isa_operand *input = instruction->inputs, *output = instruction->outputs;
	struct integers paddings = integers_of(graph, node, 1);

	if (paddings.count != 2 * (size_t)input->rank)
		return mismatch("paddings", error);
	for (size_t axis = 0; axis < input->rank; axis++) {
		int64_t before = paddings.values[2 * axis], after = paddings.values[2 * axis + 1];

		if (before < 0 || after < 0)
			return failure(error, -EINVAL, "a padding is negative");
		if (before + input->shape[axis] + after != output->shape[axis])
			return mismatch("paddings", error);
		instruction->parameters.pad.before[axis] = (uint32_t)before;
	}
	return 0;
}

int parameters_resize(const struct ir_graph *graph, const struct ir_node *node,
		      struct isa_instruction *instruction, struct neutron_error *error)
{
	const uint32_t *output = instruction->outputs[0].shape;
	struct integers size = integers_of(graph, node, 1);

	if (size.count != 2 || size.values[0] != output[1] || size.values[1] != output[2])
		return mismatch("new size", error);
	instruction->parameters.resize.align_corners = !!node->options.align_corners;
	instruction->parameters.resize.half_pixel_centers = !!node->options.half_pixel_centers;
	return 0;
}

int parameters_split(const struct ir_graph *graph, const struct ir_node *node,
		     struct isa_instruction *instruction, struct neutron_error *error)
{
	struct integers axis = integers_of(graph, node, node->op == IR_SPLIT ? 0 : 2);

	if (axis.count != 1)
		return failure(error, -EINVAL, "it needs exactly one axis");
	return resolve_axis(axis.values[0], instruction->inputs[0].rank,
			    &instruction->parameters.axis, error);
}

int parameters_transpose(const struct ir_graph *graph, const struct ir_node *node,
			 struct isa_instruction *instruction, struct neutron_error *error)
{
	struct integers permutation = integers_of(graph, node, 1);
	uint32_t rank = instruction->inputs[0].rank;
	int ret = permutation.count == rank ? 0 : mismatch("permutation", error);

	for (uint32_t axis = 0; !ret && axis < rank; axis++)
		ret = resolve_axis(permutation.values[axis], rank,
				   &instruction->parameters.transpose.permutation[axis], error);
	return ret;
}

struct range {
	int64_t begin, size, stride;
};

static int set_range(struct isa_instruction *instruction, uint32_t axis, struct range range,
		     struct neutron_error *error)
{
	if (range.begin < 0 || range.size <= 0)
		return failure(error, -ENOTSUP, "the slice is empty or starts outside its input");
	instruction->parameters.slice.begin[axis] = (uint32_t)range.begin;
	instruction->parameters.slice.size[axis] = (uint32_t)range.size;
	instruction->parameters.slice.stride[axis] = (int32_t)range.stride;
	return 0;
}

int parameters_slice(const struct ir_graph *graph, const struct ir_node *node,
		     struct isa_instruction *instruction, struct neutron_error *error)
{
	struct integers begin = integers_of(graph, node, 1), size = integers_of(graph, node, 2);
	const struct isa_operand *input = instruction->inputs;
	int ret = 0;

	if (begin.count != input->rank || size.count != input->rank)
		return mismatch("slice", error);
	for (uint32_t axis = 0; !ret && axis < input->rank; axis++) {
		struct range range = { begin.values[axis], size.values[axis], 1 };

		if (range.size == -1)
			range.size = input->shape[axis] - range.begin;
		ret = set_range(instruction, axis, range, error);
	}
	return ret;
}

/* As in Python: negative counts from the end, and what is outside stops at the edge. */
static int64_t resolve_index(int64_t index, int64_t length, int64_t stride)
{
	int64_t lowest = stride > 0 ? 0 : -1;

	if (index < 0)
		index += length;
	return MAX(lowest, MIN(index, length + lowest));
}

static struct range strided_range(const struct ir_options *options, uint32_t axis, int64_t length,
				  int64_t begin, int64_t end, int64_t stride)
{
	int64_t step = stride > 0 ? stride : -stride;

	if (options->begin_mask >> axis & 1)
		begin = stride > 0 ? 0 : length - 1;
	else
		begin = resolve_index(begin, length, stride);
	if (options->shrink_axis_mask >> axis & 1)
		return (struct range){ begin, 1, 1 };
	if (options->end_mask >> axis & 1)
		end = stride > 0 ? length : -1;
	else
		end = resolve_index(options->offset ? begin + end : end, length, stride);
	return (struct range){ begin, ((stride > 0 ? end - begin : begin - end) + step - 1) / step,
			       stride };
}

int parameters_strided_slice(const struct ir_graph *graph, const struct ir_node *node,
			     struct isa_instruction *instruction, struct neutron_error *error)
{
	struct integers begin = integers_of(graph, node, 1), end = integers_of(graph, node, 2);
	struct integers strides = integers_of(graph, node, 3);
	const struct isa_operand *input = instruction->inputs;
	int ret = 0;

	if (node->options.ellipsis_mask || node->options.new_axis_mask)
		return failure(error, -ENOTSUP, "it has an ellipsis or a new axis");
	if (begin.count > input->rank || end.count != begin.count || strides.count != begin.count)
		return mismatch("slice", error);
	for (uint32_t axis = 0; !ret && axis < input->rank; axis++) {
		struct range range = { 0, input->shape[axis], 1 };

		if (axis < begin.count && !strides.values[axis])
			return failure(error, -EINVAL, "a stride is 0");
		if (axis < begin.count)
			range = strided_range(&node->options, axis, input->shape[axis],
					      begin.values[axis], end.values[axis],
					      strides.values[axis]);
		ret = set_range(instruction, axis, range, error);
	}
	return ret;
}
