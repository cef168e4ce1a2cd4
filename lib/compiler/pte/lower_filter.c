// SPDX-License-Identifier: MIT
/* Lowering convolutions, matrix products and pools. Activations are NHWC throughout. */
#include <math.h>

#include "base/util.h"
#include "compiler/pte/lowering.h"

/* Stretches of an average pool's output, along one axis, whose windows have the same divisor. */
#define MAX_RUNS 16
/* Its filters of ones are not in the file, so nothing else bounds them. */
#define MAX_ONES (1 << 24)

static int64_t window_span(const struct aten_window *window, int axis)
{
	return (int64_t)(window->size[axis] - 1) * window->dilation[axis] + 1;
}

/* How much of the input the windows for @count results cover. */
static int64_t covered(const struct aten_window *window, int axis, int32_t count)
{
	return (int64_t)(count - 1) * window->stride[axis] + window_span(window, axis);
}

/* Whether PyTorch's padding is what TensorFlow Lite calls SAME. */
static bool is_same_padding(const struct aten_window *window, const struct ir_tensor *from,
			    const struct ir_tensor *to)
{
	for (int i = 0; i < 2; i++) {
		int64_t size = from->shape[1 + i], count = to->shape[1 + i];

		if (count != (size + window->stride[i] - 1) / window->stride[i] ||
		    window->padding[i] != MAX(covered(window, i, (int32_t)count) - size, 0) / 2)
			return false;
	}
	return true;
}

static struct operand pad_explicitly(struct emitter *emitter, struct operand x,
				     const struct aten_window *window,
				     const struct ir_tensor *result, float value)
{
	int32_t before[4] = { 0 }, after[4] = { 0 };

	for (int i = 0; i < 2; i++) {
		int64_t missing = covered(window, i, result->shape[1 + i]) - window->padding[i] -
				  x.tensor.shape[1 + i];

		before[1 + i] = window->padding[i];
		after[1 + i] = (int32_t)MIN(MAX(missing, 0), INT32_MAX);
	}
	return emit_pad(emitter, x, before, after, value);
}

static struct ir_options window_options(const struct aten_window *window, bool same)
{
	struct ir_options options = ir_default_options();

	options.padding = same ? IR_PADDING_SAME : IR_PADDING_VALID;
	options.filter_h = window->size[0];
	options.filter_w = window->size[1];
	options.stride_h = window->stride[0];
	options.stride_w = window->stride[1];
	options.dilation_h = window->dilation[0];
	options.dilation_w = window->dilation[1];
	return options;
}

/* Pad @x with @value unless the operator can do that itself. */
static struct ir_options prepare_window(struct emitter *emitter, struct operand *x,
					const struct aten_window *window,
					const struct ir_tensor *result, float value)
{
	bool same = is_same_padding(window, &x->tensor, result);

	if (!same)
		*x = pad_explicitly(emitter, *x, window, result, value);
	return window_options(window, same);
}

/* The int32 bias at the scale of the products, from one of any type or from none. */
static struct operand make_bias(struct emitter *emitter, const struct ir_tensor *given,
				struct operand x, const struct ir_tensor *filter, int32_t axis)
{
	uint32_t channels = filter->shape[axis], count = filter->quantization.count;
	struct ir_tensor bias = { .type = NEUTRON_TYPE_INT32,
				  .rank = 1,
				  .shape = { (int32_t)channels } };
	size_t given_count = given ? ir_tensor_elements(given) : 1;
	int32_t *data, *zero_points;
	float *scales;

	if (!count || (count > 1 && filter->quantization.axis != axis))
		emit_refuse(emitter,
			    "Weights must have one scale, or one for each output channel.");
	if (given_count != 1 && given_count != channels)
		emit_refuse(emitter, MALFORMED);
	data = emit_alloc(emitter, channels, sizeof(*data));
	zero_points = emit_alloc(emitter, count, sizeof(*zero_points));
	scales = emit_alloc(emitter, count, sizeof(*scales));
	if (!data || !zero_points || !scales || !count)
		return emit_constant(bias, NULL);

	for (uint32_t i = 0; i < channels; i++) {
		double scale =
			(double)operand_affine(x).scale * filter->quantization.scales[i % count];
		double level = given ? nearbyint(constant_real(given, i % given_count) / scale) : 0;

		scales[i % count] = (float)scale;
		/* Half of the accumulator is left for the products. */
		if (fabs(level) <= INT32_MAX / 2)
			data[i] = (int32_t)level;
		else
			emit_refuse(emitter,
				    "The bias must fit 31 bits at the scale of the products.");
	}
	bias.quantization = (struct ir_quantization){ count, 0, scales, zero_points };
	return emit_constant(bias, data);
}

static struct operand fetch_bias(struct lowering *lowering, struct site site, uint32_t index,
				 const struct operand inputs[2], int32_t axis)
{
	struct operand given = { 0 };

	if (index < site.operand_count)
		given = lowering_fetch(lowering, site.operands[index], false);
	return make_bias(&lowering->emitter, given.tensor.data ? &given.tensor : NULL, inputs[0],
			 &inputs[1].tensor, axis);
}

void lower_batched_product(struct lowering *lowering, struct site site)
{
	struct operand inputs[] = {
		lowering_fetch(lowering, site.operands[0], false),
		lowering_fetch(lowering, site.operands[1], false),
	};

	lowering_define(lowering, site,
			emit_node(&lowering->emitter, IR_BATCH_MATMUL, NULL, inputs, 2,
				  lowering_describe(lowering, site, false)),
			false);
}

void lower_matrix_product(struct lowering *lowering, struct site site)
{
	uint32_t first = site.id == ATEN_ADDMM;
	struct emitter *emitter = &lowering->emitter;
	struct operand inputs[3] = {
		lowering_fetch(lowering, site.operands[first], false),
		lowering_fetch(lowering, site.operands[first + 1], false),
	};

	if (inputs[0].tensor.rank != 2 || inputs[1].tensor.rank != 2) {
		emit_refuse(emitter, MALFORMED);
		return;
	}
	if (!first && !inputs[1].tensor.data) {
		lower_batched_product(lowering, site);
		return;
	}
	inputs[1] = emit_transpose(emitter, inputs[1], (int32_t[]){ 1, 0 });
	inputs[2] = fetch_bias(lowering, site, first ? 0 : site.operand_count, inputs, 0);
	lowering_define(lowering, site,
			emit_node(emitter, IR_FULLY_CONNECTED, NULL, inputs, 3,
				  lowering_describe(lowering, site, false)),
			false);
}

/* A 1-D convolution is a 2-D one with a single row. */
static struct ir_tensor with_height(const struct ir_tensor *tensor)
{
	struct ir_tensor result = *tensor;

	if (tensor->rank == 3) {
		result.rank = 4;
		result.shape[2] = 1;
		result.shape[3] = tensor->shape[2];
	}
	return result;
}

static struct operand fetch_permuted(struct lowering *lowering, int32_t tensor,
				     const int32_t *permutation)
{
	struct operand x = lowering_fetch(lowering, tensor, false);

	x = emit_reshape(&lowering->emitter, x, with_height(&x.tensor).shape, 4);
	return emit_transpose(&lowering->emitter, x, permutation);
}

/* Padding other than SAME crops the full result. */
static struct operand emit_transposed(struct emitter *emitter, const struct operand inputs[3],
				      const struct aten_window *window, struct ir_tensor result)
{
	bool same = is_same_padding(window, &result, &inputs[0].tensor);
	struct ir_options options = window_options(window, same);
	struct operand ordered[4] = { [1] = inputs[1], inputs[0], inputs[2] };
	struct ir_tensor full = result;
	int32_t begin[4] = { 0 };

	for (int i = 0; i < 2 && !same; i++) {
		int64_t size = MAX(covered(window, i, inputs[0].tensor.shape[1 + i]),
				   (int64_t)window->padding[i] + result.shape[1 + i]);

		begin[1 + i] = window->padding[i];
		full.shape[1 + i] = (int32_t)MIN(size, INT32_MAX);
	}
	ordered[0] = emit_int32s(emitter, full.shape, 4);
	return emit_slice(emitter,
			  emit_node(emitter, IR_TRANSPOSE_CONV, &options, ordered, 4, full), begin,
			  result.shape);
}

static struct operand emit_convolution(struct lowering *lowering, struct site site,
				       struct operand x, struct ir_tensor result)
{
	static const int32_t first_to_last[] = { 1, 2, 3, 0 };
	int32_t groups = call_int(site.call, CONVOLUTION_GROUPS, 1);
	bool transposed = call_int(site.call, CONVOLUTION_TRANSPOSED, 0);
	bool depthwise = groups > 1 && groups == x.tensor.shape[3];
	struct emitter *emitter = &lowering->emitter;
	struct operand inputs[3] = { x };
	struct ir_options options;
	struct aten_window window;

	call_window(site.call, &window);
	inputs[1] = fetch_permuted(lowering, site.operands[1],
				   transposed || depthwise ? first_to_last : to_channels_last);
	inputs[2] = fetch_bias(lowering, site, 2, inputs, depthwise ? 3 : 0);
	if (transposed)
		return emit_transposed(emitter, inputs, &window, result);

	options = prepare_window(emitter, &inputs[0], &window, &result, 0);
	if (depthwise)
		options.depth_multiplier = result.shape[3] / groups;
	return emit_node(emitter, depthwise ? IR_DEPTHWISE_CONV_2D : IR_CONV_2D, &options, inputs,
			 3, result);
}

void lower_convolution(struct lowering *lowering, struct site site)
{
	const struct ir_tensor *output = site_output(site);
	struct emitter *emitter = &lowering->emitter;
	struct ir_tensor result = with_height(output);
	struct operand x;

	result = tensor_permuted(&result, to_channels_last);
	result = emit_describe(emitter, &result, site_wanted(site));
	if (output->rank == 4) {
		x = lowering_fetch(lowering, site.operands[0], true);
		lowering_define(lowering, site, emit_convolution(lowering, site, x, result), true);
		return;
	}
	x = fetch_permuted(lowering, site.operands[0], to_channels_last);
	x = emit_transpose(emitter, emit_convolution(lowering, site, x, result), to_channels_first);
	lowering_define(lowering, site, emit_reshape(emitter, x, output->shape, 3), false);
}

static double normalize(struct site site, size_t channel, double x)
{
	struct aten_pointwise pointwise = call_pointwise(site.call);
	double operands[FORMULA_MAX_OPERANDS] = { x };

	for (uint32_t i = 1; i < FORMULA_MAX_OPERANDS; i++) {
		int32_t input = pointwise.operands[i].input;

		operands[i] = pointwise.operands[i].number;
		if (input >= 0)
			operands[i] = constant_element(
				flow_input(site.call.flow, site.call.node, input), channel);
	}
	return formula_apply(FORMULA_BATCH_NORM, operands);
}

/* A factor and an offset for each channel are a depthwise convolution of 1 x 1. */
static struct operand emit_batch_norm(struct emitter *emitter, struct site site, struct operand x)
{
	int32_t channels = x.tensor.shape[3];
	struct ir_tensor filter = { .type = NEUTRON_TYPE_INT8,
				    .rank = 4,
				    .shape = { 1, 1, 1, channels } };
	struct ir_tensor bias = { .type = NEUTRON_TYPE_FLOAT32, .rank = 1, .shape = { channels } };
	int32_t *zero_points = emit_alloc(emitter, channels, sizeof(*zero_points));
	float *scales = emit_alloc(emitter, channels, sizeof(*scales));
	float *offsets = emit_alloc(emitter, channels, sizeof(*offsets));
	int8_t *weights = emit_alloc(emitter, channels, 1);
	struct operand inputs[3] = { x };

	if (!zero_points || !scales || !offsets || !weights)
		return x;
	for (int32_t i = 0; i < channels; i++) {
		double offset = normalize(site, i, 0), factor = normalize(site, i, 1) - offset;
		/* A factor too small to matter must not make the bias overflow. */
		double least = (fabs(offset) + site_wanted(site).scale) / operand_affine(x).scale;

		offsets[i] = (float)offset;
		scales[i] = (float)fmax(fabs(factor) / INT8_MAX, least * 0x1p-24);
		weights[i] =
			(int8_t)quantize_int8((float)factor, (struct affine){ .scale = scales[i] });
	}
	filter.quantization = (struct ir_quantization){ channels, 3, scales, zero_points };
	bias.data = offsets;
	inputs[1] = emit_constant(filter, weights);
	inputs[2] = make_bias(emitter, &bias, x, &filter, 3);
	return emit_node(emitter, IR_DEPTHWISE_CONV_2D, NULL, inputs, 3,
			 emit_describe(emitter, &x.tensor, site_wanted(site)));
}

void lower_batch_norm(struct lowering *lowering, struct site site)
{
	const struct ir_tensor *input = site_input(site, 0);
	struct emitter *emitter = &lowering->emitter;
	struct operand x = lowering_fetch(lowering, site.operands[0], input->rank == 4);
	int32_t rest = (int32_t)(ir_tensor_elements(input) / input->shape[0] / input->shape[1]);

	if (input->rank == 4) {
		lowering_define(lowering, site, emit_batch_norm(emitter, site, x), true);
		return;
	}
	x = emit_reshape(emitter, x, (int32_t[]){ input->shape[0], input->shape[1], 1, rest }, 4);
	x = emit_batch_norm(emitter, site, emit_transpose(emitter, x, to_channels_last));
	x = emit_transpose(emitter, x, to_channels_first);
	lowering_define(lowering, site, emit_reshape(emitter, x, input->shape, input->rank), false);
}

static struct ir_tensor describe_pooled(struct site site, struct operand x)
{
	x.tensor.shape[1] = site_output(site)->shape[2];
	x.tensor.shape[2] = site_output(site)->shape[3];
	return x.tensor;
}

void lower_max_pool(struct lowering *lowering, struct site site)
{
	struct operand x = lowering_fetch(lowering, site.operands[0], true);
	struct ir_tensor result = describe_pooled(site, x);
	struct ir_options options;
	struct aten_window window;

	call_window(site.call, &window);
	options = prepare_window(&lowering->emitter, &x, &window, &result, -INFINITY);
	lowering_define(lowering, site,
			emit_node(&lowering->emitter, IR_MAX_POOL_2D, &options, &x, 1, result),
			true);
}

struct run {
	int32_t first, count;
	int64_t divisor;
};

struct average {
	struct aten_window window;
	struct run runs[2][MAX_RUNS];
	uint32_t run_count[2];
	bool counts_padding;
	int32_t divisor; /* the override, or 0 */
};

static void find_runs(struct emitter *emitter, struct average *average, int axis, int32_t size,
		      int32_t results)
{
	const struct aten_window *window = &average->window;
	int64_t margin = average->counts_padding ? window->padding[axis] : 0;
	struct run *runs = average->runs[axis];
	uint32_t count = 0;

	for (int32_t i = 0, alike; i < results; i += alike) {
		int64_t start = (int64_t)i * window->stride[axis] - window->padding[axis];
		int64_t room = size + margin - start - window->size[axis];
		int64_t divisor = window->size[axis] + MIN(room, 0) + MIN(start + margin, 0);

		alike = 1;
		if (average->divisor)
			alike = results;
		else if (divisor == window->size[axis])
			alike = (int32_t)MIN(room / window->stride[axis] + 1, results - i);
		if (average->divisor)
			divisor = axis ? 1 : average->divisor;
		if (!count || runs[count - 1].divisor != divisor) {
			if (count == MAX_RUNS || divisor < 1) {
				emit_refuse(
					emitter,
					"Its windows must have at most 16 sizes along an axis.");
				break;
			}
			runs[count++] = (struct run){ .first = i, .divisor = divisor };
		}
		runs[count - 1].count += alike;
	}
	average->run_count[axis] = count;
}

/* Average the windows of one rectangle of the output, with a filter of ones. */
static struct operand emit_region(struct emitter *emitter, struct operand padded,
				  const struct aten_window *window, const struct run *rows,
				  const struct run *columns, struct affine affine)
{
	struct affine weight = { .scale = 1 / ((float)rows->divisor * (float)columns->divisor) };
	struct ir_options options = window_options(window, false);
	int32_t batches = padded.tensor.shape[0], channels = padded.tensor.shape[3];
	struct ir_tensor filter = { .rank = 4,
				    .shape = { 1, window->size[0], window->size[1], channels } };
	struct ir_tensor result = { .rank = 4,
				    .shape = { batches, rows->count, columns->count, channels } };
	int8_t *ones = emit_alloc(emitter, (size_t)window->size[0] * window->size[1], channels);
	struct operand inputs[3];

	if (!ones)
		return padded;
	memset(ones, 1, ir_tensor_elements(&filter));
	inputs[0] =
		emit_slice(emitter, padded,
			   (int32_t[]){ 0, rows->first * window->stride[0],
					columns->first * window->stride[1], 0 },
			   (int32_t[]){ batches, (int32_t)covered(window, 0, rows->count),
					(int32_t)covered(window, 1, columns->count), channels });
	inputs[1] = emit_constant(emit_describe(emitter, &filter, weight), ones);
	inputs[2] = make_bias(emitter, NULL, padded, &inputs[1].tensor, 3);
	return emit_node(emitter, IR_DEPTHWISE_CONV_2D, &options, inputs, 3,
			 emit_describe(emitter, &result, affine));
}

/*
 * AVERAGE_POOL_2D rounds to its input's scale, which is too coarse for an output with a finer one,
 * and has one way to count padding. Depthwise convolutions do any average with a single rounding.
 */
static struct operand emit_regions(struct emitter *emitter, struct operand x,
				   const struct average *average, const struct ir_tensor *result,
				   struct affine affine)
{
	struct operand bands[MAX_RUNS], regions[MAX_RUNS];

	if ((double)average->window.size[0] * average->window.size[1] * result->shape[3] *
		    average->run_count[0] * average->run_count[1] >
	    MAX_ONES)
		emit_refuse(emitter,
			    "Its window is too large to change the scale; keep the input's.");
	x = pad_explicitly(emitter, x, &average->window, result, 0);
	if (emitter->status)
		return x;
	for (uint32_t row = 0; row < average->run_count[0]; row++) {
		for (uint32_t column = 0; column < average->run_count[1]; column++)
			regions[column] =
				emit_region(emitter, x, &average->window, &average->runs[0][row],
					    &average->runs[1][column], affine);
		bands[row] = emit_concatenation(emitter, regions, average->run_count[1], 2);
	}
	return emit_concatenation(emitter, bands, average->run_count[0], 1);
}

static bool divides_by_area(const struct average *average)
{
	return average->run_count[0] == 1 && average->run_count[1] == 1 &&
	       average->runs[0][0].divisor * average->runs[1][0].divisor ==
		       (int64_t)average->window.size[0] * average->window.size[1];
}

void lower_avg_pool(struct lowering *lowering, struct site site)
{
	struct operand x = lowering_fetch(lowering, site.operands[0], true);
	bool keeps_scale = affine_equal(operand_affine(x), site_wanted(site));
	struct ir_tensor result = describe_pooled(site, x);
	struct emitter *emitter = &lowering->emitter;
	struct average average = { 0 };
	struct ir_options options;
	bool skips_padding;

	call_window(site.call, &average.window);
	if (site.id == ATEN_AVG_POOL) {
		average.counts_padding = call_int(site.call, AVG_POOL_COUNT_INCLUDE_PAD, 1);
		average.divisor = call_int(site.call, AVG_POOL_DIVISOR, 0);
	}
	for (int i = 0; i < 2; i++)
		find_runs(emitter, &average, i, x.tensor.shape[1 + i], result.shape[1 + i]);
	skips_padding = !average.counts_padding && !average.divisor &&
			is_same_padding(&average.window, &x.tensor, &result);

	if (keeps_scale && (divides_by_area(&average) || skips_padding)) {
		options = window_options(&average.window, !divides_by_area(&average));
		if (divides_by_area(&average))
			x = pad_explicitly(emitter, x, &average.window, &result, 0);
		x = emit_node(emitter, IR_AVERAGE_POOL_2D, &options, &x, 1, result);
	} else {
		x = emit_regions(emitter, x, &average, &result, site_wanted(site));
	}
	lowering_define(lowering, site, x, true);
}
