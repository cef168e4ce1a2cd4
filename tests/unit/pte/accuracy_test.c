// SPDX-License-Identifier: MIT
/*
 * Clusters that no fixture has, on every int8 value, against the undelegated program on the host's
 * kernels. host_test.c holds those to ExecuTorch's.
 */
#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
#include "fixture.h"

#define ALL "[1,4,8,8]"
#define PER_CHANNEL "quantized_decomposed::dequantize_per_channel "
#define WEIGHTS "w:i8[4,4,1,1] = const 100,-70,30,-9,55; v = dq w 0.01; "
#define CONVOLVE(x, bias) "convolution " x " v " bias " [1,1] [0,0] [1,1] 0 [0,0] 1"
#define ENLARGE "b[1,4,16,16] = upsample_bilinear2d.vec_out a [16,16] 0 none"

static const struct pte_compile_options any_partition = { .allow_no_op_partitions = true };

static const int8_t *run_on_every_value(struct model_runner *runner, size_t *size)
{
	int8_t *input = model_runner_tensor(runner, NEUTRON_INPUT, 0, size);
	struct neutron_error error;

	for (size_t i = 0; i < *size; i++)
		input[i] = (int8_t)(i * i * 74 + i * 37);
	assert_ok(model_runner_run(runner, &error), &error);
	return model_runner_tensor(runner, NEUTRON_OUTPUT, 0, size);
}

static int steps_from_host(struct fixture *fixture)
{
	struct model_runner host, npu;
	const int8_t *expected, *actual;
	int distance = 0, changes = 0;
	size_t size;

	host_open(&host, fixture->source, fixture->source_size, fixture->name);
	assert_ok(model_runner_open(&npu, fixture->result.data, fixture->result.size,
				    &fixture->error),
		  &fixture->error);
	expected = run_on_every_value(&host, &size);
	actual = run_on_every_value(&npu, &size);
	for (size_t i = 0; i < size; i++) {
		distance = MAX(distance, abs(actual[i] - expected[i]));
		changes += expected[i] != expected[0];
	}
	if (!changes && size > 1)
		fail_msg("%s gives a constant, which shows nothing", fixture->name);
	model_runner_close(&host);
	model_runner_close(&npu);
	return distance;
}

static void test_what_is_delegated_is_close(void **state)
{
	static const struct {
		int steps;
		const char *listing;
	} cases[] = {
		/* A relu is exact at any scale. */
		{ 1, CLUSTER(ALL, "0.03 9", "r = relu a; b = neg r", "0.002") },
		/* A function of one tensor is a table, which is exact however it magnifies. */
		{ 0, CLUSTER(ALL, "0.003",
			     "s = sigmoid a; k:i8[1] = const 50; h = dq k 0.01; b = sub s h 1",
			     "0.0008") },
		{ 0, CLUSTER(ALL, "0.1", "h = hardtanh a -0.25 0.25; b = neg h", "0.002") },
		{ 0, CLUSTER(ALL, "0.02", "s = tanh a; t = tanh s; b = tanh t", "0.0078125") },
		{ 0,
		  CLUSTER(ALL, "0.03 -7", "c = dq x 0.03 -7; s = cos c; b = mul a s", "0.02 9") },
		{ 0, CLUSTER(ALL, "0.03",
			     "p = permute_copy a [0,1,3,2]; s = erf p; t = mul s p; "
			     "b = permute_copy t [0,1,3,2]",
			     "0.02") },
		{ 0, "x:u8" ALL "; a = dq x 0.03 100; b = sin a; y = q b 0.01" },
		/* Bytes take their scale from a dequantize that comes later. */
		{ 0, "x:i8" ALL "; p:i8" ALL
		     " = permute_copy x [0,1,3,2]; a = dq p 0.03; b = abs a; y = q b 0.03" },
		/* Moving the input does not cost it its scale. */
		{ 1, CLUSTER(ALL, "0.004", "p = permute_copy a [0,1,3,2]; b = tanh p", "0.004") },
		{ 1, CLUSTER(ALL, "0.004", "p = clone a none; b = sigmoid p", "0.002 -128") },
		/* Computing it does. */
		{ 2, CLUSTER(ALL, "0.01", WEIGHTS "c = " CONVOLVE("a", "none") "; b = tanh c",
			     "0.0078125") },
		{ 2, CLUSTER(ALL, "0.02", WEIGHTS "c = " CONVOLVE("a", "none") "; b = sigmoid c",
			     "0.00390625 -128") },
		{ 1, CLUSTER(ALL, "0.03", "s = sigmoid a; b = hardtanh s 0.21 0.77",
			     "0.00390625 -128") },
		/* Interpolation is within half a step of its input. */
		{ 1, CLUSTER(ALL, "0.03", ENLARGE, "0.016") },
		{ 5, CLUSTER(ALL, "0.03", ENLARGE, "0.003") },
		/* NXP's quantiser makes the bias int32, with a scale for each channel or for all. */
		{ 1,
		  CLUSTER(ALL, "0.03",
			  WEIGHTS
			  "i:i32[4] = const 900,-4000,70,2500; s[4] = const 0.001,0.0002,0.01,0.0005; "
			  "c = " PER_CHANNEL "i s none 0; b = " CONVOLVE("a", "c"),
			  "0.05") },
		{ 1, CLUSTER(ALL, "0.03",
			     WEIGHTS
			     "i:i32[4] = const 900,-4000,70,2500; c = dq i 0.0003; b = " CONVOLVE(
				     "a", "c"),
			     "0.05") },
		/* A constant part takes the output's scale, from one for each of its channels. */
		{ 1,
		  CLUSTER(ALL, "0.03",
			  "w:u8[1,2,8,8] = const 0,255,100; s[2] = const 0.01,0.02; z:i64[2] = const 128,90; "
			  "c = " PER_CHANNEL "w s z 1; b[1,6,8,8] = cat (a,c) 1",
			  "0.03") },
		{ 0,
		  "x:i8" ALL "; s:f64[1] = const 0.03; z:i64[1] = const 7; "
		  "a = quantized_decomposed::dequantize_per_tensor.Tensor_out x s z -128 127 1; b = abs a; y = q b 0.03" },
		{ 1, CLUSTER("[3,5]", "0.03", "b[1] = mean a none 0 none", "0.005") },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct fixture fixture;
		const struct compile_report *report = &fixture.result.report;
		int distance;

		if (fixture_compile_listing(&fixture, cases[i].listing, &any_partition))
			fail_msg("%s: %s", fixture.name, fixture.error.message);
		assert_int_equal(report->graphs[0].node_count, report->node_count);
		distance = steps_from_host(&fixture);
		if (distance > cases[i].steps)
			fail_msg("%s is %d steps off", fixture.name, distance);
		fixture_close(&fixture);
	}
}

/* In each of these the NPU would round a float tensor more coarsely than the output resolves. */
static void test_what_would_be_far_off_stays_on_the_host(void **state)
{
	static const struct {
		const char *cause, *listing;
	} cases[] = {
		{ "quantised with aten_sigmoid_default: Its result must be quantised",
		  CLUSTER(ALL, "0.003",
			  "s = sigmoid a; k:i8[8] = const 50,51; h = dq k 0.01; b = sub s h 1",
			  "0.0008") },
		{ "quantised with aten_tanh_default: Its result must be quantised",
		  CLUSTER(ALL, "0.001", WEIGHTS "t = tanh a; b = " CONVOLVE("t", "none"),
			  "0.002") },
		{ "quantised with aten_hardtanh_default: Its result must be quantised",
		  CLUSTER(ALL, "0.1",
			  WEIGHTS "h = hardtanh a -0.25 0.25; b = " CONVOLVE("h", "none"),
			  "0.002") },
		{ "at least 1/128",
		  CLUSTER(ALL, "0.004", WEIGHTS "c = " CONVOLVE("a", "none") "; b = tanh c",
			  "0.004") },
		{ "at least 1/256",
		  CLUSTER(ALL, "0.01", WEIGHTS "c = " CONVOLVE("a", "none") "; b = sigmoid c",
			  "0.002 -128") },
		{ "must pad with 0",
		  CLUSTER(ALL, "0.001",
			  WEIGHTS
			  "p[1,4,8,9] = constant_pad_nd a [0,1] 0.5; b[1,4,8,9] = " CONVOLVE(
				  "p", "none"),
			  "0.01") },
		/* Two tensors, or one at two scales, are more than a table can look up. */
		{ "It is not quantised",
		  CLUSTER(ALL, "0.03", "p = permute_copy a [0,1,3,2]; s = add a p 1; b = mul s a",
			  "0.1") },
		{ "function of one quantised tensor",
		  CLUSTER(ALL, "0.03", "c = dq x 0.02; b = div a c", "0.1") },
		/* A cat of bytes cannot change their scale. */
		{ "dequantised as it was quantised",
		  "x" ALL
		  "; a = q x 0.03; c = q x 0.02; y:i8[1,8,8,8] = cat (a,c) 1; z = dq y 0.03" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct fixture fixture;
		int ret = fixture_compile_listing(&fixture, cases[i].listing, &any_partition);

		if (!ret)
			fail_msg("%s is delegated, and %d steps off", fixture.name,
				 steps_from_host(&fixture));
		assert_refused(ret, -ENOEXEC, &fixture.error, cases[i].cause);
		fixture_close(&fixture);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_what_is_delegated_is_close),
		cmocka_unit_test(test_what_would_be_far_off_stays_on_the_host),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
