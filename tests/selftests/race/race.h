/* SPDX-License-Identifier: MIT */
/*
 * What the threads of the race fuzzer share. Every buffer has a lane for each thread: an input and
 * an output that only this thread's jobs use. All else in it, and every frame, is constant. So the
 * right output of a job is known, whatever the other threads do meanwhile.
 */
#ifndef RACE_RACE_H
#define RACE_RACE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#include "support/guest/device_fixture.h"
#include "support/guest/dmabuf.h"

#define THREADS 4
#define FILES 2
#define VIEWS_PER_FILE 2
#define FRAMES 2
#define FENCES 3
/* Syncobj handles count from 1: one for each thread, and then this one, which they all signal. */
#define TIMELINE (THREADS + 1)

/* A buffer's pages: the program, its mark, some that only bindings use, and then the lanes. */
#define MARK_OFFSET PAGE
#define SPARE_OFFSET (MARK_OFFSET + TENSOR_SIZE)
#define SPARE_PAGES 4
#define LANES_OFFSET (SPARE_OFFSET + SPARE_PAGES * PAGE)
#define TENSOR_SIZE (2 * PAGE)
#define LANE_SIZE (3 * TENSOR_SIZE)
#define FRAME_SIZE (16 * PAGE)

/* Inputs, frames and marks take their bytes from separate ranges, so an output names its source. */
#define ADDEND 3
#define FIRST_INPUT_BYTE 1
#define FIRST_FRAME_BYTE 60
#define FIRST_MARK_BYTE 70
#define BYTES_PER_KIND 50
#define OWN_PAGES 0

struct buffer {
	atomic_int refs;
	uint64_t map_offset;
	uint8_t mark; /* fills a tensor's worth at MARK_OFFSET */
	int prime;
	uint8_t *data; /* mapped through @prime, which unlike the node keeps no file open */
	int inputs[THREADS], outputs[THREADS]; /* exports */
};

/* A BIND or UNBIND that succeeded at some time during its call. */
struct change {
	int64_t called_ns, returned_ns;
	uint8_t source; /* the byte that fills the input afterwards, or OWN_PAGES */
};

#define HISTORY 1024

struct lane {
	pthread_mutex_t lock; /* held across each BIND and UNBIND of its input */
	struct change history[HISTORY];
	atomic_ullong changes;
};

/* One file's handle to a buffer. It is closed under its users, and replaced once they have left. */
struct view {
	pthread_rwlock_t users;
	atomic_bool closed;
	struct file *file;
	struct bo bo;
	struct buffer *buffer;
	struct lane lanes[THREADS];
};

struct file {
	pthread_mutex_t renewal; /* keeps a closed handle's number from reuse while it has users */
	int fd;
	struct view views[VIEWS_PER_FILE];
};

struct world {
	const struct npu *npu;
	struct file files[FILES];
	struct job keeper;
	int frames[FRAMES];
	int fences[FENCES]; /* sync_files, replaced with dup2() */
	atomic_uint favourites[THREADS]; /* the view on which each thread runs its jobs */
	atomic_ullong timeline_point;
	atomic_uint marks;
	atomic_uint failures;
	atomic_ullong right, right_from_binding, spoilt_calls;
};

struct racer {
	struct world *world;
	unsigned int index;
	uint64_t seed;
};

/* One word of an ioctl's argument, with a value that must be refused. */
struct flaw {
	size_t offset;
	uint32_t value;
};

/* world.c */
bool world_create(struct world *world, const struct npu *npu);
void world_destroy(struct world *world);
struct tiny_job lane_plan(unsigned int lane);
uint32_t below(struct racer *racer, uint32_t limit);
/* Both return false. */
__attribute__((format(printf, 2, 3))) bool fail(struct world *world, const char *format, ...);
bool refused(const struct view *view, struct world *world, const char *what, int error);
/* Keep the view from being replaced. NULL while it is closed. */
struct view *view_enter(struct world *world, unsigned int index);
void view_leave(struct view *view);
/* call(), now and then after a call with one of the @flaws. */
int race_call(struct racer *racer, int fd, unsigned long request, void *argument,
	      const struct flaw *flaws, size_t count);
void replace_descriptor(int slot, int fd);

/* The operations. Each returns whether it got to do its work. */
bool replace_handle(struct racer *racer);
bool replace_file(struct racer *racer);
bool run_job(struct racer *racer, struct view *view);
bool run_plain_job(struct racer *racer, struct view *view);
bool rebind_input(struct racer *racer, struct view *view, unsigned int lane);
bool rebind_spare(struct racer *racer, struct view *view);
bool sync_constants(struct racer *racer, struct view *view);
bool map_node(struct racer *racer, struct view *view);
bool use_export(struct racer *racer, struct view *view);
bool query_device(struct racer *racer, struct view *view);

#define RACE_CALL(racer, fd, name, argument, flaws) \
	race_call(racer, fd, DRM_IOCTL_NEUTRON_##name, argument, flaws, ARRAY_SIZE(flaws))
#define FLAW(type, member, value)                                  \
	{                                                          \
		offsetof(struct drm_neutron_##type, member), value \
	}
#define NO_SUCH_HANDLE 0x7fffffff

#endif
