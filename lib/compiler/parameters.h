/* SPDX-License-Identifier: MIT */
/* An instruction's parameters, from a node's options and its constant integer operands. */
#ifndef COMPILER_PARAMETERS_H
#define COMPILER_PARAMETERS_H

#include "ir/ir.h"
#include "sim/isa.h"

/* The instruction has its operands, and the node has all those that its operator requires. */
typedef int lower_parameters_fn(const struct ir_graph *graph, const struct ir_node *node,
				struct isa_instruction *instruction, struct neutron_error *error);

lower_parameters_fn parameters_binary;
lower_parameters_fn parameters_concatenation;
lower_parameters_fn parameters_convolution;
lower_parameters_fn parameters_fully_connected;
lower_parameters_fn parameters_leaky_relu;
lower_parameters_fn parameters_mean;
lower_parameters_fn parameters_pad;
lower_parameters_fn parameters_pool;
lower_parameters_fn parameters_resize;
lower_parameters_fn parameters_slice;
lower_parameters_fn parameters_softmax;
lower_parameters_fn parameters_split;
lower_parameters_fn parameters_strided_slice;
lower_parameters_fn parameters_transpose;

#endif
