// SPDX-License-Identifier: GPL-2.0-only
/*
 * The boot, mailbox and interrupt protocol, in the vendor driver's sequences. Nothing that the
 * firmware writes is trusted, and every wait is bounded.
 */

#include <linux/bitfield.h>
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/iopoll.h>
#include <linux/moduleparam.h>
#include <linux/regmap.h>

#include "neutron_device.h"
#include "neutron_regs.h"
#include "neutron_trace.h"

#define INTERRUPTS (NEUTRON_INT_INFDONE | NEUTRON_INT_SHUTDOWN)
/* In &neutron_core.events, beside the bits of APPSTATUS. */
#define EVENT_INTERRUPT BIT(30)
#define BOOT_POLL_US 200
#define IDLE_POLL_US 50
/* At least as long as the vendor's driver gives the firmware to answer RESET. */
#define FIRST_RESET_US 200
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

/* What the field means is not public. NXP's library writes all ones, its accel driver zero. */
static unsigned int limit_mb = 0x1ff;

static int set_limit_mb(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 0, FIELD_MAX(NEUTRON_BASE_LIMITMB));
}

static const struct kernel_param_ops limit_mb_ops = {
	.set = set_limit_mb,
	.get = param_get_uint,
};

module_param_cb(limit_mb, &limit_mb_ops, &limit_mb, 0644);
MODULE_PARM_DESC(limit_mb, "The LIMITMB field of the base registers (0-511, default 511)");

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

static u32 cause_of(u32 appstatus)
{
	return FIELD_GET(NEUTRON_APPSTATUS_FAULTCAUSE, appstatus);
}

static bool shows_halt(u32 appstatus)
{
	return cause_of(appstatus) && appstatus & NEUTRON_APPSTATUS_INFHALTED;
}

/* What FAULTCAUSE holds at power-on, and what clears it, are unknown. So only news is a fault. */
static bool shows_fault(const struct neutron_core *core, u32 appstatus)
{
	return shows_halt(appstatus) ||
	       (cause_of(appstatus) && cause_of(appstatus) != READ_ONCE(core->stale_cause));
}

/* The firmware has just shown that it works, whatever FAULTCAUSE says. */
static void overrule_cause(struct neutron_device *ndev, u32 appstatus, const char *evidence)
{
	if (cause_of(appstatus) && cause_of(appstatus) != ndev->core.stale_cause)
		dev_notice_ratelimited(ndev->dev, "ignoring FAULTCAUSE %#x: %s\n",
				       cause_of(appstatus), evidence);
	WRITE_ONCE(ndev->core.stale_cause, cause_of(appstatus));
}

static irqreturn_t handle_interrupt(int irq, void *data)
{
	struct neutron_device *ndev = data;
	struct neutron_core *core = &ndev->core;
	u32 status = neutron_core_read(core, NEUTRON_APPSTATUS) &
		     (NEUTRON_APPSTATUS_EVENTS | NEUTRON_APPSTATUS_FAULTCAUSE);
	bool ours = status || neutron_core_read(core, NEUTRON_MBOX_STATUS) == NEUTRON_FW_DONE;

	trace_neutron_irq(ndev, status);

	regmap_write(core->regs, NEUTRON_INTCLR, INTERRUPTS);
	regmap_write(core->regs, NEUTRON_APPSTATUS, status & NEUTRON_APPSTATUS_EVENTS);
	/* No way to clear a fault is known, so it stays masked while it counts as one. */
	if (!shows_fault(core, status))
		regmap_write(core->regs, NEUTRON_INTENA, INTERRUPTS);

	/* SHUTDOWN, which the vendor's driver relies on, may set no bit of APPSTATUS. */
	atomic_or(EVENT_INTERRUPT | (status & NEUTRON_APPSTATUS_EVENTS), &core->events);
	wake_up(&core->wait);
	return IRQ_RETVAL(ours);
}

static bool is_idle_value(u32 status)
{
	return status == NEUTRON_FW_IDLE || status == NEUTRON_FW_IDLE_OLD;
}

/* With the events that the interrupt handler has cleared. */
static u32 read_appstatus(const struct neutron_core *core)
{
	return neutron_core_read(core, NEUTRON_APPSTATUS) |
	       (atomic_read(&core->events) & NEUTRON_APPSTATUS_EVENTS);
}

bool neutron_core_is_idle(const struct neutron_core *core)
{
	return core->running && is_idle_value(neutron_core_read(core, NEUTRON_MBOX_STATUS)) &&
	       !shows_fault(core, read_appstatus(core));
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
	u32 handshake, appstatus;

	read_poll_timeout(read_handshake, handshake,
			  handshake == NEUTRON_HANDSHAKE_READY ||
				  shows_halt(read_appstatus(core)) || READ_ONCE(core->gone),
			  BOOT_POLL_US, timeout_us, false, core);

	if (READ_ONCE(core->gone))
		return -ENODEV;

	appstatus = read_appstatus(core);
	if (handshake == NEUTRON_HANDSHAKE_READY) {
		overrule_cause(ndev, appstatus, "the firmware has booted");
		return 0;
	}
	if (shows_halt(appstatus)) {
		dev_err_ratelimited(ndev->dev, "the firmware faulted while booting\n");
		return -EIO;
	}

	dev_err_ratelimited(ndev->dev, "firmware boot timed out: handshake %#x, FAULTCAUSE %#x\n",
			    handshake, cause_of(appstatus));
	return -ETIMEDOUT;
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

	/* A status of 0 may be idle or just the power-on value, before the answer as after it. */
	neutron_core_send_reset(core);
	fsleep(FIRST_RESET_US);
	ret = neutron_core_wait_idle(ndev);
	if (ret)
		return ret;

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
	const u32 low = lower_32_bits(base) | FIELD_PREP(NEUTRON_BASE_LIMITMB, READ_ONCE(limit_mb));
	const struct reg_sequence bases[] = {
		REG_SEQ0(NEUTRON_BASEDDRL, low),
		REG_SEQ0(NEUTRON_BASEINOUTL, low),
		REG_SEQ0(NEUTRON_BASESPILLL, low),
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

static void collect_result(struct neutron_device *ndev, struct neutron_outcome *outcome)
{
	struct neutron_core *core = &ndev->core;
	u32 appstatus = neutron_core_read(core, NEUTRON_APPSTATUS);

	outcome->firmware_code = neutron_core_read(core, NEUTRON_MBOX_ERROR);
	outcome->status =
		outcome->firmware_code ? DRM_NEUTRON_STATUS_FIRMWARE_ERROR : DRM_NEUTRON_STATUS_OK;

	if (outcome->interrupt_lost)
		regmap_write(core->regs, NEUTRON_APPSTATUS, appstatus & NEUTRON_APPSTATUS_EVENTS);

	overrule_cause(ndev, appstatus, "the job has finished");
	if (cause_of(appstatus)) {
		/* The handler may have taken it for a fault, and left the interrupt masked. */
		synchronize_irq(core->irq);
		regmap_write(core->regs, NEUTRON_INTENA, INTERRUPTS);
	}
}

/* An interrupt is only a hint: the registers say whether the job has ended. */
static bool check_job(struct neutron_device *ndev, struct neutron_outcome *outcome)
{
	struct neutron_core *core = &ndev->core;
	bool overdue = ktime_after(ktime_get(), core->accept_by);
	u32 events = atomic_xchg(&core->events, 0);
	u32 appstatus = read_appstatus(core) | (events & NEUTRON_APPSTATUS_EVENTS);
	/* The status must be read after the events and the cause, which it explains. */
	u32 status = neutron_core_read(core, NEUTRON_MBOX_STATUS);

	if (status == NEUTRON_FW_DONE) {
		outcome->interrupt_lost = !events && !atomic_read(&core->events);
		collect_result(ndev, outcome);
		return true;
	}

	if (shows_fault(core, appstatus)) {
		outcome->fault_cause = cause_of(appstatus);
		outcome->status = DRM_NEUTRON_STATUS_FAULT;
		return true;
	}

	if (status != NEUTRON_FW_ACCEPTED && (overdue || (events && !is_idle_value(status)))) {
		outcome->status = DRM_NEUTRON_STATUS_NO_RESPONSE;
		return true;
	}

	return false;
}

/* Sleep for a while, at most until @deadline. Returns whether the job has ended. */
bool neutron_core_wait(struct neutron_device *ndev, ktime_t deadline,
		       struct neutron_outcome *outcome)
{
	struct neutron_core *core = &ndev->core;
	s64 ms = clamp_t(s64, ktime_ms_delta(deadline, ktime_get()), 1, JOB_POLL_MS);

	wait_event_idle_timeout(core->wait, atomic_read(&core->events) || READ_ONCE(core->gone),
				msecs_to_jiffies(ms));

	return check_job(ndev, outcome);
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
