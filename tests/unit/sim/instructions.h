/* SPDX-License-Identifier: MIT */
/* Shorthand for writing instructions. */
#ifndef SIM_TEST_INSTRUCTIONS_H
#define SIM_TEST_INSTRUCTIONS_H

#include "sim/isa.h"

#define RANK_OF(...) (sizeof((uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t))

/* A tensor with scale 1 at the start of a space. The last arguments are its shape. */
#define TENSOR_IN(space_, type_, ...)                        \
	((struct isa_operand){ .space = (space_),            \
			       .type = (type_),              \
			       .scale = 1,                   \
			       .rank = RANK_OF(__VA_ARGS__), \
			       .shape = { __VA_ARGS__ } })
#define TENSOR(type, ...) TENSOR_IN(ISA_SCRATCH, type, __VA_ARGS__)
#define INT8(...) TENSOR(ISA_INT8, __VA_ARGS__)
#define FLOAT(...) TENSOR(ISA_FLOAT32, __VA_ARGS__)

static inline struct isa_instruction unary(enum isa_opcode opcode, struct isa_operand input,
					   struct isa_operand output)
{
	return (struct isa_instruction){
		.opcode = opcode,
		.input_count = 1,
		.output_count = 1,
		.inputs = { input },
		.outputs = { output },
	};
}

static inline struct isa_instruction binary(enum isa_opcode opcode, struct isa_operand first,
					    struct isa_operand second, struct isa_operand output)
{
	struct isa_instruction instruction = unary(opcode, first, output);

	instruction.inputs[instruction.input_count++] = second;
	return instruction;
}

/* SAME padding, and no stride or dilation. */
#define UNIT_WINDOW ((struct isa_window){ 0, ISA_PADDING_SAME, 1, 1, 1, 1, 1, 1 })

#endif
