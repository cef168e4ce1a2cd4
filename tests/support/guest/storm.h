/* SPDX-License-Identifier: MIT */
/*
 * Eight client processes run jobs while faults, signals, kills and unbinds rain on them. Every job
 * must end with the right output or a named error.
 */
#ifndef SUPPORT_STORM_H
#define SUPPORT_STORM_H

#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "support/guest/npu.h"

#define STORM_CLIENTS 8
#define STORM_STATUSES (DRM_NEUTRON_STATUS_NO_MEMORY + 1)

/* Shared by all processes. */
struct storm_tally {
	atomic_ullong submitted;
	atomic_ullong ended[STORM_STATUSES];
	atomic_ullong wrong; /* a wrong output, an error with no name, or no end */
	atomic_ullong signals, forks;
	atomic_ullong next_mishap; /* counted in jobs; the clients stay close to it */
	sem_t progress;
};

struct storm {
	struct npu *npu;
	uint64_t jobs;
	uint64_t seed;
	unsigned int in_flight; /* the most that a client has */
	unsigned int calm_jobs; /* between two mishaps, on average */
	unsigned int timeout_ms; /* of a job, and of each wait for the firmware */
	/* Open @node, run jobs for a while and close it. -ENODEV if the device is or goes away. */
	int (*session)(struct storm *storm, const char *node);

	struct storm_tally *tally;
	pid_t clients[STORM_CLIENTS];
	unsigned int faults, kills, unbinds;
};

/* Prints a report, and returns whether no job was wrong or lost. */
bool storm_run(struct storm *storm);

/* For a session. Before each batch: wait for its turn, and return whether to go on. */
bool storm_admit(struct storm *storm);
void storm_count_submission(struct storm *storm);
/* @error is that of the job's fence. */
void storm_count_ending(struct storm *storm, int error, bool output_is_right);
void storm_count_wrong(struct storm *storm, const char *what, int code);

/* What the fence of a job with this enum drm_neutron_status reports. */
int error_of_status(int status);

#endif
