// SPDX-License-Identifier: GPL-2.0-only
/* The two submit ioctls. Whatever can fail comes before anyone can see the job's fence. */

#include <linux/dma-fence-chain.h>
#include <linux/dma-resv.h>
#include <linux/file.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sync_file.h>
#include <linux/uaccess.h>

#include <drm/drm_file.h>
#include <drm/drm_print.h>
#include <drm/drm_syncobj.h>

#include "neutron_client.h"
#include "neutron_device.h"
#include "neutron_drv.h"
#include "neutron_gem.h"
#include "neutron_job.h"
#include "neutron_pm.h"
#include "neutron_result.h"
#include "neutron_submit.h"

#define SUBMIT_FLAGS                                                    \
	(DRM_NEUTRON_SUBMIT_KEEP_RESULT | DRM_NEUTRON_SUBMIT_FENCE_FD | \
	 DRM_NEUTRON_SUBMIT_NO_IMPLICIT_SYNC)
#define RANGE_FLAGS (DRM_NEUTRON_RANGE_INPUT | DRM_NEUTRON_RANGE_OUTPUT)
#define MICROCODE_ALIGN 16
#define MAX_STRIDE SZ_4K

/* The size of each kind of element when it was introduced. These never change. */
#define MIN_RANGE_SIZE offsetofend(struct drm_neutron_range, pad)
#define MIN_FENCE_SIZE offsetofend(struct drm_neutron_fence, point)

/* A syncobj that is to receive the job's fence. */
struct signal {
	struct drm_syncobj *syncobj;
	struct dma_fence_chain *chain;
	u64 point;
};

/* What one call has gathered. Whatever is still here at the end is released. */
struct submission {
	struct drm_file *file;
	struct drm_neutron_submit *args;
	struct neutron_job *job;
	struct neutron_ticket *ticket;
	struct signal *signals;
	u32 signal_count;
	int fd;
};

static int invalid(const struct submission *submission, const char *what)
{
	drm_dbg_driver(submission->file->minor->dev, "submit: %s\n", what);
	return -EINVAL;
}

static int copy_element(void *element, size_t size, size_t min_size,
			const struct drm_neutron_array *array, u32 index)
{
	u64 address = array->pointer + (u64)index * array->stride;

	if (array->stride < min_size || array->stride > MAX_STRIDE)
		return -EINVAL;

	return copy_struct_from_user(element, size, u64_to_user_ptr(address), array->stride);
}

static int check_arguments(const struct submission *submission)
{
	const struct drm_neutron_submit *args = submission->args;

	if (args->type != DRM_NEUTRON_JOB_INFERENCE)
		return invalid(submission, "unknown job type");
	if (args->flags & ~SUBMIT_FLAGS)
		return invalid(submission, "unknown flags");
	if (args->pad || memchr_inv(args->inference.pad, 0, sizeof(args->inference.pad)))
		return invalid(submission, "padding is not zero");
	if (args->timeout_ms > NEUTRON_MAX_TIMEOUT_MS)
		return invalid(submission, "timeout is too long");
	if (args->ranges.count > NEUTRON_MAX_RANGES || args->fences.count > NEUTRON_MAX_FENCES)
		return invalid(submission, "too many ranges or fences");

	return 0;
}

static int check_offsets(const struct submission *submission, u64 size)
{
	const struct drm_neutron_inference_job *inference = &submission->args->inference;

	if (!IS_ALIGNED(inference->microcode_offset, MICROCODE_ALIGN) ||
	    inference->microcode_offset >= size)
		return invalid(submission, "microcode is misaligned or outside the buffer");

	if (!IS_ALIGNED(inference->tensor_offset, sizeof(u32)) ||
	    !neutron_range_fits(inference->tensor_offset,
				(u64)inference->tensor_count * sizeof(u32), size))
		return invalid(submission,
			       "tensor array is empty, misaligned or outside the buffer");

	return 0;
}

static int create_job(struct submission *submission)
{
	const struct drm_neutron_submit *args = submission->args;
	struct neutron_mapping *mapping;
	struct neutron_job *job;

	mapping = neutron_mapping_lookup(submission->file, args->bo_handle);
	if (!mapping)
		return -ENOENT;

	job = neutron_job_create(submission->file->driver_priv, mapping, args->ranges.count);
	neutron_mapping_put(mapping);
	if (IS_ERR(job))
		return PTR_ERR(job);

	job->inference = args->inference;
	job->timeout_ms = args->timeout_ms ?: NEUTRON_DEFAULT_TIMEOUT_MS;
	submission->job = job;

	return check_offsets(submission, job->mapping->bo->base.size);
}

static int copy_ranges(struct submission *submission)
{
	struct neutron_job *job = submission->job;
	u64 size = job->mapping->bo->base.size;
	u64 total = 0;

	for (u32 i = 0; i < job->range_count; i++) {
		struct drm_neutron_range *range = &job->ranges[i];
		int ret;

		ret = copy_element(range, sizeof(*range), MIN_RANGE_SIZE, &submission->args->ranges,
				   i);
		if (ret)
			return ret;

		if (!range->flags || range->flags & ~RANGE_FLAGS || range->pad)
			return invalid(submission, "a range has bad flags or padding");
		if (!neutron_range_fits(range->offset, range->size, size))
			return invalid(submission, "a range is empty or outside the buffer");
		total += range->size;
	}

	/* Other clients wait while these are synced. */
	if (total > 2 * size)
		return invalid(submission, "the ranges are larger than twice the buffer");

	return 0;
}

static int add_signal(struct submission *submission, u32 handle, u64 point)
{
	struct signal *signal = &submission->signals[submission->signal_count];

	signal->syncobj = drm_syncobj_find(submission->file, handle);
	if (!signal->syncobj)
		return -ENOENT;

	submission->signal_count++;
	signal->point = point;
	if (!point)
		return 0;

	signal->chain = dma_fence_chain_alloc();
	return signal->chain ? 0 : -ENOMEM;
}

static int add_fence(struct submission *submission, const struct drm_neutron_fence *request)
{
	struct dma_fence *fence;
	int ret;

	switch (request->op) {
	case DRM_NEUTRON_FENCE_SIGNAL_SYNCOBJ:
		return add_signal(submission, request->handle, request->point);
	case DRM_NEUTRON_FENCE_WAIT_SYNCOBJ:
		ret = drm_syncobj_find_fence(submission->file, request->handle, request->point, 0,
					     &fence);
		if (ret)
			return ret;
		break;
	case DRM_NEUTRON_FENCE_WAIT_SYNC_FILE:
		fence = request->point ? NULL : sync_file_get_fence(request->handle);
		if (!fence)
			return invalid(submission, "not a sync_file, or one with a point");
		break;
	default:
		return invalid(submission, "unknown fence operation");
	}

	return drm_sched_job_add_dependency(&submission->job->base, fence);
}

static int reserve_signals(struct submission *submission, u32 count)
{
	submission->signals = kcalloc(count, sizeof(*submission->signals), GFP_KERNEL);

	return submission->signals ? 0 : -ENOMEM;
}

static int copy_fences(struct submission *submission)
{
	const struct drm_neutron_array *array = &submission->args->fences;
	struct drm_neutron_fence request;
	int ret;

	ret = reserve_signals(submission, array->count);

	for (u32 i = 0; !ret && i < array->count; i++) {
		ret = copy_element(&request, sizeof(request), MIN_FENCE_SIZE, array, i);
		if (!ret)
			ret = add_fence(submission, &request);
	}

	return ret;
}

static int prepare(struct submission *submission)
{
	u32 flags = submission->args->flags;
	int ret;

	ret = check_arguments(submission) ?: create_job(submission) ?: copy_ranges(submission);
	if (ret)
		return ret;

	if (flags & DRM_NEUTRON_SUBMIT_KEEP_RESULT) {
		submission->ticket = kzalloc(sizeof(*submission->ticket), GFP_KERNEL_ACCOUNT);
		if (!submission->ticket)
			return -ENOMEM;
	}

	if (flags & DRM_NEUTRON_SUBMIT_FENCE_FD) {
		submission->fd = get_unused_fd_flags(O_CLOEXEC);
		if (submission->fd < 0)
			return submission->fd;
	}

	return 0;
}

static int install_fence_fd(struct submission *submission, struct dma_fence *fence)
{
	struct sync_file *sync_file;

	if (submission->fd >= 0) {
		sync_file = sync_file_create(fence);
		if (!sync_file)
			return -ENOMEM;
		fd_install(submission->fd, sync_file->file);
	}

	submission->args->fence_fd = submission->fd;
	submission->fd = -1;
	return 0;
}

static void publish(struct submission *submission, struct dma_fence *fence)
{
	struct neutron_job *job = submission->job;
	bool implicit = !(submission->args->flags & DRM_NEUTRON_SUBMIT_NO_IMPLICIT_SYNC);

	dma_resv_add_fence(job->mapping->bo->base.resv, fence,
			   implicit ? DMA_RESV_USAGE_WRITE : DMA_RESV_USAGE_BOOKKEEP);

	for (u32 i = 0; i < submission->signal_count; i++) {
		struct signal *signal = &submission->signals[i];

		if (signal->chain)
			drm_syncobj_add_point(signal->syncobj, signal->chain, fence, signal->point);
		else
			drm_syncobj_replace_fence(signal->syncobj, fence);
		signal->chain = NULL;
	}

	if (submission->ticket)
		neutron_ticket_issue(submission->ticket, job->result, fence);
	submission->ticket = NULL;
	submission->args->job_id = job->id;
}

/* The client's submit lock and the buffer's reservation are held. */
static int queue_job(struct submission *submission)
{
	struct neutron_job *job = submission->job;
	struct drm_gem_object *object = &job->mapping->bo->base;
	struct dma_fence *fence;
	int ret;

	if (neutron_queue_usage(job->client).queued >= NEUTRON_MAX_QUEUED_JOBS ||
	    (submission->ticket && job->client->ticket_count >= NEUTRON_MAX_RESULTS))
		return -EBUSY;

	ret = dma_resv_reserve_fences(object->resv, 1);
	if (!ret && !(submission->args->flags & DRM_NEUTRON_SUBMIT_NO_IMPLICIT_SYNC))
		ret = drm_sched_job_add_implicit_dependencies(&job->base, object, true);
	if (ret)
		return ret;

	/* A sync_file needs an armed job, and an armed job must be pushed even if that fails. */
	fence = neutron_job_arm(job);
	ret = install_fence_fd(submission, fence);
	if (ret)
		job->abandoned = true;
	else
		publish(submission, fence);

	submission->job = NULL;
	neutron_job_push(job);
	return ret;
}

static int commit(struct submission *submission)
{
	struct neutron_client *client = submission->job->client;
	struct drm_gem_object *object = &submission->job->mapping->bo->base;
	int ret;

	ret = neutron_firmware_load(client->ndev) ?: neutron_pm_get(client->ndev);
	if (ret)
		return ret;

	/* Once pushed, the job can end and let go of the buffer before the unlock. */
	drm_gem_object_get(object);

	ret = dma_resv_lock_interruptible(object->resv, NULL);
	if (!ret) {
		mutex_lock(&client->submit_lock);
		ret = queue_job(submission);
		mutex_unlock(&client->submit_lock);
		dma_resv_unlock(object->resv);
	}

	/* The engine drops the power reference of a job that was pushed. */
	if (submission->job)
		neutron_pm_put(client->ndev);

	drm_gem_object_put(object);
	return ret;
}

static void release(struct submission *submission)
{
	for (u32 i = 0; i < submission->signal_count; i++) {
		dma_fence_chain_free(submission->signals[i].chain);
		drm_syncobj_put(submission->signals[i].syncobj);
	}
	kfree(submission->signals);
	kfree(submission->ticket);

	if (submission->fd >= 0)
		put_unused_fd(submission->fd);
	if (submission->job)
		neutron_job_discard(submission->job);
}

int neutron_ioctl_submit(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct submission submission = { .file = file, .args = data, .fd = -1 };
	int ret;

	ret = prepare(&submission) ?: copy_fences(&submission) ?: commit(&submission);
	release(&submission);
	return ret;
}

int neutron_ioctl_submit_job(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct drm_neutron_submit_job *plain = data;
	struct drm_neutron_submit args = {
		.type = plain->type,
		.bo_handle = plain->bo_handle,
		.inference = plain->inference,
		.pad = plain->pad,
	};
	struct submission submission = { .file = file, .args = &args, .fd = -1 };
	int ret;

	ret = prepare(&submission) ?: reserve_signals(&submission, 1);
	if (!ret)
		ret = add_signal(&submission, plain->syncobj_handle, 0) ?: commit(&submission);

	release(&submission);
	return ret;
}
