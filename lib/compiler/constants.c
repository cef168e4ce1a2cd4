// SPDX-License-Identifier: MIT
#include "compiler/constants.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"

#define CONSTANT_ALIGNMENT 16
#define GOLDEN_RATIO 0x9e3779b97f4a7c15

struct pooled_constant {
	const void *data;
	size_t size;
	uint64_t offset;
};

int constant_pool_init(struct constant_pool *pool, size_t capacity, struct neutron_error *error)
{
	*pool = (struct constant_pool){ .slot_count = 2 * capacity + 1 };
	pool->slots = calloc(pool->slot_count, sizeof(*pool->slots));
	return pool->slots ? 0 : out_of_memory(error);
}

void constant_pool_release(struct constant_pool *pool)
{
	free(pool->slots);
	pool->slots = NULL;
}

uint64_t constant_pool_add(struct constant_pool *pool, const void *data, size_t size)
{
	size_t slot = (((uint64_t)(uintptr_t)data + size) * GOLDEN_RATIO >> 32) % pool->slot_count;

	for (; pool->slots[slot].data; slot = (slot + 1) % pool->slot_count)
		if (pool->slots[slot].data == data && pool->slots[slot].size == size)
			return pool->slots[slot].offset;
	pool->slots[slot] = (struct pooled_constant){ data, size, pool->size };
	pool->size += align_up(size, CONSTANT_ALIGNMENT);
	return pool->slots[slot].offset;
}

void constant_pool_write(const struct constant_pool *pool, uint8_t *blob)
{
	for (size_t i = 0; i < pool->slot_count; i++)
		if (pool->slots[i].data)
			memcpy(blob + pool->slots[i].offset, pool->slots[i].data,
			       pool->slots[i].size);
}
