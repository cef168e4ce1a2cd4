/* SPDX-License-Identifier: MIT */
/* Takes the best of a list one by one, in the caller's memory. qsort() may allocate. */
#ifndef OPS_HOST_RANKING_H
#define OPS_HOST_RANKING_H

#include <stddef.h>
#include <stdint.h>

/* The greater key is the better. Of equal keys, the lower index is. */
struct ranked {
	int64_t key;
	uint32_t index;
};

struct ranking {
	struct ranked *entries;
	size_t count;
};

/* Call it once the entries are filled in. */
void ranking_start(struct ranking *ranking);

/* Remove the best of at least one entry, and return its index. */
uint32_t ranking_take(struct ranking *ranking);

#endif
