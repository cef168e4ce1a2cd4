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
 * A session is one graph loaded on one device. Its job buffer holds the graph's blobs and scratch
 * memory once, and a set of tensors for each job. Threads may share it.
 */
struct neutron_session;

#define NEUTRON_MAX_JOBS 64
#define NEUTRON_DEFAULT_TIMEOUT_MS 60000

/* Give each tensor pages of its own, as neutron_job_export() and neutron_job_bind() need. */
#define NEUTRON_SESSION_SHAREABLE (1u << 0)
/* Read the clock at each stage, for neutron_job_get_timings(). */
#define NEUTRON_SESSION_TIMINGS (1u << 1)

/**
 * struct neutron_session_options - how to load a graph; zero means the default
 * @size: sizeof(struct neutron_session_options)
 * @job_count: how many jobs may exist at once: 1 by default, at most %NEUTRON_MAX_JOBS
 * @timeout_ms: how long the NPU may work on one job; %NEUTRON_DEFAULT_TIMEOUT_MS by default. A
 *              value above the device's limit is cut to that limit, and refused above one hour
 * @flags: %NEUTRON_SESSION_SHAREABLE, %NEUTRON_SESSION_TIMINGS
 * @reserved: 0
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
 * @graph: from a model
 * @options: optional
 * @bytes: the result, a multiple of 1 MiB
 * @error: optional
 *
 * Return: 0, -EINVAL for bad options, or -E2BIG above 2 GiB.
 */
int neutron_session_memory(const struct neutron_graph *graph,
			   const struct neutron_session_options *options, uint64_t *bytes,
			   struct neutron_error *error);

/**
 * neutron_session_create() - load a graph on a device
 * @device: the device
 * @graph: from a model. It is copied, so the model may be freed afterwards
 * @options: optional
 * @session: the result
 * @error: optional
 *
 * Return: 0; -ENOEXEC if the graph is for another target, or if it is for silicon and the device is
 * virtual and allows no dry run; -E2BIG if it is too large for the device; -EINVAL for bad options; -ENOMEM.
 */
int neutron_session_create(struct neutron_device *device, const struct neutron_graph *graph,
			   const struct neutron_session_options *options,
			   struct neutron_session **session, struct neutron_error *error);

/**
 * neutron_session_free() - give a session up. It stays loaded until its last job is gone
 * @session: may be NULL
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
