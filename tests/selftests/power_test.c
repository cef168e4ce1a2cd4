// SPDX-License-Identifier: MIT
/* Runtime power management and system sleep. The NPU loses its memories whenever it is off. */
#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>

#include "support/guest/fixture.h"

#define PM_TEST "/sys/power/pm_test"
#define PM_TEST_DELAY "/sys/module/suspend/parameters/pm_test_delay"
#define PF_NOFREEZE 0x8000

FIXTURE(power)
{
	struct npu npu;
	int fd;
	struct job job;
};

FIXTURE_SETUP(power)
{
	SET_UP_NPU_AND_JOB(NULL, NULL);
}

FIXTURE_TEARDOWN(power)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

static bool is_off(const struct npu *npu)
{
	const struct neutron_virt_counters seen = npu_counters(npu);

	return !seen.powered && !seen.clocks;
}

TEST_F(power, stays_off_until_there_is_a_job)
{
	char state[16];

	EXPECT_EQ(0, driver_counters(self->fd).boots);
	EXPECT_EQ(0, npu_read(&self->npu, "state", state, sizeof(state)));
	EXPECT_STREQ("suspended", state);
	EXPECT_TRUE(is_off(&self->npu));
}

TEST_F(power, goes_off_by_itself_with_the_file_open)
{
	ASSERT_EQ(0, npu_unbind(&self->npu));
	ASSERT_EQ(0, npu_bind(&self->npu));
	EXPECT_EQ(1000, npu_read_number(&self->npu, "power/autosuspend_delay_ms"));
	ASSERT_EQ(0, job_create(&self->job, npu_open(&self->npu), 64));
	ASSERT_EQ(0, job_run(&self->job));
	EXPECT_TRUE(eventually(is_off(&self->npu)));
	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_EQ(2, npu_counters(&self->npu).boots);
}

TEST_F(power, stays_on_during_a_job)
{
	ASSERT_EQ(0, npu_write(&self->npu, "power/autosuspend_delay_ms", "0"));
	ASSERT_EQ(0, npu_behave(&self->npu, .job_us = 200000));
	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_EQ(1, npu_counters(&self->npu).boots);
	EXPECT_TRUE(eventually(is_off(&self->npu)));
}

TEST_F(power, resumes_after_the_last_client_has_left)
{
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, job_run(&self->job));
		ASSERT_EQ(0, job_destroy(&self->job));
		close(self->fd);
		ASSERT_TRUE(npu_power_off(&self->npu));
		self->fd = npu_open(&self->npu);
		ASSERT_EQ(0, job_create(&self->job, self->fd, 64));
	}
	EXPECT_EQ(0, job_run(&self->job));
}

TEST_F(power, a_failed_resume_leaves_no_error_in_the_pm_core)
{
	char status[16];

	ASSERT_EQ(0, npu_behave(&self->npu, .hardware = NEUTRON_VIRT_FAIL_CLOCK));
	ASSERT_EQ(-EIO, job_run(&self->job));
	ASSERT_EQ(0, npu_read(&self->npu, "power/runtime_status", status, sizeof(status)));
	EXPECT_STREQ("suspended", status);

	/* Nor does one that the driver never saw cost the next job anything. */
	ASSERT_EQ(0, npu_write(&self->npu, "power/control", "on"));
	ASSERT_EQ(0, npu_behave(&self->npu));
	EXPECT_EQ(0, job_run(&self->job));
}

/* Clients that open, run a job and close, over and over. */
struct crowd {
	const struct npu *npu;
	pthread_t threads[3];
	atomic_bool stop;
	atomic_int done, failed;
};

static void *keep_running_jobs(void *argument)
{
	struct crowd *crowd = argument;

	for (unsigned int round = 0; !crowd->stop; round++) {
		const int fd = npu_open(crowd->npu);
		struct job job;

		if (job_create(&job, fd, 64) || job_run(&job) || job_destroy(&job))
			crowd->failed++;
		close(fd);
		crowd->done++;
		sleep_ms(round % 4 * 10);
	}
	return NULL;
}

static bool crowd_start(struct crowd *crowd)
{
	for (size_t i = 0; i < ARRAY_SIZE(crowd->threads); i++) {
		if (pthread_create(&crowd->threads[i], NULL, keep_running_jobs, crowd))
			return false;
	}
	return true;
}

static bool crowd_advances(struct crowd *crowd, int jobs)
{
	const int goal = crowd->done + jobs;

	return eventually(crowd->done >= goal);
}

static int crowd_stop(struct crowd *crowd)
{
	crowd->stop = true;
	for (size_t i = 0; i < ARRAY_SIZE(crowd->threads); i++)
		pthread_join(crowd->threads[i], NULL);
	return crowd->failed;
}

TEST_F(power, autosuspend_races_with_ioctls)
{
	struct crowd crowd = { .npu = &self->npu };

	ASSERT_EQ(0, npu_write(&self->npu, "power/autosuspend_delay_ms", "0"));
	ASSERT_TRUE(crowd_start(&crowd));
	for (int i = 0; i < 10; i++) {
		EXPECT_EQ(0, npu_write(&self->npu, "power/control", i % 2 ? "auto" : "on"));
		EXPECT_TRUE(crowd_advances(&crowd, 4));
	}
	EXPECT_EQ(0, crowd_stop(&crowd));
	EXPECT_TRUE(eventually(is_off(&self->npu)));
}

/* The whole of a suspend to idle and back, but for the wait for a wakeup. */
static int sleep_and_wake(void)
{
	char delay[16];
	int ret;

	read_text(PM_TEST_DELAY, delay, sizeof(delay));
	write_text(PM_TEST_DELAY, "0");
	ret = write_text(PM_TEST, "platform") ?: write_text("/sys/power/state", "freeze");
	write_text(PM_TEST, "none");
	write_text(PM_TEST_DELAY, delay);
	return ret;
}

#define NEED_SYSTEM_SLEEP()                                               \
	do {                                                              \
		if (access(PM_TEST, W_OK))                                \
			SKIP(return, "the kernel lacks CONFIG_PM_DEBUG"); \
	} while (0)

/* The ninth field of its stat file, or 0 if there is no such thread. */
static unsigned long flags_of_firmware_thread(void)
{
	unsigned long flags = 0;
	glob_t threads;

	if (glob("/proc/self/task/*/stat", 0, NULL, &threads))
		return 0;
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		char stat[512];
		const char *field;

		if (read_text(threads.gl_pathv[i], stat, sizeof(stat)) < 0)
			continue;
		field = strstr(stat, "(neutron-fw)");
		for (int number = 2; field && number < 9; number++)
			field = strchr(field + 1, ' ');
		if (field)
			flags = strtoul(field, NULL, 10);
	}
	globfree(&threads);
	return flags;
}

/* Otherwise a sleep that begins during the first boot would stop the firmware, unlike silicon. */
TEST_F(power, virtual_firmware_cannot_be_frozen_before_its_first_boot)
{
	ASSERT_EQ(0, npu_counters(&self->npu).boots);
	EXPECT_TRUE(flags_of_firmware_thread() & PF_NOFREEZE);
}

TEST_F(power, system_sleeps_with_the_npu_off_and_on)
{
	NEED_SYSTEM_SLEEP();
	ASSERT_EQ(0, sleep_and_wake());
	EXPECT_TRUE(is_off(&self->npu));
	ASSERT_EQ(0, job_run(&self->job));

	ASSERT_EQ(0, sleep_and_wake());
	EXPECT_EQ(0, job_run(&self->job));

	ASSERT_EQ(0, npu_write(&self->npu, "power/control", "on"));
	ASSERT_EQ(0, sleep_and_wake());
	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_EQ(3, npu_counters(&self->npu).system_sleeps);
	EXPECT_EQ(3, npu_counters(&self->npu).boots);
	EXPECT_EQ(0, driver_counters(self->fd).resets);
}

TEST_F(power, jobs_outlast_system_sleep)
{
	struct job jobs[4];

	NEED_SYSTEM_SLEEP();
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		ASSERT_EQ(0, job_create(&jobs[i], i % 2 ? self->fd : npu_open(&self->npu), 64));
	ASSERT_EQ(0, npu_behave(&self->npu, .job_us = 400000));
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		ASSERT_EQ(0, job_start(&jobs[i]));
	ASSERT_EQ(0, sleep_and_wake());
	ASSERT_EQ(0, npu_behave(&self->npu));
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		EXPECT_EQ(0, job_finish(&jobs[i]));
	EXPECT_EQ(1, npu_counters(&self->npu).system_sleeps);
}

TEST_F(power, the_queue_is_drained_before_system_sleep)
{
	const int64_t grace_ns = 5000 * NS_PER_MS;
	int64_t began, took, last = 0;

	NEED_SYSTEM_SLEEP();
	ASSERT_EQ(0, npu_behave(&self->npu, .job_us = 300000));
	for (int i = 0; i < 6; i++)
		last = job_queue(&self->job, 0);
	began = monotonic_ns();
	ASSERT_EQ(0, sleep_and_wake());
	took = monotonic_ns() - began;

	/* A job that was left for after the sleep has to boot the firmware again. */
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&self->job, last, NULL));
	EXPECT_TRUE(npu_counters(&self->npu).boots == 1 || took >= grace_ns);
}

TEST_F(power, hung_job_does_not_keep_the_system_awake)
{
	struct job queued;
	int64_t id;

	NEED_SYSTEM_SLEEP();
	ASSERT_EQ(0, job_create(&queued, self->fd, 64));
	ASSERT_EQ(0, npu_behave(&self->npu, .fault = FAULT_HANG, .fault_count = 1));
	id = job_queue(&self->job, 10 * PATIENCE_MS);
	ASSERT_EQ(0, job_start(&queued));
	ASSERT_TRUE(eventually(npu_counters(&self->npu).jobs == 1));
	ASSERT_EQ(0, sleep_and_wake());
	EXPECT_EQ(DRM_NEUTRON_STATUS_CANCELLED, job_collect(&self->job, id, NULL));
	EXPECT_EQ(0, job_finish(&queued));
}

TEST_F(power, system_sleep_races_with_ioctls)
{
	struct crowd crowd = { .npu = &self->npu };

	NEED_SYSTEM_SLEEP();
	ASSERT_TRUE(crowd_start(&crowd));
	for (int i = 0; i < 2; i++) {
		EXPECT_TRUE(crowd_advances(&crowd, 3));
		EXPECT_EQ(0, sleep_and_wake());
	}
	EXPECT_TRUE(crowd_advances(&crowd, 3));
	EXPECT_EQ(0, crowd_stop(&crowd));
}

TEST_F(power, failed_system_resume_is_not_permanent)
{
	NEED_SYSTEM_SLEEP();
	ASSERT_EQ(0, npu_write(&self->npu, "power/control", "on"));
	ASSERT_EQ(0, job_run(&self->job));
	ASSERT_EQ(0, npu_behave(&self->npu, .hardware = NEUTRON_VIRT_FAIL_CLOCK));
	ASSERT_EQ(0, sleep_and_wake());
	EXPECT_EQ(-EIO, job_run(&self->job));
	ASSERT_EQ(0, npu_behave(&self->npu));
	EXPECT_EQ(0, job_run(&self->job));
}

TEST_HARNESS_MAIN
