// SPDX-License-Identifier: MIT
#include <math.h>

#include "fixture.h"
#include "neutronctl/results.h"

static const struct neutron_tensor five_floats = { .type = NEUTRON_TYPE_FLOAT32,
						   .rank = 2,
						   .shape = { 1, 5 } };

static void nan_never_passes_for_a_number(void **state)
{
	static const float have[] = { 0.0f, NAN, INFINITY, 1.5f, NAN };
	static const float want[] = { -0.0f, -NAN, INFINITY, 1, 1 };
	struct difference strict = result_compare(&five_floats, have, want, 0);
	struct difference loose = result_compare(&five_floats, have, want, 1e30);

	assert_int_equal(strict.mismatches, 2);
	assert_int_equal(strict.first_mismatch, 3);
	assert_int_equal(loose.mismatches, 1);
	assert_int_equal(loose.first_mismatch, 4);
}

static void integers_differ_by_steps_without_wrapping(void **state)
{
	const struct neutron_tensor tensor = { .type = NEUTRON_TYPE_INT8,
					       .rank = 1,
					       .shape = { 3 } };
	static const int8_t have[] = { 5, 127, 0 }, want[] = { 6, -128, 0 };
	struct difference difference = result_compare(&tensor, have, want, 1);

	assert_int_equal(difference.mismatches, 1);
	assert_int_equal(difference.largest, 255);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nan_never_passes_for_a_number),
		cmocka_unit_test(integers_differ_by_steps_without_wrapping),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
