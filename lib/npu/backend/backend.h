/* SPDX-License-Identifier: MIT */
#ifndef NPU_BACKEND_BACKEND_H
#define NPU_BACKEND_BACKEND_H

#include <stdatomic.h>

#include <neutron/device.h>

#include "format/tensor_array.h"

#define DEADLINE_NOW 0
#define DEADLINE_NEVER INT64_MAX

struct region {
	uint32_t offset;
	uint32_t size;
};

struct buffer {
	uint8_t *data;
	size_t size;
	uint32_t handle;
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

struct backend {
	void (*close)(struct neutron_device *device);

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
	const struct backend *backend;
	void *state; /* the back end's own */
	char name[];
};

/* Each sets the device's back end, its state and its info but for the name. */
int drm_backend_open(struct neutron_device *device, struct neutron_error *error);
int sim_backend_open(struct neutron_device *device, struct neutron_error *error);

#endif
