/* SPDX-License-Identifier: MIT */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdlib.h>

/*
 * An array of @count elements that starts as NULL and only grows through this function, with room
 * for one more. On failure the result is NULL and the array is unchanged.
 */
static inline void *array_make_room(void *array, size_t count, size_t element_size)
{
	/* The capacity is the next power of two. */
	if (count & (count - 1))
		return array;
	return reallocarray(array, count ? 2 * count : 1, element_size);
}

#endif
