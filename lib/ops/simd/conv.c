// SPDX-License-Identifier: MIT
/* Prepares a convolution for the kernels, and feeds it to them in blocks that stay in the cache. */
#include "ops/simd/fast.h"
#include "ops/workspace.h"

/* A kernel may read this many elements past the image's end, and gives them no weight. */
#define IMAGE_SLACK FAST_LANES
/* Above this, clearing the padding would cost more than the work limit has counted. */
#define MAX_PADDING_FACTOR 16

struct plan {
	const struct op_call *call;
	const struct conv *conv;
	bool depthwise;

	/* One batch's image. A depthwise one has a channel for each of the output's. */
	uint64_t height, width, channels;
	size_t run_taps, run_terms, panel_count, panel_pairs;
	struct fast_layer layer;

	int16_t *image;
	uint32_t *offsets;
	struct fast_panel *panels;
	struct fast_pair *pairs;
};

static uint64_t padded_size(const struct window_axis *axis)
{
	return MAX(window_reach(axis), axis->padding + axis->input);
}

static void measure(struct plan *plan)
{
	const struct conv *conv = plan->conv;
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
	};
	plan->panel_count = (conv->output_channels + FAST_LANES - 1) / FAST_LANES;
	plan->panel_pairs =
		plan->depthwise ? plan->layer.runs / 2 : plan->layer.runs * plan->layer.run_pairs;
}

static uint64_t append(uint64_t *end, uint64_t size)
{
	uint64_t start = *end;

	*end = align_up(start + size, WORKSPACE_ALIGNMENT);
	return start;
}

static bool allocate(struct plan *plan)
{
	double elements = (double)plan->height * (double)plan->width * (double)plan->channels;
	uint64_t size = 0, image, offsets, panels, pairs;
	uint8_t *memory;

	if (elements > WORKSPACE_MAX_BYTES ||
	    elements * (double)plan->conv->batches >
		    MAX_PADDING_FACTOR * (double)isa_work(plan->call->instruction))
		return false;

	image = append(&size, ((uint64_t)elements + IMAGE_SLACK) * sizeof(*plan->image));
	offsets = append(&size, (uint64_t)plan->layer.runs * sizeof(*plan->offsets));
	panels = append(&size, (uint64_t)plan->panel_count * sizeof(*plan->panels));
	pairs = append(&size,
		       (uint64_t)plan->panel_count * plan->panel_pairs * sizeof(*plan->pairs));
	memory = workspace_reserve(plan->call->workspace, size);
	if (!memory)
		return false;

	plan->image = (void *)(memory + image);
	plan->offsets = (void *)(memory + offsets);
	plan->panels = (void *)(memory + panels);
	plan->pairs = (void *)(memory + pairs);
	plan->layer.offsets = plan->offsets;
	return true;
}

static void locate_runs(const struct plan *plan)
{
	const struct conv *conv = plan->conv;
	size_t run = 0;

	for (int64_t y = 0; y < conv->y.filter; y++)
		for (int64_t x = 0; x < conv->x.filter; x += (int64_t)plan->run_taps)
			plan->offsets[run++] =
				(y * conv->y.dilation * plan->width + x * conv->x.dilation) *
				plan->channels;
	if (run < plan->layer.runs)
		plan->offsets[run] = 0;
}

/* Pack terms @first to @end - 1, with zeros for the lanes and the odd term that do not exist. */
static void pack_terms(struct fast_pair *pairs, const int8_t *weights, size_t lanes,
		       size_t lane_stride, size_t term_stride, size_t first, size_t end)
{
	memset(pairs + first / 2, 0, (end - first + 1) / 2 * sizeof(*pairs));
	for (size_t lane = 0; lane < lanes; lane++)
		for (size_t term = first; term < end; term++)
			pairs[term / 2].weights[lane][term % 2] =
				(int16_t)weights[lane * lane_stride + term * term_stride];
}

static void pack_weights(const struct plan *plan, struct fast_pair *pairs, size_t channel,
			 size_t lanes)
{
	const struct conv *conv = plan->conv;
	const struct fast_simd *fast = plan->call->fast;
	size_t stride = conv->filter_channel_stride;
	const int8_t *weights = (const int8_t *)plan->call->inputs[ISA_FILTER] + channel * stride;

	if (plan->depthwise) {
		pack_terms(pairs, weights, lanes, stride, conv->filter_tap_stride, 0,
			   conv->y.filter * conv->x.filter);
		return;
	}
	for (size_t run = 0; run < plan->layer.runs; run++) {
		size_t done = 0;

		if (fast->pack && lanes == FAST_LANES)
			done = fast->pack(pairs, weights, stride, plan->run_terms);
		pack_terms(pairs, weights, lanes, stride, 1, done, plan->run_terms);
		pairs += plan->layer.run_pairs;
		weights += plan->run_terms;
	}
}

static void prepare_panel(const struct plan *plan, size_t index)
{
	struct fast_pair *pairs = plan->pairs + index * plan->panel_pairs;
	struct fast_panel *panel = &plan->panels[index];
	size_t channel = index * FAST_LANES;

	*panel = (struct fast_panel){
		.pairs = pairs,
		.lanes = MIN(plan->conv->output_channels - channel, FAST_LANES),
	};
	for (size_t lane = 0; lane < panel->lanes; lane++) {
		struct multiplier multiplier = conv_multiplier(plan->call, channel + lane);

		panel->bias[lane] = conv_bias(plan->call, channel + lane);
		panel->mantissa[lane] = multiplier.mantissa;
		panel->left_shift[lane] = MAX(multiplier.exponent, 0);
		panel->right_shift[lane] = MAX(-multiplier.exponent, 0);
	}
	pack_weights(plan, pairs, channel, panel->lanes);
}

static void widen_row(const struct plan *plan, int16_t *to, const int8_t *from)
{
	int32_t zero_point = plan->call->instruction->inputs[0].zero_point;
	size_t count = plan->conv->x.input * plan->conv->input_channels;
	size_t copies = plan->channels / plan->conv->input_channels;

	if (copies == 1) {
		plan->call->fast->widen(to, from, count, zero_point);
		return;
	}
	for (size_t i = 0; i < count; i++)
		for (size_t copy = 0; copy < copies; copy++)
			*to++ = (int16_t)(from[i] - zero_point);
}

static void widen_image(const struct plan *plan, size_t batch)
{
	const struct conv *conv = plan->conv;
	size_t input_row = conv->x.input * conv->input_channels;
	const int8_t *input =
		(const int8_t *)plan->call->inputs[0] + batch * conv->y.input * input_row;
	int16_t *end = plan->image + plan->height * plan->width * plan->channels + IMAGE_SLACK;
	int16_t *written = plan->image;

	for (int64_t y = 0; y < conv->y.input; y++) {
		int16_t *row =
			plan->image +
			((y + conv->y.padding) * plan->width + conv->x.padding) * plan->channels;

		memset(written, 0, (row - written) * sizeof(*row));
		widen_row(plan, row, input + y * input_row);
		written = row + conv->x.input * plan->channels;
	}
	memset(written, 0, (end - written) * sizeof(*end));
}

static void run_block(const struct plan *plan, size_t first_pixel, size_t pixels, int8_t *output)
{
	const struct fast_simd *fast = plan->call->fast;
	const struct conv *conv = plan->conv;
	size_t y = first_pixel / conv->x.output, x = first_pixel % conv->x.output;
	const int16_t *windows[FAST_BLOCK_PIXELS];
	struct fast_block block = { .windows = windows, .pixels = pixels, .output = output };

	for (size_t i = 0; i < pixels; i++) {
		windows[i] = plan->image + (y * conv->y.stride * plan->width + x * conv->x.stride) *
						   plan->channels;
		if (++x == (size_t)conv->x.output) {
			x = 0;
			y++;
		}
	}
	for (size_t i = pixels; i % FAST_PIXELS; i++)
		windows[i] = plan->image;

	for (size_t i = 0; i < plan->panel_count; i++, block.channel += FAST_LANES)
		(plan->depthwise ? fast->depthwise : fast->dense)(&plan->layer, &plan->panels[i],
								  &block);
}

bool fast_conv(const struct op_call *call, const struct conv *conv)
{
	uint32_t opcode = call->instruction->opcode;
	struct plan plan = { .call = call,
			     .conv = conv,
			     .depthwise = opcode == ISA_DEPTHWISE_CONV_2D };
	size_t pixels = conv->y.output * conv->x.output;
	int8_t *output = call->outputs[0];

	if (opcode == ISA_TRANSPOSE_CONV ||
	    (!plan.depthwise && conv->group_channels != conv->input_channels))
		return false;
	measure(&plan);
	if (!allocate(&plan))
		return false;

	locate_runs(&plan);
	for (size_t i = 0; i < plan.panel_count; i++)
		prepare_panel(&plan, i);

	for (size_t batch = 0; batch < conv->batches && !op_cancelled(call); batch++) {
		widen_image(&plan, batch);
		for (size_t i = 0; i < pixels && !op_cancelled(call); i += FAST_BLOCK_PIXELS)
			run_block(&plan, i, MIN(pixels - i, FAST_BLOCK_PIXELS),
				  output + (batch * pixels + i) * conv->output_channels);
	}
	return true;
}
