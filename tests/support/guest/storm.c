// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"
#include "support/guest/storm.h"
#include "support/random.h"

#define REPORT_TURNS 50

static const struct {
	const char *name;
	int error;
} statuses[STORM_STATUSES] = {
	{ "right", 0 },		  { "timed out", -ETIMEDOUT },
	{ "faulted", -EFAULT },	  { "firmware errors", -EREMOTEIO },
	{ "unplugged", -ENODEV }, { "cancelled", -ECANCELED },
	{ "unanswered", -EIO },	  { "out of memory", -ENOMEM },
};

static atomic_ullong *signal_count;

int error_of_status(int status)
{
	return status >= 0 && status < STORM_STATUSES ? statuses[status].error : -EPROTO;
}

void storm_count_wrong(struct storm *storm, const char *what, int code)
{
	dprintf(STDOUT_FILENO, "# client %d: %s: %d\n", getpid(), what, code);
	storm->tally->wrong++;
	sem_post(&storm->tally->progress);
}

void storm_count_submission(struct storm *storm)
{
	if (++storm->tally->submitted >= storm->tally->next_mishap)
		sem_post(&storm->tally->progress);
}

void storm_count_ending(struct storm *storm, int error, bool output_is_right)
{
	int status = 0;

	while (status < STORM_STATUSES && statuses[status].error != error)
		status++;
	if (status == STORM_STATUSES)
		storm_count_wrong(storm, "a job had no named end", error);
	else if (!error && !output_is_right)
		storm_count_wrong(storm, "a job succeeded with a wrong output", 0);
	else
		storm->tally->ended[status]++;
}

static bool is_over(const struct storm *storm)
{
	return storm->tally->submitted >= storm->jobs || storm->tally->wrong;
}

bool storm_admit(struct storm *storm)
{
	const uint64_t lead = 4ULL * STORM_CLIENTS * storm->in_flight;

	while (storm->tally->submitted > storm->tally->next_mishap + lead && !is_over(storm))
		sleep_ms(20);
	return !is_over(storm);
}

static void count_signal(int signal)
{
	++*signal_count;
}

static void be_a_client(struct storm *storm)
{
	struct firmware_paths paths = storm->npu->paths;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (!is_over(storm)) {
		const int ret = firmware_find_node(&paths) ?: storm->session(storm, paths.node);

		if (ret == -ENODEV)
			sleep_ms(20);
		else if (ret)
			storm_count_wrong(storm, "unexpected failure", ret);
	}
	_exit(0);
}

static bool spawn(struct storm *storm, int index)
{
	const uint64_t seed = random_next(&storm->seed);

	storm->clients[index] = fork();
	if (!storm->clients[index]) {
		storm->seed = seed;
		be_a_client(storm);
	}
	return storm->clients[index] > 0;
}

static bool inject_fault(struct storm *storm)
{
	static const enum job_fault faults[] = {
		FAULT_HALT,	 FAULT_ERROR,	    FAULT_HANG,
		FAULT_LOST_IRQ,	 FAULT_BAD_STATUS,  FAULT_LATE_IRQ,
		FAULT_STRAY_IRQ, FAULT_SILENT_HALT, FAULT_NO_ACK,
	};
	const enum job_fault fault = faults[storm->faults++ % ARRAY_SIZE(faults)];
	const uint64_t bits = random_next(&storm->seed);

	return !npu_behave(storm->npu, .fault = fault, .fault_count = 1, .late_irq_us = 120000,
			   .idle = bits & 1 ? 0xa1 : 0, .rewrite_resetctrl = bits & 2,
			   .boot_fault = bits & 0x1c ? BOOT_NORMAL : BOOT_HALT,
			   .boot_fault_count = 1,
			   .log_fault = bits & 0xe0 ? LOG_NORMAL : LOG_BAD_TAIL);
}

static bool send_signals(struct storm *storm)
{
	for (int i = 0; i < 4 * STORM_CLIENTS; i++) {
		if (kill(storm->clients[i % STORM_CLIENTS], SIGUSR1))
			return false;
	}
	return true;
}

static bool kill_a_client(struct storm *storm)
{
	const int index = random_between(&storm->seed, 0, STORM_CLIENTS - 1);
	const pid_t victim = storm->clients[index];

	storm->kills++;
	return !kill(victim, SIGKILL) && waitpid(victim, NULL, 0) == victim && spawn(storm, index);
}

static bool disturb_power(struct storm *storm)
{
	firmware_raise_interrupt(storm->npu->firmware);
	return !npu_write(storm->npu, "power/autosuspend_delay_ms",
			  random_next(&storm->seed) & 1 ? "0" : "1000");
}

static bool rebind(struct storm *storm)
{
	storm->unbinds++;
	return !npu_unbind(storm->npu) && !npu_bind(storm->npu);
}

/* False if the clients stall. */
static bool wait_for_jobs(struct storm_tally *tally, uint64_t count)
{
	uint64_t seen = UINT64_MAX;

	tally->next_mishap = count;
	while (tally->submitted < count && !tally->wrong) {
		const struct timespec deadline = { .tv_sec = time(NULL) + PATIENCE_MS / 1000 };

		if (!sem_timedwait(&tally->progress, &deadline) || errno == EINTR)
			continue;
		if (seen == tally->submitted)
			return false;
		seen = tally->submitted;
	}
	return true;
}

static unsigned long long jobs_uncollected(const struct storm_tally *tally)
{
	unsigned long long ended = tally->wrong;

	for (int status = 0; status < STORM_STATUSES; status++)
		ended += tally->ended[status];
	return tally->submitted - MIN(ended, tally->submitted);
}

static void report(const struct storm *storm)
{
	const struct storm_tally *tally = storm->tally;

	printf("# %llu jobs:", tally->submitted);
	for (int status = 0; status < STORM_STATUSES; status++)
		printf(" %llu %s,", tally->ended[status], statuses[status].name);
	printf(" %llu in flight or of killed clients, %llu wrong\n", jobs_uncollected(tally),
	       tally->wrong);
	printf("# %u faults, %u kills, %llu signals, %llu forks, %u unbinds, %llu boots\n",
	       storm->faults, storm->kills, tally->signals, tally->forks, storm->unbinds,
	       npu_counters(storm->npu).boots);
	fflush(stdout);
}

/* The jobs set the pace, so that a slow machine sees the same mix. */
static bool rain(struct storm *storm)
{
	static bool (*const mishaps[])(struct storm *) = {
		inject_fault, send_signals,  inject_fault, kill_a_client,
		inject_fault, disturb_power, inject_fault, rebind,
	};
	const int calm = (int)storm->calm_jobs;

	for (uint64_t turn = 0, next = 0; !storm->tally->wrong; turn++) {
		next += random_between(&storm->seed, calm / 2, calm + calm / 2);
		if (next >= storm->jobs)
			break;
		if (!wait_for_jobs(storm->tally, next) ||
		    !mishaps[turn % ARRAY_SIZE(mishaps)](storm))
			return false;
		if (turn % REPORT_TURNS == REPORT_TURNS - 1)
			report(storm);
	}
	return wait_for_jobs(storm->tally, storm->jobs);
}

static bool begin(struct storm *storm)
{
	storm->tally = mmap(NULL, sizeof(*storm->tally), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (storm->tally == MAP_FAILED || sem_init(&storm->tally->progress, true, 0))
		return false;

	signal_count = &storm->tally->signals;
	/* Without SA_RESTART, so that waits return EINTR. */
	if (sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = count_signal }, NULL) ||
	    npu_set_firmware_timeout(storm->timeout_ms))
		return false;

	printf("# seed %llu\n", (unsigned long long)storm->seed);
	fflush(stdout);
	for (int i = 0; i < STORM_CLIENTS; i++) {
		if (!spawn(storm, i))
			return false;
	}
	return true;
}

bool storm_run(struct storm *storm)
{
	bool well;
	int status;

	if (!begin(storm))
		return false;

	well = rain(storm);
	for (int i = 0; well && i < STORM_CLIENTS; i++)
		well = eventually(waitpid(storm->clients[i], &status, WNOHANG) > 0) && !status;
	report(storm);
	if (!well)
		printf("# the clients stalled or crashed, or a mishap could not be made\n");

	return well && !storm->tally->wrong &&
	       jobs_uncollected(storm->tally) <= (uint64_t)storm->in_flight * storm->kills;
}
