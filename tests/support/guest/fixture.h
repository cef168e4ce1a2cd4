/* SPDX-License-Identifier: MIT */
/*
 * What every selftest includes. Each tests/selftests/NAME_test.c is one program, linked with
 * support/ and the firmware:
 *
 *	FIXTURE(example) { struct npu npu; };
 *	FIXTURE_SETUP(example) { ASSERT_EQ(0, npu_create(&self->npu, NULL, NULL)); }
 *	FIXTURE_TEARDOWN(example) { EXPECT_EQ(0, npu_destroy(&self->npu)); }
 *
 *	TEST_F(example, adds)
 *	{
 *		struct job job;
 *
 *		ASSERT_EQ(0, job_create(&job, npu_open(&self->npu), 64));
 *		EXPECT_EQ(0, job_run(&job));
 *	}
 *
 *	TEST_HARNESS_MAIN
 */
#ifndef SUPPORT_FIXTURE_H
#define SUPPORT_FIXTURE_H

/* First, as the harness defines ARRAY_SIZE only if nobody has. */
#include "base/util.h"

#include <kselftest_harness.h>

#include "support/guest/job.h"
#include "support/guest/npu.h"

/* An emulated guest on a busy machine is slow; this only has to end a test that hangs. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

/* For a fixture with the members `struct npu npu`, `int fd` and `struct job job`. */
#define SET_UP_NPU_AND_JOB(board, behaviour)                            \
	do {                                                            \
		ASSERT_EQ(0, npu_create(&self->npu, board, behaviour)); \
		ASSERT_TRUE(npu_keep_powered(&self->npu));              \
		self->fd = npu_open(&self->npu);                        \
		ASSERT_EQ(0, job_create(&self->job, self->fd, 256));    \
	} while (0)

#define EXPECT_TEXT(text, part) \
	EXPECT_NE(NULL, strstr(text, part)) TH_LOG("'%s' is not in: %s", part, text)

#endif
