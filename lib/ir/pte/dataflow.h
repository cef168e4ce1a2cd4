/* SPDX-License-Identifier: MIT */
/*
 * A method as a graph. The file has only instructions and addresses: a static view is a value that
 * lies where its base does, and unrelated tensors take turns at one address.
 */
#ifndef IR_PTE_DATAFLOW_H
#define IR_PTE_DATAFLOW_H

#include "ir/ir.h"
#include "ir/pte/aten.h"
#include "format/pte.h"

enum dim_order {
	DIM_ORDER_CONTIGUOUS,
	DIM_ORDER_CHANNELS_LAST,
	DIM_ORDER_OTHER,
};

/* The memory of a tensor, of its views, and of what replaces it in place. */
struct storage {
	uint32_t memory_id; /* 0 if the caller provides it */
	uint64_t offset, bytes;
	bool persistent; /* it keeps its contents from one run to the next */
	bool mutated;
};

/* What the IR's tensor of the same index lacks. */
struct flow_tensor {
	uint32_t value;
	struct pte_tensor stored;
	uint64_t bytes;
	enum dim_order order;
	int32_t storage; /* IR_NONE for a constant, or a value that nothing uses */
	int32_t producer;
	int32_t first_dequantize; /* the first user that is a per-tensor one, or IR_NONE */
	uint32_t *users; /* nodes, once for each operand */
	uint32_t user_count;
	bool is_output;
};

/* Likewise for a node. */
struct flow_node {
	const struct pte_instruction *instruction; /* NULL for a view that export elided */
	uint32_t position; /* of the instruction, or of the first one to use the view */
	const struct aten_kernel *kernel;
	enum aten_id id; /* the kernel's */
	const char *label; /* such as "aten_convolution_default_1" */
	const char *barred; /* why the compiler's caller wants it on the host, or NULL */
};

/* Everything here is freed with the graph. */
struct dataflow {
	const struct pte_program *program;
	const struct pte_method *method;
	struct ir_graph *graph;
	struct flow_tensor *tensors;
	struct flow_node *nodes;
	struct storage *storages;
	uint32_t storage_count;
	int32_t *tensor_of_value;
	/* Why the method can be neither rewritten nor run, or NULL. It follows "the method". */
	const char *reason;
};

/* @operands counts those read so far from the file, whose methods may share their lists. */
int dataflow_read(const struct pte_program *program, const struct pte_method *method,
		  struct ir_graph *graph, uint64_t *operands, struct dataflow *flow,
		  struct neutron_error *error);

/* Its last step: list each tensor's users, and mark the nodes that must keep their order. */
int dataflow_find_uses(const struct dataflow *flow, struct neutron_error *error);

struct strided strided_contiguous(const struct ir_tensor *tensor);
/* Where a tensor's elements are, by its dim order. */
struct strided flow_layout(const struct dataflow *flow, int32_t tensor);

static inline const struct ir_tensor *flow_input(const struct dataflow *flow, uint32_t node,
						 uint32_t index)
{
	return &flow->graph->tensors[flow->graph->nodes[node].inputs[index]];
}

static inline const struct ir_tensor *flow_output(const struct dataflow *flow, uint32_t node)
{
	return &flow->graph->tensors[flow->graph->nodes[node].outputs[0]];
}

static inline bool flow_is_used(const struct dataflow *flow, int32_t tensor)
{
	return flow->tensors[tensor].user_count || flow->tensors[tensor].is_output;
}

/* What makes a tensor; ATEN_UNKNOWN if no node does. */
static inline enum aten_id flow_producer_id(const struct dataflow *flow, int32_t tensor)
{
	int32_t producer = flow->tensors[tensor].producer;

	return producer == IR_NONE ? ATEN_UNKNOWN : flow->nodes[producer].id;
}

#endif
