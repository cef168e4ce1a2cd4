// SPDX-License-Identifier: MIT
/* Input fences, timelines and sync_files. A second NPU, whose job is held, plays the producer. */
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <sys/stat.h>

#include "support/guest/device_harness.h"

#define TRACE_INSTANCE "/sys/kernel/tracing/instances/neutron-module"

FIXTURE(fence)
{
	struct device_fixture rig, producer;
	int input; /* signals on device_fixture_release(&producer) */
};

FIXTURE_SETUP(fence)
{
	ASSERT_EQ(0, device_fixture_create(&self->rig, 0));
	ASSERT_EQ(0, device_fixture_create(&self->producer, 0));
	self->input = device_fixture_hold(&self->producer);
	ASSERT_LE(0, self->input);
}

FIXTURE_TEARDOWN(fence)
{
	EXPECT_EQ(0, device_fixture_destroy(&self->producer));
	EXPECT_EQ(0, device_fixture_destroy(&self->rig));
}

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 1;
}

/* Queue the job with its tensors' ranges and one fence. Returns the job's own sync_file. */
static int submit_with(const struct job *job, uint32_t op, uint32_t handle, uint64_t point)
{
	const struct drm_neutron_fence fence = { op, handle, point };
	const struct drm_neutron_range tensors = {
		job->plan.input, 2 * PAGE, DRM_NEUTRON_RANGE_INPUT | DRM_NEUTRON_RANGE_OUTPUT, 0
	};
	struct drm_neutron_submit args = submit_arguments(job);

	args.flags |= DRM_NEUTRON_SUBMIT_FENCE_FD;
	args.fences = ARRAY_OF(&fence, 1);
	args.ranges = ARRAY_OF(&tensors, 1);
	return call(job->bo.fd, DRM_IOCTL_NEUTRON_SUBMIT, &args) ?: args.fence_fd;
}

static int submit_after(const struct job *job, int sync_file)
{
	return submit_with(job, DRM_NEUTRON_FENCE_WAIT_SYNC_FILE, sync_file, 0);
}

/* A later job of another client has run, so the rig's would have too, were it not held back. */
static bool is_held_back(struct device_fixture *rig, int sync_file)
{
	struct job bystander;

	return !job_create(&bystander, npu_open(&rig->npu), 64) && !job_run(&bystander) &&
	       !is_readable(sync_file) && npu_counters(&rig->npu).jobs == 1;
}

static int import_sync_file(int fd, uint32_t syncobj, int sync_file)
{
	struct drm_syncobj_handle args = {
		.handle = syncobj,
		.flags = DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE,
		.fd = sync_file,
	};

	return call(fd, DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &args);
}

static int64_t timeline_value(int fd, uint32_t syncobj)
{
	uint64_t point = 0;
	struct drm_syncobj_timeline_array args = { (uintptr_t)&syncobj, (uintptr_t)&point, 1, 0 };

	return call(fd, DRM_IOCTL_SYNCOBJ_QUERY, &args) ?: (int64_t)point;
}

TEST_F(fence, a_job_waits_for_a_sync_file_and_only_then_syncs_its_input)
{
	struct job *job = &self->rig.job;
	const int done = submit_after(job, self->input);

	ASSERT_LE(0, done);
	EXPECT_EQ(FD_CLOEXEC, fcntl(done, F_GETFD));
	EXPECT_TRUE(is_held_back(&self->rig, done));
	EXPECT_EQ(-ETIME, poll_result(self->rig.fd, 1));

	job_fill(job);
	ASSERT_EQ(0, device_fixture_release(&self->producer));
	EXPECT_EQ(0, sync_file_result(done));
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, poll_result(self->rig.fd, 1));
	EXPECT_TRUE(job_is_right(job));
}

TEST_F(fence, a_job_waits_for_a_syncobj_and_later_jobs_wait_behind_it)
{
	struct job *job = &self->rig.job;
	struct job later;
	int done;

	ASSERT_EQ(0, import_sync_file(self->rig.fd, job->syncobj, self->input));
	done = submit_with(job, DRM_NEUTRON_FENCE_WAIT_SYNCOBJ, job->syncobj, 0);
	ASSERT_EQ(0, job_create(&later, self->rig.fd, 64));
	ASSERT_EQ(0, job_start(&later));
	EXPECT_TRUE(is_held_back(&self->rig, done));

	ASSERT_EQ(0, device_fixture_release(&self->producer));
	EXPECT_EQ(0, job_finish(&later));
	EXPECT_TRUE(is_readable(done));
}

TEST_F(fence, a_job_waits_for_a_timeline_point)
{
	struct job *job = &self->rig.job;
	struct drm_syncobj_transfer transfer = { .src_handle = job->syncobj };
	int done;

	/* Point 1 has signalled, and point 2^32 + 1 is the producer's. */
	ASSERT_EQ(0, syncobj_create(self->rig.fd, &transfer.dst_handle));
	transfer.dst_point = (1ULL << 32) + 1;
	ASSERT_EQ(0, sync_file_result(submit_with(job, DRM_NEUTRON_FENCE_SIGNAL_SYNCOBJ,
						  transfer.dst_handle, 1)));
	ASSERT_EQ(0, import_sync_file(self->rig.fd, job->syncobj, self->input));
	ASSERT_EQ(0, call(self->rig.fd, DRM_IOCTL_SYNCOBJ_TRANSFER, &transfer));

	EXPECT_EQ(0, sync_file_result(submit_with(job, DRM_NEUTRON_FENCE_WAIT_SYNCOBJ,
						  transfer.dst_handle, 1)));
	done = submit_with(job, DRM_NEUTRON_FENCE_WAIT_SYNCOBJ, transfer.dst_handle,
			   transfer.dst_point);
	sleep_ms(200);
	EXPECT_FALSE(is_readable(done));

	ASSERT_EQ(0, device_fixture_release(&self->producer));
	EXPECT_EQ(0, sync_file_result(done));
}

TEST_F(fence, jobs_advance_a_timeline)
{
	const uint32_t signal = DRM_NEUTRON_FENCE_SIGNAL_SYNCOBJ;
	struct job *job = &self->rig.job;
	int last;

	ASSERT_EQ(0, sync_file_result(submit_with(job, signal, job->syncobj, 5)));
	ASSERT_LE(0, submit_after(job, self->input));
	last = submit_with(job, signal, job->syncobj, 9);
	EXPECT_EQ(5, timeline_value(self->rig.fd, job->syncobj));

	ASSERT_EQ(0, device_fixture_release(&self->producer));
	ASSERT_EQ(0, sync_file_result(last));
	EXPECT_EQ(9, timeline_value(self->rig.fd, job->syncobj));
}

TEST_F(fence, a_failed_input_fence_still_lets_the_job_run)
{
	const int done = submit_after(&self->rig.job, self->input);

	npu_unplug(&self->producer.npu);
	EXPECT_EQ(-ENODEV, sync_file_result(self->input));
	EXPECT_EQ(0, sync_file_result(done));
}

TEST_F(fence, implicit_fences_work_both_ways_unless_the_job_opts_out)
{
	struct job *job = &self->rig.job;
	const int tensor = bo_export_range(&job->bo, job->plan.input, PAGE, 0);
	struct dma_buf_import_sync_file import = { DMA_BUF_SYNC_WRITE, self->input };
	struct drm_neutron_submit args = submit_arguments(job);

	ASSERT_EQ(0, call(tensor, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &import));
	args.flags |= DRM_NEUTRON_SUBMIT_NO_IMPLICIT_SYNC;
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(job, submit(self->rig.fd, args), NULL));

	ASSERT_EQ(0, npu_behave(&self->rig.npu, .hold = true));
	ASSERT_EQ(0, job_start(job));
	sleep_ms(200);
	EXPECT_EQ(1, npu_counters(&self->rig.npu).jobs);

	ASSERT_EQ(0, device_fixture_release(&self->producer));
	ASSERT_TRUE(eventually(npu_counters(&self->rig.npu).jobs == 2));
	EXPECT_FALSE(is_readable(tensor));
	ASSERT_EQ(0, device_fixture_release(&self->rig));
	ASSERT_EQ(0, job_finish(job));
	EXPECT_TRUE(is_readable(tensor));
	close(tensor);
}

TEST_F(fence, a_job_that_opts_out_adds_no_implicit_fence)
{
	struct job *job = &self->rig.job;
	const int tensor = bo_export_range(&job->bo, job->plan.input, PAGE, 0);
	struct drm_neutron_submit args = submit_arguments(job);

	ASSERT_EQ(0, npu_behave(&self->rig.npu, .hold = true));
	args.flags |= DRM_NEUTRON_SUBMIT_NO_IMPLICIT_SYNC;
	ASSERT_EQ(1, submit(self->rig.fd, args));
	EXPECT_TRUE(is_readable(tensor));
	close(tensor);
}

TEST_F(fence, a_waiting_job_and_its_fence_outlive_the_file_and_the_device)
{
	const int done = submit_after(&self->rig.job, self->input);
	struct sync_fence_info fence;
	struct sync_file_info info = { .num_fences = 1, .sync_fence_info = (uintptr_t)&fence };

	ASSERT_EQ(0, job_destroy(&self->rig.job));
	ASSERT_EQ(0, close(self->rig.fd));
	self->rig.fd = self->rig.job.bo.fd = -1;
	npu_unplug(&self->rig.npu);
	EXPECT_FALSE(is_readable(done));

	ASSERT_EQ(0, device_fixture_release(&self->producer));
	EXPECT_EQ(-ENODEV, sync_file_result(done));

	/* This reads the timeline's name, long after the scheduler was taken down. */
	sleep_ms(300);
	ASSERT_EQ(0, call(done, SYNC_IOC_FILE_INFO, &info));
	EXPECT_EQ(-ENODEV, fence.status);
}

/* So no fence waits for a resume, which may allocate. */
TEST_F(fence, the_device_is_powered_before_a_job_has_a_fence)
{
	ASSERT_FALSE(npu_counters(&self->rig.npu).powered);
	ASSERT_LE(0, submit_after(&self->rig.job, self->input));
	EXPECT_TRUE(npu_counters(&self->rig.npu).powered);
	EXPECT_EQ(0, npu_counters(&self->rig.npu).boots);
}

TEST_F(fence, a_waiting_job_does_not_keep_the_next_binding_powered)
{
	struct job job;

	ASSERT_LE(0, submit_after(&self->rig.job, self->input));
	ASSERT_EQ(0, npu_unbind(&self->rig.npu) ?: npu_bind(&self->rig.npu));
	ASSERT_EQ(0, job_create(&job, npu_open(&self->rig.npu), 64) ?: job_run(&job));
	EXPECT_TRUE(npu_power_off(&self->rig.npu));
}

static bool trace_shows_a_put(char *text, size_t size)
{
	return read_text(TRACE_INSTANCE "/trace", text, size) > 0 && strstr(text, "module_put: ");
}

/* Or rmmod could free the code that the holder is still running. */
TEST_F(fence, the_last_holder_of_a_fence_does_not_put_the_module_itself)
{
	const int fd = npu_open(&self->rig.npu);
	char text[4096];
	struct job job;
	int done;

	ASSERT_EQ(0, job_create(&job, fd, 64) ?: job_run(&job));
	done = syncobj_export(fd, job.syncobj);
	ASSERT_EQ(0, job_destroy(&job) ?: close(fd));
	ASSERT_TRUE(eventually(npu_counters(&self->rig.npu).domains == 1));
	sleep_ms(200);

	ASSERT_EQ(0, mkdir(TRACE_INSTANCE, 0700));
	EXPECT_EQ(0, write_text(TRACE_INSTANCE "/events/module/module_put/filter",
				"name == \"neutron\""));
	EXPECT_EQ(0, write_text(TRACE_INSTANCE "/events/module/module_put/enable", "1"));
	close(done);
	EXPECT_TRUE(eventually(trace_shows_a_put(text, sizeof(text))));
	EXPECT_EQ(0, rmdir(TRACE_INSTANCE));
	EXPECT_TEXT(text, "kworker/");
}

TEST_F(fence, unplugging_ends_a_wait_for_a_job_that_is_held_back)
{
	pid_t waiter;
	int status;

	ASSERT_LE(0, submit_after(&self->rig.job, self->input));
	waiter = fork();
	ASSERT_LE(0, waiter);
	if (!waiter)
		_exit(-job_collect(&self->rig.job, 1, NULL));

	sleep_ms(300);
	npu_unplug(&self->rig.npu);
	ASSERT_EQ(waiter, waitpid(waiter, &status, 0));
	EXPECT_EQ(ENODEV, WEXITSTATUS(status));
}

TEST_HARNESS_MAIN
