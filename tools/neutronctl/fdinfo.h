/* SPDX-License-Identifier: MIT */
/* What the driver publishes about a client, in /proc/PID/fdinfo. */
#ifndef NEUTRONCTL_FDINFO_H
#define NEUTRONCTL_FDINFO_H

#include <stdbool.h>
#include <stdint.h>

#include <neutron/device.h>

struct client_usage {
	uint64_t id;
	uint64_t busy_ns, memory_bytes;
	uint64_t jobs_completed, jobs_failed, jobs_queued;
};

/* False unless the file is that of an open Neutron node. */
bool client_read(struct client_usage *usage, const char *fdinfo_path);

/* This process's use of @device so far. False for sim, which has no driver. */
bool client_read_own(struct client_usage *usage, const struct neutron_device *device);

#endif
