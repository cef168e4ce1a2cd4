// SPDX-License-Identifier: MIT
/*
 * The path that silicon takes: a device-tree node, mapped registers, clocks and a real SMMUv3
 * driver. Behind the nodes of plain-memory.dtsi is RAM, so no firmware ever answers.
 */

#include <fcntl.h>
#include <limits.h>
#include <sys/klog.h>
#include <sys/mman.h>

#include "support/guest/fixture.h"

#define NAME "80000000.npu"
#define POOLED_NAME "80100000.npu"
#define READ_ALL_OF_THE_LOG 3

/* Over half of the pool and beyond the page allocator, but a fraction of the system's CMA. */
#define MOST_OF_THE_POOL (12 << 20)

static int open_by_name(struct npu *npu, const char *name)
{
	struct firmware_paths *paths = &npu->paths;

	snprintf(paths->name, sizeof(paths->name), "%s", name);
	snprintf(paths->sysfs, sizeof(paths->sysfs), "/sys/bus/platform/devices/%s", name);
	return firmware_find_node(paths) ?: npu_open(npu);
}

FIXTURE(devicetree)
{
	struct npu npu;
	int fd;
};

FIXTURE_SETUP(devicetree)
{
	self->fd = open_by_name(&self->npu, NAME);
	ASSERT_LE(0, self->fd);
}

FIXTURE_TEARDOWN(devicetree)
{
	close(self->fd);
}

static int run_job(int fd)
{
	struct job job;
	int ret;

	ret = job_create(&job, fd, 64);
	if (ret)
		return ret;
	ret = job_run(&job);
	job_destroy(&job);
	return ret;
}

TEST_F(devicetree, probes_as_an_imx95_behind_the_smmu)
{
	struct drm_neutron_device_info info = { 0 };
	struct drm_neutron_query query = {
		.type = DRM_NEUTRON_QUERY_DEVICE,
		.size = sizeof(info),
		.pointer = (uintptr_t)&info,
	};
	char iommu[PATH_MAX];

	ASSERT_EQ(0, call(self->fd, DRM_IOCTL_NEUTRON_QUERY, &query));
	EXPECT_STREQ("imx95", info.target);
	EXPECT_TRUE(info.features & DRM_NEUTRON_FEATURE_IOMMU);
	ASSERT_NE(NULL, realpath("/sys/bus/platform/devices/" NAME "/iommu", iommu));
	EXPECT_NE(NULL, strstr(iommu, "smmu3"));
}

TEST_F(devicetree, boot_times_out_for_each_client_and_the_device_powers_down)
{
	const struct drm_neutron_counters before = driver_counters(self->fd);
	const int other = npu_open(&self->npu);
	char status[32];

	ASSERT_LE(0, other);
	EXPECT_EQ(-EIO, run_job(self->fd));
	EXPECT_EQ(-EIO, run_job(other));
	close(other);

	EXPECT_EQ(before.jobs_failed + 2, driver_counters(self->fd).jobs_failed);
	EXPECT_EQ(0, driver_counters(self->fd).boots);
	EXPECT_TRUE(eventually(
		npu_read(&self->npu, "power/runtime_status", status, sizeof(status)) >= 0 &&
		!strcmp(status, "suspended")));
}

TEST_F(devicetree, binds_again_after_an_unbind)
{
	ASSERT_EQ(0, npu_unbind(&self->npu));
	EXPECT_EQ(-ENODEV, run_job(self->fd));
	close(self->fd);

	ASSERT_EQ(0, npu_bind(&self->npu));
	self->fd = npu_open(&self->npu);
	ASSERT_LE(0, self->fd);
	EXPECT_EQ(-EIO, run_job(self->fd));
}

TEST(buffers_come_from_the_memory_region_and_return_after_an_unbind)
{
	struct npu npu = { 0 };
	const int old = open_by_name(&npu, POOLED_NAME);
	struct bo first, second;
	int fd;

	ASSERT_LE(0, old);
	ASSERT_EQ(0, bo_create(&first, old, MOST_OF_THE_POOL));
	EXPECT_EQ(-ENOMEM, bo_create(&second, old, MOST_OF_THE_POOL));

	ASSERT_EQ(0, npu_unbind(&npu));
	ASSERT_EQ(0, npu_bind(&npu));
	fd = npu_open(&npu);
	ASSERT_LE(0, fd);
	EXPECT_EQ(-ENOMEM, bo_create(&second, fd, MOST_OF_THE_POOL));

	munmap(first.data, first.size);
	close(old);
	ASSERT_TRUE(eventually(bo_create(&second, fd, MOST_OF_THE_POOL) == 0));
	EXPECT_EQ(0, bo_destroy(&second));
	close(fd);
}

TEST(a_fallback_compatible_gives_the_target)
{
	struct npu npu = { 0 };
	char target[32];

	ASSERT_LE(0, open_by_name(&npu, POOLED_NAME));
	ASSERT_EQ(0, npu_read(&npu, "target", target, sizeof(target)));
	EXPECT_STREQ("imx95", target);
}

/* Each assignment leaves an entry on a list, and a line in the kernel's log. */
TEST(the_memory_region_is_assigned_only_once)
{
	static const char line[] = POOLED_NAME ": assigned reserved memory";
	static char log[1 << 18];
	struct npu npu = { 0 };
	const char *first;

	ASSERT_LE(0, open_by_name(&npu, POOLED_NAME));
	ASSERT_EQ(0, npu_unbind(&npu) ?: npu_bind(&npu));
	ASSERT_LT(0, klogctl(READ_ALL_OF_THE_LOG, log, sizeof(log) - 1));
	first = strstr(log, line);
	ASSERT_NE(NULL, first);
	EXPECT_EQ(NULL, strstr(first + 1, line));
}

TEST_HARNESS_MAIN
