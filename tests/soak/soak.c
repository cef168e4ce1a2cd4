// SPDX-License-Identifier: MIT
/* A long storm on clients of libneutron, which also fork. The kernel must keep no memory from it. */
#include <glob.h>

#include <neutron/job.h>

#include "support/guest/campaign.h"
#include "support/guest/fixture.h"
#include "support/guest/storm.h"
#include "support/random.h"
#include "support/sample_graphs.h"

#define IN_FLIGHT 16
#define ELEMENTS 32
#define LEAST_JOBS 10000
#define BATCHES_PER_FORK 64
/* Half a byte for each of a million jobs. Partly used slabs and cached stacks account for it. */
#define SLACK_KIB 512

static struct campaign campaign = { .length = LEAST_JOBS, .seed = 1 };

struct client {
	int8_t addend;
	void *payload;
	struct neutron_model *model;
	struct neutron_device *device;
	struct neutron_session *session, *spare;
	struct neutron_job *jobs[IN_FLIGHT];
	int8_t inputs[IN_FLIGHT][ELEMENTS];
};

static void free_client(struct client *client)
{
	for (int i = 0; i < IN_FLIGHT; i++)
		neutron_job_free(client->jobs[i]);
	neutron_session_free(client->session);
	neutron_session_free(client->spare);
	neutron_device_close(client->device);
	neutron_model_free(client->model);
	free(client->payload);
}

static int create_session(const struct storm *storm, const struct client *client,
			  struct neutron_session **session)
{
	const struct neutron_session_options options = {
		.size = sizeof(options),
		.job_count = IN_FLIGHT,
		.timeout_ms = storm->timeout_ms,
	};

	return neutron_session_create(client->device,
				      neutron_model_get_info(client->model)->graphs[0], &options,
				      session, NULL);
}

/* Each client adds a number of its own, so that another's output cannot pass. */
static int create_client(struct storm *storm, struct client *client, const char *node)
{
	struct sample sample;
	int ret;

	*client = (struct client){ .addend = (int8_t)random_between(&storm->seed, 1, 100) };
	/* The node is missing, or half there, while the driver is being unbound and bound. */
	if (neutron_device_open(node, NULL, &client->device, NULL))
		return -ENODEV;

	sample = sample_adder((struct adder){ .elements = ELEMENTS, .addend = client->addend });
	client->payload = sample.data;
	ret = neutron_model_from_memory(sample.data, sample.size, NULL, &client->model, NULL);
	ret = ret ?: create_session(storm, client, &client->session);
	for (int i = 0; !ret && i < IN_FLIGHT; i++)
		ret = neutron_job_create(client->session, &client->jobs[i], NULL);
	return ret;
}

/*
 * The child frees all that it inherited, with the jobs in flight. Had that closed the parent's
 * handles, the next session would be given their numbers.
 */
static int fork_and_reuse_handles(struct storm *storm, struct client *client)
{
	const pid_t child = fork();
	int status;

	if (child < 0)
		return -errno;
	if (!child) {
		free_client(client);
		_exit(0);
	}
	while (waitpid(child, &status, 0) < 0) {
		if (errno != EINTR)
			return -errno;
	}
	storm->tally->forks++;

	neutron_session_free(client->spare);
	client->spare = NULL;
	return status ? -ECHILD : create_session(storm, client, &client->spare);
}

static bool output_is_right(const struct client *client, int index)
{
	int8_t output[ELEMENTS];

	if (neutron_job_get_output(client->jobs[index], 0, output, sizeof(output), NULL, NULL))
		return false;
	for (int i = 0; i < ELEMENTS; i++) {
		if (output[i] != add_saturating(client->inputs[index][i], client->addend))
			return false;
	}
	return true;
}

static int run_batch(struct storm *storm, struct client *client)
{
	int count = 0, ret = 0;

	for (; count < IN_FLIGHT; count++) {
		struct neutron_job *job = client->jobs[count];

		random_fill(&storm->seed, client->inputs[count], ELEMENTS);
		ret = neutron_job_set_input(job, 0, client->inputs[count], ELEMENTS, NULL, NULL) ?:
			      neutron_job_submit(job, NULL);
		if (ret)
			break;
		storm_count_submission(storm);
	}
	if (!ret && !random_between(&storm->seed, 0, BATCHES_PER_FORK - 1))
		ret = fork_and_reuse_handles(storm, client);

	/* Last first, which takes one wake-up for them all. */
	while (count--) {
		const int error = neutron_job_wait(client->jobs[count], PATIENCE_MS, NULL);

		storm_count_ending(storm, error, !error && output_is_right(client, count));
	}
	return ret;
}

static int run_session(struct storm *storm, const char *node)
{
	struct client client;
	int ret = create_client(storm, &client, node);

	for (int left = random_between(&storm->seed, 1, 200); !ret && left && storm_admit(storm);
	     left--)
		ret = run_batch(storm, &client);
	free_client(&client);
	return ret;
}

/* What the kernel holds and cannot reclaim, once its caches have given back what they can. */
static long long kernel_kib(void)
{
	static const char *const kinds[] = { "SUnreclaim:",  "KernelStack:", "\nPageTables:",
					     "VmallocUsed:", "Percpu:",	     "Shmem:",
					     "Unevictable:" };
	long long sum = 0;
	glob_t slabs;

	write_text("/proc/sys/vm/drop_caches", "2");
	if (!glob("/sys/kernel/slab/*/shrink", 0, NULL, &slabs)) {
		for (size_t i = 0; i < slabs.gl_pathc; i++)
			write_text(slabs.gl_pathv[i], "1");
		globfree(&slabs);
	}
	write_text("/proc/sys/vm/stat_refresh", "1");
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		sum += read_labelled_number("/proc/meminfo", kinds[i]);
	return sum;
}

FIXTURE(soak)
{
	struct npu npu;
};

FIXTURE_SETUP(soak)
{
	ASSERT_EQ(0, npu_create(&self->npu, NULL, NULL));
}

FIXTURE_TEARDOWN(soak)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

/* Idle workers and deferred frees take a moment to go. */
static bool come_to_rest(const struct npu *npu)
{
	const bool empty = npu_power_off(npu) && eventually(npu_holds_nothing(npu));

	sleep_ms(3000);
	return empty;
}

TEST_F_TIMEOUT(soak, no_job_is_wrong_or_lost_and_no_memory_stays, CAMPAIGN_TIMEOUT_S)
{
	struct storm storm = {
		.npu = &self->npu,
		.jobs = campaign.length,
		.seed = campaign.seed,
		.in_flight = IN_FLIGHT,
		.calm_jobs = 1000,
		.timeout_ms = 500,
		.session = run_session,
	};
	struct storm warm_up = storm;
	long long before, after;

	/* What the kernel allocates on first use is not a leak. */
	warm_up.jobs = LEAST_JOBS / 2;
	warm_up.calm_jobs = 200;
	ASSERT_TRUE(storm_run(&warm_up) && come_to_rest(&self->npu));
	before = kernel_kib();
	ASSERT_LT(0, before);

	ASSERT_TRUE(storm_run(&storm));
	EXPECT_LT(campaign.length / 10 * 9,
		  atomic_load(&storm.tally->ended[DRM_NEUTRON_STATUS_OK]));
	EXPECT_TRUE(storm.faults && storm.kills && storm.unbinds && storm.tally->forks);

	ASSERT_TRUE(come_to_rest(&self->npu));
	EXPECT_TRUE(eventually((after = kernel_kib()) <= before + SLACK_KIB));
	TH_LOG("kernel memory: %lld KiB before, %lld KiB after", before, after);
}

int main(int argc, char **argv)
{
	return campaign_parse(&campaign, "JOBS", argc, argv) ? test_harness_run(1, argv) : 2;
}
