/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_MEMORY_H
#define NEUTRONCTL_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

/* For small objects: without memory these end the program, with a message and status 1. */
void *must_exist(void *allocation) __attribute__((returns_nonnull));
void *zero_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *format_alloc(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *vformat_alloc(const char *format, va_list args)
	__attribute__((format(printf, 1, 0), returns_nonnull));

#endif
