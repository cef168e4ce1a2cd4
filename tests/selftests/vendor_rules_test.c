// SPDX-License-Identifier: MIT
/* Each rule of the stand-in for /dev/neutron0 fires where NXP's kernel would corrupt memory. */
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>

#include "firmware/image.h"
#include "support/guest/fixture.h"
#include "support/guest/vendor_fixture.h"

#define RIG (&self->rig)
#define NPU (&self->rig.npu)
#define BUFFER (&self->rig.buffer)

/* clang-format off */
FIXTURE(rule) { struct vendor_rig rig; };
FIXTURE_SETUP(rule) { self->rig = (struct vendor_rig){ 0 }; }
FIXTURE_TEARDOWN(rule) { vendor_rig_destroy(RIG); }
/* clang-format on */

#define BEGIN_WITH(generation, careful, flags, ...)                                               \
	do {                                                                                      \
		const struct firmware_behaviour behaviour = {                                     \
			.hardware = NEUTRON_VIRT_QUIET | (flags), __VA_ARGS__                     \
		};                                                                                \
		vendor_rig_destroy(RIG);                                                          \
		ASSERT_EQ(0, vendor_rig_open(RIG, NEUTRON_VIRT_VENDOR_##generation, &behaviour)); \
		ASSERT_EQ(0, vendor_rig_prepare(RIG, careful));                                   \
		ASSERT_EQ(0, npu_counters(NPU).violations);                                       \
	} while (0)
#define BEGIN(...) BEGIN_WITH(D, true, 0, __VA_ARGS__)

#define EXPECT_VIOLATION(part)                                                  \
	do {                                                                    \
		struct neutron_virt_counters seen;                              \
                                                                                \
		EXPECT_TRUE(eventually((seen = npu_counters(NPU)).violations)); \
		EXPECT_TEXT(seen.violation, part);                              \
	} while (0)

#define EXPECT_JOB_REFUSED(member, value, part)             \
	do {                                                \
		BEGIN();                                    \
		RIG->job.member = (value);                  \
		EXPECT_EQ(-EINVAL, vendor_rig_submit(RIG)); \
		EXPECT_VIOLATION(part);                     \
	} while (0)

TEST_F(rule, a_job_names_a_buffer)
{
	EXPECT_JOB_REFUSED(buffer_fd, 999, "descriptor 999, which is no buffer");
	EXPECT_JOB_REFUSED(buffer_fd, RIG->node, "which is no buffer");
}

TEST_F(rule, a_job_has_its_buffer_as_its_base)
{
	EXPECT_JOB_REFUSED(base, BUFFER->address + 64, "base");
	EXPECT_JOB_REFUSED(base, (uint32_t)BUFFER->address, "base");

	BEGIN();
	client_buffer_destroy(BUFFER);
	ASSERT_EQ(0, client_buffer_create(BUFFER, RIG->node, 1 << 16));
	RIG->job.base = BUFFER->address;
	EXPECT_EQ(-EINVAL, vendor_rig_submit(RIG));
	EXPECT_VIOLATION("multiple of 1 MiB");

	BEGIN_WITH(A, true, 0);
	RIG->job.base -= 8 << 20;
	EXPECT_EQ(-EINVAL, vendor_rig_submit(RIG));
	EXPECT_VIOLATION("base");
}

TEST_F(rule, a_job_stays_in_its_buffer)
{
	int job;

	EXPECT_JOB_REFUSED(input_size, -RIG->job.input, "input range");
	EXPECT_JOB_REFUSED(output, VENDOR_RIG_BYTES - 1, "output range");
	EXPECT_JOB_REFUSED(microcode, VENDOR_RIG_BYTES, "microcode");
	EXPECT_JOB_REFUSED(tensor_count, 1 << 30, "tensor array");

	BEGIN();
	RIG->plan.scratch = VENDOR_RIG_BYTES;
	tiny_job_write(&RIG->plan, BUFFER->data, 0);
	client_sync(BUFFER, 0, VENDOR_RIG_BYTES, false);
	job = vendor_rig_submit(RIG);
	EXPECT_VIOLATION("reached for memory outside");
	close(job);
}

TEST_F(rule, a_sync_stays_in_a_buffer)
{
	BEGIN();
	EXPECT_EQ(-EINVAL, client_sync(BUFFER, 64, -64, false));
	EXPECT_VIOLATION("outside the buffer");

	BEGIN();
	EXPECT_EQ(-EINVAL, client_sync(&(struct client_buffer){ .node = RIG->node, .fd = -1 }, 0,
				       64, false));
	EXPECT_VIOLATION("CACHE_SYNC names descriptor -1");
}

TEST_F(rule, the_data_of_a_firmware_stays_in_the_buffer)
{
	static const char search_path[] = "/sys/module/firmware_class/parameters/path";
	struct firmware_image image = firmware_image;
	FILE *file = fopen("/dev/shm/with-data.elf", "we");

	ASSERT_NE(NULL, file);
	image.segments[IMAGE_DATA].p_paddr = 0x50000;
	fwrite(&image, sizeof(image), 1, file);
	fclose(file);
	BEGIN_WITH(D, false, 0);
	ASSERT_EQ(0, write_text(search_path, "/dev/shm"));
	EXPECT_EQ(-EINVAL, client_load_firmware(BUFFER, "with-data.elf", VENDOR_RIG_BYTES - 1));
	EXPECT_VIOLATION("FIRMWARE_LOAD puts its data outside");
	EXPECT_EQ(0, client_load_firmware(BUFFER, "with-data.elf", 0x8000));
	EXPECT_TEXT((char *)BUFFER->data + 0x8000, "firmware image");
	write_text(search_path, "\n");
	unlink("/dev/shm/with-data.elf");
}

TEST_F(rule, a_running_job_is_not_closed)
{
	BEGIN(.hold = true);
	close(vendor_rig_submit(RIG));
	EXPECT_EQ(0, npu_counters(NPU).violations);
	firmware_hold(NPU->firmware, false);
	EXPECT_VIOLATION("a running job was closed");
}

TEST_F(rule, a_buffer_outlives_its_jobs)
{
	int job;

	BEGIN(.hold = true);
	job = vendor_rig_submit(RIG);
	client_buffer_destroy(BUFFER);
	EXPECT_VIOLATION("released under a job");
	firmware_hold(NPU->firmware, false);
	EXPECT_EQ(POLLIN, client_wait(job, PATIENCE_MS));
	EXPECT_EQ(2, npu_counters(NPU).violations);
	close(job);

	BEGIN(.fault = FAULT_HANG);
	close(vendor_rig_submit(RIG));
	client_buffer_destroy(BUFFER);
	EXPECT_VIOLATION("released under a job");
}

TEST_F(rule, a_process_may_end_only_under_a_job_that_hangs)
{
	for (int hangs = 0; hangs <= 1; hangs++) {
		pid_t child;

		BEGIN(.hold = true, .fault = hangs ? FAULT_HANG : FAULT_NONE);
		child = fork();
		if (!child)
			_exit(vendor_rig_prepare(RIG, true) || vendor_rig_submit(RIG) < 0);
		waitpid(child, NULL, 0);
		firmware_hold(NPU->firmware, false);
		EXPECT_EQ(1, npu_counters(NPU).jobs);
		if (hangs) {
			EXPECT_EQ(0, vendor_rig_destroy(RIG));
		} else {
			EXPECT_VIOLATION("a running job was closed");
		}
	}
}

TEST_F(rule, nothing_syncs_or_maps_beside_a_job)
{
	static const char *const calls[] = { "CACHE_SYNC", "FIRMWARE_LOAD", "BUFFER_CREATE",
					     "mmap()" };

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		struct client_buffer other = { 0 };
		int job;

		BEGIN(.hold = true);
		job = vendor_rig_submit(RIG);
		if (i == 0)
			client_sync(BUFFER, 0, 64, false);
		else if (i == 1)
			client_load_firmware(BUFFER, "", 0);
		else if (i == 2)
			client_buffer_create(&other, RIG->node, 1);
		else
			munmap(mmap(NULL, 1, PROT_READ, MAP_SHARED, BUFFER->fd, 0), 1);
		EXPECT_VIOLATION(calls[i]);
		EXPECT_VIOLATION("overlaps the syncs of a job in flight");
		client_buffer_destroy(&other);
		firmware_hold(NPU->firmware, false);
		client_wait(job, PATIENCE_MS);
		close(job);
	}
}

static void *sync_until_caught(void *argument)
{
	struct vendor_rig *rig = argument;

	for (int i = 0; i < 10000 && !npu_counters(&rig->npu).violations; i++)
		client_sync(&rig->buffer, 0, 64, false);
	return NULL;
}

TEST_F(rule, syncs_do_not_overlap)
{
	pthread_t thread;

	BEGIN_WITH(D, true, NEUTRON_VIRT_SLOW_SYNC);
	ASSERT_EQ(0, pthread_create(&thread, NULL, sync_until_caught, RIG));
	sync_until_caught(RIG);
	pthread_join(thread, NULL);
	EXPECT_VIOLATION("CACHE_SYNC overlaps another call");
}

/* Whichever comes second is caught. */
TEST_F(rule, a_job_does_not_start_during_a_sync)
{
	bool job_came_second = false;

	for (int i = 0; i < 100 && !job_came_second; i++) {
		pthread_t thread;
		int job;

		BEGIN_WITH(D, true, NEUTRON_VIRT_SLOW_SYNC, .fault = FAULT_HANG);
		ASSERT_EQ(0, pthread_create(&thread, NULL, sync_until_caught, RIG));
		sleep_ms(2);
		job = vendor_rig_submit(RIG);
		pthread_join(thread, NULL);
		job_came_second = strstr(npu_counters(NPU).violation, "the syncs of a job overlap");
		close(job);
	}
	EXPECT_TRUE(job_came_second);
}

TEST_F(rule, no_dirty_line_lies_over_what_the_npu_writes)
{
	BEGIN();
	BUFFER->data[RIG->plan.output + 100] = 1;
	vendor_rig_run(RIG);
	EXPECT_VIOLATION("outputs of a job are dirty");

	BEGIN_WITH(D, false, 0);
	client_sync(BUFFER, 0, RIG->plan.scratch, false);
	vendor_rig_run(RIG);
	EXPECT_VIOLATION("at 0x3000, where the cache still holds zeros");
}

TEST_F(rule, a_job_runs_on_its_own_firmware)
{
	BEGIN_WITH(C, false, NEUTRON_VIRT_FOREIGN_FIRMWARE);
	client_sync(BUFFER, 0, VENDOR_RIG_BYTES, false);
	vendor_rig_run(RIG);
	EXPECT_VIOLATION("the firmware of another process");
}

TEST_HARNESS_MAIN
