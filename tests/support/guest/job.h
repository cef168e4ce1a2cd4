/* SPDX-License-Identifier: MIT */
/* Buffers and jobs on raw ioctls. Functions that return int give a negative errno on failure. */
#ifndef SUPPORT_JOB_H
#define SUPPORT_JOB_H

#include <stdbool.h>
#include <stdint.h>

#include <drm/neutron_accel.h>

#include "support/tiny_job.h"

/* ioctl(), restarted after a signal. */
int call(int fd, unsigned long request, void *argument);

struct bo {
	int fd;
	uint32_t handle;
	uint64_t size;
	uint8_t *data;
};

/* Create and map. */
int bo_create(struct bo *bo, int fd, uint64_t size);
int bo_sync(const struct bo *bo, uint32_t direction, uint64_t offset, uint64_t size);
/* Unmap and close the handle. */
int bo_destroy(struct bo *bo);

int syncobj_create(int fd, uint32_t *handle);
int syncobj_destroy(int fd, uint32_t handle);
/* -ETIME if the fence has not signalled by then. */
int syncobj_wait(int fd, uint32_t handle, unsigned int timeout_ms);
/* A sync_file of the fence that the syncobj holds now. */
int syncobj_export(int fd, uint32_t handle);
/* Wait for up to PATIENCE_MS: 0, the fence's error, or -ETIME. It works after an unplug too. */
int sync_file_result(int sync_file);

/* A tiny_job in a buffer of its own, which adds @addend to each input byte. */
struct job {
	struct bo bo;
	struct tiny_job plan;
	uint32_t syncobj;
	int8_t addend;
	uint64_t seed; /* of the next input */
};

/* The program is written and synced; no input is. */
int job_create(struct job *job, int fd, uint32_t elements);
/* Write and sync the program again, after a change to @plan or @addend. */
int job_program(const struct job *job);
int job_destroy(struct job *job);

struct drm_neutron_inference_job job_arguments(const struct job *job);

/* A new input, in the CPU's view alone. */
void job_fill(struct job *job);
int job_sync_input(const struct job *job);
/* With NXP's SUBMIT_JOB, which syncs nothing. */
int job_submit(const struct job *job);
/* As sync_file_result(). */
int job_wait(const struct job *job);
int job_sync_output(const struct job *job);
/* Whether the output matches the input, in the CPU's view. */
bool job_is_right(const struct job *job);

/* Fill, sync and submit. */
int job_start(struct job *job);
/* Wait, sync and compare: 0, the job's error, or -EBADMSG for a wrong output. */
int job_finish(const struct job *job);
/* Both. */
int job_run(struct job *job);

/*
 * Fill and queue with DRM_IOCTL_NEUTRON_SUBMIT, which does the syncs and signals the syncobj too.
 * Returns the job's id. A @timeout_ms of 0 is the default.
 */
int64_t job_queue(struct job *job, uint32_t timeout_ms);
/* Wait for up to PATIENCE_MS: the job's enum drm_neutron_status. @result may be NULL. */
int job_collect(const struct job *job, int64_t id, struct drm_neutron_wait *result);

#endif
