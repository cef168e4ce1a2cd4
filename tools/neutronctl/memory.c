// SPDX-License-Identifier: MIT
#include "neutronctl/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

void *must_exist(void *allocation)
{
	if (!allocation) {
		fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
		exit(EXIT_FAILURE);
	}
	return allocation;
}

void *zero_alloc(size_t count, size_t size)
{
	return must_exist(calloc(count ? count : 1, size ? size : 1));
}

char *vformat_alloc(const char *format, va_list args)
{
	char *text;

	return must_exist(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *format_alloc(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = vformat_alloc(format, args);
	va_end(args);
	return text;
}
