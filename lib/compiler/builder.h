/* SPDX-License-Identifier: MIT */
/*
 * Writing FlatBuffers. The file grows from its end towards its start, so build children before
 * their parents. The first error sticks and is reported by builder_finish(); until then calls do
 * nothing and return 0.
 */
#ifndef COMPILER_BUILDER_H
#define COMPILER_BUILDER_H

#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>

#define BUILDER_MAX_FIELDS 32
#define BUILDER_MAX_BYTES ((size_t)INT32_MAX)

/* Something already written. 0 is nothing: a field set to it is left out. */
typedef uint32_t builder_ref;

/* Zero-initialise it. */
struct builder {
	size_t limit; /* of the file's size; 0 means BUILDER_MAX_BYTES */
	uint8_t *memory;
	size_t capacity, size, alignment;
	builder_ref vtables[61]; /* recent ones, for sharing */
	int status;
};

/* A table's fields by id, gathered for builder_table(). Zero-initialise it. */
struct builder_fields {
	uint64_t values[BUILDER_MAX_FIELDS];
	uint8_t sizes[BUILDER_MAX_FIELDS]; /* 0 for a field that is left out */
	uint32_t is_ref; /* a bit for each field */
};

/* @size is 1, 2, 4 or 8. The field is written even if it has the default value. */
void fields_set(struct builder_fields *fields, unsigned int id, size_t size, uint64_t value);
void fields_set_ref(struct builder_fields *fields, unsigned int id, builder_ref ref);

builder_ref builder_table(struct builder *builder, const struct builder_fields *fields);
builder_ref builder_string(struct builder *builder, const char *text, size_t length);
builder_ref builder_text(struct builder *builder, const char *terminated);
/* A vector of scalars. */
builder_ref builder_vector(struct builder *builder, const void *elements, size_t count,
			   size_t element_size);
/* A vector of bytes that starts at a multiple of @alignment in the file. */
builder_ref builder_bytes(struct builder *builder, const void *data, size_t size, size_t alignment);
/* A vector of tables or strings. */
builder_ref builder_refs(struct builder *builder, const builder_ref *refs, size_t count);

/* A vector of tables, gathered one by one. Zero-initialise it, and always end it. */
struct builder_list {
	builder_ref *tables;
	uint32_t count;
};

/* Write a table and return its index in the list. */
uint32_t builder_list_add(struct builder *builder, struct builder_list *list,
			  const struct builder_fields *fields);
builder_ref builder_list_end(struct builder *builder, struct builder_list *list);

/* Record -ENOMEM, or -ENOTSUP for a source whose schema is too new, unless an error came before. */
void builder_fail(struct builder *builder, int status);

/*
 * Hand over the file, to be freed by the caller, and release the builder. @header (optional)
 * follows the four-character @identifier at offset 8, as a .pte's extended header does.
 */
int builder_finish(struct builder *builder, builder_ref root, const char *identifier,
		   const void *header, size_t header_size, void **data, size_t *size,
		   struct neutron_error *error);
/* For giving up early; harmless after builder_finish(). */
void builder_free(struct builder *builder);

#endif
