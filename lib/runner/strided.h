/* SPDX-License-Identifier: MIT */
/* Strided copies of bytes, and how two of them in a row become one. */
#ifndef RUNNER_STRIDED_H
#define RUNNER_STRIDED_H

#include "ops/ops.h"

/* Those of an operator's copy, and the bytes of an element. */
#define STRIDED_MAX_RANK (OP_COPY_MAX_RANK + 1)

enum strided_side {
	FROM,
	TO,
};

/*
 * For each index of the axes, one byte goes from one tensor to another. Its place in each is the
 * offset plus the sum of index times stride. No place is written twice.
 *
 * The functions below give a normal form: no axis has a size of 1, the strides of the side TO are
 * positive and rise from axis to axis, and axes that can be merged are merged.
 */
struct strided {
	uint32_t rank;
	int32_t offset[2];
	struct strided_axis {
		uint32_t size;
		int32_t stride[2];
	} axes[STRIDED_MAX_RANK];
};

/* A tensor of @bytes, not 0, as it is. */
struct strided strided_whole(size_t bytes);

struct strided strided_from_op(const struct op_copy *elements, size_t element_size);

/* Each of @batches matrices of @rows by @columns elements, transposed. */
struct strided strided_transposition(size_t batches, size_t rows, size_t columns,
				     size_t element_size);

/* Bring a copy that was filled in by hand to the normal form. */
void strided_normalize(struct strided *copy);

size_t strided_bytes(const struct strided *copy);

/* Whether the bytes are adjacent and in order on both sides. */
bool strided_is_contiguous(const struct strided *copy);

bool strided_equal(const struct strided *a, const struct strided *b);

enum strided_overlap {
	STRIDED_APART, /* the second reads nothing that the first writes */
	STRIDED_JOINED,
	STRIDED_TANGLED, /* what they share is no strided copy, or may not be one */
};

/* The bytes that @first writes to a tensor and @second reads from it, as one copy past it. */
enum strided_overlap strided_join(const struct strided *first, const struct strided *second,
				  struct strided *joined);

#endif
