/* SPDX-License-Identifier: MIT */
/* A device with one client and one job, and the ioctls that only some tests need. */
#ifndef SUPPORT_DEVICE_FIXTURE_H
#define SUPPORT_DEVICE_FIXTURE_H

#include "support/guest/job.h"
#include "support/guest/npu.h"

#define PAGE ((uint64_t)4096)
#define MIB ((uint64_t)1 << 20)

/* The job's input and output are one page each. */
struct device_fixture {
	struct npu npu;
	int fd;
	struct job job;
};

/* @board_flags are NEUTRON_VIRT_PLUG_*. */
int device_fixture_create(struct device_fixture *rig, uint32_t board_flags);
/* Also fails if anything that the driver took from the device is still held. */
int device_fixture_destroy(struct device_fixture *rig);
/* Start the rig's job, and keep it on the device until device_fixture_release(). Returns its sync_file. */
int device_fixture_hold(struct device_fixture *rig);
int device_fixture_release(struct device_fixture *rig);

#define ARRAY_OF(pointer, count) \
	((struct drm_neutron_array){ sizeof(*(pointer)), (count), (uintptr_t)(pointer) })

/* The arguments that run @job with no ranges and no fences, and keep its result. */
struct drm_neutron_submit submit_arguments(const struct job *job);
/* Returns the job's id. */
int64_t submit(int fd, struct drm_neutron_submit arguments);
/* As job_collect(), but -ETIME if the job has not ended yet. */
int poll_result(int fd, uint64_t id);

int query(int fd, uint32_t type, void *answer, uint32_t size);
struct drm_neutron_device_info device_info(int fd);

/* The number that follows "@key:" in the descriptor's fdinfo, in bytes if it has a unit. */
long long fdinfo_number(int fd, const char *key);

#endif
