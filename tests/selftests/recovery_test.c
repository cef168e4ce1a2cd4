// SPDX-License-Identifier: MIT
/* Each way for a job or a boot to fail: who is told what, and that everyone else carries on. */
#include <limits.h>

#include "sim/sim.h"
#include "support/guest/fixture.h"

#define SHORT_MS 200
#define BYSTANDERS 3

static char dump[64 * 1024];

static ssize_t read_dump(const struct npu *npu)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/devcoredump/data", npu->paths.sysfs);
	return read_text(path, dump, sizeof(dump));
}

FIXTURE(fault)
{
	struct npu npu;
	int fd;
	struct job job;
};

FIXTURE_VARIANT(fault)
{
	enum job_fault fault;
	enum drm_neutron_status status;
	int error;
	const char *counter;
	const char *mailbox; /* as the dump shows it; NULL when there is no reset and no dump */
	const char *last_words;
	struct firmware_board board;
};

#define FAULT(name, ...)                 \
	FIXTURE_VARIANT_ADD(fault, name) \
	{                                \
		__VA_ARGS__              \
	}
#define HANG FAULT_HANG, DRM_NEUTRON_STATUS_TIMEOUT, -ETIMEDOUT, "timeouts", "MBOX0: 0x000000a3", ""
#define HALTED \
	DRM_NEUTRON_STATUS_FAULT, -EFAULT, "faults", "MBOX0: 0x000000a3", "halted on fault 0x2a"
#define UNANSWERED DRM_NEUTRON_STATUS_NO_RESPONSE, -EIO, "jobs_failed"

FAULT(hang, HANG, {});
FAULT(hang_without_iommu, HANG, { .flags = NEUTRON_VIRT_PLUG_NO_IOMMU });
FAULT(halt, FAULT_HALT, HALTED, {});
FAULT(silent_halt, FAULT_SILENT_HALT, HALTED, {});
FAULT(no_ack, FAULT_NO_ACK, UNANSWERED, "MBOX0: 0x00000000", "", {});
FAULT(bad_status, FAULT_BAD_STATUS, UNANSWERED, "MBOX0: 0xdeadbeef", "", {});
FAULT(error, FAULT_ERROR, DRM_NEUTRON_STATUS_FIRMWARE_ERROR, -EREMOTEIO, "firmware_errors", NULL,
      "", {});

FIXTURE_SETUP(fault)
{
	SET_UP_NPU_AND_JOB(&variant->board, NULL);
	ASSERT_EQ(0, job_run(&self->job));
}

FIXTURE_TEARDOWN(fault)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

/* Returns once the device has the job. Only the wait that has to run out is short. */
static int64_t queue_doomed_job(struct npu *npu, struct job *job, enum job_fault fault, bool hold)
{
	const uint64_t jobs = npu_counters(npu).jobs;
	int64_t id;

	npu_behave(npu, .fault = fault, .fault_count = 1, .hold = hold);
	npu_set_firmware_timeout(fault == FAULT_NO_ACK ? SHORT_MS : PATIENCE_MS);
	id = job_queue(job, fault == FAULT_HANG ? SHORT_MS : 0);
	if (!eventually(npu_counters(npu).jobs > jobs))
		id = -ETIME;
	npu_set_firmware_timeout(PATIENCE_MS);
	return id;
}

TEST_F(fault, is_named_to_the_caller)
{
	const int64_t id = queue_doomed_job(&self->npu, &self->job, variant->fault, false);
	struct drm_neutron_wait result;

	EXPECT_EQ(variant->status, job_collect(&self->job, id, &result));
	EXPECT_EQ(variant->error, job_wait(&self->job));
	EXPECT_EQ(variant->fault == FAULT_ERROR ? FIRMWARE_DEFAULT_ERROR : 0, result.firmware_code);
	EXPECT_EQ(variant->error == -EFAULT ? FIRMWARE_CAUSE_INJECTED : 0, result.fault_cause);
	if (variant->fault == FAULT_HANG)
		EXPECT_LE(SHORT_MS * NS_PER_MS, result.end_ns - result.start_ns);
	EXPECT_EQ(1, npu_read_number(&self->npu, variant->counter));
	EXPECT_EQ(!!variant->mailbox, npu_read_number(&self->npu, "resets"));

	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_EQ(1 + !!variant->mailbox, npu_counters(&self->npu).boots);
	EXPECT_TRUE(npu_power_off(&self->npu));
}

TEST_F(fault, spares_the_jobs_queued_behind_it)
{
	struct job others[BYSTANDERS];
	int64_t id;

	for (int i = 0; i < BYSTANDERS; i++)
		ASSERT_EQ(0, job_create(&others[i], i ? npu_open(&self->npu) : self->fd, 64));
	id = queue_doomed_job(&self->npu, &self->job, variant->fault, true);
	for (int i = 0; i < BYSTANDERS; i++)
		ASSERT_EQ(0, job_start(&others[i]));
	ASSERT_EQ(0, firmware_hold(self->npu.firmware, false));

	EXPECT_EQ(variant->status, job_collect(&self->job, id, NULL));
	for (int i = 0; i < BYSTANDERS; i++)
		EXPECT_EQ(0, job_finish(&others[i]));
	EXPECT_EQ(2 + BYSTANDERS, npu_counters(&self->npu).jobs);
}

TEST_F(fault, leaves_a_dump_if_it_needs_a_reset)
{
	char line[64];

	ASSERT_EQ(0, firmware_print(self->npu.firmware, "said before the failure\n"));
	ASSERT_EQ(variant->status,
		  job_collect(&self->job,
			      queue_doomed_job(&self->npu, &self->job, variant->fault, false),
			      NULL));
	if (!variant->mailbox) {
		ASSERT_EQ(0, job_run(&self->job));
		EXPECT_EQ(-ENOENT, read_dump(&self->npu));
		return;
	}

	ASSERT_TRUE(eventually(read_dump(&self->npu) > 0));
	EXPECT_TEXT(dump, variant->mailbox);
	EXPECT_TEXT(dump, "MBOX3: 0x00000269");
	EXPECT_TEXT(dump, "RESETCTRL: 0x00001f11");
	EXPECT_TEXT(dump, "said before the failure\n");
	EXPECT_TEXT(dump, variant->last_words);
	snprintf(line, sizeof(line), "pid: %d\n", getpid());
	EXPECT_TEXT(dump, line);
	snprintf(line, sizeof(line), "microcode_offset: %#x\n", self->job.plan.microcode);
	EXPECT_TEXT(dump, line);
}

FIXTURE(boot)
{
	struct npu npu;
	int fd;
	struct job job;
};

FIXTURE_VARIANT(boot)
{
	struct firmware_behaviour behaviour;
};

#define BOOT(name, ...)                 \
	FIXTURE_VARIANT_ADD(boot, name) \
	{                               \
		{                       \
			__VA_ARGS__     \
		}                       \
	}

BOOT(silent, .boot_fault = BOOT_SILENT);
BOOT(bad_handshake, .boot_fault = BOOT_BAD_HANDSHAKE);
BOOT(halt, .boot_fault = BOOT_HALT);
BOOT(too_slow, .boot_us = 3600000000U);
BOOT(never_idle, .idle = 0x5a5a);
BOOT(no_power, .hardware = NEUTRON_VIRT_FAIL_POWER);
BOOT(no_clock, .hardware = NEUTRON_VIRT_FAIL_CLOCK);

FIXTURE_SETUP(boot)
{
	SET_UP_NPU_AND_JOB(NULL, NULL);
}

FIXTURE_TEARDOWN(boot)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

static void expect_failed_boots(struct __test_metadata *_metadata, FIXTURE_DATA(boot) * self,
				const struct firmware_behaviour *behaviour)
{
	const uint64_t jobs = npu_counters(&self->npu).jobs;
	char state[16];

	ASSERT_TRUE(npu_power_off(&self->npu));
	ASSERT_EQ(0, firmware_behave(self->npu.firmware, behaviour));
	ASSERT_EQ(0, npu_set_firmware_timeout(SHORT_MS / 2));
	EXPECT_EQ(DRM_NEUTRON_STATUS_NO_RESPONSE,
		  job_collect(&self->job, job_queue(&self->job, 0), NULL));
	EXPECT_EQ(-EIO, job_run(&self->job));
	EXPECT_EQ(jobs, npu_counters(&self->npu).jobs);
	ASSERT_EQ(0, npu_read(&self->npu, "state", state, sizeof(state)));
	EXPECT_STREQ("failed", state);
	EXPECT_TRUE(
		eventually(!npu_counters(&self->npu).powered && !npu_counters(&self->npu).clocks));

	ASSERT_EQ(0, npu_set_firmware_timeout(PATIENCE_MS));
	ASSERT_EQ(0, npu_behave(&self->npu));
	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_TRUE(npu_power_off(&self->npu));
}

TEST_F(boot, first_one_fails_but_not_for_good)
{
	expect_failed_boots(_metadata, self, &variant->behaviour);
}

TEST_F(boot, that_of_a_recovery_fails_but_not_for_good)
{
	ASSERT_EQ(0, npu_behave(&self->npu, .fault = FAULT_HALT));
	ASSERT_EQ(-EFAULT, job_run(&self->job));
	expect_failed_boots(_metadata, self, &variant->behaviour);
}

FIXTURE(job)
{
	struct npu npu;
	int fd;
	struct job job;
};

FIXTURE_SETUP(job)
{
	SET_UP_NPU_AND_JOB(NULL, NULL);
}

FIXTURE_TEARDOWN(job)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

TEST_F(job, that_leaves_its_memory_faults)
{
	struct drm_neutron_wait result;
	struct job stray = self->job;

	stray.plan.output = 0x40000000;
	ASSERT_EQ(0, job_program(&stray));
	EXPECT_EQ(DRM_NEUTRON_STATUS_FAULT,
		  job_collect(&self->job, job_queue(&self->job, 0), &result));
	EXPECT_EQ(FIRMWARE_CAUSE_MEMORY, result.fault_cause);
	EXPECT_EQ(1, npu_counters(&self->npu).memory_faults);
	ASSERT_EQ(0, job_program(&self->job));
	EXPECT_EQ(0, job_run(&self->job));
}

TEST_F(job, with_overwritten_microcode_gets_an_error_code)
{
	struct drm_neutron_wait result;

	memset(self->job.bo.data + self->job.plan.microcode, 0x7f, 64);
	ASSERT_EQ(0,
		  bo_sync(&self->job.bo, DRM_NEUTRON_SYNC_TO_DEVICE, self->job.plan.microcode, 64));
	EXPECT_EQ(DRM_NEUTRON_STATUS_FIRMWARE_ERROR,
		  job_collect(&self->job, job_queue(&self->job, 0), &result));
	EXPECT_EQ(SIM_BAD_HEADER, result.firmware_code);
}

/* Word 1 of the header marks microcode for the virtual NPU. */
TEST_F(job, built_by_nxp_is_refused_but_for_a_dry_run)
{
	uint8_t *output = self->job.bo.data + self->job.plan.output;
	struct drm_neutron_wait result;
	struct tensor_order order;

	store_u32(self->job.bo.data + self->job.plan.microcode + 4, 0);
	ASSERT_EQ(0,
		  bo_sync(&self->job.bo, DRM_NEUTRON_SYNC_TO_DEVICE, self->job.plan.microcode, 64));
	EXPECT_EQ(DRM_NEUTRON_STATUS_FIRMWARE_ERROR,
		  job_collect(&self->job, job_queue(&self->job, 0), &result));
	EXPECT_EQ(SIM_FOREIGN_MICROCODE, result.firmware_code);

	/* The job's tensor array is still in the order of its true target. */
	ASSERT_EQ(0, tensor_order_parse(TENSOR_ORDER_VIRT, &order, NULL));
	ASSERT_EQ(0, npu_behave(&self->npu, .dry_run = true, .order = order));
	memset(output, 1, self->job.plan.elements);
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&self->job, job_queue(&self->job, 0), NULL));
	EXPECT_EQ(NULL, memchr(output, 1, self->job.plan.elements));
}

TEST_F(job, that_timed_out_writes_nothing_afterwards)
{
	ASSERT_EQ(0, npu_behave(&self->npu, .hold = true));
	ASSERT_EQ(DRM_NEUTRON_STATUS_TIMEOUT,
		  job_collect(&self->job, job_queue(&self->job, 50), NULL));
	ASSERT_EQ(0, npu_behave(&self->npu));
	sleep_ms(50);
	ASSERT_EQ(0, job_sync_output(&self->job));
	EXPECT_FALSE(job_is_right(&self->job));
	EXPECT_EQ(0, npu_counters(&self->npu).jobs_done);
}

TEST_F(job, timeout_does_not_count_time_in_the_queue)
{
	struct drm_neutron_wait result;
	struct job waiting;
	int64_t id;

	ASSERT_EQ(0, job_create(&waiting, npu_open(&self->npu), 64));
	ASSERT_EQ(0, npu_behave(&self->npu, .hold = true));
	ASSERT_EQ(0, job_start(&self->job));
	ASSERT_TRUE(eventually(npu_counters(&self->npu).jobs == 1));
	id = job_queue(&waiting, 20);
	EXPECT_EQ(-ETIME, syncobj_wait(waiting.bo.fd, waiting.syncobj, 200));
	ASSERT_EQ(0, npu_behave(&self->npu));
	EXPECT_EQ(0, job_finish(&self->job));
	/* On a busy machine it may still time out, but only after its own time on the device. */
	EXPECT_TRUE(job_collect(&waiting, id, &result) == DRM_NEUTRON_STATUS_OK ||
		    result.end_ns - result.start_ns >= 20 * NS_PER_MS);
	EXPECT_EQ(2, npu_counters(&self->npu).jobs);
}

TEST_F(job, hung_by_a_killed_client_does_not_block_the_next)
{
	pid_t child;

	ASSERT_EQ(0, npu_behave(&self->npu, .fault = FAULT_HANG, .fault_count = 1));
	child = fork();
	ASSERT_LE(0, child);
	if (!child) {
		struct job doomed;

		if (!job_create(&doomed, npu_open(&self->npu), 64))
			job_collect(&doomed, job_queue(&doomed, 10 * PATIENCE_MS), NULL);
		_exit(1);
	}
	ASSERT_TRUE(eventually(npu_counters(&self->npu).jobs == 1));
	ASSERT_EQ(0, kill(child, SIGKILL));
	ASSERT_EQ(child, waitpid(child, NULL, 0));
	EXPECT_EQ(0, job_run(&self->job));
}

TEST_F(job, follows_a_fault_that_only_a_power_cycle_clears)
{
	ASSERT_EQ(0, npu_behave(&self->npu, .fault = FAULT_HALT, .fault_count = 1,
				.hardware = NEUTRON_VIRT_STICKY_FAULT));
	EXPECT_EQ(-EFAULT, job_run(&self->job));
	ASSERT_EQ(0, job_run(&self->job));

	/* No job is to blame for a fault while idle, so none may fail for it. */
	ASSERT_EQ(0, firmware_halt(self->npu.firmware));
	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_EQ(3, npu_counters(&self->npu).boots);
}

TEST_F(job, every_other_one_faults)
{
	ASSERT_EQ(0,
		  npu_behave(&self->npu, .fault = FAULT_HALT, .fault_after = 1, .fault_every = 2));
	for (int i = 0; i < 12; i++)
		EXPECT_EQ(i % 2 ? -EFAULT : 0, job_run(&self->job));
	EXPECT_EQ(6, driver_counters(self->fd).resets);
}

TEST_HARNESS_MAIN
