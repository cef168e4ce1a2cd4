// SPDX-License-Identifier: MIT
/* Prepares a convolution for the kernels, and feeds it to them in blocks that stay in the cache. */
#include "ops/simd/conv.h"

/* A kernel may read this many elements past the image's end, and gives them no weight. */
#define IMAGE_SLACK FAST_LANES
/* Above this, clearing the padding would cost more than the work limit has counted. */
#define MAX_PADDING_FACTOR 16
#define SMALL_IMAGE 4096

static uint64_t padded_size(const struct window_axis *axis)
{
	return MAX(window_reach(axis), axis->padding + axis->input);
}

static void measure(struct fast_conv *plan)
{
	const struct conv *conv = &plan->conv;
	size_t taps = conv->y.filter * conv->x.filter;

	plan->height = padded_size(&conv->y);
	plan->width = padded_size(&conv->x);
	plan->channels = plan->depthwise ? conv->output_channels : conv->input_channels;
	/* Without dilation, a whole row of a dense filter meets consecutive elements. */
	plan->run_taps = !plan->depthwise && conv->x.dilation == 1 ? conv->x.filter : 1;
	plan->run_terms = plan->run_taps * conv->group_channels;
	plan->layer = (struct fast_layer){
		.runs = plan->depthwise ? align_up(taps, 2) : taps / plan->run_taps,
		.run_pairs = (plan->run_terms + 1) / 2,
		.output_channels = conv->output_channels,
		.range = conv->range,
		.short_products = !conv->filter.zero_point,
	};
	plan->panel_count = (conv->output_channels + FAST_LANES - 1) / FAST_LANES;
	plan->panel_pairs =
		plan->depthwise ? plan->layer.runs / 2 : plan->layer.runs * plan->layer.run_pairs;
}

static uint64_t padded_bytes(uint64_t count, size_t size)
{
	return align_up(count * size, OP_SCRATCH_ALIGNMENT);
}

/* False if it needs too much. */
static bool measure_memory(struct fast_conv *plan)
{
	const struct conv *conv = &plan->conv;
	double elements = (double)plan->height * (double)plan->width * (double)plan->channels;
	double inputs = (double)(conv->y.input * conv->x.input * conv->input_channels);
	double products = (double)(conv->y.output * conv->x.output * conv->output_channels) *
			  (double)(conv->y.filter * conv->x.filter * conv->group_channels);
	uint64_t offsets, pairs, weights, image;

	if (elements > CONV_MAX_WORKING_BYTES ||
	    elements > MAX_PADDING_FACTOR * (MAX(inputs, products) +
					     (double)SMALL_IMAGE / (double)conv->batches))
		return false;

	image = padded_bytes((uint64_t)elements + IMAGE_SLACK, sizeof(int16_t));
	offsets = padded_bytes(plan->panel_count, sizeof(struct fast_panel));
	pairs = offsets + padded_bytes(plan->layer.runs, sizeof(uint32_t));
	weights = pairs + padded_bytes((uint64_t)plan->panel_count * plan->panel_pairs,
				       sizeof(struct fast_pair));
	if (image + weights > CONV_MAX_WORKING_BYTES)
		return false;

	plan->offsets_start = offsets;
	plan->pairs_start = pairs;
	plan->weights_bytes = weights;
	plan->image_bytes = image;
	return true;
}

struct fast_conv fast_conv_plan(const struct conv *conv, const struct fast_simd *simd)
{
	struct fast_conv plan = { .conv = *conv, .depthwise = conv->kind == OP_DEPTHWISE_CONV_2D };

	if (!simd || conv->kind == OP_TRANSPOSE_CONV ||
	    (!plan.depthwise && conv->group_channels != conv->input_channels))
		return plan;
	measure(&plan);
	if (measure_memory(&plan))
		plan.simd = simd;
	return plan;
}

static void locate_runs(const struct fast_conv *plan, uint32_t *offsets)
{
	const struct conv *conv = &plan->conv;
	size_t run = 0;

	for (int64_t y = 0; y < conv->y.filter; y++)
		for (int64_t x = 0; x < conv->x.filter; x += (int64_t)plan->run_taps)
			offsets[run++] =
				(y * conv->y.dilation * plan->width + x * conv->x.dilation) *
				plan->channels;
	if (run < plan->layer.runs)
		offsets[run] = 0;
}

/* Pack terms @first to @end - 1, with zeros for the lanes and the odd term that do not exist. */
static void pack_terms(const struct conv *conv, struct fast_pair *pairs, const uint8_t *weights,
		       size_t lanes, size_t term_stride, size_t first, size_t end)
{
	const struct encoding encoding = conv->filter;

	memset(pairs + first / 2, 0, (end - first + 1) / 2 * sizeof(*pairs));
	for (size_t lane = 0; lane < lanes; lane++, weights += conv->filter_channel_stride)
		for (size_t term = first; term < end; term++)
			pairs[term / 2].weights[lane][term % 2] =
				(int16_t)encoding_steps(encoding, weights[term * term_stride]);
}

static void pack_weights(const struct fast_conv *plan, struct fast_pair *pairs,
			 const uint8_t *weights, size_t lanes)
{
	const struct conv *conv = &plan->conv;

	if (plan->depthwise) {
		pack_terms(conv, pairs, weights, lanes, conv->filter_tap_stride, 0,
			   conv->y.filter * conv->x.filter);
		return;
	}
	for (size_t run = 0; run < plan->layer.runs; run++) {
		size_t done = 0;

		if (plan->simd->pack && lanes == FAST_LANES && conv->filter_term_stride == 1)
			done = plan->simd->pack(pairs, weights, conv->filter,
						conv->filter_channel_stride, plan->run_terms);
		pack_terms(conv, pairs, weights, lanes, conv->filter_term_stride, done,
			   plan->run_terms);
		pairs += plan->layer.run_pairs;
		weights += plan->run_terms;
	}
}

void fast_conv_pack(const struct fast_conv *plan, const struct conv_data *data, void *weights)
{
	const struct conv *conv = &plan->conv;
	struct fast_pair *pairs = (void *)((uint8_t *)weights + plan->pairs_start);
	struct fast_panel *panel = weights;

	locate_runs(plan, (void *)((uint8_t *)weights + plan->offsets_start));
	for (size_t channel = 0; channel < conv->output_channels; channel += FAST_LANES) {
		*panel = (struct fast_panel){
			.pairs = pairs,
			.lanes = MIN(conv->output_channels - channel, FAST_LANES),
		};
		for (size_t lane = 0; lane < panel->lanes; lane++) {
			struct multiplier multiplier = conv_multiplier(conv, channel + lane);

			panel->bias[lane] = conv_bias(data, channel + lane);
			panel->mantissa[lane] = multiplier.mantissa;
			panel->left_shift[lane] = MAX(multiplier.exponent, 0);
			panel->right_shift[lane] = MAX(-multiplier.exponent, 0);
		}
		pack_weights(plan, pairs, data->filter + channel * conv->filter_channel_stride,
			     panel->lanes);
		pairs += plan->panel_pairs;
		panel++;
	}
}

static void widen_row(const struct fast_conv *plan, int16_t *to, const uint8_t *from)
{
	const struct encoding encoding = plan->conv.input;
	size_t count = plan->conv.x.input * plan->conv.input_channels;
	size_t copies = plan->channels / plan->conv.input_channels;

	if (copies == 1) {
		plan->simd->widen(to, from, count, encoding);
		return;
	}
	for (size_t i = 0; i < count; i++)
		for (size_t copy = 0; copy < copies; copy++)
			*to++ = (int16_t)encoding_steps(encoding, from[i]);
}

static void widen_image(const struct fast_conv *plan, int16_t *image, const uint8_t *input)
{
	const struct conv *conv = &plan->conv;
	int16_t *end = image + plan->height * plan->width * plan->channels + IMAGE_SLACK;
	int16_t *written = image;

	for (int64_t y = 0; y < conv->y.input; y++) {
		int16_t *row = image + ((y + conv->y.padding) * plan->width + conv->x.padding) *
					       plan->channels;

		memset(written, 0, (row - written) * sizeof(*row));
		widen_row(plan, row, input + y * conv->x.input * conv->input_channels);
		written = row + conv->x.input * plan->channels;
	}
	memset(written, 0, (end - written) * sizeof(*end));
}

static void run_block(const struct fast_conv *plan, const void *weights, const int16_t *image,
		      size_t first_pixel, size_t pixels, uint8_t *output)
{
	fast_block_fn *kernel = plan->depthwise ? plan->simd->depthwise : plan->simd->dense;
	const struct conv *conv = &plan->conv;
	const struct fast_panel *panels = weights;
	size_t y = first_pixel / conv->x.output, x = first_pixel % conv->x.output;
	const int16_t *windows[FAST_BLOCK_PIXELS];
	struct fast_block block = { .windows = windows, .pixels = pixels, .output = output };
	struct fast_layer layer = plan->layer;

	for (size_t i = 0; i < pixels; i++) {
		windows[i] = image + (y * conv->y.stride * plan->width + x * conv->x.stride) *
					     plan->channels;
		if (++x == (size_t)conv->x.output) {
			x = 0;
			y++;
		}
	}
	for (size_t i = pixels; i % FAST_PIXELS; i++)
		windows[i] = image;

	layer.offsets = (const void *)((const uint8_t *)weights + plan->offsets_start);
	for (size_t i = 0; i < plan->panel_count; i++, block.channel += FAST_LANES)
		kernel(&layer, &panels[i], &block);
}

void fast_conv_run(const struct fast_conv *plan, const struct op_call *call,
		   const struct conv_data *data, const void *weights, int16_t *image)
{
	const struct conv *conv = &plan->conv;
	size_t inputs = conv->y.input * conv->x.input * conv->input_channels;
	size_t pixels = conv->y.output * conv->x.output;

	for (size_t batch = 0; batch < conv->batches && !op_cancelled(call); batch++) {
		widen_image(plan, image, data->input + batch * inputs);
		for (size_t i = 0; i < pixels && !op_cancelled(call); i += FAST_BLOCK_PIXELS)
			run_block(plan, weights, image, i, MIN(pixels - i, FAST_BLOCK_PIXELS),
				  data->output + (batch * pixels + i) * conv->output_channels);
	}
}
