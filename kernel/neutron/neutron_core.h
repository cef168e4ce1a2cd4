/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_CORE_H
#define NEUTRON_CORE_H

#include <linux/atomic.h>
#include <linux/ktime.h>
#include <linux/wait.h>

#include <drm/neutron_accel.h>

struct neutron_device;
struct regmap;

/**
 * struct neutron_core - The controller
 * @regs: Its registers.
 * @itcm: Its code memory.
 * @dtcm: Its data memory.
 * @irq: Its interrupt, which is enabled while @running.
 * @events: That there was an interrupt, and the APPSTATUS bits that its handler saw, until taken.
 * @wait: Woken for @events and @gone.
 * @gone: The device is being removed, so every wait gives up.
 * @running: The controller is out of reset.
 * @idle_value: The status with which this firmware last answered RESET.
 * @stale_cause: A FAULTCAUSE that the firmware has been seen to work with.
 * @accept_by: When the firmware must have taken the present job.
 *
 * Only the engine drives it, and runtime suspend while the engine holds no power reference.
 */
struct neutron_core {
	struct regmap *regs;
	struct regmap *itcm;
	struct regmap *dtcm;
	int irq;

	atomic_t events;
	wait_queue_head_t wait;
	bool gone;

	bool running;
	u32 idle_value;
	u32 stale_cause;
	ktime_t accept_by;
};

/**
 * struct neutron_outcome - How a job ended
 * @status: The kind of ending.
 * @firmware_code: MBOX1, for a firmware error.
 * @fault_cause: FAULTCAUSE, for a fault.
 * @interrupt_lost: The job had finished, but no interrupt said so.
 */
struct neutron_outcome {
	enum drm_neutron_status status;
	u32 firmware_code;
	u32 fault_cause;
	bool interrupt_lost;
};

int neutron_core_init(struct neutron_device *ndev);
void neutron_core_unplug(struct neutron_core *core);
u32 neutron_core_read(const struct neutron_core *core, unsigned int reg);

int neutron_core_boot(struct neutron_device *ndev);
void neutron_core_stop(struct neutron_device *ndev);
bool neutron_core_is_idle(const struct neutron_core *core);

void neutron_core_run(struct neutron_core *core, u64 base,
		      const struct drm_neutron_inference_job *inference);
bool neutron_core_wait(struct neutron_device *ndev, ktime_t deadline,
		       struct neutron_outcome *outcome);
void neutron_core_send_reset(struct neutron_core *core);
int neutron_core_wait_idle(struct neutron_device *ndev);

#endif
