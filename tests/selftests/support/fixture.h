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

#include "support/job.h"
#include "support/npu.h"

/* An emulated guest on a busy machine is slow; this only has to end a test that hangs. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

#endif
