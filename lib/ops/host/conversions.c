// SPDX-License-Identifier: MIT
/* CAST, and the forms of QUANTIZE and DEQUANTIZE that virt lacks: wide types and channel scales. */
#include <math.h>

#include "base/element.h"
#include "ops/fixed_point.h"
#include "ops/host/classes.h"
#include "ops/host/numbers.h"

static int check_cast(const struct op *op, struct neutron_error *error)
{
	if (op->outputs[0].type == NEUTRON_TYPE_FLOAT16)
		return failure(error, -ENOTSUP, "the output must not be float16");
	return op_check_same_shape(op, error);
}

/* Towards zero. Past 32 bits, or 64 for int64, it saturates; narrower types then wrap. */
static int64_t truncated(double value, enum neutron_type type)
{
	if (type == NEUTRON_TYPE_BOOL)
		return value != 0;
	if (isnan(value))
		return 0;
	if (type != NEUTRON_TYPE_INT64)
		return (int64_t)MIN(MAX(value, INT32_MIN), INT32_MAX);
	return value >= 0x1p63 ? INT64_MAX : (int64_t)MAX(value, -0x1p63);
}

static int run_cast(const struct op_call *call)
{
	const struct op_tensor *from = call->op->inputs, *to = call->op->outputs;
	const void *input = op_input(call, 0);
	size_t elements = op_elements(from);
	void *output = call->outputs[0];

	for (size_t i = 0; i < elements; i++) {
		if (operand_is_integer(from) && operand_is_float(to))
			store_float(output, i, (float)load_integer(from->type, input, i));
		else if (!operand_is_integer(to))
			element_store(to->type, output, i, element_load(from->type, input, i));
		else if (operand_is_integer(from))
			store_integer(to->type, output, i, load_integer(from->type, input, i));
		else
			store_integer(to->type, output, i,
				      truncated(element_load(from->type, input, i), to->type));
	}
	return 0;
}

const struct op_class cast_class = { .check = check_cast, .run = run_cast };

static bool is_quantizable(const struct op_tensor *tensor)
{
	return operand_is_8bit(tensor) || tensor->type == NEUTRON_TYPE_INT16 ||
	       tensor->type == NEUTRON_TYPE_INT32;
}

static int check_quantized(const struct op_tensor *tensor, struct neutron_error *error)
{
	const struct op_channels *channels = &tensor->channels;

	if (!is_quantizable(tensor))
		return op_wrong_type(error, tensor);
	if (!channels->count && !(isfinite(tensor->scale) && tensor->scale > 0))
		return failure(error, -ENOTSUP, "a quantised tensor must have a positive scale");
	if (channels->count &&
	    (channels->axis >= tensor->rank || channels->count != tensor->shape[channels->axis]))
		return failure(error, -EINVAL, "there must be one scale for each channel");
	return 0;
}

static int check_conversion(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *input = op->inputs, *output = op->outputs;
	int ret = 0;

	if (op->kind == OP_DEQUANTIZE) {
		if (!operand_is_float(output))
			return failure(error, -ENOTSUP, "the output must be float32");
		if (input->type != NEUTRON_TYPE_FLOAT16)
			ret = check_quantized(input, error);
	} else {
		ret = check_quantized(output, error);
		if (!ret && !operand_is_float(input))
			ret = check_quantized(input, error);
		if (!ret && !operand_is_float(input) &&
		    (input->channels.count || output->channels.count))
			return failure(error, -ENOTSUP,
				       "scales for each channel convert only to and from float32");
	}
	return ret ? ret : op_check_same_shape(op, error);
}

struct quantization {
	float scale;
	int32_t zero_point;
};

static struct quantization quantization_at(const struct op_tensor *tensor, size_t index)
{
	const struct op_channels *channels = &tensor->channels;
	size_t channel;

	if (!channels->count)
		return (struct quantization){ tensor->scale, tensor->zero_point };
	channel = index / operand_stride(tensor, channels->axis) % channels->count;
	return (struct quantization){ load_float(channels->scales, channel),
				      channels->zero_points ? channels->zero_points[channel] : 0 };
}

static int64_t steps_at(const struct op_call *call, size_t index)
{
	const struct op_tensor *input = call->op->inputs;

	return load_integer(input->type, op_input(call, 0), index) -
	       quantization_at(input, index).zero_point;
}

static float dequantize(const struct op_call *call, size_t index)
{
	const struct op_tensor *input = call->op->inputs;

	if (input->type == NEUTRON_TYPE_FLOAT16)
		return (float)element_load(input->type, op_input(call, 0), index);
	return (float)(quantization_at(input, index).scale * (double)steps_at(call, index));
}

static int64_t quantize(const struct op_call *call, size_t index)
{
	const struct op_tensor *output = call->op->outputs;
	const struct quantization to = quantization_at(output, index);
	const int64_t values = (int64_t)1 << 8 * neutron_type_size(output->type);
	const int64_t lowest = output->type == NEUTRON_TYPE_UINT8 ? 0 : -values / 2;
	int64_t steps;

	if (operand_is_float(call->op->inputs))
		steps = truncated(roundf(load_float(op_input(call, 0), index) / to.scale),
				  NEUTRON_TYPE_INT32);
	else
		steps = multiplier_apply(*(const struct multiplier *)call->state,
					 (int32_t)steps_at(call, index));
	return MIN(MAX(steps + to.zero_point, lowest), lowest + values - 1);
}

static void prepare_conversion(const struct op_prepared *prepared)
{
	const struct op *op = &prepared->op;

	if (op->kind == OP_QUANTIZE && !operand_is_float(op->inputs))
		*(struct multiplier *)prepared->state =
			multiplier_from((double)op->inputs[0].scale / op->outputs[0].scale);
}

static int run_conversion(const struct op_call *call)
{
	const struct op_tensor *output = call->op->outputs;
	size_t elements = op_elements(output);

	for (size_t i = 0; i < elements; i++) {
		if (call->op->kind == OP_DEQUANTIZE)
			store_float(call->outputs[0], i, dequantize(call, i));
		else
			store_integer(output->type, call->outputs[0], i, quantize(call, i));
	}
	return 0;
}

const struct op_class conversion_class = {
	.check = check_conversion,
	.state_bytes = sizeof(struct multiplier),
	.prepare = prepare_conversion,
	.run = run_conversion,
};
