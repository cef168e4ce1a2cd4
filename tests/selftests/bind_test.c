// SPDX-License-Identifier: MIT
/* A dma-buf at a tensor's place. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "support/guest/device_harness.h"

DEVICE_FIXTURE(bind);

union descriptor_message {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

/* Sends @fd, or receives one and returns it if @fd is negative. */
static int pass_descriptor(int socket, int fd)
{
	union descriptor_message control = { .header = { .cmsg_len = CMSG_LEN(sizeof(fd)),
							 .cmsg_level = SOL_SOCKET,
							 .cmsg_type = SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	if ((fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0)) != 1)
		return -EIO;
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

/* A udmabuf whose pages hold 10, 20 and 30, from a process that has since exited. */
static int frame_from_another_process(void)
{
	int sockets[2], frame;
	pid_t camera;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
		return -errno;

	camera = fork();
	if (!camera) {
		frame = udmabuf_create(3 * PAGE);
		for (int i = 0; i < 3; i++)
			dmabuf_fill(frame, i * PAGE, PAGE, 10 * (i + 1));
		_exit(frame < 0 || pass_descriptor(sockets[1], frame) < 0);
	}

	close(sockets[1]);
	frame = pass_descriptor(sockets[0], -1);
	close(sockets[0]);
	waitpid(camera, NULL, 0);
	return frame;
}

static int run(struct job *job)
{
	return job_collect(job, job_queue(job, 0), NULL);
}

static bool output_comes_from(const struct job *job, uint64_t offset, uint8_t input)
{
	return is_filled(job->bo.data + job->plan.output + offset, PAGE, input + job->addend);
}

TEST_F(bind, a_frame_from_another_process_is_read_in_place)
{
	struct job *job = &self->rig.job;
	const int frame = frame_from_another_process();

	ASSERT_EQ(0, bo_bind(&job->bo, job->plan.input, PAGE, frame, PAGE, 0));
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, run(job));
	EXPECT_TRUE(output_comes_from(job, 0, 20));

	/* No copy was made: the next frame needs no new binding, nor even the descriptor. */
	ASSERT_EQ(0, dmabuf_fill(frame, PAGE, PAGE, 50));
	close(frame);
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, run(job));
	EXPECT_TRUE(output_comes_from(job, 0, 50));

	ASSERT_EQ(0, bo_unbind(&job->bo, job->plan.input));
	EXPECT_EQ(MIB, npu_counters(&self->rig.npu).dma_bytes);
	EXPECT_EQ(0, job_run(job));
}

TEST_F(bind, one_range_spans_own_pages_and_the_same_dmabuf_bound_twice)
{
	const int frame = frame_from_another_process();
	struct job job;

	ASSERT_EQ(0, job_create(&job, self->rig.fd, 5 * PAGE));
	ASSERT_EQ(0, bo_bind(&job.bo, job.plan.input + 3 * PAGE, PAGE, frame, 0, 0));
	ASSERT_EQ(0, bo_bind(&job.bo, job.plan.input + PAGE, PAGE, frame, 2 * PAGE, 0));
	ASSERT_EQ(0, dmabuf_fill(frame, 0, PAGE, 60));
	ASSERT_EQ(0, dmabuf_fill(frame, 2 * PAGE, PAGE, 70));
	memset(job.bo.data + job.plan.input, 1, 5 * PAGE);

	ASSERT_EQ(0, job_sync_input(&job) ?: job_submit(&job) ?: job_wait(&job));
	ASSERT_EQ(0, job_sync_output(&job));
	EXPECT_TRUE(output_comes_from(&job, 0, 1));
	EXPECT_TRUE(output_comes_from(&job, PAGE, 70));
	EXPECT_TRUE(output_comes_from(&job, 2 * PAGE, 1));
	EXPECT_TRUE(output_comes_from(&job, 3 * PAGE, 60));
	EXPECT_TRUE(output_comes_from(&job, 4 * PAGE, 1));

	/* Closing the handle undoes the bindings. */
	ASSERT_EQ(0, job_destroy(&job));
	EXPECT_TRUE(eventually(npu_counters(&self->rig.npu).dma_bytes == MIB));
}

TEST_F(bind, an_output_is_written_in_place_only_if_the_binding_allows_it)
{
	struct job *job = &self->rig.job;
	const int result = udmabuf_create(PAGE);
	/* Not through DMA_BUF_IOCTL_SYNC, for which udmabuf would map the page a second time. */
	const uint8_t *data = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, result, 0);

	ASSERT_NE(MAP_FAILED, data);
	ASSERT_EQ(0, bo_bind(&job->bo, job->plan.output, PAGE, result, 0, 0));
	EXPECT_EQ(DRM_NEUTRON_STATUS_FAULT, run(job));
	EXPECT_TRUE(is_filled(data, PAGE, 0));

	ASSERT_EQ(0, bo_unbind(&job->bo, job->plan.output));
	ASSERT_EQ(0, bo_bind(&job->bo, job->plan.output, PAGE, result, 0, DRM_NEUTRON_BIND_WRITE));
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, run(job));
	EXPECT_TRUE(is_filled(job->bo.data + job->plan.output, PAGE, 0));
	memcpy(job->bo.data + job->plan.output, data, PAGE);
	EXPECT_TRUE(job_is_right(job));
}

TEST_F(bind, one_clients_output_is_anothers_input)
{
	struct job *first = &self->rig.job;
	const int tensor = bo_export_range(&first->bo, first->plan.output, PAGE, 0);
	struct job second;

	ASSERT_EQ(0, job_create(&second, npu_open(&self->rig.npu), PAGE));
	EXPECT_EQ(-EACCES,
		  bo_bind(&second.bo, second.plan.input, PAGE, tensor, 0, DRM_NEUTRON_BIND_WRITE));
	ASSERT_EQ(0, bo_bind(&second.bo, second.plan.input, PAGE, tensor, 0, 0));

	memset(first->bo.data + first->plan.input, 5, PAGE);
	ASSERT_EQ(0, job_sync_input(first) ?: job_submit(first) ?: job_wait(first));
	ASSERT_EQ(0, job_submit(&second) ?: job_wait(&second) ?: job_sync_output(&second));
	EXPECT_TRUE(output_comes_from(&second, 0, 5 + first->addend));
}

TEST_F(bind, belongs_to_one_file)
{
	struct job *job = &self->rig.job;
	struct job shared = *job;

	shared.bo.fd = npu_open(&self->rig.npu);
	ASSERT_EQ(0, prime_import(shared.bo.fd, bo_export_whole(&job->bo), &shared.bo.handle));
	ASSERT_EQ(0, syncobj_create(shared.bo.fd, &shared.syncobj));
	ASSERT_EQ(0, bo_bind(&job->bo, job->plan.input, PAGE, udmabuf_create(PAGE), 0, 0));

	EXPECT_EQ(0, job_run(&shared));
	EXPECT_EQ(-ENOENT, bo_unbind(&shared.bo, job->plan.input));
}

TEST_F(bind, changes_beside_a_running_job_but_not_under_it)
{
	struct job *job = &self->rig.job;
	const int frame = frame_from_another_process();
	int64_t id;

	ASSERT_EQ(0, bo_bind(&job->bo, job->plan.input, PAGE, frame, 0, 0));
	ASSERT_EQ(0, npu_behave(&self->rig.npu, .hold = true));
	id = job_queue(job, 0);
	ASSERT_TRUE(eventually(npu_counters(&self->rig.npu).jobs == 1));

	EXPECT_EQ(-EBUSY, bo_unbind(&job->bo, job->plan.input));
	EXPECT_EQ(-EBUSY, bo_bind(&job->bo, job->plan.output, PAGE, frame, 0, 0));
	EXPECT_EQ(0, bo_bind(&job->bo, MIB / 2, PAGE, frame, 0, 0));
	EXPECT_EQ(0, bo_unbind(&job->bo, MIB / 2));

	/* A job that lists no ranges may use any. */
	ASSERT_EQ(0, job_submit(job));
	EXPECT_EQ(-EBUSY, bo_bind(&job->bo, MIB / 2, PAGE, frame, 0, 0));

	ASSERT_EQ(0, device_fixture_release(&self->rig));
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(job, id, NULL));
	EXPECT_TRUE(output_comes_from(job, 0, 10));
	ASSERT_EQ(0, job_wait(job));
	EXPECT_EQ(0, bo_unbind(&job->bo, job->plan.input));
}

/* A call that another thread makes, while the exporter of a read-only binding is stalled. */
struct slow_call {
	struct device_fixture *rig;
	int (*make)(struct slow_call *call);
	int frame;
	pthread_t thread;
	atomic_bool returned;
	int result;
};

static int bind_input(struct slow_call *call)
{
	const struct job *job = &call->rig->job;

	return bo_bind(&job->bo, job->plan.input, PAGE, call->frame, 0, 0);
}

static int unbind_input(struct slow_call *call)
{
	return bo_unbind(&call->rig->job.bo, call->rig->job.plan.input);
}

static int close_handle(struct slow_call *call)
{
	return bo_destroy(&call->rig->job.bo);
}

static int be_another_client(struct slow_call *call)
{
	const int fd = npu_open(&call->rig->npu);
	struct job job;

	return job_create(&job, fd, 64) ?: job_run(&job) ?: job_destroy(&job) ?: close(fd);
}

static void *make_call(void *argument)
{
	struct slow_call *call = argument;

	call->result = call->make(call);
	call->returned = true;
	return NULL;
}

/* Returns once the exporter has changed the device's DMA mappings, and is stuck behind that. */
static bool start_stalled(struct slow_call *call)
{
	struct npu *npu = &call->rig->npu;
	const uint64_t mapped = npu_counters(npu).dma_bytes;

	return !npu_behave(npu, .hardware = NEUTRON_VIRT_STALL_IMPORTS) &&
	       !pthread_create(&call->thread, NULL, make_call, call) &&
	       eventually(npu_counters(npu).dma_bytes != mapped);
}

static int finish(struct slow_call *call)
{
	pthread_join(call->thread, NULL);
	return call->result;
}

TEST_F(bind, loses_to_a_job_that_is_submitted_during_the_import)
{
	struct slow_call bind = { .rig = &self->rig, .make = bind_input };
	struct job *job = &self->rig.job;
	int64_t id;

	bind.frame = frame_from_another_process();
	ASSERT_TRUE(start_stalled(&bind));
	ASSERT_EQ(0, firmware_hold(self->rig.npu.firmware, true));
	id = job_queue(job, 0);
	ASSERT_TRUE(eventually(npu_counters(&self->rig.npu).jobs == 1));

	ASSERT_EQ(0, npu_behave(&self->rig.npu, .hold = true));
	EXPECT_EQ(-EBUSY, finish(&bind));
	ASSERT_EQ(0, device_fixture_release(&self->rig));
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(job, id, NULL));
	EXPECT_TRUE(job_is_right(job));
}

static void expect_others_to_go_on(struct __test_metadata *_metadata, struct device_fixture *rig,
				   int (*let_go)(struct slow_call *call))
{
	struct slow_call slow = { .rig = rig, .make = let_go, .frame = udmabuf_create(PAGE) };
	struct slow_call other = { .rig = rig, .make = be_another_client };

	ASSERT_EQ(0, bind_input(&slow));
	ASSERT_TRUE(start_stalled(&slow));
	ASSERT_EQ(0, pthread_create(&other.thread, NULL, make_call, &other));
	EXPECT_TRUE(eventually(other.returned));
	EXPECT_FALSE(atomic_load(&slow.returned));

	ASSERT_EQ(0, npu_behave(&rig->npu));
	EXPECT_EQ(0, finish(&slow));
	EXPECT_EQ(0, finish(&other));
}

TEST_F(bind, a_slow_exporter_delays_no_other_client_on_unbind)
{
	expect_others_to_go_on(_metadata, &self->rig, unbind_input);
}

TEST_F(bind, a_slow_exporter_delays_no_other_client_on_close)
{
	expect_others_to_go_on(_metadata, &self->rig, close_handle);
}

/* The dma-buf then shares the reservation that BIND and UNBIND hold. */
TEST_F(bind, takes_an_export_of_the_same_buffer)
{
	struct job *job = &self->rig.job;
	const int spare = bo_export_range(&job->bo, MIB / 2, PAGE, 0);

	memset(job->bo.data + MIB / 2, 9, PAGE);
	ASSERT_EQ(0, bo_bind(&job->bo, job->plan.input, PAGE, spare, 0, 0));
	EXPECT_EQ(-EEXIST, bo_bind(&job->bo, job->plan.input, PAGE, spare, 0, 0));
	ASSERT_EQ(DRM_NEUTRON_STATUS_OK, run(job));
	EXPECT_TRUE(output_comes_from(job, 0, 9));
	EXPECT_EQ(0, bo_unbind(&job->bo, job->plan.input));
	close(spare);
}

/* The range covers a whole page table, which one unmap of it all would free. */
TEST_F(bind, and_unbind_need_no_new_page_table)
{
	const int frame = udmabuf_create(4 * MIB);
	struct job job;

	ASSERT_EQ(0, job_create(&job, self->rig.fd, PAGE));
	ASSERT_EQ(0, bo_destroy(&job.bo) ?: bo_create(&job.bo, self->rig.fd, 6 * MIB));
	job.plan.input = 3 * MIB;
	ASSERT_EQ(0, job_program(&job));
	ASSERT_EQ(0, dmabuf_fill(frame, 2 * MIB, PAGE, 40));

	ASSERT_EQ(0, npu_behave(&self->rig.npu, .hardware = NEUTRON_VIRT_LOW_MEMORY));
	EXPECT_EQ(0, bo_bind(&job.bo, MIB, 4 * MIB, frame, 0, 0));
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, run(&job));
	EXPECT_TRUE(output_comes_from(&job, 0, 40));
	EXPECT_EQ(0, bo_unbind(&job.bo, MIB));
	EXPECT_EQ(0, job_run(&job));
}

TEST_F(bind, is_bounded_and_ends_with_the_device)
{
	const uint32_t limit = device_info(self->rig.fd).max_bindings;
	const int frame = udmabuf_create(PAGE);
	struct bo bo;

	ASSERT_EQ(0, bo_create(&bo, self->rig.fd, (limit + 1) * PAGE));
	for (uint32_t i = 0; i < limit; i++)
		ASSERT_EQ(0, bo_bind(&bo, i * PAGE, PAGE, frame, 0, 0));
	EXPECT_EQ(-ENOSPC, bo_bind(&bo, limit * PAGE, PAGE, frame, 0, 0));

	npu_unplug(&self->rig.npu);
	EXPECT_EQ(0, npu_counters(&self->rig.npu).dma_bytes);
	EXPECT_EQ(-ENODEV, bo_unbind(&bo, 0));
}

TEST_HARNESS_MAIN
