/* SPDX-License-Identifier: MIT */
/* What a compilation takes and gives, whatever the container. */
#ifndef COMPILER_COMPILE_H
#define COMPILER_COMPILE_H

#include "ir/ir.h"

#define COMPILE_TARGET "virt"

struct pte_compile_options;

/* Zero-initialise it for the defaults. */
struct compile_options {
	const char *target; /* NULL means COMPILE_TARGET */
	uint32_t min_ops_per_graph; /* .tflite: smaller partitions stay on the host */
	const char *signature; /* .tflite: compile only this one; NULL for all */
	/* .tflite: sizes for the inputs, such as "1x224x224x3", with commas between inputs. */
	const char *input_shapes;
	bool profile; /* give each graph room for a profile record of each instruction */
	/* .tflite, optional: told the source's operator behind each instruction of a graph, in order. */
	void (*map_instruction)(void *cookie, uint32_t instruction, uint32_t position);
	void *cookie;
	const struct pte_compile_options *pte; /* .pte; NULL means the defaults */
};

/* The strings belong to the report. They may come from the model, so escape them. */
struct report_node {
	const char *method; /* NULL in a .tflite that has no more than one signature */
	uint32_t index; /* among the source's operators or instructions */
	const char *op;
	const char *name; /* of the node, or else of its first output */
	int32_t graph; /* index into the report's graphs, or IR_NONE on the host */
	const char *reason; /* why it stays on the host; otherwise NULL */
};

struct report_graph {
	uint32_t node_count, input_count, output_count;
	uint64_t microcode_bytes, weights_bytes, scratch_bytes;
};

struct compile_report {
	struct report_node *nodes; /* in the source's order */
	struct report_graph *graphs; /* in execution order */
	uint32_t node_count, graph_count;
	uint32_t folded_count; /* .tflite: operators that became constants, and are not listed */
};

struct compile_result {
	void *data; /* the converted model */
	size_t size;
	/* Also filled in, as far as it is known, when the error is that nothing can be delegated. */
	struct compile_report report;
};

/* Call it after a failure too. */
void compile_result_free(struct compile_result *result);

/* For front ends: append a copy, strings included. */
int report_add_node(struct compile_report *report, const struct report_node *node,
		    struct neutron_error *error);
int report_add_graph(struct compile_report *report, const struct report_graph *graph,
		     struct neutron_error *error);

#endif
