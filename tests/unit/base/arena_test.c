// SPDX-License-Identifier: MIT
#include "base/arena.h"

#include "support/test.h"

static void a_size_that_wraps_is_refused(void **state)
{
	struct arena arena = { 0 };

	assert_non_null(arena_alloc(&arena, 0, 8));
	assert_null(arena_alloc(&arena, SIZE_MAX / 2 + 1, 2));
	assert_null(arena_alloc(&arena, SIZE_MAX, 1));
	arena_release(&arena);
	assert_null(arena.newest);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_size_that_wraps_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
