/* SPDX-License-Identifier: MIT */
/* The compiler as neutron_npu/executorch/_compiler.py calls it. The two change together. */
#ifndef PYTHON_NATIVE_EXECUTORCH_H
#define PYTHON_NATIVE_EXECUTORCH_H

#include "compiler/compiler.h"

struct python_graph_options {
	const char *target, *output_format, *converter, *compile_flags, *operators_not_to_delegate;
	const struct pte_note *notes;
	uint32_t tag;
	bool host_format_conversion, fetch_constants_to_sram, dump_kernel_selection_code;
	bool profile, allow_no_op_partitions;
	bool as_partition; /* otherwise the graph is only partitioned */
};

/* The strings and bytes last for one call. */
struct python_graph_sink {
	/* @partition is negative for a node that stays on the host, which then has a @reason. */
	void (*node)(uint32_t instruction, int32_t partition, const char *reason);
	void (*warning)(const char *message);
	void (*step)(uint32_t step, uint32_t instruction);
	void (*file)(bool is_intermediate, const char *name, const void *data, size_t size);
	void (*payload)(const void *data, size_t size);
};

/* @data is a program of one method. That nothing can be delegated is no error of a partitioning. */
int neutron_python_compile_graph(const void *data, size_t size,
				 const struct python_graph_options *options,
				 struct python_graph_sink *sink, struct neutron_error *error);

int neutron_python_check_target(const char *name, struct neutron_error *error);

#endif
