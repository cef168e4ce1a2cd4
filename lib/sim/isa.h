/* SPDX-License-Identifier: MIT */
/*
 * The virt instruction set, as Documentation/virt-isa.rst describes it. An instruction is one
 * TensorFlow Lite operator, with its shapes, scales and zero points as the model has them, and
 * computes the same bytes as that operator's reference kernel.
 */
#ifndef SIM_ISA_H
#define SIM_ISA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>

#include "ops/ops.h"

/* What the encoder writes. Each version has all of the earlier ones, with the same results. */
#define ISA_VERSION 2

#define ISA_MAX_RANK 6
/* Inputs of one instruction, and likewise its outputs. */
#define ISA_MAX_OPERANDS 32
#define ISA_MAX_OPERAND_BYTES (1u << 30)
/* Inputs of one program, and likewise its outputs. */
#define ISA_MAX_TENSORS 255
#define ISA_MAX_INSTRUCTIONS 65536
#define ISA_MAX_MICROCODE_BYTES (16u << 20)
/* Multiply-accumulates, or elements moved, in one program. */
#define ISA_MAX_WORK (1ull << 38)
/* The profile area needs this much for each instruction. */
#define ISA_PROFILE_RECORD_BYTES 16

/* TensorFlow Lite's TensorType values. */
enum isa_type {
	ISA_FLOAT32 = 0,
	ISA_FLOAT16 = 1,
	ISA_INT32 = 2,
	ISA_UINT8 = 3,
	ISA_INT64 = 4,
	ISA_BOOL = 6,
	ISA_INT16 = 7,
	ISA_INT8 = 9,
	ISA_FLOAT64 = 10,
};

/*
 * TensorFlow Lite's BuiltinOperator values. Each comment gives the inputs, with optional ones in
 * brackets, and the member of union isa_parameters. What TensorFlow Lite passes as a constant
 * tensor of axes, sizes or paddings is a parameter here, or follows from the output's shape.
 */
enum isa_opcode {
	ISA_ADD = 0, /* a, b; .binary */
	ISA_AVERAGE_POOL_2D = 1, /* x; .window */
	ISA_CONCATENATION = 2, /* x...; .axis */
	ISA_CONV_2D = 3, /* x, filter, [bias], [filter scales]; .window */
	ISA_DEPTHWISE_CONV_2D = 4, /* x, filter, [bias], [filter scales]; .window */
	ISA_DEPTH_TO_SPACE = 5, /* x */
	ISA_DEQUANTIZE = 6, /* x */
	ISA_FULLY_CONNECTED = 9, /* x, filter, [bias], [filter scales]; .fully_connected */
	ISA_LOGISTIC = 14, /* x */
	ISA_MAX_POOL_2D = 17, /* x; .window */
	ISA_MUL = 18, /* a, b; .binary */
	ISA_RELU = 19, /* x */
	ISA_RELU_N1_TO_1 = 20, /* x */
	ISA_RELU6 = 21, /* x */
	ISA_RESHAPE = 22, /* x; a copy, or nothing if both operands are in one place */
	ISA_RESIZE_BILINEAR = 23, /* x; .resize */
	ISA_SOFTMAX = 25, /* x; .softmax */
	ISA_SPACE_TO_DEPTH = 26, /* x */
	ISA_TANH = 28, /* x */
	ISA_PAD = 34, /* x; .pad */
	ISA_TRANSPOSE = 39, /* x; .transpose */
	ISA_MEAN = 40, /* x; .reduce */
	ISA_SUB = 41, /* a, b; .binary */
	ISA_STRIDED_SLICE = 45, /* x; .slice */
	ISA_EXP = 47, /* x */
	ISA_SPLIT = 49, /* x; .axis. The outputs may differ in size, as for SPLIT_V */
	ISA_PRELU = 54, /* x, alpha */
	ISA_MAXIMUM = 55, /* a, b */
	ISA_MINIMUM = 57, /* a, b */
	ISA_PADV2 = 60, /* x, value; .pad */
	ISA_SLICE = 65, /* x; .slice, whose strides are ignored */
	ISA_TRANSPOSE_CONV = 67, /* x, filter, [bias], [filter scales]; .window */
	ISA_LOG = 73, /* x */
	ISA_SUM = 74, /* x; .reduce */
	ISA_RSQRT = 76, /* x */
	ISA_REDUCE_MAX = 82, /* x; .reduce */
	ISA_PACK = 83, /* x...; .axis */
	ISA_UNPACK = 88, /* x; .axis */
	ISA_REDUCE_MIN = 89, /* x; .reduce */
	ISA_RESIZE_NEAREST_NEIGHBOR = 97, /* x; .resize */
	ISA_LEAKY_RELU = 98, /* x; .leaky_relu */
	ISA_SQUARED_DIFFERENCE = 99, /* a, b */
	ISA_MIRROR_PAD = 100, /* x; .mirror_pad */
	ISA_ABS = 101, /* x */
	ISA_QUANTIZE = 114, /* x */
	ISA_HARD_SWISH = 117, /* x */
	ISA_BATCH_MATMUL = 126, /* a, b; .matmul */
	ISA_GELU = 150, /* x; .gelu */
	ISA_RELU_0_TO_1 = 152, /* x */
	ISA_TABLE = 255, /* x, 256 bytes that x's bytes index; not one of TensorFlow Lite's */
};

/* The inputs of the four operators that have a filter. */
enum {
	ISA_FILTER = 1,
	ISA_BIAS = 2,
	/* float32, one for each output channel. Without it the filter's own scale applies to all. */
	ISA_FILTER_SCALES = 3,
};

/* TensorFlow Lite's ActivationFunctionType values. */
enum isa_activation {
	ISA_ACTIVATION_NONE,
	ISA_ACTIVATION_RELU,
	ISA_ACTIVATION_RELU_N1_TO_1,
	ISA_ACTIVATION_RELU6,
};

/* TensorFlow Lite's Padding values. */
enum isa_padding {
	ISA_PADDING_SAME,
	ISA_PADDING_VALID,
};

enum isa_space {
	ISA_ABSENT, /* an optional input that is left out */
	ISA_INPUT, /* the program's input number @index */
	ISA_OUTPUT, /* the program's output number @index; later instructions may read it */
	ISA_WEIGHTS,
	ISA_SCRATCH,
};

/*
 * A dense, row-major tensor of any alignment. isa_check() looks at its place only to see whether it
 * is ISA_ABSENT. An output must not overlap an input, except that a RESHAPE or an elementwise
 * operator may replace an input of the output's own size.
 */
struct isa_operand {
	uint32_t space; /* enum isa_space */
	uint32_t index;
	uint32_t offset; /* bytes from the start of the space */
	uint32_t type; /* enum isa_type */
	float scale; /* 0 if not quantised */
	int32_t zero_point;
	uint32_t rank;
	uint32_t shape[ISA_MAX_RANK];
};

struct isa_window {
	uint32_t activation; /* enum isa_activation */
	uint32_t padding; /* enum isa_padding */
	uint32_t stride_height, stride_width;
	uint32_t dilation_height, dilation_width; /* CONV_2D and DEPTHWISE_CONV_2D only */
	uint32_t filter_height, filter_width; /* pools only */
};

/* Axes count from 0 and are never negative. */
union isa_parameters {
	struct isa_window window;
	struct {
		uint32_t activation;
	} binary, fully_connected;
	uint32_t axis;
	struct {
		float alpha;
	} leaky_relu;
	struct {
		float beta;
		uint32_t axis; /* the last one, in TensorFlow Lite */
	} softmax;
	struct {
		uint32_t axes; /* bit N: axis N is reduced. The output may keep or drop it */
	} reduce;
	struct {
		uint32_t before[ISA_MAX_RANK]; /* what is added after follows from the output */
	} pad;
	struct {
		uint32_t before[ISA_MAX_RANK];
		uint32_t symmetric; /* the edge is repeated too */
	} mirror_pad;
	struct {
		uint32_t transpose_a, transpose_b;
	} matmul;
	struct {
		uint32_t approximate;
	} gelu;
	struct {
		uint32_t permutation[ISA_MAX_RANK];
	} transpose;
	struct {
		/* For each axis of the input. The output has any shape with as many elements. */
		uint32_t begin[ISA_MAX_RANK];
		uint32_t size[ISA_MAX_RANK];
		int32_t stride[ISA_MAX_RANK];
	} slice;
	struct {
		uint32_t align_corners, half_pixel_centers;
	} resize;
};

struct isa_instruction {
	uint32_t opcode; /* enum isa_opcode */
	uint32_t input_count, output_count;
	union isa_parameters parameters;
	struct isa_operand inputs[ISA_MAX_OPERANDS];
	struct isa_operand outputs[ISA_MAX_OPERANDS];
};

/* TensorFlow Lite's name for the operator, or NULL if the instruction set lacks it. */
const char *isa_opcode_name(uint32_t opcode);

/* 0 for an unknown type. */
size_t isa_type_size(uint32_t type);
size_t isa_operand_bytes(const struct isa_operand *operand);

/*
 * Whether the interpreter accepts the instruction, wherever its operands lie: 0, -ENOTSUP for what
 * is legal in a model but not implemented, or -EINVAL. The message is a bare reason, such as
 * "the bias must be int32".
 */
int isa_check(const struct isa_instruction *instruction, struct neutron_error *error);

/* Whether some instruction computes this kind of operator. */
bool isa_has_kind(enum op_kind kind);

/*
 * The checked instruction for an operator, or an error as from isa_check(). Operands keep their
 * numbers and lie at offset 0 of ISA_SCRATCH. A filter's channel scales become an input.
 */
int isa_from_op(const struct op *op, struct isa_instruction *instruction,
		struct neutron_error *error);

/* A checked instruction's share of ISA_MAX_WORK. */
uint64_t isa_work(const struct isa_instruction *instruction);

/* The memory that a program addresses. */
struct isa_sizes {
	uint32_t input_count, output_count;
	const uint32_t *input_bytes, *output_bytes;
	uint32_t weights_bytes, kernels_bytes, scratch_bytes;
	uint32_t profile_bytes; /* 0 for no profile */
};

/* Starts zeroed. */
struct isa_encoder {
	uint8_t *stream;
	size_t size, capacity;
	uint32_t instruction_count;
};

/* Check an instruction and append it. */
int isa_encoder_add(struct isa_encoder *encoder, const struct isa_instruction *instruction,
		    struct neutron_error *error);

/*
 * After at least one instruction: check that every operand lies inside @sizes, and return the
 * microcode for the caller to free.
 */
int isa_encoder_finish(const struct isa_encoder *encoder, const struct isa_sizes *sizes,
		       uint8_t **microcode, size_t *size, struct neutron_error *error);

void isa_encoder_release(struct isa_encoder *encoder);

#endif
