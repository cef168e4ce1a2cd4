// SPDX-License-Identifier: GPL-2.0-only
/* The rules of the mailbox, and the events that it sends to the firmware. */
#include <linux/timekeeping.h>

#include "virt.h"

#define VIRT_BASE_ADDRESS GENMASK(31, 20)
#define VIRT_BASE_LIMITMB GENMASK(16, 8)
#define VIRT_BASE_SPLITPRIV BIT(0)

static bool virt_mailbox_is_idle(struct virt_npu *npu)
{
	const u32 status = virt_reg(npu, NEUTRON_MBOX_STATUS);

	return !npu->in_job && (status == NEUTRON_FW_IDLE_OLD || status == NEUTRON_FW_IDLE);
}

static u64 virt_mailbox_base(struct virt_npu *npu, u32 low)
{
	return (u64)virt_reg(npu, low + sizeof(u32)) << 32 |
	       (virt_reg(npu, low) & VIRT_BASE_ADDRESS);
}

static bool virt_mailbox_bases_are_sound(struct virt_npu *npu)
{
	static const u32 lows[] = { NEUTRON_BASEDDRL, NEUTRON_BASEINOUTL, NEUTRON_BASESPILLL };

	for (size_t i = 0; i < ARRAY_SIZE(lows); i++) {
		const u32 low = virt_reg(npu, lows[i]);

		if (low & ~(VIRT_BASE_ADDRESS | VIRT_BASE_LIMITMB | VIRT_BASE_SPLITPRIV)) {
			virt_violation(npu, "base %#x is not a multiple of 1 MiB", low);
			return false;
		}
		if (virt_mailbox_base(npu, lows[i]) != virt_mailbox_base(npu, NEUTRON_BASEDDRL)) {
			virt_violation(npu, "the three bases differ");
			return false;
		}
	}
	return true;
}

static void virt_mailbox_post(struct virt_npu *npu, u32 command, bool accepted)
{
	npu->command = (struct neutron_virt_event){
		.type = NEUTRON_VIRT_EVENT_COMMAND,
		.epoch = npu->epoch,
		.command = command,
		.accepted = accepted,
	};
	for (size_t i = 0; i < ARRAY_SIZE(npu->command.args); i++)
		npu->command.args[i] = virt_reg(npu, NEUTRON_MBOX_ARG(i));
	npu->has_command = true;
	wake_up_interruptible(&npu->firmware_wait);
}

void virt_mailbox_doorbell(struct virt_npu *npu)
{
	const bool accept = npu->config.flags & NEUTRON_VIRT_AUTO_ACCEPT;

	if (!npu->awaits_doorbell)
		return;
	npu->awaits_doorbell = false;
	if (accept)
		virt_reg(npu, NEUTRON_MBOX_STATUS) = NEUTRON_FW_ACCEPTED;
	virt_mailbox_post(npu, NEUTRON_CMD_RUN, accept);
}

static void virt_mailbox_run(struct virt_npu *npu)
{
	if (!virt_mailbox_is_idle(npu)) {
		virt_violation(npu, "RUN while the firmware is not idle");
		return;
	}
	if (npu->config.flags & NEUTRON_VIRT_NEEDS_RESET && !npu->was_reset)
		virt_violation(npu, "RUN before the first RESET");
	if (!virt_mailbox_bases_are_sound(npu))
		return;

	npu->counters.jobs++;
	npu->in_job = true;
	npu->job_base = virt_mailbox_base(npu, NEUTRON_BASEDDRL);
	npu->job_start_ns = ktime_get_ns();
	npu->awaits_doorbell = true;
	if (!(npu->config.flags & NEUTRON_VIRT_NEEDS_DOORBELL) ||
	    virt_reg(npu, NEUTRON_APPCTRL) & NEUTRON_APPCTRL_DOORBELL)
		virt_mailbox_doorbell(npu);
}

static void virt_mailbox_reset(struct virt_npu *npu)
{
	npu->was_reset = true;
	if (npu->in_job) {
		virt_violation(npu, "RESET during a job");
	} else if (npu->config.flags & NEUTRON_VIRT_AUTO_IDLE) {
		virt_reg(npu, NEUTRON_MBOX_STATUS) = npu->config.idle;
		virt_reg(npu, NEUTRON_MBOX_ERROR) = npu->config.idle;
		virt_reg(npu, NEUTRON_MBOX_RESULT) = npu->config.idle;
	} else if (!virt_mailbox_is_idle(npu)) {
		virt_mailbox_post(npu, NEUTRON_CMD_RESET, false);
	}
}

void virt_mailbox_command(struct virt_npu *npu, u32 command)
{
	if (!npu->ready) {
		virt_violation(npu, "command %#x before the boot handshake", command);
		return;
	}
	virt_reg(npu, NEUTRON_MBOX_COMMAND) = command;
	npu->command_stands = command != NEUTRON_CMD_POLL;
	if (command == NEUTRON_CMD_RUN)
		virt_mailbox_run(npu);
	else if (command == NEUTRON_CMD_RESET)
		virt_mailbox_reset(npu);
	else if (command != NEUTRON_CMD_POLL)
		virt_violation(npu, "unknown command %#x", command);
}

void virt_mailbox_argument(struct virt_npu *npu, u32 offset, u32 value)
{
	if (npu->in_job)
		virt_violation(npu, "an argument was written during a job");
	else if (npu->command_stands)
		virt_violation(npu,
			       "an argument was written without POLL, and may repeat command %#x",
			       virt_reg(npu, NEUTRON_MBOX_COMMAND));
	virt_reg(npu, offset) = value;
}

static void virt_mailbox_end_job(struct virt_npu *npu)
{
	if (npu->in_job)
		npu->counters.busy_ns += ktime_get_ns() - npu->job_start_ns;
	npu->in_job = false;
}

void virt_mailbox_status(struct virt_npu *npu, u32 status)
{
	virt_reg(npu, NEUTRON_MBOX_STATUS) = status;
	if (npu->in_job && status == NEUTRON_FW_DONE) {
		npu->counters.jobs_done++;
		virt_mailbox_end_job(npu);
	}
}

void virt_mailbox_stop(struct virt_npu *npu)
{
	virt_mailbox_end_job(npu);
	npu->was_reset = false;
	npu->command_stands = false;
	npu->awaits_doorbell = false;
	npu->has_command = false;
}

int virt_mailbox_next_event(struct virt_npu *npu, struct neutron_virt_event *event)
{
	if (npu->fetched_epoch != npu->epoch) {
		npu->fetched_epoch = npu->epoch;
		WRITE_ONCE(*npu->stopped, !npu->running);
		*event = (struct neutron_virt_event){
			.type = npu->running ? NEUTRON_VIRT_EVENT_START : NEUTRON_VIRT_EVENT_STOP,
			.epoch = npu->epoch,
		};
		return 0;
	}
	if (!npu->has_command)
		return -EAGAIN;
	npu->has_command = false;
	*event = npu->command;
	return 0;
}
