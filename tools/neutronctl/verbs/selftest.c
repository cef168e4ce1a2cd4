// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/known-answer/known_answer.h"
#include "neutronctl/node.h"
#include "neutronctl/report.h"
#include "neutronctl/verbs/verbs.h"

/* The built-in model takes a millisecond; nobody should wait a minute to learn that it hangs. */
#define BUILT_IN_TIMEOUT_MS 10000

enum check {
	CHECK_MODULE,
	CHECK_DEVICE,
	CHECK_PERMISSION,
	CHECK_FIRMWARE,
	CHECK_ANSWER,
	CHECK_COUNT,
};

enum verdict {
	SKIPPED,
	PASSED,
	FAILED,
};

struct finding {
	enum verdict verdict;
	struct neutron_error detail;
	const char *remedy;
};

static const char *const check_names[CHECK_COUNT] = {
	"module", "device", "permission", "firmware", "known_answer",
};

static const char *const verdict_names[] = { "skipped", "passed", "failed" };

#define conclude(finding, outcome, advice, ...)                \
	do {                                                   \
		(finding)->verdict = (outcome);                \
		(finding)->remedy = (advice);                  \
		error_format(&(finding)->detail, __VA_ARGS__); \
	} while (0)

static void check_module(struct finding *finding)
{
	if (!access("/sys/class/neutron/neutron0", F_OK))
		conclude(finding, PASSED, NULL, "NXP's driver is loaded");
	else if (!access("/sys/module/neutron", F_OK) ||
		 !access("/sys/bus/platform/drivers/neutron", F_OK))
		conclude(finding, PASSED, NULL, "the neutron driver is loaded");
	else
		conclude(
			finding, FAILED,
			"run 'modprobe neutron' as root; it needs Linux 6.12 or later with CONFIG_DRM_ACCEL. '-d sim' needs no driver",
			"the neutron driver is not loaded");
}

static struct neutron_device *check_device(struct finding *findings, const char *name)
{
	struct neutron_device *device;
	struct neutron_error error;
	int ret = neutron_device_open(name, NULL, &device, &error);
	const struct neutron_device_info *info;

	if (ret == -EACCES || ret == -EPERM) {
		conclude(&findings[CHECK_DEVICE], PASSED, NULL, "the node exists");
		conclude(
			&findings[CHECK_PERMISSION], FAILED,
			"join the node's group ('usermod -aG render USER' as root) and log in again; if its group is root, install the udev rule",
			"%s", error.message);
		return NULL;
	}
	/* Only NXP's driver refuses in these ways, and the message has the remedy. */
	if (ret == -ENOTSUP || ret == -ENOPKG) {
		conclude(&findings[CHECK_DEVICE], FAILED, NULL, "%s", error.message);
		return NULL;
	}
	if (ret) {
		conclude(
			&findings[CHECK_DEVICE], FAILED,
			"on a board, enable the device tree's nxp,imx95-neutron node and look for neutron in dmesg; elsewhere run 'modprobe neutron_virt' and start neutron-virtd",
			"%s", error.message);
		return NULL;
	}

	info = neutron_device_get_info(device);
	conclude(&findings[CHECK_DEVICE], PASSED, NULL, "%s runs graphs for %s", info->name,
		 info->target);
	conclude(&findings[CHECK_PERMISSION], PASSED, NULL, "this user can open it");
	return device;
}

/* The driver's word counts: a container need not see the /lib/firmware that the kernel reads. */
static void check_firmware(struct finding *finding, const char *node)
{
	struct json_object *attributes = report_new();
	const char *name, *checksum;

	node_describe(attributes, node);
	name = report_string(attributes, "firmware_name", NULL);
	checksum = report_string(attributes, "firmware_crc32", NULL);

	if (!name)
		conclude(finding, SKIPPED, "mount sysfs on /sys",
			 "the driver's attributes cannot be read");
	else if (!checksum)
		conclude(
			finding, FAILED,
			"install it in /lib/firmware; for silicon it comes with NXP's BSP, from the same release as the converter. If it is there, dmesg says what is wrong with it",
			"the driver cannot load %s", name);
	else if (!strcmp(report_string(attributes, "state", ""), "failed"))
		conclude(finding, FAILED,
			 "dmesg has the driver's reason; check that the image is made for this NPU",
			 "%s does not boot", name);
	else
		conclude(finding, PASSED, NULL, "%s (CRC-32 %s) %s", name, checksum,
			 report_int(attributes, "boots") ?
				 "has booted" :
				 "is loaded, but has not been booted yet");
	report_free(attributes);
}

/* NXP's driver says nothing more of its firmware than that the node could be opened. */
static void check_vendor_firmware(struct finding *finding, const char *node)
{
	conclude(
		finding, PASSED,
		node_stays_powered(node) ?
			NULL :
			"some of NXP's kernels panic on one power-up in thousands; to keep the NPU powered, write 'on' to /sys/class/neutron/neutron0/device/power/control",
		"NXP's driver has loaded NeutronFirmware.elf");
}

static const char *remedy_for(int64_t code, enum neutron_interface interface)
{
	if (code != -EDOM && interface == NEUTRON_INTERFACE_VENDOR)
		return NULL;
	switch (code) {
	case -EDOM:
		return "check that the reference is for this model and input, and that converter and firmware are of one release; on silicon, see the manual's page on bring-up";
	case -EREMOTEIO:
		return "check that converter and firmware are of one release; the firmware's log is in /sys/kernel/debug/accel";
	case -ETIMEDOUT:
	case -EFAULT:
		return "look at dmesg and at the dump in /sys/class/devcoredump; the driver has reset the NPU";
	default:
		return NULL;
	}
}

static void check_answer(struct finding *finding, struct known_answer *answer,
			 const struct neutron_device_info *info)
{
	const char *target = info->target;
	struct neutron_error error;
	int64_t compared;

	if (!answer->model_path && strcmp(target, COMPILE_TARGET) != 0) {
		conclude(
			finding, SKIPPED,
			"give a model from NXP's converter: neutronctl selftest MODEL -i INPUT --expect OUTPUT",
			"the built-in model does not run on %s", target);
		return;
	}
	if (!answer->model_path && !answer->execution.timeout_ms)
		answer->execution.timeout_ms = BUILT_IN_TIMEOUT_MS;

	compared = known_answer_check(answer, &error);
	if (compared < 0)
		conclude(finding, FAILED, remedy_for(compared, info->interface), "%s",
			 error.message);
	else
		conclude(finding, PASSED, NULL, "%s gave all %" PRId64 " expected values",
			 answer->model_path ? answer->model_path : "the built-in model", compared);
}

static void run_checks(struct finding *findings, struct known_answer *answer)
{
	const struct neutron_device_info *info;
	struct neutron_device *device;

	for (enum check check = 0; check < CHECK_COUNT; check++)
		conclude(&findings[check], SKIPPED, NULL, "it needs the device");
	check_module(&findings[CHECK_MODULE]);
	device = check_device(findings, answer->execution.device);
	if (!device)
		return;

	/* The first job is what boots the firmware. */
	info = neutron_device_get_info(device);
	check_answer(&findings[CHECK_ANSWER], answer, info);
	if (info->interface == NEUTRON_INTERFACE_VENDOR) {
		check_vendor_firmware(&findings[CHECK_FIRMWARE], info->name);
	} else if (info->interface == NEUTRON_INTERFACE_ACCEL) {
		conclude(&findings[CHECK_MODULE], PASSED, NULL, "the neutron driver is loaded");
		check_firmware(&findings[CHECK_FIRMWARE], info->name);
	} else {
		conclude(&findings[CHECK_MODULE], SKIPPED, NULL, "sim needs no driver");
		conclude(&findings[CHECK_PERMISSION], SKIPPED, NULL, "sim needs no permission");
		conclude(&findings[CHECK_FIRMWARE], SKIPPED, NULL, "sim needs no firmware");
	}
	neutron_device_close(device);
}

static void print_json(const struct finding *findings, bool passed)
{
	struct json_object *report = report_new(), *checks;

	report_add_bool(report, "passed", passed);
	checks = report_add_array(report, "checks");
	for (enum check check = 0; check < CHECK_COUNT; check++) {
		struct json_object *object = report_add_object(checks, NULL);

		report_add_string(object, "name", check_names[check]);
		report_add_string(object, "result", verdict_names[findings[check].verdict]);
		report_add_string(object, "detail", findings[check].detail.message);
		report_add_string(object, "remedy", findings[check].remedy);
	}
	report_print(stdout, report);
	report_free(report);
}

static void print_text(const struct finding *findings)
{
	for (enum check check = 0; check < CHECK_COUNT; check++) {
		const struct finding *finding = &findings[check];

		printf("%-8s %-13s %s\n",
		       finding->verdict == FAILED ? "FAILED" : verdict_names[finding->verdict],
		       check_names[check], finding->detail.message);
		if (finding->remedy)
			printf("%-8s %-13s %s\n", "", "to mend it:", finding->remedy);
	}
}

static int selftest_main(int argc, char **argv, struct neutron_error *error)
{
	struct known_answer answer = { .execution = EXECUTION_DEFAULTS };
	struct image_options image = { 0 };
	bool json = false;
	const struct command_option options[] = {
		{ "input", 'i', "FILE...", "MODEL's inputs, as for run", .list = &answer.inputs },
		{ "expect", 'e', "FILE...", "the outputs that MODEL must give",
		  .list = &answer.expected },
		TOLERANCE_OPTION(&answer.tolerance),
		EXECUTION_OPTIONS(&answer.execution),
		IMAGE_OPTIONS(&image),
		MODEL_OPTIONS(&answer.model),
		JSON_OPTION(&json),
		{ 0 },
	};
	struct finding findings[CHECK_COUNT];
	enum check failed = 0;

	answer.model_path = command_parse(&selftest_verb, options, argc, argv).words[0];
	if (answer.model_path ? !answer.expected.count :
				answer.inputs.count || answer.expected.count)
		usage_error(&selftest_verb, "MODEL, -i and --expect go together");
	model_check_usage(&selftest_verb, &answer.model);
	answer.input_settings = input_parse_options(&selftest_verb, &image);

	run_checks(findings, &answer);
	while (failed < CHECK_COUNT && findings[failed].verdict != FAILED)
		failed++;
	if (json)
		print_json(findings, failed == CHECK_COUNT);
	else
		print_text(findings);

	if (failed == CHECK_COUNT)
		return 0;
	return failure(error, -EIO, "the %s check failed: %s", check_names[failed],
		       findings[failed].detail.message);
}

const struct verb selftest_verb = {
	.name = "selftest",
	.summary = "check the driver, the firmware, permissions and a known answer",
	.synopsis = "[-d DEVICE] [MODEL -i FILE... --expect FILE...] [OPTION...]",
	.description =
		"Check the module, the device, permissions, the firmware and a known answer, and\n"
		"say how to mend what fails. A virtual NPU runs a built-in model. On silicon,\n"
		"give a converted MODEL of your own, its inputs and the outputs to expect.\n",
	.max_operands = 1,
	.main = selftest_main,
};
