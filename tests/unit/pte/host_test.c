// SPDX-License-Identifier: MIT
/* The host's kernels alone, on the programs as they were before compilation. */
#include <errno.h>
#include <stdlib.h>

#include "fixture.h"

/* A sum in another order can fall on the other side of a rounding tie. */
static void assert_host_matches(const char *name)
{
	struct model_runner runner;
	size_t size;
	void *program = fixture_read(name, "pte", &size);

	host_open(&runner, program, size, name);
	assert_runner_within(&runner, name, 1);
	model_runner_close(&runner);
	free(program);
}

static void test_kernels_match_executorch(void **state)
{
	fixtures_visit("operator.*", assert_host_matches);
	fixtures_visit("channels_last.*", assert_host_matches);
	fixtures_visit("network.*", assert_host_matches);
}

static void assert_cannot_run(const char *name, const char *cause)
{
	struct neutron_error error;
	struct model_runner runner;
	size_t size;
	void *program = fixture_read(name, "pte", &size);

	assert_refused(model_runner_open_host(&runner, program, size, &error), -ENOTSUP, &error,
		       cause);
	model_runner_close(&runner);
	free(program);
}

static void test_what_cannot_run_is_still_described(void **state)
{
	assert_cannot_run("unsupported.max_pool_indices", "its outputs after the first");
	assert_cannot_run("refused.control_flow", "control flow");
	assert_cannot_run("refused.dynamic", "dynamic shapes");
	assert_cannot_run("refused.external", "separate file");
}

/* Run @listing, which has one input and one output, and compare every byte. */
static void assert_gives(const char *listing, const void *input, const void *expected, size_t bytes)
{
	struct synthetic program = { 0 };
	struct neutron_error error;
	struct model_runner runner;
	void *file, *tensor;
	size_t size;

	listing_add_method(&program, "only", listing);
	file = synthetic_file(&program, &size);
	host_open(&runner, file, size, listing);
	tensor = model_runner_tensor(&runner, NEUTRON_INPUT, 0, &size);
	memcpy(tensor, input, size);
	assert_ok(model_runner_run(&runner, &error), &error);
	tensor = model_runner_tensor(&runner, NEUTRON_OUTPUT, 0, &size);
	assert_int_equal(size, bytes);
	assert_memory_equal(tensor, expected, bytes);
	model_runner_close(&runner);
	free(file);
}

static void test_kernels_that_no_fixture_has(void **state)
{
	static const float squares[] = { 0.25f, 4, 16 };

	assert_gives("x[3]; y = reciprocal x", squares, (float[]){ 4, 0.25f, 0.0625f }, 12);
	assert_gives("x[3]; y = rsqrt x", squares, (float[]){ 2, 0.5f, 0.25f }, 12);
	assert_gives("x:i8[2]; y:i8[5] = constant_pad_nd x [1,2] -7", (int8_t[]){ 1, 2 },
		     (int8_t[]){ -7, 1, 2, -7, -7 }, 5);
	assert_gives("x:i16[1]; y:i16[2] = constant_pad_nd x [1,0] 0", (int16_t[]){ 300 },
		     (int16_t[]){ 0, 300 }, 4);
}

static void test_a_missing_method_is_named(void **state)
{
	struct neutron_error error;
	size_t size;
	void *program = fixture_read("program.methods", "pte", &size);

	assert_refused(model_runner_check(program, size, "absent", &error), -ENOENT, &error,
		       "no method 'absent'");
	free(program);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_kernels_match_executorch),
		cmocka_unit_test(test_what_cannot_run_is_still_described),
		cmocka_unit_test(test_kernels_that_no_fixture_has),
		cmocka_unit_test(test_a_missing_method_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
