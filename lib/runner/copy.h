/* SPDX-License-Identifier: MIT */
/* Running a strided copy, with an optional table on the way, by the quickest loop that fits it. */
#ifndef RUNNER_COPY_H
#define RUNNER_COPY_H

#include "base/arena.h"
#include "runner/strided.h"

struct mapped_copy {
	struct strided map;
	const uint8_t *table; /* optional */
	/* Set by mapped_copy_prepare(). */
	const struct copy_pass *passes;
	uint32_t pass_count;
};

int mapped_copy_prepare(struct mapped_copy *copy, struct arena *arena, struct neutron_error *error);

/* The places of the map count from @from and @to. The bytes that it reads and writes are apart. */
void mapped_copy_run(const struct mapped_copy *copy, uint8_t *to, const uint8_t *from);

#endif
