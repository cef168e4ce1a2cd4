/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_FLATBUFFER_H
#define FORMAT_FLATBUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <neutron/model.h>

/*
 * Bounds-checked access to an untrusted FlatBuffer of any alignment. No accessor fails: one that
 * would leave the buffer marks the reader as damaged and yields the default, an absent table or an
 * empty vector. So read a group of fields, then call fb_check() before acting on them.
 */
struct fb_reader {
	const uint8_t *data;
	size_t size;
	bool damaged;
	size_t damaged_at;
};

/* An absent table has no position, and all of its fields are absent. */
struct fb_table {
	struct fb_reader *reader;
	size_t position;
	size_t vtable;
	unsigned int field_count;
};

/* All of its elements lie inside the buffer. An absent vector has no data. */
struct fb_vector {
	struct fb_reader *reader;
	const uint8_t *data;
	uint32_t count;
	uint32_t element_size;
};

/* The element size of a vector of tables or strings. */
#define FB_OFFSET_SIZE 4
/* More than any table of either schema has. */
#define FB_MAX_FIELDS 32

bool fb_has_identifier(struct neutron_blob file, const char *identifier);

/* Set @reader up. It must outlive the tables and vectors that come from it. */
struct fb_table fb_root(struct fb_reader *reader, struct neutron_blob file);

/* 0, or -EBADMSG if any access so far was out of bounds. */
int fb_check(const struct fb_reader *reader, struct neutron_error *error);

/* Where the @size bytes of a field lie, or NULL if it is absent. */
const uint8_t *fb_field(struct fb_table table, unsigned int id, size_t size);

/*
 * The widest scalar, up to 8 bytes, that a field found by fb_field() can hold without running into
 * the next. Reading a wider one is damage, so a copy of this many bytes reads the same.
 */
size_t fb_scalar_room(struct fb_table table, unsigned int id);

/* fb_field() for a scalar, which must have its room. */
const uint8_t *fb_scalar(struct fb_table table, unsigned int id, size_t size);

uint8_t fb_u8(struct fb_table table, unsigned int id, uint8_t absent);
int32_t fb_i8(struct fb_table table, unsigned int id, int8_t absent);
uint32_t fb_u32(struct fb_table table, unsigned int id, uint32_t absent);
int32_t fb_i32(struct fb_table table, unsigned int id, int32_t absent);
uint64_t fb_u64(struct fb_table table, unsigned int id, uint64_t absent);
int64_t fb_i64(struct fb_table table, unsigned int id, int64_t absent);
double fb_f64(struct fb_table table, unsigned int id, double absent);
struct fb_table fb_table(struct fb_table table, unsigned int id);
struct fb_vector fb_vector(struct fb_table table, unsigned int id, uint32_t element_size);
struct neutron_blob fb_bytes(struct fb_table table, unsigned int id);
/* Terminated inside the buffer; "" if absent. It may hold any bytes. */
const char *fb_string(struct fb_table table, unsigned int id);

/* An index past the end damages the reader too. */
uint8_t fb_u8_at(struct fb_vector vector, size_t index);
int32_t fb_i32_at(struct fb_vector vector, size_t index);
int64_t fb_i64_at(struct fb_vector vector, size_t index);
float fb_f32_at(struct fb_vector vector, size_t index);
double fb_f64_at(struct fb_vector vector, size_t index);
struct fb_table fb_table_at(struct fb_vector vector, size_t index);

/* -EBADMSG unless each i32 is at least @lowest and below @count. @what names what they index. */
int fb_check_indices(struct fb_vector indices, int32_t lowest, uint32_t count, const char *what,
		     struct neutron_error *error);

#endif
