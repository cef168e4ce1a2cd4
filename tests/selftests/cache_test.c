// SPDX-License-Identifier: MIT
/* The device is not coherent: each sync is needed, and moves what it names and nothing else. */
#include "support/guest/fixture.h"

#define MIB (1 << 20)

FIXTURE(cache)
{
	struct npu npu;
	int fd;
	struct job job;
};

FIXTURE_VARIANT(cache)
{
	struct firmware_board board;
};

FIXTURE_VARIANT_ADD(cache, iommu){};
FIXTURE_VARIANT_ADD(cache, no_iommu){ .board.flags = NEUTRON_VIRT_PLUG_NO_IOMMU };

FIXTURE_SETUP(cache)
{
	SET_UP_NPU_AND_JOB(&variant->board, NULL);
	ASSERT_EQ(0, job_run(&self->job));
}

FIXTURE_TEARDOWN(cache)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

TEST_F(cache, without_the_input_sync_the_old_input_is_used)
{
	struct job *job = &self->job;
	uint8_t old_output[256];

	memcpy(old_output, job->bo.data + job->plan.output, sizeof(old_output));
	memset(job->bo.data + job->plan.output, 0, sizeof(old_output));
	job_fill(job);
	ASSERT_EQ(0, job_submit(job));
	EXPECT_EQ(-EBADMSG, job_finish(job));
	EXPECT_EQ(0, memcmp(old_output, job->bo.data + job->plan.output, sizeof(old_output)));

	ASSERT_EQ(0, job_sync_input(job));
	ASSERT_EQ(0, job_submit(job));
	EXPECT_EQ(0, job_finish(job));
}

TEST_F(cache, without_the_output_sync_the_old_output_is_seen)
{
	ASSERT_EQ(0, job_start(&self->job));
	ASSERT_EQ(0, job_wait(&self->job));
	EXPECT_FALSE(job_is_right(&self->job));
	ASSERT_EQ(0, job_sync_output(&self->job));
	EXPECT_TRUE(job_is_right(&self->job));
}

TEST_F(cache, without_a_sync_the_old_weights_are_used)
{
	self->job.addend = -40;
	ASSERT_EQ(0, tiny_job_write(&self->job.plan, self->job.bo.data, self->job.addend));
	EXPECT_EQ(-EBADMSG, job_run(&self->job));
	ASSERT_EQ(0, job_program(&self->job));
	EXPECT_EQ(0, job_run(&self->job));
}

TEST_F(cache, sync_that_is_one_byte_short_misses_it)
{
	struct job *job = &self->job;
	uint8_t *last = job->bo.data + job->plan.input + job->plan.elements - 1;

	*last ^= 0x40;
	ASSERT_EQ(0, bo_sync(&job->bo, DRM_NEUTRON_SYNC_TO_DEVICE, job->plan.input,
			     job->plan.elements - 1));
	ASSERT_EQ(0, job_submit(job));
	EXPECT_EQ(-EBADMSG, job_finish(job));
	*last ^= 0x40;
	EXPECT_TRUE(job_is_right(job));
}

TEST_F(cache, sync_from_the_device_drops_unsynced_writes)
{
	self->job.bo.data[MIB - 1] = 1;
	ASSERT_EQ(0, bo_sync(&self->job.bo, DRM_NEUTRON_SYNC_FROM_DEVICE, MIB - 1, 1));
	EXPECT_EQ(0, self->job.bo.data[MIB - 1]);
}

TEST_F(cache, only_the_named_bytes_are_synced)
{
	const struct neutron_virt_counters before = npu_counters(&self->npu);
	struct neutron_virt_counters after;

	ASSERT_EQ(0, bo_sync(&self->job.bo, DRM_NEUTRON_SYNC_TO_DEVICE, 4000, 70001));
	ASSERT_EQ(0, bo_sync(&self->job.bo, DRM_NEUTRON_SYNC_FROM_DEVICE, 12345, 9999));
	after = npu_counters(&self->npu);
	EXPECT_EQ(70001, after.bytes_to_device - before.bytes_to_device);
	EXPECT_EQ(9999, after.bytes_from_device - before.bytes_from_device);
}

/* Behind the IOMMU these tensors span many runs of pages inside one DMA segment. */
TEST_F(cache, large_tensors)
{
	struct job large;

	ASSERT_EQ(0, job_create(&large, self->fd, MIB + 123));
	EXPECT_EQ(0, job_run(&large));
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&large, job_queue(&large, 0), NULL));
	EXPECT_TRUE(job_is_right(&large));
}

TEST_F(cache, firmware_can_get_the_output_wrong)
{
	ASSERT_EQ(0, npu_behave(&self->npu, .fault = FAULT_NO_OUTPUT));
	EXPECT_EQ(-EBADMSG, job_run(&self->job));
	ASSERT_EQ(0, npu_behave(&self->npu, .fault = FAULT_CORRUPT_OUTPUT));
	EXPECT_EQ(-EBADMSG, job_run(&self->job));
	self->job.bo.data[self->job.plan.output] ^= 0xff;
	EXPECT_TRUE(job_is_right(&self->job));
}

TEST_HARNESS_MAIN
