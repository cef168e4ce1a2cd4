/* SPDX-License-Identifier: MIT */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <errno.h>

#include <neutron/error.h>

void error_format(struct neutron_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void error_prepend(struct neutron_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/*
 * return failure(error, -EINVAL, "..."): set the message and yield the code, which is evaluated last.
 * Text from a model may be passed as it is: anything unprintable becomes '?'. These are macros so
 * that compilers and analysers see that the result is not 0.
 */
#define failure(error, code, ...) (error_format(error, __VA_ARGS__), (code))

/* Say where an error that is already set happened: the message becomes "<context>: <message>". */
#define failure_in(error, code, ...) (error_prepend(error, __VA_ARGS__), (code))

#define out_of_memory(error) failure(error, -ENOMEM, "out of memory")

#endif
