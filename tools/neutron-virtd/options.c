// SPDX-License-Identifier: MIT
#include "options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "neutronctl/command.h"

#define MAX_MILLISECONDS 3600000
#define DEFAULT_LATE_IRQ_MS 250

static const struct verb daemon_verb = {
	.synopsis = "[OPTION...]",
	.description =
		"Make a virtual Neutron NPU, print its device node and play its firmware until\n"
		"SIGTERM or SIGINT unplugs it. SIGUSR1 raises a stray interrupt, and SIGUSR2\n"
		"holds or releases jobs.\n",
};

static const char *const job_faults[] = {
	[FAULT_NONE] = "none",
	[FAULT_HANG] = "hang",
	[FAULT_NO_ACK] = "no-ack",
	[FAULT_HALT] = "halt",
	[FAULT_SILENT_HALT] = "silent-halt",
	[FAULT_ERROR] = "error",
	[FAULT_BAD_STATUS] = "bad-status",
	[FAULT_LOST_IRQ] = "lost-irq",
	[FAULT_LATE_IRQ] = "late-irq",
	[FAULT_STRAY_IRQ] = "stray-irq",
	[FAULT_CORRUPT_OUTPUT] = "corrupt-output",
	[FAULT_NO_OUTPUT] = "no-output",
	NULL,
};

static const char *const boot_faults[] = {
	[BOOT_NORMAL] = "none",
	[BOOT_SILENT] = "silent",
	[BOOT_BAD_HANDSHAKE] = "bad-handshake",
	[BOOT_HALT] = "halt",
	NULL,
};

static const char *const log_faults[] = {
	[LOG_NORMAL] = "none",
	[LOG_ABSENT] = "absent",
	[LOG_BAD_GEOMETRY] = "bad-geometry",
	[LOG_BAD_TAIL] = "bad-tail",
	[LOG_BAD_HEAD] = "bad-head",
	[LOG_GARBAGE] = "garbage",
	NULL,
};

static const char *const generations[] = {
	[NEUTRON_VIRT_VENDOR_NONE] = "none",
	[NEUTRON_VIRT_VENDOR_A] = "A",
	[NEUTRON_VIRT_VENDOR_B] = "B",
	[NEUTRON_VIRT_VENDOR_C] = "C",
	[NEUTRON_VIRT_VENDOR_EARLY_D] = "early-D",
	[NEUTRON_VIRT_VENDOR_D] = "D",
	[NEUTRON_VIRT_VENDOR_D2] = "D2",
	NULL,
};

static void parse_idle(const char *text, struct firmware_behaviour *behaviour)
{
	char *end;
	unsigned long long value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	behaviour->never_idle = !strcmp(text, "none");
	behaviour->idle = value;
	if (!behaviour->never_idle &&
	    (!isdigit((unsigned char)*text) || *end || value > UINT32_MAX))
		usage_error(&daemon_verb, "--idle takes a number or none, not '%s'", text);
}

void options_parse(int argc, char **argv, struct options *options)
{
	struct firmware_behaviour *behaviour = &options->behaviour;
	struct firmware_board *board = &options->board;
	struct {
		double job, boot, reply, late_irq;
	} ms = { .late_irq = DEFAULT_LATE_IRQ_MS };
	const char *idle = "0", *order = NULL;
	struct neutron_error error;
	bool version = false;
	const struct command_option table[] = {
		{ "background", 0, NULL, "return once the device is ready",
		  .flag = &options->background },
		{ "pid-file", 0, "FILE", "keep the daemon's process id here",
		  .text = &options->pid_file },
		{ "no-iommu", 0, NULL, "a board without an IOMMU", .bits = &board->flags,
		  .bit = NEUTRON_VIRT_PLUG_NO_IOMMU },
		{ "target", 0, "NAME", "the target to claim (default virt)",
		  .text = &board->target },
		{ "dry-run", 0, NULL, "accept NXP's microcode, and zero its outputs",
		  .flag = &behaviour->dry_run },
		{ "firmware", 0, "NAME", "the image's name (default " FIRMWARE_IMAGE_NAME ")",
		  .text = &board->image },
		{ "tensor-order", 0, "LIST", "the order of the tensor array", .text = &order },
		{ "job-time", 0, "MS", "the least that a job takes", .real = &ms.job,
		  .max = MAX_MILLISECONDS },
		{ "boot-time", 0, "MS", "the least that a boot takes", .real = &ms.boot,
		  .max = MAX_MILLISECONDS },
		{ "reply-time", 0, "MS", "the delay of each mailbox answer", .real = &ms.reply,
		  .max = MAX_MILLISECONDS },
		{ "hold", 0, NULL, "begin no job until SIGUSR2", .flag = &behaviour->hold },
		{ "log-jobs", 0, NULL, "a line in the firmware log for each job",
		  .flag = &behaviour->log_jobs },
		{ "idle", 0, "VALUE",
		  "the answer to RESET: 0 (default), 0xa1, another number, or none",
		  .text = &idle },
		{ "fault", 0, "KIND", "what goes wrong with jobs", .number = &behaviour->fault,
		  .choices = job_faults },
		{ "fault-after", 0, "N", "spare the first N jobs",
		  .number = &behaviour->fault_after, .max = UINT32_MAX },
		{ "fault-every", 0, "N", "then hit one job in N", .number = &behaviour->fault_every,
		  .max = UINT32_MAX },
		{ "fault-count", 0, "N", "and stop after N hits", .number = &behaviour->fault_count,
		  .max = UINT32_MAX },
		{ "error-code", 0, "N", "the code of --fault error",
		  .number = &behaviour->error_code, .max = UINT32_MAX },
		{ "late-irq-time", 0, "MS", "the delay of --fault late-irq (default 250)",
		  .real = &ms.late_irq, .max = MAX_MILLISECONDS },
		{ "boot-fault", 0, "KIND", "what goes wrong with boots",
		  .number = &behaviour->boot_fault, .choices = boot_faults },
		{ "boot-fault-count", 0, "N", "only with the first N",
		  .number = &behaviour->boot_fault_count, .max = UINT32_MAX },
		{ "log-fault", 0, "KIND", "what is wrong with the log ring",
		  .number = &behaviour->log_fault, .choices = log_faults },
		{ "rewrite-resetctrl", 0, NULL, "change RESETCTRL while booting",
		  .flag = &behaviour->rewrite_resetctrl },
		{ "needs-doorbell", 0, NULL, "take no job without APPCTRL bit 2",
		  .bits = &behaviour->hardware, .bit = NEUTRON_VIRT_NEEDS_DOORBELL },
		{ "stale-handshake", 0, NULL, "the handshake survives a stop",
		  .bits = &behaviour->hardware, .bit = NEUTRON_VIRT_STALE_HANDSHAKE },
		{ "stale-interrupt", 0, NULL, "power up with an interrupt pending",
		  .bits = &behaviour->hardware, .bit = NEUTRON_VIRT_STALE_INTERRUPT },
		{ "sticky-fault", 0, NULL, "only a power cycle clears a fault",
		  .bits = &behaviour->hardware, .bit = NEUTRON_VIRT_STICKY_FAULT },
		{ "vendor", 0, "KIND",
		  "make " FIRMWARE_VENDOR_NODE " of this generation of NXP's kernel",
		  .number = &board->vendor, .choices = generations },
		{ "early-done", 0, NULL, "there, a job is done before its outputs are synced",
		  .bits = &behaviour->hardware, .bit = NEUTRON_VIRT_EARLY_DONE },
		{ "lost-error", 0, NULL, "there, the firmware's error code is lost",
		  .bits = &behaviour->hardware, .bit = NEUTRON_VIRT_LOST_ERROR },
		{ "slow-sync", 0, NULL, "there, syncs take long enough to overlap",
		  .bits = &behaviour->hardware, .bit = NEUTRON_VIRT_SLOW_SYNC },
		{ "worst-timing", 0, NULL, "all three of those", .bits = &behaviour->hardware,
		  .bit = FIRMWARE_WORST_TIMING },
		{ "foreign-firmware", 0, NULL, "there, another firmware has run before each job",
		  .bits = &behaviour->hardware, .bit = NEUTRON_VIRT_FOREIGN_FIRMWARE },
		{ "version", 0, NULL, "print the version", .flag = &version },
		{ 0 },
	};

	*options = (struct options){ 0 };
	command_program = "neutron-virtd";
	command_parse(&daemon_verb, table, argc, argv);
	if (version) {
		puts("neutron-virtd " NEUTRON_VERSION);
		command_exit(EXIT_SUCCESS);
	}

	parse_idle(idle, behaviour);
	if (order && tensor_order_parse(order, &behaviour->order, &error))
		usage_error(&daemon_verb, "--tensor-order: %s", error.message);
	behaviour->job_us = (uint32_t)(ms.job * 1000);
	behaviour->boot_us = (uint32_t)(ms.boot * 1000);
	behaviour->reply_us = (uint32_t)(ms.reply * 1000);
	behaviour->late_irq_us = (uint32_t)(ms.late_irq * 1000);
}
