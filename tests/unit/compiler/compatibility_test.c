// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "graphs.h"
#include "support/test.h"

/* Release 0.1.0 compiled this file. Never make it again: it is the proof that old files still run. */
static void test_format_version_1_still_runs(void **state)
{
	size_t model_bytes, input_bytes, expected_bytes, output_bytes;
	void *model = read_file("tests/models/format-1/every_operator.virt.tflite", &model_bytes);
	void *inputs = read_file("tests/models/format-1/every_operator.in.bin", &input_bytes);
	void *expected = read_file("tests/models/format-1/every_operator.out.bin", &expected_bytes);
	void *outputs = run_on_sim(model, model_bytes, inputs, input_bytes, &output_bytes);

	assert_int_equal(output_bytes, expected_bytes);
	assert_memory_equal(outputs, expected, expected_bytes);
	free(outputs);
	free(expected);
	free(inputs);
	free(model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_format_version_1_still_runs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
