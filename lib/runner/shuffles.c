// SPDX-License-Identifier: MIT
#include "runner/shuffles.h"

#include "ops/simd/fast.h"

#define MAX_BLOCK_BYTES 512
/* A smaller block takes in several of the next axis's steps, so that few vectors overlap. */
#define GOOD_BLOCK_BYTES 64
/* Each shuffle goes through this much before the next one does, while it is in the cache. */
#define BAND_BYTES 4096

/* Adjacent bytes of the target, and where each comes from. */
struct block {
	size_t bytes;
	int32_t sources[MAX_BLOCK_BYTES];
	int32_t lowest, highest;
};

static void repeat(struct block *block, uint32_t times, int32_t stride)
{
	int32_t reach = (int32_t)(times - 1) * stride;

	for (size_t i = block->bytes; i < block->bytes * times; i++)
		block->sources[i] = block->sources[i - block->bytes] + stride;
	block->bytes *= times;
	block->lowest += MIN(reach, 0);
	block->highest += MAX(reach, 0);
}

/* The block takes whole axes, and then a part of the next one. Returns how many it has used up. */
static uint32_t grow(struct block *block, struct strided *map)
{
	uint32_t used = 0;

	for (; used < map->rank && map->axes[used].stride[TO] == (int32_t)block->bytes; used++) {
		struct strided_axis *axis = &map->axes[used];
		uint32_t times = 1;

		/* An axis that steps past all that the block reads only repeats its pattern. */
		if (block->bytes >= SHUFFLE_BYTES &&
		    (block->bytes >= GOOD_BLOCK_BYTES || !(block->bytes % SHUFFLE_BYTES)) &&
		    axis->stride[FROM] > block->highest - block->lowest)
			break;
		for (uint32_t more = 2;
		     more <= axis->size && more * block->bytes <= MAX_BLOCK_BYTES; more++)
			if (axis->size % more == 0)
				times = more;
		repeat(block, times, axis->stride[FROM]);
		if (times < axis->size) {
			axis->size /= times;
			axis->stride[FROM] *= (int32_t)times;
			axis->stride[TO] *= (int32_t)times;
			break;
		}
	}
	return used;
}

/* Each window starts at the lowest byte that is still missing, but stays within what the block reads. */
static bool find_windows(const struct block *block, struct shuffle *shuffle)
{
	const int32_t *sources = &block->sources[shuffle->to];
	int64_t covered = INT64_MIN;

	memset(shuffle->picks, SHUFFLE_NOTHING, sizeof(shuffle->picks));
	for (uint32_t n = 0;; n++) {
		int64_t start = INT64_MAX;

		for (size_t i = 0; i < SHUFFLE_BYTES; i++)
			if (sources[i] >= covered)
				start = MIN(start, sources[i]);
		if (start == INT64_MAX)
			return true;
		if (n == SHUFFLE_MAX_WINDOWS)
			return false;

		start = MIN(start, block->highest + 1 - SHUFFLE_BYTES);
		for (size_t i = 0; i < SHUFFLE_BYTES; i++)
			if (sources[i] >= covered && sources[i] < start + SHUFFLE_BYTES)
				shuffle->picks[n][i] = (uint8_t)(sources[i] - start);
		shuffle->windows[shuffle->window_count++] = (int32_t)start;
		covered = start + SHUFFLE_BYTES;
	}
}

int shuffles_plan(struct shuffles *shuffles, struct strided *map, struct arena *arena,
		  struct neutron_error *error)
{
	struct shuffle list[MAX_BLOCK_BYTES / SHUFFLE_BYTES], *kept;
	struct block block = { .bytes = 1 };
	uint32_t used = grow(&block, map);
	size_t count = 0;

	*shuffles = (struct shuffles){ .simd = fast_simd_best()->rows };
	if (!shuffles->simd || block.bytes < SHUFFLE_BYTES ||
	    block.highest - block.lowest + 1 < SHUFFLE_BYTES)
		return 0;
	for (size_t to = 0; to < block.bytes; to += SHUFFLE_BYTES) {
		list[count] =
			(struct shuffle){ .to = (int32_t)MIN(to, block.bytes - SHUFFLE_BYTES) };
		if (!find_windows(&block, &list[count++]))
			return 0;
	}

	kept = arena_alloc(arena, count, sizeof(*kept));
	if (!kept)
		return out_of_memory(error);
	shuffles->list = memcpy(kept, list, count * sizeof(*kept));
	shuffles->count = count;
	map->rank -= used;
	memmove(map->axes, map->axes + used, map->rank * sizeof(*map->axes));
	return 0;
}

void shuffles_run(const struct shuffles *shuffles, struct strided_axis axis, uint8_t *to,
		  const uint8_t *from)
{
	const ptrdiff_t band = BAND_BYTES / SHUFFLE_BYTES / (ptrdiff_t)shuffles->count;

	for (ptrdiff_t first = 0; first < axis.size; first += band) {
		const struct strided_rows rows = {
			.to = to + first * axis.stride[TO],
			.from = from + first * axis.stride[FROM],
			.to_stride = axis.stride[TO],
			.from_stride = axis.stride[FROM],
			.count = MIN(axis.size - first, band),
		};

		for (size_t i = 0; i < shuffles->count; i++)
			shuffles->simd->shuffle(&shuffles->list[i], &rows);
	}
}
