// SPDX-License-Identifier: MIT
#include "format/flexbuffer.h"

#include "base/util.h"

/* Far more than any operator has options. */
#define MAX_KEYS 64

/* A packed type has one of these above two bits for the width of what the value points to. */
enum {
	FLEX_INT = 1,
	FLEX_UINT = 2,
	FLEX_FLOAT = 3,
	FLEX_INDIRECT_INT = 6,
	FLEX_INDIRECT_FLOAT = 8,
	FLEX_MAP = 9,
	FLEX_BOOL = 26,
};

/* Positions may wrap around; whatever is read outside the buffer is 0 and marks it as damaged. */
struct flex_reader {
	const uint8_t *data;
	size_t size;
	bool damaged;
};

static uint64_t unsigned_at(struct flex_reader *reader, uint64_t position, uint64_t width)
{
	uint64_t value = 0;

	if (!width || width > sizeof(value) || position > reader->size ||
	    width > reader->size - position)
		reader->damaged = true;
	else
		memcpy(&value, reader->data + position, width);
	return value;
}

/* Offsets count backwards from where they are stored. */
static uint64_t follow(struct flex_reader *reader, uint64_t position, uint64_t width)
{
	return position - unsigned_at(reader, position, width);
}

static double number_at(struct flex_reader *reader, uint64_t position, uint64_t width,
			uint64_t packed_type, double absent)
{
	uint64_t type = packed_type >> 2, bits, sign;
	double wide;
	float narrow;

	if (type >= FLEX_INDIRECT_INT && type <= FLEX_INDIRECT_FLOAT) {
		position = follow(reader, position, width);
		width = 1u << (packed_type & 3);
		type -= FLEX_INDIRECT_INT - FLEX_INT;
	}
	bits = unsigned_at(reader, position, width);
	if (reader->damaged || !width)
		return absent;
	sign = (uint64_t)1 << (8 * width - 1);
	memcpy(&wide, &bits, sizeof(wide));
	memcpy(&narrow, &bits, sizeof(narrow));
	if (type == FLEX_FLOAT && width >= sizeof(narrow))
		return width == sizeof(wide) ? wide : narrow;
	if (type == FLEX_INT)
		return (double)(int64_t)((bits ^ sign) - sign);
	return type == FLEX_UINT || type == FLEX_BOOL ? (double)bits : absent;
}

static bool is_key(const struct flex_reader *reader, uint64_t position, const char *key)
{
	size_t size = strlen(key) + 1;

	return position <= reader->size && size <= reader->size - position &&
	       !memcmp(reader->data + position, key, size);
}

double flexbuffer_number(struct neutron_blob map, const char *key, double absent)
{
	struct flex_reader reader = { map.data, map.size, false };
	uint64_t root_width = unsigned_at(&reader, map.size - 1, 1);
	uint64_t root_type = unsigned_at(&reader, map.size - 2, 1);
	uint64_t values = follow(&reader, map.size - 2 - root_width, root_width);
	/* Before the values lie the offset of the keys, their width and their number. */
	uint64_t width = 1u << (root_type & 3);
	uint64_t keys = follow(&reader, values - 3 * width, width);
	uint64_t key_width = unsigned_at(&reader, values - 2 * width, width);
	uint64_t count = unsigned_at(&reader, values - width, width);

	if (root_type >> 2 != FLEX_MAP || count > MAX_KEYS)
		return absent;
	for (uint64_t i = 0; i < count && !reader.damaged; i++)
		if (is_key(&reader, follow(&reader, keys + i * key_width, key_width), key))
			return number_at(&reader, values + i * width, width,
					 unsigned_at(&reader, values + count * width + i, 1),
					 absent);
	return absent;
}
