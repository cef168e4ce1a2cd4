// SPDX-License-Identifier: MIT
#include "compiler/copy.h"

#include <errno.h>
#include <stdlib.h>

#include "base/util.h"

/* Enough for any scalar, and for the quantisation details and blobs that vectors of bytes hold. */
#define BYTES_ALIGNMENT 16

_Static_assert(BUILDER_MAX_FIELDS <= FB_MAX_FIELDS, "each copied field must bound its neighbours");

static bool may_be_offset(const struct fb_reader *reader, const uint8_t *field, size_t width)
{
	size_t position = (size_t)(field - reader->data);
	uint32_t offset = width >= FB_OFFSET_SIZE ? load_u32(field) : 0;

	return offset && (position + offset) % FB_OFFSET_SIZE == 0 &&
	       offset < reader->size - position;
}

static void copy_scalar(struct builder *builder, struct builder_fields *fields,
			struct fb_table source, unsigned int id, bool is_known)
{
	const uint8_t *field = fb_field(source, id, 1);
	/* This may include padding, which is harmless to copy. */
	size_t width = fb_scalar_room(source, id);
	uint64_t value = 0;

	if (!is_known && may_be_offset(source.reader, field, width))
		builder_fail(builder, -ENOTSUP);
	memcpy(&value, field, width);
	fields_set(fields, id, width, value);
}

static builder_ref copy_vector(struct builder *builder, struct fb_vector vector)
{
	if (vector.element_size == 1)
		return builder_bytes(builder, vector.data, vector.count, BYTES_ALIGNMENT);
	return builder_vector(builder, vector.data, vector.count, vector.element_size);
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the layouts, which the file cannot change */
static builder_ref copy_child(struct builder *builder, struct fb_table source, unsigned int id,
			      struct table_layout layout)
{
	struct neutron_blob text;

	switch (layout.fields[id]) {
	case 's':
		text = fb_bytes(source, id);
		return builder_string(builder, (const char *)text.data, text.size);
	case 't':
		return copy_table(builder, fb_table(source, id), layout.child(id, 0));
	case 'T':
		return copy_tables(builder, fb_vector(source, id, FB_OFFSET_SIZE),
				   layout.child(id, 0));
	case 'u':
		return copy_table(builder, fb_table(source, id),
				  layout.child(id, fb_u8(source, id - 1, 0)));
	case '-':
		return 0;
	default:
		return copy_vector(builder, fb_vector(source, id, layout.fields[id] - '0'));
	}
}

struct builder_fields copy_fields(struct builder *builder, struct fb_table source,
				  struct table_layout layout)
{
	struct builder_fields fields = { 0 };
	size_t known = strlen(layout.fields);

	if (source.field_count > BUILDER_MAX_FIELDS)
		builder_fail(builder, -ENOTSUP);
	for (unsigned int id = 0; id < source.field_count && !builder->status; id++) {
		if (!fb_field(source, id, 1))
			continue;
		if (id >= known || layout.fields[id] == '.')
			copy_scalar(builder, &fields, source, id, id < known);
		else
			fields_set_ref(&fields, id, copy_child(builder, source, id, layout));
	}
	return fields;
}

builder_ref copy_table(struct builder *builder, struct fb_table source, struct table_layout layout)
{
	struct builder_fields fields;

	if (!source.position)
		return 0;
	fields = copy_fields(builder, source, layout);
	return builder_table(builder, &fields);
}

builder_ref copy_tables(struct builder *builder, struct fb_vector source,
			struct table_layout layout)
{
	struct builder_list list = { 0 };

	if (!source.data)
		return 0;
	for (uint32_t i = 0; i < source.count && !builder->status; i++) {
		struct builder_fields fields = copy_fields(builder, fb_table_at(source, i), layout);

		builder_list_add(builder, &list, &fields);
	}
	return builder_list_end(builder, &list);
}
/* NOLINTEND(misc-no-recursion) */
