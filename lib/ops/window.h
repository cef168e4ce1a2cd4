/* SPDX-License-Identifier: MIT */
/* The geometry of a window that slides over an NHWC tensor. */
#ifndef OPS_WINDOW_H
#define OPS_WINDOW_H

#include "ops/operand.h"

#define WINDOW_MAX_STEP 32767

struct window_axis {
	int64_t input, output, filter;
	int64_t stride, dilation;
	int64_t padding; /* before the first input */
};

/* Check the activation, padding and strides, and that input and output have four axes. */
int window_check(const struct op *op, struct neutron_error *error);

/* Whether a stride, a dilation or the size of a pool is in range. */
static inline bool window_step_valid(uint32_t step)
{
	return step >= 1 && step <= WINDOW_MAX_STEP;
}

/* Derive the output's size and the padding. The size is below 1 if no window fits. */
struct window_axis window_axis(uint32_t input, uint32_t filter, uint32_t stride, uint32_t dilation,
			       enum op_padding padding);

/* The inputs from the first tap of the first window to the last tap of the last. */
static inline int64_t window_reach(const struct window_axis *axis)
{
	return (axis->output - 1) * axis->stride + (axis->filter - 1) * axis->dilation + 1;
}

/* The input under one tap of one output's window, or -1 in the padding. */
static inline int64_t window_input(const struct window_axis *axis, int64_t output, int64_t tap)
{
	int64_t input = output * axis->stride + tap * axis->dilation - axis->padding;

	return input >= 0 && input < axis->input ? input : -1;
}

/* Axis 1 or 2 of a pool. */
struct window_axis pool_axis(const struct op *op, int axis);
/* All of a pool but its types. */
int pool_check_geometry(const struct op *op, struct neutron_error *error);
uint64_t pool_work(const struct op *op);

/*
 * How many inputs lie under one output's window, and the first of them. Neither kind of padding
 * leaves a pool's window wholly outside the input.
 */
static inline size_t pool_clip(const struct window_axis *axis, int64_t output, size_t *first)
{
	int64_t start = output * axis->stride - axis->padding;

	*first = MAX(start, 0);
	return MIN(start + axis->filter, axis->input) - *first;
}

#endif
