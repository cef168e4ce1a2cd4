/* SPDX-License-Identifier: MIT */
#ifndef NEUTRON_SESSION_H
#define NEUTRON_SESSION_H

#include <neutron/device.h>
#include <neutron/model.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Sessions
 *
 * A session is one graph loaded on one device. It owns one block of memory that the NPU can reach,
 * the job buffer. That holds one copy of the graph's microcode, weights and scratch memory, and a
 * set of input and output tensors for each job. Threads may share a session.
 */
struct neutron_session;

#define NEUTRON_MAX_JOBS 64
#define NEUTRON_DEFAULT_TIMEOUT_MS 60000

/* Give each tensor pages of its own, as neutron_job_export() and neutron_job_bind() need. */
#define NEUTRON_SESSION_SHAREABLE (1u << 0)
/* Read the clock at each stage, for neutron_job_get_timings(). */
#define NEUTRON_SESSION_TIMINGS (1u << 1)

/**
 * struct neutron_session_options - how to load a graph
 * @size: set this to sizeof(struct neutron_session_options)
 * @job_count: how many jobs may exist at once: 1 by default, at most %NEUTRON_MAX_JOBS
 * @timeout_ms: how long the NPU may work on one job; %NEUTRON_DEFAULT_TIMEOUT_MS by default. A
 *              value above the device's limit is cut to that limit, and refused above one hour
 * @flags: any of %NEUTRON_SESSION_SHAREABLE and %NEUTRON_SESSION_TIMINGS
 * @reserved: must be 0
 *
 * Every field but @size may be zero, which selects its default.
 */
struct neutron_session_options {
	size_t size;
	uint32_t job_count;
	uint32_t timeout_ms;
	uint32_t flags;
	uint32_t reserved;
};

/**
 * neutron_session_memory() - work out the size of a session's job buffer, with no device
 * @graph: one of a model's graphs
 * @options: the options, or NULL for the defaults
 * @bytes: receives the size, which is a multiple of 1 MiB
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: 0, -EINVAL for bad options, or -E2BIG if the buffer would exceed 2 GiB.
 */
int neutron_session_memory(const struct neutron_graph *graph,
			   const struct neutron_session_options *options, uint64_t *bytes,
			   struct neutron_error *error);

/**
 * neutron_session_create() - load a graph on a device
 * @device: the device
 * @graph: one of a model's graphs. It is copied, so the model may be freed afterwards
 * @options: the options, or NULL for the defaults
 * @session: receives the session
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: 0; -ENOEXEC if the graph is for another target, or if it is for silicon and the device is
 * virtual and allows no dry run; -E2BIG if it is too large for the device; -EINVAL for bad
 * options; or -ENOMEM.
 */
int neutron_session_create(struct neutron_device *device, const struct neutron_graph *graph,
			   const struct neutron_session_options *options,
			   struct neutron_session **session, struct neutron_error *error);

/**
 * neutron_session_free() - free a session
 * @session: the session, or NULL
 *
 * Its jobs go on working, and keep the graph loaded until the last of them is freed.
 */
void neutron_session_free(struct neutron_session *session);

/**
 * neutron_session_is_dry_run() - tell whether a session's jobs compute nothing
 * @session: the session
 *
 * Return: true for a graph built for silicon, on a device opened with %NEUTRON_DEVICE_DRY_RUN.
 */
bool neutron_session_is_dry_run(const struct neutron_session *session);

#ifdef __cplusplus
}
#endif

#endif
