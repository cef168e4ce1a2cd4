/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_RANDOM_H
#define SUPPORT_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* SplitMix64: the same sequence on every libc, so that a seed names a case. */
static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t bits = *seed += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

/* Both ends are included. */
static inline int random_between(uint64_t *seed, int low, int high)
{
	return (int)(low + (int64_t)(random_next(seed) % (uint64_t)((int64_t)high - low + 1)));
}

static inline void random_fill(uint64_t *seed, void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((uint8_t *)data)[i] = (uint8_t)random_next(seed);
}

#endif
