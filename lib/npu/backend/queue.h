/* SPDX-License-Identifier: MIT */
/*
 * The driver's queue, for back ends that have none: jobs run one at a time and in order, each after
 * its fences. A thread of the queue runs them, unless the caller is blocked on the job anyway.
 */
#ifndef NPU_BACKEND_QUEUE_H
#define NPU_BACKEND_QUEUE_H

#include "npu/backend/backend.h"

/* Run a job to its end, and return its result. */
typedef int queue_run_fn(struct neutron_device *device, struct submission *submission);

/* It sets @device->queue. */
int queue_create(struct neutron_device *device, queue_run_fn *run, struct neutron_error *error);
void queue_destroy(struct neutron_device *device);
/* For a forked child: whether no job was unfinished at the fork. */
bool queue_was_empty(const struct neutron_device *device);

int queue_submission_init(struct neutron_device *device, struct submission *submission,
			  struct neutron_error *error);
void queue_submission_fini(struct neutron_device *device, struct submission *submission);
int queue_submit(struct neutron_device *device, struct submission *submission,
		 struct neutron_error *error);
void queue_notify(struct neutron_device *device, struct submission *submission, int event_fd);
bool queue_wait(struct neutron_device *device, struct submission *submission, int64_t deadline_ns);

/* The members of struct backend that the queue provides. */
#define QUEUE_OPERATIONS                                                                    \
	.submission_init = queue_submission_init, .submission_fini = queue_submission_fini, \
	.submit = queue_submit, .notify = queue_notify, .wait = queue_wait

#endif
