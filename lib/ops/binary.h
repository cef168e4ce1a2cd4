/* SPDX-License-Identifier: MIT */
#ifndef OPS_BINARY_H
#define OPS_BINARY_H

#include "ops/fixed_point.h"

/* The bits of precision that ADD and SUB gain before they bring their inputs to one scale. */
#define BINARY_HEADROOM 20

/* The arithmetic of an int8 operator with two inputs. */
struct binary {
	enum isa_opcode opcode;
	int32_t zero_point[2];
	/* ADD and SUB: for each input. PRELU: the first is for inputs that are not negative. */
	struct multiplier input[2];
	struct multiplier output;
	struct output_range range;
};

/* A run of outputs. An input with a step of 0 repeats its first element. */
struct binary_row {
	const int8_t *input[2];
	size_t step[2];
	int8_t *output;
	size_t size;
};

#endif
