/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_TEST_H
#define SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include <neutron/error.h>

/* Fail the test, showing the message, unless @call returns 0. */
#define assert_ok(call, error)                                                        \
	do {                                                                          \
		int result_ = (call);                                                 \
		if (result_)                                                          \
			fail_msg("%s gave %d: %s", #call, result_, (error)->message); \
	} while (0)

/* Fail the test unless @call returns @code with a message that contains @cause. */
#define assert_refused(call, code, error, cause)                                  \
	do {                                                                      \
		assert_int_equal(call, code);                                     \
		if (!strstr((error)->message, cause))                             \
			fail_msg("\"%s\" lacks \"%s\"", (error)->message, cause); \
	} while (0)

/* A whole file, to be freed by the caller. The tests run in the top directory of the project. */
void *read_file(const char *path, size_t *size);

/* The same for a path inside the corpus. Without a corpus it skips the test. */
void *read_corpus_file(const char *path, size_t *size);

#endif
