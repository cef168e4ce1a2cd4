// SPDX-License-Identifier: MIT
/* What all classes share: the checks of single operands, and the steps from measuring to running. */
#include "ops/copy.h"
#include "ops/kinds.h"

/* Setting up any operator costs about as much as this many steps. */
#define SETUP_WORK 4096

static bool may_have_channels(const struct op *op, const struct op_tensor *tensor)
{
	switch (op->kind) {
	case OP_CONV_2D:
	case OP_DEPTHWISE_CONV_2D:
	case OP_TRANSPOSE_CONV:
	case OP_FULLY_CONNECTED:
		return tensor != op->inputs && tensor != op->outputs;
	case OP_QUANTIZE:
	case OP_DEQUANTIZE:
	case OP_FOREIGN:
		return true;
	default:
		return false;
	}
}

static int check_tensor(const struct op *op, const struct op_tensor *tensor,
			struct neutron_error *error)
{
	uint64_t bytes = neutron_type_size(tensor->type);

	if (!bytes)
		return failure(error, -EINVAL, "a required operand is absent or has no known type");
	if (tensor->rank > OP_MAX_RANK)
		return failure(error, -ENOTSUP, "a tensor has %u axes, and the limit is %u",
			       tensor->rank, OP_MAX_RANK);
	if (tensor->channels.count && !may_have_channels(op, tensor))
		return failure(error, -ENOTSUP, "only a filter may have a scale for each channel");

	/* An empty tensor's other axes count too, so that no product of sizes can overflow. */
	for (uint32_t axis = 0; axis < tensor->rank; axis++) {
		bytes *= MAX(tensor->shape[axis], 1);
		if (bytes > OP_MAX_TENSOR_BYTES)
			return failure(error, -ENOTSUP, "a tensor is 2 GiB or larger");
	}
	return 0;
}

static int check_operands(const struct op *op, struct neutron_error *error)
{
	const struct op_kind_info *info = op_kind_info(op->kind);
	uint32_t required = info->max_inputs == OP_ANY_COUNT ? op->input_count : info->min_inputs;
	int ret = 0;

	if (op->input_count < info->min_inputs || op->input_count > info->max_inputs ||
	    !op->output_count ||
	    (info->outputs != OP_ANY_COUNT && op->output_count != info->outputs))
		return failure(error, -EINVAL, "it cannot have %u inputs and %u outputs",
			       op->input_count, op->output_count);

	for (uint32_t i = 0; !ret && i < op->input_count; i++)
		if (i < required || op_has_input(op, i))
			ret = check_tensor(op, &op->inputs[i], error);
	for (uint32_t i = 0; !ret && i < op->output_count; i++)
		ret = check_tensor(op, &op->outputs[i], error);
	return ret;
}

bool op_is_idle(const struct op *op)
{
	for (uint32_t i = 0; i < op->output_count; i++)
		if (op_elements(&op->outputs[i]))
			return false;
	return true;
}

static bool has_empty(const struct op_tensor *tensors, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (tensors[i].type != NEUTRON_TYPE_UNKNOWN && !op_elements(&tensors[i]))
			return true;
	return false;
}

int op_class_check(const struct op_class *class, const struct op *op, struct neutron_error *error)
{
	int ret = check_operands(op, error);

	if (ret || op_is_idle(op))
		return ret;
	if (!class->takes_empty &&
	    (has_empty(op->inputs, op->input_count) || has_empty(op->outputs, op->output_count)))
		return failure(error, -ENOTSUP, "a tensor is empty");
	return class->check(op, error);
}

uint64_t op_class_work(const struct op_class *class, const struct op *op)
{
	uint64_t inputs = op_has_input(op, 0) ? op_elements(op->inputs) : 0;
	uint64_t outputs = op_elements(op->outputs);

	if (outputs && class->work)
		outputs *= class->work(op);
	return SETUP_WORK + MAX(inputs, outputs);
}

static int run_nothing(const struct op_call *call)
{
	return 0;
}

struct op_prepared op_class_measure(const struct op_class *class, const struct op *op,
				    const struct fast_simd *fast)
{
	static const struct op_class idle = { .run = run_nothing };
	struct op_prepared prepared = { .op = *op,
					.class = op_is_idle(op) ? &idle : class,
					.fast = fast };

	prepared.state_bytes = prepared.class->state_bytes;
	if (prepared.class->measure)
		prepared.class->measure(&prepared);
	prepared.state_bytes = align_up(prepared.state_bytes, OP_SCRATCH_ALIGNMENT);
	return prepared;
}

void op_class_prepare(struct op_prepared *prepared, void *state)
{
	prepared->state = state;
	if (prepared->class->prepare)
		prepared->class->prepare(prepared);
}

size_t op_scratch_bytes(const struct op_prepared *prepared)
{
	return prepared->scratch_bytes;
}

int op_run(const struct op_prepared *prepared, const struct op_buffers *buffers,
	   struct neutron_error *error)
{
	const struct op_call call = {
		.op = &prepared->op,
		.state = prepared->state,
		.fast = prepared->fast,
		.inputs = buffers->inputs,
		.outputs = buffers->outputs,
		.scratch = buffers->scratch,
		.cancel = buffers->cancel,
		.error = error,
	};

	if (prepared->class->run)
		return prepared->class->run(&call);
	copy_all(&call, prepared->class);
	return 0;
}
