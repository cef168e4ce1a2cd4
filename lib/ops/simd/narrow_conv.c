// SPDX-License-Identifier: MIT
/* A pointwise layer with a few outputs would leave most lanes of a panel idle, so pixels get them. */
#include "ops/simd/conv.h"

#define MAX_OUTPUTS 4

struct narrow_scratch {
	uint8_t results[MAX_OUTPUTS][COLUMN_LANES];
	int16_t weights[MAX_OUTPUTS][COLUMN_MAX_SIZE];
	uint8_t columns[]; /* an even number of them */
};

static bool is_pointwise(const struct window_axis *axis)
{
	return axis->filter == 1 && axis->input == axis->output &&
	       (axis->stride == 1 || axis->input == 1);
}

static size_t count_pixels(const struct conv *conv)
{
	return conv->batches * conv->y.output * conv->x.output;
}

size_t narrow_conv_scratch_bytes(const struct fast_conv *plan)
{
	const struct conv *conv = &plan->conv;

	if (!plan->simd || !plan->simd->rows || plan->depthwise || !is_pointwise(&conv->y) ||
	    !is_pointwise(&conv->x) || conv->output_channels > MAX_OUTPUTS ||
	    conv->input_channels > COLUMN_MAX_SIZE || count_pixels(conv) < ROW_LANES)
		return 0;
	return sizeof(struct narrow_scratch) + align_up(conv->input_channels, 2) * COLUMN_LANES;
}

void narrow_conv_run(const struct fast_conv *plan, const struct op_call *call,
		     const struct conv_data *data)
{
	const struct conv *conv = &plan->conv;
	const size_t terms = conv->input_channels, outputs = conv->output_channels;
	const size_t pixels = count_pixels(conv);
	struct narrow_scratch *scratch = call->scratch;
	struct weighted_columns sums[MAX_OUTPUTS];

	for (size_t channel = 0; channel < outputs; channel++) {
		const uint8_t *filter = data->filter + channel * conv->filter_channel_stride;

		sums[channel] = (struct weighted_columns){
			.columns = scratch->columns,
			.size = align_up(terms, 2),
			.encoding = conv->input,
			.weights = scratch->weights[channel],
			.bias = conv_bias(data, channel),
			.multiplier = conv_multiplier(conv, channel),
			.range = conv->range,
			.output = scratch->results[channel],
		};
		scratch->weights[channel][sums[channel].size - 1] = 0;
		for (size_t i = 0; i < terms; i++)
			scratch->weights[channel][i] = (int16_t)encoding_steps(
				conv->filter, filter[i * conv->filter_term_stride]);
	}

	for (size_t first = 0; first < pixels && !op_cancelled(call); first += COLUMN_LANES) {
		size_t count = MIN(pixels - first, COLUMN_LANES);

		columns_from_rows(scratch->columns, data->input + first * terms, count, terms);
		for (size_t channel = 0; channel < outputs; channel++) {
			sums[channel].lanes = lanes_for(count);
			plan->simd->rows->weigh(&sums[channel]);
		}
		columns_to_rows(data->output + first * outputs, scratch->results[0], count,
				outputs);
	}
}
