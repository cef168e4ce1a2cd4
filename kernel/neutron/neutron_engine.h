/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_ENGINE_H
#define NEUTRON_ENGINE_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include <drm/neutron_accel.h>

#include "neutron_record.h"

struct neutron_device;
struct neutron_job;
struct neutron_queue;

/* How long a job may go on after its file is closed or the system wants to sleep. */
#define NEUTRON_GRACE_MS 5000

/**
 * struct neutron_engine - Runs the ready jobs of all clients, one at a time
 * @work: Does so until none is left.
 * @wait: Woken for those who wait for a result, when it is ready or at @unplugged.
 * @unplugged: The device is gone, and every job that was ready has ended.
 * @sleepy: The system is going to sleep, so a job gets only its grace.
 * @recovering: The next boot is part of a recovery. Only @work uses this.
 * @firmware_client: The number of the client whose job the firmware ran last. Likewise.
 * @lock: Guards the fields below and each &struct neutron_queue. Its holder must not allocate.
 * @queues: The clients that have a ready job.
 * @service_ns: What a client that was always ready would have had. An idle one resumes from here.
 * @running: The job that the device has.
 * @last_user: The client that pays if the device has to be recovered; NULL once it is gone.
 * @parked: The system is going to sleep, so no job starts.
 * @failed: The last attempt to power and boot the device failed.
 * @counters: The device's statistics.
 * @last_job: The job that the device was given last.
 */
struct neutron_engine {
	struct work_struct work;
	wait_queue_head_t wait;
	bool unplugged;
	bool sleepy;
	bool recovering;
	u64 firmware_client;

	struct mutex lock; /* see above */
	struct list_head queues;
	u64 service_ns;
	struct neutron_job *running;
	struct neutron_queue *last_user;
	bool parked;
	bool failed;
	struct drm_neutron_counters counters;
	struct neutron_record last_job;
};

int neutron_engine_init(struct neutron_device *ndev);
void neutron_engine_unplug(struct neutron_device *ndev);
void neutron_engine_hurry(struct neutron_device *ndev);
void neutron_engine_park(struct neutron_device *ndev);
void neutron_engine_unpark(struct neutron_device *ndev);
void neutron_engine_kick(struct neutron_device *ndev);

#endif
