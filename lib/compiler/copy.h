/* SPDX-License-Identifier: MIT */
/* Copying tables from an untrusted FlatBuffer into one that is being built. */
#ifndef COMPILER_COPY_H
#define COMPILER_COPY_H

#include "compiler/builder.h"
#include "format/flatbuffer.h"

/*
 * A FlatBuffer does not say which of its fields are offsets, so a layout does, with a character for
 * each field id:
 *
 *   .        a scalar of any width
 *   1 2 4 8  a vector of scalars of that width
 *   s        a string
 *   t T      a table; a vector of tables
 *   u        a union's table, whose type is the field before it
 *   -        not copied
 *
 * Fields past the end are from a newer schema. They are copied if they cannot be offsets; otherwise
 * the builder fails with -ENOTSUP.
 */
struct table_layout {
	const char *fields;
	/* For t, T and u. Layouts must not nest in a circle. */
	struct table_layout (*child)(unsigned int id, uint8_t union_type);
};

/* These give 0 for what is absent. Call fb_check() on the source's reader afterwards. */
builder_ref copy_table(struct builder *builder, struct fb_table source, struct table_layout layout);
builder_ref copy_tables(struct builder *builder, struct fb_vector source,
			struct table_layout layout);

/* Copy a table's fields and children, for the caller to amend and pass to builder_table(). */
struct builder_fields copy_fields(struct builder *builder, struct fb_table source,
				  struct table_layout layout);

#endif
