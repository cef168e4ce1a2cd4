/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_COREDUMP_H
#define NEUTRON_COREDUMP_H

#include <linux/workqueue.h>

#include "neutron_core.h"
#include "neutron_record.h"

#define NEUTRON_COREDUMP_REGISTERS 25

/**
 * struct neutron_coredump - The device's state at a failure, on its way to devcoredump
 * @work: Formats it. That allocates, which the engine must not do.
 * @taken: The fields below belong to @work.
 * @outcome: The failure.
 * @registers: The registers before the device was stopped.
 * @job: The job.
 */
struct neutron_coredump {
	struct work_struct work;
	atomic_t taken;
	struct neutron_outcome outcome;
	u32 registers[NEUTRON_COREDUMP_REGISTERS];
	struct neutron_record job;
};

void neutron_coredump_init(struct neutron_device *ndev);
void neutron_coredump_fini(struct neutron_device *ndev);
void neutron_coredump_capture(struct neutron_device *ndev, const struct neutron_job *job);

#endif
