// SPDX-License-Identifier: MIT
/*
 * Eight client processes run jobs while faults, signals, kills and unbinds rain on them. Every job
 * must end with the right output or a named error, and nothing may be left behind.
 */
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/prctl.h>

#include "support/guest/campaign.h"
#include "support/guest/fixture.h"
#include "support/random.h"

#define CLIENTS 8
#define IN_FLIGHT 2
#define MAX_LEAD 64
#define TIMEOUT_MS 1500
#define STATUSES (DRM_NEUTRON_STATUS_NO_MEMORY + 1)

static struct campaign campaign = { .length = 300, .seed = 1 };

/* Shared by all processes. */
struct tally {
	atomic_ullong submitted;
	atomic_ullong ended[STATUSES];
	atomic_ullong wrong; /* a wrong output, an error with no name, or no end */
	atomic_ullong signals;
	atomic_ullong next_mishap; /* counted in jobs; the clients stay within MAX_LEAD of it */
	sem_t progress;
};

static struct tally *tally;

static void count_wrong(const char *what, int64_t code)
{
	dprintf(STDOUT_FILENO, "# client %d: %s: %lld\n", getpid(), what, (long long)code);
	tally->wrong++;
	sem_post(&tally->progress);
}

/* After an unbind only the fence can tell how the job ended. */
static int status_of_orphan(int fence)
{
	static const int errors[STATUSES] = { 0,       -ETIMEDOUT, -EFAULT, -EREMOTEIO,
					      -ENODEV, -ECANCELED, -EIO,    -ENOMEM };
	const int error = fence < 0 ? fence : sync_file_result(fence);

	for (int status = 0; status < STATUSES; status++) {
		if (errors[status] == error)
			return status;
	}
	return error;
}

static void judge(const struct job *job, int64_t id, int fence)
{
	int status = job_collect(job, id, NULL);

	if (status == -ENODEV)
		status = status_of_orphan(fence);
	if (status < 0 || status >= STATUSES)
		count_wrong("no named end", status);
	else if (status == DRM_NEUTRON_STATUS_OK && !job_is_right(job))
		count_wrong("wrong output of job", id);
	else
		tally->ended[status]++;
	if (fence >= 0)
		close(fence);
}

static int run_batch(struct job *jobs)
{
	int fences[IN_FLIGHT], count = 0, ret = 0;
	int64_t ids[IN_FLIGHT];

	while (tally->submitted > tally->next_mishap + MAX_LEAD && !tally->wrong)
		sleep_ms(20);
	for (; count < IN_FLIGHT; count++) {
		ids[count] = job_queue(&jobs[count], TIMEOUT_MS);
		if (ids[count] < 0) {
			ret = (int)ids[count];
			break;
		}
		tally->submitted++;
		sem_post(&tally->progress);
		fences[count] = syncobj_export(jobs[count].bo.fd, jobs[count].syncobj);
	}
	for (int i = 0; i < count; i++)
		judge(&jobs[i], ids[i], fences[i]);
	return ret;
}

static bool is_over(void)
{
	return tally->submitted >= campaign.length || tally->wrong;
}

static int run_session(int fd, uint64_t *seed)
{
	struct job jobs[IN_FLIGHT];
	int made = 0, ret = 0;

	while (made < IN_FLIGHT &&
	       !(ret = job_create(&jobs[made], fd, random_between(seed, 1, 6000))))
		jobs[made++].seed = random_next(seed);
	for (int left = random_between(seed, 1, 60); !ret && left && !is_over(); left--)
		ret = run_batch(jobs);
	while (made--)
		job_destroy(&jobs[made]);
	return ret;
}

static void count_signal(int signal)
{
	tally->signals++;
}

static void be_a_client(struct npu npu, uint64_t seed)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (!is_over()) {
		const int fd = firmware_find_node(&npu.paths) ?: npu_open(&npu);
		const int ret = fd < 0 ? fd : run_session(fd, &seed);

		if (fd >= 0)
			close(fd);
		/* The node is missing, or half there, while the driver is being unbound and bound. */
		if (ret == -ENODEV || (fd < 0 && (ret == -ENOENT || ret == -ENXIO)))
			sleep_ms(20);
		else if (ret)
			count_wrong("unexpected failure", ret);
	}
	_exit(0);
}

FIXTURE(stress)
{
	struct npu npu;
	pid_t clients[CLIENTS];
	uint64_t seed;
	unsigned int faults, kills, unbinds;
};

static bool spawn(FIXTURE_DATA(stress) * self, int index)
{
	const uint64_t seed = random_next(&self->seed);

	self->clients[index] = fork();
	if (!self->clients[index])
		be_a_client(self->npu, seed);
	return self->clients[index] > 0;
}

static bool inject_fault(FIXTURE_DATA(stress) * self)
{
	static const enum job_fault faults[] = {
		FAULT_HALT,	 FAULT_ERROR,	    FAULT_HANG,
		FAULT_LOST_IRQ,	 FAULT_BAD_STATUS,  FAULT_LATE_IRQ,
		FAULT_STRAY_IRQ, FAULT_SILENT_HALT, FAULT_NO_ACK,
	};
	const enum job_fault fault = faults[self->faults++ % ARRAY_SIZE(faults)];
	const uint64_t bits = random_next(&self->seed);

	return !npu_behave(&self->npu, .fault = fault, .fault_count = 1, .late_irq_us = 120000,
			   .idle = bits & 1 ? 0xa1 : 0, .rewrite_resetctrl = bits & 2,
			   .boot_fault = bits & 0x1c ? BOOT_NORMAL : BOOT_HALT,
			   .boot_fault_count = 1,
			   .log_fault = bits & 0xe0 ? LOG_NORMAL : LOG_BAD_TAIL);
}

static bool send_signals(FIXTURE_DATA(stress) * self)
{
	for (int i = 0; i < 4 * CLIENTS; i++) {
		if (kill(self->clients[i % CLIENTS], SIGUSR1))
			return false;
	}
	return true;
}

static bool kill_a_client(FIXTURE_DATA(stress) * self)
{
	const int index = random_between(&self->seed, 0, CLIENTS - 1);
	const pid_t victim = self->clients[index];

	self->kills++;
	return !kill(victim, SIGKILL) && waitpid(victim, NULL, 0) == victim && spawn(self, index);
}

static bool disturb_power(FIXTURE_DATA(stress) * self)
{
	firmware_raise_interrupt(self->npu.firmware);
	return !npu_write(&self->npu, "power/autosuspend_delay_ms",
			  random_next(&self->seed) & 1 ? "0" : "1000");
}

static bool rebind(FIXTURE_DATA(stress) * self)
{
	self->unbinds++;
	return !npu_unbind(&self->npu) && !npu_bind(&self->npu);
}

FIXTURE_SETUP(stress)
{
	tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	ASSERT_NE(MAP_FAILED, tally);
	ASSERT_EQ(0, sem_init(&tally->progress, true, 0));
	/* Without SA_RESTART, so that waits return EINTR. */
	ASSERT_EQ(0, sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = count_signal }, NULL));
	ASSERT_EQ(0, npu_create(&self->npu, NULL, NULL));
	ASSERT_EQ(0, npu_set_firmware_timeout(TIMEOUT_MS));
	self->seed = campaign.seed;
}

FIXTURE_TEARDOWN(stress)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

/* False if the clients stall. */
static bool wait_for_jobs(uint64_t count)
{
	tally->next_mishap = count;
	while (tally->submitted < count && !tally->wrong) {
		const struct timespec deadline = { .tv_sec = time(NULL) + PATIENCE_MS / 1000 };

		if (sem_timedwait(&tally->progress, &deadline) && errno != EINTR)
			return false;
	}
	return true;
}

static unsigned long long jobs_ended(void)
{
	unsigned long long sum = 0;

	for (int status = 0; status < STATUSES; status++)
		sum += tally->ended[status];
	return sum;
}

static void report(const FIXTURE_DATA(stress) * self)
{
	static const char *const names[STATUSES] = { "right",		"timed out",	"faulted",
						     "firmware errors", "unplugged",	"cancelled",
						     "unanswered",	"out of memory" };

	printf("# seed %llu: %llu jobs:", (unsigned long long)campaign.seed, tally->submitted);
	for (int status = 0; status < STATUSES; status++)
		printf(" %llu %s,", tally->ended[status], names[status]);
	printf(" %llu not collected, %llu wrong\n", tally->submitted - jobs_ended() - tally->wrong,
	       tally->wrong);
	printf("# %u faults, %u kills, %llu signals, %u unbinds, %llu boots\n", self->faults,
	       self->kills, tally->signals, self->unbinds, npu_counters(&self->npu).boots);
	fflush(stdout);
}

TEST_F_TIMEOUT(stress, every_job_ends_well_or_by_name, CAMPAIGN_TIMEOUT_S)
{
	static bool (*const mishaps[])(FIXTURE_DATA(stress) *) = {
		inject_fault, send_signals,  inject_fault, kill_a_client,
		inject_fault, disturb_power, inject_fault, rebind,
	};
	unsigned long long right;
	int status;

	for (int i = 0; i < CLIENTS; i++)
		ASSERT_TRUE(spawn(self, i));
	/* The jobs set the pace, so that a slow machine sees the same mix. */
	for (uint64_t turn = 0, next = 0; !tally->wrong; turn++) {
		next += random_between(&self->seed, 8, 32);
		if (next >= campaign.length)
			break;
		ASSERT_TRUE(wait_for_jobs(next));
		ASSERT_TRUE(mishaps[turn % ARRAY_SIZE(mishaps)](self));
		if (turn % 50 == 49)
			report(self);
	}
	ASSERT_TRUE(wait_for_jobs(campaign.length));
	for (int i = 0; i < CLIENTS; i++) {
		ASSERT_TRUE(eventually(waitpid(self->clients[i], &status, WNOHANG) > 0));
		EXPECT_EQ(0, status);
	}

	report(self);
	right = tally->ended[DRM_NEUTRON_STATUS_OK];
	EXPECT_EQ(0, atomic_load(&tally->wrong));
	EXPECT_LE(tally->submitted - jobs_ended(), IN_FLIGHT * self->kills);
	EXPECT_LT(campaign.length / 4, right);
	EXPECT_LT(right, jobs_ended());
	EXPECT_LT(0, atomic_load(&tally->signals));
	EXPECT_TRUE(eventually(npu_holds_nothing(&self->npu)));
}

int main(int argc, char **argv)
{
	return campaign_parse(&campaign, "JOBS", argc, argv) ? test_harness_run(1, argv) : 2;
}
