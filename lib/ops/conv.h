/* SPDX-License-Identifier: MIT */
/* The four operators that have a filter, in one form. A fully connected layer's image is 1x1. */
#ifndef OPS_CONV_H
#define OPS_CONV_H

#include "ops/fixed_point.h"
#include "ops/window.h"

struct conv {
	size_t batches;
	struct window_axis y, x;
	size_t input_channels, output_channels;
	/* Each output channel reads one group of this many input channels. */
	size_t group_channels;
	/* From one output channel's weights to the next, and from one tap's to the next. */
	size_t filter_channel_stride, filter_tap_stride;
	struct output_range range;
};

int32_t conv_bias(const struct op_call *call, size_t channel);
struct multiplier conv_multiplier(const struct op_call *call, size_t channel);

#endif
