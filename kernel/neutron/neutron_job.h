/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_JOB_H
#define NEUTRON_JOB_H

#include <linux/sched.h>
#include <linux/workqueue.h>

#include <drm/gpu_scheduler.h>
#include <drm/neutron_accel.h>

struct neutron_client;
struct neutron_mapping;
struct neutron_result;

/**
 * struct neutron_job - One inference
 * @base: The scheduler's part.
 * @client: Whose it is; holds a reference.
 * @mapping: Its buffer; holds a reference.
 * @result: Its fence, and how it ended.
 * @link: In &neutron_queue.jobs.
 * @ready_link: In &neutron_queue.ready.
 * @free_work: Drops the references.
 * @id: Its number in its file; zero until it is armed.
 * @pid: The process that submitted it.
 * @comm: That process's name.
 * @abandoned: The submission failed after the point where the scheduler must be given the job.
 * @charged_from_ns: Since when the engine's time counts as this job's.
 * @inference: The RUN command's arguments.
 * @timeout_ms: How long it may run.
 * @range_count: Entries in @ranges.
 * @ranges: What needs cache maintenance.
 */
struct neutron_job {
	struct drm_sched_job base;
	struct neutron_client *client;
	struct neutron_mapping *mapping;
	struct neutron_result *result;
	struct list_head link;
	struct list_head ready_link;
	struct work_struct free_work;

	u64 id;
	pid_t pid;
	char comm[TASK_COMM_LEN];
	bool abandoned;
	u64 charged_from_ns;

	struct drm_neutron_inference_job inference;
	u32 timeout_ms;
	u32 range_count;
	struct drm_neutron_range ranges[] __counted_by(range_count);
};

extern const struct drm_sched_backend_ops neutron_sched_ops;

struct neutron_job *neutron_job_create(struct neutron_client *client,
				       struct neutron_mapping *mapping, u32 range_count);
void neutron_job_discard(struct neutron_job *job);
struct dma_fence *neutron_job_arm(struct neutron_job *job);
void neutron_job_push(struct neutron_job *job);

void neutron_job_sync_for_device(struct neutron_job *job);
void neutron_job_sync_for_cpu(struct neutron_job *job);

#endif
