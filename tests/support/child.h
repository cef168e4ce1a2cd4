/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_CHILD_H
#define SUPPORT_CHILD_H

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

/* For a forked child, where cmocka's assertions would go on to run the parent's other tests. */
#define child_requires(condition)                                                          \
	do {                                                                               \
		if (!(condition)) {                                                        \
			fprintf(stderr, "%s:%d: in a child: not %s\n", __FILE__, __LINE__, \
				#condition);                                               \
			_exit(1);                                                          \
		}                                                                          \
	} while (0)

/* A child that hangs is ended by its alarm. */
static inline pid_t child_start(void)
{
	pid_t child = fork();

	assert_true(child >= 0);
	if (!child)
		alarm(300);
	return child;
}

static inline void assert_child_succeeds(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

#endif
