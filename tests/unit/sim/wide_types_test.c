// SPDX-License-Identifier: MIT
/* Instructions on types that the compiler never puts on the NPU: float32, and wide elements. */
#include <math.h>

#include "base/util.h"
#include "instructions.h"
#include "ops/simd/fast.h"
#include "sim/decode.h"
#include "support/test.h"

static void execute(const struct isa_instruction *instruction, const void *first,
		    const void *second, void *output)
{
	struct workspace workspace = { 0 };
	const struct isa_machine machine = { (const void *[]){ first, second }, &output,
					     fast_simd_best(), &workspace, NULL };
	struct neutron_error error;

	assert_ok(isa_check(instruction, &error), &error);
	assert_ok(isa_run(instruction, &machine, &error), &error);
	workspace_release(&workspace);
}

static void assert_close(const float *actual, const float *expected, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!(fabsf(actual[i] - expected[i]) <= 1e-6f))
			fail_msg("element %zu is %g, not %g", i, actual[i], expected[i]);
}

static void softmax_takes_any_axis(void **state)
{
	struct isa_instruction softmax = unary(ISA_SOFTMAX, FLOAT(2, 2), FLOAT(2, 2));
	const float input[] = { 0, logf(3), logf(4), 1000 };
	float output[4];

	softmax.parameters.softmax.beta = 1;
	execute(&softmax, input, NULL, output);
	assert_close(output, (float[]){ 0.2f, 0, 0.8f, 1 }, 4);

	softmax.parameters.softmax.axis = 1;
	softmax.parameters.softmax.beta = 2;
	execute(&softmax, input, NULL, output);
	assert_close(output, (float[]){ 0.1f, 0.9f, 0, 1 }, 4);
}

static void int8_softmax_takes_any_axis_and_length(void **state)
{
	struct isa_instruction softmax = unary(ISA_SOFTMAX, INT8(8192, 2), INT8(8192, 2));
	static int8_t input[8192][2], output[8192][2];

	softmax.parameters.softmax.beta = 1;
	softmax.outputs[0].scale = 1.0f / 256;
	softmax.outputs[0].zero_point = INT8_MIN;
	input[3][1] = input[4][1] = 100;
	execute(&softmax, input, NULL, output);

	/* The first column's sum would overflow the reference kernel's 32 bits. */
	for (size_t i = 0; i < ARRAY_SIZE(output); i++) {
		assert_int_equal(output[i][0], INT8_MIN);
		assert_int_equal(output[i][1], input[i][1] ? 0 : INT8_MIN);
	}
}

static void unary_operators_take_floats(void **state)
{
	static const struct {
		enum isa_opcode opcode;
		float expected[3];
	} cases[] = {
		{ ISA_ABS, { 2, 0.5f, 20 } },
		{ ISA_LEAKY_RELU, { -0.5f, 0.5f, 20 } },
		{ ISA_LOGISTIC, { 0.1192029f, 0.6224593f, 1 } },
		{ ISA_TANH, { -0.9640276f, 0.4621172f, 1 } },
		{ ISA_RELU, { 0, 0.5f, 20 } },
		{ ISA_RELU6, { 0, 0.5f, 6 } },
		{ ISA_RELU_0_TO_1, { 0, 0.5f, 1 } },
		{ ISA_RELU_N1_TO_1, { -1, 0.5f, 1 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct isa_instruction op = unary(cases[i].opcode, FLOAT(3), FLOAT(3));
		float values[] = { -2, 0.5f, 20 };

		op.parameters.leaky_relu.alpha = 0.25f;
		execute(&op, values, NULL, values);
		assert_close(values, cases[i].expected, 3);
	}
}

static void binary_operators_broadcast_floats(void **state)
{
	static const struct {
		enum isa_opcode opcode;
		enum isa_activation activation;
		float expected[4];
	} cases[] = {
		{ ISA_ADD, ISA_ACTIVATION_RELU6, { 0, 1, 4.5f, 6 } },
		{ ISA_SUB, ISA_ACTIVATION_NONE, { -2.5f, -5, 3.5f, 1 } },
		{ ISA_MUL, ISA_ACTIVATION_NONE, { -1, -6, 2, 12 } },
		{ ISA_MAXIMUM, ISA_ACTIVATION_NONE, { 0.5f, 3, 4, 4 } },
		{ ISA_MINIMUM, ISA_ACTIVATION_NONE, { -2, -2, 0.5f, 3 } },
		{ ISA_PRELU, ISA_ACTIVATION_NONE, { -1, -6, 4, 4 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct isa_instruction op =
			binary(cases[i].opcode, FLOAT(2, 1), FLOAT(2), FLOAT(2, 2));
		float output[4];

		op.parameters.binary.activation = cases[i].activation;
		execute(&op, (float[]){ -2, 4 }, (float[]){ 0.5f, 3 }, output);
		assert_close(output, cases[i].expected, 4);
	}
}

static void quantize_is_defined_for_every_float(void **state)
{
	struct isa_instruction quantize = unary(ISA_QUANTIZE, FLOAT(6), INT8(6));
	const float input[] = { NAN, INFINITY, -INFINITY, 3e38f, 2.5f, -2.5f };
	const int8_t expected[] = { 10, 127, -128, 127, 13, 7 };
	int8_t output[6];

	quantize.outputs[0].zero_point = 10;
	execute(&quantize, input, NULL, output);
	assert_memory_equal(output, expected, sizeof(expected));
}

static void padding_fills_wide_elements(void **state)
{
	struct isa_instruction pad = binary(ISA_PADV2, FLOAT(1, 2), FLOAT(1), FLOAT(2, 3));
	const float input[] = { 1, 2 }, value = -1.5f;
	float output[6];

	pad.parameters.pad.before[1] = 1;
	execute(&pad, input, &value, output);
	assert_close(output, (float[]){ value, 1, 2, value, value, value }, 6);

	pad.opcode = ISA_PAD;
	pad.input_count = 1;
	execute(&pad, input, NULL, output);
	assert_close(output, (float[]){ 0, 1, 2, 0, 0, 0 }, 6);
}

/* @order says which of the input's six elements each output is. */
static void assert_moves(struct isa_instruction instruction, const int *order, size_t count)
{
	static const struct {
		enum isa_type type;
		size_t size;
	} types[] = { { ISA_BOOL, 1 }, { ISA_INT16, 2 }, { ISA_FLOAT32, 4 }, { ISA_INT64, 8 } };
	uint8_t input[1 + 6 * 8], output[1 + 12 * 8];

	for (size_t i = 0; i < sizeof(input); i++)
		input[i] = (uint8_t)i;

	for (size_t t = 0; t < ARRAY_SIZE(types); t++) {
		size_t size = types[t].size;

		instruction.inputs[0].type = instruction.inputs[1].type = types[t].type;
		instruction.outputs[0].type = types[t].type;
		/* Odd addresses, since operands need no alignment. */
		execute(&instruction, input + 1, input + 1, output + 1);
		for (size_t i = 0; i < count; i++)
			assert_memory_equal(output + 1 + i * size, input + 1 + order[i] * size,
					    size);
	}
}

static void movement_takes_every_element_size(void **state)
{
	struct isa_instruction op = unary(ISA_TRANSPOSE, INT8(2, 3), INT8(3, 2));

	op.parameters.transpose.permutation[0] = 1;
	assert_moves(op, (int[]){ 0, 3, 1, 4, 2, 5 }, 6);

	op = unary(ISA_STRIDED_SLICE, INT8(2, 3), INT8(2));
	op.parameters = (union isa_parameters){ .slice = { { 1, 2 }, { 1, 2 }, { 1, -2 } } };
	assert_moves(op, (int[]){ 5, 3 }, 2);

	op = binary(ISA_CONCATENATION, INT8(2, 1), INT8(2, 2), INT8(2, 3));
	op.parameters.axis = 1;
	assert_moves(op, (int[]){ 0, 0, 1, 1, 2, 3 }, 6);

	op = unary(ISA_RESIZE_NEAREST_NEIGHBOR, INT8(1, 1, 2, 2), INT8(1, 1, 4, 2));
	assert_moves(op, (int[]){ 0, 1, 0, 1, 2, 3, 2, 3 }, 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(softmax_takes_any_axis),
		cmocka_unit_test(int8_softmax_takes_any_axis_and_length),
		cmocka_unit_test(unary_operators_take_floats),
		cmocka_unit_test(binary_operators_broadcast_floats),
		cmocka_unit_test(quantize_is_defined_for_every_float),
		cmocka_unit_test(padding_fills_wide_elements),
		cmocka_unit_test(movement_takes_every_element_size),
	};

	return cmocka_run_group_tests_name("sim/wide_types", tests, NULL, NULL);
}
