// SPDX-License-Identifier: MIT
/* Lowering programs whose shapes no fixture has. */
#include <errno.h>
#include <stdlib.h>

#include "fixture.h"

/* C, H and W are alike, so that no check of shapes can notice a missing transposition. */
#define SIDE 3
#define CUBE (SIDE * SIDE * SIDE)

/* The mean of two along @axis of five, and then a pool that copies but wants channels-last. */
static void compile_pooled_mean(struct fixture *fixture, int32_t axis)
{
	struct synthetic p = { 0 };
	int32_t x, y, axes = synthetic_ints(&p, &axis, 1), no = synthetic_int(&p, 0);
	int32_t ones = synthetic_ints(&p, VALUES(1, 1)), zeros = synthetic_ints(&p, VALUES(0, 0));
	int32_t none = synthetic_none(&p);

	synthetic_set_shape(&p, VALUES(1, axis == 1 ? 2 : SIDE, axis == 1 ? SIDE : 2, SIDE, SIDE));
	x = synthetic_tensor(&p, SYNTHETIC_INT8);
	y = synthetic_dequantize(&p, x, SYNTHETIC_SCALE);
	synthetic_set_shape(&p, VALUES(1, SIDE, SIDE, SIDE));
	y = synthetic_kernel(&p, "aten::mean", "out", synthetic_tensor(&p, SYNTHETIC_FLOAT),
			     VALUES(y, axes, no, none));
	y = synthetic_dequantize(&p, synthetic_quantize(&p, y), SYNTHETIC_SCALE);
	y = synthetic_kernel(&p, "aten::max_pool2d", "out", synthetic_tensor(&p, SYNTHETIC_FLOAT),
			     VALUES(y, ones, ones, zeros, ones, no));
	y = synthetic_quantize(&p, y);
	assert_ok(fixture_compile_synthetic(fixture, &p, &x, 1, &y, 1), &fixture->error);
}

/* @stride is that of the axis. */
static void assert_pooled_mean(int32_t axis, int stride)
{
	struct fixture fixture = { 0 };
	struct model_runner runner;
	int8_t *input, *output;
	size_t size;

	compile_pooled_mean(&fixture, axis);
	assert_int_equal(fixture_node(&fixture, "aten_mean_dim")->graph, 0);
	assert_ok(model_runner_open(&runner, fixture.result.data, fixture.result.size,
				    &fixture.error),
		  &fixture.error);
	input = model_runner_tensor(&runner, NEUTRON_INPUT, 0, &size);
	for (int i = 0; i < 2 * CUBE; i++)
		input[i] = (int8_t)(2 * i);
	assert_ok(model_runner_run(&runner, &fixture.error), &fixture.error);
	output = model_runner_tensor(&runner, NEUTRON_OUTPUT, 0, &size);
	for (int i = 0; i < CUBE; i++) {
		int first = i / stride * 2 * stride + i % stride;

		assert_int_equal(output[i], (input[first] + input[first + stride]) / 2);
	}
	model_runner_close(&runner);
	fixture_close(&fixture);
}

static void test_a_mean_that_leaves_four_axes(void **state)
{
	assert_pooled_mean(1, CUBE);
	assert_pooled_mean(2, SIDE * SIDE);
}

/* The file is 9 MiB, but each sum would be given the constant's 8. */
static void test_a_shared_constant_counts_for_each_operator(void **state)
{
	const int32_t size = 8 << 20;
	int8_t *zeros = calloc(size, 1);
	struct synthetic p = { 0 };
	struct fixture fixture = { 0 };
	int32_t x, y, constant;

	assert_non_null(zeros);
	zeros[0] = 1;
	synthetic_set_shape(&p, &size, 1);
	constant = synthetic_dequantize(&p, synthetic_constant(&p, zeros, size), SYNTHETIC_SCALE);
	free(zeros);
	x = y = synthetic_tensor(&p, SYNTHETIC_INT8);
	for (int i = 0; i < 520; i++) {
		/* Addresses repeat, to stay below 4 GiB. */
		p.arena_bytes = (uint64_t)(1 + i % 2 * 3) * 2 * size * sizeof(float);
		y = synthetic_dequantize(&p, y, SYNTHETIC_SCALE);
		y = synthetic_quantize(&p, synthetic_add(&p, y, constant));
	}
	assert_refused(fixture_compile_synthetic(&fixture, &p, &x, 1, &y, 1), -E2BIG,
		       &fixture.error, "weights add up");
	fixture_close(&fixture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_mean_that_leaves_four_axes),
		cmocka_unit_test(test_a_shared_constant_counts_for_each_operator),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
