// SPDX-License-Identifier: MIT
/* Bounds on the queue, order, fairness, waiting, and closing a file with work in it. */
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/time.h>

#include "support/guest/device_harness.h"

DEVICE_FIXTURE(queue);

TEST_F(queue, is_bounded_for_each_client_and_runs_in_order)
{
	const uint32_t depth = device_info(self->rig.fd).max_queued_jobs;
	const struct drm_neutron_submit args = submit_arguments(&self->rig.job);
	struct drm_neutron_wait result = { 0 };
	struct job other;

	ASSERT_LE(0, device_fixture_hold(&self->rig));
	for (uint32_t id = 2; id <= depth; id++)
		ASSERT_EQ(id, submit(self->rig.fd, args));
	EXPECT_EQ(-EBUSY, submit(self->rig.fd, args));
	EXPECT_EQ(-EBUSY, job_submit(&self->rig.job));

	ASSERT_EQ(0, job_create(&other, npu_open(&self->rig.npu), 64));
	EXPECT_EQ(0, job_start(&other));

	ASSERT_EQ(0, device_fixture_release(&self->rig));
	/* A place is free as soon as a fence has signalled. */
	ASSERT_EQ(0, job_wait(&self->rig.job));
	EXPECT_EQ(depth + 1, submit(self->rig.fd, args));

	for (uint32_t id = 2; id <= depth + 1; id++) {
		const uint64_t previous_end = result.end_ns;

		ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&self->rig.job, id, &result));
		EXPECT_LE(previous_end, result.start_ns);
	}
	EXPECT_EQ(0, job_finish(&other));
}

TEST_F(queue, uncollected_results_are_kept_and_bounded)
{
	const uint32_t limit = device_info(self->rig.fd).max_results;
	struct drm_neutron_submit args;
	struct job job;

	ASSERT_EQ(0, job_create(&job, self->rig.fd, 1));
	args = submit_arguments(&job);
	for (uint32_t id = 1; id <= limit; id++)
		ASSERT_TRUE(eventually(submit(self->rig.fd, args) == id));

	ASSERT_TRUE(eventually(driver_counters(self->rig.fd).jobs_completed == limit));
	EXPECT_EQ(-EBUSY, submit(self->rig.fd, args));
	EXPECT_EQ(0, job_run(&job)) TH_LOG("a job that keeps no result needs no room for one");

	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, poll_result(self->rig.fd, 1));
	EXPECT_LT(0, submit(self->rig.fd, args));
}

TEST_F(queue, each_job_has_its_own_result)
{
	struct job *job = &self->rig.job;
	struct drm_neutron_wait result;

	ASSERT_EQ(0, npu_behave(&self->rig.npu, .fault = FAULT_ERROR, .fault_after = 1,
				.fault_count = 1, .error_code = 442));
	for (int id = 1; id <= 3; id++)
		ASSERT_EQ(id, job_queue(job, 0));

	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(job, 3, &result));
	EXPECT_EQ(0, result.firmware_code);
	EXPECT_EQ(DRM_NEUTRON_STATUS_FIRMWARE_ERROR, job_collect(job, 2, &result));
	EXPECT_EQ(442, result.firmware_code);
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(job, 1, NULL));
}

/*
 * First come, first served would run the greedy client's second job next, and taking turns would
 * run it after one of the other's. The expectation follows the measured times, whatever they are.
 */
TEST_F(queue, a_client_waits_until_others_have_had_as_much_time)
{
	struct drm_neutron_wait long_job, next_job, small_job;
	struct job *greedy = &self->rig.job;
	struct job modest;
	uint64_t served = 0;

	ASSERT_EQ(0, job_create(&modest, npu_open(&self->rig.npu), 64));
	ASSERT_EQ(0, npu_behave(&self->rig.npu, .hold = true));
	for (int id = 1; id <= 8; id++)
		ASSERT_EQ(id, job_queue(greedy, 0));
	ASSERT_TRUE(eventually(npu_counters(&self->rig.npu).jobs == 1));
	for (int id = 1; id <= 8; id++)
		ASSERT_EQ(id, job_queue(&modest, 0));
	sleep_ms(1000);
	ASSERT_EQ(0, device_fixture_release(&self->rig));

	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(greedy, 1, &long_job));
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(greedy, 2, &next_job));
	for (int id = 1; id <= 8 && served < long_job.end_ns - long_job.start_ns; id++) {
		ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&modest, id, &small_job));
		EXPECT_LT(small_job.start_ns, next_job.start_ns);
		served = small_job.signal_ns - long_job.signal_ns;
	}
}

/* The reboot happens on the healthy client's turn. It takes far longer than all of its jobs. */
TEST_F(queue, a_client_pays_for_the_reset_that_its_job_causes)
{
	const uint32_t boot_ms = 2000;
	struct drm_neutron_wait its_next, result;
	struct job *faulty = &self->rig.job;
	uint64_t first_start = 0, served = 0;
	struct job healthy;

	ASSERT_EQ(0, job_create(&healthy, npu_open(&self->rig.npu), 64));
	ASSERT_TRUE(npu_keep_powered(&self->rig.npu));
	ASSERT_EQ(0, job_run(faulty));
	ASSERT_EQ(0, npu_behave(&self->rig.npu, .fault = FAULT_HALT, .fault_count = 1, .hold = true,
				.boot_us = boot_ms * 1000));
	ASSERT_EQ(2, job_queue(faulty, 0));
	ASSERT_EQ(3, job_queue(faulty, 0));
	ASSERT_TRUE(eventually(npu_counters(&self->rig.npu).jobs == 2));
	for (int id = 1; id <= 4; id++)
		ASSERT_EQ(id, job_queue(&healthy, 0));
	ASSERT_EQ(0, firmware_hold(self->rig.npu.firmware, false));

	ASSERT_EQ(DRM_NEUTRON_STATUS_FAULT, job_collect(faulty, 2, NULL));
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(faulty, 3, &its_next));
	for (int id = 1; id <= 4 && served < boot_ms * NS_PER_MS; id++) {
		ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&healthy, id, &result));
		EXPECT_LT(result.start_ns, its_next.start_ns);
		first_start = first_start ?: result.start_ns;
		served = result.signal_ns - first_start;
	}
}

TEST_F(queue, time_spent_idle_earns_no_credit)
{
	struct drm_neutron_wait late, steady;
	struct job *job = &self->rig.job;
	uint64_t held_at, owed = 0, served = 0;
	struct job newcomer;

	/* One client alone uses more time than the newcomer will ask for in all. */
	ASSERT_EQ(0, job_create(&newcomer, npu_open(&self->rig.npu), 64));
	ASSERT_EQ(0, npu_behave(&self->rig.npu, .job_us = 2000000));
	ASSERT_EQ(0, job_run(job));

	held_at = monotonic_ns();
	ASSERT_LE(0, device_fixture_hold(&self->rig));
	ASSERT_EQ(3, job_queue(job, 0));
	for (int id = 1; id <= 5; id++)
		ASSERT_EQ(id, job_queue(&newcomer, 0));
	ASSERT_EQ(0, npu_behave(&self->rig.npu, .job_us = 250000));
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(job, 3, &steady));

	/* The newcomer is owed the time of the held job, and no more. */
	for (int id = 1; id <= 5; id++) {
		ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&newcomer, id, &late));
		owed = owed ?: late.start_ns - held_at;
		EXPECT_TRUE(served <= owed || steady.start_ns < late.start_ns);
		served += late.end_ns - late.start_ns;
	}
}

TEST_F(queue, a_stream_of_new_clients_does_not_starve_an_old_one)
{
	struct job fresh[4];
	const int depth = ARRAY_SIZE(fresh);
	int status = -ETIME, opened = 0;

	ASSERT_EQ(0, npu_behave(&self->rig.npu, .job_us = 200000));
	ASSERT_EQ(0, job_run(&self->rig.job));

	for (; status == -ETIME && opened < 10 * depth; opened++) {
		struct job *job = &fresh[opened % depth];

		if (opened == depth)
			ASSERT_EQ(2, job_queue(&self->rig.job, 0));
		if (opened >= depth) {
			ASSERT_EQ(0, job_finish(job) ?: job_destroy(job) ?: close(job->bo.fd));
			status = poll_result(self->rig.fd, 2);
		}
		ASSERT_EQ(0, job_create(job, npu_open(&self->rig.npu), 64) ?: job_start(job));
	}

	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, status);
}

TEST_F(queue, a_wait_that_gives_up_collects_nothing)
{
	struct drm_neutron_wait wait = { .job_id = 2 };

	ASSERT_LE(0, device_fixture_hold(&self->rig));
	ASSERT_EQ(2, job_queue(&self->rig.job, 0));
	EXPECT_EQ(-ETIME, poll_result(self->rig.fd, 2));

	wait.deadline_ns = monotonic_ns() + 50 * NS_PER_MS;
	EXPECT_EQ(-ETIME, call(self->rig.fd, DRM_IOCTL_NEUTRON_WAIT, &wait));
	EXPECT_LE(wait.deadline_ns, monotonic_ns());

	ASSERT_EQ(0, device_fixture_release(&self->rig));
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&self->rig.job, 2, NULL));
}

static void ignore(int signal)
{
}

TEST_F(queue, a_wait_can_be_interrupted_and_repeated)
{
	const struct itimerval often = { { 0, 20000 }, { 0, 20000 } }, never = { 0 };
	struct drm_neutron_wait wait = { .job_id = 2, .deadline_ns = INT64_MAX };

	ASSERT_LE(0, device_fixture_hold(&self->rig));
	ASSERT_EQ(2, job_queue(&self->rig.job, 0));
	ASSERT_EQ(0, sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &often, NULL));

	for (int i = 0; i < 5; i++) {
		const int error = ioctl(self->rig.fd, DRM_IOCTL_NEUTRON_WAIT, &wait) ? errno : 0;

		EXPECT_EQ(EINTR, error);
	}

	ASSERT_EQ(0, device_fixture_release(&self->rig));
	EXPECT_EQ(0, call(self->rig.fd, DRM_IOCTL_NEUTRON_WAIT, &wait));
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, wait.status);
	EXPECT_EQ(0, setitimer(ITIMER_REAL, &never, NULL));
}

TEST_F(queue, closing_cancels_the_jobs_that_have_not_started)
{
	const int running = device_fixture_hold(&self->rig);
	struct job leaver;
	int queued;

	ASSERT_EQ(0, job_create(&leaver, npu_open(&self->rig.npu), 64));
	ASSERT_EQ(0, job_start(&leaver));
	queued = syncobj_export(leaver.bo.fd, leaver.syncobj);
	ASSERT_EQ(0, job_destroy(&leaver));
	ASSERT_EQ(0, close(leaver.bo.fd));

	ASSERT_EQ(0, device_fixture_release(&self->rig));
	EXPECT_EQ(0, sync_file_result(running));
	EXPECT_EQ(-ECANCELED, sync_file_result(queued));
	EXPECT_EQ(1, npu_counters(&self->rig.npu).jobs);
}

TEST_F(queue, the_hung_job_of_a_closed_file_does_not_wait_out_its_timeout)
{
	struct job leaver;
	int hung;

	ASSERT_EQ(0, npu_behave(&self->rig.npu, .fault = FAULT_HANG, .fault_count = 1));
	ASSERT_EQ(0, job_create(&leaver, npu_open(&self->rig.npu), 64));
	ASSERT_EQ(1, job_queue(&leaver, device_info(self->rig.fd).max_timeout_ms));
	ASSERT_TRUE(eventually(npu_counters(&self->rig.npu).jobs == 1));
	hung = syncobj_export(leaver.bo.fd, leaver.syncobj);
	ASSERT_EQ(0, job_destroy(&leaver));
	ASSERT_EQ(0, close(leaver.bo.fd));

	EXPECT_EQ(0, job_run(&self->rig.job));
	EXPECT_EQ(-ECANCELED, sync_file_result(hung));
}

TEST_HARNESS_MAIN
