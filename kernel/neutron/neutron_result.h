/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_RESULT_H
#define NEUTRON_RESULT_H

#include <linux/dma-fence.h>

#include "neutron_core.h"

struct drm_device;
struct drm_file;
struct neutron_client;

#define NEUTRON_MAX_RESULTS 1024

/**
 * struct neutron_result - A job's hardware fence, and what is known once it has signalled
 * @fence: The fence. Its sequence number is the job's number.
 * @lock: The fence's lock.
 * @client: Whose job it is; holds a reference on the allocation.
 * @outcome: How the job ended.
 * @submit_ns: As in &struct drm_neutron_wait.
 * @start_ns: Likewise.
 * @end_ns: Likewise.
 * @signal_ns: Likewise.
 * @synced_bytes: Likewise.
 */
struct neutron_result {
	struct dma_fence fence;
	spinlock_t lock; /* see above */
	struct neutron_client *client;

	struct neutron_outcome outcome;
	u64 submit_ns;
	u64 start_ns;
	u64 end_ns;
	u64 signal_ns;
	u64 synced_bytes;
};

/**
 * struct neutron_ticket - A client's claim on a result
 * @link: In &neutron_client.tickets.
 * @result: The result; holds a reference.
 * @finished: The job's published fence, which follows the result's; holds a reference.
 */
struct neutron_ticket {
	struct list_head link;
	struct neutron_result *result;
	struct dma_fence *finished;
};

const char *neutron_status_name(enum drm_neutron_status status);

void neutron_result_init(struct neutron_result *result, struct neutron_client *client, u64 job_id);
void neutron_result_signal(struct neutron_result *result);

void neutron_ticket_issue(struct neutron_ticket *ticket, struct neutron_result *result,
			  struct dma_fence *finished);
void neutron_ticket_drop_all(struct neutron_client *client);

int neutron_ioctl_wait(struct drm_device *drm, void *data, struct drm_file *file);

#endif
