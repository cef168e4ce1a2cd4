// SPDX-License-Identifier: MIT
#include "compiler/tflite/archive.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"

/* The record that ends an archive. */
#define END_MAGIC 0x06054b50
#define END_DIRECTORY_SIZE 12
#define END_DIRECTORY_OFFSET 16
#define END_COMMENT_LENGTH 20
#define END_BYTES 22

/* An entry of the central directory. The lengths are of the three strings that follow it. */
#define ENTRY_MAGIC 0x02014b50
#define ENTRY_LENGTHS 28
#define ENTRY_FILE_OFFSET 42
#define ENTRY_BYTES 46

/* Positions in the source. The archive's own offsets count from @origin. */
struct archive {
	size_t origin, start, directory, end_record;
};

static size_t entry_bytes(const uint8_t *entry)
{
	const uint8_t *lengths = entry + ENTRY_LENGTHS;

	return ENTRY_BYTES + load_u16(lengths) + load_u16(lengths + 2) + load_u16(lengths + 4);
}

static bool find_end_record(struct neutron_blob file, size_t *position)
{
	for (size_t comment = 0; comment <= UINT16_MAX && END_BYTES + comment <= file.size;
	     comment++) {
		const uint8_t *record = file.data + file.size - comment - END_BYTES;

		*position = (size_t)(record - file.data);
		if (load_u32(record) == END_MAGIC &&
		    load_u16(record + END_COMMENT_LENGTH) == comment)
			return true;
	}
	return false;
}

static bool find_archive(struct neutron_blob file, struct archive *archive)
{
	uint64_t size, offset;

	if (!find_end_record(file, &archive->end_record))
		return false;
	size = load_u32(file.data + archive->end_record + END_DIRECTORY_SIZE);
	offset = load_u32(file.data + archive->end_record + END_DIRECTORY_OFFSET);
	if (size + offset > archive->end_record)
		return false;
	archive->directory = archive->end_record - size;
	archive->origin = archive->directory - offset;
	archive->start = archive->directory;
	for (size_t at = archive->directory; at < archive->end_record;
	     at += entry_bytes(file.data + at)) {
		const uint8_t *entry = file.data + at;

		if (archive->end_record - at < ENTRY_BYTES || load_u32(entry) != ENTRY_MAGIC ||
		    load_u32(entry + ENTRY_FILE_OFFSET) > offset)
			return false;
		archive->start =
			MIN(archive->start, archive->origin + load_u32(entry + ENTRY_FILE_OFFSET));
	}
	return true;
}

static void shift_offset(uint8_t *offset, uint32_t shift)
{
	store_u32(offset, load_u32(offset) + shift);
}

int archive_carry_over(struct neutron_blob source, void **data, size_t *size,
		       struct neutron_error *error)
{
	struct archive archive;
	uint8_t *file, *copy, *end_record;
	uint32_t shift;

	if (!find_archive(source, &archive))
		return 0;
	if ((uint64_t)*size + source.size - archive.start > UINT32_MAX)
		return failure(error, -E2BIG, "with its archive the output would be over 4 GiB");
	file = realloc(*data, *size + source.size - archive.start);
	if (!file)
		return out_of_memory(error);
	copy = memcpy(file + *size, source.data + archive.start, source.size - archive.start);

	shift = (uint32_t)(archive.origin + *size - archive.start);
	end_record = copy + (archive.end_record - archive.start);
	for (uint8_t *entry = copy + (archive.directory - archive.start); entry < end_record;
	     entry += entry_bytes(entry))
		shift_offset(entry + ENTRY_FILE_OFFSET, shift);
	shift_offset(end_record + END_DIRECTORY_OFFSET, shift);
	*data = file;
	*size += source.size - archive.start;
	return 0;
}
