// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "board.h"

#define PAGE 4096L
#define TENSOR_PAGES (2 * PAGE)
#define SHAREABLE SESSION(.job_count = 2, .flags = NEUTRON_SESSION_SHAREABLE)

static struct neutron_error error;

static int foreign_buffer(off_t size)
{
	int memory = memfd_create("frames", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	int device = open("/dev/udmabuf", O_RDWR | O_CLOEXEC), dmabuf;
	struct udmabuf_create request = { .memfd = memory, .size = size };

	assert_int_equal(ftruncate(memory, size), 0);
	assert_int_equal(fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK), 0);
	dmabuf = ioctl(device, UDMABUF_CREATE, &request);
	assert_true(dmabuf >= 0);
	close(device);
	close(memory);
	return dmabuf;
}

static uint8_t *map(int dmabuf, size_t size, int protection)
{
	void *data = mmap(NULL, size, protection, MAP_SHARED, dmabuf, 0);

	assert_ptr_not_equal(data, MAP_FAILED);
	return data;
}

static void cpu_access(int dmabuf, uint64_t flags)
{
	assert_int_equal(ioctl(dmabuf, DMA_BUF_IOCTL_SYNC, &flags), 0);
}

static void an_export_reaches_its_tensor_and_nothing_else(void **state)
{
	struct sim_fixture rig = sim_fixture_create(npu.paths.node, USUAL_ADDER, SHAREABLE);
	uint8_t *input, *output;
	struct neutron_job *second;
	int input_fd, output_fd;

	assert_ok(neutron_job_create(rig.session, &second, &error), &error);
	assert_ok(neutron_job_export(second, NEUTRON_INPUT, 0, &input_fd, &error), &error);
	assert_ok(neutron_job_export(second, NEUTRON_OUTPUT, 0, &output_fd, &error), &error);
	assert_int_equal(lseek(input_fd, 0, SEEK_END), TENSOR_PAGES);
	input = map(input_fd, TENSOR_PAGES, PROT_READ | PROT_WRITE);
	output = map(output_fd, TENSOR_PAGES, PROT_READ);
	assert_ptr_equal(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, output_fd, 0), MAP_FAILED);

	for (int run = 0; run < 3; run++) {
		/* The producer need not wait for a job that works on other tensors. */
		npu_behave(&npu, .hold = true);
		assert_ok(adder_start(rig.job, 100 + run, &error), &error);
		cpu_access(input_fd, DMA_BUF_SYNC_START | DMA_BUF_SYNC_WRITE);
		memset(input, 0xee, TENSOR_PAGES);
		adder_fill(input, run);
		cpu_access(input_fd, DMA_BUF_SYNC_END | DMA_BUF_SYNC_WRITE);
		npu_behave(&npu);

		assert_ok(neutron_job_run(second, &error), &error);
		assert_true(adder_is_right(output, run));
		assert_ok(adder_finish(rig.job, 100 + run, &error), &error);
	}

	neutron_job_free(second);
	sim_fixture_destroy(&rig);
	assert_true(adder_is_right(output, 2));
	munmap(input, TENSOR_PAGES);
	munmap(output, TENSOR_PAGES);
	close(input_fd);
	close(output_fd);
}

static void foreign_buffers_stand_in_for_tensors(void **state)
{
	struct sim_fixture rig = sim_fixture_create(npu.paths.node, USUAL_ADDER, SHAREABLE);
	int frames_fd = foreign_buffer(3 * TENSOR_PAGES), result_fd = foreign_buffer(TENSOR_PAGES);
	uint8_t *frames = map(frames_fd, 3 * TENSOR_PAGES, PROT_READ | PROT_WRITE);
	uint8_t *result = map(result_fd, TENSOR_PAGES, PROT_READ);

	assert_ok(neutron_job_bind(rig.job, NEUTRON_OUTPUT, 0, result_fd, 0, &error), &error);
	close(result_fd);
	for (int run = 0; run < 6; run++) {
		long offset = run / 2 * TENSOR_PAGES;

		if (run % 2 == 0)
			assert_ok(neutron_job_bind(rig.job, NEUTRON_INPUT, 0, frames_fd, offset,
						   &error),
				  &error);
		adder_fill(frames + offset, run);
		assert_ok(neutron_job_run(rig.job, &error), &error);
		assert_true(adder_is_right(result, run));
	}
	assert_refused(adder_start(rig.job, 9, &error), -EINVAL, &error, "bound to a dma-buf");

	assert_ok(neutron_job_bind(rig.job, NEUTRON_OUTPUT, 0, -1, 0, &error), &error);
	assert_int_equal(neutron_job_get_output(rig.job, 0, frames, ADDER_ELEMENTS, NULL, &error),
			 -ENODATA);

	/* The next job in this tensor set must not inherit the input's binding. */
	neutron_job_free(rig.job);
	assert_ok(neutron_job_create(rig.session, &rig.job, &error), &error);
	assert_ok(adder_run(rig.job, 9, &error), &error);
	assert_true(adder_is_right(result, 5));

	sim_fixture_destroy(&rig);
	munmap(frames, 3 * TENSOR_PAGES);
	munmap(result, TENSOR_PAGES);
	close(frames_fd);
}

static void one_graphs_output_is_anothers_input(void **state)
{
	struct sim_fixture first =
		sim_fixture_create(npu.paths.node, ADDER(.elements = ADDER_ELEMENTS), SHAREABLE);
	struct sim_fixture second = sim_fixture_create(npu.paths.node, USUAL_ADDER, SHAREABLE);
	int between;

	assert_ok(neutron_job_export(first.job, NEUTRON_OUTPUT, 0, &between, &error), &error);
	assert_ok(neutron_job_bind(second.job, NEUTRON_INPUT, 0, between, 0, &error), &error);
	close(between);
	for (int run = 0; run < 2; run++) {
		assert_ok(adder_start(first.job, run, &error), &error);
		assert_ok(neutron_job_wait(first.job, NEUTRON_WAIT_FOREVER, &error), &error);
		assert_ok(neutron_job_submit(second.job, &error), &error);
		assert_ok(adder_finish(second.job, run, &error), &error);
	}
	sim_fixture_destroy(&first);
	sim_fixture_destroy(&second);
}

static void what_cannot_be_shared_is_named(void **state)
{
	struct sim_fixture plain = sim_fixture_create(npu.paths.node, USUAL_ADDER, SESSION());
	struct sim_fixture rig = sim_fixture_create(npu.paths.node, USUAL_ADDER, SHAREABLE);
	int dmabuf = foreign_buffer(TENSOR_PAGES), fd;

	assert_refused(neutron_job_export(plain.job, NEUTRON_INPUT, 0, &fd, &error), -EINVAL,
		       &error, "NEUTRON_SESSION_SHAREABLE");
	assert_refused(neutron_job_export(rig.job, NEUTRON_INPUT, 1, &fd, &error), -EINVAL, &error,
		       "no input 1");
	assert_ok(adder_start(rig.job, 1, &error), &error);
	assert_refused(neutron_job_bind(rig.job, NEUTRON_INPUT, 0, dmabuf, 0, &error), -EBUSY,
		       &error, "in flight");
	assert_ok(adder_finish(rig.job, 1, &error), &error);
	assert_refused(neutron_job_bind(rig.job, NEUTRON_INPUT, 0, dmabuf, PAGE, &error), -EINVAL,
		       &error, "with 8192 bytes");
	assert_refused(neutron_job_bind(rig.job, NEUTRON_INPUT, 0, dmabuf, 1, &error), -EINVAL,
		       &error, "page-aligned");
	assert_refused(neutron_job_bind(rig.job, NEUTRON_INPUT, 0, STDOUT_FILENO, 0, &error),
		       -EINVAL, &error, "not a dma-buf");
	assert_refused(neutron_job_submit(rig.job, &error), -ENODATA, &error, "input 0");
	sim_fixture_destroy(&plain);
	sim_fixture_destroy(&rig);

	board_replace((struct firmware_board){ .flags = NEUTRON_VIRT_PLUG_NO_IOMMU });
	rig = sim_fixture_create(npu.paths.node, USUAL_ADDER, SHAREABLE);
	assert_refused(neutron_job_bind(rig.job, NEUTRON_INPUT, 0, dmabuf, 0, &error), -ENOTSUP,
		       &error, "no IOMMU");
	assert_ok(adder_run(rig.job, 1, &error), &error);
	sim_fixture_destroy(&rig);
	close(dmabuf);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BOARD_TEST(an_export_reaches_its_tensor_and_nothing_else),
		BOARD_TEST(foreign_buffers_stand_in_for_tensors),
		BOARD_TEST(one_graphs_output_is_anothers_input),
		BOARD_TEST(what_cannot_be_shared_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
