/* SPDX-License-Identifier: MIT */
/* A program's weights blob. Constants that share their bytes in the source share them here too. */
#ifndef COMPILER_CONSTANTS_H
#define COMPILER_CONSTANTS_H

#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>

struct constant_pool {
	struct pooled_constant *slots;
	size_t slot_count;
	uint64_t size; /* of the blob */
};

/* With room for @capacity constants. Release it whatever the outcome. */
int constant_pool_init(struct constant_pool *pool, size_t capacity, struct neutron_error *error);
void constant_pool_release(struct constant_pool *pool);

/* The constant's offset in the blob. @data is borrowed. */
uint64_t constant_pool_add(struct constant_pool *pool, const void *data, size_t size);

/* Fill a zeroed blob. */
void constant_pool_write(const struct constant_pool *pool, uint8_t *blob);

#endif
