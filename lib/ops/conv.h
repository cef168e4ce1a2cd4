/* SPDX-License-Identifier: MIT */
/* The operators that have a filter, and matrix products, in one form. */
#ifndef OPS_CONV_H
#define OPS_CONV_H

#include "ops/fixed_point.h"
#include "ops/window.h"

/* A layer whose packed weights and widened image would be larger takes the plain loops. */
#define CONV_MAX_WORKING_BYTES (63u << 20)
/* A larger matrix is widened one row at a time. */
#define CONV_MAX_ROW_ELEMENTS (1u << 20)

struct conv {
	enum op_kind kind;
	size_t batches;
	struct window_axis y, x;
	size_t input_channels, output_channels;
	/* Each output channel reads one group of this many input channels. */
	size_t group_channels;
	/* In the filter: to the next output channel, to the next tap, to the next input channel. */
	size_t filter_channel_stride, filter_tap_stride, filter_term_stride;

	/* The rest is set by conv_set_arithmetic(). */
	struct encoding input, filter;
	struct output_range range;
	struct multiplier multiplier; /* unless there are channel scales */
	const void *channel_scales;
	float input_scale, output_scale;
};

struct conv_data {
	const uint8_t *input, *filter;
	const uint8_t *bias; /* optional */
	uint8_t *output;
};

int conv_check_geometry(const struct op *op, struct neutron_error *error);
struct conv conv_geometry(const struct op *op);
/* The geometry of a fully connected layer. */
struct conv conv_of_rows(size_t rows, size_t inputs, size_t outputs);
uint64_t conv_work(const struct op *op);

static inline enum op_activation conv_activation(const struct op *op)
{
	if (op->kind == OP_BATCH_MATMUL)
		return OP_ACTIVATION_NONE;
	return op->kind == OP_FULLY_CONNECTED ? op->parameters.activation :
						op->parameters.window.activation;
}

/* The input that one tap carries to one output, or -1. */
static inline int64_t conv_tap_input(const struct conv *conv, const struct window_axis *axis,
				     int64_t output, int64_t tap)
{
	int64_t distance = output + axis->padding - tap;

	if (conv->kind != OP_TRANSPOSE_CONV)
		return window_input(axis, output, tap);
	if (distance < 0 || distance % axis->stride || distance / axis->stride >= axis->input)
		return -1;
	return distance / axis->stride;
}

/* The first input channel that an output channel reads. */
static inline size_t conv_first_input(const struct conv *conv, size_t channel)
{
	size_t groups = conv->input_channels / conv->group_channels;

	return channel / (conv->output_channels / groups) * conv->group_channels;
}

/* For an 8-bit operator, whose second input is the filter. */
void conv_set_arithmetic(struct conv *conv, const struct op *op);
struct multiplier conv_multiplier(const struct conv *conv, size_t channel);

static inline int32_t conv_bias(const struct conv_data *data, size_t channel)
{
	return data->bias ? (int32_t)load_u32(data->bias + 4 * channel) : 0;
}

struct fast_conv;

/* Run with weights that are not packed yet. @scratch has the plan's weights_bytes + image_bytes. */
void conv_run_unpacked(const struct fast_conv *plan, const struct op_call *call,
		       const struct conv_data *data, void *scratch);

#endif
