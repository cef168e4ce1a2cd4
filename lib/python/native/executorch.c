// SPDX-License-Identifier: MIT
#include "python/native/executorch.h"

#include <errno.h>

static int pass_file(void *cookie, enum pte_file_kind kind, const char *name, const void *data,
		     size_t size, struct neutron_error *error)
{
	((struct python_graph_sink *)cookie)->file(kind == PTE_INTERMEDIATE, name, data, size);
	return 0;
}

static void pass_warning(void *cookie, const char *message)
{
	((struct python_graph_sink *)cookie)->warning(message);
}

static void pass_step(void *cookie, uint32_t step, uint32_t instruction)
{
	((struct python_graph_sink *)cookie)->step(step, instruction);
}

int neutron_python_compile_graph(const void *data, size_t size,
				 const struct python_graph_options *options,
				 struct python_graph_sink *sink, struct neutron_error *error)
{
	const struct pte_compile_options pte = {
		.output_format = options->output_format,
		.compile_flags = options->compile_flags,
		.operators_not_to_delegate = options->operators_not_to_delegate,
		.host_format_conversion = options->host_format_conversion,
		.fetch_constants_to_sram = options->fetch_constants_to_sram,
		.dump_kernel_selection_code = options->dump_kernel_selection_code,
		.allow_no_op_partitions = options->allow_no_op_partitions,
		.report_only = !options->as_partition,
		.notes = options->notes,
		.as_partition = options->as_partition,
		.first_tag = options->tag,
		.converter = options->converter,
		.keep_file = pass_file,
		.warn = pass_warning,
		.map_step = pass_step,
		.cookie = sink,
	};
	const struct compile_options all = {
		.target = options->target,
		.profile = options->profile,
		.pte = &pte,
	};
	struct compile_result result;
	int ret = pte_compile(data, size, &all, &result, error);

	if (ret == -ENOEXEC && pte.report_only)
		ret = 0;
	for (uint32_t i = 0; !ret && i < result.report.node_count; i++) {
		const struct report_node *node = &result.report.nodes[i];

		sink->node(node->index, node->graph, node->reason);
	}
	if (!ret && result.data)
		sink->payload(result.data, result.size);
	compile_result_free(&result);
	return ret;
}

int neutron_python_check_target(const char *name, struct neutron_error *error)
{
	return compile_check_target(name, error);
}
