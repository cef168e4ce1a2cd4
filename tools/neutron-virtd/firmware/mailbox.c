// SPDX-License-Identifier: MIT
#include <errno.h>

#include "firmware/internal.h"

#define STATUS_NONSENSE 0xdeadbeef
#define STRAY_LEAD_US 2000

void mailbox_halt(struct firmware *firmware, uint32_t cause, bool interrupt)
{
	log_line(firmware, "halted on fault %#x", cause);
	control_set(firmware, { REG_STATUSERR, STATUSERR_HALT_AND_FAULT },
		    { REG_APPSTATUS, APPSTATUS_CAUSE(cause) | (interrupt ? APPSTATUS_HALTED : 0) });
}

int firmware_halt(struct firmware *firmware)
{
	if (!firmware->up)
		return -ESTALE;
	mailbox_halt(firmware, FIRMWARE_CAUSE_INJECTED, true);
	return 0;
}

static void finish(struct firmware *firmware, const struct firmware_behaviour *behaviour,
		   uint32_t code)
{
	const bool late = behaviour->fault == FAULT_LATE_IRQ;
	const bool interrupt = !late && behaviour->fault != FAULT_LOST_IRQ;

	control_set(firmware, { REG_ERROR, code }, { REG_STATUS, STATUS_FINISHED },
		    { REG_APPSTATUS, interrupt ? APPSTATUS_DONE : 0 });
	if (late)
		firmware->late_irq_at = wait_deadline(behaviour->late_irq_us);
}

/* Whether the fault takes the place of the work. */
static bool misbehave(struct firmware *firmware, const struct firmware_behaviour *behaviour)
{
	const uint32_t code = behaviour->error_code ?: FIRMWARE_DEFAULT_ERROR;

	switch (behaviour->fault) {
	case FAULT_HANG:
		log_line(firmware, "hanging, as requested");
		return true;
	case FAULT_HALT:
	case FAULT_SILENT_HALT:
		mailbox_halt(firmware, FIRMWARE_CAUSE_INJECTED, behaviour->fault == FAULT_HALT);
		return true;
	case FAULT_ERROR:
		log_line(firmware, "error %#x, as requested", code);
		finish(firmware, behaviour, code);
		return true;
	case FAULT_BAD_STATUS:
		control_set(firmware, { REG_STATUS, STATUS_NONSENSE },
			    { REG_APPSTATUS, APPSTATUS_DONE });
		return true;
	case FAULT_STRAY_IRQ:
		firmware_raise_interrupt(firmware);
		return !wait_until(firmware, wait_deadline(STRAY_LEAD_US));
	default:
		return false;
	}
}

static void compute(struct firmware *firmware, const struct firmware_behaviour *behaviour,
		    const uint32_t *args, int64_t earliest_end)
{
	const struct sim_job job = {
		.memory = mover_begin(firmware, behaviour->fault),
		.tensor_array_offset = args[0],
		.microcode_offset = args[1],
		.tensor_count = args[2],
		.order = &behaviour->order,
		.dry_run = behaviour->dry_run,
		.cancel = firmware->stopped,
	};
	struct neutron_error error;
	const enum sim_status status = sim_run(firmware->sim, &job, &error);

	if (status != SIM_OK)
		log_line(firmware, "error %#x: %s", status, error.message);
	if (firmware->mover.failure == -ENXIO)
		mailbox_halt(firmware, FIRMWARE_CAUSE_MEMORY, true);
	else if (wait_until(firmware, earliest_end))
		finish(firmware, behaviour,
		       firmware->mover.failure == -ENOMEM ? SIM_NO_MEMORY : status);
}

static void run(struct firmware *firmware, const struct neutron_virt_event *event)
{
	const struct firmware_behaviour behaviour = behaviour_for_job(firmware);
	const int64_t earliest_end = wait_deadline(behaviour.job_us);

	if (behaviour.fault == FAULT_NO_ACK)
		return;
	if (!event->accepted) {
		if (!wait_until(firmware, wait_deadline(behaviour.reply_us)))
			return;
		control_set(firmware, { REG_STATUS, STATUS_ACCEPTED });
	}
	if (behaviour.log_jobs)
		log_line(firmware, "run: tensor array %#x, microcode %#x, %u tensors",
			 event->args[0], event->args[1], event->args[2]);
	if (wait_while_held(firmware) && !misbehave(firmware, &behaviour))
		compute(firmware, &behaviour, event->args, earliest_end);
}

static void reset(struct firmware *firmware)
{
	const struct firmware_behaviour behaviour = behaviour_now(firmware);

	if (!behaviour.never_idle && wait_until(firmware, wait_deadline(behaviour.reply_us)))
		control_set(firmware, { REG_ERROR, behaviour.idle }, { REG_RESULT, behaviour.idle },
			    { REG_STATUS, behaviour.idle });
}

void mailbox_serve(struct firmware *firmware, const struct neutron_virt_event *event)
{
	if (event->command == COMMAND_RUN)
		run(firmware, event);
	else if (event->command == COMMAND_RESET)
		reset(firmware);
}
