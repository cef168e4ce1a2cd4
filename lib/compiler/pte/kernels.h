/* SPDX-License-Identifier: MIT */
/* ExecuTorch's kernels, as far as a program needs them between its delegates. */
#ifndef COMPILER_PTE_KERNELS_H
#define COMPILER_PTE_KERNELS_H

#include "compiler/pte/dataflow.h"

struct kernel {
	/* Whether the types, shapes and arguments are ones that it can run safely. */
	bool (*accepts)(struct call call);
	/* @data has the bytes of each of the flow's tensors, with any alignment. */
	void (*run)(struct call call, void *const *data);
};

/* NULL for one that there is none of. */
const struct kernel *kernel_for_movement(enum aten_id id);
const struct kernel *kernel_for_arithmetic(enum aten_id id);

static inline int32_t call_input(struct call call, uint32_t index)
{
	return call.flow->graph->nodes[call.node].inputs[index];
}

static inline int32_t call_output(struct call call)
{
	return call.flow->graph->nodes[call.node].outputs[0];
}

#endif
