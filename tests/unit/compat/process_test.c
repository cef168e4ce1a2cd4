// SPDX-License-Identifier: MIT
#include "node.h"
#include "support/child.h"

static int8_t input[ADDER_ELEMENTS], output[ADDER_ELEMENTS];
static NeutronDataConfig data = { .inputs = (const void *[]){ input },
				  .outputs = (void *[]){ output } };

static bool runs_right(NeutronModelHandle handle, uint64_t seed)
{
	adder_fill(input, seed);
	return !neutronRunBlocking(handle, &data) && adder_is_right(output, seed);
}

static void a_child_cleans_up_and_prepares_models_of_its_own(void **state)
{
	struct node node = node_create(USUAL_ADDER);
	NeutronModelHandle first, second;
	pid_t child;

	assert_none(neutronInit());
	assert_none(neutronModelPrepare(&node.config, &first));
	assert_true(runs_right(first, 1));
	child = child_start();
	if (!child) {
		child_requires((neutronRunBlocking(first, &data) & 0xff) == DRIVER_BAD_HANDLE);
		child_requires((neutronDataSetup(first, &data) & 0xff) == DRIVER_BAD_HANDLE);
		child_requires(!neutronModelPrepare(&node.config, &second));
		child_requires(!neutronModelUnprepare(first));
		child_requires(runs_right(second, 2));
		child_requires(!neutronModelUnprepare(second) && !neutronDeinit());
		_exit(0);
	}
	assert_child_succeeds(child);

	assert_none(neutronModelPrepare(&node.config, &second));
	assert_true(runs_right(first, 3));
	assert_true(runs_right(second, 4));
	assert_none(neutronModelUnprepare(first));
	assert_none(neutronModelUnprepare(second));
	assert_none(neutronDeinit());
	node_destroy(&node);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_cleans_up_and_prepares_models_of_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
