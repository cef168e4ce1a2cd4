// SPDX-License-Identifier: MIT
/* Each case breaks one thing in an instruction that is valid. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "instructions.h"
#include "support/test.h"

static void assert_breaks(const struct isa_instruction *valid, const struct isa_instruction *broken,
			  int code, const char *cause)
{
	struct neutron_error error;

	assert_ok(isa_check(valid, &error), &error);
	assert_refused(isa_check(broken, &error), code, &error, cause);
}

/* Refuse the local instruction `op` once one of its fields has this value. */
#define refuse(field, value, code, cause)                      \
	({                                                     \
		struct isa_instruction broken = op;            \
		broken.field = (value);                        \
		assert_breaks(&op, &broken, -(code), (cause)); \
	})

static void operands_are_well_formed(void **state)
{
	const struct isa_instruction op = unary(ISA_RELU, INT8(2, 4), INT8(2, 4));

	refuse(opcode, 7, ENOTSUP, "operator 7");
	refuse(opcode, UINT32_MAX, ENOTSUP, "not in the instruction set");
	refuse(input_count, 0, EINVAL, "0 inputs");
	refuse(input_count, 2, EINVAL, "2 inputs");
	refuse(input_count, 33, ENOTSUP, "more than 32");
	refuse(output_count, 0, EINVAL, "0 outputs");
	refuse(output_count, 2, EINVAL, "2 outputs");
	refuse(inputs[0].space, ISA_ABSENT, EINVAL, "absent");
	refuse(outputs[0].space, ISA_ABSENT, EINVAL, "absent");
	refuse(inputs[0].type, 5, ENOTSUP, "type 5");
	refuse(inputs[0].type, ISA_UINT8, ENOTSUP, "differ in type");
	refuse(outputs[0].type, ISA_FLOAT32, ENOTSUP, "differ in type");
	refuse(inputs[0].rank, 7, ENOTSUP, "7 axes");
	refuse(inputs[0].shape[1], 0, ENOTSUP, "empty");
	refuse(inputs[0].shape[1], 1u << 31, ENOTSUP, "larger than 1024 MiB");
	refuse(inputs[0].scale, 0, ENOTSUP, "positive scale");
	refuse(outputs[0].scale, NAN, ENOTSUP, "positive scale");
	refuse(outputs[0].zero_point, 128, EINVAL, "zero point");
	refuse(outputs[0].shape[1], 3, EINVAL, "output's shape");
}

static void convolutions_are_consistent(void **state)
{
	struct isa_instruction op =
		binary(ISA_CONV_2D, INT8(1, 5, 5, 4), INT8(6, 3, 3, 4), INT8(1, 5, 5, 6));

	op.inputs[op.input_count++] = TENSOR(ISA_INT32, 6);
	op.inputs[op.input_count++] = FLOAT(6);
	op.parameters.window = UNIT_WINDOW;
	refuse(inputs[0].rank, 3, EINVAL, "4 axes");
	refuse(inputs[ISA_FILTER].rank, 3, EINVAL, "4 axes");
	refuse(inputs[0].type, ISA_INT16, ENOTSUP, "the input must be int8");
	refuse(inputs[ISA_FILTER].type, ISA_INT16, ENOTSUP, "filter must be int8");
	refuse(inputs[ISA_FILTER].zero_point, 1, ENOTSUP, "zero point must be 0");
	refuse(inputs[ISA_FILTER].shape[3], 1, EINVAL, "channels do not match");
	refuse(inputs[ISA_FILTER].shape[3], 3, EINVAL, "channels do not match");
	refuse(inputs[ISA_FILTER].shape[3], 8, EINVAL, "channels do not match");
	refuse(inputs[ISA_BIAS].type, ISA_INT8, ENOTSUP, "bias must be int32");
	refuse(inputs[ISA_BIAS].shape[0], 5, EINVAL, "one bias for each");
	refuse(inputs[ISA_FILTER_SCALES].type, ISA_INT8, EINVAL, "float32");
	refuse(inputs[ISA_FILTER_SCALES].shape[0], 1, EINVAL, "one filter scale for each");
	refuse(parameters.window.padding, 2, EINVAL, "SAME or VALID");
	refuse(parameters.window.padding, ISA_PADDING_VALID, EINVAL, "output's shape");
	refuse(parameters.window.stride_width, 0, EINVAL, "strides");
	refuse(parameters.window.dilation_height, 32768, EINVAL, "dilations");
	refuse(parameters.window.activation, 4, ENOTSUP, "activation");
	refuse(opcode, ISA_DEPTHWISE_CONV_2D, EINVAL, "first axis");

	op = binary(ISA_FULLY_CONNECTED, INT8(2, 4), INT8(3, 4), INT8(2, 3));
	refuse(inputs[ISA_FILTER].rank, 1, EINVAL, "2 axes");
	refuse(inputs[ISA_FILTER].scale, 0, ENOTSUP, "positive scale");
	refuse(inputs[0].shape[1], 5, EINVAL, "whole rows");
	refuse(outputs[0].shape[0], 3, EINVAL, "output's shape");
	refuse(outputs[0].rank, 0, EINVAL, "output's shape");
}

static void reductions_are_consistent(void **state)
{
	struct isa_instruction op = unary(ISA_MAX_POOL_2D, INT8(1, 4, 4, 2), INT8(1, 4, 4, 2));

	op.parameters.window = UNIT_WINDOW;
	refuse(parameters.window.filter_width, 0, EINVAL, "window's sides");
	refuse(parameters.window.stride_height, 2, EINVAL, "output's shape");

	op = unary(ISA_MEAN, INT8(2, 4), INT8(2));
	op.parameters.reduce.axes = 2;
	refuse(parameters.reduce.axes, 6, EINVAL, "out of range");
	refuse(parameters.reduce.axes, 1, EINVAL, "output's shape");
	refuse(inputs[0].shape[1], 1u << 24, ENOTSUP, "terms");

	op = unary(ISA_SOFTMAX, INT8(4), INT8(4));
	op.parameters.softmax.beta = 1;
	op.outputs[0].scale = 1.0f / 256;
	op.outputs[0].zero_point = INT8_MIN;
	refuse(parameters.softmax.axis, 1, EINVAL, "out of range");
	refuse(parameters.softmax.beta, -1, ENOTSUP, "beta");
	refuse(inputs[0].scale, 1e-9f, ENOTSUP, "too small");
	refuse(outputs[0].zero_point, 0, ENOTSUP, "1/256");
}

static void elementwise_operators_are_consistent(void **state)
{
	struct isa_instruction op = binary(ISA_ADD, INT8(2, 4), INT8(4), INT8(2, 4));

	refuse(inputs[1].shape[0], 2, EINVAL, "do not broadcast");
	refuse(outputs[0].rank, 1, EINVAL, "output's shape");
	refuse(outputs[0].shape[0], 1, EINVAL, "output's shape");
	refuse(parameters.binary.activation, 4, ENOTSUP, "activation");

	op = unary(ISA_LEAKY_RELU, INT8(4), INT8(4));
	refuse(parameters.leaky_relu.alpha, NAN, EINVAL, "alpha");

	op = unary(ISA_QUANTIZE, FLOAT(4), TENSOR(ISA_UINT8, 4));
	refuse(inputs[0].type, ISA_INT16, ENOTSUP, "int8 or uint8");
	refuse(outputs[0].zero_point, -1, EINVAL, "zero point");

	op = unary(ISA_DEQUANTIZE, INT8(4), FLOAT(4));
	refuse(inputs[0].type, ISA_FLOAT16, ENOTSUP, "int8 or uint8");
	refuse(outputs[0].type, ISA_INT8, ENOTSUP, "float32");
}

static void movement_stays_inside_its_operands(void **state)
{
	struct isa_instruction op = unary(ISA_STRIDED_SLICE, INT8(8), INT8(3));

	op.parameters = (union isa_parameters){ .slice = { { 1 }, { 3 }, { 3 } } };
	refuse(parameters.slice.begin[0], 2, EINVAL, "outside the input");
	refuse(parameters.slice.stride[0], -1, EINVAL, "outside the input");
	refuse(parameters.slice.stride[0], INT32_MIN, EINVAL, "outside the input");
	refuse(parameters.slice.stride[0], 0, EINVAL, "stride of 0");
	refuse(parameters.slice.size[0], 2, EINVAL, "output's shape");

	op = unary(ISA_TRANSPOSE, INT8(2, 3), INT8(3, 2));
	op.parameters.transpose.permutation[0] = 1;
	refuse(parameters.transpose.permutation[1], 1, EINVAL, "each axis once");
	refuse(parameters.transpose.permutation[1], 32, EINVAL, "each axis once");
	refuse(outputs[0].shape[0], 2, EINVAL, "output's shape");

	op = binary(ISA_PADV2, INT8(2), INT8(1), INT8(4));
	refuse(parameters.pad.before[0], 3, EINVAL, "output's shape");
	refuse(parameters.pad.before[0], UINT32_MAX, EINVAL, "output's shape");
	refuse(inputs[1].shape[0], 2, EINVAL, "one element");

	op = binary(ISA_CONCATENATION, INT8(2, 3), INT8(1, 3), INT8(3, 3));
	refuse(parameters.axis, 2, EINVAL, "out of range");
	refuse(inputs[1].shape[0], 2, EINVAL, "output's shape");
	refuse(inputs[1].shape[1], 2, EINVAL, "output's shape");
	refuse(inputs[1].type, ISA_INT32, ENOTSUP, "differ in type");
	refuse(inputs[1].scale, 2, ENOTSUP, "output's scale");
	refuse(inputs[1].space, ISA_ABSENT, EINVAL, "absent");

	op = unary(ISA_RESHAPE, INT8(6), INT8(2, 3));
	refuse(outputs[0].shape[0], 3, EINVAL, "output's shape");
	refuse(outputs[0].type, ISA_INT32, ENOTSUP, "differ in type");

	op = unary(ISA_RESIZE_BILINEAR, INT8(1, 2, 2, 3), INT8(1, 5, 4, 3));
	op.parameters.resize.align_corners = 1;
	refuse(outputs[0].rank, 3, EINVAL, "4 axes");
	refuse(outputs[0].shape[3], 4, EINVAL, "output's shape");
	refuse(parameters.resize.half_pixel_centers, 1, EINVAL, "exclude each other");
	refuse(parameters.resize.align_corners, 2, EINVAL, "flag");
}

static void the_encoder_refuses_what_would_not_run(void **state)
{
	const struct isa_instruction op = unary(ISA_RELU, INT8(8), INT8(8));
	const uint32_t bytes = 8;
	struct isa_sizes sizes = { 1, 1, &bytes, &bytes, .scratch_bytes = 7 };
	struct isa_encoder encoder = { 0 };
	struct neutron_error error;
	uint8_t *microcode;
	size_t size;

	for (int i = 0; i < ISA_MAX_INSTRUCTIONS; i++)
		assert_ok(isa_encoder_add(&encoder, &op, &error), &error);
	assert_refused(isa_encoder_add(&encoder, &op, &error), -E2BIG, &error, "65536 operators");
	assert_refused(isa_encoder_finish(&encoder, &sizes, &microcode, &size, &error), -EINVAL,
		       &error, "instruction 0 (RELU): 8 bytes at offset 0 do not fit");

	sizes.scratch_bytes = 8;
	assert_ok(isa_encoder_finish(&encoder, &sizes, &microcode, &size, &error), &error);
	free(microcode);

	sizes.input_count = 256;
	assert_refused(isa_encoder_finish(&encoder, &sizes, &microcode, &size, &error), -E2BIG,
		       &error, "1 to 255 inputs");
	isa_encoder_release(&encoder);
}

static void types_and_ranks_agree(void **state)
{
	struct isa_instruction op = unary(ISA_MAX_POOL_2D, INT8(1, 4, 4, 2), INT8(1, 4, 4, 2));

	op.parameters.window = UNIT_WINDOW;
	refuse(parameters.window.stride_height, 0, EINVAL, "strides");
	op = unary(ISA_TRANSPOSE, INT8(4), INT8(4));
	refuse(outputs[0], INT8(4, 1), EINVAL, "output's shape");
	op = unary(ISA_PAD, INT8(4), INT8(4));
	refuse(outputs[0], INT8(4, 1), EINVAL, "output's shape");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operands_are_well_formed),
		cmocka_unit_test(convolutions_are_consistent),
		cmocka_unit_test(reductions_are_consistent),
		cmocka_unit_test(elementwise_operators_are_consistent),
		cmocka_unit_test(movement_stays_inside_its_operands),
		cmocka_unit_test(the_encoder_refuses_what_would_not_run),
		cmocka_unit_test(types_and_ranks_agree),
	};

	return cmocka_run_group_tests_name("sim/check", tests, NULL, NULL);
}
