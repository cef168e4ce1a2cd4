/* SPDX-License-Identifier: MIT */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

/* Blocks of memory that are freed together. Zero-initialise it. */
struct arena {
	struct arena_block *newest;
};

/* Zeroed, and aligned for any type. NULL only on failure, even for no bytes. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
void arena_release(struct arena *arena);

#endif
