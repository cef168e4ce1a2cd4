// SPDX-License-Identifier: MIT
#include "compiler/builder.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/util.h"

#define OFFSET_BYTES sizeof(uint32_t)
#define IDENTIFIER_BYTES 4

/* A reference is the distance from the file's end, which stays put as the file grows. */
static uint8_t *address_of(const struct builder *builder, size_t ref)
{
	return builder->memory + builder->capacity - ref;
}

static size_t limit_of(const struct builder *builder)
{
	return builder->limit ? MIN(builder->limit, BUILDER_MAX_BYTES) : BUILDER_MAX_BYTES;
}

static int grow(struct builder *builder, size_t needed)
{
	size_t capacity = needed + needed / 2 + 1024;
	uint8_t *memory = malloc(capacity);

	if (!memory)
		return -ENOMEM;
	if (builder->size)
		memcpy(memory + capacity - builder->size, address_of(builder, builder->size),
		       builder->size);
	free(builder->memory);
	builder->memory = memory;
	builder->capacity = capacity;
	return 0;
}

/* Prepend zeroed room for @head and then @body bytes, with the body aligned. NULL on failure. */
static uint8_t *prepend(struct builder *builder, size_t head, uint64_t body, size_t alignment)
{
	uint64_t size = align_up(builder->size + body, alignment) + head;

	if (!builder->status && (body > BUILDER_MAX_BYTES || size > limit_of(builder)))
		builder->status = -E2BIG;
	if (!builder->status && size > builder->capacity)
		builder->status = grow(builder, size);
	if (builder->status)
		return NULL;
	memset(address_of(builder, size), 0, size - builder->size);
	builder->size = size;
	builder->alignment = MAX(builder->alignment, alignment);
	return address_of(builder, size);
}

static void store_ref(const struct builder *builder, uint8_t *place, builder_ref ref)
{
	store_u32(place, (uint32_t)(address_of(builder, ref) - place));
}

void fields_set(struct builder_fields *fields, unsigned int id, size_t size, uint64_t value)
{
	fields->values[id] = value;
	fields->sizes[id] = (uint8_t)size;
	fields->is_ref &= ~(1u << id);
}

void fields_set_ref(struct builder_fields *fields, unsigned int id, builder_ref ref)
{
	fields_set(fields, id, ref ? OFFSET_BYTES : 0, ref);
	fields->is_ref |= 1u << id;
}

struct vtable {
	uint16_t size, table_size;
	uint16_t offsets[BUILDER_MAX_FIELDS];
};

/* Widest fields first, so that none needs padding. Returns the alignment of the first. */
static size_t lay_out(const struct builder_fields *fields, struct vtable *vtable)
{
	size_t alignment = OFFSET_BYTES, count = 0;

	*vtable = (struct vtable){ .table_size = OFFSET_BYTES };
	for (size_t size = sizeof(uint64_t); size; size /= 2) {
		for (size_t id = 0; id < BUILDER_MAX_FIELDS; id++) {
			if (fields->sizes[id] != size)
				continue;
			vtable->offsets[id] = vtable->table_size;
			vtable->table_size += size;
			alignment = MAX(alignment, size);
			count = MAX(count, id + 1);
		}
	}
	vtable->size = (uint16_t)(offsetof(struct vtable, offsets) + count * sizeof(uint16_t));
	return alignment;
}

static builder_ref share_vtable(struct builder *builder, const struct vtable *vtable)
{
	uint32_t hash = vtable->table_size;
	builder_ref *recent;
	uint8_t *place;

	for (size_t id = 0; id < BUILDER_MAX_FIELDS; id++)
		hash = hash * 31 + vtable->offsets[id];
	recent = &builder->vtables[hash % ARRAY_SIZE(builder->vtables)];
	if (*recent >= vtable->size && !memcmp(address_of(builder, *recent), vtable, vtable->size))
		return *recent;
	place = prepend(builder, 0, vtable->size, sizeof(uint16_t));
	if (!place)
		return 0;
	memcpy(place, vtable, vtable->size);
	*recent = (builder_ref)builder->size;
	return *recent;
}

builder_ref builder_table(struct builder *builder, const struct builder_fields *fields)
{
	struct vtable vtable;
	size_t alignment = lay_out(fields, &vtable);
	builder_ref shared = share_vtable(builder, &vtable);
	uint8_t *table =
		prepend(builder, OFFSET_BYTES, vtable.table_size - OFFSET_BYTES, alignment);

	if (!table)
		return 0;
	store_u32(table, shared - (uint32_t)builder->size);
	for (size_t id = 0; id < BUILDER_MAX_FIELDS; id++) {
		if (fields->sizes[id] && fields->is_ref & 1u << id)
			store_ref(builder, table + vtable.offsets[id],
				  (builder_ref)fields->values[id]);
		else
			memcpy(table + vtable.offsets[id], &fields->values[id], fields->sizes[id]);
	}
	return (builder_ref)builder->size;
}

/* Returns the place of the elements, which are followed by @spare zeros. */
static uint8_t *prepend_vector(struct builder *builder, size_t count, size_t element_size,
			       size_t spare, size_t alignment)
{
	uint64_t bytes = (uint64_t)MIN(count, UINT32_MAX) * element_size + spare;
	uint8_t *vector = prepend(builder, OFFSET_BYTES, bytes, MAX(alignment, OFFSET_BYTES));

	if (!vector)
		return NULL;
	store_u32(vector, (uint32_t)count);
	return vector + OFFSET_BYTES;
}

static builder_ref fill_vector(struct builder *builder, uint8_t *place, const void *data,
			       size_t size)
{
	if (!place)
		return 0;
	if (size)
		memcpy(place, data, size);
	return (builder_ref)builder->size;
}

builder_ref builder_string(struct builder *builder, const char *text, size_t length)
{
	return fill_vector(builder, prepend_vector(builder, length, 1, 1, 1), text, length);
}

builder_ref builder_text(struct builder *builder, const char *terminated)
{
	return builder_string(builder, terminated, strlen(terminated));
}

builder_ref builder_vector(struct builder *builder, const void *elements, size_t count,
			   size_t element_size)
{
	return fill_vector(builder, prepend_vector(builder, count, element_size, 0, element_size),
			   elements, count * element_size);
}

builder_ref builder_bytes(struct builder *builder, const void *data, size_t size, size_t alignment)
{
	return fill_vector(builder, prepend_vector(builder, size, 1, 0, alignment), data, size);
}

builder_ref builder_refs(struct builder *builder, const builder_ref *refs, size_t count)
{
	uint8_t *place = prepend_vector(builder, count, OFFSET_BYTES, 0, OFFSET_BYTES);

	if (!place)
		return 0;
	for (size_t i = 0; i < count; i++)
		store_ref(builder, place + i * OFFSET_BYTES, refs[i]);
	return (builder_ref)builder->size;
}

uint32_t builder_list_add(struct builder *builder, struct builder_list *list,
			  const struct builder_fields *fields)
{
	builder_ref *tables = array_make_room(list->tables, list->count, sizeof(*tables));

	if (!tables) {
		builder_fail(builder, -ENOMEM);
		return 0;
	}
	list->tables = tables;
	tables[list->count] = builder_table(builder, fields);
	return list->count++;
}

builder_ref builder_list_end(struct builder *builder, struct builder_list *list)
{
	builder_ref vector = builder_refs(builder, list->tables, list->count);

	free(list->tables);
	*list = (struct builder_list){ 0 };
	return vector;
}

void builder_fail(struct builder *builder, int status)
{
	if (!builder->status)
		builder->status = status;
}

int builder_finish(struct builder *builder, builder_ref root, const char *identifier,
		   const void *header, size_t header_size, void **data, size_t *size,
		   struct neutron_error *error)
{
	uint8_t *start = prepend(builder, 0, OFFSET_BYTES + IDENTIFIER_BYTES + header_size,
				 MAX(builder->alignment, OFFSET_BYTES));
	int ret = 0;

	if (start) {
		store_ref(builder, start, root);
		memcpy(start + OFFSET_BYTES, identifier, IDENTIFIER_BYTES);
		if (header_size)
			memcpy(start + OFFSET_BYTES + IDENTIFIER_BYTES, header, header_size);
		*data = memmove(builder->memory, start, builder->size);
		*size = builder->size;
		builder->memory = NULL;
	} else if (builder->status == -E2BIG) {
		ret = failure(error, -E2BIG, "the output would be over its limit of %zu bytes",
			      limit_of(builder));
	} else if (builder->status == -ENOTSUP) {
		ret = failure(
			error, -ENOTSUP,
			"the model has fields from a newer schema, which cannot be carried over; export it with an older release");
	} else {
		ret = out_of_memory(error);
	}
	builder_free(builder);
	return ret;
}

void builder_free(struct builder *builder)
{
	free(builder->memory);
	*builder = (struct builder){ 0 };
}
