// SPDX-License-Identifier: MIT
/* The fast kernels against the plain operators, on sizes around their vector and block widths. */
#include "instructions.h"
#include "paths.h"
#include "ops/simd/fast.h"
#include "sim/decode.h"
#include "support/random.h"
#include "support/test.h"

#define CASES 300

static void assert_paths_agree(const struct isa_instruction *instruction, uint64_t seed, int index)
{
	struct neutron_error error;
	const char *path;

	assert_ok(isa_check(instruction, &error), &error);
	path = find_differing_path(instruction, seed);
	if (path)
		fail_msg("case %d: the %s kernels differ", index, path);
}

static void randomize_zero_points(struct isa_instruction *instruction, uint64_t *seed)
{
	instruction->inputs[0].zero_point = random_between(seed, INT8_MIN, INT8_MAX);
	instruction->outputs[0].zero_point = random_between(seed, INT8_MIN, INT8_MAX);
}

/* The same operator on uint8 tensors. */
static void make_unsigned(struct isa_instruction *instruction)
{
	struct isa_operand *operands[] = { &instruction->inputs[0], &instruction->inputs[1],
					   instruction->outputs };

	for (size_t i = 0; i < ARRAY_SIZE(operands); i++) {
		operands[i]->type = ISA_UINT8;
		operands[i]->zero_point -= INT8_MIN;
	}
}

static struct isa_instruction random_convolution(enum isa_opcode opcode, uint64_t *seed)
{
	uint32_t height = random_between(seed, 1, 12), width = random_between(seed, 1, 12);
	uint32_t taps_y = random_between(seed, 1, 3), taps_x = random_between(seed, 1, 4);
	uint32_t batches = random_between(seed, 1, 2), depth = random_between(seed, 1, 36);
	uint32_t stride_y = random_between(seed, 1, 2), stride_x = random_between(seed, 1, 3);
	bool dense = opcode == ISA_CONV_2D;
	uint32_t channels =
		dense ? (uint32_t)random_between(seed, 1, 36) : depth * random_between(seed, 1, 2);
	struct isa_instruction conv =
		binary(opcode, INT8(batches, height, width, depth),
		       INT8(dense ? channels : 1, taps_y, taps_x, dense ? depth : channels),
		       INT8(batches, (height + stride_y - 1) / stride_y,
			    (width + stride_x - 1) / stride_x, channels));

	conv.inputs[conv.input_count++] = TENSOR(ISA_INT32, channels);
	conv.inputs[conv.input_count++] = FLOAT(channels);
	conv.parameters.window = UNIT_WINDOW;
	conv.parameters.window.activation = random_between(seed, 0, 1);
	conv.parameters.window.stride_height = stride_y;
	conv.parameters.window.stride_width = stride_x;
	conv.parameters.window.dilation_height = random_between(seed, 1, 2);
	conv.parameters.window.dilation_width = random_between(seed, 1, 2);
	randomize_zero_points(&conv, seed);
	if (!random_between(seed, 0, 2)) {
		conv.input_count = ISA_FILTER_SCALES;
		conv.inputs[ISA_FILTER].scale = 1.0f / (float)random_between(seed, 64, 2048);
		conv.inputs[ISA_FILTER].zero_point = random_between(seed, INT8_MIN, INT8_MAX);
		make_unsigned(&conv);
	}
	return conv;
}

static void check_convolutions(enum isa_opcode opcode)
{
	uint64_t seed = opcode;

	for (int i = 0; i < CASES; i++) {
		struct isa_instruction conv = random_convolution(opcode, &seed);

		assert_paths_agree(&conv, seed, i);
	}
}

static void dense_convolutions_agree(void **state)
{
	check_convolutions(ISA_CONV_2D);
}

static void depthwise_convolutions_agree(void **state)
{
	check_convolutions(ISA_DEPTHWISE_CONV_2D);
}

static void arithmetic_agrees(void **state)
{
	static const enum isa_opcode opcodes[] = { ISA_ADD, ISA_SUB, ISA_MUL };
	uint64_t seed = 1;

	for (int i = 0; i < 3 * CASES; i++) {
		uint32_t width = random_between(&seed, 1, 100);
		struct isa_instruction op =
			binary(opcodes[i % 3], INT8(3, width), INT8(3, width), INT8(3, width));

		op.inputs[random_between(&seed, 0, 1)].shape[1] = i % 2 ? width : 1;
		op.inputs[1].zero_point = random_between(&seed, INT8_MIN, INT8_MAX);
		op.inputs[1].scale = (float)random_between(&seed, 1, 64) / 256;
		/* Now and then so small that the left shift overflows. */
		op.outputs[0].scale = i % 17 ? (float)random_between(&seed, 1, 64) / 8 : 1e-9f;
		op.parameters.binary.activation = random_between(&seed, 0, 3);
		randomize_zero_points(&op, &seed);
		if (i % 5 < 2)
			make_unsigned(&op);
		assert_paths_agree(&op, seed, i);
	}
}

/* The workspace that a convolution with this dilation takes. */
static size_t workspace_for_dilation(uint32_t dilation)
{
	struct isa_instruction conv =
		binary(ISA_CONV_2D, INT8(1, 1, 1, 1), INT8(1, 3, 3, 1), INT8(1, 1, 1, 1));
	const int8_t input = 5, filter[9] = { 1, 1, 1, 1, 3, 1, 1, 1, 1 };
	struct workspace workspace = { 0 };
	int8_t output = 0;
	size_t size;

	conv.parameters.window = UNIT_WINDOW;
	conv.parameters.window.dilation_height = conv.parameters.window.dilation_width = dilation;
	assert_int_equal(
		isa_run(&conv,
			&(struct isa_machine){ .inputs = (const void *[]){ &input, filter },
					       .outputs = (void *[]){ &output },
					       .fast = fast_simd_best(),
					       .workspace = &workspace },
			NULL),
		0);
	assert_int_equal(output, 15);
	size = workspace.size;
	workspace_release(&workspace);
	return size;
}

static void vast_padding_takes_no_memory(void **state)
{
	size_t plain = workspace_for_dilation(1000);

	assert_in_range(plain, 0, 1024);
	assert_true(workspace_for_dilation(2) > plain);
	assert_int_equal(workspace_for_dilation(WINDOW_MAX_STEP), plain);
}

static void the_workspace_grows_only_when_it_must(void **state)
{
	struct workspace workspace = { 0 };
	char *data = workspace_reserve(&workspace, 4096);

	assert_non_null(data);
	memset(data, 'x', 4096);
	assert_ptr_equal(workspace_reserve(&workspace, 1), data);
	assert_null(workspace_reserve(&workspace, WORKSPACE_MAX_BYTES + 1));
	assert_int_equal(workspace.size, 4096);
	assert_ptr_equal(workspace_reserve(&workspace, 4096), data);
	assert_int_equal(data[0], 'x');
	workspace_release(&workspace);
}

static void vector_kernels_are_chosen_where_they_exist(void **state)
{
	if (!fast_simd_vector()) {
		print_message("no AVX2 or NEON here, so only the portable kernels were tested\n");
		skip();
	}
	assert_ptr_equal(fast_simd_best(), fast_simd_vector());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(dense_convolutions_agree),
		cmocka_unit_test(depthwise_convolutions_agree),
		cmocka_unit_test(arithmetic_agrees),
		cmocka_unit_test(vast_padding_takes_no_memory),
		cmocka_unit_test(the_workspace_grows_only_when_it_must),
		cmocka_unit_test(vector_kernels_are_chosen_where_they_exist),
	};

	return cmocka_run_group_tests_name("sim/fast", tests, NULL, NULL);
}
