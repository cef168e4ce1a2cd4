// SPDX-License-Identifier: GPL-2.0-only
/* A job's life, from its creation through the scheduler to its release. */

#include <linux/slab.h>

#include "neutron_bind.h"
#include "neutron_client.h"
#include "neutron_device.h"
#include "neutron_drv.h"
#include "neutron_job.h"
#include "neutron_result.h"
#include "neutron_trace.h"

static struct neutron_job *to_neutron_job(struct drm_sched_job *base)
{
	return container_of(base, struct neutron_job, base);
}

static void release_job(struct neutron_job *job)
{
	neutron_mapping_put(job->mapping);
	neutron_client_put(job->client);
	kfree(job);
}

static void release_job_work(struct work_struct *work)
{
	release_job(container_of(work, struct neutron_job, free_work));
}

struct neutron_job *neutron_job_create(struct neutron_client *client,
				       struct neutron_mapping *mapping, u32 range_count)
{
	struct neutron_job *job;
	int ret = -ENOMEM;

	job = kzalloc(struct_size(job, ranges, range_count), GFP_KERNEL_ACCOUNT);
	if (!job)
		return ERR_PTR(ret);

	job->result = kzalloc(sizeof(*job->result), GFP_KERNEL_ACCOUNT);
	if (!job->result)
		goto free_job;

	ret = neutron_compat_job_init(&job->base, &client->entity, client->id);
	if (ret)
		goto free_result;

	kref_get(&client->users);
	kref_get(&mapping->refs);
	job->client = client;
	job->mapping = mapping;
	job->range_count = range_count;
	job->pid = task_tgid_nr(current);
	get_task_comm(job->comm, current);
	INIT_WORK(&job->free_work, release_job_work);
	return job;

free_result:
	kfree(job->result);
free_job:
	kfree(job);
	return ERR_PTR(ret);
}

/* For a job that was never armed. */
void neutron_job_discard(struct neutron_job *job)
{
	drm_sched_job_cleanup(&job->base);
	kfree(job->result);
	release_job(job);
}

/*
 * Returns the fence to publish, which is the job's until it is pushed. The job must then be pushed,
 * with the client's submit lock held throughout.
 */
struct dma_fence *neutron_job_arm(struct neutron_job *job)
{
	job->id = ++job->client->last_job_id;
	neutron_result_init(job->result, job->client, job->id);
	drm_sched_job_arm(&job->base);

	return &job->base.s_fence->finished;
}

void neutron_job_push(struct neutron_job *job)
{
	trace_neutron_job_submit(job);
	neutron_queue_add(job);
	drm_sched_entity_push_job(&job->base);
}

static struct dma_fence *neutron_sched_run_job(struct drm_sched_job *base)
{
	struct neutron_job *job = to_neutron_job(base);

	neutron_queue_make_ready(job);
	neutron_engine_kick(job->client->ndev);

	return dma_fence_get(&job->result->fence);
}

static void neutron_sched_free_job(struct drm_sched_job *base)
{
	struct neutron_job *job = to_neutron_job(base);

	drm_sched_job_cleanup(base);
	dma_fence_put(&job->result->fence);
	/* The rest takes locks that are held while allocating, and other jobs wait behind this. */
	queue_work(neutron_cleanup_wq, &job->free_work);
}

const struct drm_sched_backend_ops neutron_sched_ops = {
	.run_job = neutron_sched_run_job,
	.free_job = neutron_sched_free_job,
};

void neutron_job_sync_for_device(struct neutron_job *job)
{
	for (u32 i = 0; i < job->range_count; i++) {
		const struct drm_neutron_range *range = &job->ranges[i];
		bool input = range->flags & DRM_NEUTRON_RANGE_INPUT;

		/* An output too: a dirty line, evicted later, would overwrite the result. */
		neutron_mapping_sync(job->mapping, range->offset, range->size,
				     input ? NEUTRON_SYNC_INPUT : NEUTRON_SYNC_BEFORE_OUTPUT);
		job->result->synced_bytes += range->size;
	}
}

void neutron_job_sync_for_cpu(struct neutron_job *job)
{
	for (u32 i = 0; i < job->range_count; i++) {
		const struct drm_neutron_range *range = &job->ranges[i];

		if (range->flags & DRM_NEUTRON_RANGE_OUTPUT)
			neutron_mapping_sync(job->mapping, range->offset, range->size,
					     NEUTRON_SYNC_OUTPUT);
	}
}
