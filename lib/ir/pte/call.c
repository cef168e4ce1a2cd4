// SPDX-License-Identifier: MIT
/* Reading the arguments of a known kernel. */
#include <ctype.h>
#include <math.h>

#include "base/element.h"
#include "base/util.h"
#include "ir/pte/values.h"

/* Far beyond any real window, and small enough for products of two to fit 64 bits with room. */
#define MAX_WINDOW (1 << 20)

double constant_element(const struct ir_tensor *tensor, size_t index)
{
	return element_load(tensor->type, tensor->data, index);
}

double constant_real(const struct ir_tensor *tensor, size_t index)
{
	const struct ir_quantization *quantization = &tensor->quantization;
	size_t channel = index;

	if (!quantization->count)
		return constant_element(tensor, index);
	for (uint32_t axis = quantization->axis + 1; axis < tensor->rank; axis++)
		channel /= tensor->shape[axis];
	channel %= quantization->count;
	return (constant_element(tensor, index) - quantization->zero_points[channel]) *
	       quantization->scales[channel];
}

bool same_shape(const struct ir_tensor *a, const struct ir_tensor *b)
{
	return a->rank == b->rank && !memcmp(a->shape, b->shape, a->rank * sizeof(a->shape[0]));
}

static int32_t argument_index(struct call call, uint32_t argument)
{
	return fb_i32_at(call.flow->nodes[call.node].instruction->args, argument);
}

static struct pte_value argument_value(struct call call, uint32_t argument)
{
	return pte_value(call.flow->method, argument_index(call, argument));
}

static int32_t saturate(double number)
{
	return (int32_t)fmax(-INT32_MAX, fmin(INT32_MAX, number));
}

bool call_has(struct call call, uint32_t argument)
{
	return argument_value(call, argument).type != PTE_VALUE_NULL;
}

double call_number(struct call call, uint32_t argument, double absent)
{
	struct pte_value value = argument_value(call, argument);
	int32_t tensor = call.flow->tensor_of_value[argument_index(call, argument)];

	switch (value.type) {
	case PTE_VALUE_INT:
		return (double)fb_i64(value.table, PTE_CONTENT, 0);
	case PTE_VALUE_BOOL:
		return fb_u8(value.table, PTE_CONTENT, 0);
	case PTE_VALUE_DOUBLE:
		return fb_f64(value.table, PTE_CONTENT, 0);
	case PTE_VALUE_TENSOR:
		return constant_element(&call.flow->graph->tensors[tensor], 0);
	default:
		return absent;
	}
}

int32_t call_int(struct call call, uint32_t argument, int32_t absent)
{
	return saturate(call_number(call, argument, absent));
}

uint32_t call_ints(struct call call, uint32_t argument, int32_t items[ATEN_MAX_LIST])
{
	struct fb_vector list;

	if (!call_has(call, argument))
		return 0;
	list = fb_vector(argument_value(call, argument).table, PTE_CONTENT, sizeof(int64_t));
	for (uint32_t i = 0; i < list.count; i++) {
		struct pte_value item = pte_value(call.flow->method, (size_t)fb_i64_at(list, i));

		items[i] = saturate((double)fb_i64(item.table, PTE_CONTENT, 0));
	}
	return list.count;
}

double call_list_number(struct call call, uint32_t argument, uint32_t index, double absent)
{
	struct fb_vector list;

	if (!call_has(call, argument))
		return absent;
	list = fb_vector(argument_value(call, argument).table, PTE_CONTENT, sizeof(double));
	return index < list.count ? fb_f64_at(list, index) : absent;
}

static int32_t normalize_axis(struct call call, int32_t axis)
{
	int32_t rank = (int32_t)flow_input(call.flow, call.node, 0)->rank;

	if (axis < -rank || axis >= rank)
		return -1;
	return axis < 0 ? axis + rank : axis;
}

int32_t call_axis(struct call call, uint32_t argument)
{
	return normalize_axis(call, call_int(call, argument, 0));
}

int32_t call_indexed_axis(struct call call)
{
	struct fb_vector items = values_list_items(argument_value(call, 1));
	const struct ir_node *node = &call.flow->graph->nodes[call.node];

	if (node->input_count != 2 || items.count > flow_input(call.flow, call.node, 0)->rank)
		return -1;
	for (uint32_t axis = 0; axis < items.count; axis++) {
		int64_t value = values_list_item(items, axis);

		if (value >= 0 && call.flow->tensor_of_value[value] != IR_NONE)
			return (int32_t)axis;
	}
	return -1;
}

uint32_t call_axes(struct call call)
{
	bool has_list = toupper(call.flow->nodes[call.node].kernel->signature[1]) == 'L';
	int32_t items[ATEN_MAX_LIST];
	uint32_t count = has_list ? call_ints(call, 1, items) : 0, axes = 0;

	if (!count)
		return (1u << flow_input(call.flow, call.node, 0)->rank) - 1;
	for (uint32_t i = 0; i < count; i++) {
		int32_t axis = normalize_axis(call, items[i]);

		if (axis < 0)
			return 0;
		axes |= 1u << axis;
	}
	return axes;
}

bool call_permutation(struct call call, int32_t permutation[IR_MAX_RANK])
{
	int32_t items[ATEN_MAX_LIST];
	uint32_t count = call_ints(call, 1, items), seen = 0;

	if (count != flow_input(call.flow, call.node, 0)->rank)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		permutation[i] = normalize_axis(call, items[i]);
		if (permutation[i] < 0 || seen & 1u << permutation[i])
			return false;
		seen |= 1u << permutation[i];
	}
	return true;
}

bool call_paddings(struct call call, int32_t before[IR_MAX_RANK], int32_t after[IR_MAX_RANK])
{
	const struct ir_tensor *input = flow_input(call.flow, call.node, 0);
	const struct ir_tensor *output = flow_output(call.flow, call.node);
	int32_t items[ATEN_MAX_LIST] = { 0 };
	uint32_t count = call_ints(call, 1, items);

	if (count % 2 || count > 2 * input->rank || output->rank != input->rank)
		return false;
	for (size_t axis = 0; axis < input->rank; axis++) {
		before[axis] = items[2 * (input->rank - 1 - axis)];
		after[axis] = items[2 * (input->rank - 1 - axis) + 1];
		if ((int64_t)input->shape[axis] + before[axis] + after[axis] != output->shape[axis])
			return false;
		if ((int64_t)input->shape[axis] + MIN(before[axis], 0) + MIN(after[axis], 0) < 1)
			return false;
	}
	return true;
}

static bool call_select(struct call call, struct slice *slice)
{
	const struct ir_tensor *input = flow_input(call.flow, call.node, 0);
	int32_t size = input->shape[slice->axis];

	slice->start += slice->start < 0 ? size : 0;
	return slice->start >= 0 && slice->start < size &&
	       ir_tensor_elements(input) / size ==
		       ir_tensor_elements(flow_output(call.flow, call.node));
}

bool call_slice(struct call call, struct slice *slice)
{
	struct ir_tensor expected = *flow_input(call.flow, call.node, 0);
	const struct ir_tensor *output = flow_output(call.flow, call.node);
	int32_t size;

	*slice = (struct slice){ call_axis(call, 1), call_int(call, 2, 0), 1, 1 };
	if (slice->axis < 0)
		return false;
	if (call.flow->nodes[call.node].id == ATEN_SELECT)
		return call_select(call, slice);
	size = expected.shape[slice->axis];
	slice->step = call_int(call, 4, 1);
	slice->count = expected.shape[slice->axis] = output->shape[slice->axis];
	slice->start = slice->start < 0 ? MAX(slice->start + size, 0) : MIN(slice->start, size);
	return slice->step >= 1 && same_shape(&expected, output) &&
	       slice->start + (int64_t)(slice->count - 1) * slice->step < size;
}

struct aten_pointwise call_pointwise(struct call call)
{
	const struct aten_kernel *kernel = call.flow->nodes[call.node].kernel;
	const struct ir_node *node = &call.flow->graph->nodes[call.node];
	struct aten_pointwise pointwise = { .formula = kernel->formula };
	/* PyTorch converts a number to the type of the tensor beside it. */
	bool in_float = node->input_count &&
			flow_input(call.flow, call.node, 0)->type == NEUTRON_TYPE_FLOAT32;
	size_t arguments = strlen(kernel->signature);
	int32_t inputs = 0;

	for (uint32_t i = 0; i < FORMULA_MAX_OPERANDS; i++) {
		struct aten_operand *operand = &pointwise.operands[i];

		*operand = (struct aten_operand){ ATEN_NUMBER, NAN };
		if (i >= arguments)
			continue;
		if (argument_value(call, i).type == PTE_VALUE_TENSOR)
			operand->input = inputs++;
		else
			operand->number = call_number(call, i, NAN);
		if (in_float)
			operand->number = (float)operand->number;
	}
	if (kernel->formula == FORMULA_RANGE)
		pointwise.operands[arguments].input = ATEN_POSITION;
	return pointwise;
}

void call_bounds(struct call call, float *low, float *high)
{
	bool relu = call.flow->nodes[call.node].id == ATEN_RELU;

	*low = relu ? 0 : (float)call_number(call, 1, -INFINITY);
	*high = relu ? INFINITY : (float)call_number(call, 2, INFINITY);
}

bool call_affine(struct call call, struct affine *affine)
{
	bool quantizes = call.flow->nodes[call.node].id == ATEN_QUANTIZE;
	const struct ir_tensor *input = flow_input(call.flow, call.node, 0);
	const struct ir_tensor *output = flow_output(call.flow, call.node);
	enum neutron_type type = quantizes ? output->type : input->type;
	int32_t lowest = type == NEUTRON_TYPE_UINT8 ? 0 : INT8_MIN, highest = lowest + UINT8_MAX;

	*affine = (struct affine){
		.scale = (float)call_number(call, 1, 0),
		.zero_point = call_int(call, 2, 0),
		.min = call_int(call, 3, 0),
		.max = call_int(call, 4, 0),
	};
	return (type == NEUTRON_TYPE_INT8 || type == NEUTRON_TYPE_UINT8) &&
	       (quantizes ? input : output)->type == NEUTRON_TYPE_FLOAT32 &&
	       same_shape(input, output) && isnormal(affine->scale) && affine->scale > 0 &&
	       affine->zero_point >= lowest && affine->zero_point <= highest &&
	       affine->min >= lowest && affine->max <= highest && affine->min < affine->max;
}

bool call_conversion(struct call call, struct affine *affine)
{
	bool is_unsigned = flow_input(call.flow, call.node, 0)->type == NEUTRON_TYPE_UINT8 ||
			   flow_output(call.flow, call.node)->type == NEUTRON_TYPE_UINT8;

	if (!call_affine(call, affine))
		return false;
	if (call.flow->nodes[call.node].id == ATEN_DEQUANTIZE) {
		affine->min = is_unsigned ? 0 : INT8_MIN;
		affine->max = affine->min + UINT8_MAX;
	}
	return is_unsigned == (affine->max > INT8_MAX);
}

bool call_has_constant_channels(struct call call)
{
	int32_t axis = call_axis(call, 3);

	for (uint32_t i = 1; axis >= 0 && i <= 1u + call_has(call, 2); i++) {
		const struct ir_tensor *parameters = flow_input(call.flow, call.node, i);

		if (!parameters->data ||
		    ir_tensor_elements(parameters) !=
			    (size_t)flow_input(call.flow, call.node, 0)->shape[axis])
			return false;
	}
	return axis >= 0;
}

double call_channel_parameter(struct call call, uint32_t argument, size_t channel)
{
	if (call.flow->nodes[call.node].id == ATEN_DEQUANTIZE || !call_has(call, argument))
		return call_number(call, argument, 0);
	return constant_element(flow_input(call.flow, call.node, argument), channel);
}

/* One item serves both axes, except that a 1-D convolution has the width only. */
static void read_pair(struct call call, uint32_t argument, int32_t pair[2])
{
	int32_t items[ATEN_MAX_LIST];
	uint32_t count = call_ints(call, argument, items);

	if (!count)
		return;
	if (flow_input(call.flow, call.node, 0)->rank == 4)
		pair[0] = items[0];
	pair[1] = items[count - 1];
}

static bool read_convolution(struct call call, struct aten_window *window)
{
	const struct ir_tensor *filter = flow_input(call.flow, call.node, 1);

	if (filter->rank != flow_input(call.flow, call.node, 0)->rank)
		return false;
	window->size[0] = filter->rank == 4 ? filter->shape[2] : 1;
	window->size[1] = filter->shape[filter->rank - 1];
	read_pair(call, 3, window->stride);
	read_pair(call, 4, window->padding);
	read_pair(call, 5, window->dilation);
	return true;
}

static bool read_adaptive_pool(struct call call, struct aten_window *window)
{
	for (int i = 0; i < 2; i++) {
		int32_t from = flow_input(call.flow, call.node, 0)->shape[2 + i];
		int32_t to = flow_output(call.flow, call.node)->shape[2 + i];

		if (!to || from % to)
			return false;
		window->size[i] = window->stride[i] = from / to;
	}
	return true;
}

static void read_pool(struct call call, struct aten_window *window)
{
	bool average = call.flow->nodes[call.node].id == ATEN_AVG_POOL;

	read_pair(call, 1, window->size);
	memcpy(window->stride, window->size, sizeof(window->stride));
	read_pair(call, 2, window->stride);
	read_pair(call, 3, window->padding);
	if (!average)
		read_pair(call, 4, window->dilation);
	window->ceil_mode = call_int(call, average ? 4 : 5, 0);
}

static bool in_range(const int32_t pair[2], int32_t lowest)
{
	return MIN(pair[0], pair[1]) >= lowest && MAX(pair[0], pair[1]) <= MAX_WINDOW;
}

bool call_window(struct call call, struct aten_window *window)
{
	enum aten_id id = call.flow->nodes[call.node].id;
	uint32_t rank = flow_input(call.flow, call.node, 0)->rank;

	*window = (struct aten_window){ .stride = { 1, 1 }, .dilation = { 1, 1 } };
	if (flow_output(call.flow, call.node)->rank != rank ||
	    (rank != 4 && (rank != 3 || id != ATEN_CONVOLUTION)))
		return false;
	if (id == ATEN_CONVOLUTION) {
		if (!read_convolution(call, window))
			return false;
	} else if (id == ATEN_ADAPTIVE_AVG_POOL) {
		if (!read_adaptive_pool(call, window))
			return false;
	} else {
		read_pool(call, window);
	}
	return in_range(window->size, 1) && in_range(window->stride, 1) &&
	       in_range(window->dilation, 1) && in_range(window->padding, 0);
}
