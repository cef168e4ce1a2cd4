// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whose job runs next, and the accounts that decide it. A job cannot be pre-empted, so fairness is
 * by time already served: neither many jobs nor long ones buy a client more than its share.
 */

#include <linux/math64.h>

#include "neutron_client.h"
#include "neutron_device.h"
#include "neutron_drv.h"
#include "neutron_job.h"
#include "neutron_queue.h"
#include "neutron_result.h"

static struct neutron_engine *engine_of(const struct neutron_client *client)
{
	return &client->ndev->engine;
}

void neutron_queue_init(struct neutron_queue *queue)
{
	INIT_LIST_HEAD(&queue->link);
	INIT_LIST_HEAD(&queue->jobs);
	INIT_LIST_HEAD(&queue->ready);
}

void neutron_queue_close(struct neutron_client *client)
{
	guard(mutex)(&engine_of(client)->lock);
	WRITE_ONCE(client->queue.closed, true);
}

void neutron_queue_fini(struct neutron_client *client)
{
	struct neutron_engine *engine = engine_of(client);

	guard(mutex)(&engine->lock);
	if (engine->last_user == &client->queue)
		engine->last_user = NULL;
}

static bool job_uses_range(const struct neutron_job *job, u64 offset, u64 size)
{
	for (u32 i = 0; i < job->range_count; i++) {
		if (neutron_ranges_overlap(job->ranges[i].offset, job->ranges[i].size, offset,
					   size))
			return true;
	}

	return !job->range_count;
}

bool neutron_queue_uses_range(struct neutron_client *client, const struct neutron_mapping *mapping,
			      u64 offset, u64 size)
{
	struct neutron_job *job;

	guard(mutex)(&engine_of(client)->lock);

	list_for_each_entry(job, &client->queue.jobs, link) {
		if (job->mapping == mapping && job_uses_range(job, offset, size))
			return true;
	}

	return false;
}

void neutron_queue_add(struct neutron_job *job)
{
	struct neutron_queue *queue = &job->client->queue;

	guard(mutex)(&engine_of(job->client)->lock);
	list_add_tail(&job->link, &queue->jobs);
	queue->usage.queued++;
}

void neutron_queue_make_ready(struct neutron_job *job)
{
	struct neutron_engine *engine = engine_of(job->client);
	struct neutron_queue *queue = &job->client->queue;

	guard(mutex)(&engine->lock);

	if (list_empty(&queue->ready)) {
		/* Time spent idle earns no credit. */
		queue->service_ns = max(queue->service_ns, engine->service_ns);
		list_add_tail(&queue->link, &engine->queues);
	}
	list_add_tail(&job->ready_link, &queue->ready);
}

static struct neutron_queue *least_served(struct neutron_engine *engine)
{
	struct neutron_queue *queue, *least = NULL;

	list_for_each_entry(queue, &engine->queues, link) {
		/* Cancelling takes no time, and frees memory. */
		if (queue->closed)
			return queue;
		if (!least || queue->service_ns < least->service_ns)
			least = queue;
	}

	if (least)
		engine->service_ns = max(engine->service_ns, least->service_ns);
	return least;
}

struct neutron_job *neutron_queue_pick(struct neutron_engine *engine)
{
	struct neutron_queue *queue;
	struct neutron_job *job;

	guard(mutex)(&engine->lock);

	queue = engine->parked ? NULL : least_served(engine);
	if (!queue)
		return NULL;

	job = list_first_entry(&queue->ready, struct neutron_job, ready_link);
	list_del(&job->ready_link);
	if (list_empty(&queue->ready))
		list_del_init(&queue->link);

	return job;
}

void neutron_queue_start_clock(struct neutron_job *job)
{
	struct neutron_engine *engine = engine_of(job->client);

	guard(mutex)(&engine->lock);
	neutron_record_fill(&engine->last_job, job);
	engine->running = job;
	job->result->start_ns = ktime_get_ns();
}

void neutron_queue_stop_clock(struct neutron_job *job)
{
	struct neutron_engine *engine = engine_of(job->client);
	struct neutron_result *result = job->result;

	guard(mutex)(&engine->lock);
	engine->running = NULL;
	result->end_ns = ktime_get_ns();
	engine->counters.busy_ns += result->end_ns - result->start_ns;
	job->client->queue.usage.busy_ns += result->end_ns - result->start_ns;
}

static void count_outcome(struct drm_neutron_counters *counters, struct neutron_usage *usage,
			  const struct neutron_outcome *outcome)
{
	if (outcome->status == DRM_NEUTRON_STATUS_OK) {
		counters->jobs_completed++;
		usage->completed++;
	} else {
		counters->jobs_failed++;
		usage->failed++;
	}

	counters->timeouts += outcome->status == DRM_NEUTRON_STATUS_TIMEOUT;
	counters->faults += outcome->status == DRM_NEUTRON_STATUS_FAULT;
	counters->firmware_errors += outcome->status == DRM_NEUTRON_STATUS_FIRMWARE_ERROR;
	counters->lost_interrupts += outcome->interrupt_lost;
}

void neutron_queue_set_last_user(struct neutron_job *job)
{
	struct neutron_engine *engine = engine_of(job->client);

	guard(mutex)(&engine->lock);
	engine->last_user = &job->client->queue;
}

/* For the time that it takes to recover from a job, which has ended and may be gone. */
void neutron_queue_charge_last_user(struct neutron_engine *engine, u64 service_ns)
{
	guard(mutex)(&engine->lock);
	if (engine->last_user)
		engine->last_user->service_ns += service_ns;
}

/* This comes before the fence, so that whoever waited finds the job counted and its place free. */
void neutron_queue_retire(struct neutron_job *job, u64 service_ns)
{
	struct neutron_engine *engine = engine_of(job->client);
	struct neutron_queue *queue = &job->client->queue;

	guard(mutex)(&engine->lock);
	list_del(&job->link);
	queue->usage.queued--;
	queue->service_ns += service_ns;
	/* Or a stream of new files, each starting from here, would pass an old one for ever. */
	engine->service_ns += div_u64(service_ns, list_count_nodes(&engine->queues) + 1);
	if (!job->abandoned)
		count_outcome(&engine->counters, &queue->usage, &job->result->outcome);
}

/* Busy times include the running job, so that a monitor sees a long one as steady load. */
static u64 running_ns(const struct neutron_engine *engine)
{
	return engine->running ? ktime_get_ns() - engine->running->result->start_ns : 0;
}

struct neutron_usage neutron_queue_usage(struct neutron_client *client)
{
	struct neutron_engine *engine = engine_of(client);
	struct neutron_usage usage;

	guard(mutex)(&engine->lock);
	usage = client->queue.usage;
	if (engine->running && engine->running->client == client)
		usage.busy_ns += running_ns(engine);

	return usage;
}

struct drm_neutron_counters neutron_queue_counters(struct neutron_engine *engine)
{
	struct drm_neutron_counters counters;

	guard(mutex)(&engine->lock);
	counters = engine->counters;
	counters.busy_ns += running_ns(engine);

	return counters;
}
