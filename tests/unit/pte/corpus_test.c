// SPDX-License-Identifier: MIT
/* The corpus's cases for ExecuTorch, whose expected outputs are those of its runtime. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "fixture.h"

static void *read_case(const char *name, const char *file, size_t *size)
{
	char path[128];

	snprintf(path, sizeof(path), "cases/%s/%s", name, file);
	return read_corpus_file(path, size);
}

/* The scale of the method's last dequantize, which is its output's if that is quantised. */
static float last_scale(const struct fixture *fixture)
{
	struct reading reading;
	struct affine affine = { 0 };

	reading_open(&reading, fixture->source, fixture->source_size, "forward");
	for (uint32_t n = 0; n < reading.graph.node_count; n++)
		if (reading.flow.nodes[n].id == ATEN_DEQUANTIZE)
			call_affine((struct call){ &reading.flow, n }, &affine);
	reading_close(&reading);
	return affine.scale;
}

static void assert_within_two_steps(struct fixture *fixture, const char *name)
{
	size_t input_size, output_size, size;
	void *input = read_case(name, "in0.bin", &input_size), *tensor;
	float *expected = read_case(name, "out0.bin", &output_size), *actual;
	float tolerance = 2.05f * last_scale(fixture);
	struct model_runner runner;

	assert_ok(model_runner_open(&runner, fixture->result.data, fixture->result.size,
				    &fixture->error),
		  &fixture->error);
	tensor = model_runner_tensor(&runner, NEUTRON_INPUT, 0, &size);
	assert_int_equal(size, input_size);
	memcpy(tensor, input, size);
	assert_ok(model_runner_run(&runner, &fixture->error), &fixture->error);
	actual = model_runner_tensor(&runner, NEUTRON_OUTPUT, 0, &size);
	assert_int_equal(size, output_size);
	for (size_t i = 0; i < size / sizeof(float); i++)
		if (!(fabsf(actual[i] - expected[i]) <= tolerance))
			fail_msg("%s: element %zu is %g, not %g", name, i, actual[i], expected[i]);
	model_runner_close(&runner);
	free(expected);
	free(input);
}

static void check_case(const char *name, bool all_on_the_npu)
{
	struct fixture fixture = { 0 };
	const struct compile_report *report = &fixture.result.report;

	fixture.source = read_case(name, "model.pte", &fixture.source_size);
	assert_ok(compile_model(fixture.source, fixture.source_size, &(struct compile_options){ 0 },
				&fixture.result, &fixture.error),
		  &fixture.error);
	assert_int_equal(report->graph_count, 1);
	for (uint32_t i = 0; all_on_the_npu && i < report->node_count; i++)
		if (report->nodes[i].reason && !strstr(report->nodes[i].op, "quantize_per_tensor"))
			fail_msg("%s: %s: %s", name, report->nodes[i].name,
				 report->nodes[i].reason);
	assert_within_two_steps(&fixture, name);
	fixture_close(&fixture);
}

static void test_cases_that_are_one_graph(void **state)
{
	static const char *const names[] = {
		"npu-amax",	   "npu-bmm",	      "npu-exp",	   "npu-hardsigmoid",
		"npu-hardswish",   "npu-int8-cat",    "npu-int8-permute",  "npu-maximum",
		"npu-reflect-pad", "npu-silu",	      "npu-split",	   "npu-sum",
		"pte-mean-all",	   "pte-reflect-pad", "pte-same-padding",  "pte-scalar-operands",
		"pte-select",	   "pte-split",	      "pte-standalone-bn",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		check_case(names[i], true);
}

static void test_cases_that_need_the_host(void **state)
{
	check_case("pte-adaptive-uneven", false);
	check_case("pte-bmm", false);
	check_case("pte-maximum", false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_cases_that_are_one_graph),
		cmocka_unit_test(test_cases_that_need_the_host),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
