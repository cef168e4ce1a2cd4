/* SPDX-License-Identifier: MIT */
/*
 * Many copies rearrange the bytes of a small block again and again: they interleave a pixel's channels,
 * reverse them, or keep some. Whatever the pattern, a few byte shuffles then make each vector of it.
 */
#ifndef RUNNER_SHUFFLES_H
#define RUNNER_SHUFFLES_H

#include "base/arena.h"
#include "ops/simd/rows.h"
#include "runner/strided.h"

struct shuffles {
	const struct row_simd *simd;
	const struct shuffle *list;
	size_t count; /* 0 if the copy has no such block, or this processor no shuffle */
};

/* Find the shuffles of the innermost block of @map, which then keeps only the axes around it. */
int shuffles_plan(struct shuffles *shuffles, struct strided *map, struct arena *arena,
		  struct neutron_error *error);

/* One block for each index of @axis. */
void shuffles_run(const struct shuffles *shuffles, struct strided_axis axis, uint8_t *to,
		  const uint8_t *from);

#endif
