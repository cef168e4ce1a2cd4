/* SPDX-License-Identifier: MIT */
/* The shapes of BATCH_MATMUL, whatever its types. */
#ifndef OPS_MATMUL_H
#define OPS_MATMUL_H

#include "ops/walk.h"

struct matmul {
	size_t rows, terms, columns;
	/* In elements: within the first input's matrices, and within the second's. */
	size_t row_stride, a_term_stride;
	size_t column_stride, b_term_stride;
};

int matmul_check_geometry(const struct op *op, struct neutron_error *error);
struct matmul matmul_geometry(const struct op *op);
uint64_t matmul_work(const struct op *op);

/* Visits the output's matrices, and tracks those of the inputs. It counts matrices. */
struct walk matmul_walk(const struct op *op);

#endif
