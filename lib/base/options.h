/* SPDX-License-Identifier: MIT */
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include <stddef.h>

#include <neutron/error.h>

/* The size of a structure in the release whose last field was @field. */
#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(typeof(((type *)0)->field)))

/*
 * Copy an application's structure, which begins with its size, into ours. It may be NULL, older
 * (but at least @first_size bytes), or newer if all that we do not know of is zero.
 */
int options_copy(void *ours, size_t size, size_t first_size, const void *theirs,
		 struct neutron_error *error);

#endif
