// SPDX-License-Identifier: MIT
/* Boot, mailbox and interrupt against each kind of firmware that is known or feared to exist. */
#include "support/guest/fixture.h"

#define EVERY_QUIRK                                                   \
	(NEUTRON_VIRT_NEEDS_DOORBELL | NEUTRON_VIRT_STALE_HANDSHAKE | \
	 NEUTRON_VIRT_STALE_INTERRUPT | NEUTRON_VIRT_BARE_INTERRUPT | \
	 NEUTRON_VIRT_NOISY_FAULTCAUSE | NEUTRON_VIRT_NEEDS_RESET)

#define BASEDDR 0x208
#define BASEINOUT 0x280
#define BASESPILL 0x288

FIXTURE(protocol)
{
	struct npu npu;
	int fd;
	struct job job;
};

FIXTURE_VARIANT(protocol)
{
	struct firmware_behaviour behaviour;
	struct firmware_board board;
};

#define FIRMWARE(name, ...)                 \
	FIXTURE_VARIANT_ADD(protocol, name) \
	{                                   \
		__VA_ARGS__                 \
	}

FIRMWARE(idle_0, .behaviour.idle = 0);
FIRMWARE(idle_a1, .behaviour.idle = 0xa1);
FIRMWARE(slow_idle_0, .behaviour = { .reply_us = 5000, .boot_us = 20000 });
FIRMWARE(slow_idle_a1, .behaviour = { .idle = 0xa1, .reply_us = 5000, .boot_us = 20000 });
FIRMWARE(rewritten_resetctrl, .behaviour.rewrite_resetctrl = true);
FIRMWARE(needs_doorbell, .behaviour.hardware = NEUTRON_VIRT_NEEDS_DOORBELL);
FIRMWARE(stale_handshake,
	 .behaviour = { .boot_us = 20000, .hardware = NEUTRON_VIRT_STALE_HANDSHAKE });
FIRMWARE(stale_interrupt, .behaviour.hardware = NEUTRON_VIRT_STALE_INTERRUPT);
FIRMWARE(bare_interrupt, .behaviour.hardware = NEUTRON_VIRT_BARE_INTERRUPT);
FIRMWARE(noisy_faultcause, .behaviour.hardware = NEUTRON_VIRT_NOISY_FAULTCAUSE);
FIRMWARE(needs_reset, .behaviour.hardware = NEUTRON_VIRT_NEEDS_RESET);
FIRMWARE(no_iommu, .board.flags = NEUTRON_VIRT_PLUG_NO_IOMMU);
FIRMWARE(everything, .behaviour = { .idle = 0xa1,
				    .rewrite_resetctrl = true,
				    .reply_us = 1000,
				    .boot_us = 5000,
				    .hardware = EVERY_QUIRK });

FIXTURE_SETUP(protocol)
{
	SET_UP_NPU_AND_JOB(&variant->board, &variant->behaviour);
}

FIXTURE_TEARDOWN(protocol)
{
	driver_set_parameter("reload_between_clients", 0);
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

TEST_F(protocol, one_boot_serves_many_jobs)
{
	struct neutron_virt_counters seen;

	for (int i = 0; i < 8; i++)
		ASSERT_EQ(0, job_run(&self->job));
	seen = npu_counters(&self->npu);
	EXPECT_EQ(1, seen.boots);
	EXPECT_EQ(8, seen.jobs);
	EXPECT_EQ(8, seen.jobs_done);
	EXPECT_LT(0, seen.interrupts);
	/* The poll can get there first now and then, but not as a rule. */
	EXPECT_GT(4, driver_counters(self->fd).lost_interrupts);
	EXPECT_EQ(0, driver_counters(self->fd).resets);
}

TEST_F(protocol, boots_again_after_each_power_cycle)
{
	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(0, job_run(&self->job));
		ASSERT_TRUE(npu_power_off(&self->npu));
	}
	EXPECT_EQ(4, npu_counters(&self->npu).boots);
	EXPECT_EQ(0, driver_counters(self->fd).resets);
}

/* The power stays on, so what the old firmware left in the registers is there for each boot. */
TEST_F(protocol, reloads_between_clients_on_request)
{
	struct job other;
	uint64_t power_ups;

	ASSERT_EQ(0, job_create(&other, npu_open(&self->npu), 64));
	ASSERT_EQ(0, job_run(&self->job) ?: job_run(&other));
	EXPECT_EQ(1, npu_counters(&self->npu).boots);
	power_ups = npu_counters(&self->npu).power_ups;

	ASSERT_EQ(0, driver_set_parameter("reload_between_clients", 1));
	ASSERT_EQ(0, job_run(&other)		 ?:
			     job_run(&self->job) ?:
			     job_run(&self->job) ?:
						   job_run(&other));
	EXPECT_EQ(3, npu_counters(&self->npu).boots);
	EXPECT_EQ(power_ups, npu_counters(&self->npu).power_ups);
	EXPECT_EQ(0, driver_counters(self->fd).resets);
}

TEST_F(protocol, a_fault_is_seen_and_cycles_the_power_even_if_that_is_held_on)
{
	struct firmware_behaviour faulty = variant->behaviour;
	uint64_t power_ups;

	faulty.fault = FAULT_HALT;
	faulty.fault_count = 1;
	ASSERT_EQ(0, npu_write(&self->npu, "power/control", "on"));
	power_ups = npu_counters(&self->npu).power_ups;
	ASSERT_EQ(0, firmware_behave(self->npu.firmware, &faulty));
	EXPECT_EQ(-EFAULT, job_run(&self->job));
	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_EQ(2, npu_counters(&self->npu).boots);
	EXPECT_EQ(power_ups + 1, npu_counters(&self->npu).power_ups);
}

/* RESET overwrites the code with the idle value, which must not pass for the job's result. */
TEST_F(protocol, error_code_is_read_before_reset)
{
	struct firmware_behaviour faulty = variant->behaviour;
	struct drm_neutron_wait result;

	faulty.fault = FAULT_ERROR;
	faulty.fault_count = 1;
	faulty.error_code = 442;
	ASSERT_EQ(0, firmware_behave(self->npu.firmware, &faulty));
	EXPECT_EQ(DRM_NEUTRON_STATUS_FIRMWARE_ERROR,
		  job_collect(&self->job, job_queue(&self->job, 0), &result));
	EXPECT_EQ(442, result.firmware_code);
	EXPECT_EQ(0, job_run(&self->job));
}

FIXTURE(mailbox)
{
	struct npu npu;
	int fd;
	struct job job;
};

FIXTURE_SETUP(mailbox)
{
	SET_UP_NPU_AND_JOB(NULL, NULL);
	ASSERT_EQ(0, job_run(&self->job));
}

FIXTURE_TEARDOWN(mailbox)
{
	driver_set_parameter("limit_mb", 0x1ff);
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

/* The job itself succeeded, so its result stands, and the next one gets new firmware. */
static void expect_recovery_from_bad_reset(struct __test_metadata *_metadata,
					   FIXTURE_DATA(mailbox) * self)
{
	ASSERT_EQ(0, npu_set_firmware_timeout(100));
	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_TRUE(eventually(driver_counters(self->fd).resets == 1));
	ASSERT_EQ(0, npu_set_firmware_timeout(PATIENCE_MS));
	ASSERT_EQ(0, npu_behave(&self->npu));
	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_EQ(2, npu_counters(&self->npu).boots);
}

TEST_F(mailbox, reset_gets_no_answer)
{
	ASSERT_EQ(0, npu_behave(&self->npu, .never_idle = true));
	expect_recovery_from_bad_reset(_metadata, self);
}

TEST_F(mailbox, reset_gets_a_nonsense_answer)
{
	ASSERT_EQ(0, npu_behave(&self->npu, .idle = 0x5a5a));
	expect_recovery_from_bad_reset(_metadata, self);
}

TEST_F(mailbox, idle_value_changes)
{
	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(0, npu_behave(&self->npu, .idle = i % 2 ? 0 : 0xa1));
		EXPECT_EQ(0, job_run(&self->job));
	}
	EXPECT_EQ(1, npu_counters(&self->npu).boots);
}

TEST_F(mailbox, run_carries_the_job_arguments)
{
	char wanted[128], log[4096];

	ASSERT_EQ(0, npu_behave(&self->npu, .log_jobs = true));
	ASSERT_EQ(0, job_run(&self->job));
	snprintf(wanted, sizeof(wanted), "run: tensor array %#x, microcode %#x, %u tensors\n",
		 self->job.plan.tensor_array, self->job.plan.microcode,
		 self->job.plan.tensor_count);
	ASSERT_LT(0, npu_read_debugfs(&self->npu, "fw_log", log, sizeof(log)));
	EXPECT_TEXT(log, wanted);
}

/* As the firmware sees it. The epoch counts starts and stops, and this is the first boot. */
static uint32_t read_register(struct npu *npu, uint32_t offset)
{
	uint32_t value = 0;
	struct neutron_virt_transfer transfer = { 1, NEUTRON_VIRT_SPACE_REGISTERS, offset,
						  sizeof(value), (uintptr_t)&value };

	return call(firmware_control_fd(npu->firmware), NEUTRON_VIRT_READ, &transfer) ? ~0U : value;
}

TEST_F(mailbox, the_bases_carry_limitmb)
{
	static const uint32_t bases[] = { BASEDDR, BASEINOUT, BASESPILL };

	for (size_t i = 0; i < ARRAY_SIZE(bases); i++)
		EXPECT_EQ(0x1ff00, read_register(&self->npu, bases[i]) & 0xfffff);

	EXPECT_EQ(-EINVAL, driver_set_parameter("limit_mb", 0x200));
	ASSERT_EQ(0, driver_set_parameter("limit_mb", 0x1fe) ?: job_run(&self->job));
	for (size_t i = 0; i < ARRAY_SIZE(bases); i++)
		EXPECT_EQ(0x1fe00, read_register(&self->npu, bases[i]) & 0xfffff);
}

TEST_F(mailbox, bases_descend_from_the_top_and_suit_a_device_that_ors_offsets_in)
{
	static const uint64_t megabytes[] = { 3, 5, 17 }, alignments[] = { 4, 8, 32 };
	uint64_t previous = 1ULL << 48;
	struct job job = self->job;

	for (size_t i = 0; i < ARRAY_SIZE(megabytes); i++) {
		uint64_t base;

		ASSERT_EQ(0, bo_create(&job.bo, self->fd, megabytes[i] << 20));
		ASSERT_EQ(0, job_program(&job) ?: job_run(&job));
		base = (uint64_t)read_register(&self->npu, BASEDDR + 4) << 32 |
		       (read_register(&self->npu, BASEDDR) & 0xfff00000);
		EXPECT_EQ(0, base % (alignments[i] << 20));
		EXPECT_LT(base, previous);
		EXPECT_LE(previous - base, 2 * alignments[i] << 20);
		previous = base;
	}
}

TEST_F(mailbox, job_takes_its_set_time)
{
	const uint64_t before = npu_counters(&self->npu).busy_ns;
	struct drm_neutron_wait result;
	uint64_t busy;

	ASSERT_EQ(0, npu_behave(&self->npu, .job_us = 150000));
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK,
		  job_collect(&self->job, job_queue(&self->job, 0), &result));
	busy = npu_counters(&self->npu).busy_ns - before;
	EXPECT_LE(150 * NS_PER_MS, busy);
	EXPECT_LE(busy, result.end_ns - result.start_ns);
}

TEST_F(mailbox, lost_interrupt)
{
	const uint64_t before = driver_counters(self->fd).lost_interrupts;

	ASSERT_EQ(0, npu_behave(&self->npu, .fault = FAULT_LOST_IRQ));
	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_EQ(before + 1, driver_counters(self->fd).lost_interrupts);
	EXPECT_EQ(0, driver_counters(self->fd).resets);
}

TEST_F(mailbox, late_interrupt_does_not_end_the_next_job)
{
	uint64_t interrupts = npu_counters(&self->npu).interrupts;

	ASSERT_EQ(0, npu_behave(&self->npu, .fault = FAULT_LATE_IRQ, .late_irq_us = 400000));
	ASSERT_EQ(0, job_run(&self->job));
	ASSERT_EQ(0, npu_behave(&self->npu, .hold = true));
	ASSERT_EQ(0, job_start(&self->job));
	ASSERT_TRUE(eventually(npu_counters(&self->npu).interrupts > interrupts));
	EXPECT_EQ(-ETIME, syncobj_wait(self->fd, self->job.syncobj, 50));
	ASSERT_EQ(0, npu_behave(&self->npu));
	EXPECT_EQ(0, job_finish(&self->job));
	EXPECT_EQ(0, driver_counters(self->fd).resets);
}

TEST_F(mailbox, stray_interrupt_during_a_job)
{
	ASSERT_EQ(0, npu_behave(&self->npu, .fault = FAULT_STRAY_IRQ, .job_us = 20000));
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(0, job_run(&self->job));
	EXPECT_EQ(0, driver_counters(self->fd).resets);
}

TEST_F(mailbox, stray_interrupts_while_idle)
{
	for (int i = 0; i < 16; i++) {
		const uint64_t before = npu_counters(&self->npu).interrupts;

		/* One that comes while the last is being acknowledged merges with it. */
		ASSERT_TRUE(eventually(!firmware_raise_interrupt(self->npu.firmware) &&
				       npu_counters(&self->npu).interrupts > before));
	}
	EXPECT_EQ(1, driver_counters(self->fd).jobs_completed);
	EXPECT_EQ(0, job_run(&self->job));
	EXPECT_EQ(0, driver_counters(self->fd).resets);
}

TEST_HARNESS_MAIN
