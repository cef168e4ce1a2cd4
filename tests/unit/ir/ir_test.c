// SPDX-License-Identifier: MIT
/* The graph holds every front end to its limits. */
#include <errno.h>

#include "compiler/graphs.h"
#include "support/test.h"

static struct neutron_error error;

static void test_absurd_shapes_are_refused(void **state)
{
	struct ir_tensor deep = { .rank = 9 }, open = { .rank = 2, .shape = { 3, -1 } };
	struct ir_graph graph = { 0 };

	assert_refused(ir_add_tensor(&graph, &deep, &error), -E2BIG, &error, "the limit is 8");
	assert_refused(ir_add_tensor(&graph, &open, &error), -ENOTSUP, &error, "dynamic shape");
	assert_int_equal(graph.tensor_count, 0);
}

static void test_operands_must_exist_and_be_few_enough(void **state)
{
	struct ir_graph graph = { 0 };

	add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(1));
	assert_refused(ir_set_interface(&graph, LIST(1), LIST(0), &error), -EINVAL, &error,
		       "tensor 1 does not exist");
	assert_refused(ir_set_interface(&graph, LIST(0), LIST(-1), &error), -EINVAL, &error,
		       "tensor -1 does not exist");
	/* The list is refused for its length, before anything reads it. */
	assert_refused(ir_set_interface(&graph, NULL, IR_MAX_OPERANDS, LIST(0), &error), -E2BIG,
		       &error, "operands");
	assert_int_equal(graph.input_count + graph.output_count, 0);
	ir_graph_free(&graph);
}

static void test_the_tensor_after_the_limit_is_refused(void **state)
{
	const struct ir_tensor scalar = { .type = NEUTRON_TYPE_INT8 };
	struct ir_graph graph = { 0 };
	int ret = 0;

	while (ret >= 0)
		ret = ir_add_tensor(&graph, &scalar, &error);
	assert_refused(ret, -E2BIG, &error, "limit of 1048576 tensors");
	assert_int_equal(graph.tensor_count, 1048576);
	ir_graph_free(&graph);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_absurd_shapes_are_refused),
		cmocka_unit_test(test_operands_must_exist_and_be_few_enough),
		cmocka_unit_test(test_the_tensor_after_the_limit_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
