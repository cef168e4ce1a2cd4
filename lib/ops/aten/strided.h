/* SPDX-License-Identifier: MIT */
/* Walking through a tensor whose elements are not in order: permuted, sliced or broadcast. */
#ifndef OPS_ATEN_STRIDED_H
#define OPS_ATEN_STRIDED_H

#include "ops/ops.h"

/* Strides and the offset count elements. */
struct strided {
	uint32_t rank;
	size_t shape[OP_MAX_RANK];
	size_t strides[OP_MAX_RANK];
	size_t offset;
};

struct strided strided_dense(const struct op_tensor *tensor);
struct strided strided_permuted(const struct strided *view, const int32_t *permutation);
/* Give it the strides of a contiguous tensor of its shape. */
void strided_pack(struct strided *view);
/* Repeat it to the shape of @like; false if the shapes do not allow that. */
bool strided_broadcast(struct strided *view, const struct strided *like);

/* Whether memory holds the elements in the order of the axes. */
bool strided_is_in_order(const struct strided *view);

size_t strided_elements(const struct strided *view);
/* Where the element lies that is number @index in the order of the axes. */
size_t strided_locate(const struct strided *view, size_t index);

/* The two have the same shape. */
void strided_copy(void *target, const struct strided *to, const void *source,
		  const struct strided *from, size_t element_size);

#endif
