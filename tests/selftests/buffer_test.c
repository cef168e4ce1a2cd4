// SPDX-License-Identifier: MIT
/* What a new buffer holds, who pays for it and how long it lives, with and without an IOMMU. */
#include <sys/mman.h>
#include <sys/stat.h>

#include "support/guest/device_harness.h"

#define CGROUPS "/sys/fs/cgroup"
#define CGROUP CGROUPS "/neutron-selftest"

DEVICE_FIXTURE_ON_BOTH_BOARDS(buffer);

TEST_F(buffer, runs_a_job_whose_tensors_span_many_pages)
{
	struct job job;

	ASSERT_EQ(0, job_create(&job, self->rig.fd, 400 * 1000 + 1));
	EXPECT_EQ(2 * MIB, job.bo.size);
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&job, job_queue(&job, 0), NULL));
	EXPECT_TRUE(job_is_right(&job));
	EXPECT_EQ(0, job_run(&job));
	EXPECT_EQ(0, job_destroy(&job));
}

TEST_F(buffer, features_say_what_the_board_has)
{
	const bool iommu = !variant->board;
	const int frame = udmabuf_create(PAGE);

	EXPECT_EQ(iommu, !!(device_info(self->rig.fd).features & DRM_NEUTRON_FEATURE_IOMMU));
	EXPECT_EQ(iommu, !!(device_info(self->rig.fd).features & DRM_NEUTRON_FEATURE_BIND));
	EXPECT_EQ(iommu ? 0 : -EOPNOTSUPP, bo_bind(&self->rig.job.bo, 0, PAGE, frame, 0, 0));
}

TEST_F(buffer, is_zero_for_the_cpu_and_for_the_device)
{
	struct job job;
	struct bo used;

	ASSERT_EQ(0, bo_create(&used, self->rig.fd, MIB));
	memset(used.data, 0x55, MIB);
	ASSERT_EQ(0, bo_sync(&used, DRM_NEUTRON_SYNC_TO_DEVICE, 0, MIB));
	ASSERT_EQ(0, bo_destroy(&used));

	ASSERT_EQ(0, job_create(&job, self->rig.fd, PAGE));
	EXPECT_TRUE(is_filled(job.bo.data + job.plan.size, MIB - job.plan.size, 0));

	/* The job reads a page that this client has never synced. */
	job.plan.input = MIB - PAGE;
	ASSERT_EQ(0, job_program(&job));
	ASSERT_EQ(0, job_submit(&job));
	ASSERT_EQ(0, job_wait(&job));
	ASSERT_EQ(0, bo_sync(&job.bo, DRM_NEUTRON_SYNC_FROM_DEVICE, 0, MIB));
	EXPECT_TRUE(is_filled(job.bo.data + job.plan.output, PAGE, job.addend));
	EXPECT_TRUE(is_filled(job.bo.data + job.plan.size, MIB - job.plan.size, 0));
	EXPECT_EQ(0, job_destroy(&job));
}

static int mmap_error(int fd, uint64_t offset, size_t size, int flags)
{
	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, (off_t)offset);

	return map == MAP_FAILED ? -errno : munmap(map, size);
}

TEST_F(buffer, maps_shared_within_bounds_and_for_its_owner_only)
{
	struct drm_neutron_create_bo create = { .size = MIB };
	const int stranger = npu_open(&self->rig.npu);

	ASSERT_EQ(0, call(self->rig.fd, DRM_IOCTL_NEUTRON_CREATE_BO, &create));
	EXPECT_EQ(0, mmap_error(self->rig.fd, create.map_offset, MIB, MAP_SHARED));
	EXPECT_EQ(-EINVAL, mmap_error(self->rig.fd, create.map_offset, MIB, MAP_PRIVATE));
	EXPECT_EQ(-EINVAL, mmap_error(self->rig.fd, create.map_offset, MIB + PAGE, MAP_SHARED));
	EXPECT_EQ(-EACCES, mmap_error(stranger, create.map_offset, MIB, MAP_SHARED));
	EXPECT_EQ(MAP_FAILED, mremap(self->rig.job.bo.data, MIB, 2 * MIB, MREMAP_MAYMOVE));
	close(stranger);
}

TEST_F(buffer, outlives_its_handle_while_it_is_mapped)
{
	const uint64_t before = npu_counters(&self->rig.npu).dma_bytes;
	struct drm_gem_close gem_close = { 0 };
	struct bo bo;

	ASSERT_EQ(0, bo_create(&bo, self->rig.fd, MIB));
	bo.data[0] = 7;
	gem_close.handle = bo.handle;
	ASSERT_EQ(0, call(self->rig.fd, DRM_IOCTL_GEM_CLOSE, &gem_close));

	EXPECT_EQ(-ENOENT, bo_sync(&bo, DRM_NEUTRON_SYNC_TO_DEVICE, 0, PAGE));
	EXPECT_EQ(7, bo.data[0]);
	EXPECT_EQ(0, bo.data[MIB - 1]);
	EXPECT_EQ(before + MIB, npu_counters(&self->rig.npu).dma_bytes);

	munmap(bo.data, MIB);
	EXPECT_EQ(before, npu_counters(&self->rig.npu).dma_bytes);
}

TEST_F(buffer, outlives_its_handle_and_its_mapping_while_jobs_use_it)
{
	const int running = device_fixture_hold(&self->rig);
	const int64_t queued = job_queue(&self->rig.job, 0);

	ASSERT_LE(0, running);
	ASSERT_EQ(0, bo_destroy(&self->rig.job.bo));
	EXPECT_EQ(MIB, npu_counters(&self->rig.npu).dma_bytes);

	ASSERT_EQ(0, device_fixture_release(&self->rig));
	EXPECT_EQ(0, sync_file_result(running));
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&self->rig.job, queued, NULL));
	EXPECT_TRUE(eventually(npu_counters(&self->rig.npu).dma_bytes == 0));
}

TEST_F(buffer, many_clients_come_and_go_without_a_trace)
{
	const struct neutron_virt_counters before = npu_counters(&self->rig.npu);

	for (int i = 0; i < 20; i++) {
		const int fd = npu_open(&self->rig.npu);
		struct job job;

		ASSERT_EQ(0, job_create(&job, fd, 64));
		ASSERT_EQ(0, i % 2 ? job_run(&job) : job_start(&job));
		munmap(job.bo.data, job.bo.size);
		close(fd);
	}

	EXPECT_TRUE(eventually(npu_counters(&self->rig.npu).dma_bytes == before.dma_bytes));
	EXPECT_TRUE(eventually(npu_counters(&self->rig.npu).domains == before.domains));
}

static long long cgroup_usage(void)
{
	char text[32];

	read_text(CGROUP "/memory.current", text, sizeof(text));
	return strtoll(text, NULL, 10);
}

TEST_F(buffer, is_charged_to_the_cgroup_and_fails_at_its_limit)
{
	struct drm_neutron_create_bo create = { .size = 4 * MIB };
	char limit[32];
	long long before;

	ASSERT_EQ(0, write_text(CGROUPS "/cgroup.subtree_control", "+memory"));
	ASSERT_TRUE(!mkdir(CGROUP, 0755) || errno == EEXIST);
	ASSERT_EQ(0, write_text(CGROUP "/cgroup.procs", "0"));

	/* The counter runs ahead of the truth by a batch on each CPU. */
	before = cgroup_usage();
	EXPECT_EQ(0, call(self->rig.fd, DRM_IOCTL_NEUTRON_CREATE_BO, &create));
	EXPECT_LE(before + 3 * MIB, cgroup_usage());

	snprintf(limit, sizeof(limit), "%lld", cgroup_usage() + 2 * (long long)MIB);
	EXPECT_EQ(0, write_text(CGROUP "/memory.max", limit));
	EXPECT_EQ(-ENOMEM, call(self->rig.fd, DRM_IOCTL_NEUTRON_CREATE_BO, &create));

	EXPECT_EQ(0, write_text(CGROUPS "/cgroup.procs", "0"));
	EXPECT_EQ(0, rmdir(CGROUP));
	EXPECT_EQ(0, call(self->rig.fd, DRM_IOCTL_NEUTRON_CREATE_BO, &create));
}

DEVICE_FIXTURE(pinned);

static long long resident_kib(void)
{
	return read_labelled_number("/proc/self/status", "VmRSS:");
}

/* The OOM killer goes by that. The counter may lag by a batch on each CPU. */
TEST_F(pinned, pages_count_in_the_resident_size_of_who_maps_them)
{
	const long long before = resident_kib();
	struct bo bo;

	ASSERT_EQ(0, bo_create(&bo, self->rig.fd, 16 * MIB));
	EXPECT_LE(before + 15 * 1024, resident_kib());

	bo.data[PAGE] = 7;
	ASSERT_EQ(0, madvise(bo.data, bo.size, MADV_DONTNEED));
	EXPECT_EQ(7, bo.data[PAGE]);
	EXPECT_EQ(0, bo.data[0]);

	ASSERT_EQ(0, bo_destroy(&bo));
	EXPECT_GT(before + 1024, resident_kib());
}

TEST_HARNESS_MAIN
