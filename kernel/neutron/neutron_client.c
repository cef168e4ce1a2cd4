// SPDX-License-Identifier: GPL-2.0-only
/*
 * An open file. Closing it never blocks: its jobs keep the client alive until each has passed
 * through the engine, which cancels those that have not started.
 */

#include <linux/slab.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_print.h>

#include "neutron_client.h"
#include "neutron_device.h"
#include "neutron_drv.h"
#include "neutron_job.h"
#include "neutron_result.h"

/* The caller is a file operation, which holds the module, or work that its exit waits for. */
static void free_client(struct kref *allocation)
{
	struct neutron_client *client = container_of(allocation, struct neutron_client, allocation);

	kfree_rcu(client, rcu);
	module_put(THIS_MODULE);
}

static void free_client_work(struct work_struct *work)
{
	free_client(&container_of(work, struct neutron_client, free_work)->allocation);
}

static void free_client_later(struct kref *allocation)
{
	struct neutron_client *client = container_of(allocation, struct neutron_client, allocation);

	INIT_WORK(&client->free_work, free_client_work);
	queue_work(neutron_cleanup_wq, &client->free_work);
}

/* For a fence, whose last holder can be in any context and may have nothing else of the module. */
void neutron_client_put_allocation(struct neutron_client *client)
{
	kref_put(&client->allocation, free_client_later);
}

static void retire_client(struct kref *users)
{
	struct neutron_client *client = container_of(users, struct neutron_client, users);

	drm_sched_entity_destroy(&client->entity);
	drm_sched_fini(&client->sched);
	neutron_queue_fini(client);
	neutron_vm_fini(&client->vm);
	drm_dev_put(&client->ndev->drm);
	kref_put(&client->allocation, free_client);
}

void neutron_client_put(struct neutron_client *client)
{
	kref_put(&client->users, retire_client);
}

static int init_scheduler(struct neutron_client *client)
{
	struct drm_gpu_scheduler *sched = &client->sched;
	int ret;

	/* The engine keeps the timeouts, which differ by job and start on the device. */
	ret = neutron_compat_sched_init(sched, &neutron_sched_ops, neutron_sched_wq,
					NEUTRON_MAX_QUEUED_JOBS, client->ndev->dev);
	if (ret)
		return ret;

	ret = drm_sched_entity_init(&client->entity, DRM_SCHED_PRIORITY_KERNEL, &sched, 1, NULL);
	if (ret)
		drm_sched_fini(sched);

	return ret;
}

int neutron_client_open(struct drm_device *drm, struct drm_file *file)
{
	struct neutron_client *client;
	int ret;

	client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	if (!client)
		return -ENOMEM;

	kref_init(&client->users);
	kref_init(&client->allocation);
	client->ndev = to_neutron_device(drm);
	client->id = file->client_id;
	client->fence_context = dma_fence_context_alloc(1);
	mutex_init(&client->submit_lock);
	INIT_LIST_HEAD(&client->tickets);
	neutron_queue_init(&client->queue);

	ret = neutron_vm_init(&client->vm, client->ndev);
	if (ret)
		goto free;

	ret = init_scheduler(client);
	if (ret)
		goto fini_vm;

	__module_get(THIS_MODULE);
	drm_dev_get(drm);
	file->driver_priv = client;
	return 0;

fini_vm:
	neutron_vm_fini(&client->vm);
free:
	kfree(client);
	return ret;
}

void neutron_client_close(struct drm_device *drm, struct drm_file *file)
{
	struct neutron_client *client = file->driver_priv;

	neutron_queue_close(client);
	neutron_ticket_drop_all(client);
	neutron_client_put(client);
}

void neutron_client_show_fdinfo(struct drm_printer *printer, struct drm_file *file)
{
	struct neutron_usage usage = neutron_queue_usage(file->driver_priv);

	drm_printf(printer, "drm-engine-npu:\t%llu ns\n", usage.busy_ns);
	drm_show_memory_stats(printer, file);
	drm_printf(printer, "neutron-jobs-completed:\t%llu\n", usage.completed);
	drm_printf(printer, "neutron-jobs-failed:\t%llu\n", usage.failed);
	drm_printf(printer, "neutron-jobs-queued:\t%u\n", usage.queued);
}
