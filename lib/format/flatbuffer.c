// SPDX-License-Identifier: MIT
#include "format/flatbuffer.h"

#include "base/error.h"
#include "base/util.h"

#define IDENTIFIER_OFFSET 4
#define IDENTIFIER_BYTES 4
#define VTABLE_HEADER_BYTES 4

static void damage(struct fb_reader *reader, uint64_t position)
{
	if (!reader || reader->damaged)
		return;
	reader->damaged = true;
	reader->damaged_at = MIN(position, SIZE_MAX);
}

static const uint8_t *range(struct fb_reader *reader, uint64_t position, uint64_t size)
{
	if (position <= reader->size && size <= reader->size - position)
		return reader->data + position;
	damage(reader, position);
	return NULL;
}

static uint64_t follow(const struct fb_reader *reader, const uint8_t *offset)
{
	return (uint64_t)(offset - reader->data) + load_u32(offset);
}

static struct fb_table table_behind(struct fb_reader *reader, const uint8_t *offset)
{
	struct fb_table table = { .reader = reader };
	const uint8_t *start, *vtable;
	uint64_t position, vtable_position;

	if (!offset)
		return table;
	position = follow(reader, offset);
	start = range(reader, position, sizeof(int32_t));
	if (!start)
		return table;
	vtable_position = position - (uint64_t)(int64_t)(int32_t)load_u32(start);
	vtable = range(reader, vtable_position, VTABLE_HEADER_BYTES);
	if (!vtable || !range(reader, vtable_position, load_u16(vtable)))
		return table;
	if (!load_u32(offset) || load_u16(vtable) < VTABLE_HEADER_BYTES) {
		damage(reader, position);
		return table;
	}

	table.position = position;
	table.vtable = vtable_position;
	table.field_count = (load_u16(vtable) - VTABLE_HEADER_BYTES) / sizeof(uint16_t);
	return table;
}

bool fb_has_identifier(struct neutron_blob file, const char *identifier)
{
	return file.size >= IDENTIFIER_OFFSET + IDENTIFIER_BYTES &&
	       !memcmp(file.data + IDENTIFIER_OFFSET, identifier, IDENTIFIER_BYTES);
}

struct fb_table fb_root(struct fb_reader *reader, struct neutron_blob file)
{
	*reader = (struct fb_reader){ .data = file.data, .size = file.size };
	return table_behind(reader, range(reader, 0, FB_OFFSET_SIZE));
}

int fb_check(const struct fb_reader *reader, struct neutron_error *error)
{
	if (!reader->damaged)
		return 0;
	return failure(
		error, -EBADMSG,
		"the file is truncated or damaged: nothing valid at offset %zu of its %zu bytes",
		reader->damaged_at, reader->size);
}

/* From the start of the table; 0 if the field is absent. */
static size_t field_offset(struct fb_table table, unsigned int id)
{
	if (id >= table.field_count)
		return 0;
	return load_u16(table.reader->data + table.vtable + VTABLE_HEADER_BYTES +
			id * sizeof(uint16_t));
}

const uint8_t *fb_field(struct fb_table table, unsigned int id, size_t size)
{
	size_t offset = field_offset(table, id);

	return offset ? range(table.reader, (uint64_t)table.position + offset, size) : NULL;
}

size_t fb_scalar_room(struct fb_table table, unsigned int id)
{
	size_t offset = field_offset(table, id), position = table.position + offset;
	size_t table_size = load_u16(table.reader->data + table.vtable + sizeof(uint16_t));
	size_t room = table_size > offset ? table_size - offset : 0, width = sizeof(uint64_t);

	/* Other readers ignore the table's size, so trust an aligned scalar to reach past it. */
	room = MAX(room, position & -position);
	room = MIN(room, table.reader->size - position);
	for (unsigned int other = 0; other < MIN(table.field_count, FB_MAX_FIELDS); other++)
		if (field_offset(table, other) > offset)
			room = MIN(room, field_offset(table, other) - offset);
	while (width > room)
		width /= 2;
	return width;
}

const uint8_t *fb_scalar(struct fb_table table, unsigned int id, size_t size)
{
	const uint8_t *field = fb_field(table, id, size);

	if (!field || size <= fb_scalar_room(table, id))
		return field;
	damage(table.reader, field - table.reader->data);
	return NULL;
}

static const uint8_t *element(struct fb_vector vector, size_t index, size_t size)
{
	if (index < vector.count && size == vector.element_size)
		return vector.data + index * size;
	damage(vector.reader, vector.data ? vector.data - vector.reader->data : 0);
	return NULL;
}

#define DEFINE_FIELD_READER(name, result_type, type)                          \
	result_type name(struct fb_table table, unsigned int id, type absent) \
	{                                                                     \
		const uint8_t *field = fb_scalar(table, id, sizeof(absent));  \
                                                                              \
		if (field)                                                    \
			memcpy(&absent, field, sizeof(absent));               \
		return (result_type)absent;                                   \
	}

DEFINE_FIELD_READER(fb_u8, uint8_t, uint8_t)
DEFINE_FIELD_READER(fb_i8, int32_t, int8_t)
DEFINE_FIELD_READER(fb_u32, uint32_t, uint32_t)
DEFINE_FIELD_READER(fb_i32, int32_t, int32_t)
DEFINE_FIELD_READER(fb_u64, uint64_t, uint64_t)
DEFINE_FIELD_READER(fb_i64, int64_t, int64_t)
DEFINE_FIELD_READER(fb_f64, double, double)

#define DEFINE_ELEMENT_READER(name, type)                                    \
	type name(struct fb_vector vector, size_t index)                     \
	{                                                                    \
		const uint8_t *bytes = element(vector, index, sizeof(type)); \
		type value = 0;                                              \
                                                                             \
		if (bytes)                                                   \
			memcpy(&value, bytes, sizeof(value));                \
		return value;                                                \
	}

DEFINE_ELEMENT_READER(fb_u8_at, uint8_t)
DEFINE_ELEMENT_READER(fb_i32_at, int32_t)
DEFINE_ELEMENT_READER(fb_i64_at, int64_t)
DEFINE_ELEMENT_READER(fb_f32_at, float)
DEFINE_ELEMENT_READER(fb_f64_at, double)

struct fb_table fb_table(struct fb_table table, unsigned int id)
{
	return table_behind(table.reader, fb_field(table, id, FB_OFFSET_SIZE));
}

struct fb_table fb_table_at(struct fb_vector vector, size_t index)
{
	return table_behind(vector.reader, element(vector, index, FB_OFFSET_SIZE));
}

struct fb_vector fb_vector(struct fb_table table, unsigned int id, uint32_t element_size)
{
	struct fb_vector vector = { .reader = table.reader, .element_size = element_size };
	const uint8_t *offset = fb_field(table, id, FB_OFFSET_SIZE);
	const uint8_t *count;
	uint64_t position;

	if (!offset)
		return vector;
	position = follow(table.reader, offset);
	count = range(table.reader, position, sizeof(uint32_t));
	if (!count)
		return vector;
	vector.data = range(table.reader, position + sizeof(uint32_t),
			    (uint64_t)load_u32(count) * element_size);
	if (vector.data)
		vector.count = load_u32(count);
	return vector;
}

struct neutron_blob fb_bytes(struct fb_table table, unsigned int id)
{
	struct fb_vector vector = fb_vector(table, id, 1);

	return (struct neutron_blob){ vector.data, vector.count };
}

const char *fb_string(struct fb_table table, unsigned int id)
{
	struct neutron_blob text = fb_bytes(table, id);
	const uint8_t *terminator;
	uint64_t end;

	if (!text.data)
		return "";
	end = (uint64_t)(text.data - table.reader->data) + text.size;
	terminator = range(table.reader, end, 1);
	if (terminator && !*terminator)
		return (const char *)text.data;
	damage(table.reader, end);
	return "";
}

int fb_check_indices(struct fb_vector indices, int32_t lowest, uint32_t count, const char *what,
		     struct neutron_error *error)
{
	for (uint32_t i = 0; i < indices.count; i++) {
		int64_t index = fb_i32_at(indices, i);

		if (index < lowest || index >= count)
			return failure(error, -EBADMSG,
				       "the file is damaged: it refers to %s %lld of %u", what,
				       (long long)index, count);
	}
	return 0;
}
