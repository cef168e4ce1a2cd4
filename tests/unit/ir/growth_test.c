// SPDX-License-Identifier: MIT
/* `make bench-compile` shows the same for the time. */
#include <malloc.h>
#include <stdlib.h>

#include "compiler/graphs.h"
#include "support/large_model.h"
#include "support/model_runner.h"
#include "support/test.h"

#ifdef __SANITIZE_ADDRESS__
size_t __sanitizer_get_current_allocated_bytes(void);
#endif

static size_t heap_bytes(void)
{
#ifdef __SANITIZE_ADDRESS__
	return __sanitizer_get_current_allocated_bytes();
#else
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
#endif
}

static size_t loaded_bytes(uint32_t operators)
{
	struct compile_result compiled;
	struct model_runner runner;
	struct neutron_error error;
	size_t size, before, bytes;
	void *plain;

	assert_ok(large_model_write(operators, &plain, &size, &error), &error);
	compiled = compile_bytes(plain, size);
	assert_int_equal(compiled.report.folded_count, operators / 3);
	before = heap_bytes();
	assert_ok(model_runner_open(&runner, compiled.data, compiled.size, &error), &error);
	bytes = heap_bytes() - before;
	assert_ok(model_runner_run(&runner, &error), &error);
	model_runner_close(&runner);
	compile_result_free(&compiled);
	free(plain);
	return bytes;
}

/* Arrays grow by doubling, which allows for up to twice the share. */
static void test_ten_times_the_operators_take_about_ten_times_the_memory(void **state)
{
	size_t usual = loaded_bytes(3000), large = loaded_bytes(30000);

	assert_in_range(large, 5 * usual, 20 * usual);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_ten_times_the_operators_take_about_ten_times_the_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
