// SPDX-License-Identifier: MIT
/* Largest block first, each in the lowest gap between the blocks that are alive with it. */
#include "ir/memory.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"

/* Bounds the number of conflicts, which would otherwise grow with the square of the blocks. */
#define MAX_ALIVE 256
/* And this their lists, at 64 MiB. */
#define MAX_CONFLICTS (1u << 23)

struct item {
	struct memory_block *block;
	uint64_t size;
	struct item **conflicts;
	size_t conflict_count;
	bool has_own_room, placed;
};

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Ties go by position, so that the plan does not depend on the C library's sort. */
static int by_birth(const void *a, const void *b)
{
	const struct memory_block *x = ((const struct item *)a)->block;
	const struct memory_block *y = ((const struct item *)b)->block;

	return x->first != y->first ? compare(x->first, y->first) : (x > y) - (x < y);
}

static int by_falling_size(const void *a, const void *b)
{
	const struct item *x = *(struct item *const *)a, *y = *(struct item *const *)b;

	return x->size != y->size ? compare(y->size, x->size) : (x > y) - (x < y);
}

static int by_offset(const void *a, const void *b)
{
	return compare((*(struct item *const *)a)->block->offset,
		       (*(struct item *const *)b)->block->offset);
}

static void add_conflict(struct item *item, struct item *other)
{
	if (item->conflicts)
		item->conflicts[item->conflict_count] = other;
	item->conflict_count++;
}

/* Count each item's conflicts, and list them if it has a list. The items are in order of birth. */
static size_t sweep(struct item *items, size_t count)
{
	struct item *alive[MAX_ALIVE];
	size_t alive_count = 0, entries = 0;

	for (struct item *item = items; item < items + count; item++) {
		size_t kept = 0;

		for (size_t i = 0; i < alive_count; i++)
			if (alive[i]->block->last >= item->block->first)
				alive[kept++] = alive[i];
		alive_count = kept;
		item->has_own_room = alive_count == MAX_ALIVE || entries >= MAX_CONFLICTS;
		if (item->has_own_room)
			continue;
		for (size_t i = 0; i < alive_count; i++) {
			add_conflict(item, alive[i]);
			add_conflict(alive[i], item);
		}
		entries += 2 * alive_count;
		alive[alive_count++] = item;
	}
	return entries;
}

static uint64_t lowest_gap(struct item *item)
{
	uint64_t offset = 0;
	size_t placed = 0;

	for (size_t i = 0; i < item->conflict_count; i++)
		if (item->conflicts[i]->placed)
			item->conflicts[placed++] = item->conflicts[i];
	qsort(item->conflicts, placed, sizeof(struct item *), by_offset);
	for (size_t i = 0; i < placed; i++) {
		const struct item *other = item->conflicts[i];

		if (offset + item->size <= other->block->offset)
			break;
		offset = MAX(offset, other->block->offset + other->size);
	}
	return offset;
}

static uint64_t place(struct item **queue, size_t count)
{
	uint64_t total = 0;

	qsort(queue, count, sizeof(struct item *), by_falling_size);
	for (size_t i = 0; i < count; i++) {
		if (queue[i]->has_own_room)
			continue;
		queue[i]->block->offset = lowest_gap(queue[i]);
		queue[i]->placed = true;
		total = MAX(total, queue[i]->block->offset + queue[i]->size);
	}
	for (size_t i = 0; i < count; i++) {
		if (!queue[i]->has_own_room)
			continue;
		queue[i]->block->offset = total;
		total += queue[i]->size;
	}
	return total;
}

int memory_plan(struct memory_block *blocks, size_t count, uint64_t alignment, uint64_t *total,
		struct neutron_error *error)
{
	struct item *items = calloc(count + 1, sizeof(*items));
	struct item **lists, **free_entry;
	size_t used = 0;

	if (!items)
		return out_of_memory(error);
	for (size_t i = 0; i < count; i++) {
		blocks[i].offset = 0;
		if (blocks[i].size)
			items[used++] =
				(struct item){ .block = &blocks[i],
					       .size = align_up(blocks[i].size, alignment) };
	}
	qsort(items, used, sizeof(*items), by_birth);

	/* The queue of all items, then each one's conflicts. */
	lists = calloc(used + sweep(items, used) + 1, sizeof(struct item *));
	if (!lists) {
		free(items);
		return out_of_memory(error);
	}
	free_entry = lists + used;
	for (size_t i = 0; i < used; i++) {
		lists[i] = &items[i];
		items[i].conflicts = free_entry;
		free_entry += items[i].conflict_count;
		items[i].conflict_count = 0;
	}
	sweep(items, used);
	*total = place(lists, used);
	free(lists);
	free(items);
	return 0;
}
