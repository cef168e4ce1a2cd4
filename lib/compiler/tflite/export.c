// SPDX-License-Identifier: MIT
#include "compiler/tflite/tflite.h"

#include "compiler/tflite/opcodes.h"
#include "compiler/tflite/writer.h"

static void write_operators(struct tflite_writer *writer, const struct ir_graph *graph)
{
	uint32_t opcodes[IR_OP_COUNT];
	bool has_opcode[IR_OP_COUNT] = { 0 };

	for (uint32_t n = 0; n < graph->node_count; n++) {
		const struct ir_node *node = &graph->nodes[n];
		struct builder_fields fields = { 0 };
		builder_ref inputs;

		if (!has_opcode[node->op]) {
			struct builder_fields code = opcode_export(&writer->builder, node->op);

			opcodes[node->op] =
				builder_list_add(&writer->builder, &writer->opcodes, &code);
			has_opcode[node->op] = true;
		}
		opcode_export_options(&writer->builder, graph, node, &fields);
		inputs = writer_indices(writer, node->inputs, node->input_count);
		writer_add_operator(writer, &fields, opcodes[node->op], inputs,
				    writer_indices(writer, node->outputs, node->output_count));
	}
}

int tflite_export(const struct ir_graph *graph, void **data, size_t *size,
		  struct neutron_error *error)
{
	struct builder_fields subgraph = { 0 }, model = { 0 };
	struct tflite_writer writer;
	builder_ref inputs;

	writer_start(&writer, 0);
	for (uint32_t i = 0; i < graph->tensor_count; i++)
		writer_add_tensor(&writer, &graph->tensors[i]);
	write_operators(&writer, graph);
	fields_set_ref(&subgraph, TFLITE_SUBGRAPH_NAME, builder_text(&writer.builder, "main"));
	inputs = writer_indices(&writer, graph->inputs, graph->input_count);
	writer_end_subgraph(&writer, &subgraph, inputs,
			    writer_indices(&writer, graph->outputs, graph->output_count));
	fields_set_ref(&model, TFLITE_MODEL_DESCRIPTION,
		       builder_text(&writer.builder, "Exported from a graph."));
	return writer_finish(&writer, &model, data, size, error);
}
