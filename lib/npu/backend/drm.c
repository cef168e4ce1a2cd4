// SPDX-License-Identifier: MIT
/* A device behind the kernel driver. */
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include <xf86drm.h>

#include <drm/neutron_accel.h>

#include "base/error.h"
#include "base/util.h"
#include "npu/backend/backend.h"

/* DRM_IOCTL_SYNCOBJ_EVENTFD of Linux 6.6, which older headers lack. */
struct syncobj_eventfd {
	uint32_t handle;
	uint32_t flags;
	uint64_t point;
	int32_t fd;
	uint32_t pad;
};

#define IOCTL_SYNCOBJ_EVENTFD DRM_IOWR(0xcf, struct syncobj_eventfd)

struct drm_job {
	uint32_t syncobj;
	uint64_t id;
};

static int call(const struct neutron_device *device, unsigned long request, void *argument)
{
	return drmIoctl(device->info.fd, request, argument) ? -errno : 0;
}

static int explain(const struct neutron_device *device, int code, const char *action,
		   struct neutron_error *error)
{
	return node_explain(device->name, code, action, error);
}

static void drm_close(struct neutron_device *device)
{
	free(device->state);
}

static int drm_check(struct neutron_device *device, struct neutron_error *error)
{
	struct drm_neutron_query query = { .type = DRM_NEUTRON_QUERY_DEVICE };
	int ret = call(device, DRM_IOCTL_NEUTRON_QUERY, &query);

	return ret ? explain(device, ret, "query the device", error) : 0;
}

static int drm_buffer_create(struct neutron_device *device, struct buffer *buffer,
			     struct neutron_error *error)
{
	struct drm_neutron_create_bo create = { .size = buffer->size };
	int ret = call(device, DRM_IOCTL_NEUTRON_CREATE_BO, &create);

	if (ret == -ENOMEM || ret == -ENOSPC)
		return failure(
			error, -ENOMEM,
			"%s has no room for a job buffer of %zu MiB; free other sessions, use fewer jobs or raise the memory limit",
			device->name, buffer->size >> 20);
	if (ret)
		return explain(device, ret, "create a job buffer", error);

	buffer->handle = create.handle;
	buffer->data = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED, device->info.fd,
			    (off_t)create.map_offset);
	if (buffer->data != MAP_FAILED)
		return 0;
	ret = -errno;
	drmCloseBufferHandle(device->info.fd, buffer->handle);
	return explain(device, ret, "map a job buffer", error);
}

static void drm_buffer_destroy(struct neutron_device *device, const struct buffer *buffer)
{
	munmap(buffer->data, buffer->size);
	if (!device->inherited)
		drmCloseBufferHandle(device->info.fd, buffer->handle);
}

static int drm_buffer_sync(struct neutron_device *device, const struct buffer *buffer, size_t size,
			   struct neutron_error *error)
{
	struct drm_neutron_sync_bo sync = {
		.handle = buffer->handle,
		.direction = DRM_NEUTRON_SYNC_TO_DEVICE,
		.size = size,
	};
	int ret = call(device, DRM_IOCTL_NEUTRON_SYNC_BO, &sync);

	return ret ? explain(device, ret, "sync a job buffer", error) : 0;
}

static int drm_export(struct neutron_device *device, const struct buffer *buffer,
		      struct region region, bool writable, struct neutron_error *error)
{
	struct drm_neutron_export_range range = {
		.handle = buffer->handle,
		.flags = writable ? DRM_NEUTRON_EXPORT_WRITE : 0,
		.offset = region.offset,
		.size = region.size,
	};
	int ret = call(device, DRM_IOCTL_NEUTRON_EXPORT_RANGE, &range);

	return ret ? explain(device, ret, "export a tensor", error) : range.fd;
}

static int drm_bind(struct neutron_device *device, const struct buffer *buffer,
		    struct region region, bool writable, int fd, uint64_t offset,
		    struct neutron_error *error)
{
	struct drm_neutron_bind bind = {
		.handle = buffer->handle,
		.flags = writable ? DRM_NEUTRON_BIND_WRITE : 0,
		.offset = region.offset,
		.size = region.size,
		.dmabuf_offset = offset,
		.fd = fd,
	};
	int ret = call(device, DRM_IOCTL_NEUTRON_BIND, &bind);

	if (ret == -EINVAL || ret == -EBADF)
		return failure(
			error, -EINVAL,
			"descriptor %d is not a dma-buf with %u bytes at the page-aligned offset %llu",
			fd, region.size, (unsigned long long)offset);
	return ret ? explain(device, ret, "bind a dma-buf", error) : 0;
}

static int drm_unbind(struct neutron_device *device, const struct buffer *buffer,
		      struct region region, struct neutron_error *error)
{
	struct drm_neutron_unbind unbind = { .handle = buffer->handle, .offset = region.offset };
	int ret = call(device, DRM_IOCTL_NEUTRON_UNBIND, &unbind);

	return ret ? explain(device, ret, "unbind a dma-buf", error) : 0;
}

static int drm_submission_init(struct neutron_device *device, struct submission *submission,
			       struct neutron_error *error)
{
	struct drm_job *job = calloc(1, sizeof(*job));

	if (!job)
		return out_of_memory(error);
	if (drmSyncobjCreate(device->info.fd, 0, &job->syncobj)) {
		int ret = -errno;

		free(job);
		return explain(device, ret, "create a syncobj", error);
	}
	submission->state = job;
	return 0;
}

static void drm_submission_fini(struct neutron_device *device, struct submission *submission)
{
	struct drm_job *job = submission->state;

	if (!device->inherited)
		drmSyncobjDestroy(device->info.fd, job->syncobj);
	free(job);
}

static int explain_submit(const struct neutron_device *device, int code,
			  struct neutron_error *error)
{
	struct drm_neutron_firmware_info firmware = { 0 };
	struct drm_neutron_query query = {
		.type = DRM_NEUTRON_QUERY_FIRMWARE,
		.size = sizeof(firmware),
		.pointer = (uintptr_t)&firmware,
	};

	if (code == -EBUSY)
		return submission_finds_no_room(device, error);
	if ((code != -ENOPKG && code != -ENOEXEC) || call(device, DRM_IOCTL_NEUTRON_QUERY, &query))
		return explain(device, code, "submit a job", error);
	return failure(
		error, code, "%s: the firmware file %.127s is %s; install it in /lib/firmware",
		device->name, firmware.name, code == -ENOPKG ? "missing" : "not a valid image");
}

static void add_range(struct drm_neutron_range *ranges, uint32_t *count, struct region region,
		      uint32_t flags)
{
	if (region.size)
		ranges[(*count)++] =
			(struct drm_neutron_range){ region.offset, region.size, flags, 0 };
}

static int drm_submit(struct neutron_device *device, struct submission *submission,
		      struct neutron_error *error)
{
	struct drm_job *job = submission->state;
	struct drm_neutron_fence fences[1 + NEUTRON_MAX_FENCES] = {
		{ .op = DRM_NEUTRON_FENCE_SIGNAL_SYNCOBJ, .handle = job->syncobj },
	};
	struct drm_neutron_range ranges[2];
	struct drm_neutron_submit submit = {
		.type = DRM_NEUTRON_JOB_INFERENCE,
		.bo_handle = submission->buffer->handle,
		.inference.tensor_offset = submission->tensor_array_offset,
		.inference.microcode_offset = submission->microcode_offset,
		.inference.tensor_count = submission->tensor_count,
		/* An implicit fence would cover the whole buffer, and so the other jobs' tensors. */
		.flags = DRM_NEUTRON_SUBMIT_KEEP_RESULT | DRM_NEUTRON_SUBMIT_NO_IMPLICIT_SYNC,
		.timeout_ms = submission->timeout_ms,
		.ranges = { sizeof(ranges[0]), 0, (uintptr_t)ranges },
		.fences = { sizeof(fences[0]), 1 + submission->fence_count, (uintptr_t)fences },
	};
	int ret;

	for (uint32_t i = 0; i < submission->fence_count; i++)
		fences[1 + i] = (struct drm_neutron_fence){
			.op = DRM_NEUTRON_FENCE_WAIT_SYNC_FILE,
			.handle = submission->fences[i],
		};
	add_range(ranges, &submit.ranges.count, submission->inputs, DRM_NEUTRON_RANGE_INPUT);
	add_range(ranges, &submit.ranges.count, submission->outputs, DRM_NEUTRON_RANGE_OUTPUT);
	ret = call(device, DRM_IOCTL_NEUTRON_SUBMIT, &submit);
	if (ret)
		return explain_submit(device, ret, error);
	job->id = submit.job_id;
	return 0;
}

static void drm_notify(struct neutron_device *device, struct submission *submission, int event_fd)
{
	const struct drm_job *job = submission->state;
	struct syncobj_eventfd request = { .handle = job->syncobj, .fd = event_fd };

	/* Waking the application early is better than never: its wait will tell the truth. */
	if (call(device, IOCTL_SYNCOBJ_EVENTFD, &request))
		eventfd_write(event_fd, 1);
}

static int explain_status(const struct neutron_device *device, const struct drm_neutron_wait *wait,
			  struct submission *submission)
{
	struct neutron_error *error = &submission->failure;

	switch (wait->status) {
	case DRM_NEUTRON_STATUS_OK:
		return 0;
	case DRM_NEUTRON_STATUS_TIMEOUT:
		return submission_timed_out(submission);
	case DRM_NEUTRON_STATUS_FAULT:
		return failure(
			error, -EFAULT,
			"the NPU halted on a fault (cause 0x%x) and was reset; see the kernel log and the device's core dump",
			wait->fault_cause);
	case DRM_NEUTRON_STATUS_FIRMWARE_ERROR:
		return submission_refused(submission, wait->firmware_code, NULL);
	case DRM_NEUTRON_STATUS_UNPLUGGED:
		return explain(device, -ENODEV, "run a job", error);
	case DRM_NEUTRON_STATUS_CANCELLED:
		return failure(error, -ECANCELED,
			       "the job was cancelled, as for system sleep; submit it again");
	case DRM_NEUTRON_STATUS_NO_RESPONSE:
		return failure(
			error, -EIO,
			"the NPU's firmware did not boot or did not take the job; see the kernel log");
	case DRM_NEUTRON_STATUS_NO_MEMORY:
		return failure(error, -ENOMEM,
			       "the kernel had no memory to start the job; submit it again");
	default:
		return failure(error, -EIO, "the job failed with the unknown status %u",
			       wait->status);
	}
}

static bool drm_wait(struct neutron_device *device, struct submission *submission,
		     int64_t deadline_ns)
{
	const struct drm_job *job = submission->state;
	struct drm_neutron_wait wait = { .job_id = job->id, .deadline_ns = deadline_ns };
	int ret = call(device, DRM_IOCTL_NEUTRON_WAIT, &wait);

	if (ret == -ETIME)
		return false;
	if (ret) {
		submission->result = explain(device, ret, "wait for a job", &submission->failure);
		return true;
	}
	submission->result = explain_status(device, &wait, submission);
	if (wait.start_ns) {
		submission->queue_ns = wait.start_ns - wait.submit_ns;
		submission->device_ns = wait.end_ns - wait.start_ns;
	}
	return true;
}

static const struct backend drm_backend = {
	.close = drm_close,
	.check = drm_check,
	.buffer_create = drm_buffer_create,
	.buffer_destroy = drm_buffer_destroy,
	.buffer_sync = drm_buffer_sync,
	.export = drm_export,
	.bind = drm_bind,
	.unbind = drm_unbind,
	.submission_init = drm_submission_init,
	.submission_fini = drm_submission_fini,
	.submit = drm_submit,
	.notify = drm_notify,
	.wait = drm_wait,
};

static int check_driver(struct neutron_device *device, struct neutron_error *error)
{
	drmVersionPtr version = drmGetVersion(device->info.fd);
	int ret = 0;

	if (!version)
		return explain(device, -errno, "ask for its driver", error);
	if (strcmp(version->name, "neutron") != 0)
		ret = failure(error, -ENOTTY, "%s is not a Neutron device: its driver is %s",
			      device->name, version->name);
	device->info.driver_major = version->version_major;
	device->info.driver_minor = version->version_minor;
	drmFreeVersion(version);
	return ret;
}

static int query_device(struct neutron_device *device, struct neutron_error *error)
{
	struct drm_neutron_device_info info = { 0 };
	struct drm_neutron_query query = {
		.type = DRM_NEUTRON_QUERY_DEVICE,
		.size = sizeof(info),
		.pointer = (uintptr_t)&info,
	};
	int ret = call(device, DRM_IOCTL_NEUTRON_QUERY, &query);

	if (ret == -EINVAL || ret == -ENOTTY)
		return failure(
			error, -ENOTSUP,
			"the driver of %s has no query ioctl, like NXP's own; load this project's neutron module",
			device->name);
	if (ret)
		return explain(device, ret, "query the device", error);

	device->state = strndup(info.target, sizeof(info.target));
	device->info.target = device->state;
	device->info.max_timeout_ms = info.max_timeout_ms;
	device->info.max_buffer_bytes = info.max_bo_size;
	device->info.isolated = info.features & DRM_NEUTRON_FEATURE_IOMMU;
	device->info.can_export = true;
	device->info.can_bind = info.features & DRM_NEUTRON_FEATURE_BIND;
	return device->state ? 0 : out_of_memory(error);
}

int drm_backend_open(struct neutron_device *device, struct neutron_error *error)
{
	device->backend = &drm_backend;
	return check_driver(device, error) ?: query_device(device, error);
}
