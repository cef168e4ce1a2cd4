// SPDX-License-Identifier: MIT
#include "crafted.h"

#include <stdlib.h>

#include "base/util.h"
#include "compiler/builder.h"

#define CODE_BYTES 24

size_t craft_microcode(struct crafted_microcode spec, uint32_t *words)
{
	static const unsigned int scratch_word[] = { 8, 9, 9 }, count_word[] = { 9, 11, 13 };
	uint32_t header = spec.layout == NEUTRON_MICROCODE_V1 ? 80 : 64;
	uint32_t table = align_up(header + CODE_BYTES, 16), count = spec.inputs + spec.outputs;

	memset(words, 0, table);
	words[0] = 0x64434d6e;
	words[1] = spec.build_hash;
	words[2] = CODE_BYTES;
	words[5] = 4 * count;
	words[6] = table + 4 * count;
	words[7] = CRAFTED_WEIGHTS_BYTES;
	words[scratch_word[spec.layout]] = CRAFTED_SCRATCH_BYTES;
	words[count_word[spec.layout]] = spec.inputs;
	words[count_word[spec.layout] + 1] = spec.outputs;
	for (uint32_t i = 0; i < count; i++)
		words[table / 4 + i] = CRAFTED_TENSOR_BYTES(i);
	return words[6];
}

struct sample craft_payload(const void *header, size_t header_size, struct crafted_microcode spec)
{
	uint32_t words[1024];
	size_t size = craft_microcode(spec, words), start = align_up(header_size, 16);
	struct sample payload = { .size = start + align_up(size, 16) +
					  align_up(CRAFTED_WEIGHTS_BYTES, 16) + 16 };

	payload.data = calloc(1, payload.size);
	assert_non_null(payload.data);
	memcpy(payload.data, header, header_size);
	memcpy(payload.data + start, words, size);
	return payload;
}

/* A table from pairs of a field id and a reference, or a 32-bit scalar for SCALAR(id). */
#define SCALAR(id) (0x100 | (id))
#define TABLE(builder, ...)                                  \
	table_of(builder, (const uint32_t[]){ __VA_ARGS__ }, \
		 sizeof((const uint32_t[]){ __VA_ARGS__ }) / 4)

static builder_ref table_of(struct builder *builder, const uint32_t *pairs, size_t count)
{
	struct builder_fields fields = { 0 };

	for (size_t i = 0; i + 1 < count; i += 2) {
		if (pairs[i] & SCALAR(0))
			fields_set(&fields, pairs[i] & 0xff, 4, pairs[i + 1]);
		else
			fields_set_ref(&fields, pairs[i], pairs[i + 1]);
	}
	return builder_table(builder, &fields);
}

static builder_ref repeated(struct builder *builder, uint32_t value, uint32_t count, bool is_ref)
{
	uint32_t *values = calloc(count = MAX(count, 1), sizeof(*values));
	builder_ref vector;

	assert_non_null(values);
	for (uint32_t i = 0; i < count; i++)
		values[i] = value;
	vector = is_ref ? builder_refs(builder, values, count) :
			  builder_vector(builder, values, count, 4);
	free(values);
	return vector;
}

static struct sample finish(struct builder *builder, builder_ref root, const char *identifier,
			    const void *header, size_t header_size)
{
	struct neutron_error error;
	size_t size = 0;
	void *data = NULL;

	assert_ok(builder_finish(builder, root, identifier, header, header_size, &data, &size,
				 &error),
		  &error);
	return (struct sample){ data, size };
}

struct sample craft_tflite(struct crafted_tflite spec)
{
	struct builder storage = { 0 }, *b = &storage;
	builder_ref tensor = TABLE(b, 0, repeated(b, spec.dimension ?: 1, spec.rank, false),
				   SCALAR(1), 9, 3, builder_text(b, spec.tensor_name ?: ""));
	builder_ref op = TABLE(b, 1, repeated(b, spec.operand, spec.operands, false));
	builder_ref code = TABLE(b, 1, builder_text(b, spec.custom_code ?: "mine"), SCALAR(3), 32);
	builder_ref subgraph = TABLE(b, 0, repeated(b, tensor, spec.tensors, true), 3,
				     repeated(b, op, spec.operators, true));
	builder_ref root = TABLE(b, SCALAR(0), spec.version ?: 3, 1, repeated(b, code, 1, true), 2,
				 repeated(b, subgraph, spec.subgraphs, true));

	return finish(b, root, "TFL3", NULL, 0);
}

static builder_ref craft_values(struct builder *b, const struct crafted_pte *spec)
{
	builder_ref values[8];

	for (int32_t i = 0; i < (int)ARRAY_SIZE(values); i++) {
		builder_ref sizes = builder_vector(b, (int32_t[]){ 1, 3, 2, 2 * (i + 1) }, 4, 4);

		values[i] = TABLE(b, SCALAR(0), 5, 1, TABLE(b, SCALAR(0), 1, 2, sizes));
	}
	return spec->values ? repeated(b, values[0], spec->values, true) :
			      builder_refs(b, values, ARRAY_SIZE(values));
}

static builder_ref craft_delegate(struct builder *b, const char *id, const struct crafted_pte *spec)
{
	const char *target = spec->target ?: "";
	builder_ref entry = TABLE(b, 0, builder_text(b, "target"), 1,
				  builder_vector(b, target, strlen(target), 1));

	return TABLE(b, 0, builder_text(b, id), 1, TABLE(b, SCALAR(0), spec->in_segment), 2,
		     spec->target ? repeated(b, entry, 1, true) : 0);
}

static builder_ref craft_method(struct builder *b, const struct crafted_pte *spec)
{
	builder_ref delegates[] = { craft_delegate(b, "Other", spec),
				    craft_delegate(b, "NeutronBackend", spec) };
	builder_ref args = builder_vector(b, spec->args, spec->arg_count, 4);
	builder_ref other = TABLE(b, SCALAR(0), 2, 1, TABLE(b, SCALAR(0), 0, 1, args));
	builder_ref ours = TABLE(b, SCALAR(0), 2, 1, TABLE(b, SCALAR(0), 1, 1, args));
	builder_ref chains[] = {
		TABLE(b, 2, repeated(b, other, 1, true)),
		TABLE(b, 2, repeated(b, ours, spec->calls, true)),
	};

	return TABLE(b, 0, builder_text(b, spec->method_name ?: "forward"), 2,
		     craft_values(b, spec), 5, builder_refs(b, chains, 2), 7,
		     builder_refs(b, delegates, 2));
}

/* Four bytes of the segment come before the payload, so that its offset counts. */
static struct sample append_segment(struct sample file, struct sample payload)
{
	uint64_t sizes[] = { file.size, align_up(file.size, 128) };
	struct sample whole = { .size = sizes[1] + 4 + payload.size };

	whole.data = calloc(1, whole.size);
	assert_non_null(whole.data);
	memcpy(whole.data, file.data, file.size);
	memcpy(whole.data + 16, sizes, sizeof(sizes));
	memcpy(whole.data + sizes[1] + 4, payload.data, payload.size);
	free(file.data);
	return whole;
}

struct sample craft_pte(struct crafted_pte spec)
{
	static const uint8_t extended_header[24] = { 'e', 'h', '0', '0', 24 };
	struct builder storage = { 0 }, *b = &storage;
	builder_ref methods = repeated(b, craft_method(b, &spec), spec.methods, true), data;
	struct builder_fields segment = { 0 };

	if (!spec.in_segment) {
		data = TABLE(b, 0, builder_bytes(b, spec.payload.data, spec.payload.size, 16));
		return finish(b, TABLE(b, 1, methods, 3, repeated(b, data, 1, true)), "ET12", NULL,
			      0);
	}
	fields_set(&segment, 0, 8, 4);
	fields_set(&segment, 1, 8, spec.payload.size);
	data = TABLE(b, 1, methods, 4, repeated(b, builder_table(b, &segment), 1, true));
	return append_segment(finish(b, data, "ET12", extended_header, sizeof(extended_header)),
			      spec.payload);
}

void assert_file_refused(struct sample file, int code, const char *cause)
{
	struct neutron_model *model = NULL;
	struct neutron_error error;

	assert_refused(neutron_model_from_memory(file.data, file.size, NULL, &model, &error), code,
		       &error, cause);
	assert_null(model);
	free(file.data);
}
