// SPDX-License-Identifier: MIT
#include "python/native/compile.h"

#include "compiler/compiler.h"

int neutron_python_compile(const void *data, size_t size,
			   const struct python_compile_options *options,
			   const struct python_compile_sink *sink, struct neutron_error *error)
{
	const struct pte_compile_options pte = {
		.method = options->method,
		.converter = options->converter,
		.compile_flags = options->compile_flags,
		.operators_not_to_delegate = options->operators_not_to_delegate,
		.fuse_quantization = options->fuse_quantization,
	};
	const struct compile_options ours = {
		.target = options->target,
		.min_ops_per_graph = options->min_ops_per_graph,
		.signature = options->method,
		.input_shapes = options->input_shapes,
		.profile = options->profile,
		.pte = &pte,
	};
	struct compile_result result;
	int ret = compile_model(data, size, &ours, &result, error);

	for (uint32_t i = 0; !ret && i < result.report.node_count; i++) {
		const struct report_node *node = &result.report.nodes[i];

		sink->node(node->method, node->index, node->op, node->name, node->graph,
			   node->reason);
	}
	if (!ret)
		sink->model(result.data, result.size);
	compile_result_free(&result);
	return ret;
}
