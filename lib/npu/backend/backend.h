/* SPDX-License-Identifier: MIT */
#ifndef NPU_BACKEND_BACKEND_H
#define NPU_BACKEND_BACKEND_H

#include <stdatomic.h>

#include <neutron/job.h>

#include "base/error.h"
#include "format/tensor_array.h"
#include "npu/node.h"
#include "npu/process.h"
#include "npu/thread.h"

/* The driver's limits, which the other back ends keep too. */
#define DEVICE_MAX_QUEUED_JOBS 64
#define DEVICE_MAX_RESULTS 1024
#define DEVICE_MAX_TIMEOUT_MS (600 * 1000)

struct region {
	uint32_t offset;
	uint32_t size;
};

struct buffer {
	uint8_t *data;
	size_t size;
	uint32_t handle; /* of a GEM object */

	/* NXP's driver makes each buffer a file, and wants its device address in each job. */
	int fd; /* otherwise -1 */
	ino_t inode;
	uint64_t address;
};

/* A job as a back end sees it. */
struct submission {
	const struct buffer *buffer;
	uint32_t tensor_array_offset;
	uint32_t microcode_offset;
	uint32_t tensor_count;
	uint32_t timeout_ms;
	struct region inputs;
	struct region outputs;
	/* The tensors that a job must write; each lies @set_offset after its region. */
	const struct region *results;
	uint32_t result_count;
	uint32_t set_offset;

	int fences[NEUTRON_MAX_FENCES]; /* sync_files */
	uint32_t fence_count;
	/* The submitting thread goes straight on to wait, with no deadline. */
	bool caller_blocks;

	/* Set by a wait that saw the end. */
	int result;
	uint32_t firmware_code;
	uint64_t queue_ns;
	uint64_t device_ns;
	struct neutron_error failure;

	/* The back end's own. */
	void *state;
};

/* Explain a failure in @submission, the same way on every device, and return its errno. */
int submission_timed_out(struct submission *submission);
/* @detail is optional. */
int submission_refused(struct submission *submission, uint32_t firmware_code, const char *detail);
int submission_finds_no_room(const struct neutron_device *device, struct neutron_error *error);

/*
 * On an inherited device only close(), buffer_destroy() and submission_fini() are called, and they
 * may do nothing but free memory.
 */
struct backend {
	void (*close)(struct neutron_device *device);
	/* 0 or -ENODEV. Optional. */
	int (*check)(struct neutron_device *device, struct neutron_error *error);
	/* See struct process_hook. Both are optional. */
	void (*in_child)(struct neutron_device *device);
	void (*at_exit)(struct neutron_device *device);

	/* A zeroed buffer of @buffer->size bytes. */
	int (*buffer_create)(struct neutron_device *device, struct buffer *buffer,
			     struct neutron_error *error);
	void (*buffer_destroy)(struct neutron_device *device, const struct buffer *buffer);
	/* Let the device see what the CPU wrote to the first @size bytes. Optional. */
	int (*buffer_sync)(struct neutron_device *device, const struct buffer *buffer, size_t size,
			   struct neutron_error *error);

	/* Only if the device's info offers them. The regions are whole pages. */
	int (*export)(struct neutron_device *device, const struct buffer *buffer,
		      struct region region, bool writable, struct neutron_error *error);
	int (*bind)(struct neutron_device *device, const struct buffer *buffer,
		    struct region region, bool writable, int fd, uint64_t offset,
		    struct neutron_error *error);
	int (*unbind)(struct neutron_device *device, const struct buffer *buffer,
		      struct region region, struct neutron_error *error);

	int (*submission_init)(struct neutron_device *device, struct submission *submission,
			       struct neutron_error *error);
	void (*submission_fini)(struct neutron_device *device, struct submission *submission);
	int (*submit)(struct neutron_device *device, struct submission *submission,
		      struct neutron_error *error);
	/* Add 1 to @event_fd when the submitted job ends, or now if it has. */
	void (*notify)(struct neutron_device *device, struct submission *submission, int event_fd);
	/* Whether the job ended before @deadline_ns on CLOCK_MONOTONIC. */
	bool (*wait)(struct neutron_device *device, struct submission *submission,
		     int64_t deadline_ns);
};

struct neutron_device {
	atomic_uint references;
	struct neutron_device_info info;
	struct tensor_order order;
	bool allows_dry_run;

	struct process_hook hook;
	bool inherited; /* this process is a child of the one that opened it */

	pthread_mutex_t admission; /* blocking calls line up here when the queue is full */
	atomic_uint uncollected; /* jobs from neutron_job_submit() whose result was not yet given */

	const struct backend *backend;
	struct queue *queue; /* if the back end uses the library's */
	void *state; /* the back end's own */
	char name[];
};

static inline int device_check_owner(const struct neutron_device *device,
				     struct neutron_error *error)
{
	if (!device->inherited)
		return 0;
	return failure(
		error, -ECHILD,
		"%s was opened before fork(), so it and all that is loaded on it belong to the parent; open the device and load the model again in this process",
		device->name);
}

/*
 * Each sets the device's back end, its state and the rest of its info. For a node, the info already
 * has the descriptor, which the caller closes, and what sysfs says.
 */
int drm_backend_open(struct neutron_device *device, struct neutron_error *error);
int vendor_backend_open(struct neutron_device *device, const struct node *node,
			struct neutron_error *error);
int sim_backend_open(struct neutron_device *device, struct neutron_error *error);

#endif
