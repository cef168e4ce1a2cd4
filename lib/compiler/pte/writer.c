// SPDX-License-Identifier: MIT
/* The program's own tables, and the segments that follow its FlatBuffer. */
#include "compiler/pte/writer.h"

#include <stdlib.h>

#include "base/util.h"
#include "compiler/pte/schema.h"
#include "ir/pte/values.h"
#include "format/limits.h"

#define CONSTANT_ALIGNMENT 64
#define SEGMENT_ALIGNMENT 128
#define MIN_PAGE 4096
#define MAX_PAGE 16384
#define MAX_FILE_BYTES ((uint64_t)INT32_MAX)
/* Tables that the source shares are written out each time, which a crafted file could exploit. */
#define MAX_GROWTH 16
#define GROWTH_ALLOWANCE ((size_t)1 << 20)

struct extended_header {
	char magic[4];
	uint32_t length;
	uint64_t program_size, segment_base, segment_bytes;
};

struct output {
	struct writer writer;
	uint64_t *constant_offsets, *segment_offsets;
	uint32_t constant_segment;
	uint64_t alignment, segment_bytes;
};

void writer_keep_constant(struct writer *writer, const struct flow_tensor *tensor)
{
	uint32_t buffer = tensor->stored.data_buffer_index;

	if (values_is_constant(&tensor->stored))
		writer->constant_bytes[buffer] = MAX(writer->constant_bytes[buffer], tensor->bytes);
}

/* An exporter that put the segments on pages did so to have them mapped. */
static uint64_t find_alignment(const struct pte_program *program, struct fb_vector segments)
{
	uint64_t bits = program->segment_base | MAX_PAGE;

	for (uint32_t i = 0; i < segments.count; i++)
		bits |= fb_u64(fb_table_at(segments, i), PTE_SEGMENT_OFFSET, 0);
	bits &= -bits;
	return program->segment_base && bits >= MIN_PAGE ? bits : SEGMENT_ALIGNMENT;
}

static int adopt_data(struct output *output, size_t payloads, struct neutron_error *error)
{
	struct writer *writer = &output->writer;
	struct fb_table root = writer->program->root;
	struct fb_table constants = fb_table(root, PTE_PROGRAM_CONSTANT_SEGMENT);
	struct fb_vector segments = fb_vector(root, PTE_PROGRAM_SEGMENTS, FB_OFFSET_SIZE);
	uint32_t offsets = fb_vector(constants, PTE_SUBSEGMENT_OFFSETS, sizeof(uint64_t)).count;
	int ret = 0;

	/* Index 0 stands for no data, and has an entry all the same. */
	writer->constant_count = MAX(
		MAX(offsets, fb_vector(root, PTE_PROGRAM_CONSTANT_BUFFER, FB_OFFSET_SIZE).count),
		1);
	writer->constant_bytes = calloc(writer->constant_count, sizeof(uint64_t));
	output->constant_offsets = calloc(writer->constant_count, sizeof(uint64_t));
	writer->segments = calloc(segments.count + payloads + 1, sizeof(*writer->segments));
	output->segment_offsets = calloc(segments.count + payloads + 1, sizeof(uint64_t));
	if (!writer->constant_bytes || !output->constant_offsets || !writer->segments ||
	    !output->segment_offsets)
		return out_of_memory(error);

	for (uint32_t i = 0; !ret && i < segments.count; i++)
		ret = pte_segment(writer->program, i, &writer->segments[i], error);
	writer->segment_count = segments.count;
	output->constant_segment = fb_u32(constants, PTE_SUBSEGMENT_INDEX, 0);
	if (!offsets || output->constant_segment >= segments.count)
		output->constant_segment = writer->segment_count++;
	output->alignment = find_alignment(writer->program, segments);
	return ret;
}

static int copy_method(struct writer *writer, const struct dataflow *flow,
		       struct builder_fields *plan, struct neutron_error *error)
{
	for (uint32_t i = 0; i < flow->graph->tensor_count; i++) {
		const struct flow_tensor *tensor = &flow->tensors[i];

		if (values_is_constant(&tensor->stored) && !tensor->bytes &&
		    ir_tensor_elements(&flow->graph->tensors[i]))
			return failure(error, -ENOTSUP,
				       "method \"%s\" has a constant of an unknown type",
				       flow->method->name);
		writer_keep_constant(writer, tensor);
	}
	*plan = copy_fields(&writer->builder, flow->method->table,
			    schema_program_child(PTE_PROGRAM_EXECUTION_PLAN, 0));
	return 0;
}

static int write_methods(struct writer *writer, const struct compiled_method *methods,
			 builder_ref *plans, struct neutron_error *error)
{
	struct builder_list list = { 0 };
	int ret = 0;

	for (uint32_t i = 0; !ret && i < writer->program->method_count; i++) {
		struct builder_fields plan = { 0 };

		if (methods[i].schedule.call_count)
			ret = writer_rewrite_method(writer, &methods[i].schedule, &plan, error);
		else
			ret = copy_method(writer, &methods[i].flow, &plan, error);
		builder_list_add(&writer->builder, &list, &plan);
	}
	*plans = builder_list_end(&writer->builder, &list);
	return ret;
}

static builder_ref write_constant_offsets(struct output *output)
{
	struct writer *writer = &output->writer;
	struct builder_fields fields = { 0 };
	uint64_t end = 0;

	for (uint32_t i = 0; i < writer->constant_count; i++) {
		if (!writer->constant_bytes[i])
			continue;
		output->constant_offsets[i] = align_up(end, CONSTANT_ALIGNMENT);
		end = output->constant_offsets[i] + writer->constant_bytes[i];
	}
	writer->segments[output->constant_segment] =
		(struct neutron_blob){ NULL, MIN(end, MAX_FILE_BYTES) };
	fields_set(&fields, PTE_SUBSEGMENT_INDEX, sizeof(uint32_t), output->constant_segment);
	fields_set_ref(&fields, PTE_SUBSEGMENT_OFFSETS,
		       builder_vector(&writer->builder, output->constant_offsets,
				      writer->constant_count, sizeof(uint64_t)));
	return builder_table(&writer->builder, &fields);
}

static builder_ref write_segment_table(struct output *output)
{
	struct writer *writer = &output->writer;
	struct builder_list list = { 0 };

	for (uint32_t i = 0; i < writer->segment_count; i++) {
		struct builder_fields fields = { 0 };

		output->segment_offsets[i] = align_up(output->segment_bytes, output->alignment);
		output->segment_bytes = output->segment_offsets[i] + writer->segments[i].size;
		fields_set(&fields, PTE_SEGMENT_OFFSET, sizeof(uint64_t),
			   output->segment_offsets[i]);
		fields_set(&fields, PTE_SEGMENT_SIZE, sizeof(uint64_t), writer->segments[i].size);
		builder_list_add(&writer->builder, &list, &fields);
	}
	return builder_list_end(&writer->builder, &list);
}

static int write_flatbuffer(struct output *output, const struct compiled_method *methods,
			    void **data, size_t *size, struct neutron_error *error)
{
	static const struct extended_header blank;
	struct writer *writer = &output->writer;
	struct builder *builder = &writer->builder;
	struct builder_fields root =
		copy_fields(builder, writer->program->root,
			    (struct table_layout){ ".--T--TT", schema_program_child });
	builder_ref plans;
	int ret = write_methods(writer, methods, &plans, error);

	ret = ret ?: fb_check(&writer->program->reader, error);
	if (ret)
		return ret;
	fields_set_ref(&root, PTE_PROGRAM_EXECUTION_PLAN, plans);
	/* Readers expect the old form of constants to be present, and empty. */
	fields_set_ref(&root, PTE_PROGRAM_CONSTANT_BUFFER, builder_refs(builder, &plans, 0));
	fields_set_ref(&root, PTE_PROGRAM_CONSTANT_SEGMENT, write_constant_offsets(output));
	fields_set_ref(&root, PTE_PROGRAM_SEGMENTS, write_segment_table(output));
	return builder_finish(builder, builder_table(builder, &root), PTE_IDENTIFIER, &blank,
			      sizeof(blank), data, size, error);
}

static void copy_segments(const struct output *output, uint8_t *base)
{
	const struct writer *writer = &output->writer;
	uint8_t *constants = base + output->segment_offsets[output->constant_segment];

	for (uint32_t i = 0; i < writer->segment_count; i++)
		if (writer->segments[i].data)
			memcpy(base + output->segment_offsets[i], writer->segments[i].data,
			       writer->segments[i].size);
	for (uint32_t i = 0; i < writer->constant_count; i++) {
		const uint8_t *data;

		if (writer->constant_bytes[i] &&
		    !values_constant_data(writer->program, i, writer->constant_bytes[i], &data,
					  NULL))
			memcpy(constants + output->constant_offsets[i], data,
			       writer->constant_bytes[i]);
	}
}

static int append_segments(const struct output *output, uint64_t limit, void **data, size_t *size,
			   struct neutron_error *error)
{
	struct extended_header header = {
		.length = sizeof(header),
		.program_size = *size,
		.segment_base = align_up(*size, output->alignment),
		.segment_bytes = output->segment_bytes,
	};
	uint64_t total = header.segment_base + header.segment_bytes;
	uint8_t *file;

	if (total > limit)
		return failure(error, -E2BIG, "the output would be over its limit of %llu bytes",
			       (unsigned long long)limit);
	file = realloc(*data, total);
	if (!file)
		return out_of_memory(error);
	memset(file + *size, 0, total - *size);
	memcpy(header.magic, PTE_EXTENDED_HEADER_MAGIC, sizeof(header.magic));
	memcpy(file + FB_OFFSET_SIZE + strlen(PTE_IDENTIFIER), &header, sizeof(header));
	copy_segments(output, file + header.segment_base);
	*data = file;
	*size = total;
	return 0;
}

int writer_write(const struct pte_program *program, const struct compiled_method *methods,
		 const struct compile_options *options, void **data, size_t *size,
		 struct neutron_error *error)
{
	struct output output = { .writer = { .program = program, .options = options } };
	uint64_t limit = (uint64_t)program->file.size * MAX_GROWTH + GROWTH_ALLOWANCE;
	size_t payloads = 0;
	int ret;

	for (uint32_t i = 0; i < program->method_count; i++)
		for (uint32_t j = 0; j < methods[i].schedule.call_count; j++, payloads++)
			limit += methods[i].schedule.calls[j].payload.size + MAX_PAGE;
	limit = MIN(limit, MAX_FILE_BYTES);
	output.writer.builder.limit = limit;

	ret = adopt_data(&output, payloads, error);
	ret = ret ?: write_flatbuffer(&output, methods, data, size, error);
	ret = ret ?: append_segments(&output, limit, data, size, error);

	builder_free(&output.writer.builder);
	free(output.writer.constant_bytes);
	free(output.writer.segments);
	free(output.constant_offsets);
	free(output.segment_offsets);
	return ret;
}
