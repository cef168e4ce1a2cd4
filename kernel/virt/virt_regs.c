// SPDX-License-Identifier: GPL-2.0-only
/* The registers with their side effects, the TCMs, and what power does to both. */
#include <linux/bitfield.h>
#include <linux/regmap.h>
#include <linux/unaligned.h>

#include "virt.h"

/* The first is what an injected fault reports too, so the value alone tells a driver nothing. */
#define VIRT_CAUSE_NOISE FIELD_PREP(NEUTRON_APPSTATUS_FAULTCAUSE, 0x2a)
#define VIRT_CAUSE_NOISE_STEP FIELD_PREP(NEUTRON_APPSTATUS_FAULTCAUSE, 0x01)

void virt_violation(struct virt_npu *npu, const char *format, ...)
{
	char text[NEUTRON_VIRT_TEXT_SIZE];
	va_list args;

	lockdep_assert_held(&npu->lock);
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	if (!npu->counters.violations++)
		strscpy(npu->counters.violation, text);
	if (!(npu->config.flags & NEUTRON_VIRT_QUIET))
		dev_err_ratelimited(&npu->board, "protocol violation: %s\n", text);
}

static void virt_controller_stop(struct virt_npu *npu)
{
	virt_mailbox_stop(npu);
	npu->ready = false;
	WRITE_ONCE(*npu->stopped, 1);
	npu->irq.shutdown = false;
	if (!(npu->config.flags & (NEUTRON_VIRT_STICKY_FAULT | NEUTRON_VIRT_NOISY_FAULTCAUSE))) {
		virt_reg(npu, NEUTRON_STATUSERR) = 0;
		virt_reg(npu, NEUTRON_APPSTATUS) &= ~NEUTRON_APPSTATUS_FAULTCAUSE;
	}
	if (npu->config.flags & NEUTRON_VIRT_STALE_HANDSHAKE)
		return;
	virt_reg(npu, NEUTRON_APPCTRL) &= ~NEUTRON_APPCTRL_HANDSHAKE;
	for (u32 at = NEUTRON_MBOX_STATUS; at <= NEUTRON_MBOX_ARG(3); at += sizeof(u32))
		virt_reg(npu, at) = 0;
}

static void virt_controller_run(struct virt_npu *npu, bool run)
{
	if (run == npu->running)
		return;
	if (run)
		npu->counters.boots++;
	else
		virt_controller_stop(npu);
	npu->running = run;
	npu->epoch++;
	wake_up_interruptible(&npu->firmware_wait);
}

int virt_set_power(struct virt_npu *npu, bool on)
{
	if (on == npu->powered)
		return 0;
	if (on && npu->config.flags & NEUTRON_VIRT_FAIL_POWER)
		return -EIO;
	if (npu->running)
		virt_violation(npu, "the power was cut while the controller ran");
	virt_controller_run(npu, false);
	memset(npu->regs, 0, sizeof(npu->regs));
	npu->powered = on;

	if (on) {
		npu->counters.power_ups++;
		memset(npu->itcm, VIRT_POISON, NEUTRON_ITCM_SIZE);
		memset(npu->dtcm, VIRT_POISON, NEUTRON_DTCM_SIZE);
	}
	if (on && npu->config.flags & NEUTRON_VIRT_STALE_INTERRUPT) {
		virt_reg(npu, NEUTRON_INTENA) = NEUTRON_INT_INFDONE;
		virt_reg(npu, NEUTRON_APPSTATUS) = NEUTRON_APPSTATUS_INFDONE;
	}
	if (on && npu->config.flags & NEUTRON_VIRT_NOISY_FAULTCAUSE)
		virt_reg(npu, NEUTRON_APPSTATUS) |= VIRT_CAUSE_NOISE;
	virt_irq_update(npu);
	return 0;
}

int virt_set_clock(struct virt_npu *npu, unsigned int index, bool on)
{
	if (on && index == VIRT_CLOCKS - 1 && npu->config.flags & NEUTRON_VIRT_FAIL_CLOCK)
		return -EIO;
	if (!on && npu->running)
		virt_violation(npu, "a clock was cut while the controller ran");
	__assign_bit(index, &npu->clocks_on, on);
	return 0;
}

/* Why the NPU does not answer on the bus, or NULL. */
static const char *virt_bus_problem(struct virt_npu *npu)
{
	if (!npu->powered)
		return "with the power off";
	return npu->clocks_on == GENMASK(VIRT_CLOCKS - 1, 0) ? NULL : "with a clock off";
}

static bool virt_host_reaches(struct virt_npu *npu, u32 offset)
{
	const char *problem = virt_bus_problem(npu);

	if (problem)
		virt_violation(npu, "access to register %#x %s", offset, problem);
	return !problem;
}

u32 virt_host_read(struct virt_npu *npu, u32 offset)
{
	return virt_host_reaches(npu, offset) ? virt_reg(npu, offset) : 0;
}

static void virt_host_write_appctrl(struct virt_npu *npu, u32 value)
{
	if (npu->ready && (value ^ virt_reg(npu, NEUTRON_APPCTRL)) & NEUTRON_APPCTRL_HANDSHAKE)
		virt_violation(npu, "the running firmware's half of APPCTRL was overwritten");
	virt_reg(npu, NEUTRON_APPCTRL) = value;
	if (value & NEUTRON_APPCTRL_DOORBELL)
		virt_mailbox_doorbell(npu);
}

static void virt_host_write_head(struct virt_npu *npu, u32 value)
{
	const u32 units = FIELD_GET(NEUTRON_RINGCTRL_SIZE, virt_reg(npu, NEUTRON_RINGCTRL));

	if (value && value >= units * NEUTRON_RING_UNIT)
		virt_violation(npu, "HEAD was set to %#x, outside the log ring", value);
	virt_reg(npu, NEUTRON_HEAD) = value;
}

void virt_host_write(struct virt_npu *npu, u32 offset, u32 value)
{
	if (!virt_host_reaches(npu, offset))
		return;

	switch (offset) {
	case NEUTRON_RESETCTRL:
		virt_reg(npu, offset) = value;
		virt_controller_run(npu, value & NEUTRON_RESETCTRL_ZVRUN);
		break;
	case NEUTRON_INTENA:
		virt_reg(npu, offset) = value;
		break;
	case NEUTRON_INTCLR:
		virt_reg(npu, NEUTRON_INTENA) &= ~value;
		if (value & NEUTRON_INT_SHUTDOWN)
			npu->irq.shutdown = false;
		break;
	case NEUTRON_APPCTRL:
		virt_host_write_appctrl(npu, value);
		break;
	case NEUTRON_APPSTATUS:
		virt_reg(npu, offset) &= ~(value & NEUTRON_APPSTATUS_EVENTS);
		break;
	case NEUTRON_BASEDDRL ... NEUTRON_BASEDDRH:
	case NEUTRON_BASEINOUTL ... NEUTRON_BASESPILLH:
		if (npu->in_job)
			virt_violation(npu, "a base register was written during a job");
		virt_reg(npu, offset) = value;
		break;
	case NEUTRON_HEAD:
		virt_host_write_head(npu, value);
		break;
	case NEUTRON_MBOX_COMMAND:
		virt_mailbox_command(npu, value);
		break;
	case NEUTRON_MBOX_ARG(0)... NEUTRON_MBOX_ARG(3):
		virt_mailbox_argument(npu, offset, value);
		break;
	default:
		virt_violation(npu, "write to register %#x, which is not the host's", offset);
	}
	virt_irq_update(npu);
}

static void virt_replace_bits(u32 *reg, u32 mask, u32 value)
{
	*reg = (*reg & ~mask) | (value & mask);
}

static void virt_firmware_write_appstatus(struct virt_npu *npu, u32 value)
{
	const bool done = value & NEUTRON_APPSTATUS_INFDONE;

	if (done && npu->config.flags & NEUTRON_VIRT_NOISY_FAULTCAUSE)
		virt_reg(npu, NEUTRON_APPSTATUS) ^= VIRT_CAUSE_NOISE_STEP;
	if (done && npu->config.flags & NEUTRON_VIRT_BARE_INTERRUPT)
		npu->irq.shutdown = true;
	else
		virt_reg(npu, NEUTRON_APPSTATUS) |= value;
}

void virt_firmware_write(struct virt_npu *npu, u32 offset, u32 value)
{
	switch (offset) {
	case NEUTRON_RESETCTRL:
		virt_replace_bits(&virt_reg(npu, offset), NEUTRON_RESETCTRL_NRUN, value);
		break;
	case NEUTRON_APPCTRL:
		virt_replace_bits(&virt_reg(npu, offset), NEUTRON_APPCTRL_HANDSHAKE, value);
		npu->ready = FIELD_GET(NEUTRON_APPCTRL_HANDSHAKE, value) == NEUTRON_HANDSHAKE_READY;
		break;
	case NEUTRON_STATUSERR:
		virt_reg(npu, offset) |= value;
		break;
	case NEUTRON_APPSTATUS:
		virt_firmware_write_appstatus(npu, value);
		break;
	case NEUTRON_MBOX_STATUS:
		virt_mailbox_status(npu, value);
		break;
	default:
		virt_reg(npu, offset) = value;
	}
	virt_irq_update(npu);
}

static bool virt_range_fits(u32 offset, u32 size, u32 limit)
{
	return offset < limit && size <= limit - offset;
}

/* NULL unless the range lies inside one TCM. */
void *virt_tcm_at(struct virt_npu *npu, u32 address, u32 size)
{
	if (virt_range_fits(address - NEUTRON_ITCM_ADDRESS, size, NEUTRON_ITCM_SIZE))
		return npu->itcm + (address - NEUTRON_ITCM_ADDRESS);
	if (virt_range_fits(address - NEUTRON_DTCM_ADDRESS, size, NEUTRON_DTCM_SIZE))
		return npu->dtcm + (address - NEUTRON_DTCM_ADDRESS);
	return NULL;
}

/* Where this refuses, silicon answers with a bus error, which panics the kernel. */
static void *virt_host_tcm_word(struct virt_npu *npu, u32 address, bool write)
{
	void *word = virt_tcm_at(npu, address, sizeof(u32));
	const char *problem;

	if (!word)
		problem = "outside the TCMs";
	else if (virt_bus_problem(npu))
		problem = virt_bus_problem(npu);
	else if (npu->running && write)
		problem = "while the controller runs";
	else if (!npu->running && !(virt_reg(npu, NEUTRON_RESETCTRL) & NEUTRON_RESETCTRL_ZMEMFREE))
		problem = "without ZMEMFREE";
	else
		return word;
	virt_violation(npu, "TCM %s at %#x %s", write ? "write" : "read", address, problem);
	return NULL;
}

u32 virt_host_read_tcm(struct virt_npu *npu, u32 address)
{
	const void *word = virt_host_tcm_word(npu, address, false);

	return word ? get_unaligned_le32(word) : 0;
}

void virt_host_write_tcm(struct virt_npu *npu, u32 address, u32 value)
{
	void *word = virt_host_tcm_word(npu, address, true);

	if (word)
		put_unaligned_le32(value, word);
}

/* What one regmap shows. */
struct virt_window {
	const char *name;
	u32 start;
	u32 size;
	u32 (*read)(struct virt_npu *npu, u32 address);
	void (*write)(struct virt_npu *npu, u32 address, u32 value);
	struct virt_npu *npu;
};

static const struct virt_window virt_windows[] = {
	{ "regs", 0, NEUTRON_REGS_SIZE, virt_host_read, virt_host_write },
	{ "itcm", NEUTRON_ITCM_ADDRESS, NEUTRON_ITCM_SIZE, virt_host_read_tcm,
	  virt_host_write_tcm },
	{ "dtcm", NEUTRON_DTCM_ADDRESS, NEUTRON_DTCM_SIZE, virt_host_read_tcm,
	  virt_host_write_tcm },
};

static int virt_window_read(void *context, unsigned int offset, unsigned int *value)
{
	const struct virt_window *window = context;

	guard(spinlock_irqsave)(&window->npu->lock);
	*value = window->read(window->npu, window->start + offset);
	return 0;
}

static int virt_window_write(void *context, unsigned int offset, unsigned int value)
{
	const struct virt_window *window = context;

	guard(spinlock_irqsave)(&window->npu->lock);
	window->write(window->npu, window->start + offset, value);
	return 0;
}

/* This keeps regmap's debugfs from reading the NPU, which may be off. */
static bool virt_window_is_precious(struct device *dev, unsigned int offset)
{
	return true;
}

static int virt_window_add(struct virt_npu *npu, const struct virt_window *model)
{
	const struct regmap_config config = {
		.name = model->name,
		.reg_bits = 32,
		.val_bits = 32,
		.reg_stride = sizeof(u32),
		.max_register = model->size - sizeof(u32),
		.fast_io = true,
		.precious_reg = virt_window_is_precious,
		.reg_read = virt_window_read,
		.reg_write = virt_window_write,
	};
	struct virt_window *window = devm_kmemdup(&npu->board, model, sizeof(*model), GFP_KERNEL);

	if (!window)
		return -ENOMEM;
	window->npu = npu;
	return PTR_ERR_OR_ZERO(devm_regmap_init(&npu->board, NULL, window, &config));
}

int virt_regs_init(struct virt_npu *npu)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(virt_windows); i++)
		ret = virt_window_add(npu, &virt_windows[i]);
	return ret;
}
