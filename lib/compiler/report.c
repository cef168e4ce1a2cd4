// SPDX-License-Identifier: MIT
#include "compiler/compile.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"

/* Names can be shared in a file, so without a bound their copies could dwarf it. */
#define MAX_TEXT_BYTES 512

static bool duplicate(const char **text)
{
	if (!*text)
		return true;
	*text = strndup(*text, MAX_TEXT_BYTES);
	return *text;
}

int report_add_node(struct compile_report *report, const struct report_node *node,
		    struct neutron_error *error)
{
	struct report_node *copy =
		array_make_room(report->nodes, report->node_count, sizeof(*copy));
	bool complete;

	if (!copy)
		return out_of_memory(error);
	report->nodes = copy;
	copy += report->node_count++;
	*copy = *node;
	complete = duplicate(&copy->method);
	complete &= duplicate(&copy->op);
	complete &= duplicate(&copy->name);
	complete &= duplicate(&copy->reason);
	return complete ? 0 : out_of_memory(error);
}

int report_add_graph(struct compile_report *report, const struct report_graph *graph,
		     struct neutron_error *error)
{
	struct report_graph *graphs =
		array_make_room(report->graphs, report->graph_count, sizeof(*graph));

	if (!graphs)
		return out_of_memory(error);
	report->graphs = graphs;
	graphs[report->graph_count++] = *graph;
	return 0;
}

void compile_result_free(struct compile_result *result)
{
	for (uint32_t i = 0; i < result->report.node_count; i++) {
		const struct report_node *node = &result->report.nodes[i];

		free((void *)node->method);
		free((void *)node->op);
		free((void *)node->name);
		free((void *)node->reason);
	}
	free(result->report.nodes);
	free(result->report.graphs);
	free(result->data);
	*result = (struct compile_result){ 0 };
}
