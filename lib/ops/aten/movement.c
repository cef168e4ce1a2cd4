// SPDX-License-Identifier: MIT
/* Host kernels that rearrange elements of any type. */
#include <math.h>

#include "base/util.h"
#include "ops/aten/aten_ops.h"

static struct strided input_layout(struct call call, uint32_t index)
{
	return flow_layout(call.flow, call_input(call, index));
}

static struct strided output_layout(struct call call)
{
	return flow_layout(call.flow, call_output(call));
}

static size_t element_size(struct call call)
{
	return neutron_type_size(flow_output(call.flow, call.node)->type);
}

static bool keeps_type(struct call call, uint32_t input)
{
	return element_size(call) && flow_input(call.flow, call.node, input)->type ==
					     flow_output(call.flow, call.node)->type;
}

static void copy_to_output(struct call call, void *const *data, const struct strided *from)
{
	struct strided to = output_layout(call);

	strided_copy(data[call_output(call)], &to, data[call_input(call, 0)], from,
		     element_size(call));
}

static bool accepts_view(struct call call)
{
	return keeps_type(call, 0) && ir_tensor_elements(flow_input(call.flow, call.node, 0)) ==
					      ir_tensor_elements(flow_output(call.flow, call.node));
}

static void run_view(struct call call, void *const *data)
{
	memcpy(data[call_output(call)], data[call_input(call, 0)],
	       ir_tensor_bytes(flow_output(call.flow, call.node)));
}

static bool accepts_clone(struct call call)
{
	return keeps_type(call, 0) &&
	       same_shape(flow_input(call.flow, call.node, 0), flow_output(call.flow, call.node));
}

static void run_clone(struct call call, void *const *data)
{
	struct strided from = input_layout(call, 0);

	copy_to_output(call, data, &from);
}

static bool accepts_permute(struct call call)
{
	const struct ir_tensor *input = flow_input(call.flow, call.node, 0);
	const struct ir_tensor *output = flow_output(call.flow, call.node);
	int32_t permutation[IR_MAX_RANK];

	if (!call_permutation(call, permutation) || input->rank != output->rank)
		return false;
	for (uint32_t axis = 0; axis < input->rank; axis++)
		if (output->shape[axis] != input->shape[permutation[axis]])
			return false;
	return keeps_type(call, 0);
}

static void run_permute(struct call call, void *const *data)
{
	struct strided from = input_layout(call, 0);
	int32_t permutation[IR_MAX_RANK];

	call_permutation(call, permutation);
	from = strided_permuted(&from, permutation);
	copy_to_output(call, data, &from);
}

static bool accepts_slice(struct call call)
{
	struct slice slice;

	return keeps_type(call, 0) && call_slice(call, &slice);
}

static void run_slice(struct call call, void *const *data)
{
	struct strided from = input_layout(call, 0);
	struct slice slice;

	call_slice(call, &slice);
	from.offset = slice.start * from.strides[slice.axis];
	from.strides[slice.axis] *= slice.step;
	from.shape[slice.axis] = flow_output(call.flow, call.node)->shape[slice.axis];
	copy_to_output(call, data, &from);
}

static bool accepts_cat(struct call call)
{
	struct ir_tensor expected = *flow_output(call.flow, call.node);
	int32_t axis = call_axis(call, 1);
	int64_t size = 0;

	for (uint32_t i = 0; axis >= 0 && i < call.flow->graph->nodes[call.node].input_count; i++) {
		const struct ir_tensor *part = flow_input(call.flow, call.node, i);

		expected.shape[axis] = part->shape[axis];
		if (!keeps_type(call, i) || !same_shape(part, &expected))
			return false;
		size += part->shape[axis];
	}
	return axis >= 0 && size == flow_output(call.flow, call.node)->shape[axis];
}

static void run_cat(struct call call, void *const *data)
{
	struct strided to = output_layout(call);
	int32_t axis = call_axis(call, 1);

	for (uint32_t i = 0; i < call.flow->graph->nodes[call.node].input_count; i++) {
		struct strided from = input_layout(call, i);

		to.shape[axis] = from.shape[axis];
		strided_copy(data[call_output(call)], &to, data[call_input(call, i)], &from,
			     element_size(call));
		to.offset += from.shape[axis] * to.strides[axis];
	}
}

static bool accepts_pad(struct call call)
{
	enum neutron_type type = flow_output(call.flow, call.node)->type;
	int32_t before[IR_MAX_RANK], after[IR_MAX_RANK];

	return keeps_type(call, 0) && call_paddings(call, before, after) &&
	       (type == NEUTRON_TYPE_FLOAT32 || element_size(call) == 1 ||
		call_number(call, 2, 0) == 0);
}

static void fill_output(struct call call, uint8_t *output)
{
	const struct ir_tensor *tensor = flow_output(call.flow, call.node);
	float value = (float)call_number(call, 2, 0);

	if (tensor->type != NEUTRON_TYPE_FLOAT32)
		memset(output, call_int(call, 2, 0), ir_tensor_bytes(tensor));
	else
		for (size_t i = 0, count = ir_tensor_elements(tensor); i < count; i++)
			memcpy(output + i * sizeof(value), &value, sizeof(value));
}

static void run_pad(struct call call, void *const *data)
{
	struct strided from = input_layout(call, 0), to = output_layout(call);
	int32_t before[IR_MAX_RANK], after[IR_MAX_RANK];

	call_paddings(call, before, after);
	for (uint32_t axis = 0; axis < from.rank; axis++) {
		from.offset += MAX(-before[axis], 0) * from.strides[axis];
		to.offset += MAX(before[axis], 0) * to.strides[axis];
		from.shape[axis] -= MAX(-before[axis], 0) + MAX(-after[axis], 0);
		to.shape[axis] = from.shape[axis];
	}
	fill_output(call, data[call_output(call)]);
	strided_copy(data[call_output(call)], &to, data[call_input(call, 0)], &from,
		     element_size(call));
}

const struct kernel *kernel_for_movement(enum aten_id id)
{
	static const struct kernel kernels[ATEN_ID_COUNT] = {
		[ATEN_CAT] = { accepts_cat, run_cat },
		[ATEN_CLONE] = { accepts_clone, run_clone },
		[ATEN_CLONE_DIM_ORDER] = { accepts_clone, run_clone },
		[ATEN_PAD] = { accepts_pad, run_pad },
		[ATEN_PERMUTE] = { accepts_permute, run_permute },
		[ATEN_SLICE] = { accepts_slice, run_slice },
		[ATEN_VIEW] = { accepts_view, run_view },
	};

	return kernels[id].run ? &kernels[id] : NULL;
}
