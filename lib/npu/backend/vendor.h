/* SPDX-License-Identifier: MIT */
/*
 * The back end for NXP's driver. That driver checks little and locks nothing, so the library keeps
 * the queue, and the kernel sees one operation at a time from all processes that use libneutron.
 */
#ifndef NPU_BACKEND_VENDOR_H
#define NPU_BACKEND_VENDOR_H

#include <signal.h>

#include "format/limits.h"
#include "format/target.h"
#include "npu/backend/backend.h"
#include "npu/backend/vendor_abi.h"

struct vendor_device {
	dev_t number;
	char target[TARGET_NAME_SIZE];
	atomic_bool exiting;

	/* It guards the rest, and is held together with the lock on the node. */
	pthread_mutex_t lock;
	sigset_t previous_signals;
	atomic_int job_fd; /* -1 between jobs */
	uint64_t markers[LIMIT_GRAPH_TENSORS][2];
	/* Buffers that a job which never ended may still be writing. */
	struct buffer *stranded;
	size_t stranded_count;
};

/* Returns the ioctl's result, or a negative errno. */
int vendor_call(int fd, unsigned long request, void *argument);

/* Take the NPU from other threads and processes, and hold off the signals that end a program. */
int vendor_lock(struct neutron_device *device, struct neutron_error *error);
void vendor_unlock(struct neutron_device *device);
/* For a long wait: let the user interrupt it after all. */
void vendor_allow_signals(struct neutron_device *device);

/* The rest need the lock. */
int vendor_sync(const struct neutron_device *device, const struct buffer *buffer,
		struct region region, enum vendor_direction direction, struct neutron_error *error);
void vendor_strand(struct vendor_device *vendor, const struct buffer *buffer);
void vendor_release_stranded(struct vendor_device *vendor);

/* This one takes the lock itself. */
int vendor_run(struct neutron_device *device, struct submission *submission);

#endif
