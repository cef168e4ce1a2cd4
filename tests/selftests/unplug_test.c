// SPDX-License-Identifier: MIT
/* Devices that come and go: unbind, hot-unplug, failed probes and several NPUs at once. */
#include <pthread.h>
#include <sys/stat.h>

#include "support/guest/fixture.h"

#define QUEUED 4

FIXTURE(removal)
{
	struct npu npu;
	int fd;
	struct job job;
};

FIXTURE_VARIANT(removal)
{
	bool unplug;
	struct firmware_board board;
};

FIXTURE_VARIANT_ADD(removal, unbind){ .unplug = false };
FIXTURE_VARIANT_ADD(removal, unplug){ .unplug = true };
FIXTURE_VARIANT_ADD(removal, unplug_without_iommu){ true, { .flags = NEUTRON_VIRT_PLUG_NO_IOMMU } };

FIXTURE_SETUP(removal)
{
	SET_UP_NPU_AND_JOB(&variant->board, NULL);
}

FIXTURE_TEARDOWN(removal)
{
	job_destroy(&self->job);
	close(self->fd);
	EXPECT_TRUE(eventually(npu_holds_nothing(&self->npu)));
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

static int remove_npu(struct npu *npu, const FIXTURE_VARIANT(removal) * variant)
{
	if (!variant->unplug)
		return npu_unbind(npu);
	npu_unplug(npu);
	return 0;
}

TEST_F(removal, with_a_file_open_and_a_buffer_mapped)
{
	struct bo untouched, late;

	ASSERT_EQ(0, bo_create(&untouched, self->fd, 1));
	ASSERT_EQ(0, job_run(&self->job));
	ASSERT_EQ(0, remove_npu(&self->npu, variant));

	EXPECT_EQ(-ENOENT, npu_open(&self->npu));
	EXPECT_EQ(-ENODEV, bo_create(&late, self->fd, 1));
	EXPECT_EQ(-ENODEV, job_sync_input(&self->job));
	EXPECT_EQ(-ENODEV, job_submit(&self->job));

	EXPECT_TRUE(job_is_right(&self->job));
	memset(untouched.data, 1, untouched.size);
	EXPECT_EQ(1, untouched.data[untouched.size - 1]);
	bo_destroy(&untouched);
}

TEST_F(removal, with_jobs_running_and_queued)
{
	struct job other;
	int fences[QUEUED];

	ASSERT_EQ(0, job_create(&other, npu_open(&self->npu), 64));
	ASSERT_EQ(0, npu_behave(&self->npu, .hold = true));
	for (int i = 0; i < QUEUED; i++) {
		struct job *job = i % 2 ? &other : &self->job;

		ASSERT_EQ(0, job_start(job));
		fences[i] = syncobj_export(job->bo.fd, job->syncobj);
	}
	ASSERT_TRUE(eventually(npu_counters(&self->npu).jobs == 1));
	ASSERT_EQ(0, remove_npu(&self->npu, variant));
	job_destroy(&other);

	for (int i = 0; i < QUEUED; i++)
		EXPECT_EQ(-ENODEV, sync_file_result(fences[i]));
	EXPECT_EQ(1, npu_counters(&self->npu).jobs);
	close(other.bo.fd);
}

struct waiter {
	struct job *job;
	int64_t id;
	int result;
};

static void *wait_for_job(void *argument)
{
	struct waiter *waiter = argument;

	waiter->result = job_collect(waiter->job, waiter->id, NULL);
	return NULL;
}

TEST_F(removal, wakes_a_waiter)
{
	struct waiter waiter = { .job = &self->job };
	pthread_t thread;

	ASSERT_EQ(0, npu_behave(&self->npu, .hold = true));
	waiter.id = job_queue(&self->job, 0);
	ASSERT_EQ(0, pthread_create(&thread, NULL, wait_for_job, &waiter));
	ASSERT_TRUE(eventually(npu_counters(&self->npu).jobs == 1));
	sleep_ms(50);
	ASSERT_EQ(0, remove_npu(&self->npu, variant));
	pthread_join(thread, NULL);
	/* The second is for a thread that had not begun to wait. */
	EXPECT_TRUE(waiter.result == DRM_NEUTRON_STATUS_UNPLUGGED || waiter.result == -ENODEV);
}

TEST_F(removal, during_a_boot)
{
	int fence;

	ASSERT_EQ(0, npu_behave(&self->npu, .boot_fault = BOOT_SILENT));
	ASSERT_EQ(0, job_start(&self->job));
	fence = syncobj_export(self->fd, self->job.syncobj);
	ASSERT_TRUE(eventually(npu_counters(&self->npu).boots == 1));
	ASSERT_EQ(0, remove_npu(&self->npu, variant));
	EXPECT_EQ(-ENODEV, sync_file_result(fence));
}

TEST_F(removal, during_recoveries)
{
	int fences[8 * QUEUED];

	ASSERT_EQ(0, npu_behave(&self->npu, .fault = FAULT_HALT, .hold = true));
	for (size_t i = 0; i < ARRAY_SIZE(fences); i++) {
		ASSERT_EQ(0, job_start(&self->job));
		fences[i] = syncobj_export(self->fd, self->job.syncobj);
	}
	ASSERT_EQ(0, firmware_hold(self->npu.firmware, false));
	EXPECT_EQ(-EFAULT, sync_file_result(fences[0]));
	ASSERT_EQ(0, remove_npu(&self->npu, variant));
	for (size_t i = 1; i < ARRAY_SIZE(fences); i++) {
		const int result = sync_file_result(fences[i]);

		EXPECT_TRUE(result == -EFAULT || result == -ENODEV)
		TH_LOG("job %zu: %d", i, result);
	}
}

TEST_F(removal, as_the_power_goes_off)
{
	ASSERT_EQ(0, npu_write(&self->npu, "power/autosuspend_delay_ms", "0"));
	ASSERT_EQ(0, job_run(&self->job));
	EXPECT_EQ(0, remove_npu(&self->npu, variant));
}

TEST_F(removal, with_the_power_held_on)
{
	ASSERT_EQ(0, npu_write(&self->npu, "power/control", "on"));
	ASSERT_EQ(0, job_run(&self->job));
	EXPECT_EQ(0, remove_npu(&self->npu, variant));
}

FIXTURE(devices)
{
	struct npu npus[3];
	struct job jobs[3];
};

FIXTURE_SETUP(devices)
{
}

FIXTURE_TEARDOWN(devices)
{
	for (size_t i = 0; i < ARRAY_SIZE(self->npus); i++)
		EXPECT_EQ(0, npu_destroy(&self->npus[i]));
}

TEST_F(devices, are_independent)
{
	const struct firmware_board boards[] = { {},
						 { .flags = NEUTRON_VIRT_PLUG_NO_IOMMU },
						 { .target = "imx95" } };
	char target[32];

	for (size_t i = 0; i < ARRAY_SIZE(boards); i++) {
		ASSERT_EQ(0, npu_create(&self->npus[i], &boards[i], NULL));
		ASSERT_EQ(0, job_create(&self->jobs[i], npu_open(&self->npus[i]), 64));
	}
	ASSERT_EQ(0, npu_read(&self->npus[2], "target", target, sizeof(target)));
	EXPECT_STREQ("imx95", target);

	ASSERT_EQ(0, npu_behave(&self->npus[0], .hold = true));
	ASSERT_EQ(0, npu_behave(&self->npus[2], .fault = FAULT_HALT));
	ASSERT_EQ(0, job_start(&self->jobs[0]));
	EXPECT_EQ(0, job_run(&self->jobs[1]));
	EXPECT_EQ(-EFAULT, job_run(&self->jobs[2]));
	npu_unplug(&self->npus[2]);
	EXPECT_EQ(0, job_run(&self->jobs[1]));
	ASSERT_EQ(0, npu_behave(&self->npus[0]));
	EXPECT_EQ(0, job_finish(&self->jobs[0]));

	EXPECT_EQ(1, npu_counters(&self->npus[0]).jobs);
	EXPECT_EQ(2, npu_counters(&self->npus[1]).jobs);
	EXPECT_EQ(0, npu_read_number(&self->npus[0], "resets"));
}

TEST_F(devices, bind_again_while_old_files_are_open)
{
	struct npu *npu = &self->npus[0];

	ASSERT_EQ(0, npu_create(npu, NULL, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(self->jobs); i++) {
		if (i) {
			ASSERT_EQ(0, npu_unbind(npu));
			ASSERT_EQ(0, npu_bind(npu));
			EXPECT_EQ(-ENODEV, job_submit(&self->jobs[i - 1]));
		}
		ASSERT_EQ(0, job_create(&self->jobs[i], npu_open(npu), 64));
		EXPECT_EQ(0, job_run(&self->jobs[i]));
	}

	/* The old files must not take the new binding's domain or mappings with them. */
	for (int i = 0; i < 2; i++) {
		job_destroy(&self->jobs[i]);
		close(self->jobs[i].bo.fd);
	}
	EXPECT_EQ(0, job_run(&self->jobs[2]));
}

static nlink_t count_iommu_groups(void)
{
	struct stat status = { 0 };

	stat("/sys/kernel/iommu_groups", &status);
	return status.st_nlink;
}

TEST_F(devices, leak_nothing_over_many_cycles)
{
	struct npu *npu = &self->npus[0];
	struct job *job = &self->jobs[0];
	const nlink_t groups = count_iommu_groups();

	for (int i = 0; i < 10; i++) {
		ASSERT_EQ(0, npu_create(npu, NULL, NULL));
		ASSERT_EQ(0, job_create(job, npu_open(npu), 64));
		EXPECT_EQ(0, job_run(job));
		EXPECT_FALSE(npu_holds_nothing(npu));
		EXPECT_LT(groups, count_iommu_groups());
		job_destroy(job);
		close(job->bo.fd);
		npu_unplug(npu);
		EXPECT_TRUE(eventually(npu_holds_nothing(npu)));
		ASSERT_EQ(0, npu_destroy(npu));
	}
	EXPECT_TRUE(eventually(count_iommu_groups() <= groups));
}

TEST_F(devices, probe_fails_without_an_interrupt)
{
	const struct firmware_board board = { .flags = NEUTRON_VIRT_PLUG_NO_INTERRUPT };

	EXPECT_EQ(-ENODEV, npu_create(&self->npus[0], &board, NULL));
	EXPECT_TRUE(npu_holds_nothing(&self->npus[0]));
}

TEST_F(devices, probe_fails_without_power_and_can_be_repeated)
{
	struct npu *npu = &self->npus[0];

	ASSERT_EQ(-ENODEV,
		  npu_create(npu, NULL,
			     &(struct firmware_behaviour){ .hardware = NEUTRON_VIRT_FAIL_POWER }));
	ASSERT_EQ(0, npu_behave(npu));
	ASSERT_EQ(0, npu_bind(npu));
	ASSERT_EQ(0, job_create(&self->jobs[0], npu_open(npu), 64));
	EXPECT_EQ(0, job_run(&self->jobs[0]));
}

TEST_HARNESS_MAIN
