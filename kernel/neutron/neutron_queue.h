/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_QUEUE_H
#define NEUTRON_QUEUE_H

#include <linux/list.h>

#include <drm/neutron_accel.h>

struct neutron_client;
struct neutron_engine;
struct neutron_job;
struct neutron_mapping;

#define NEUTRON_MAX_QUEUED_JOBS 64

/**
 * struct neutron_usage - One client's use of the device
 * @busy_ns: Time that its jobs ran.
 * @completed: Jobs that succeeded.
 * @failed: Jobs that did not.
 * @queued: Jobs that have not ended.
 */
struct neutron_usage {
	u64 busy_ns;
	u64 completed;
	u64 failed;
	u32 queued;
};

/**
 * struct neutron_queue - One client's place in the engine, under the engine's lock
 * @link: In &neutron_engine.queues while @ready is not empty.
 * @jobs: Its jobs that have not ended.
 * @ready: Those of them that wait for the device alone.
 * @service_ns: The engine's time that it has had. The least goes next.
 * @usage: Its statistics.
 * @closed: Its file is closed.
 */
struct neutron_queue {
	struct list_head link;
	struct list_head jobs;
	struct list_head ready;
	u64 service_ns;
	struct neutron_usage usage;
	bool closed;
};

void neutron_queue_init(struct neutron_queue *queue);
void neutron_queue_close(struct neutron_client *client);
void neutron_queue_fini(struct neutron_client *client);
bool neutron_queue_uses_range(struct neutron_client *client, const struct neutron_mapping *mapping,
			      u64 offset, u64 size);

/* A job goes through these in order, but one that never reaches the device skips start and stop. */
void neutron_queue_add(struct neutron_job *job);
void neutron_queue_make_ready(struct neutron_job *job);
struct neutron_job *neutron_queue_pick(struct neutron_engine *engine);
void neutron_queue_start_clock(struct neutron_job *job);
void neutron_queue_stop_clock(struct neutron_job *job);
void neutron_queue_retire(struct neutron_job *job, u64 service_ns);

void neutron_queue_set_last_user(struct neutron_job *job);
void neutron_queue_charge_last_user(struct neutron_engine *engine, u64 service_ns);

struct neutron_usage neutron_queue_usage(struct neutron_client *client);
struct drm_neutron_counters neutron_queue_counters(struct neutron_engine *engine);

#endif
