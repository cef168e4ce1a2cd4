// SPDX-License-Identifier: GPL-2.0-only
/*
 * The boot, mailbox and interrupt protocol, in the vendor driver's sequences. Nothing that the
 * firmware writes is trusted, and every wait is bounded.
 */

#include <linux/bitfield.h>
#include <linux/interrupt.h>
#include <linux/iopoll.h>
#include <linux/moduleparam.h>
#include <linux/regmap.h>

#include "neutron_device.h"
#include "neutron_regs.h"
#include "neutron_trace.h"

#define INTERRUPTS (NEUTRON_INT_INFDONE | NEUTRON_INT_SHUTDOWN)
#define BOOT_POLL_US 200
#define IDLE_POLL_US 50
/* How soon a lost interrupt, or a fault that raises none, is noticed. */
#define JOB_POLL_MS 100

static unsigned int firmware_timeout_ms = 3000;

static int set_firmware_timeout(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, 60 * MSEC_PER_SEC);
}

static const struct kernel_param_ops firmware_timeout_ops = {
	.set = set_firmware_timeout,
	.get = param_get_uint,
};

module_param_cb(firmware_timeout_ms, &firmware_timeout_ops, &firmware_timeout_ms, 0644);
MODULE_PARM_DESC(firmware_timeout_ms,
		 "Time for the firmware to boot, accept a job or go idle (1-60000, default 3000)");

static u64 firmware_timeout_us(void)
{
	return (u64)READ_ONCE(firmware_timeout_ms) * USEC_PER_MSEC;
}

/* A failed read gives all ones, as a dead bus does, and that passes for a fault. */
u32 neutron_core_read(const struct neutron_core *core, unsigned int reg)
{
	unsigned int value;

	return regmap_read(core->regs, reg, &value) ? U32_MAX : value;
}

static irqreturn_t handle_interrupt(int irq, void *data)
{
	struct neutron_device *ndev = data;
	struct neutron_core *core = &ndev->core;
	u32 status = neutron_core_read(core, NEUTRON_APPSTATUS) &
		     (NEUTRON_APPSTATUS_EVENTS | NEUTRON_APPSTATUS_FAULTCAUSE);

	trace_neutron_irq(ndev, status);

	regmap_write(core->regs, NEUTRON_INTCLR, INTERRUPTS);
	regmap_write(core->regs, NEUTRON_APPSTATUS, status & NEUTRON_APPSTATUS_EVENTS);
	/* No way to clear a fault is known, so it stays masked until the next boot. */
	if (!(status & NEUTRON_APPSTATUS_FAULTCAUSE))
		regmap_write(core->regs, NEUTRON_INTENA, INTERRUPTS);

	if (!status)
		return IRQ_NONE;

	atomic_or(status, &core->events);
	wake_up(&core->wait);
	return IRQ_HANDLED;
}

static bool is_idle_value(u32 status)
{
	return status == NEUTRON_FW_IDLE || status == NEUTRON_FW_IDLE_OLD;
}

static bool has_faulted(const struct neutron_core *core)
{
	return neutron_core_read(core, NEUTRON_APPSTATUS) & NEUTRON_APPSTATUS_FAULTCAUSE;
}

bool neutron_core_is_idle(const struct neutron_core *core)
{
	return core->running && is_idle_value(neutron_core_read(core, NEUTRON_MBOX_STATUS)) &&
	       !has_faulted(core);
}

/* Writing an argument can wake the firmware; POLL keeps it from repeating the last command. */
static void send_command(struct neutron_core *core, u32 command, const u32 *args, int count)
{
	regmap_write(core->regs, NEUTRON_MBOX_COMMAND, NEUTRON_CMD_POLL);
	for (int i = 0; i < count; i++)
		regmap_write(core->regs, NEUTRON_MBOX_ARG(i), args[i]);
	regmap_write(core->regs, NEUTRON_MBOX_COMMAND, command);
}

/* This overwrites the error code of the last job. */
void neutron_core_send_reset(struct neutron_core *core)
{
	const u32 args[] = { core->idle_value, core->idle_value };

	send_command(core, NEUTRON_CMD_RESET, args, ARRAY_SIZE(args));
}

int neutron_core_wait_idle(struct neutron_device *ndev)
{
	struct neutron_core *core = &ndev->core;
	u64 timeout_us = firmware_timeout_us();
	u32 status;

	if (read_poll_timeout(neutron_core_read, status,
			      is_idle_value(status) || READ_ONCE(core->gone), IDLE_POLL_US,
			      timeout_us, false, core, NEUTRON_MBOX_STATUS)) {
		dev_err_ratelimited(ndev->dev, "the firmware does not go idle: status %#x\n",
				    status);
		return -ETIMEDOUT;
	}
	if (!is_idle_value(status))
		return -ENODEV;

	core->idle_value = status;
	return 0;
}

static u32 read_handshake(const struct neutron_core *core)
{
	return FIELD_GET(NEUTRON_APPCTRL_HANDSHAKE, neutron_core_read(core, NEUTRON_APPCTRL));
}

static int wait_handshake(struct neutron_device *ndev)
{
	struct neutron_core *core = &ndev->core;
	u64 timeout_us = firmware_timeout_us();
	u32 handshake;

	read_poll_timeout(read_handshake, handshake,
			  handshake == NEUTRON_HANDSHAKE_READY || has_faulted(core) ||
				  READ_ONCE(core->gone),
			  BOOT_POLL_US, timeout_us, false, core);

	if (READ_ONCE(core->gone))
		return -ENODEV;
	if (has_faulted(core)) {
		dev_err_ratelimited(ndev->dev, "the firmware faulted while booting\n");
		return -EIO;
	}
	if (handshake != NEUTRON_HANDSHAKE_READY) {
		dev_err_ratelimited(ndev->dev, "firmware boot timed out: handshake %#x\n",
				    handshake);
		return -ETIMEDOUT;
	}

	return 0;
}

/* What an earlier firmware or the boot loader left must not pass for an answer. */
static void clear_stale_state(struct neutron_core *core)
{
	u32 events = neutron_core_read(core, NEUTRON_APPSTATUS) & NEUTRON_APPSTATUS_EVENTS;

	regmap_write(core->regs, NEUTRON_INTCLR, neutron_core_read(core, NEUTRON_INTENA));
	regmap_write(core->regs, NEUTRON_APPSTATUS, events);
	regmap_clear_bits(core->regs, NEUTRON_APPCTRL, NEUTRON_APPCTRL_HANDSHAKE);
	atomic_set(&core->events, 0);
}

/* A failure can leave the controller running, for the caller to record its state and stop it. */
int neutron_core_boot(struct neutron_device *ndev)
{
	struct neutron_core *core = &ndev->core;
	int ret;

	/*
	 * The TCMs take writes only with this value. The firmware changes RESETCTRL, so it is
	 * always written whole and what it reads back decides nothing.
	 */
	regmap_write(core->regs, NEUTRON_RESETCTRL, NEUTRON_RESETCTRL_STOP);
	clear_stale_state(core);

	ret = neutron_firmware_upload(ndev);
	if (ret)
		return ret;

	regmap_write(core->regs, NEUTRON_RESETCTRL, NEUTRON_RESETCTRL_START);
	core->running = true;
	enable_irq(core->irq);
	neutron_log_start(ndev);

	ret = wait_handshake(ndev);
	if (ret)
		return ret;

	if (!neutron_core_is_idle(core)) {
		neutron_core_send_reset(core);
		ret = neutron_core_wait_idle(ndev);
		if (ret)
			return ret;
	}

	regmap_write(core->regs, NEUTRON_INTENA, INTERRUPTS);
	return 0;
}

void neutron_core_stop(struct neutron_device *ndev)
{
	struct neutron_core *core = &ndev->core;

	if (!core->running)
		return;

	disable_irq(core->irq);
	regmap_write(core->regs, NEUTRON_INTCLR, INTERRUPTS);
	neutron_log_stop(ndev);

	regmap_write(core->regs, NEUTRON_RESETCTRL, NEUTRON_RESETCTRL_STOP);
	/* The write is posted, and must have landed before the job's memory goes. */
	neutron_core_read(core, NEUTRON_RESETCTRL);
	core->running = false;
}

void neutron_core_run(struct neutron_core *core, u64 base,
		      const struct drm_neutron_inference_job *inference)
{
	const u32 args[] = { inference->tensor_offset, inference->microcode_offset,
			     inference->tensor_count, 0 };
	const struct reg_sequence bases[] = {
		REG_SEQ0(NEUTRON_BASEDDRL, lower_32_bits(base)),
		REG_SEQ0(NEUTRON_BASEINOUTL, lower_32_bits(base)),
		REG_SEQ0(NEUTRON_BASESPILLL, lower_32_bits(base)),
		REG_SEQ0(NEUTRON_BASEDDRH, upper_32_bits(base)),
		REG_SEQ0(NEUTRON_BASEINOUTH, upper_32_bits(base)),
		REG_SEQ0(NEUTRON_BASESPILLH, upper_32_bits(base)),
	};

	atomic_set(&core->events, 0);
	core->accept_by = ktime_add_us(ktime_get(), firmware_timeout_us());

	regmap_multi_reg_write(core->regs, bases, ARRAY_SIZE(bases));
	send_command(core, NEUTRON_CMD_RUN, args, ARRAY_SIZE(args));
	/* The bit is never cleared, so the write must not be skipped when it is set already. */
	regmap_write_bits(core->regs, NEUTRON_APPCTRL, NEUTRON_APPCTRL_DOORBELL,
			  NEUTRON_APPCTRL_DOORBELL);
}

static void collect_result(struct neutron_core *core, struct neutron_outcome *outcome)
{
	outcome->firmware_code = neutron_core_read(core, NEUTRON_MBOX_ERROR);
	outcome->status =
		outcome->firmware_code ? DRM_NEUTRON_STATUS_FIRMWARE_ERROR : DRM_NEUTRON_STATUS_OK;
}

/* An interrupt is only a hint: the registers say whether the job has ended. */
static bool check_job(struct neutron_core *core, struct neutron_outcome *outcome)
{
	bool overdue = ktime_after(ktime_get(), core->accept_by);
	u32 status = neutron_core_read(core, NEUTRON_MBOX_STATUS);
	u32 pending = neutron_core_read(core, NEUTRON_APPSTATUS);
	u32 events = atomic_xchg(&core->events, 0);

	outcome->fault_cause = FIELD_GET(NEUTRON_APPSTATUS_FAULTCAUSE, pending | events);
	if (outcome->fault_cause) {
		outcome->status = DRM_NEUTRON_STATUS_FAULT;
		return true;
	}

	/* The status must be read after the event, which it explains. */
	if (events)
		status = neutron_core_read(core, NEUTRON_MBOX_STATUS);

	if (status == NEUTRON_FW_DONE) {
		outcome->interrupt_lost = !events;
		if (!events)
			regmap_write(core->regs, NEUTRON_APPSTATUS,
				     pending & NEUTRON_APPSTATUS_EVENTS);
		collect_result(core, outcome);
		return true;
	}

	if (status != NEUTRON_FW_ACCEPTED && (overdue || (events && !is_idle_value(status)))) {
		outcome->status = DRM_NEUTRON_STATUS_NO_RESPONSE;
		return true;
	}

	return false;
}

/* Sleep for a while, at most until @deadline. Returns whether the job has ended. */
bool neutron_core_wait(struct neutron_core *core, ktime_t deadline, struct neutron_outcome *outcome)
{
	s64 ms = clamp_t(s64, ktime_ms_delta(deadline, ktime_get()), 1, JOB_POLL_MS);

	wait_event_idle_timeout(core->wait, atomic_read(&core->events) || READ_ONCE(core->gone),
				msecs_to_jiffies(ms));

	return check_job(core, outcome);
}

void neutron_core_unplug(struct neutron_core *core)
{
	WRITE_ONCE(core->gone, true);
	wake_up(&core->wait);
}

int neutron_core_init(struct neutron_device *ndev)
{
	struct neutron_core *core = &ndev->core;

	init_waitqueue_head(&core->wait);
	core->idle_value = NEUTRON_FW_IDLE;

	return devm_request_irq(ndev->dev, core->irq, handle_interrupt, IRQF_NO_AUTOEN,
				dev_name(ndev->dev), ndev);
}
