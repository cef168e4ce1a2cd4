// SPDX-License-Identifier: MIT
/* The kernels in plain C, with inner loops of a fixed length for the compiler to vectorise. */
#include "sim/fast/fast.h"

static void widen(int16_t *restrict to, const int8_t *restrict from, size_t count,
		  int32_t zero_point)
{
	size_t i = 0;

	for (; i + FAST_LANES <= count; i += FAST_LANES)
		for (size_t lane = 0; lane < FAST_LANES; lane++)
			to[i + lane] = (int16_t)(from[i + lane] - zero_point);
	for (; i < count; i++)
		to[i] = (int16_t)(from[i] - zero_point);
}

/* A widened input times a weight always fits 16 bits, which makes for cheaper multiplications. */
static inline uint32_t pair_sum(const int16_t weights[2], int16_t first, int16_t second)
{
	return (uint32_t)((int16_t)(weights[0] * first) + (int16_t)(weights[1] * second));
}

static void store(const struct fast_layer *layer, const struct fast_panel *panel,
		  const struct fast_block *block, size_t pixel, const uint32_t *sums)
{
	int8_t *output = block->output + pixel * layer->output_channels + block->channel;

	for (size_t lane = 0; lane < panel->lanes; lane++) {
		struct multiplier multiplier = {
			panel->mantissa[lane], panel->left_shift[lane] - panel->right_shift[lane]
		};

		output[lane] = (int8_t)requantize(&layer->range, multiplier,
						  (int32_t)(sums[lane] + panel->bias[lane]));
	}
}

static void dense(const struct fast_layer *layer, const struct fast_panel *panel,
		  const struct fast_block *block)
{
	for (size_t pixel = 0; pixel < block->pixels; pixel++) {
		const struct fast_pair *pair = panel->pairs;
		uint32_t sums[FAST_LANES] = { 0 };

		for (size_t run = 0; run < layer->runs; run++) {
			const int16_t *terms = block->windows[pixel] + layer->offsets[run];

			for (size_t i = 0; i < layer->run_pairs; i++, pair++, terms += 2)
				for (size_t lane = 0; lane < FAST_LANES; lane++)
					sums[lane] +=
						pair_sum(pair->weights[lane], terms[0], terms[1]);
		}
		store(layer, panel, block, pixel, sums);
	}
}

static void depthwise(const struct fast_layer *layer, const struct fast_panel *panel,
		      const struct fast_block *block)
{
	for (size_t pixel = 0; pixel < block->pixels; pixel++) {
		const int16_t *window = block->windows[pixel] + block->channel;
		uint32_t sums[FAST_LANES] = { 0 };

		for (size_t run = 0; run < layer->runs; run += 2) {
			const int16_t *first = window + layer->offsets[run];
			const int16_t *second = window + layer->offsets[run + 1];

			for (size_t lane = 0; lane < FAST_LANES; lane++)
				sums[lane] += pair_sum(panel->pairs[run / 2].weights[lane],
						       first[lane], second[lane]);
		}
		store(layer, panel, block, pixel, sums);
	}
}

const struct fast_kernels fast_kernels_portable = {
	.name = "portable",
	.widen = widen,
	.dense = dense,
	.depthwise = depthwise,
};
