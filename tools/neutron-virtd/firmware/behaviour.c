// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/eventfd.h>

#include "firmware/internal.h"

/*
 * Real firmware answers within microseconds, which a process cannot promise, so the prompt answers
 * are left to the module.
 */
static uint32_t prompt_answers(const struct firmware_behaviour *behaviour)
{
	if (behaviour->reply_us)
		return 0;
	return (behaviour->fault == FAULT_NO_ACK ? 0 : NEUTRON_VIRT_AUTO_ACCEPT) |
	       (behaviour->never_idle ? 0 : NEUTRON_VIRT_AUTO_IDLE);
}

int firmware_behave(struct firmware *firmware, const struct firmware_behaviour *behaviour)
{
	struct neutron_virt_config config = {
		.flags = behaviour->hardware | prompt_answers(behaviour),
		.idle = behaviour->idle,
	};
	int ret;

	pthread_mutex_lock(&firmware->lock);
	ret = control_call(firmware, NEUTRON_VIRT_CONFIGURE, &config);
	if (!ret) {
		firmware->behaviour = *behaviour;
		firmware->jobs_seen = 0;
		firmware->faults_made = 0;
		firmware->boot_faults_made = 0;
	}
	pthread_mutex_unlock(&firmware->lock);
	eventfd_write(firmware->wakeup, 1);
	return ret;
}

int firmware_hold(struct firmware *firmware, bool hold)
{
	pthread_mutex_lock(&firmware->lock);
	firmware->behaviour.hold = hold;
	pthread_mutex_unlock(&firmware->lock);
	return eventfd_write(firmware->wakeup, 1) ? -errno : 0;
}

struct firmware_behaviour behaviour_now(struct firmware *firmware)
{
	struct firmware_behaviour behaviour;

	pthread_mutex_lock(&firmware->lock);
	behaviour = firmware->behaviour;
	pthread_mutex_unlock(&firmware->lock);
	return behaviour;
}

/* Counts one more against @limit, of which 0 is none. */
static bool within_limit(uint32_t *made, uint32_t limit)
{
	if (limit && *made >= limit)
		return false;
	++*made;
	return true;
}

struct firmware_behaviour behaviour_for_job(struct firmware *firmware)
{
	struct firmware_behaviour behaviour;
	uint32_t index;

	pthread_mutex_lock(&firmware->lock);
	behaviour = firmware->behaviour;
	index = firmware->jobs_seen++;
	if (index < behaviour.fault_after ||
	    (index - behaviour.fault_after) % MAX(behaviour.fault_every, 1) ||
	    !within_limit(&firmware->faults_made, behaviour.fault_count))
		behaviour.fault = FAULT_NONE;
	pthread_mutex_unlock(&firmware->lock);
	return behaviour;
}

struct firmware_behaviour behaviour_for_boot(struct firmware *firmware)
{
	struct firmware_behaviour behaviour;

	pthread_mutex_lock(&firmware->lock);
	behaviour = firmware->behaviour;
	if (!within_limit(&firmware->boot_faults_made, behaviour.boot_fault_count))
		behaviour.boot_fault = BOOT_NORMAL;
	pthread_mutex_unlock(&firmware->lock);
	return behaviour;
}
