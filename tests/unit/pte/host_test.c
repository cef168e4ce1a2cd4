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
	struct plan plan;
	size_t size;
	void *program = fixture_read(name, "pte", &size);

	assert_ok(plan_load(program, size, NULL, &plan, &error), &error);
	assert_refused(plan_prepare_without_graph(&plan, &error), -ENOTSUP, &error, cause);
	plan_free(&plan);
	free(program);
}

static void test_what_cannot_run_is_still_described(void **state)
{
	assert_cannot_run("unsupported.max_pool_indices", "for these types, shapes and arguments");
	assert_cannot_run("unsupported.adaptive_uneven", "for these types, shapes and arguments");
	assert_cannot_run("refused.control_flow", "control flow");
	assert_cannot_run("refused.dynamic", "dynamic shapes");
	assert_cannot_run("refused.external", "separate file");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_kernels_match_executorch),
		cmocka_unit_test(test_what_cannot_run_is_still_described),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
