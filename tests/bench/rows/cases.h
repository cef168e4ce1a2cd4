/* SPDX-License-Identifier: MIT */
#ifndef BENCH_ROWS_CASES_H
#define BENCH_ROWS_CASES_H

#include "ops/ops.h"

#define MAX_CASE_INPUTS 3

/* One operator with one output. The program fills the inputs with random bytes. */
struct row_case {
	struct op op;
	struct op_tensor inputs[MAX_CASE_INPUTS], output;
};

/* A family of vector loops, and how to draw operators that use it. */
struct family {
	const char *name;
	enum op_kind kind;
	/* With @typical, the sizes of a real model, for timing; otherwise small and awkward ones. */
	void (*draw)(struct row_case *drawn, uint64_t *seed, bool typical);
};

/* It ends with a zeroed entry. */
extern const struct family families[];

#endif
