/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_CLIENT_H
#define NEUTRON_CLIENT_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include <drm/gpu_scheduler.h>

#include "neutron_queue.h"
#include "neutron_vm.h"

struct drm_device;
struct drm_file;
struct drm_printer;

/**
 * struct neutron_client - One open file
 * @users: The file and its jobs. The last to go takes down the scheduler and the address space.
 * @allocation: @users as a whole, and each job's fence. The scheduler's fences point into @sched
 *	and at the module's strings for as long as anyone holds them.
 * @free_work: Frees it when a fence was the last to hold it.
 * @rcu: For freeing.
 * @ndev: The device.
 * @id: The DRM client number.
 * @sched: Holds each job back until its input fences have signalled.
 * @entity: The only entity of @sched.
 * @queue: The jobs as the engine sees them.
 * @vm: The device address space.
 * @submit_lock: Keeps submissions in order, and guards the fields below.
 * @fence_context: That of the jobs' own fences.
 * @last_job_id: The number of the latest job.
 * @tickets: The results that have not been collected.
 * @ticket_count: Their number.
 */
struct neutron_client {
	struct kref users;
	struct kref allocation;
	struct work_struct free_work;
	struct rcu_head rcu;
	struct neutron_device *ndev;
	u64 id;

	struct drm_gpu_scheduler sched;
	struct drm_sched_entity entity;
	struct neutron_queue queue;
	struct neutron_vm vm;

	struct mutex submit_lock; /* see above */
	u64 fence_context;
	u64 last_job_id;
	struct list_head tickets;
	u32 ticket_count;
};

int neutron_client_open(struct drm_device *drm, struct drm_file *file);
void neutron_client_close(struct drm_device *drm, struct drm_file *file);
void neutron_client_show_fdinfo(struct drm_printer *printer, struct drm_file *file);

void neutron_client_put(struct neutron_client *client);
void neutron_client_put_allocation(struct neutron_client *client);

#endif
