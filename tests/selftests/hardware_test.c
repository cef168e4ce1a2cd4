// SPDX-License-Identifier: MIT
/*
 * The virtual NPU itself, with the test in the driver's place: its registers have their side
 * effects, and each of its rules fires when it is broken.
 */
#include "firmware/image.h"
#include "firmware/protocol.h"
#include "support/guest/fixture.h"

/* Steps of the host. Most are register writes, so the rest take offsets beyond the registers. */
enum {
	END = 0x1000,
	POWER,
	CLOCK,
	LOAD,
	BOOT,
	READ,
	WRITE_TCM,
	READ_TCM,
	MISTAKE,
};

struct step {
	uint32_t what, value;
};

#define STOP                                     \
	{                                        \
		REG_RESETCTRL, RESETCTRL_STOPPED \
	}
#define POLL                              \
	{                                 \
		REG_COMMAND, COMMAND_POLL \
	}
#define RUN                              \
	{                                \
		REG_COMMAND, COMMAND_RUN \
	}
#define RESET                              \
	{                                  \
		REG_COMMAND, COMMAND_RESET \
	}
#define LOADED              \
	{ POWER, 1 }, STOP, \
	{                   \
		LOAD, 0     \
	}
#define BOOTED          \
	LOADED,         \
	{               \
		BOOT, 0 \
	}
#define STEPS(...)             \
	{                      \
		__VA_ARGS__,   \
		{              \
			END, 0 \
		}              \
	}

static int64_t host_access(struct firmware *firmware, uint32_t space, uint32_t address, bool write,
			   uint32_t value)
{
	struct neutron_virt_host_access args = { space, address, value, write };
	const int ret = call(firmware_control_fd(firmware), NEUTRON_VIRT_HOST_ACCESS, &args);

	return ret ?: (int64_t)args.value;
}

static int64_t peek(struct firmware *firmware, uint32_t offset)
{
	return host_access(firmware, NEUTRON_VIRT_SPACE_REGISTERS, offset, false, 0);
}

static void poke(struct firmware *firmware, uint32_t offset, uint32_t value)
{
	host_access(firmware, NEUTRON_VIRT_SPACE_REGISTERS, offset, true, value);
}

static bool set_supply(struct firmware *firmware, uint32_t supply, bool on)
{
	return host_access(firmware, NEUTRON_VIRT_SPACE_POWER, supply, true, on) >= 0;
}

static void load_segment(struct firmware *firmware, const Elf32_Phdr *segment)
{
	uint8_t bytes[2 * sizeof(firmware_image)] = { 0 };

	memcpy(bytes, (const uint8_t *)&firmware_image + segment->p_offset, segment->p_filesz);
	for (uint32_t at = 0; at < segment->p_memsz; at += sizeof(uint32_t))
		host_access(firmware, NEUTRON_VIRT_SPACE_TCM, segment->p_paddr + at, true,
			    load_u32(bytes + at));
}

static bool take_step(struct firmware *firmware, const struct step *step)
{
	switch (step->what) {
	case POWER:
		return set_supply(firmware, 0, step->value) &&
		       set_supply(firmware, 1, step->value) && set_supply(firmware, 2, step->value);
	case CLOCK:
		return set_supply(firmware, 2, step->value);
	case LOAD:
		load_segment(firmware, &firmware_image.segments[IMAGE_CODE]);
		load_segment(firmware, &firmware_image.segments[IMAGE_DATA]);
		return true;
	case BOOT:
		poke(firmware, REG_RESETCTRL, RESETCTRL_STARTED);
		return eventually(peek(firmware, REG_APPCTRL) >> 16 == 0xf807);
	case MISTAKE:
		return host_access(firmware, NEUTRON_VIRT_SPACE_MISTAKE, 0, true, step->value) >= 0;
	case READ:
		return peek(firmware, step->value) >= 0;
	case READ_TCM:
	case WRITE_TCM:
		return host_access(firmware, NEUTRON_VIRT_SPACE_TCM, step->value,
				   step->what == WRITE_TCM, 1) >= 0;
	default:
		poke(firmware, step->what, step->value);
		return true;
	}
}

static bool take_steps(struct firmware *firmware, const struct step *steps)
{
	for (; steps->what != END; steps++) {
		if (!take_step(firmware, steps))
			return false;
	}
	return true;
}

#define play(firmware, ...) take_steps(firmware, (const struct step[])STEPS(__VA_ARGS__))

FIXTURE(rule)
{
	struct npu npu;
};

/* The last step is the one that breaks the rule. */
FIXTURE_VARIANT(rule)
{
	const char *complaint;
	uint32_t board;
	struct step steps[12];
};

#define RULE_ON(board, name, complaint, ...)         \
	FIXTURE_VARIANT_ADD(rule, name)              \
	{                                            \
		complaint, board, STEPS(__VA_ARGS__) \
	}
#define RULE(...) RULE_ON(0, __VA_ARGS__)

RULE(read_unpowered, "power off", { READ, REG_STATUS });
RULE(write_unpowered, "power off", STOP);
RULE(read_unclocked, "clock off", { POWER, 1 }, { CLOCK, 0 }, { READ, REG_STATUS });
RULE(clock_cut_while_running, "clock was cut", BOOTED, { CLOCK, 0 });
RULE(tcm_unpowered, "power off", { READ_TCM, 0 });
RULE(tcm_barred, "without ZMEMFREE", { POWER, 1 }, { WRITE_TCM, NEUTRON_VIRT_DTCM });
RULE(tcm_reloaded_while_running, "while the controller runs", BOOTED, { WRITE_TCM, 0 });
RULE(tcm_overrun, "outside the TCMs", LOADED, { WRITE_TCM, NEUTRON_VIRT_ITCM_SIZE });
RULE(no_image, "not intact", { POWER, 1 }, { REG_RESETCTRL, RESETCTRL_STARTED });
RULE(tail_not_zeroed, "address 0x404", LOADED, { WRITE_TCM, 0x404 },
     { REG_RESETCTRL, RESETCTRL_STARTED });
RULE(image_lost_with_power, "not intact", LOADED, { POWER, 0 }, { POWER, 1 },
     { REG_RESETCTRL, RESETCTRL_STARTED });
RULE(power_cut_while_running, "power was cut", BOOTED, { POWER, 0 });
RULE(command_before_handshake, "before the boot handshake", LOADED, RESET);
RULE(unknown_command, "unknown command", BOOTED, { REG_COMMAND, 0x1234 });
RULE(argument_without_poll, "without POLL", BOOTED, RESET, { REG_ARGUMENT, 0 });
RULE(argument_during_job, "during a job", BOOTED, RUN, POLL, { REG_ARGUMENT, 0 });
RULE(run_twice, "not idle", BOOTED, RUN, RUN);
RULE(reset_during_job, "RESET during a job", BOOTED, RUN, RESET);
RULE(base_misaligned, "multiple of 1 MiB", BOOTED, { REG_BASEDDRL, 0x80000 }, RUN);
RULE(bases_differ, "bases differ", BOOTED, { REG_BASEDDRL, 0x100000 }, { REG_BASEINOUTL, 0x100000 },
     RUN);
RULE(base_during_job, "base register", BOOTED, RUN, { REG_BASESPILLL, 0 });
RULE(firmware_register, "not the host's", BOOTED, { REG_STATUS, 0 });
RULE(handshake_overwritten, "APPCTRL", BOOTED, { REG_APPCTRL, APPCTRL_DOORBELL });
RULE(head_outside_ring, "outside the log ring", BOOTED, { REG_HEAD, LOG_SIZE });
RULE(sync_by_dma_segment, "not consecutive", { MISTAKE, NEUTRON_VIRT_MISTAKE_SYNC_SEGMENT });
RULE(sync_after_unmap, "sync of memory", { MISTAKE, NEUTRON_VIRT_MISTAKE_SYNC_UNMAPPED });
RULE(list_synced_after_unmap, "sync of a list",
     { MISTAKE, NEUTRON_VIRT_MISTAKE_SYNC_UNMAPPED_LIST });
RULE(list_unmapped_twice, "unmap of a list", { MISTAKE, NEUTRON_VIRT_MISTAKE_UNMAP_LIST_TWICE });
RULE(hole_unmapped, "unmap of address 0", { MISTAKE, NEUTRON_VIRT_MISTAKE_UNMAP_HOLE });
RULE(domain_freed, "freed while attached", { MISTAKE, NEUTRON_VIRT_MISTAKE_FREE_ATTACHED });
RULE(buffer_unmapped_during_job, "job was unmapped", BOOTED,
     { MISTAKE, NEUTRON_VIRT_MISTAKE_UNMAP_JOB });
RULE_ON(NEUTRON_VIRT_PLUG_NO_IOMMU, buffer_freed_during_job, "job was freed", BOOTED,
	{ MISTAKE, NEUTRON_VIRT_MISTAKE_FREE_JOB });
RULE(domain_during_job, "domain was changed", BOOTED,
     { MISTAKE, NEUTRON_VIRT_MISTAKE_SWITCH_DOMAIN }, RUN,
     { MISTAKE, NEUTRON_VIRT_MISTAKE_SWITCH_DOMAIN });
RULE(interrupt_storm, "never acknowledged", { POWER, 1 },
     { MISTAKE, NEUTRON_VIRT_MISTAKE_IGNORE_INTERRUPT });

FIXTURE_SETUP(rule)
{
	const struct firmware_board board = { .flags = variant->board };
	const struct firmware_behaviour behaviour = {
		.hold = true,
		.hardware = NEUTRON_VIRT_QUIET | NEUTRON_VIRT_STALE_INTERRUPT,
	};

	ASSERT_EQ(0, npu_create(&self->npu, &board, &behaviour));
	ASSERT_EQ(-EBUSY, peek(self->npu.firmware, REG_STATUS));
	ASSERT_EQ(0, npu_unbind(&self->npu));
}

FIXTURE_TEARDOWN(rule)
{
	EXPECT_EQ(-EPROTO, npu_destroy(&self->npu));
}

TEST_F(rule, fires)
{
	struct neutron_virt_counters counters;

	for (const struct step *step = variant->steps; step->what != END; step++) {
		ASSERT_EQ(0, npu_counters(&self->npu).violations);
		ASSERT_TRUE(take_step(self->npu.firmware, step));
	}
	ASSERT_TRUE(eventually(npu_counters(&self->npu).violations));
	counters = npu_counters(&self->npu);
	EXPECT_TEXT(counters.violation, variant->complaint);
}

FIXTURE(model)
{
	struct firmware *firmware;
};

FIXTURE_SETUP(model)
{
	ASSERT_EQ(0, firmware_create(&(struct firmware_behaviour){ 0 }, &self->firmware, NULL));
}

FIXTURE_TEARDOWN(model)
{
	EXPECT_EQ(0, firmware_counters(self->firmware).violations);
	firmware_destroy(self->firmware);
}

TEST_F(model, reset_overwrites_the_error_code)
{
	ASSERT_EQ(0, npu_behave(self, .idle = 0xa1, .hold = true, .fault = FAULT_ERROR,
				.error_code = 442));
	ASSERT_TRUE(play(self->firmware, BOOTED, POLL, RUN));
	EXPECT_EQ(0xa3, peek(self->firmware, REG_STATUS));
	ASSERT_EQ(0, npu_behave(self, .idle = 0xa1, .fault = FAULT_ERROR, .error_code = 442));
	ASSERT_TRUE(eventually(peek(self->firmware, REG_STATUS) == 0xad0));
	EXPECT_EQ(442, peek(self->firmware, REG_ERROR));

	ASSERT_TRUE(play(self->firmware, RESET));
	EXPECT_EQ(0xa1, peek(self->firmware, REG_STATUS));
	EXPECT_EQ(0xa1, peek(self->firmware, REG_ERROR));
	EXPECT_EQ(0xa1, peek(self->firmware, REG_RESULT));
}

TEST_F(model, host_clears_events_but_not_the_cause)
{
	ASSERT_EQ(0, npu_behave(self, .fault = FAULT_HALT));
	ASSERT_TRUE(play(self->firmware, BOOTED, RUN));
	ASSERT_TRUE(eventually(peek(self->firmware, REG_APPSTATUS) & APPSTATUS_HALTED));
	poke(self->firmware, REG_APPSTATUS, UINT32_MAX);
	EXPECT_EQ(FIRMWARE_CAUSE_INJECTED << 16, peek(self->firmware, REG_APPSTATUS));
	ASSERT_TRUE(play(self->firmware, STOP));
	EXPECT_EQ(0, peek(self->firmware, REG_APPSTATUS));
}

TEST_F(model, intclr_clears_enable_bits)
{
	ASSERT_TRUE(play(self->firmware, { POWER, 1 }, { REG_INTENA, 0x82 }, { REG_INTCLR, 0x2 }));
	EXPECT_EQ(0x80, peek(self->firmware, REG_INTENA));
}

TEST_F(model, limitmb_is_no_part_of_the_address)
{
	ASSERT_EQ(0, npu_behave(self, .hold = true));
	ASSERT_TRUE(play(self->firmware, BOOTED, { REG_BASEDDRL, 0x1ff00 }, RUN));
	EXPECT_EQ(0xa3, peek(self->firmware, REG_STATUS));
}

TEST_F(model, doorbell_can_be_required)
{
	ASSERT_EQ(0, npu_behave(self, .hold = true, .hardware = NEUTRON_VIRT_NEEDS_DOORBELL));
	ASSERT_TRUE(play(self->firmware, BOOTED, RUN));
	EXPECT_EQ(0, peek(self->firmware, REG_STATUS));
	poke(self->firmware, REG_APPCTRL, APPCTRL_READY | APPCTRL_DOORBELL);
	EXPECT_EQ(0xa3, peek(self->firmware, REG_STATUS));
}

TEST_F(model, handshake_can_survive_a_stop)
{
	ASSERT_TRUE(play(self->firmware, BOOTED, STOP));
	EXPECT_EQ(0, peek(self->firmware, REG_APPCTRL));
	ASSERT_EQ(0, npu_behave(self, .hardware = NEUTRON_VIRT_STALE_HANDSHAKE));
	ASSERT_TRUE(play(self->firmware, { BOOT, 0 }, STOP));
	EXPECT_EQ(0xf8070000, peek(self->firmware, REG_APPCTRL));
}

TEST_F(model, firmware_can_rewrite_resetctrl)
{
	ASSERT_EQ(0, npu_behave(self, .rewrite_resetctrl = true));
	ASSERT_TRUE(play(self->firmware, BOOTED));
	EXPECT_EQ(0x1ff1, peek(self->firmware, REG_RESETCTRL));
}

TEST_F(model, stopped_firmware_does_nothing)
{
	ASSERT_TRUE(play(self->firmware, BOOTED));
	EXPECT_EQ(0, firmware_print(self->firmware, "heard\n"));
	ASSERT_TRUE(play(self->firmware, STOP));
	EXPECT_EQ(-ESTALE, firmware_print(self->firmware, "unheard\n"));
	EXPECT_EQ(-ESTALE, firmware_raise_interrupt(self->firmware));
}

TEST_F(model, control_node_checks_its_arguments)
{
	const int fd = firmware_control_fd(self->firmware);
	struct neutron_virt_writes writes = { .count = NEUTRON_VIRT_MAX_WRITES + 1 };
	struct neutron_virt_transfer transfer = { .space = NEUTRON_VIRT_SPACE_TCM, .size = 8 };
	struct neutron_virt_config config = { .flags = 1U << 31 };
	struct neutron_virt_plug plug = { .pad = 1 };

	EXPECT_EQ(-EINVAL, call(fd, NEUTRON_VIRT_SET_REGISTERS, &writes));
	writes = (struct neutron_virt_writes){ .count = 1, .writes = { { .offset = 0x400 } } };
	EXPECT_EQ(-EINVAL, call(fd, NEUTRON_VIRT_SET_REGISTERS, &writes));
	transfer.address = NEUTRON_VIRT_DTCM + NEUTRON_VIRT_DTCM_SIZE - 4;
	EXPECT_EQ(-EINVAL, call(fd, NEUTRON_VIRT_READ, &transfer));
	transfer.space = NEUTRON_VIRT_SPACE_JOB;
	EXPECT_EQ(-ESTALE, call(fd, NEUTRON_VIRT_READ, &transfer));
	EXPECT_EQ(-EINVAL, call(fd, NEUTRON_VIRT_CONFIGURE, &config));
	EXPECT_EQ(-EINVAL, call(fd, NEUTRON_VIRT_PLUG, &plug));
	plug.pad = 0;
	memset(plug.target, 'x', sizeof(plug.target));
	EXPECT_EQ(-EINVAL, call(fd, NEUTRON_VIRT_PLUG, &plug));
	EXPECT_EQ(-EFAULT, call(fd, NEUTRON_VIRT_GET_COUNTERS, NULL));
}

TEST_HARNESS_MAIN
