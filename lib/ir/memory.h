/* SPDX-License-Identifier: MIT */
#ifndef IR_MEMORY_H
#define IR_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>

struct memory_block {
	uint64_t size; /* below 2^40; 0 takes no room */
	uint32_t first, last; /* the steps during which it is alive, both included */
	uint64_t offset; /* the result */
};

/*
 * Place the blocks in one arena so that those alive at the same step do not overlap, and return
 * its size in @total. @alignment is a power of two. The time is O(n log n): past 256
 * blocks that are alive together, or 2^22 such pairs in all, further ones get room of their own.
 */
int memory_plan(struct memory_block *blocks, size_t count, uint64_t alignment, uint64_t *total,
		struct neutron_error *error);

#endif
