// SPDX-License-Identifier: MIT
/* The command line. One table drives both the parser and the help text. */
#include <ctype.h>
#include <getopt.h>
#include <stddef.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "options.h"

#define MAX_MILLISECONDS 3600000
#define DEFAULT_LATE_IRQ_US 250000
#define FIRST_OPTION 256

enum kind {
	SWITCH,
	FLAG,
	TEXT,
	NUMBER,
	MILLISECONDS,
	CHOICE,
	IDLE,
	ORDER
};

struct setting {
	const char *name;
	const char *value_name;
	enum kind kind;
	uint32_t flag;
	size_t offset;
	const char *const *choices;
	const char *help;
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

#define AT(member) offsetof(struct options, member)

static const struct setting settings[] = {
	{ "background", NULL, SWITCH, 0, AT(background), NULL, "return once the device is ready" },
	{ "pid-file", "FILE", TEXT, 0, AT(pid_file), NULL, "keep the daemon's process id here" },
	{ "no-iommu", NULL, FLAG, NEUTRON_VIRT_PLUG_NO_IOMMU, AT(board.flags), NULL,
	  "a board without an IOMMU" },
	{ "target", "NAME", TEXT, 0, AT(board.target), NULL, "the target to claim (default virt)" },
	{ "dry-run", NULL, SWITCH, 0, AT(behaviour.dry_run), NULL,
	  "accept NXP's microcode, and zero its outputs" },
	{ "firmware", "NAME", TEXT, 0, AT(board.image), NULL,
	  "the image's name (default " FIRMWARE_IMAGE_NAME ")" },
	{ "tensor-order", "LIST", ORDER, 0, AT(behaviour.order), NULL,
	  "the order of the tensor array" },
	{ "job-time", "MS", MILLISECONDS, 0, AT(behaviour.job_us), NULL,
	  "the least that a job takes" },
	{ "boot-time", "MS", MILLISECONDS, 0, AT(behaviour.boot_us), NULL,
	  "the least that a boot takes" },
	{ "reply-time", "MS", MILLISECONDS, 0, AT(behaviour.reply_us), NULL,
	  "the delay of each mailbox answer" },
	{ "hold", NULL, SWITCH, 0, AT(behaviour.hold), NULL, "begin no job until SIGUSR2" },
	{ "log-jobs", NULL, SWITCH, 0, AT(behaviour.log_jobs), NULL,
	  "a line in the firmware log for each job" },
	{ "idle", "VALUE", IDLE, 0, AT(behaviour), NULL,
	  "the answer to RESET: 0 (default), 0xa1, another number, or none" },
	{ "fault", "KIND", CHOICE, 0, AT(behaviour.fault), job_faults,
	  "what goes wrong with jobs" },
	{ "fault-after", "N", NUMBER, 0, AT(behaviour.fault_after), NULL,
	  "spare the first N jobs" },
	{ "fault-every", "N", NUMBER, 0, AT(behaviour.fault_every), NULL, "then hit one job in N" },
	{ "fault-count", "N", NUMBER, 0, AT(behaviour.fault_count), NULL, "and stop after N hits" },
	{ "error-code", "N", NUMBER, 0, AT(behaviour.error_code), NULL,
	  "the code of --fault error" },
	{ "late-irq-time", "MS", MILLISECONDS, 0, AT(behaviour.late_irq_us), NULL,
	  "the delay of --fault late-irq (default 250)" },
	{ "boot-fault", "KIND", CHOICE, 0, AT(behaviour.boot_fault), boot_faults,
	  "what goes wrong with boots" },
	{ "boot-fault-count", "N", NUMBER, 0, AT(behaviour.boot_fault_count), NULL,
	  "only with the first N" },
	{ "log-fault", "KIND", CHOICE, 0, AT(behaviour.log_fault), log_faults,
	  "what is wrong with the log ring" },
	{ "rewrite-resetctrl", NULL, SWITCH, 0, AT(behaviour.rewrite_resetctrl), NULL,
	  "change RESETCTRL while booting" },
	{ "needs-doorbell", NULL, FLAG, NEUTRON_VIRT_NEEDS_DOORBELL, AT(behaviour.hardware), NULL,
	  "take no job without APPCTRL bit 2" },
	{ "stale-handshake", NULL, FLAG, NEUTRON_VIRT_STALE_HANDSHAKE, AT(behaviour.hardware), NULL,
	  "the handshake survives a stop" },
	{ "stale-interrupt", NULL, FLAG, NEUTRON_VIRT_STALE_INTERRUPT, AT(behaviour.hardware), NULL,
	  "power up with an interrupt pending" },
	{ "sticky-fault", NULL, FLAG, NEUTRON_VIRT_STICKY_FAULT, AT(behaviour.hardware), NULL,
	  "only a power cycle clears a fault" },
	{ "vendor", "KIND", CHOICE, 0, AT(board.vendor), generations,
	  "make " FIRMWARE_VENDOR_NODE " of this generation of NXP's kernel" },
	{ "early-done", NULL, FLAG, NEUTRON_VIRT_EARLY_DONE, AT(behaviour.hardware), NULL,
	  "there, a job is done before its outputs are synced" },
	{ "lost-error", NULL, FLAG, NEUTRON_VIRT_LOST_ERROR, AT(behaviour.hardware), NULL,
	  "there, the firmware's error code is lost" },
	{ "slow-sync", NULL, FLAG, NEUTRON_VIRT_SLOW_SYNC, AT(behaviour.hardware), NULL,
	  "there, syncs take long enough to overlap" },
	{ "worst-timing", NULL, FLAG, FIRMWARE_WORST_TIMING, AT(behaviour.hardware), NULL,
	  "all three of those" },
	{ "foreign-firmware", NULL, FLAG, NEUTRON_VIRT_FOREIGN_FIRMWARE, AT(behaviour.hardware),
	  NULL, "there, another firmware has run before each job" },
	{ "help", NULL, SWITCH, 0, AT(help), NULL, "print this text" },
	{ "version", NULL, SWITCH, 0, AT(version), NULL, "print the version" },
};

static int parse_number(const char *text, uint32_t *number, struct neutron_error *error)
{
	const bool hexadecimal = !strncasecmp(text, "0x", 2);
	char *end;
	const unsigned long long value = strtoull(text, &end, hexadecimal ? 16 : 10);

	if (!isdigit((unsigned char)text[0]) || *end || value > UINT32_MAX)
		return failure(error, -EINVAL, "'%s' is not a number from 0 to %u", text,
			       UINT32_MAX);
	*number = value;
	return 0;
}

static int parse_milliseconds(const char *text, uint32_t *microseconds, struct neutron_error *error)
{
	char *end;
	const double value = strtod(text, &end);

	if (!isdigit((unsigned char)text[0]) || *end || value > MAX_MILLISECONDS)
		return failure(error, -EINVAL, "'%s' is not a time from 0 to %d milliseconds", text,
			       MAX_MILLISECONDS);
	*microseconds = (uint32_t)(value * 1000);
	return 0;
}

static int parse_choice(const char *text, const char *const *choices, void *choice,
			struct neutron_error *error)
{
	for (uint32_t i = 0; choices[i]; i++) {
		if (!strcmp(text, choices[i])) {
			store_u32(choice, i);
			return 0;
		}
	}
	return failure(error, -EINVAL, "there is no kind '%s'", text);
}

static int parse_idle(const char *text, struct firmware_behaviour *behaviour,
		      struct neutron_error *error)
{
	behaviour->never_idle = !strcmp(text, "none");
	return behaviour->never_idle ? 0 : parse_number(text, &behaviour->idle, error);
}

static int apply(const struct setting *setting, const char *text, struct options *options,
		 struct neutron_error *error)
{
	void *field = (char *)options + setting->offset;

	switch (setting->kind) {
	case SWITCH:
		*(bool *)field = true;
		break;
	case FLAG:
		*(uint32_t *)field |= setting->flag;
		break;
	case TEXT:
		*(const char **)field = text;
		break;
	case NUMBER:
		return parse_number(text, field, error);
	case MILLISECONDS:
		return parse_milliseconds(text, field, error);
	case CHOICE:
		return parse_choice(text, setting->choices, field, error);
	case IDLE:
		return parse_idle(text, field, error);
	case ORDER:
		return tensor_order_parse(text, field, error);
	}
	return 0;
}

int options_parse(int argc, char **argv, struct options *options, struct neutron_error *error)
{
	struct option table[ARRAY_SIZE(settings) + 1] = { 0 };
	int found;

	*options = (struct options){ .behaviour.late_irq_us = DEFAULT_LATE_IRQ_US };
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		table[i] =
			(struct option){ settings[i].name,
					 settings[i].value_name ? required_argument : no_argument,
					 NULL, FIRST_OPTION + (int)i };

	while ((found = getopt_long(argc, argv, ":h", table, NULL)) != -1) {
		if (found == 'h')
			options->help = true;
		else if (found == ':')
			return failure(error, -EINVAL, "%s needs a value", argv[optind - 1]);
		else if (found == '?' && optopt && optopt < FIRST_OPTION)
			return failure(error, -EINVAL, "unknown option -%c", optopt);
		else if (found == '?')
			return failure(error, -EINVAL, "unknown option %s", argv[optind - 1]);
		else if (apply(&settings[found - FIRST_OPTION], optarg, options, error))
			return failure_in(error, -EINVAL, "--%s",
					  settings[found - FIRST_OPTION].name);
	}
	if (optind < argc)
		return failure(error, -EINVAL, "unexpected argument '%s'", argv[optind]);
	return 0;
}

void options_print_help(FILE *stream)
{
	fputs("usage: neutron-virtd [OPTION]...\n\n"
	      "Makes a virtual Neutron NPU, prints its device node and plays its firmware until SIGTERM\n"
	      "or SIGINT unplugs it. SIGUSR1 raises a stray interrupt; SIGUSR2 holds or releases jobs.\n\n",
	      stream);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		const struct setting *setting = &settings[i];
		char usage[32];

		snprintf(usage, sizeof(usage), "%s %s", setting->name, setting->value_name ?: "");
		fprintf(stream, "  --%-20s %s", usage, setting->help);
		for (size_t n = 0; setting->choices && setting->choices[n]; n++)
			fprintf(stream, "%s%*s%s",
				n % 4 ? ", " :
				n     ? ",\n" :
					":\n",
				n % 4 ? 0 : 27, "", setting->choices[n]);
		fputc('\n', stream);
	}
}
