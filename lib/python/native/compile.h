/* SPDX-License-Identifier: MIT */
/* The compiler as neutron_npu/_compile.py calls it. The two change together, so this is no ABI. */
#ifndef PYTHON_NATIVE_COMPILE_H
#define PYTHON_NATIVE_COMPILE_H

#include <stdbool.h>

#include <neutron/error.h>
#include <neutron/model.h>

struct python_compile_options {
	const char *target, *method, *converter, *compile_flags, *operators_not_to_delegate;
	const char *input_shapes;
	uint32_t min_ops_per_graph;
	bool profile, fuse_quantization;
};

/* What the compiler's results are handed to. The strings and bytes last for one call. */
struct python_compile_sink {
	/* @graph is negative for an operator that stays on the host, which then has a @reason. */
	void (*node)(const char *method, uint32_t index, const char *op, const char *name,
		     int32_t graph, const char *reason);
	void (*model)(const void *data, size_t size);
};

int neutron_python_compile(const void *data, size_t size,
			   const struct python_compile_options *options,
			   const struct python_compile_sink *sink, struct neutron_error *error);

#endif
