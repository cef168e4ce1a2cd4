// SPDX-License-Identifier: MIT
/* Numbers, layouts and extension rules. This is built as a 32-bit program too. */
#include <sys/ioctl.h>

#include "support/guest/device_harness.h"

#define EXPECT_FIELD(type, field, offset, size)                        \
	do {                                                           \
		EXPECT_EQ(offset, offsetof(struct type, field));       \
		EXPECT_EQ(size, sizeof(((struct type *)NULL)->field)); \
	} while (0)

#define RESIZED(request, size) _IOC(_IOC_DIR(request), _IOC_TYPE(request), _IOC_NR(request), size)

DEVICE_FIXTURE(abi);

/* The values in these three are those of NXP's proposal. */
TEST(nxp_create_bo)
{
	EXPECT_EQ(0xC0186440, DRM_IOCTL_NEUTRON_CREATE_BO);
	EXPECT_FIELD(drm_neutron_create_bo, size, 0, 8);
	EXPECT_FIELD(drm_neutron_create_bo, handle, 8, 4);
	EXPECT_FIELD(drm_neutron_create_bo, pad, 12, 4);
	EXPECT_FIELD(drm_neutron_create_bo, map_offset, 16, 8);
}

TEST(nxp_sync_bo)
{
	EXPECT_EQ(0xC0186441, DRM_IOCTL_NEUTRON_SYNC_BO);
	EXPECT_FIELD(drm_neutron_sync_bo, handle, 0, 4);
	EXPECT_FIELD(drm_neutron_sync_bo, direction, 4, 4);
	EXPECT_FIELD(drm_neutron_sync_bo, size, 8, 8);
	EXPECT_FIELD(drm_neutron_sync_bo, offset, 16, 8);
	EXPECT_EQ(0, DRM_NEUTRON_SYNC_TO_DEVICE);
	EXPECT_EQ(1, DRM_NEUTRON_SYNC_FROM_DEVICE);
}

TEST(nxp_submit_job)
{
	EXPECT_EQ(0xC0306442, DRM_IOCTL_NEUTRON_SUBMIT_JOB);
	EXPECT_FIELD(drm_neutron_submit_job, type, 0, 4);
	EXPECT_FIELD(drm_neutron_submit_job, bo_handle, 4, 4);
	EXPECT_FIELD(drm_neutron_submit_job, inference.tensor_offset, 8, 4);
	EXPECT_FIELD(drm_neutron_submit_job, inference.microcode_offset, 12, 4);
	EXPECT_FIELD(drm_neutron_submit_job, inference.tensor_count, 16, 4);
	EXPECT_FIELD(drm_neutron_submit_job, inference.pad, 20, 20);
	EXPECT_FIELD(drm_neutron_submit_job, syncobj_handle, 40, 4);
	EXPECT_FIELD(drm_neutron_submit_job, pad, 44, 4);
	EXPECT_EQ(0, DRM_NEUTRON_JOB_INFERENCE);
}

/* A number holds its structure's size, which is where hidden padding would show. */
TEST(own_numbers_do_not_depend_on_the_word_size)
{
	EXPECT_EQ(0xC0106460, DRM_IOCTL_NEUTRON_QUERY);
	EXPECT_EQ(0xC0606461, DRM_IOCTL_NEUTRON_SUBMIT);
	EXPECT_EQ(0xC0486462, DRM_IOCTL_NEUTRON_WAIT);
	EXPECT_EQ(0xC0206463, DRM_IOCTL_NEUTRON_EXPORT_RANGE);
	EXPECT_EQ(0x40286464, DRM_IOCTL_NEUTRON_BIND);
	EXPECT_EQ(0x40106465, DRM_IOCTL_NEUTRON_UNBIND);
	EXPECT_EQ(88, sizeof(struct drm_neutron_device_info));
	EXPECT_EQ(144, sizeof(struct drm_neutron_firmware_info));
	EXPECT_EQ(72, sizeof(struct drm_neutron_counters));
	EXPECT_EQ(24, sizeof(struct drm_neutron_range));
	EXPECT_EQ(16, sizeof(struct drm_neutron_fence));
}

TEST_F(abi, names_itself)
{
	char name[16] = "";
	struct drm_version version = { .name_len = sizeof(name) - 1, .name = name };

	ASSERT_EQ(0, call(self->rig.fd, DRM_IOCTL_VERSION, &version));
	EXPECT_STREQ("neutron", name);
	EXPECT_EQ(1, version.version_major);
	EXPECT_LE(1, version.version_minor);
}

TEST_F(abi, runs_a_client_that_has_only_nxp_numbers)
{
	struct job *job = &self->rig.job;
	const uint32_t handle = job->bo.handle;
	uint32_t create[6] = { 1 };
	uint32_t to_device[6] = { handle, 0, PAGE, 0, job->plan.input };
	uint32_t from_device[6] = { handle, 1, PAGE, 0, job->plan.output };
	uint32_t run[12] = { 0,
			     handle,
			     job->plan.tensor_array,
			     job->plan.microcode,
			     job->plan.tensor_count,
			     [10] = job->syncobj };

	ASSERT_EQ(0, call(self->rig.fd, 0xC0186440, create));
	EXPECT_EQ(MIB, create[0]);
	EXPECT_NE(0, create[2]);

	job_fill(job);
	ASSERT_EQ(0, call(self->rig.fd, 0xC0186441, to_device));
	ASSERT_EQ(0, call(self->rig.fd, 0xC0306442, run));
	ASSERT_EQ(0, syncobj_wait(self->rig.fd, job->syncobj, PATIENCE_MS));
	ASSERT_EQ(0, call(self->rig.fd, 0xC0186441, from_device));
	EXPECT_TRUE(job_is_right(job));
}

TEST_F(abi, an_inference_takes_two_calls_and_syncs_its_tensors_only)
{
	struct job *job = &self->rig.job;
	const struct neutron_virt_counters before = npu_counters(&self->rig.npu);
	const int64_t started = monotonic_ns();
	struct neutron_virt_counters after;
	struct drm_neutron_wait result;

	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(job, job_queue(job, 0), &result));
	EXPECT_TRUE(job_is_right(job));

	after = npu_counters(&self->rig.npu);
	EXPECT_GE(2 * PAGE, after.bytes_to_device - before.bytes_to_device);
	EXPECT_GE(2 * PAGE, after.bytes_from_device - before.bytes_from_device);
	EXPECT_EQ(2 * PAGE, result.synced_bytes);

	EXPECT_EQ(1, result.job_id);
	EXPECT_LE(started, result.submit_ns);
	EXPECT_LE(result.submit_ns, result.start_ns);
	EXPECT_LT(result.start_ns, result.end_ns);
	EXPECT_LE(result.end_ns, result.signal_ns);
	EXPECT_LE(result.signal_ns, monotonic_ns());
}

TEST_F(abi, query_names_the_target_the_limits_and_the_firmware)
{
	const struct drm_neutron_device_info info = device_info(self->rig.fd);
	struct drm_neutron_firmware_info firmware;

	EXPECT_STREQ("virt", info.target);
	EXPECT_EQ(DRM_NEUTRON_FEATURE_IOMMU | DRM_NEUTRON_FEATURE_BIND, info.features);
	EXPECT_EQ(2048 * MIB, info.max_bo_size);
	EXPECT_EQ(MIB, info.bo_alignment);
	EXPECT_EQ(sysconf(_SC_PAGESIZE), info.page_size);
	EXPECT_EQ(60000, info.default_timeout_ms);

	ASSERT_EQ(sizeof(firmware),
		  query(self->rig.fd, DRM_NEUTRON_QUERY_FIRMWARE, &firmware, sizeof(firmware)));
	EXPECT_STREQ(FIRMWARE_IMAGE_NAME, firmware.name);
	EXPECT_EQ(0, firmware.error);
}

TEST_F(abi, query_cuts_or_pads_its_answer)
{
	const int size = sizeof(struct drm_neutron_device_info);
	uint8_t answer[512];

	EXPECT_EQ(size, query(self->rig.fd, DRM_NEUTRON_QUERY_DEVICE, NULL, 0));

	memset(answer, 0xee, sizeof(answer));
	EXPECT_EQ(size, query(self->rig.fd, DRM_NEUTRON_QUERY_DEVICE, answer, 8));
	EXPECT_STREQ("virt", (char *)answer);
	EXPECT_TRUE(is_filled(answer + 8, sizeof(answer) - 8, 0xee));

	EXPECT_EQ(size, query(self->rig.fd, DRM_NEUTRON_QUERY_DEVICE, answer, 256));
	EXPECT_TRUE(is_filled(answer + size, 256 - size, 0));
	EXPECT_TRUE(is_filled(answer + 256, 256, 0xee));
}

TEST_F(abi, a_shorter_structure_reads_as_zero_and_is_not_overrun)
{
	const size_t size = offsetof(struct drm_neutron_submit, timeout_ms);
	struct drm_neutron_submit args = submit_arguments(&self->rig.job);

	memset((char *)&args + size, 0xee, sizeof(args) - size);
	ASSERT_EQ(0, call(self->rig.fd, RESIZED(DRM_IOCTL_NEUTRON_SUBMIT, size), &args));
	EXPECT_TRUE(is_filled((char *)&args + size, sizeof(args) - size, 0xee));
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&self->rig.job, 1, NULL));
}

TEST_F(abi, a_longer_structure_works)
{
	struct {
		struct drm_neutron_submit known;
		uint64_t later[4];
	} args = { .known = submit_arguments(&self->rig.job) };

	ASSERT_EQ(0, call(self->rig.fd, RESIZED(DRM_IOCTL_NEUTRON_SUBMIT, sizeof(args)), &args));
	EXPECT_EQ(-1, args.known.fence_fd);
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK,
		  job_collect(&self->rig.job, (int64_t)args.known.job_id, NULL));
}

TEST_F(abi, longer_elements_work_if_their_surplus_is_zero)
{
	struct job *job = &self->rig.job;
	struct drm_neutron_submit args = submit_arguments(job);
	struct {
		struct drm_neutron_range known;
		uint64_t later;
	} ranges[] = {
		{ { job->plan.input, PAGE, DRM_NEUTRON_RANGE_INPUT, 0 }, 0 },
		{ { job->plan.output, PAGE, DRM_NEUTRON_RANGE_OUTPUT, 0 }, 0 },
	};

	args.ranges = ARRAY_OF(ranges, 2);
	job_fill(job);
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(job, submit(self->rig.fd, args), NULL));
	EXPECT_TRUE(job_is_right(job));

	ranges[1].later = 1;
	EXPECT_EQ(-E2BIG, submit(self->rig.fd, args));
}

TEST_F(abi, exports_and_binds)
{
	struct job *job = &self->rig.job;
	const int frame = udmabuf_create(PAGE);
	const int output = bo_export_range(&job->bo, job->plan.output, PAGE, 0);
	uint8_t result[PAGE];

	ASSERT_EQ(0, dmabuf_fill(frame, 0, PAGE, 40));
	ASSERT_EQ(0, bo_bind(&job->bo, job->plan.input, PAGE, frame, 0, 0));
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(job, job_queue(job, 0), NULL));
	ASSERT_EQ(0, dmabuf_read(output, 0, PAGE, result));
	EXPECT_TRUE(is_filled(result, PAGE, 40 + job->addend));
	EXPECT_EQ(0, bo_unbind(&job->bo, job->plan.input));
	close(output);
	close(frame);
}

TEST_HARNESS_MAIN
