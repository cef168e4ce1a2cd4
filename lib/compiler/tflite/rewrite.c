// SPDX-License-Identifier: MIT
#include "compiler/tflite/rewrite.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "compiler/tflite/node.h"
#include "compiler/tflite/schema.h"

/* Objects that the source shares are copied for each use, so their copies need a bound. */
#define MAX_GROWTH 8
#define BYTES_FOR_EACH_NODE 1024

/* It lists an offset for each tensor of the source, so it cannot survive. */
#define STALE_METADATA "OfflineMemoryAllocation"

/* The new indices of a list of tables, which are written when something first refers to them. */
struct renumbering {
	struct fb_vector source;
	int32_t *new_index;
};

struct rewriter {
	const struct tflite_model *model;
	const struct compiled_subgraph *compiled;
	struct tflite_writer writer;
	struct builder *builder;
	struct renumbering buffers, opcodes;
	struct renumbering *tensors; /* for each subgraph that has partitions */
	uint32_t subgraph; /* the one being written, or that a signature names */
	uint32_t graph_opcode;
	int status;
	struct neutron_error *error;
};

typedef int32_t renumber_fn(struct rewriter *r, int32_t index);

static bool is_working(const struct rewriter *r)
{
	return !r->status && !r->builder->status && !r->model->reader.damaged;
}

static int start_renumbering(struct renumbering *list, struct fb_table table, unsigned int id)
{
	list->source = fb_vector(table, id, FB_OFFSET_SIZE);
	list->new_index = calloc((size_t)list->source.count + 1, sizeof(*list->new_index));
	if (!list->new_index)
		return -ENOMEM;
	for (uint32_t i = 0; i < list->source.count; i++)
		list->new_index[i] = IR_NONE;
	return 0;
}

/* Whether the table has yet to be written. An index that is out of range damages the reader. */
static bool is_pending(struct rewriter *r, const struct renumbering *list, int32_t index)
{
	return fb_table_at(list->source, (uint32_t)index).position && is_working(r) &&
	       list->new_index[index] == IR_NONE;
}

static int32_t new_index_of(const struct renumbering *list, int32_t index)
{
	return (uint32_t)index < list->source.count ? list->new_index[index] : 0;
}

static int32_t use_buffer(struct rewriter *r, int32_t index)
{
	struct neutron_blob data;

	if ((index || r->buffers.source.count) && is_pending(r, &r->buffers, index)) {
		r->status = tflite_buffer(r->model, (uint32_t)index, &data, r->error);
		r->buffers.new_index[index] =
			(int32_t)writer_add_buffer(&r->writer, data.data, data.size);
	}
	return new_index_of(&r->buffers, index);
}

static int32_t use_opcode(struct rewriter *r, int32_t index)
{
	if (is_pending(r, &r->opcodes, index)) {
		struct builder_fields fields =
			copy_fields(r->builder, fb_table_at(r->opcodes.source, (size_t)index),
				    tflite_opcode_layout);

		r->opcodes.new_index[index] =
			(int32_t)builder_list_add(r->builder, &r->writer.opcodes, &fields);
	}
	return new_index_of(&r->opcodes, index);
}

static void revise_tensor(struct rewriter *r, const struct ir_tensor *tensor,
			  struct builder_fields *fields)
{
	fields_set_ref(fields, TFLITE_TENSOR_SHAPE,
		       writer_indices(&r->writer, tensor->shape, tensor->rank));
	fields_set_ref(fields, TFLITE_TENSOR_SHAPE_SIGNATURE, 0);
	fields_set(fields, TFLITE_TENSOR_HAS_RANK, 1, true);
	if (tensor->data)
		fields_set(fields, TFLITE_TENSOR_BUFFER, 4,
			   writer_add_buffer(&r->writer, tensor->data, ir_tensor_bytes(tensor)));
}

/* @imported is the same tensor in the IR, if its subgraph was compiled. */
static int32_t copy_tensor(struct rewriter *r, struct fb_table source,
			   const struct ir_tensor *imported)
{
	struct builder_fields fields = copy_fields(r->builder, source, tflite_tensor_layout);
	int32_t buffer = use_buffer(r, fb_i32(source, TFLITE_TENSOR_BUFFER, 0));

	if (buffer)
		fields_set(&fields, TFLITE_TENSOR_BUFFER, 4, (uint64_t)buffer);
	if (imported && imported->is_revised)
		revise_tensor(r, imported, &fields);
	return (int32_t)builder_list_add(r->builder, &r->writer.tensors, &fields);
}

/* For a subgraph that has partitions. The others keep all of their tensors. */
static int32_t use_tensor(struct rewriter *r, int32_t index)
{
	struct renumbering *tensors = &r->tensors[r->subgraph];

	if (index == TFLITE_OMITTED_TENSOR)
		return index;
	if (is_pending(r, tensors, index))
		tensors->new_index[index] =
			copy_tensor(r, fb_table_at(tensors->source, (size_t)index),
				    &r->compiled[r->subgraph].graph.tensors[index]);
	return new_index_of(tensors, index);
}

static int32_t same_tensor(struct rewriter *r, int32_t index)
{
	return index;
}

static builder_ref copy_indices(struct rewriter *r, struct fb_table table, unsigned int id,
				renumber_fn *renumber)
{
	struct fb_vector source = fb_vector(table, id, sizeof(int32_t));
	int32_t *indices;
	builder_ref copy;

	if (!source.data || !is_working(r))
		return 0;
	indices = calloc((size_t)source.count + 1, sizeof(*indices));
	if (!indices) {
		builder_fail(r->builder, -ENOMEM);
		return 0;
	}
	for (uint32_t i = 0; i < source.count; i++)
		indices[i] = renumber(r, fb_i32_at(source, i));
	copy = writer_indices(&r->writer, indices, source.count);
	free(indices);
	return copy;
}

/* Very large models keep their custom options after the FlatBuffer. */
static void copy_large_options(struct rewriter *r, struct fb_table source,
			       struct builder_fields *fields)
{
	uint64_t offset = fb_u64(source, TFLITE_OPERATOR_LARGE_OPTIONS_OFFSET, 0);
	uint64_t size = fb_u64(source, TFLITE_OPERATOR_LARGE_OPTIONS_SIZE, 0);
	const struct fb_reader *file = &r->model->reader;

	if (offset <= 1)
		return;
	if (offset > file->size || size > file->size - offset)
		r->status = failure(
			r->error, -EBADMSG,
			"the file is truncated or damaged: custom options end past its %zu bytes",
			file->size);
	else
		fields_set_ref(fields, TFLITE_OPERATOR_CUSTOM_OPTIONS,
			       builder_bytes(r->builder, file->data + offset, size,
					     TFLITE_BUFFER_ALIGNMENT));
}

static void copy_operator(struct rewriter *r, struct fb_table source, renumber_fn *renumber)
{
	builder_ref inputs = copy_indices(r, source, TFLITE_OPERATOR_INPUTS, renumber);
	builder_ref outputs = copy_indices(r, source, TFLITE_OPERATOR_OUTPUTS, renumber);
	int32_t opcode = use_opcode(r, fb_i32(source, TFLITE_OPERATOR_OPCODE_INDEX, 0));
	struct builder_fields fields = copy_fields(r->builder, source, tflite_operator_layout);

	fields_set_ref(&fields, TFLITE_OPERATOR_INTERMEDIATES,
		       copy_indices(r, source, TFLITE_OPERATOR_INTERMEDIATES, renumber));
	copy_large_options(r, source, &fields);
	writer_add_operator(&r->writer, &fields, (uint32_t)opcode, inputs, outputs);
}

static void write_graph(struct rewriter *r, uint32_t index)
{
	const struct compiled_subgraph *compiled = &r->compiled[r->subgraph];
	const struct partition *partition = &compiled->partitioning.partitions[index];

	for (uint32_t i = 0; i < partition->input_count; i++)
		use_tensor(r, partition->inputs[i]);
	for (uint32_t i = 0; i < partition->output_count; i++)
		use_tensor(r, partition->outputs[i]);
	node_add(&r->writer, r->graph_opcode, compiled->first_graph + index, partition,
		 &compiled->programs[index], r->tensors[r->subgraph].new_index);
}

static void write_compiled_body(struct rewriter *r, struct fb_table source)
{
	struct fb_vector operators = fb_vector(source, TFLITE_SUBGRAPH_OPERATORS, FB_OFFSET_SIZE);
	const struct partitioning *partitioning = &r->compiled[r->subgraph].partitioning;
	const struct ir_graph *ir = &r->compiled[r->subgraph].graph;

	for (uint32_t i = 0; i < ir->node_count && is_working(r); i++) {
		uint32_t node = partitioning->order[i];
		int32_t graph = partitioning->partition_of[node];

		if (graph == IR_NONE)
			copy_operator(r, fb_table_at(operators, ir->nodes[node].position),
				      use_tensor);
		else if (partitioning->partitions[graph].nodes[0] == node)
			write_graph(r, (uint32_t)graph);
	}
}

static void copy_subgraph_body(struct rewriter *r, struct fb_table source)
{
	struct fb_vector tensors = fb_vector(source, TFLITE_SUBGRAPH_TENSORS, FB_OFFSET_SIZE);
	struct fb_vector operators = fb_vector(source, TFLITE_SUBGRAPH_OPERATORS, FB_OFFSET_SIZE);

	for (uint32_t i = 0; i < tensors.count && is_working(r); i++)
		copy_tensor(r, fb_table_at(tensors, i), NULL);
	for (uint32_t i = 0; i < operators.count && is_working(r); i++)
		copy_operator(r, fb_table_at(operators, i), same_tensor);
}

static bool has_partitions(const struct rewriter *r)
{
	return r->subgraph < r->model->subgraph_count &&
	       r->compiled[r->subgraph].partitioning.count;
}

static void write_subgraph(struct rewriter *r, struct fb_table source)
{
	renumber_fn *renumber = has_partitions(r) ? use_tensor : same_tensor;
	struct builder_fields fields = copy_fields(r->builder, source, tflite_subgraph_layout);
	builder_ref inputs;

	if (has_partitions(r) &&
	    start_renumbering(&r->tensors[r->subgraph], source, TFLITE_SUBGRAPH_TENSORS)) {
		builder_fail(r->builder, -ENOMEM);
		return;
	}
	inputs = copy_indices(r, source, TFLITE_SUBGRAPH_INPUTS, renumber);
	if (has_partitions(r))
		write_compiled_body(r, source);
	else
		copy_subgraph_body(r, source);
	writer_end_subgraph(&r->writer, &fields, inputs,
			    copy_indices(r, source, TFLITE_SUBGRAPH_OUTPUTS, renumber));
}

/*
 * Tools that cut a model leave its signature naming tensors that are no longer inputs or outputs.
 * LiteRT runs such a file, so only the entries whose tensors are gone are dropped.
 */
static int32_t signature_tensor(struct rewriter *r, int32_t index)
{
	const struct renumbering *tensors = &r->tensors[r->subgraph];

	return (uint32_t)index < tensors->source.count ? tensors->new_index[index] : IR_NONE;
}

/* A vector of Metadata or of TensorMap. */
static builder_ref copy_named_indices(struct rewriter *r, struct fb_table table, unsigned int id,
				      renumber_fn *renumber)
{
	struct fb_vector source = fb_vector(table, id, FB_OFFSET_SIZE);
	struct builder_list list = { 0 };

	if (!source.data)
		return 0;
	for (uint32_t i = 0; i < source.count && is_working(r); i++) {
		struct fb_table entry = fb_table_at(source, i);
		struct builder_fields fields;
		int32_t index;

		if (renumber == use_buffer &&
		    !strcmp(fb_string(entry, TFLITE_METADATA_NAME), STALE_METADATA))
			continue;
		index = renumber(r, fb_i32(entry, TFLITE_NAMED_INDEX, 0));
		if (index == IR_NONE)
			continue;
		fields = copy_fields(r->builder, entry, tflite_named_index_layout);
		fields_set(&fields, TFLITE_NAMED_INDEX, 4, (uint64_t)index);
		builder_list_add(r->builder, &list, &fields);
	}
	return builder_list_end(r->builder, &list);
}

static builder_ref copy_signatures(struct rewriter *r)
{
	struct fb_vector source =
		fb_vector(r->model->root, TFLITE_MODEL_SIGNATURE_DEFS, FB_OFFSET_SIZE);
	struct builder_list list = { 0 };

	if (!source.data)
		return 0;
	for (uint32_t i = 0; i < source.count && is_working(r); i++) {
		struct fb_table signature = fb_table_at(source, i);
		struct builder_fields fields =
			copy_fields(r->builder, signature, tflite_signature_layout);
		renumber_fn *renumber;

		r->subgraph = fb_u32(signature, TFLITE_SIGNATURE_SUBGRAPH, 0);
		renumber = has_partitions(r) ? signature_tensor : same_tensor;
		for (unsigned int id = TFLITE_SIGNATURE_INPUTS; id <= TFLITE_SIGNATURE_OUTPUTS;
		     id++)
			fields_set_ref(&fields, id, copy_named_indices(r, signature, id, renumber));
		builder_list_add(r->builder, &list, &fields);
	}
	return builder_list_end(r->builder, &list);
}

static size_t output_limit(const struct rewriter *r)
{
	uint64_t limit = (uint64_t)MAX_GROWTH * r->model->reader.size;

	for (uint32_t s = 0; s < r->model->subgraph_count; s++) {
		const struct compiled_subgraph *compiled = &r->compiled[s];

		for (uint32_t i = 0; i < compiled->partitioning.count; i++)
			limit += compiled->programs[i].microcode_bytes +
				 compiled->programs[i].weights_bytes + BYTES_FOR_EACH_NODE;
		for (uint32_t i = 0; i < compiled->graph.tensor_count; i++)
			if (compiled->graph.tensors[i].is_revised &&
			    compiled->graph.tensors[i].data)
				limit += ir_tensor_bytes(&compiled->graph.tensors[i]);
	}
	return MIN(limit, BUILDER_MAX_BYTES);
}

static int write_model(struct rewriter *r, void **data, size_t *size)
{
	struct fb_table root = r->model->root;
	struct fb_vector subgraphs = fb_vector(root, TFLITE_MODEL_SUBGRAPHS, FB_OFFSET_SIZE);
	struct builder_fields fields;
	int ret;

	writer_start(&r->writer, output_limit(r));
	fields = copy_fields(r->builder, root, tflite_model_layout);
	r->graph_opcode = node_add_opcode(&r->writer);
	for (r->subgraph = 0; r->subgraph < subgraphs.count && is_working(r); r->subgraph++)
		write_subgraph(r, fb_table_at(subgraphs, r->subgraph));
	fields_set_ref(&fields, TFLITE_MODEL_SIGNATURE_DEFS, copy_signatures(r));
	fields_set_ref(&fields, TFLITE_MODEL_METADATA,
		       copy_named_indices(r, root, TFLITE_MODEL_METADATA, use_buffer));
	fields_set_ref(&fields, TFLITE_MODEL_METADATA_BUFFER,
		       copy_indices(r, root, TFLITE_MODEL_METADATA_BUFFER, use_buffer));
	fields_set_ref(&fields, TFLITE_MODEL_DESCRIPTION,
		       node_describe_model(r->builder, r->model->description));

	/* A fault of the source explains whatever the builder met afterwards. */
	if (!r->status)
		r->status = fb_check(&r->model->reader, r->error);
	ret = writer_finish(&r->writer, &fields, data, size, r->status ? NULL : r->error);
	if (!ret && r->status) {
		free(*data);
		*data = NULL;
	}
	return r->status ? r->status : ret;
}

int tflite_rewrite(const struct tflite_model *model, const struct compiled_subgraph *compiled,
		   void **data, size_t *size, struct neutron_error *error)
{
	struct rewriter r = {
		.model = model,
		.compiled = compiled,
		.builder = &r.writer.builder,
		.tensors = calloc(model->subgraph_count, sizeof(*r.tensors)),
		.error = error,
	};
	int ret;

	if (!r.tensors || start_renumbering(&r.buffers, model->root, TFLITE_MODEL_BUFFERS) ||
	    start_renumbering(&r.opcodes, model->root, TFLITE_MODEL_OPERATOR_CODES))
		ret = out_of_memory(error);
	else
		ret = write_model(&r, data, size);
	free(r.buffers.new_index);
	free(r.opcodes.new_index);
	for (uint32_t i = 0; r.tensors && i < model->subgraph_count; i++)
		free(r.tensors[i].new_index);
	free(r.tensors);
	return ret;
}
