// SPDX-License-Identifier: MIT
#include "compiler/tflite/node.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/compile.h"
#include "compiler/tflite/opcodes.h"
#include "format/microcode.h"
#include "sim/isa.h"

/* After the data: three blobs among the inputs, and three work areas among the outputs. */
#define EXTRA_OPERANDS 3

#define FLEXBUFFER_STRING (5 << 2)
#define FLEXBUFFER_MAP (9 << 2)

uint32_t node_add_opcode(struct tflite_writer *writer)
{
	struct builder_fields fields =
		opcode_fields(&writer->builder, TFLITE_BUILTIN_CUSTOM, 1, TFLITE_NEUTRON_GRAPH);

	return builder_list_add(&writer->builder, &writer->opcodes, &fields);
}

/* The FlexBuffer of {"subgraph": "subgraph_NNN"}. Each offset is one byte and counts backwards. */
static builder_ref write_custom_options(struct builder *builder, uint32_t index)
{
	static const char key[] = "subgraph";
	const size_t value = sizeof(key) + 1;
	uint8_t bytes[48];
	int length = snprintf((char *)bytes + value, sizeof(bytes) - value, "subgraph_%03u", index);
	size_t keys = value + (size_t)length + 2, values = keys + 4;
	const uint8_t tail[] = {
		/* The keys: their count, and the offset of the only one. */
		1,
		(uint8_t)keys,
		/* The map: offset and width of the keys, its count, its value and that one's type. */
		1,
		1,
		1,
		(uint8_t)(values - value),
		FLEXBUFFER_STRING,
		/* The root: its offset, type and width. */
		2,
		FLEXBUFFER_MAP,
		1,
	};

	memcpy(bytes, key, sizeof(key));
	bytes[value - 1] = (uint8_t)length;
	memcpy(bytes + keys - 1, tail, sizeof(tail));
	return builder_vector(builder, bytes, keys - 1 + sizeof(tail), 1);
}

struct extra_operand {
	const char *name;
	const void *data;
	size_t size;
};

static builder_ref write_operands(struct tflite_writer *writer, const int32_t *data, uint32_t count,
				  const int32_t *new_index, const struct extra_operand *extras)
{
	int32_t operands[ISA_MAX_TENSORS + EXTRA_OPERANDS];

	for (uint32_t i = 0; i < count; i++)
		operands[i] = new_index[data[i]];
	for (uint32_t i = 0; i < EXTRA_OPERANDS; i++) {
		struct ir_tensor tensor = {
			.name = extras[i].name,
			.type = NEUTRON_TYPE_UINT8,
			.rank = 1,
			.shape = { (int32_t)extras[i].size },
			.data = extras[i].data,
		};

		operands[count + i] = writer_add_tensor(writer, &tensor);
	}
	return writer_indices(writer, operands, count + EXTRA_OPERANDS);
}

void node_add(struct tflite_writer *writer, uint32_t opcode, uint32_t index,
	      const struct partition *partition, const struct npu_program *program,
	      const int32_t *new_index)
{
	/* As on NXP's targets that have no controller. */
	static const uint8_t kernels_placeholder;
	const struct extra_operand blobs[EXTRA_OPERANDS] = {
		{ "NeutronMicrocode", program->microcode, program->microcode_bytes },
		{ "NeutronWeights", program->weights, program->weights_bytes },
		{ "NeutronKernels", &kernels_placeholder, sizeof(kernels_placeholder) },
	};
	const struct extra_operand areas[EXTRA_OPERANDS] = {
		{ "NeutronScratch", NULL, program->scratch_bytes },
		{ "NeutronProfile", NULL, program->profile_bytes },
		{ "NeutronDebug", NULL, 0 },
	};
	builder_ref inputs =
		write_operands(writer, partition->inputs, partition->input_count, new_index, blobs);
	builder_ref outputs = write_operands(writer, partition->outputs, partition->output_count,
					     new_index, areas);
	struct builder_fields fields = { 0 };

	fields_set_ref(&fields, TFLITE_OPERATOR_CUSTOM_OPTIONS,
		       write_custom_options(&writer->builder, index));
	writer_add_operator(writer, &fields, opcode, inputs, outputs);
}

/* NXP's converter stamps even a model that it leaves alone, and readers take the first stamp. */
static int unstamped_length(const char *description)
{
	const char *end = strstr(description, "neutron");

	if (!end)
		return (int)strnlen(description, INT_MAX);
	while (end > description && *end != '\n')
		end--;
	return (int)(end - description);
}

builder_ref node_describe_model(struct builder *builder, const char *original)
{
	builder_ref description;
	char *text;

	if (asprintf(&text, "%.*s\nConverted with neutronctl\nVersion: %s+0X%08x\nTarget: %s\n",
		     unstamped_length(original), original, NEUTRON_VERSION, MICROCODE_VIRT_MARKER,
		     COMPILE_TARGET) < 0) {
		builder_fail(builder, -ENOMEM);
		return 0;
	}
	description = builder_text(builder, text);
	free(text);
	return description;
}
