// SPDX-License-Identifier: MIT
/* A short storm on raw ioctls, after which nothing may be left behind. */
#include <fcntl.h>

#include "support/guest/campaign.h"
#include "support/guest/fixture.h"
#include "support/guest/storm.h"
#include "support/random.h"

#define IN_FLIGHT 2

static struct campaign campaign = { .length = 300, .seed = 1 };

static void judge(struct storm *storm, const struct job *job, int64_t id, int fence)
{
	const int status = job_collect(job, id, NULL);
	int error = error_of_status(status);

	/* After an unbind only the fence can tell how the job ended. */
	if (status == -ENODEV)
		error = fence < 0 ? fence : sync_file_result(fence);
	storm_count_ending(storm, error, job_is_right(job));
	if (fence >= 0)
		close(fence);
}

static int run_batch(struct storm *storm, struct job *jobs)
{
	int fences[IN_FLIGHT], count = 0, ret = 0;
	int64_t ids[IN_FLIGHT];

	for (; count < IN_FLIGHT; count++) {
		ids[count] = job_queue(&jobs[count], storm->timeout_ms);
		if (ids[count] < 0) {
			ret = (int)ids[count];
			break;
		}
		storm_count_submission(storm);
		fences[count] = syncobj_export(jobs[count].bo.fd, jobs[count].syncobj);
	}
	for (int i = 0; i < count; i++)
		judge(storm, &jobs[i], ids[i], fences[i]);
	return ret;
}

static int run_session(struct storm *storm, const char *node)
{
	const int fd = open(node, O_RDWR | O_CLOEXEC);
	struct job jobs[IN_FLIGHT];
	int made = 0, ret = 0;

	/* The node is missing, or half there, while the driver is being unbound and bound. */
	if (fd < 0)
		return errno == ENOENT || errno == ENXIO ? -ENODEV : -errno;

	while (made < IN_FLIGHT &&
	       !(ret = job_create(&jobs[made], fd, random_between(&storm->seed, 1, 6000))))
		jobs[made++].seed = random_next(&storm->seed);
	for (int left = random_between(&storm->seed, 1, 60); !ret && left && storm_admit(storm);
	     left--)
		ret = run_batch(storm, jobs);
	while (made--)
		job_destroy(&jobs[made]);
	close(fd);
	return ret;
}

FIXTURE(stress)
{
	struct npu npu;
};

FIXTURE_SETUP(stress)
{
	ASSERT_EQ(0, npu_create(&self->npu, NULL, NULL));
}

FIXTURE_TEARDOWN(stress)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

TEST_F_TIMEOUT(stress, every_job_ends_well_or_by_name, CAMPAIGN_TIMEOUT_S)
{
	struct storm storm = {
		.npu = &self->npu,
		.jobs = campaign.length,
		.seed = campaign.seed,
		.in_flight = IN_FLIGHT,
		.calm_jobs = 20,
		.timeout_ms = 1500,
		.session = run_session,
	};

	ASSERT_TRUE(storm_run(&storm));
	EXPECT_LT(campaign.length / 4, atomic_load(&storm.tally->ended[DRM_NEUTRON_STATUS_OK]));
	EXPECT_LT(0, atomic_load(&storm.tally->ended[DRM_NEUTRON_STATUS_FAULT]));
	EXPECT_LT(0, atomic_load(&storm.tally->signals));
	EXPECT_TRUE(eventually(npu_holds_nothing(&self->npu)));
}

int main(int argc, char **argv)
{
	return campaign_parse(&campaign, "JOBS", argc, argv) ? test_harness_run(1, argv) : 2;
}
