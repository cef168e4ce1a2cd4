/* SPDX-License-Identifier: MIT */
/* An operator while it is being bound. */
#ifndef IR_PTE_DRAFT_H
#define IR_PTE_DRAFT_H

#include "ir/pte/dataflow.h"

/* The operands begin as the node's, with the axes in PyTorch's order. */
struct draft {
	struct call call;
	enum aten_id id;
	struct op op;
	/* For each input, and at first_output for each output. */
	struct op_tensor *tensors;
	struct strided *views;
	int32_t *indices;
	uint32_t first_output;
	/* Of a foreign operator. */
	union draft_arguments {
		struct aten_pointwise pointwise;
		struct aten_image image;
		struct aten_addmm addmm;
		struct aten_layer_norm layer_norm;
		struct aten_pad pad;
		struct aten_index index;
	} * arguments;
};

/* Choose the operator and set its parameters. False if the arguments allow none. */
typedef bool draft_fn(struct draft *draft);

/* NULL if the host has no operator for the kernel. */
draft_fn *draft_function(const struct aten_kernel *kernel);

#endif
