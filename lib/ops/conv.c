// SPDX-License-Identifier: MIT
/* The operators that have a filter, on 8-bit tensors. */
#include "ops/classes.h"
#include "ops/simd/conv.h"

/* The state is the plan, and then the packed weights if they are constant. */
#define PLAN_BYTES align_up(sizeof(struct fast_conv), OP_SCRATCH_ALIGNMENT)

static int check_channel_scales(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *filter = &op->inputs[OP_FILTER];
	const struct op_channels *channels = &filter->channels;
	bool shifted = filter->zero_point;

	if (channels->axis != (op->kind == OP_DEPTHWISE_CONV_2D ? 3 : 0) ||
	    channels->count != operand_last_size(op->outputs))
		return failure(error, -EINVAL,
			       "there must be one filter scale for each output channel");
	if (filter->type != NEUTRON_TYPE_INT8)
		return failure(error, -ENOTSUP, "a filter with several scales must be int8");

	for (uint32_t i = 0; channels->zero_points && i < channels->count; i++)
		shifted |= channels->zero_points[i] != 0;
	if (shifted)
		return failure(error, -ENOTSUP,
			       "with several scales, the filter's zero point must be 0");
	return 0;
}

static int check_types(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *input = op->inputs, *filter = &op->inputs[OP_FILTER];
	int ret;

	ret = operand_check_8bit(input, "the input", error);
	if (!ret)
		ret = operand_check_8bit(op->outputs, "the output", error);
	if (ret)
		return ret;

	if (op->outputs[0].type != input->type)
		return op_differing_types(error);
	if (filter->type != input->type)
		return failure(error, -ENOTSUP, "the filter must be %s, like the input",
			       neutron_type_name(input->type));
	if (op_has_input(op, OP_BIAS) && op->inputs[OP_BIAS].type != NEUTRON_TYPE_INT32)
		return failure(error, -ENOTSUP, "the bias must be int32");
	/* The reference kernels of the int8 convolutions would ignore it. */
	if (filter->zero_point && filter->type == NEUTRON_TYPE_INT8 &&
	    op->kind != OP_FULLY_CONNECTED)
		return failure(error, -ENOTSUP, "the filter's zero point must be 0");
	return 0;
}

static int check(const struct op *op, struct neutron_error *error)
{
	int ret = check_types(op, error);

	if (!ret)
		ret = conv_check_geometry(op, error);
	if (ret)
		return ret;
	if (op->inputs[OP_FILTER].channels.count)
		return check_channel_scales(op, error);
	return operand_check_8bit(&op->inputs[OP_FILTER], "the filter", error);
}

void conv_set_arithmetic(struct conv *conv, const struct op *op)
{
	const struct op_tensor *input = op->inputs, *filter = &op->inputs[OP_FILTER];
	double product = (double)input->scale * filter->scale;

	/* These reference kernels round the product to float. */
	if (conv->kind == OP_FULLY_CONNECTED || input->type == NEUTRON_TYPE_UINT8)
		product = input->scale * filter->scale;

	conv->input = encoding_of(input);
	conv->filter = encoding_of(filter);
	conv->range = range_of(op->outputs, conv_activation(op));
	conv->input_scale = input->scale;
	conv->output_scale = op->outputs[0].scale;
	conv->multiplier = multiplier_from(product / conv->output_scale);
	conv->channel_scales = filter->channels.count ? filter->channels.scales : NULL;
}

struct multiplier conv_multiplier(const struct conv *conv, size_t channel)
{
	if (!conv->channel_scales)
		return conv->multiplier;
	return multiplier_from((double)conv->input_scale *
			       load_float(conv->channel_scales, channel) / conv->output_scale);
}

/* Over one group of channels. Blocks of a fixed length let the compiler use vectors. */
static uint32_t sum_of_products(const struct conv *conv, const uint8_t *pixel,
				const uint8_t *weights)
{
	const struct encoding input = conv->input, filter = conv->filter;
	size_t stride = conv->filter_term_stride, i = 0;
	uint32_t sum = 0;

	for (; stride == 1 && i + FAST_LANES <= conv->group_channels; i += FAST_LANES)
		for (size_t lane = 0; lane < FAST_LANES; lane++)
			sum += (uint32_t)((int16_t)encoding_steps(input, pixel[i + lane]) *
					  (int16_t)encoding_steps(filter, weights[i + lane]));
	for (; i < conv->group_channels; i++)
		sum += (uint32_t)(encoding_steps(input, pixel[i]) *
				  encoding_steps(filter, weights[i * stride]));
	return sum;
}

/* @image and @filter point at the first channel that the output reads. Sums wrap. */
static uint32_t accumulate(const struct conv *conv, const uint8_t *image, const uint8_t *filter,
			   int64_t output_y, int64_t output_x)
{
	uint32_t sum = 0;

	for (int64_t tap_y = 0; tap_y < conv->y.filter; tap_y++) {
		int64_t y = conv_tap_input(conv, &conv->y, output_y, tap_y);

		for (int64_t tap_x = 0; y >= 0 && tap_x < conv->x.filter; tap_x++) {
			int64_t x = conv_tap_input(conv, &conv->x, output_x, tap_x);
			const uint8_t *pixel, *weights;

			if (x < 0)
				continue;
			pixel = image + (y * conv->x.input + x) * conv->input_channels;
			weights =
				filter + (tap_y * conv->x.filter + tap_x) * conv->filter_tap_stride;
			sum += sum_of_products(conv, pixel, weights);
		}
	}
	return sum;
}

static void run_channel(const struct conv *conv, const struct op_call *call,
			const struct conv_data *data, size_t channel)
{
	size_t image_size = conv->y.input * conv->x.input * conv->input_channels;
	size_t pixels = conv->y.output * conv->x.output;
	const uint8_t *input = data->input + conv_first_input(conv, channel);
	const uint8_t *filter = data->filter + channel * conv->filter_channel_stride;
	struct multiplier multiplier = conv_multiplier(conv, channel);
	uint32_t bias = conv_bias(data, channel);

	for (size_t i = 0; i < conv->batches * pixels && !op_cancelled(call); i++) {
		int64_t pixel = (int64_t)(i % pixels);
		uint32_t sum = accumulate(conv, input + i / pixels * image_size, filter,
					  pixel / conv->x.output, pixel % conv->x.output);

		data->output[i * conv->output_channels + channel] =
			(uint8_t)requantize(&conv->range, multiplier, (int32_t)(sum + bias));
	}
}

void conv_run_unpacked(const struct fast_conv *plan, const struct op_call *call,
		       const struct conv_data *data, void *scratch)
{
	if (plan->simd) {
		fast_conv_pack(plan, data, scratch);
		fast_conv_run(plan, call, data, scratch,
			      (void *)((uint8_t *)scratch + plan->weights_bytes));
		return;
	}
	for (size_t channel = 0; channel < plan->conv.output_channels && !op_cancelled(call);
	     channel++)
		run_channel(&plan->conv, call, data, channel);
}

static struct fast_conv plan_of(const struct op_prepared *prepared)
{
	struct conv conv = conv_geometry(&prepared->op);

	conv_set_arithmetic(&conv, &prepared->op);
	return fast_conv_plan(&conv, prepared->fast);
}

static bool is_packed_once(const struct fast_conv *plan, const struct op *op)
{
	return plan->simd && !narrow_conv_scratch_bytes(plan) && op->inputs[OP_FILTER].data &&
	       (!op_has_input(op, OP_BIAS) || op->inputs[OP_BIAS].data);
}

static void measure(struct op_prepared *prepared)
{
	const struct fast_conv plan = plan_of(prepared);
	bool once = is_packed_once(&plan, &prepared->op);

	prepared->state_bytes = PLAN_BYTES + (once ? plan.weights_bytes : 0);
	prepared->scratch_bytes = narrow_conv_scratch_bytes(&plan) ?:
					  plan.image_bytes + (once ? 0 : plan.weights_bytes);
}

static void prepare(const struct op_prepared *prepared)
{
	const struct op *op = &prepared->op;
	const struct conv_data constants = {
		.filter = op->inputs[OP_FILTER].data,
		.bias = op_has_input(op, OP_BIAS) ? op->inputs[OP_BIAS].data : NULL,
	};
	struct fast_conv *plan = prepared->state;

	*plan = plan_of(prepared);
	if (is_packed_once(plan, op))
		fast_conv_pack(plan, &constants, (uint8_t *)plan + PLAN_BYTES);
}

static int run(const struct op_call *call)
{
	const struct fast_conv *plan = call->state;
	const struct conv_data data = {
		.input = op_input(call, 0),
		.filter = op_input(call, OP_FILTER),
		.bias = op_has_input(call->op, OP_BIAS) ? op_input(call, OP_BIAS) : NULL,
		.output = call->outputs[0],
	};

	if (narrow_conv_scratch_bytes(plan))
		narrow_conv_run(plan, call, &data);
	else if (is_packed_once(plan, call->op))
		fast_conv_run(plan, call, &data, (const uint8_t *)plan + PLAN_BYTES, call->scratch);
	else
		conv_run_unpacked(plan, call, &data, call->scratch);
	return 0;
}

const struct op_class conv_class = {
	.check = check,
	.work = conv_work,
	.measure = measure,
	.prepare = prepare,
	.run = run,
};
