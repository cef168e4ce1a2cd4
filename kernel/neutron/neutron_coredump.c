// SPDX-License-Identifier: GPL-2.0-only
/* A text devcoredump with the registers, the job and the firmware log. */

#include <linux/devcoredump.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include <drm/drm_print.h>

#include "neutron_device.h"
#include "neutron_drv.h"
#include "neutron_job.h"
#include "neutron_regs.h"
#include "neutron_result.h"

/* Enough for a full log and a full record. */
#define DUMP_SIZE SZ_32K

/* Only registers that are documented to be readable. */
static const struct {
	const char *name;
	unsigned int offset;
} registers[] = {
	{ "RESETCTRL", NEUTRON_RESETCTRL },
	{ "STATUSERR", NEUTRON_STATUSERR },
	{ "INTENA", NEUTRON_INTENA },
	{ "CYCLOW", NEUTRON_CYCLOW },
	{ "CYCHIGH", NEUTRON_CYCHIGH },
	{ "MOVER_STATUS", NEUTRON_MOVER_STATUS },
	{ "APPCTRL", NEUTRON_APPCTRL },
	{ "APPSTATUS", NEUTRON_APPSTATUS },
	{ "BASEDDRL", NEUTRON_BASEDDRL },
	{ "BASEDDRH", NEUTRON_BASEDDRH },
	{ "RINGCTRL", NEUTRON_RINGCTRL },
	{ "TAIL", NEUTRON_TAIL },
	{ "HEAD", NEUTRON_HEAD },
	{ "MBOX0", NEUTRON_MBOX(0) },
	{ "MBOX1", NEUTRON_MBOX(1) },
	{ "MBOX2", NEUTRON_MBOX(2) },
	{ "MBOX3", NEUTRON_MBOX(3) },
	{ "MBOX4", NEUTRON_MBOX(4) },
	{ "MBOX5", NEUTRON_MBOX(5) },
	{ "MBOX6", NEUTRON_MBOX(6) },
	{ "MBOX7", NEUTRON_MBOX(7) },
	{ "BASEINOUTL", NEUTRON_BASEINOUTL },
	{ "BASEINOUTH", NEUTRON_BASEINOUTH },
	{ "BASESPILLL", NEUTRON_BASESPILLL },
	{ "BASESPILLH", NEUTRON_BASESPILLH },
};

static_assert(ARRAY_SIZE(registers) == NEUTRON_COREDUMP_REGISTERS);

static void print_dump(struct neutron_device *ndev, struct drm_printer *printer)
{
	const struct neutron_coredump *dump = &ndev->coredump;
	struct drm_neutron_firmware_info firmware;

	neutron_firmware_describe(ndev, &firmware);

	drm_puts(printer, "neutron devcoredump 1\n");
	drm_printf(printer, "device: %s\n", dev_name(ndev->dev));
	drm_printf(printer, "target: %s\n", ndev->target);
	drm_printf(printer, "firmware: %s\n", firmware.name);
	drm_printf(printer, "firmware_crc32: %08x\n", firmware.crc32);
	drm_printf(printer, "reason: %s\n", neutron_status_name(dump->outcome.status));
	drm_printf(printer, "fault_cause: %#x\n", dump->outcome.fault_cause);

	drm_puts(printer, "\n[registers]\n");
	for (int i = 0; i < ARRAY_SIZE(registers); i++)
		drm_printf(printer, "%s: 0x%08x\n", registers[i].name, dump->registers[i]);

	drm_puts(printer, "\n[job]\n");
	neutron_record_print(&dump->job, printer);

	drm_puts(printer, "\n[firmware log]\n");
	neutron_log_print(ndev, printer);
}

static void publish_dump(struct work_struct *work)
{
	struct neutron_device *ndev = container_of(work, struct neutron_device, coredump.work);
	struct drm_print_iterator iterator = { .data = vmalloc(DUMP_SIZE), .remain = DUMP_SIZE };
	struct drm_printer printer = drm_coredump_printer(&iterator);

	if (iterator.data)
		print_dump(ndev, &printer);

	atomic_set_release(&ndev->coredump.taken, 0);

	if (iterator.data)
		dev_coredumpv(ndev->dev, iterator.data, DUMP_SIZE - iterator.remain, GFP_KERNEL);
}

/* The device must have power. Of failures in quick succession, the first is kept. */
void neutron_coredump_capture(struct neutron_device *ndev, const struct neutron_job *job)
{
	struct neutron_coredump *dump = &ndev->coredump;

	if (atomic_xchg(&dump->taken, 1))
		return;

	dump->outcome = job->result->outcome;
	for (int i = 0; i < ARRAY_SIZE(registers); i++)
		dump->registers[i] = neutron_core_read(&ndev->core, registers[i].offset);
	neutron_record_fill(&dump->job, job);

	queue_work(neutron_cleanup_wq, &dump->work);
}

void neutron_coredump_init(struct neutron_device *ndev)
{
	INIT_WORK(&ndev->coredump.work, publish_dump);
}

void neutron_coredump_fini(struct neutron_device *ndev)
{
	cancel_work_sync(&ndev->coredump.work);
	dev_coredump_put(ndev->dev);
}
