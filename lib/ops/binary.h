/* SPDX-License-Identifier: MIT */
#ifndef OPS_BINARY_H
#define OPS_BINARY_H

#include "ops/fixed_point.h"

/* The bits of precision that ADD and SUB gain before they bring their inputs to one scale. */
#define BINARY_HEADROOM 20
/* The same for SQUARED_DIFFERENCE, whose square must fit 32 bits. */
#define SQUARE_HEADROOM 7

/* The arithmetic of an 8-bit operator with two inputs. */
struct binary {
	enum op_kind kind;
	struct encoding encoding[2];
	/*
	 * ADD, SUB and SQUARED_DIFFERENCE: for each input. PRELU: the first is for inputs that are
	 * not negative.
	 */
	struct multiplier input[2];
	struct multiplier output;
	struct output_range range;
};

/* A run of outputs. An input with a step of 0 repeats its first element. */
struct binary_row {
	const uint8_t *input[2];
	size_t step[2];
	uint8_t *output;
	size_t size;
};

static inline enum op_activation binary_activation(const struct op *op)
{
	bool fused = op->kind == OP_ADD || op->kind == OP_SUB || op->kind == OP_MUL ||
		     op->kind == OP_DIV;

	return fused ? op->parameters.activation : OP_ACTIVATION_NONE;
}

/* All of an operator with two inputs but its types. */
int binary_check_geometry(const struct op *op, struct neutron_error *error);

#endif
