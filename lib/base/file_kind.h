/* SPDX-License-Identifier: MIT */
#ifndef BASE_FILE_KIND_H
#define BASE_FILE_KIND_H

#include <stddef.h>

/*
 * For a file that has been refused: what it seems to be and what to do, such as "it seems to be
 * compressed with gzip; unpack it". NULL if it is none of the files that people bring by mistake.
 */
const char *file_kind_hint(const void *data, size_t size);

#endif
