/* SPDX-License-Identifier: MIT */
/* Strided copies, of which the operators that move elements are made. */
#ifndef OPS_COPY_H
#define OPS_COPY_H

#include "ops/operand.h"

/* Add an axis inside those that the copy has. */
static inline void copy_add_axis(struct op_copy *copy, size_t size, ptrdiff_t from_stride,
				 ptrdiff_t to_stride)
{
	copy->size[copy->rank] = size;
	copy->from.stride[copy->rank] = from_stride;
	copy->to.stride[copy->rank++] = to_stride;
}

/* Give one side the strides of a row-major tensor whose shape is the copy's size. */
void copy_make_dense(const struct op_copy *copy, struct op_view *view);

/* Between any two places. Elements have the output's type. No size may be 0. */
void copy_run(const struct op_call *call, const struct op_copy *copy, void *to, const void *from);

/* Run each of an operator's copies. */
void copy_all(const struct op_call *call, const struct op_class *class);

/* Fill the first output with the element at @value or, if that is NULL, with the real number 0. */
void copy_fill(const struct op_call *call, const void *value);

#endif
