// SPDX-License-Identifier: MIT
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

void error_format(struct neutron_error *error, const char *format, ...)
{
	int saved_errno = errno;
	va_list args;

	if (!error)
		return;

	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	text_make_printable(error->message);
	errno = saved_errno;
}

void error_prepend(struct neutron_error *error, const char *format, ...)
{
	/* At most half, so that a long path or name cannot push the cause out. */
	char context[NEUTRON_ERROR_MESSAGE_SIZE / 2];
	struct neutron_error cause;
	va_list args;

	if (!error)
		return;

	va_start(args, format);
	vsnprintf(context, sizeof(context), format, args);
	va_end(args);
	cause = *error;
	error_format(error, "%s: %s", context, cause.message);
}
