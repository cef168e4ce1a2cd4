// SPDX-License-Identifier: MIT
#include "ir/memory.h"

#include <stdlib.h>

#include "base/util.h"
#include "support/random.h"
#include "support/test.h"

static uint64_t plan(struct memory_block *blocks, size_t count, uint64_t alignment)
{
	struct neutron_error error;
	uint64_t total;

	assert_ok(memory_plan(blocks, count, alignment, &total, &error), &error);
	return total;
}

static void assert_sound(const struct memory_block *blocks, size_t count, uint64_t alignment,
			 uint64_t total)
{
	for (const struct memory_block *a = blocks; a < blocks + count; a++) {
		assert_int_equal(a->offset % alignment, 0);
		assert_true(a->offset + a->size <= total);
		for (const struct memory_block *b = blocks; b < a; b++)
			if (a->first <= b->last && b->first <= a->last && a->size && b->size)
				assert_true(a->offset + a->size <= b->offset ||
					    b->offset + b->size <= a->offset);
	}
}

static uint64_t busiest_step(const struct memory_block *blocks, size_t count, uint64_t alignment)
{
	uint64_t most = 0;

	for (size_t born = 0; born < count; born++) {
		uint64_t alive = 0;

		for (size_t i = 0; i < count; i++)
			if (blocks[i].first <= blocks[born].first &&
			    blocks[born].first <= blocks[i].last)
				alive += align_up(blocks[i].size, alignment);
		most = MAX(most, alive);
	}
	return most;
}

static void test_random_plans_are_sound_and_tight(void **state)
{
	uint64_t planned = 0, least = 0;

	for (uint64_t round = 0; round < 500; round++) {
		uint64_t seed = round, alignment = 1u << round % 7, total;
		size_t count = (size_t)random_between(&seed, 0, 60);
		struct memory_block blocks[60];

		for (size_t i = 0; i < count; i++) {
			blocks[i].size = (uint64_t)random_between(
				&seed, 0, 1 << random_between(&seed, 0, 12));
			blocks[i].first = (uint32_t)random_between(&seed, 0, 40);
			blocks[i].last = blocks[i].first + (uint32_t)random_between(&seed, 0, 8);
		}
		total = plan(blocks, count, alignment);
		assert_sound(blocks, count, alignment, total);
		planned += total;
		least += busiest_step(blocks, count, alignment);
	}
	assert_in_range(planned, least, least + least / 20);
}

static void test_a_long_chain_needs_two_blocks(void **state)
{
	const size_t count = 100000;
	struct memory_block *blocks = calloc(count, sizeof(*blocks));

	for (uint32_t i = 0; i < count; i++)
		blocks[i] = (struct memory_block){ .size = 100, .first = i, .last = i + 1 };
	assert_int_equal(plan(blocks, count, 64), 2 * 128);
	free(blocks);
}

static void test_very_many_blocks_alive_together(void **state)
{
	struct memory_block blocks[1000];
	uint64_t seed = 1;

	for (uint32_t i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = (struct memory_block){ (uint64_t)random_between(&seed, 1, 99), i,
						   i + 400, 0 };
	assert_sound(blocks, ARRAY_SIZE(blocks), 16, plan(blocks, ARRAY_SIZE(blocks), 16));
}

/* 200 are alive at a time, which makes 2^22 pairs after about 21,000 blocks. */
static void test_sharing_stops_at_the_limit_of_pairs(void **state)
{
	const size_t count = 22000;
	struct memory_block *blocks = calloc(count, sizeof(*blocks));

	for (uint32_t i = 0; i < count; i++)
		blocks[i] = (struct memory_block){ .size = 1, .first = i, .last = i + 199 };
	assert_in_range(plan(blocks, count, 1), 1000, 1200);
	assert_sound(blocks + count - 1500, 1500, 1, 1200);
	free(blocks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_random_plans_are_sound_and_tight),
		cmocka_unit_test(test_a_long_chain_needs_two_blocks),
		cmocka_unit_test(test_very_many_blocks_alive_together),
		cmocka_unit_test(test_sharing_stops_at_the_limit_of_pairs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
