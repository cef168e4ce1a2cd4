// SPDX-License-Identifier: MIT
#include "compiler/tflite/writer.h"

#include <errno.h>
#include <stdlib.h>

#include "compiler/tflite/schema.h"

void writer_start(struct tflite_writer *writer, size_t limit)
{
	const struct builder_fields no_data = { 0 };

	*writer = (struct tflite_writer){ .builder.limit = limit };
	builder_list_add(&writer->builder, &writer->buffers, &no_data);
}

builder_ref writer_indices(struct tflite_writer *writer, const int32_t *indices, size_t count)
{
	return builder_vector(&writer->builder, indices, count, sizeof(*indices));
}

uint32_t writer_add_buffer(struct tflite_writer *writer, const void *data, size_t size)
{
	struct builder_fields fields = { 0 };

	if (!data || !size)
		return 0;
	fields_set_ref(&fields, TFLITE_BUFFER_DATA,
		       builder_bytes(&writer->builder, data, size, TFLITE_BUFFER_ALIGNMENT));
	return builder_list_add(&writer->builder, &writer->buffers, &fields);
}

static builder_ref write_quantization(struct builder *builder, const struct ir_quantization *source)
{
	struct builder_fields fields = { 0 };
	int64_t *zero_points;

	if (!source->count)
		return 0;
	zero_points = calloc(source->count, sizeof(*zero_points));
	if (!zero_points) {
		builder_fail(builder, -ENOMEM);
		return 0;
	}
	for (uint32_t i = 0; i < source->count; i++)
		zero_points[i] = source->zero_points[i];
	fields_set_ref(&fields, TFLITE_QUANTIZATION_ZERO_POINT,
		       builder_vector(builder, zero_points, source->count, sizeof(*zero_points)));
	free(zero_points);
	fields_set_ref(&fields, TFLITE_QUANTIZATION_SCALE,
		       builder_vector(builder, source->scales, source->count, sizeof(float)));
	if (source->axis)
		fields_set(&fields, TFLITE_QUANTIZATION_DIMENSION, 4, (uint64_t)source->axis);
	return builder_table(builder, &fields);
}

int32_t writer_add_tensor(struct tflite_writer *writer, const struct ir_tensor *tensor)
{
	struct builder *builder = &writer->builder;
	struct builder_fields fields = { 0 };

	if (tensor->data)
		fields_set(&fields, TFLITE_TENSOR_BUFFER, 4,
			   writer_add_buffer(writer, tensor->data, ir_tensor_bytes(tensor)));
	fields_set(&fields, TFLITE_TENSOR_TYPE, 1, (uint8_t)tflite_type_code(tensor->type));
	fields_set_ref(&fields, TFLITE_TENSOR_SHAPE,
		       writer_indices(writer, tensor->shape, tensor->rank));
	fields_set_ref(&fields, TFLITE_TENSOR_NAME, builder_text(builder, tensor->name));
	fields_set_ref(&fields, TFLITE_TENSOR_QUANTIZATION,
		       write_quantization(builder, &tensor->quantization));
	return (int32_t)builder_list_add(builder, &writer->tensors, &fields);
}

void writer_add_operator(struct tflite_writer *writer, struct builder_fields *fields,
			 uint32_t opcode, builder_ref inputs, builder_ref outputs)
{
	fields_set(fields, TFLITE_OPERATOR_OPCODE_INDEX, 4, opcode);
	fields_set_ref(fields, TFLITE_OPERATOR_INPUTS, inputs);
	fields_set_ref(fields, TFLITE_OPERATOR_OUTPUTS, outputs);
	builder_list_add(&writer->builder, &writer->operators, fields);
}

static void set_list(struct tflite_writer *writer, struct builder_fields *fields, unsigned int id,
		     struct builder_list *list)
{
	fields_set_ref(fields, id, builder_list_end(&writer->builder, list));
}

void writer_end_subgraph(struct tflite_writer *writer, struct builder_fields *fields,
			 builder_ref inputs, builder_ref outputs)
{
	set_list(writer, fields, TFLITE_SUBGRAPH_TENSORS, &writer->tensors);
	set_list(writer, fields, TFLITE_SUBGRAPH_OPERATORS, &writer->operators);
	fields_set_ref(fields, TFLITE_SUBGRAPH_INPUTS, inputs);
	fields_set_ref(fields, TFLITE_SUBGRAPH_OUTPUTS, outputs);
	builder_list_add(&writer->builder, &writer->subgraphs, fields);
}

int writer_finish(struct tflite_writer *writer, struct builder_fields *fields, void **data,
		  size_t *size, struct neutron_error *error)
{
	fields_set(fields, TFLITE_MODEL_VERSION, 4, TFLITE_SCHEMA_VERSION);
	set_list(writer, fields, TFLITE_MODEL_BUFFERS, &writer->buffers);
	set_list(writer, fields, TFLITE_MODEL_OPERATOR_CODES, &writer->opcodes);
	set_list(writer, fields, TFLITE_MODEL_SUBGRAPHS, &writer->subgraphs);
	return builder_finish(&writer->builder, builder_table(&writer->builder, fields),
			      TFLITE_IDENTIFIER, NULL, 0, data, size, error);
}
