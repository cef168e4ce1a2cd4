// SPDX-License-Identifier: MIT
/* Each check on an ioctl's arguments: one field of a valid call is spoilt at a time. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "support/guest/device_harness.h"

#define NO_HANDLE 999
#define UNMAPPED 8

/* These use the test's own `request` and `valid`. */
#define WITH(field, value)                             \
	({                                             \
		typeof(valid) changed = valid;         \
                                                       \
		changed.field = (value);               \
		call(self->rig.fd, request, &changed); \
	})
#define UNCHANGED WITH(pad, 0)

DEVICE_FIXTURE(arguments);

TEST_F(arguments, unknown_ioctls_and_bad_pointers)
{
	uint64_t zeros[8] = { 0 };

	EXPECT_EQ(-EINVAL, call(self->rig.fd, DRM_IOWR(DRM_COMMAND_BASE + 0x03, zeros), zeros));
	EXPECT_EQ(-EINVAL, call(self->rig.fd, DRM_IOWR(DRM_COMMAND_BASE + 0x5f, zeros), zeros));
	EXPECT_EQ(-EFAULT, call(self->rig.fd, DRM_IOCTL_NEUTRON_CREATE_BO, NULL));
}

TEST_F(arguments, create_bo)
{
	const unsigned long request = DRM_IOCTL_NEUTRON_CREATE_BO;
	struct drm_neutron_create_bo valid = { .size = 1 };

	EXPECT_EQ(0, UNCHANGED);
	EXPECT_EQ(-EINVAL, WITH(pad, 1));
	EXPECT_EQ(-EINVAL, WITH(size, 0));
	EXPECT_EQ(-EINVAL, WITH(size, 2048 * MIB + 1));
	EXPECT_EQ(-EINVAL, WITH(size, 1ULL << 32));
	EXPECT_EQ(-EINVAL, WITH(size, UINT64_MAX));
	EXPECT_EQ(-EINVAL, WITH(size, UINT64_MAX - MIB + 2));
}

TEST_F(arguments, sync_bo)
{
	const unsigned long request = DRM_IOCTL_NEUTRON_SYNC_BO;
	struct drm_neutron_sync_bo valid = { self->rig.job.bo.handle, 0, 64, MIB - 64 };
	const struct neutron_virt_counters before = npu_counters(&self->rig.npu);

	EXPECT_EQ(-ENOENT, WITH(handle, 0));
	EXPECT_EQ(-ENOENT, WITH(handle, NO_HANDLE));
	EXPECT_EQ(-EINVAL, WITH(direction, 2));
	EXPECT_EQ(-EINVAL, WITH(size, 0));
	EXPECT_EQ(-EINVAL, WITH(size, 65));
	EXPECT_EQ(-EINVAL, WITH(size, UINT64_MAX - 64));
	EXPECT_EQ(-EINVAL, WITH(offset, MIB));
	EXPECT_EQ(-EINVAL, WITH(offset, UINT64_MAX - 8));
	EXPECT_EQ(-EINVAL, WITH(offset, 1ULL << 32));
	EXPECT_EQ(before.bytes_to_device, npu_counters(&self->rig.npu).bytes_to_device);

	EXPECT_EQ(0, WITH(direction, DRM_NEUTRON_SYNC_TO_DEVICE));
	EXPECT_EQ(before.bytes_to_device + 64, npu_counters(&self->rig.npu).bytes_to_device);
}

/* What both submit ioctls have in common. */
#define EXPECT_JOB_CHECKS()                                                    \
	do {                                                                   \
		EXPECT_EQ(-EINVAL, WITH(type, 1));                             \
		EXPECT_EQ(-EINVAL, WITH(pad, 1));                              \
		EXPECT_EQ(-ENOENT, WITH(bo_handle, 0));                        \
		EXPECT_EQ(-ENOENT, WITH(bo_handle, NO_HANDLE));                \
		EXPECT_EQ(-EINVAL, WITH(inference.tensor_offset, 2));          \
		EXPECT_EQ(-EINVAL, WITH(inference.tensor_offset, MIB - 4));    \
		EXPECT_EQ(-EINVAL, WITH(inference.tensor_offset, -4U));        \
		EXPECT_EQ(-EINVAL, WITH(inference.microcode_offset, 8));       \
		EXPECT_EQ(-EINVAL, WITH(inference.microcode_offset, MIB));     \
		EXPECT_EQ(-EINVAL, WITH(inference.microcode_offset, -16U));    \
		EXPECT_EQ(-EINVAL, WITH(inference.tensor_count, 0));           \
		EXPECT_EQ(-EINVAL, WITH(inference.tensor_count, MIB / 4 + 1)); \
		EXPECT_EQ(-EINVAL, WITH(inference.tensor_count, 0x40000001));  \
		for (size_t i = 0; i < ARRAY_SIZE(valid.inference.pad); i++)   \
			EXPECT_EQ(-EINVAL, WITH(inference.pad[i], 1));         \
	} while (0)

TEST_F(arguments, submit_job)
{
	struct job *job = &self->rig.job;
	const unsigned long request = DRM_IOCTL_NEUTRON_SUBMIT_JOB;
	struct drm_neutron_submit_job valid = {
		.bo_handle = job->bo.handle,
		.inference = job_arguments(job),
		.syncobj_handle = job->syncobj,
	};

	EXPECT_JOB_CHECKS();
	EXPECT_EQ(-ENOENT, WITH(syncobj_handle, 0));
	EXPECT_EQ(-ENOENT, WITH(syncobj_handle, NO_HANDLE));
	/* The syncobj still has no fence. */
	EXPECT_EQ(-EINVAL, syncobj_export(self->rig.fd, job->syncobj));

	EXPECT_EQ(0, UNCHANGED);
	EXPECT_EQ(0, job_wait(job));
	EXPECT_EQ(1, npu_counters(&self->rig.npu).jobs);
}

TEST_F(arguments, submit)
{
	const struct drm_neutron_device_info info = device_info(self->rig.fd);
	const unsigned long request = DRM_IOCTL_NEUTRON_SUBMIT;
	struct drm_neutron_submit valid = submit_arguments(&self->rig.job);

	EXPECT_JOB_CHECKS();
	EXPECT_EQ(-EINVAL, WITH(flags, 1 << 3));
	EXPECT_EQ(-EINVAL, WITH(flags, 1U << 31));
	EXPECT_EQ(-EINVAL, WITH(timeout_ms, info.max_timeout_ms + 1));
	EXPECT_EQ(-EINVAL, WITH(timeout_ms, UINT32_MAX));

	EXPECT_EQ(0, WITH(timeout_ms, info.max_timeout_ms));
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&self->rig.job, 1, NULL));
	EXPECT_EQ(1, npu_counters(&self->rig.npu).jobs);
}

TEST_F(arguments, submit_arrays)
{
	const struct drm_neutron_device_info info = device_info(self->rig.fd);
	const unsigned long request = DRM_IOCTL_NEUTRON_SUBMIT;
	struct drm_neutron_range *ranges = calloc(info.max_ranges + 1, sizeof(*ranges));
	struct drm_neutron_fence *fences = calloc(info.max_fences + 1, sizeof(*fences));
	struct drm_neutron_submit valid = submit_arguments(&self->rig.job);

	for (uint32_t i = 0; ranges && i <= info.max_ranges; i++)
		ranges[i] = (struct drm_neutron_range){ 0, 64, DRM_NEUTRON_RANGE_INPUT, 0 };
	for (uint32_t i = 0; fences && i <= info.max_fences; i++)
		fences[i] = (struct drm_neutron_fence){ DRM_NEUTRON_FENCE_SIGNAL_SYNCOBJ,
							self->rig.job.syncobj, i + 1 };
	valid.ranges = ARRAY_OF(ranges, info.max_ranges);
	valid.fences = ARRAY_OF(fences, info.max_fences);

	EXPECT_EQ(-EINVAL, WITH(ranges.count, info.max_ranges + 1));
	EXPECT_EQ(-EINVAL, WITH(ranges.count, UINT32_MAX));
	EXPECT_EQ(-EINVAL, WITH(ranges.stride, 0));
	EXPECT_EQ(-EINVAL, WITH(ranges.stride, sizeof(*ranges) - 1));
	EXPECT_EQ(-EINVAL, WITH(ranges.stride, 4097));
	EXPECT_EQ(-EFAULT, WITH(ranges.pointer, UNMAPPED));
	EXPECT_EQ(-EINVAL, WITH(fences.count, info.max_fences + 1));
	EXPECT_EQ(-EINVAL, WITH(fences.count, UINT32_MAX));
	EXPECT_EQ(-EINVAL, WITH(fences.stride, sizeof(*fences) - 1));
	EXPECT_EQ(-EINVAL, WITH(fences.stride, UINT32_MAX));
	EXPECT_EQ(-EFAULT, WITH(fences.pointer, UINT64_MAX - 8));

	EXPECT_EQ(0, UNCHANGED);
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&self->rig.job, 1, NULL));
	free(fences);
	free(ranges);
}

/* The bad element comes after good ones, which must leave no trace. */
TEST_F(arguments, submit_ranges)
{
	const uint32_t input = DRM_NEUTRON_RANGE_INPUT;
	const struct drm_neutron_range bad[] = {
		{ 0, 64, 0, 0 },
		{ 0, 64, 1 << 2, 0 },
		{ 0, 64, input, 1 },
		{ 0, 0, input, 0 },
		{ MIB - 63, 64, input, 0 },
		{ UINT64_MAX - 8, 64, input, 0 },
		{ 64, UINT64_MAX - 8, input, 0 },
		{ 0, 65, input, 0 }, /* one byte more than twice the buffer, in all */
	};
	struct drm_neutron_range ranges[3] = { { 0, MIB, input, 0 }, { 64, MIB - 64, input, 0 } };
	struct drm_neutron_submit args = submit_arguments(&self->rig.job);

	args.ranges = ARRAY_OF(ranges, 3);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		ranges[2] = bad[i];
		EXPECT_EQ(-EINVAL, submit(self->rig.fd, args)) TH_LOG("range %zu", i);
	}

	ranges[2].size = 64;
	EXPECT_EQ(1, submit(self->rig.fd, args));
}

TEST_F(arguments, submit_fences)
{
	const uint32_t empty = self->rig.job.syncobj;
	const struct {
		struct drm_neutron_fence fence;
		int error;
	} bad[] = {
		{ { 3, empty, 0 }, -EINVAL },
		{ { DRM_NEUTRON_FENCE_SIGNAL_SYNCOBJ, NO_HANDLE, 0 }, -ENOENT },
		{ { DRM_NEUTRON_FENCE_WAIT_SYNCOBJ, NO_HANDLE, 0 }, -ENOENT },
		{ { DRM_NEUTRON_FENCE_WAIT_SYNCOBJ, empty, 0 }, -EINVAL },
		{ { DRM_NEUTRON_FENCE_WAIT_SYNCOBJ, empty, 1 }, -EINVAL },
		{ { DRM_NEUTRON_FENCE_WAIT_SYNC_FILE, -1U, 0 }, -EINVAL },
		{ { DRM_NEUTRON_FENCE_WAIT_SYNC_FILE, self->rig.fd, 0 }, -EINVAL },
	};
	struct drm_neutron_fence fences[2] = { { DRM_NEUTRON_FENCE_SIGNAL_SYNCOBJ, empty, 1 } };
	struct drm_neutron_submit args = submit_arguments(&self->rig.job);

	args.fences = ARRAY_OF(fences, 2);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		fences[1] = bad[i].fence;
		EXPECT_EQ(bad[i].error, submit(self->rig.fd, args)) TH_LOG("fence %zu", i);
	}
	EXPECT_EQ(-EINVAL, syncobj_export(self->rig.fd, empty));

	ASSERT_EQ(0, job_run(&self->rig.job));
	args.fences = ARRAY_OF(fences, 1);
	fences[0] = (struct drm_neutron_fence){ DRM_NEUTRON_FENCE_WAIT_SYNC_FILE,
						syncobj_export(self->rig.fd, empty), 1 };
	EXPECT_EQ(-EINVAL, submit(self->rig.fd, args));
	fences[0].point = 0;
	EXPECT_EQ(2, submit(self->rig.fd, args));
}

TEST_F(arguments, no_descriptor_left)
{
	struct drm_neutron_submit args = submit_arguments(&self->rig.job);
	struct rlimit limit, none;

	ASSERT_EQ(0, getrlimit(RLIMIT_NOFILE, &limit));
	none = (struct rlimit){ 3, limit.rlim_max };
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &none));
	args.flags |= DRM_NEUTRON_SUBMIT_FENCE_FD;
	EXPECT_EQ(-EMFILE, submit(self->rig.fd, args));
	EXPECT_EQ(-EMFILE, bo_export_range(&self->rig.job.bo, 0, PAGE, 0));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &limit));

	EXPECT_EQ(1, submit(self->rig.fd, args));
}

TEST_F(arguments, query)
{
	static char answer[4097];

	EXPECT_EQ(-EINVAL, query(self->rig.fd, 3, answer, 8));
	EXPECT_EQ(-EINVAL, query(self->rig.fd, DRM_NEUTRON_QUERY_DEVICE, answer, sizeof(answer)));
	EXPECT_EQ(-EFAULT, query(self->rig.fd, DRM_NEUTRON_QUERY_DEVICE, NULL, 8));
}

TEST_F(arguments, wait)
{
	const unsigned long request = DRM_IOCTL_NEUTRON_WAIT;
	struct drm_neutron_wait valid = { .job_id = 2, .deadline_ns = INT64_MAX };

	ASSERT_EQ(0, job_run(&self->rig.job));
	ASSERT_EQ(2, job_queue(&self->rig.job, 0));

	EXPECT_EQ(-EINVAL, WITH(flags, 1));
	EXPECT_EQ(-EINVAL, WITH(deadline_ns, -1));
	EXPECT_EQ(-ENOENT, WITH(job_id, 0));
	EXPECT_EQ(-ENOENT, WITH(job_id, 1)); /* its result was not kept */
	EXPECT_EQ(-ENOENT, WITH(job_id, 3));
	EXPECT_EQ(-ENOENT, WITH(job_id, (1ULL << 32) + 2));
	EXPECT_EQ(0, WITH(flags, 0));
	EXPECT_EQ(-ENOENT, WITH(flags, 0));
}

TEST_F(arguments, export_range)
{
	const unsigned long request = DRM_IOCTL_NEUTRON_EXPORT_RANGE;
	struct drm_neutron_export_range valid = { .handle = self->rig.job.bo.handle,
						  .offset = MIB - PAGE,
						  .size = PAGE };

	EXPECT_EQ(0, UNCHANGED);
	EXPECT_EQ(-ENOENT, WITH(handle, NO_HANDLE));
	EXPECT_EQ(-EINVAL, WITH(flags, 2));
	EXPECT_EQ(-EINVAL, WITH(pad, 1));
	EXPECT_EQ(-EINVAL, WITH(offset, 64));
	EXPECT_EQ(-EINVAL, WITH(offset, MIB));
	EXPECT_EQ(-EINVAL, WITH(offset, -PAGE));
	EXPECT_EQ(-EINVAL, WITH(size, 0));
	EXPECT_EQ(-EINVAL, WITH(size, 64));
	EXPECT_EQ(-EINVAL, WITH(size, 2 * PAGE));
	EXPECT_EQ(-EINVAL, WITH(size, -PAGE));
}

TEST_F(arguments, bind)
{
	const unsigned long request = DRM_IOCTL_NEUTRON_BIND;
	struct drm_neutron_bind valid = {
		.handle = self->rig.job.bo.handle,
		.offset = MIB - 2 * PAGE,
		.size = 2 * PAGE,
		.fd = udmabuf_create(4 * PAGE),
	};

	EXPECT_EQ(-ENOENT, WITH(handle, NO_HANDLE));
	EXPECT_EQ(-EINVAL, WITH(flags, 2));
	EXPECT_EQ(-EINVAL, WITH(pad, 1));
	EXPECT_EQ(-EINVAL, WITH(offset, 64));
	EXPECT_EQ(-EINVAL, WITH(offset, MIB - PAGE));
	EXPECT_EQ(-EINVAL, WITH(offset, -PAGE));
	EXPECT_EQ(-EINVAL, WITH(size, 0));
	EXPECT_EQ(-EINVAL, WITH(size, 64));
	EXPECT_EQ(-EINVAL, WITH(size, -PAGE));
	EXPECT_EQ(-EINVAL, WITH(dmabuf_offset, 64));
	EXPECT_EQ(-EINVAL, WITH(dmabuf_offset, 3 * PAGE));
	EXPECT_EQ(-EINVAL, WITH(dmabuf_offset, -PAGE));
	EXPECT_EQ(-EBADF, WITH(fd, -1));
	EXPECT_EQ(-EINVAL, WITH(fd, self->rig.fd));

	EXPECT_EQ(0, WITH(dmabuf_offset, 2 * PAGE));
	EXPECT_EQ(-EEXIST, UNCHANGED);
	EXPECT_EQ(-EEXIST, WITH(offset, MIB - 3 * PAGE));
	EXPECT_EQ(0, WITH(offset, MIB - 4 * PAGE));
}

TEST_F(arguments, unbind)
{
	const unsigned long request = DRM_IOCTL_NEUTRON_UNBIND;
	struct drm_neutron_unbind valid = { .handle = self->rig.job.bo.handle };

	ASSERT_EQ(0, bo_bind(&self->rig.job.bo, 0, 2 * PAGE, udmabuf_create(2 * PAGE), 0, 0));
	EXPECT_EQ(-ENOENT, WITH(handle, NO_HANDLE));
	EXPECT_EQ(-EINVAL, WITH(flags, 1));
	EXPECT_EQ(-ENOENT, WITH(offset, PAGE));
	EXPECT_EQ(0, WITH(flags, 0));
	EXPECT_EQ(-ENOENT, WITH(flags, 0));
}

TEST_HARNESS_MAIN
