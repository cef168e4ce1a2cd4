/* SPDX-License-Identifier: MIT */
/* ExecuTorch's kernels, as far as a program needs them between its delegates. */
#ifndef OPS_ATEN_ATEN_OPS_H
#define OPS_ATEN_ATEN_OPS_H

#include <string.h>

#include "ir/pte/dataflow.h"

/* Multiply-accumulates of one kernel, so that no file can keep the host busy for hours. */
#define KERNEL_MAX_WORK 0x1p34

struct kernel {
	/* Whether the types, shapes and arguments are ones that it can run safely. */
	bool (*accepts)(struct call call);
	/* @data has the bytes of each of the flow's tensors, with any alignment. */
	void (*run)(struct call call, void *const *data);
};

/* NULL for one that there is none of. */
const struct kernel *kernel_for_movement(enum aten_id id);
const struct kernel *kernel_for_arithmetic(enum aten_id id);
const struct kernel *kernel_for_window(enum aten_id id);

static inline enum aten_id call_id(struct call call)
{
	return call.flow->nodes[call.node].id;
}

static inline int32_t call_input(struct call call, uint32_t index)
{
	return call.flow->graph->nodes[call.node].inputs[index];
}

static inline int32_t call_output(struct call call)
{
	return call.flow->graph->nodes[call.node].outputs[0];
}

/* Every input, and the first output. */
static inline bool call_is_float(struct call call)
{
	for (uint32_t i = 0; i < call.flow->graph->nodes[call.node].input_count; i++)
		if (flow_input(call.flow, call.node, i)->type != NEUTRON_TYPE_FLOAT32)
			return false;
	return flow_output(call.flow, call.node)->type == NEUTRON_TYPE_FLOAT32;
}

static inline bool call_is_affordable(struct call call, double work_per_element)
{
	return (double)ir_tensor_elements(flow_output(call.flow, call.node)) * work_per_element <=
	       KERNEL_MAX_WORK;
}

/* A tensor's memory; the functions on it are for float32. */
struct reals {
	uint8_t *bytes;
	struct strided layout;
};

static inline struct reals reals_of(struct call call, void *const *data, int32_t tensor)
{
	return (struct reals){ data[tensor], flow_layout(call.flow, tensor) };
}

static inline float reals_load(const struct reals *reals, size_t place)
{
	float value;

	memcpy(&value, reals->bytes + place * sizeof(value), sizeof(value));
	return value;
}

/* These two count in the order of the axes. */
static inline float reals_get(const struct reals *reals, size_t index)
{
	return reals_load(reals, strided_locate(&reals->layout, index));
}

static inline void reals_put(const struct reals *reals, size_t index, float value)
{
	memcpy(reals->bytes + strided_locate(&reals->layout, index) * sizeof(value), &value,
	       sizeof(value));
}

#endif
