// SPDX-License-Identifier: MIT
#include <errno.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "support/guest/job.h"
#include "support/guest/npu.h"
#include "support/random.h"

int call(int fd, unsigned long request, void *argument)
{
	while (ioctl(fd, request, argument)) {
		if (errno != EINTR)
			return -errno;
	}
	return 0;
}

int bo_create(struct bo *bo, int fd, uint64_t size)
{
	struct drm_neutron_create_bo create = { .size = size };
	int ret = call(fd, DRM_IOCTL_NEUTRON_CREATE_BO, &create);
	void *data;

	*bo = (struct bo){ .fd = fd };
	if (ret)
		return ret;
	bo->handle = create.handle;
	bo->size = create.size;
	data = mmap(NULL, create.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		    (off_t)create.map_offset);
	if (data == MAP_FAILED) {
		ret = -errno;
		bo_destroy(bo);
		return ret;
	}
	bo->data = data;
	return 0;
}

int bo_sync(const struct bo *bo, uint32_t direction, uint64_t offset, uint64_t size)
{
	struct drm_neutron_sync_bo sync = { bo->handle, direction, size, offset };

	return call(bo->fd, DRM_IOCTL_NEUTRON_SYNC_BO, &sync);
}

int bo_destroy(struct bo *bo)
{
	struct drm_gem_close args = { .handle = bo->handle };

	if (bo->data)
		munmap(bo->data, bo->size);
	bo->data = NULL;
	return call(bo->fd, DRM_IOCTL_GEM_CLOSE, &args);
}

int syncobj_create(int fd, uint32_t *handle)
{
	struct drm_syncobj_create args = { 0 };
	const int ret = call(fd, DRM_IOCTL_SYNCOBJ_CREATE, &args);

	*handle = args.handle;
	return ret;
}

int syncobj_destroy(int fd, uint32_t handle)
{
	struct drm_syncobj_destroy args = { .handle = handle };

	return call(fd, DRM_IOCTL_SYNCOBJ_DESTROY, &args);
}

int syncobj_wait(int fd, uint32_t handle, unsigned int timeout_ms)
{
	struct drm_syncobj_wait args = {
		.handles = (uintptr_t)&handle,
		.timeout_nsec = monotonic_ns() + timeout_ms * NS_PER_MS,
		.count_handles = 1,
	};

	return call(fd, DRM_IOCTL_SYNCOBJ_WAIT, &args);
}

int syncobj_export(int fd, uint32_t handle)
{
	struct drm_syncobj_handle args = {
		.handle = handle,
		.flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE,
	};

	return call(fd, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &args) ?: args.fd;
}

int sync_file_result(int sync_file)
{
	struct pollfd signalled = { .fd = sync_file, .events = POLLIN };
	struct sync_file_info info = { 0 };
	int ret;

	while (poll(&signalled, 1, PATIENCE_MS) < 0 && errno == EINTR)
		;
	ret = call(sync_file, SYNC_IOC_FILE_INFO, &info);
	if (ret)
		return ret;
	return info.status ? MIN(info.status, 0) : -ETIME;
}

int job_program(const struct job *job)
{
	return tiny_job_write(&job->plan, job->bo.data, job->addend) ?:
		       bo_sync(&job->bo, DRM_NEUTRON_SYNC_TO_DEVICE, 0, job->plan.size);
}

int job_create(struct job *job, int fd, uint32_t elements)
{
	static uint64_t serial;
	int ret;

	*job = (struct job){
		.plan = tiny_job_plan(elements),
		.addend = 3,
		.seed = __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED),
	};
	ret = bo_create(&job->bo, fd, job->plan.size);
	if (ret)
		return ret;
	ret = syncobj_create(fd, &job->syncobj) ?: job_program(job);
	if (ret)
		job_destroy(job);
	return ret;
}

int job_destroy(struct job *job)
{
	const int ret = syncobj_destroy(job->bo.fd, job->syncobj);

	return bo_destroy(&job->bo) ?: ret;
}

void job_fill(struct job *job)
{
	random_fill(&job->seed, job->bo.data + job->plan.input, job->plan.elements);
}

int job_sync_input(const struct job *job)
{
	return bo_sync(&job->bo, DRM_NEUTRON_SYNC_TO_DEVICE, job->plan.input, job->plan.elements);
}

struct drm_neutron_inference_job job_arguments(const struct job *job)
{
	return (struct drm_neutron_inference_job){
		.tensor_offset = job->plan.tensor_array,
		.microcode_offset = job->plan.microcode,
		.tensor_count = job->plan.tensor_count,
	};
}

int job_submit(const struct job *job)
{
	struct drm_neutron_submit_job submit = {
		.bo_handle = job->bo.handle,
		.inference = job_arguments(job),
		.syncobj_handle = job->syncobj,
	};

	return call(job->bo.fd, DRM_IOCTL_NEUTRON_SUBMIT_JOB, &submit);
}

int job_wait(const struct job *job)
{
	const int sync_file = syncobj_export(job->bo.fd, job->syncobj);
	int ret;

	if (sync_file < 0)
		return sync_file;
	ret = sync_file_result(sync_file);
	close(sync_file);
	return ret;
}

int job_sync_output(const struct job *job)
{
	return bo_sync(&job->bo, DRM_NEUTRON_SYNC_FROM_DEVICE, job->plan.output,
		       job->plan.elements);
}

bool job_is_right(const struct job *job)
{
	const int8_t *input = (const int8_t *)job->bo.data + job->plan.input;
	const int8_t *output = (const int8_t *)job->bo.data + job->plan.output;

	for (uint32_t i = 0; i < job->plan.elements; i++) {
		if (output[i] != MAX(INT8_MIN, MIN(input[i] + job->addend, INT8_MAX)))
			return false;
	}
	return true;
}

int job_start(struct job *job)
{
	job_fill(job);
	return job_sync_input(job) ?: job_submit(job);
}

int job_finish(const struct job *job)
{
	const int ret = job_wait(job) ?: job_sync_output(job);

	if (ret)
		return ret;
	return job_is_right(job) ? 0 : -EBADMSG;
}

int job_run(struct job *job)
{
	return job_start(job) ?: job_finish(job);
}

int64_t job_queue(struct job *job, uint32_t timeout_ms)
{
	const struct drm_neutron_range ranges[] = {
		{ job->plan.input, job->plan.elements, DRM_NEUTRON_RANGE_INPUT, 0 },
		{ job->plan.output, job->plan.elements, DRM_NEUTRON_RANGE_OUTPUT, 0 },
	};
	const struct drm_neutron_fence fence = { DRM_NEUTRON_FENCE_SIGNAL_SYNCOBJ, job->syncobj,
						 0 };
	struct drm_neutron_submit submit = {
		.bo_handle = job->bo.handle,
		.inference = job_arguments(job),
		.flags = DRM_NEUTRON_SUBMIT_KEEP_RESULT,
		.timeout_ms = timeout_ms,
		.ranges = { sizeof(ranges[0]), ARRAY_SIZE(ranges), (uintptr_t)ranges },
		.fences = { sizeof(fence), 1, (uintptr_t)&fence },
	};

	job_fill(job);
	return call(job->bo.fd, DRM_IOCTL_NEUTRON_SUBMIT, &submit) ?: (int64_t)submit.job_id;
}

int job_collect(const struct job *job, int64_t id, struct drm_neutron_wait *result)
{
	struct drm_neutron_wait wait = {
		.job_id = id,
		.deadline_ns = monotonic_ns() + PATIENCE_MS * NS_PER_MS,
	};
	const int ret = id < 0 ? (int)id : call(job->bo.fd, DRM_IOCTL_NEUTRON_WAIT, &wait);

	if (result)
		*result = wait;
	return ret ?: (int)wait.status;
}
