// SPDX-License-Identifier: MIT
/* A dry run moves what the microcode's records say, and fails where a board would go wrong. */
#include <poll.h>
#include <sys/ioctl.h>

#include "support/guest/fixture.h"
#include "support/guest/vendor_fixture.h"
#include "support/recorded_graph.h"

#define MICROCODE 64
#define PLACE(tensor) (4096u * ((tensor) + 1))

/* The job goes through NXP's interface, which leaves every sync to the test. */
FIXTURE(replay)
{
	struct vendor_rig rig;
	uint8_t *data;
	uint32_t *array;
	char log[4096];
};

FIXTURE_SETUP(replay)
{
	const struct firmware_behaviour behaviour = { .dry_run = true };

	ASSERT_EQ(0, vendor_rig_open(&self->rig, NEUTRON_VIRT_VENDOR_D, &behaviour));
	ASSERT_EQ(0, vendor_rig_prepare(&self->rig, true));
	self->data = self->rig.buffer.data;
	self->array = (uint32_t *)self->data;
	memset(self->data, 0x11, PLACE(RECORDED_TENSORS));
	recorded_microcode((uint32_t *)(self->data + MICROCODE), NULL, 0);
	for (uint32_t n = 0; n < RECORDED_TENSORS; n++)
		self->array[n] = PLACE(n);
	self->rig.job = (struct client_job){
		.microcode = MICROCODE,
		.tensor_count = RECORDED_TENSORS,
		.base = self->rig.job.base,
		.buffer_fd = self->rig.buffer.fd,
	};
}

FIXTURE_TEARDOWN(replay)
{
	EXPECT_EQ(0, vendor_rig_destroy(&self->rig));
}

/* Syncs all but a last change to the byte at @unsynced, if that is not 0. Returns the error code. */
static uint32_t run(FIXTURE_DATA(replay) * self, uint32_t unsynced)
{
	uint64_t log[2] = { (uintptr_t)self->log, sizeof(self->log) - 1 };
	struct client_state state;
	int job;

	client_sync(&self->rig.buffer, 0, VENDOR_RIG_BYTES, false);
	self->data[unsynced] += !!unsynced;
	job = client_submit(self->rig.node, CLIENT_INFERENCE_CREATE(68), &self->rig.job);
	client_wait(job, PATIENCE_MS);
	state = client_state(job);
	close(job);
	self->data[unsynced] -= !!unsynced;
	client_sync(&self->rig.buffer, 0, VENDOR_RIG_BYTES, true);
	memset(self->log, 0, sizeof(self->log));
	ioctl(self->rig.node, CLIENT_LOG_GET, log);
	return state.status == CLIENT_DONE ? state.error_code : UINT32_MAX;
}

TEST_F(replay, writes_outputs_and_scratch_alone)
{
	EXPECT_EQ(0, run(self, 0));
	for (uint32_t n = 0; n < RECORDED_TENSORS; n++) {
		const bool written =
			n == RECORDED_OUTPUT_0 || n == RECORDED_OUTPUT_1 || n == RECORDED_SCRATCH;

		EXPECT_EQ(written ? 0 : 0x11, self->data[PLACE(n) + RECORDED_BYTES(n) - 1]);
		EXPECT_EQ(0x11, self->data[PLACE(n) + RECORDED_BYTES(n)]);
	}
}

TEST_F(replay, fails_on_one_byte_that_was_not_synced)
{
	static const struct {
		uint32_t at;
		const char *name;
	} cases[] = {
		{ PLACE(RECORDED_INPUT_1) + RECORDED_BYTES(RECORDED_INPUT_1) - 1, "\"input 1\"" },
		{ PLACE(RECORDED_WEIGHTS), "\"weights\"" },
		{ PLACE(RECORDED_KERNELS) + 100, "\"kernels\"" },
		{ MICROCODE + 80, "\"microcode\"" },
		{ 4, "\"tensor array\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(SIM_NOT_SYNCED, run(self, cases[i].at));
		EXPECT_TEXT(self->log, cases[i].name);
	}
	EXPECT_EQ(0, run(self, PLACE(RECORDED_INPUT_1) + RECORDED_BYTES(RECORDED_INPUT_1)));
}

TEST_F(replay, fails_before_it_writes_over_anything)
{
	static const struct {
		uint32_t at;
		const char *text;
	} cases[] = {
		{ PLACE(RECORDED_WEIGHTS) + RECORDED_BYTES(RECORDED_WEIGHTS) - 16,
		  "over \"weights\"" },
		{ PLACE(RECORDED_KERNELS) - RECORDED_BYTES(RECORDED_OUTPUT_1) + 16,
		  "over \"kernels\"" },
		{ PLACE(RECORDED_INPUT_0), "\"output 1\" over \"input 0\"" },
		{ PLACE(RECORDED_SCRATCH), "over \"scratch\"" },
		{ MICROCODE + 256, "over \"microcode\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		self->array[RECORDED_OUTPUT_1] = cases[i].at;
		EXPECT_EQ(SIM_OVERWRITE, run(self, 0));
		EXPECT_TEXT(self->log, cases[i].text);
		EXPECT_EQ(0x11, self->data[PLACE(RECORDED_OUTPUT_0)]);
	}
}

TEST_F(replay, needs_an_entry_for_each_tensor)
{
	self->rig.job.tensor_count--;
	EXPECT_EQ(SIM_BAD_TENSOR_COUNT, run(self, 0));
	EXPECT_TEXT(self->log, "do not include \"scratch\"");
}

TEST_F(replay, follows_a_firmware_with_wider_entries)
{
	for (uint32_t n = 0; n < 2 * RECORDED_TENSORS; n++)
		self->array[n] = n % 2 ? 0 : PLACE(n / 2);
	EXPECT_EQ(SIM_OVERWRITE, run(self, 0));
	npu_behave(&self->rig.npu, .dry_run = true, .order.entry_bytes = 8);
	EXPECT_EQ(0, run(self, 0));
}

TEST_HARNESS_MAIN
