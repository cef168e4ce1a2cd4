// SPDX-License-Identifier: GPL-2.0-only
/* Telling the client how a job ended: an errno on its fence, and the details through WAIT. */

#include <linux/slab.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>

#include "neutron_client.h"
#include "neutron_compat.h"
#include "neutron_device.h"
#include "neutron_result.h"

static const struct {
	const char *name;
	int error;
} statuses[] = {
	[DRM_NEUTRON_STATUS_OK] = { "ok", 0 },
	[DRM_NEUTRON_STATUS_TIMEOUT] = { "timeout", -ETIMEDOUT },
	[DRM_NEUTRON_STATUS_FAULT] = { "fault", -EFAULT },
	[DRM_NEUTRON_STATUS_FIRMWARE_ERROR] = { "firmware-error", -EREMOTEIO },
	[DRM_NEUTRON_STATUS_UNPLUGGED] = { "unplugged", -ENODEV },
	[DRM_NEUTRON_STATUS_CANCELLED] = { "cancelled", -ECANCELED },
	[DRM_NEUTRON_STATUS_NO_RESPONSE] = { "no-response", -EIO },
	[DRM_NEUTRON_STATUS_NO_MEMORY] = { "no-memory", -ENOMEM },
};

const char *neutron_status_name(enum drm_neutron_status status)
{
	return statuses[status].name;
}

static const char *fence_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static void release_fence(struct dma_fence *fence)
{
	struct neutron_result *result = container_of(fence, struct neutron_result, fence);
	struct neutron_client *client = result->client;

	kfree_rcu(result, fence.rcu);
	neutron_client_put_allocation(client);
}

static const struct dma_fence_ops fence_ops = {
	.get_driver_name = fence_name,
	.get_timeline_name = fence_name,
	.release = release_fence,
};

void neutron_result_init(struct neutron_result *result, struct neutron_client *client, u64 job_id)
{
	kref_get(&client->allocation);
	result->client = client;
	result->submit_ns = ktime_get_ns();
	spin_lock_init(&result->lock);
	dma_fence_init(&result->fence, &fence_ops, &result->lock, client->fence_context, job_id);
}

void neutron_result_signal(struct neutron_result *result)
{
	/* Signalling lets the scheduler free the job, and with it the job's reference. */
	struct dma_fence *fence = dma_fence_get(&result->fence);
	int error = statuses[result->outcome.status].error;

	result->signal_ns = ktime_get_ns();
	if (error)
		dma_fence_set_error(fence, error);
	dma_fence_signal(fence);
	dma_fence_put(fence);
}

/* The client takes @ticket over. */
void neutron_ticket_issue(struct neutron_ticket *ticket, struct neutron_result *result,
			  struct dma_fence *finished)
{
	struct neutron_client *client = result->client;

	lockdep_assert_held(&client->submit_lock);

	dma_fence_get(&result->fence);
	ticket->result = result;
	ticket->finished = dma_fence_get(finished);
	list_add_tail(&ticket->link, &client->tickets);
	client->ticket_count++;
}

static void drop_ticket(struct neutron_client *client, struct neutron_ticket *ticket)
{
	list_del(&ticket->link);
	client->ticket_count--;
	dma_fence_put(ticket->finished);
	dma_fence_put(&ticket->result->fence);
	kfree(ticket);
}

void neutron_ticket_drop_all(struct neutron_client *client)
{
	struct neutron_ticket *ticket, *next;

	guard(mutex)(&client->submit_lock);
	list_for_each_entry_safe(ticket, next, &client->tickets, link)
		drop_ticket(client, ticket);
}

static struct neutron_ticket *find_ticket(struct neutron_client *client, u64 job_id)
{
	struct neutron_ticket *ticket;

	list_for_each_entry(ticket, &client->tickets, link) {
		if (ticket->result->fence.seqno == job_id)
			return ticket;
	}

	return NULL;
}

static struct dma_fence *get_finished_fence(struct neutron_client *client, u64 job_id)
{
	struct neutron_ticket *ticket;

	guard(mutex)(&client->submit_lock);
	ticket = find_ticket(client, job_id);

	return ticket ? dma_fence_get(ticket->finished) : NULL;
}

struct waiter {
	struct dma_fence_cb callback;
	wait_queue_head_t *queue;
};

static void wake_waiter(struct dma_fence *fence, struct dma_fence_cb *callback)
{
	wake_up_all(container_of(callback, struct waiter, callback)->queue);
}

static bool wait_is_over(struct neutron_device *ndev, struct dma_fence *fence)
{
	return dma_fence_is_signaled(fence) || READ_ONCE(ndev->engine.unplugged);
}

/* Unlike dma_fence_wait_timeout(), this ends with the device, whatever the job still waits for. */
static int wait_finished(struct neutron_device *ndev, struct dma_fence *fence, s64 deadline_ns)
{
	struct waiter waiter = { .queue = &ndev->engine.wait };
	long left = drm_timeout_abs_to_jiffies(deadline_ns);

	if (dma_fence_add_callback(fence, &waiter.callback, wake_waiter))
		return 0;

	left = wait_event_interruptible_timeout(*waiter.queue, wait_is_over(ndev, fence), left);
	dma_fence_remove_callback(fence, &waiter.callback);

	if (dma_fence_is_signaled(fence))
		return 0;
	if (left < 0)
		return left;
	return left ? -ENODEV : -ETIME;
}

static int collect(struct neutron_client *client, struct drm_neutron_wait *args)
{
	const struct neutron_result *result;
	struct neutron_ticket *ticket;

	guard(mutex)(&client->submit_lock);

	/* Another thread may have been quicker. */
	ticket = find_ticket(client, args->job_id);
	if (!ticket)
		return -ENOENT;

	/* The fence was seen signalled without its lock; read the result no earlier than that. */
	smp_rmb();

	result = ticket->result;
	args->status = result->outcome.status;
	args->firmware_code = result->outcome.firmware_code;
	args->fault_cause = result->outcome.fault_cause;
	args->submit_ns = result->submit_ns;
	args->start_ns = result->start_ns;
	args->end_ns = result->end_ns;
	args->signal_ns = result->signal_ns;
	args->synced_bytes = result->synced_bytes;

	drop_ticket(client, ticket);
	return 0;
}

int neutron_ioctl_wait(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct neutron_client *client = file->driver_priv;
	struct drm_neutron_wait *args = data;
	struct dma_fence *finished;
	int ret;

	if (args->flags || args->deadline_ns < 0)
		return -EINVAL;

	finished = get_finished_fence(client, args->job_id);
	if (!finished)
		return -ENOENT;

	ret = wait_finished(client->ndev, finished, args->deadline_ns);
	dma_fence_put(finished);

	return ret ?: collect(client, args);
}
