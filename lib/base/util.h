/* SPDX-License-Identifier: MIT */
#ifndef BASE_UTIL_H
#define BASE_UTIL_H

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only little-endian hosts are supported");

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

/* @alignment is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) & ~(alignment - 1);
}

static inline uint16_t load_u16(const void *unaligned)
{
	uint16_t value;

	memcpy(&value, unaligned, sizeof(value));
	return value;
}

static inline uint32_t load_u32(const void *unaligned)
{
	uint32_t value;

	memcpy(&value, unaligned, sizeof(value));
	return value;
}

static inline void store_u32(void *unaligned, uint32_t value)
{
	memcpy(unaligned, &value, sizeof(value));
}

#endif
