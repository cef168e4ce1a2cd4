/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_LIMITS_H
#define FORMAT_LIMITS_H

#include <stdint.h>
#include <string.h>

#include "base/error.h"

/*
 * What a model may claim, as listed in Documentation/limits.rst. The counts are totals for a file:
 * FlatBuffer objects can be shared, so the file's size alone does not bound the work.
 */
#define LIMIT_METHODS 4096
#define LIMIT_GRAPHS 4096
#define LIMIT_TENSORS (1 << 18)
#define LIMIT_VALUES (1 << 21)
#define LIMIT_OPERATORS (1 << 18)
#define LIMIT_OPERANDS (1 << 22)
#define LIMIT_NAME_BYTES (1 << 26)
#define LIMIT_COMPILE_SPECS 256
#define LIMIT_TENSOR_BYTES INT32_MAX
#define LIMIT_GRAPH_TENSORS 255
#define LIMIT_TRANSFER_BYTES (1 << 28)
#define LIMIT_JOB_BUFFER_BYTES (1u << 31)

static inline int limit_check(uint64_t claimed, uint64_t limit, const char *what,
			      struct neutron_error *error)
{
	if (claimed <= limit)
		return 0;
	return failure(error, -E2BIG, "the model claims %llu %s; the limit is %llu",
		       (unsigned long long)claimed, what, (unsigned long long)limit);
}

/* Add one use of @name to @total. Whoever reports on a model copies a shared name for each use. */
static inline int limit_count_name(uint64_t *total, const char *name, struct neutron_error *error)
{
	*total += strnlen(name, LIMIT_NAME_BYTES + 1);
	return limit_check(*total, LIMIT_NAME_BYTES, "or more bytes of names", error);
}

#endif
