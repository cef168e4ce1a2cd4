/* SPDX-License-Identifier: MIT */
/* Elementwise operators with one input. From 8 bits to 8 bits, the state of each is a table. */
#ifndef OPS_UNARY_H
#define OPS_UNARY_H

#include "ops/operand.h"

typedef float unary_fn(const struct op *op, float x);

int unary_check(const struct op *op, struct neutron_error *error);

/* Dequantise each byte, apply @function and quantise. */
void unary_tabulate_curve(const struct op *op, unary_fn *function, uint8_t *table);

/* Apply @function to a float32 input, and the table in the state to any other. */
int unary_run(const struct op_call *call, unary_fn *function);

#endif
