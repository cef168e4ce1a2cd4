// SPDX-License-Identifier: MIT
/*
 * The path that silicon takes: a device-tree node, mapped registers, clocks and a real SMMUv3
 * driver. Behind the node of plain-memory.dtsi is RAM, so no firmware ever answers.
 */

#include <fcntl.h>
#include <limits.h>

#include "support/fixture.h"

#define NAME "80000000.npu"

FIXTURE(devicetree)
{
	struct npu npu;
	int fd;
};

FIXTURE_SETUP(devicetree)
{
	self->npu = (struct npu){ .paths = { .node = "/dev/accel/accel0",
					     .sysfs = "/sys/bus/platform/devices/" NAME,
					     .name = NAME } };
	self->fd = npu_open(&self->npu);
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

TEST_HARNESS_MAIN
