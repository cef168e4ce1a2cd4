/* SPDX-License-Identifier: MIT */
#ifndef BENCH_ROWS_SUBJECT_H
#define BENCH_ROWS_SUBJECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum level {
	LEVEL_PLAIN, /* the reference */
	LEVEL_PORTABLE, /* the quicker forms in C */
	LEVEL_VECTOR,
	LEVEL_COUNT,
};

/* What one level made of a case. */
struct outcome {
	uint8_t *output; /* to be freed */
	size_t bytes;
	double ns; /* the least time of a run */
};

/* A case is named by its family and its seed. A typical one is run often enough to time it. */
struct trial {
	size_t family;
	uint64_t seed;
	bool typical;
	enum level level;
};

/* NULL past the last family. */
const char *operator_family(size_t family);
const char *copy_family(size_t family);
struct outcome try_operator(const struct trial *trial);
struct outcome try_copy(const struct trial *trial);

/* Random bytes between two pages that fault, against the first or the second as the seed says. */
struct guarded {
	uint8_t *data;
	void *mapping;
	size_t mapped;
};

struct guarded guarded_create(size_t bytes, uint64_t *seed);
void guarded_free(struct guarded *guarded);

/* Call @run once, or many times for a typical case, and keep a copy of what it wrote. */
struct outcome observe(const struct trial *trial, void (*run)(void *), void *context,
		       const uint8_t *output, size_t bytes);

#endif
