// SPDX-License-Identifier: MIT
/* The stand-in for /dev/neutron0 behaves as each generation of NXP's kernel does, at its worst too. */
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "support/guest/fixture.h"
#include "support/guest/vendor_fixture.h"

#define RIG (&self->rig)
#define NPU (&self->rig.npu)
#define BUFFER (&self->rig.buffer)
#define MOMENT_MS 100

/* clang-format off */
FIXTURE(generation) { struct vendor_rig rig; };
FIXTURE_VARIANT(generation) { int which; unsigned long bytes; bool firmware, sync, wide, reworked; };
FIXTURE_VARIANT_ADD(generation, A) { NEUTRON_VIRT_VENDOR_A, 28, false, false, false, false };
FIXTURE_VARIANT_ADD(generation, B) { NEUTRON_VIRT_VENDOR_B, 36, true, false, false, false };
FIXTURE_VARIANT_ADD(generation, C) { NEUTRON_VIRT_VENDOR_C, 52, true, true, false, false };
FIXTURE_VARIANT_ADD(generation, early_D) { NEUTRON_VIRT_VENDOR_EARLY_D, 68, true, true, true, false };
FIXTURE_VARIANT_ADD(generation, D) { NEUTRON_VIRT_VENDOR_D, 68, true, true, true, false };
FIXTURE_VARIANT_ADD(generation, D2) { NEUTRON_VIRT_VENDOR_D2, 68, true, true, true, true };
FIXTURE_TEARDOWN(generation) { EXPECT_EQ(0, vendor_rig_destroy(RIG)); }

FIXTURE(node) { struct vendor_rig rig; };
FIXTURE_TEARDOWN(node) { EXPECT_EQ(0, vendor_rig_destroy(RIG)); }
/* clang-format on */

FIXTURE_SETUP(generation)
{
	ASSERT_EQ(0, vendor_rig_open(RIG, variant->which, NULL));
	ASSERT_EQ(0, vendor_rig_prepare(RIG, true));
}

FIXTURE_SETUP(node)
{
	ASSERT_EQ(0, vendor_rig_open(RIG, NEUTRON_VIRT_VENDOR_D, NULL));
	ASSERT_EQ(0, vendor_rig_prepare(RIG, true));
}

TEST_F(generation, knows_its_own_ioctls_alone)
{
	struct dma_buf_sync sync = { DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ };
	uint64_t words[16] = { 0 };

	EXPECT_EQ(0, vendor_rig_run(RIG));
	EXPECT_EQ(0, vendor_rig_run(RIG));
	for (unsigned long bytes = 28; bytes <= 68; bytes += 4) {
		if (bytes != variant->bytes)
			EXPECT_EQ(-EINVAL, client_submit(RIG->node, CLIENT_INFERENCE_CREATE(bytes),
							 &RIG->job));
	}
	EXPECT_EQ(2, npu_counters(NPU).jobs);
	EXPECT_EQ(variant->firmware ? 0 : -EINVAL, client_load_firmware(BUFFER, "", 0));
	EXPECT_EQ(variant->sync ? 0 : -EINVAL, client_sync(BUFFER, 0, 64, true));
	EXPECT_EQ(-EINVAL, call(RIG->node, 0x4008010a, words));
	EXPECT_EQ(-EINVAL, call(RIG->node, 0x40100100, words));
	EXPECT_EQ(variant->wide, BUFFER->address > UINT32_MAX);
	EXPECT_EQ(variant->wide, npu_counters(NPU).interrupts > 0);
	EXPECT_EQ(variant->reworked, !call(BUFFER->fd, DMA_BUF_IOCTL_SYNC, &sync));
	EXPECT_EQ(FD_CLOEXEC, fcntl(BUFFER->fd, F_GETFD));
}

TEST_F(generation, reports_a_job_that_is_not_acknowledged)
{
	int job;

	npu_behave(NPU, .fault = FAULT_NO_ACK);
	vendor_set_timeout(MOMENT_MS);
	job = vendor_rig_submit(RIG);
	EXPECT_EQ(variant->firmware ? POLLERR : 0, client_wait(job, 0));
	EXPECT_EQ(CLIENT_ERROR, client_state(job).status);
	close(job);

	npu_behave(NPU);
	vendor_set_timeout(PATIENCE_MS);
	EXPECT_EQ(0, vendor_rig_run(RIG));
}

TEST_F(generation, can_lose_an_error_code)
{
	for (int lost = 0; lost <= 1; lost++) {
		int job;

		npu_behave(NPU, .fault = FAULT_ERROR, .error_code = 0x4202,
			   .hardware = lost ? NEUTRON_VIRT_LOST_ERROR : 0);
		job = vendor_rig_submit(RIG);
		EXPECT_EQ(POLLIN, client_wait(job, PATIENCE_MS));
		EXPECT_EQ(lost ? 0 : 0x4202, client_state(job).error_code);
		EXPECT_EQ(lost && !variant->reworked ? 0 : 0x4202, client_state(job).error_code);
		EXPECT_EQ(CLIENT_DONE, client_state(job).status);
		close(job);
	}
}

TEST_F(generation, needs_the_rework_for_the_new_idle_value)
{
	int job;

	npu_behave(NPU, .idle = 0xa1);
	vendor_set_timeout(variant->reworked ? PATIENCE_MS : MOMENT_MS);
	EXPECT_EQ(0, vendor_rig_run(RIG));
	vendor_set_timeout(PATIENCE_MS);
	job = vendor_rig_submit(RIG);
	EXPECT_EQ(variant->reworked ? POLLIN : 0,
		  client_wait(job, variant->reworked ? PATIENCE_MS : MOMENT_MS));
	EXPECT_EQ(variant->reworked ? CLIENT_DONE : CLIENT_PENDING, client_state(job).status);
	close(job);
}

TEST(shows_in_sysfs_and_boots_at_the_first_open)
{
	const struct firmware_board board = { .vendor = NEUTRON_VIRT_VENDOR_D, .target = "imx95" };
	struct npu npu, second;
	char text[32] = "";
	int fd;

	ASSERT_EQ(0, npu_create(&npu, &board, NULL));
	read_text("/sys/class/neutron/neutron0/device/virtual_target", text, sizeof(text));
	EXPECT_STREQ("imx95\n", text);
	EXPECT_EQ(-ENODEV, firmware_find_node(&(struct firmware_paths){
				   .sysfs = "/sys/class/neutron/neutron0/device" }));
	EXPECT_EQ(0, npu_counters(&npu).boots);
	fd = npu_open(&npu);
	EXPECT_EQ(1, npu_counters(&npu).boots);
	close(fd);
	EXPECT_EQ(-EEXIST, npu_create(&second, &board, NULL));
	EXPECT_EQ(0, npu_destroy(&second));
	EXPECT_EQ(0, npu_destroy(&npu));
	EXPECT_NE(0, access("/dev/neutron0", F_OK));
}

TEST(opens_without_a_handshake_but_not_without_an_image)
{
	struct firmware_board board = { .vendor = NEUTRON_VIRT_VENDOR_D };
	struct vendor_rig rig = { .generation = NEUTRON_VIRT_VENDOR_D };
	int job;

	ASSERT_EQ(0, npu_create(&rig.npu, &board,
				&(struct firmware_behaviour){ .boot_fault = BOOT_SILENT }));
	vendor_set_timeout(MOMENT_MS);
	rig.node = npu_open(&rig.npu);
	ASSERT_EQ(0, vendor_rig_prepare(&rig, true));
	job = vendor_rig_submit(&rig);
	EXPECT_EQ(POLLERR, client_wait(job, 0));
	close(job);
	EXPECT_EQ(0, vendor_rig_destroy(&rig));

	board.image = "absent.elf";
	ASSERT_EQ(0, npu_create(&rig.npu, &board, NULL));
	EXPECT_EQ(-ENOENT, npu_open(&rig.npu));
	EXPECT_EQ(0, npu_destroy(&rig.npu));
}

TEST_F(node, aligns_a_buffer_to_its_size_and_no_further)
{
	static const uint32_t sizes[][2] = { { 1, 4096 },
					     { 3 << 16, 1 << 18 },
					     { 3 << 20, 4 << 20 } };
	struct client_buffer buffer;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		ASSERT_EQ(0, client_buffer_create(&buffer, RIG->node, sizes[i][0]));
		EXPECT_EQ(sizes[i][1], buffer.address & -buffer.address);
		EXPECT_EQ(0, buffer.data[sizes[i][0] - 1]);
		EXPECT_EQ(0, client_sync(&buffer, 0, 1, true));
		EXPECT_EQ(0xa5, buffer.data[0]);
		client_buffer_destroy(&buffer);
	}
	EXPECT_EQ(-EINVAL, client_buffer_create(&buffer, RIG->node, 0));
	EXPECT_EQ(-ENOMEM, client_buffer_create(&buffer, RIG->node, 960 << 20));
	EXPECT_EQ(-ENOMEM, client_buffer_create(&buffer, RIG->node, UINT32_MAX));
}

TEST_F(node, syncs_only_the_ranges_of_a_job)
{
	RIG->job.input_size--;
	EXPECT_EQ(-EBADMSG, vendor_rig_run(RIG));
	RIG->job.input_size++;
	RIG->job.output_size--;
	EXPECT_EQ(-EBADMSG, vendor_rig_run(RIG));
}

TEST_F(node, can_be_done_before_the_outputs_are_synced)
{
	int job;

	npu_behave(NPU, .hardware = NEUTRON_VIRT_EARLY_DONE);
	job = vendor_rig_submit(RIG);
	EXPECT_EQ(POLLIN, client_wait(job, PATIENCE_MS));
	EXPECT_FALSE(vendor_rig_is_right(RIG));
	EXPECT_EQ(0, client_sync(BUFFER, RIG->job.output, RIG->job.output_size, true));
	EXPECT_TRUE(vendor_rig_is_right(RIG));
	close(job);
}

TEST_F(node, runs_jobs_in_turn)
{
	int first, second;

	firmware_hold(NPU->firmware, true);
	first = vendor_rig_submit(RIG);
	second = vendor_rig_submit(RIG);
	EXPECT_EQ(CLIENT_RUNNING, client_state(first).status);
	EXPECT_EQ(CLIENT_PENDING, client_state(second).status);
	firmware_hold(NPU->firmware, false);
	EXPECT_EQ(POLLIN, client_wait(second, PATIENCE_MS));
	EXPECT_EQ(POLLIN, client_wait(first, 0));
	EXPECT_TRUE(vendor_rig_is_right(RIG));
	close(first);
	close(second);
}

TEST_F(node, recovers_from_a_hang_once_every_job_is_closed)
{
	int hung, behind;

	npu_behave(NPU, .fault = FAULT_HANG, .fault_count = 1);
	hung = vendor_rig_submit(RIG);
	behind = vendor_rig_submit(RIG);
	EXPECT_EQ(0, client_wait(hung, MOMENT_MS));
	close(hung);
	EXPECT_EQ(0, client_wait(behind, MOMENT_MS));
	EXPECT_EQ(CLIENT_PENDING, client_state(behind).status);
	close(behind);
	EXPECT_EQ(0, vendor_rig_run(RIG));
	EXPECT_EQ(2, npu_counters(NPU).power_ups);
}

TEST_F(node, needs_attached_firmware_after_a_foreign_one)
{
	int job, behind;

	npu_behave(NPU, .hardware = NEUTRON_VIRT_FOREIGN_FIRMWARE);
	EXPECT_EQ(0, vendor_rig_run(RIG));
	EXPECT_EQ(2, npu_counters(NPU).boots);

	client_buffer_destroy(BUFFER);
	ASSERT_EQ(0, vendor_rig_prepare(RIG, false));
	EXPECT_EQ(-ENOENT, client_load_firmware(BUFFER, "absent.elf", 0));
	job = vendor_rig_submit(RIG);
	behind = vendor_rig_submit(RIG);
	EXPECT_EQ(CLIENT_ERROR, client_state(job).status);
	EXPECT_EQ(0, client_wait(behind, MOMENT_MS));
	close(job);
	close(behind);
}

TEST_F(node, hands_over_the_log)
{
	char text[256] = "";
	uint64_t words[2] = { (uintptr_t)text, 7 };

	EXPECT_EQ(7, ioctl(RIG->node, CLIENT_LOG_GET, words));
	EXPECT_STREQ("neutron", text);
	words[1] = sizeof(text) - 1;
	EXPECT_LT(0, ioctl(RIG->node, CLIENT_LOG_GET, words));
	EXPECT_TEXT(text, "booting");
	EXPECT_EQ(0, ioctl(RIG->node, CLIENT_LOG_GET, words));
}

TEST_F(node, leaves_files_usable_after_an_unplug)
{
	int job;

	firmware_hold(NPU->firmware, true);
	job = vendor_rig_submit(RIG);
	npu_unplug(NPU);
	EXPECT_EQ(POLLERR, client_wait(job, 0));
	EXPECT_EQ(-ENODEV, vendor_rig_submit(RIG));
	EXPECT_EQ(-ENODEV, client_sync(BUFFER, 0, 64, true));
	close(job);
}

TEST_HARNESS_MAIN
