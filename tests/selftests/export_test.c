// SPDX-License-Identifier: MIT
/* A tensor, or a whole buffer, as a dma-buf. */
#include <fcntl.h>
#include <sys/mman.h>

#include "support/guest/device_harness.h"

DEVICE_FIXTURE_ON_BOTH_BOARDS(export);

/* Neither side calls SYNC_BO, so only the CPU-access hooks can make this work. */
TEST_F(export, another_process_writes_the_input_and_this_one_reads_the_output)
{
	struct job *job = &self->rig.job;
	const int input =
		bo_export_range(&job->bo, job->plan.input, PAGE, DRM_NEUTRON_EXPORT_WRITE);
	const int output = bo_export_range(&job->bo, job->plan.output, PAGE, 0);
	const pid_t camera = fork();
	uint8_t result[PAGE];
	int status;

	if (!camera)
		_exit(-dmabuf_fill(input, 0, PAGE, 20));
	ASSERT_EQ(camera, waitpid(camera, &status, 0));
	ASSERT_EQ(0, status);

	/* The read begins while the job is still under way, and has to wait for it. */
	ASSERT_EQ(0, npu_behave(&self->rig.npu, .job_us = 200000));
	ASSERT_EQ(0, job_submit(job));
	ASSERT_EQ(0, dmabuf_read(output, 0, PAGE, result));
	EXPECT_TRUE(is_filled(result, PAGE, 20 + job->addend));
	close(output);
	close(input);
}

TEST_F(export, its_holder_cannot_reach_the_microcode)
{
	struct job *job = &self->rig.job;
	const int input =
		bo_export_range(&job->bo, job->plan.input, PAGE, DRM_NEUTRON_EXPORT_WRITE);
	void *map = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, input, 0);
	uint32_t handle;

	EXPECT_EQ(PAGE, lseek(input, 0, SEEK_END));
	EXPECT_EQ(FD_CLOEXEC, fcntl(input, F_GETFD));
	EXPECT_EQ(-EINVAL, dmabuf_fill(input, 0, 2 * PAGE, 0xff));
	EXPECT_EQ(-EINVAL, dmabuf_fill(input, PAGE, PAGE, 0xff));
	EXPECT_EQ(MAP_FAILED, mremap(map, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
	EXPECT_EQ(-EOPNOTSUPP, prime_import(self->rig.fd, input, &handle));

	ASSERT_EQ(0, dmabuf_fill(input, 0, PAGE, 0xff));
	EXPECT_TRUE(is_filled(job->bo.data + job->plan.input, PAGE, 0xff));
	EXPECT_TRUE(is_filled(job->bo.data + job->plan.output, PAGE, 0));
	EXPECT_EQ(0, job_run(job));
	munmap(map, PAGE);
	close(input);
}

TEST_F(export, is_read_only_unless_asked)
{
	const int tensor = bo_export_range(&self->rig.job.bo, PAGE, PAGE, 0);
	void *map = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, tensor, 0);

	ASSERT_NE(MAP_FAILED, map);
	EXPECT_EQ(-1, mprotect(map, PAGE, PROT_READ | PROT_WRITE));
	EXPECT_EQ(-EACCES, dmabuf_fill(tensor, 0, PAGE, 1));
	munmap(map, PAGE);
	close(tensor);
}

TEST_F(export, outlives_the_handle_the_file_and_the_device)
{
	struct job *job = &self->rig.job;
	const int range = bo_export_range(&job->bo, 8 * PAGE, 3 * PAGE, DRM_NEUTRON_EXPORT_WRITE);
	uint8_t page[PAGE];

	memset(job->bo.data + 10 * PAGE, 9, PAGE);
	ASSERT_EQ(0, bo_sync(&job->bo, DRM_NEUTRON_SYNC_TO_DEVICE, 0, MIB));
	ASSERT_EQ(0, job_destroy(job));
	ASSERT_EQ(0, close(self->rig.fd));
	self->rig.fd = job->bo.fd = -1;

	ASSERT_EQ(0, dmabuf_read(range, 2 * PAGE, PAGE, page));
	EXPECT_TRUE(is_filled(page, PAGE, 9));

	npu_unplug(&self->rig.npu);
	ASSERT_EQ(0, dmabuf_fill(range, PAGE, PAGE, 4));
	ASSERT_EQ(0, dmabuf_read(range, PAGE, PAGE, page));
	EXPECT_TRUE(is_filled(page, PAGE, 4));
	close(range);
}

TEST_F(export, a_whole_buffer_runs_in_another_file)
{
	const int whole = bo_export_whole(&self->rig.job.bo);
	struct job shared = self->rig.job;
	struct bo first;
	uint32_t again;

	/* With a buffer of its own first, the other file gives this one a different address. */
	shared.bo.fd = npu_open(&self->rig.npu);
	ASSERT_EQ(0, bo_create(&first, shared.bo.fd, MIB));
	ASSERT_EQ(0, prime_import(shared.bo.fd, whole, &shared.bo.handle));
	ASSERT_EQ(0, prime_import(shared.bo.fd, whole, &again));
	EXPECT_EQ(shared.bo.handle, again);
	ASSERT_EQ(0, syncobj_create(shared.bo.fd, &shared.syncobj));

	EXPECT_EQ(0, job_run(&shared));
	EXPECT_EQ(0, job_run(&self->rig.job));

	EXPECT_EQ(0, bo_destroy(&first));
	close(shared.bo.fd);
	close(whole);
	EXPECT_EQ(0, job_run(&self->rig.job));
}

TEST_F(export, foreign_memory_does_not_become_a_handle)
{
	struct device_fixture other;
	uint32_t handle;
	int foreign;

	EXPECT_EQ(-EOPNOTSUPP, prime_import(self->rig.fd, udmabuf_create(MIB), &handle));

	ASSERT_EQ(0, device_fixture_create(&other, variant->board));
	foreign = bo_export_whole(&other.job.bo);
	EXPECT_EQ(-EOPNOTSUPP, prime_import(self->rig.fd, foreign, &handle));
	close(foreign);
	EXPECT_EQ(0, device_fixture_destroy(&other));
}

TEST_HARNESS_MAIN
