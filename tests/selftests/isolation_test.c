// SPDX-License-Identifier: MIT
/* Behind an IOMMU, a job reaches its own client's memory only. */
#include "support/guest/device_harness.h"

#define SECRET 0x21
#define VICTIM_BUFFERS 3

DEVICE_FIXTURE(isolation);

/* Runs @job with its input or its output at @offset from its buffer. Returns its error. */
static int reach(const struct job *job, uint32_t offset, bool write)
{
	struct job moved = *job;

	if (write)
		moved.plan.output = offset;
	else
		moved.plan.input = offset;

	return job_program(&moved) ?: job_submit(&moved) ?: job_wait(&moved);
}

static int create_secret(struct bo *bo, int fd)
{
	const int ret = bo_create(bo, fd, MIB);

	if (ret)
		return ret;
	memset(bo->data, SECRET, MIB);
	return bo_sync(bo, DRM_NEUTRON_SYNC_TO_DEVICE, 0, MIB);
}

/*
 * The control for the next test: where a client's other buffer lies, a job does reach it. Addresses
 * are given out from the top, and a job's offsets lead upwards, so it reaches the older ones.
 */
TEST_F(isolation, a_job_reaches_another_buffer_of_its_own_client)
{
	struct job newer, *job = &newer;
	struct bo second;

	ASSERT_EQ(0, create_secret(&second, self->rig.fd));
	ASSERT_EQ(0, job_create(job, self->rig.fd, PAGE));
	ASSERT_EQ(0, reach(job, 2 * MIB, false));
	ASSERT_EQ(0, job_sync_output(job));
	EXPECT_TRUE(is_filled(job->bo.data + job->plan.output, PAGE, SECRET + job->addend));

	EXPECT_EQ(-EFAULT, reach(job, MIB, false)) TH_LOG("the guard between them");

	ASSERT_EQ(0, bo_destroy(&second));
	EXPECT_EQ(-EFAULT, reach(job, 2 * MIB, false));
}

TEST_F(isolation, a_job_cannot_read_or_write_another_client)
{
	const int victim = npu_open(&self->rig.npu);
	struct bo secrets[VICTIM_BUFFERS];
	const int attacker = npu_open(&self->rig.npu);
	struct job innocent, lowest, *job = &lowest;
	struct bo spacer;

	for (int i = 0; i < VICTIM_BUFFERS; i++)
		ASSERT_EQ(0, create_secret(&secrets[i], victim));
	ASSERT_EQ(0, job_create(&innocent, victim, PAGE));

	/* This leaves the job below the addresses that the secrets have in the victim's space. */
	ASSERT_EQ(0, bo_create(&spacer, attacker, 2 * VICTIM_BUFFERS * MIB));
	ASSERT_EQ(0, job_create(job, attacker, PAGE));
	ASSERT_EQ(0, bo_destroy(&spacer));

	for (uint32_t offset = MIB; offset <= MIB * 2 * (VICTIM_BUFFERS + 1); offset += MIB) {
		/* Each attempt follows the victim on the device. */
		ASSERT_EQ(0, job_run(&innocent));
		EXPECT_EQ(-EFAULT, reach(job, offset, false));
		ASSERT_EQ(0, job_run(&innocent));
		EXPECT_EQ(-EFAULT, reach(job, offset, true));
	}

	ASSERT_EQ(0, bo_sync(&job->bo, DRM_NEUTRON_SYNC_FROM_DEVICE, 0, MIB));
	EXPECT_EQ(NULL, memchr(job->bo.data + PAGE, SECRET, MIB - PAGE));
	for (int i = 0; i < VICTIM_BUFFERS; i++) {
		ASSERT_EQ(0, bo_sync(&secrets[i], DRM_NEUTRON_SYNC_FROM_DEVICE, 0, MIB));
		EXPECT_TRUE(is_filled(secrets[i].data, MIB, SECRET));
	}
}

TEST_F(isolation, switching_the_domain_leaves_the_memory_reserves_alone)
{
	struct job other;

	ASSERT_EQ(0, job_create(&other, npu_open(&self->rig.npu), PAGE));
	ASSERT_EQ(0, npu_behave(&self->rig.npu, .hardware = NEUTRON_VIRT_LOW_MEMORY));
	EXPECT_EQ(0, job_run(&self->rig.job) ?: job_run(&other));
	EXPECT_EQ(0, npu_counters(&self->rig.npu).violations);
}

TEST_F(isolation, handles_and_results_belong_to_their_file)
{
	struct job stolen = self->rig.job;
	const int64_t id = job_queue(&self->rig.job, 0);

	stolen.bo.fd = npu_open(&self->rig.npu);
	EXPECT_EQ(-ENOENT, job_sync_output(&stolen));
	EXPECT_EQ(-ENOENT, submit(stolen.bo.fd, submit_arguments(&stolen)));
	EXPECT_EQ(-ENOENT, bo_export_range(&stolen.bo, 0, PAGE, 0));
	EXPECT_EQ(-ENOENT, job_collect(&stolen, id, NULL));
	EXPECT_EQ(DRM_NEUTRON_STATUS_OK, job_collect(&self->rig.job, id, NULL));
}

TEST_F(isolation, the_domain_is_switched_only_when_the_client_changes)
{
	struct job other;

	ASSERT_EQ(0, job_create(&other, npu_open(&self->rig.npu), PAGE));
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, job_run(&self->rig.job));
	EXPECT_EQ(1, npu_counters(&self->rig.npu).domain_switches);

	ASSERT_EQ(0, job_run(&other));
	ASSERT_EQ(0, job_run(&self->rig.job));
	EXPECT_EQ(3, npu_counters(&self->rig.npu).domain_switches);
}

static int run_many(const struct npu *npu, int8_t addend)
{
	struct job job;
	int ret = job_create(&job, npu_open(npu), PAGE);

	job.addend = addend;
	job.seed += addend;
	ret = ret ?: job_program(&job);
	for (int i = 0; !ret && i < 20; i++)
		ret = job_run(&job);
	return ret;
}

TEST_F(isolation, four_processes_keep_their_own_data)
{
	int status;

	for (int8_t i = 1; i <= 4; i++) {
		const pid_t child = fork();

		ASSERT_LE(0, child);
		if (!child)
			_exit(-run_many(&self->rig.npu, i));
	}
	while (wait(&status) > 0)
		EXPECT_EQ(0, status);

	EXPECT_EQ(80, driver_counters(self->rig.fd).jobs_completed);
}

TEST_HARNESS_MAIN
