// SPDX-License-Identifier: MIT
/* sysfs, fdinfo, debugfs and tracepoints. */
#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "firmware/image.h"
#include "support/guest/device_harness.h"

#define TRACE_INSTANCE "/sys/kernel/tracing/instances/neutron-selftest"

#define EXPECT_CONTAINS(text, ...)                         \
	do {                                               \
		char part[256];                            \
                                                           \
		snprintf(part, sizeof(part), __VA_ARGS__); \
		EXPECT_TEXT(text, part);                   \
	} while (0)

static char text[32768];

DEVICE_FIXTURE(diagnostics);

static const char *attribute(const struct device_fixture *rig, const char *name)
{
	return npu_read(&rig->npu, name, text, sizeof(text)) ? "(unreadable)" : text;
}

static int run_with_fault(struct device_fixture *rig, enum job_fault fault, uint32_t timeout_ms)
{
	return npu_behave(&rig->npu, .fault = fault, .fault_count = 1) ?:
		       job_collect(&rig->job, job_queue(&rig->job, timeout_ms), NULL);
}

/* Bit by bit, from the definition. */
static uint32_t crc32_of(const uint8_t *data, size_t size)
{
	uint32_t crc = ~0U;

	for (size_t i = 0; i < size; i++) {
		crc ^= data[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return ~crc;
}

TEST_F(diagnostics, sysfs_names_the_target_and_the_firmware)
{
	char crc[16];

	snprintf(crc, sizeof(crc), "%08x",
		 crc32_of((const uint8_t *)&firmware_image, sizeof(firmware_image)));
	EXPECT_STREQ(crc, attribute(&self->rig, "firmware_crc32"));
	EXPECT_STREQ(FIRMWARE_IMAGE_NAME, attribute(&self->rig, "firmware_name"));
	EXPECT_STREQ("virt", attribute(&self->rig, "target"));
	EXPECT_EQ(0, npu_counters(&self->rig.npu).boots);
}

TEST_F(diagnostics, sysfs_follows_the_state)
{
	struct device_fixture *rig = &self->rig;

	EXPECT_STREQ("suspended", attribute(rig, "state"));
	ASSERT_EQ(0, npu_write(&rig->npu, "power/control", "on"));

	ASSERT_EQ(0, npu_behave(&rig->npu, .boot_fault = BOOT_HALT));
	ASSERT_EQ(-EIO, job_run(&rig->job));
	EXPECT_STREQ("failed", attribute(rig, "state"));

	ASSERT_LE(0, device_fixture_hold(rig));
	EXPECT_STREQ("busy", attribute(rig, "state"));
	ASSERT_EQ(0, device_fixture_release(rig) ?: job_wait(&rig->job));
	EXPECT_STREQ("idle", attribute(rig, "state"));

	ASSERT_EQ(0, npu_write(&rig->npu, "power/control", "auto"));
	EXPECT_TRUE(eventually(!strcmp("suspended", attribute(rig, "state"))));
}

/* Each kind happens a different number of times, so that no two counters can be swapped. */
TEST_F(diagnostics, sysfs_counts_each_kind_of_ending)
{
	struct device_fixture *rig = &self->rig;
	const struct npu *npu = &rig->npu;

	ASSERT_EQ(DRM_NEUTRON_STATUS_TIMEOUT, run_with_fault(rig, FAULT_HANG, 200));
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(DRM_NEUTRON_STATUS_FAULT, run_with_fault(rig, FAULT_HALT, 0));
	for (int i = 0; i < 4; i++)
		ASSERT_EQ(DRM_NEUTRON_STATUS_FIRMWARE_ERROR, run_with_fault(rig, FAULT_ERROR, 0));
	for (int i = 0; i < 5; i++)
		ASSERT_EQ(DRM_NEUTRON_STATUS_OK, run_with_fault(rig, FAULT_LOST_IRQ, 0));
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, run_with_fault(rig, FAULT_NONE, 0));

	EXPECT_EQ(1, npu_read_number(npu, "timeouts"));
	EXPECT_EQ(2, npu_read_number(npu, "faults"));
	EXPECT_EQ(3, npu_read_number(npu, "resets"));
	EXPECT_EQ(4, npu_read_number(npu, "firmware_errors"));
	EXPECT_LE(5, npu_read_number(npu, "lost_interrupts"));
	EXPECT_EQ(6, npu_read_number(npu, "jobs_completed"));
	EXPECT_EQ(7, npu_read_number(npu, "jobs_failed"));
	EXPECT_EQ(npu_counters(npu).boots, npu_read_number(npu, "boots"));
	EXPECT_LE(npu_counters(npu).busy_ns / 1000, npu_read_number(npu, "busy_time_us"));
	EXPECT_EQ(driver_counters(rig->fd).busy_ns / 1000, npu_read_number(npu, "busy_time_us"));
}

TEST_F(diagnostics, fdinfo_gives_each_client_its_own_time_and_memory)
{
	const int fd = self->rig.fd, idle = npu_open(&self->rig.npu);
	struct job *job = &self->rig.job;
	struct drm_neutron_wait result;
	struct bo bo;

	ASSERT_EQ(0, npu_behave(&self->rig.npu, .job_us = 100000));
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(job, job_queue(job, 0), &result));
	EXPECT_LE(100 * NS_PER_MS, fdinfo_number(fd, "drm-engine-npu"));
	EXPECT_EQ(result.end_ns - result.start_ns, fdinfo_number(fd, "drm-engine-npu"));
	EXPECT_EQ(0, fdinfo_number(idle, "drm-engine-npu"));

	ASSERT_EQ(0, bo_create(&bo, idle, 3 * MIB));
	EXPECT_EQ(MIB, fdinfo_number(fd, "drm-total-memory"));
	EXPECT_EQ(3 * MIB, fdinfo_number(idle, "drm-total-memory"));
	EXPECT_EQ(3 * MIB, fdinfo_number(idle, "drm-resident-memory"));
	EXPECT_NE(fdinfo_number(fd, "drm-client-id"), fdinfo_number(idle, "drm-client-id"));

	ASSERT_EQ(DRM_NEUTRON_STATUS_FIRMWARE_ERROR, run_with_fault(&self->rig, FAULT_ERROR, 0));
	ASSERT_EQ(0, job_run(job));
	EXPECT_EQ(2, fdinfo_number(fd, "neutron-jobs-completed"));
	EXPECT_EQ(1, fdinfo_number(fd, "neutron-jobs-failed"));
	EXPECT_EQ(0, fdinfo_number(idle, "neutron-jobs-completed"));
}

TEST_F(diagnostics, busy_time_grows_during_a_job)
{
	ASSERT_LE(0, device_fixture_hold(&self->rig));
	sleep_ms(50);
	EXPECT_EQ(1, fdinfo_number(self->rig.fd, "neutron-jobs-queued"));
	EXPECT_LE(50 * NS_PER_MS, fdinfo_number(self->rig.fd, "drm-engine-npu"));
	EXPECT_LE(50000, npu_read_number(&self->rig.npu, "busy_time_us"));
}

TEST_F(diagnostics, last_job_shows_what_the_firmware_was_given)
{
	struct job *job = &self->rig.job;
	const uint32_t *array;

	EXPECT_EQ(0, npu_read_debugfs(&self->rig.npu, "last_job", text, sizeof(text)));

	/* Near the buffer's end, where the record has to stop. */
	job->plan.tensor_array = MIB - 64;
	job->plan.size = MIB;
	array = (const uint32_t *)(job->bo.data + job->plan.tensor_array);
	ASSERT_EQ(0, job_program(job) ?: job_run(job));
	ASSERT_LT(0, npu_read_debugfs(&self->rig.npu, "last_job", text, sizeof(text)));

	EXPECT_CONTAINS(text, "job: 1\npid: %d\n", getpid());
	EXPECT_CONTAINS(text, "timeout_ms: 60000\n");
	EXPECT_CONTAINS(text, "tensor_offset: 0xfffc0\nmicrocode_offset: %#x\ntensor_count: %u\n",
			job->plan.microcode, job->plan.tensor_count);
	EXPECT_CONTAINS(text, "microcode:\n  0000: 64434d6e ");
	EXPECT_CONTAINS(text, "tensor_array:\n  0000: %08x %08x %08x ", le32toh(array[0]),
			le32toh(array[1]), le32toh(array[2]));
	EXPECT_EQ(NULL, strstr(text, "\n  0040:"));
}

TEST_F(diagnostics, fw_log_loses_nothing_to_small_reads_or_to_power_off)
{
	struct device_fixture *rig = &self->rig;
	char path[PATH_MAX];
	size_t length = 0;
	struct stat file;
	int log;

	ASSERT_EQ(0, npu_write(&rig->npu, "power/control", "on") ?: job_run(&rig->job));
	ASSERT_EQ(0, firmware_print(rig->npu.firmware, "first \033[2J\n"));

	snprintf(path, sizeof(path), "/sys/kernel/debug/accel/%s/fw_log", rig->npu.paths.name);
	log = open(path, O_RDONLY);
	ASSERT_EQ(0, fstat(log, &file));
	EXPECT_EQ(0400, file.st_mode & 0777);
	while (length < sizeof(text) - 1 && read(log, text + length, 1) == 1)
		length++;
	text[length] = '\0';
	close(log);
	EXPECT_CONTAINS(text, "first ?[2J\n");

	ASSERT_EQ(0, firmware_print(rig->npu.firmware, "second\n"));
	ASSERT_EQ(0, npu_write(&rig->npu, "power/control", "auto"));
	ASSERT_TRUE(eventually(!npu_counters(&rig->npu).powered));
	ASSERT_LT(0, npu_read_debugfs(&rig->npu, "fw_log", text, sizeof(text)));
	EXPECT_CONTAINS(text, "first ?[2J\nsecond\n");
}

TEST_F(diagnostics, fw_log_keeps_the_latest_text_when_it_wraps)
{
	struct device_fixture *rig = &self->rig;
	char line[128];

	ASSERT_EQ(0, npu_write(&rig->npu, "power/control", "on") ?: job_run(&rig->job));
	for (int i = 0; i < 200; i++) {
		snprintf(line, sizeof(line), "%0100d\n", i);
		ASSERT_EQ(0, firmware_print(rig->npu.firmware, line));
		if (i % 20 == 0)
			ASSERT_EQ(0, job_run(&rig->job));
	}

	ASSERT_EQ(16384, npu_read_debugfs(&rig->npu, "fw_log", text, sizeof(text)));
	for (int i = 40; i < 199; i++)
		EXPECT_CONTAINS(text, "%0100d\n%0100d\n", i, i + 1);
}

TEST_F(diagnostics, tracepoints_follow_a_job)
{
	struct device_fixture *rig = &self->rig;
	const long long client = fdinfo_number(rig->fd, "drm-client-id");
	const char *name = rig->npu.paths.name;

	ASSERT_EQ(0, mkdir(TRACE_INSTANCE, 0700));
	EXPECT_EQ(0, write_text(TRACE_INSTANCE "/events/neutron/enable", "1"));
	EXPECT_EQ(0, job_run(&rig->job));
	EXPECT_EQ(DRM_NEUTRON_STATUS_FAULT, run_with_fault(rig, FAULT_HALT, 30000));
	read_text(TRACE_INSTANCE "/trace", text, sizeof(text));
	EXPECT_EQ(0, rmdir(TRACE_INSTANCE));

	EXPECT_CONTAINS(text, "neutron_job_submit: dev=%s client=%lld job=1 timeout_ms=60000", name,
			client);
	EXPECT_CONTAINS(text, "neutron_boot: dev=%s error=0", name);
	EXPECT_CONTAINS(text, "neutron_irq: dev=%s appstatus=0x", name);
	EXPECT_CONTAINS(text, "neutron_job_end: dev=%s client=%lld job=1 status=ok", name, client);
	EXPECT_CONTAINS(text, "neutron_job_start: dev=%s client=%lld job=2 timeout_ms=30000", name,
			client);
	EXPECT_CONTAINS(text, "job=2 status=fault code=0x0 cause=%#x", FIRMWARE_CAUSE_INJECTED);
	EXPECT_CONTAINS(text, "neutron_reset: dev=%s", name);
}

TEST_HARNESS_MAIN
