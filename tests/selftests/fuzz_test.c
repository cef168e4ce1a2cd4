// SPDX-License-Identifier: MIT
/*
 * A seeded ioctl fuzzer. Two threads share files, handles and fences; each call starts out valid
 * and has up to two of its words replaced. No call may fail in an undocumented way, and a bystander
 * must come through untouched. The kernel's own checks do the rest.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/ioctl.h>

#include "support/guest/campaign.h"
#include "support/guest/fixture.h"
#include "support/random.h"

#define THREADS 2
#define FILES 2
#define HANDLES 3
#define DESCRIPTORS 4
/* More would only show that the machine can run out of memory. */
#define LARGEST_BO (4 << 20)

static struct campaign campaign = { .length = 3000, .seed = 1 };

/* Descriptors are replaced with dup2(), so that a number never changes its kind. */
struct world {
	const struct npu *npu;
	struct tiny_job plan;
	uint64_t max_bo_size;
	uint32_t page_size;
	int files[FILES], dmabufs[DESCRIPTORS], fences[DESCRIPTORS];
	atomic_ullong last_job[FILES];
	atomic_uint surprises;
};

struct fuzzer {
	struct world *world;
	uint64_t seed;
	int file;
	union {
		struct drm_neutron_create_bo create;
		struct drm_neutron_sync_bo sync;
		struct drm_neutron_submit_job submit_job;
		struct drm_neutron_query query;
		struct drm_neutron_submit submit;
		struct drm_neutron_wait wait;
		struct drm_neutron_export_range export;
		struct drm_neutron_bind bind;
		struct drm_neutron_unbind unbind;
		uint32_t words[64];
	} args;
	struct drm_neutron_range ranges[2];
	struct drm_neutron_fence fences[2];
	uint8_t answer[4096];
};

static uint32_t below(struct fuzzer *fuzzer, uint32_t limit)
{
	return random_next(&fuzzer->seed) % limit;
}

static int file_of(const struct fuzzer *fuzzer)
{
	return fuzzer->world->files[fuzzer->file];
}

/* Handles of both kinds count from 1, and the lowest free one is used next. */
static uint32_t some_handle(struct fuzzer *fuzzer)
{
	return 1 + below(fuzzer, HANDLES);
}

static uint64_t some_pages(struct fuzzer *fuzzer, uint32_t least, uint32_t most)
{
	return (uint64_t)(least + below(fuzzer, most - least + 1)) * fuzzer->world->page_size;
}

static void mutate(struct fuzzer *fuzzer, void *data, size_t size)
{
	static const uint32_t edges[] = { 0,	      1,	 2,	     3,		 8,
					  16,	      255,	 4095,	     4096,	 4097,
					  0xfffff,    0x100000,	 0x7fffffff, 0x80000000, 0xfff00000,
					  0xfffff000, 0xffffffff };
	uint8_t *word = (uint8_t *)data + below(fuzzer, size / 4) * sizeof(uint32_t);

	if (below(fuzzer, 3))
		store_u32(word, edges[below(fuzzer, ARRAY_SIZE(edges))]);
	else
		store_u32(word, load_u32(word) ^ 1U << below(fuzzer, 32));
}

static void replace(int slot, int fd)
{
	if (fd >= 0) {
		dup2(fd, slot);
		close(fd);
	}
}

static void prepare_create(struct fuzzer *fuzzer)
{
	fuzzer->args.create.size = fuzzer->world->plan.size;
}

/* Most buffers get a program, and some of those a damaged one. */
static void finish_create(struct fuzzer *fuzzer)
{
	const struct drm_neutron_create_bo *create = &fuzzer->args.create;
	const struct tiny_job *plan = &fuzzer->world->plan;
	struct bo bo = { file_of(fuzzer), create->handle, plan->size, NULL };
	void *data = mmap(NULL, bo.size, PROT_READ | PROT_WRITE, MAP_SHARED, bo.fd,
			  (off_t)create->map_offset);

	if (data != MAP_FAILED) {
		tiny_job_write(plan, data, 1);
		if (!below(fuzzer, 4))
			mutate(fuzzer, data, plan->weights);
		munmap(data, bo.size);
		bo_sync(&bo, DRM_NEUTRON_SYNC_TO_DEVICE, 0, bo.size);
	}
	if (bo.handle > HANDLES) {
		bo_destroy(&bo);
		bo.handle = some_handle(fuzzer);
		if (!below(fuzzer, 3))
			bo_destroy(&bo);
	}
}

static void prepare_sync(struct fuzzer *fuzzer)
{
	fuzzer->args.sync =
		(struct drm_neutron_sync_bo){ some_handle(fuzzer), below(fuzzer, 2),
					      1 + below(fuzzer, 40000), below(fuzzer, 40000) };
}

static void prepare_submit_job(struct fuzzer *fuzzer)
{
	fuzzer->args.submit_job = (struct drm_neutron_submit_job){
		.bo_handle = some_handle(fuzzer),
		.inference = job_arguments(&(struct job){ .plan = fuzzer->world->plan }),
		.syncobj_handle = some_handle(fuzzer),
	};
}

static void prepare_query(struct fuzzer *fuzzer)
{
	fuzzer->args.query =
		(struct drm_neutron_query){ below(fuzzer, 3), below(fuzzer, 200),
					    below(fuzzer, 8) ? (uintptr_t)fuzzer->answer : 0 };
}

static void prepare_submit(struct fuzzer *fuzzer)
{
	const struct tiny_job *plan = &fuzzer->world->plan;

	for (size_t i = 0; i < ARRAY_SIZE(fuzzer->fences); i++) {
		const uint32_t op = below(fuzzer, 3);

		fuzzer->ranges[i] =
			(struct drm_neutron_range){ i ? plan->output : plan->input, plan->elements,
						    1 + below(fuzzer, 3), 0 };
		fuzzer->fences[i] =
			(struct drm_neutron_fence){ op, some_handle(fuzzer), below(fuzzer, 8) / 6 };
		if (op == DRM_NEUTRON_FENCE_WAIT_SYNC_FILE)
			fuzzer->fences[i].handle =
				fuzzer->world->fences[below(fuzzer, DESCRIPTORS)];
	}
	if (!below(fuzzer, 4))
		mutate(fuzzer, fuzzer->ranges, sizeof(fuzzer->ranges));
	if (!below(fuzzer, 4))
		mutate(fuzzer, fuzzer->fences, sizeof(fuzzer->fences));

	fuzzer->args.submit = (struct drm_neutron_submit){
		.bo_handle = some_handle(fuzzer),
		.inference = job_arguments(&(struct job){ .plan = *plan }),
		.flags = below(fuzzer, 8),
		.ranges = { sizeof(fuzzer->ranges[0]), below(fuzzer, 3),
			    (uintptr_t)fuzzer->ranges },
		.fences = { sizeof(fuzzer->fences[0]), below(fuzzer, 3),
			    (uintptr_t)fuzzer->fences },
	};
}

static void finish_submit(struct fuzzer *fuzzer)
{
	if (fuzzer->args.submit.flags & DRM_NEUTRON_SUBMIT_KEEP_RESULT)
		fuzzer->world->last_job[fuzzer->file] = fuzzer->args.submit.job_id;
	replace(fuzzer->world->fences[below(fuzzer, DESCRIPTORS)], fuzzer->args.submit.fence_fd);
}

static void prepare_wait(struct fuzzer *fuzzer)
{
	fuzzer->args.wait.job_id = fuzzer->world->last_job[fuzzer->file];
	fuzzer->args.wait.deadline_ns =
		below(fuzzer, 2) ? monotonic_ns() + PATIENCE_MS * NS_PER_MS : 0;
}

static void prepare_export(struct fuzzer *fuzzer)
{
	fuzzer->args.export = (struct drm_neutron_export_range){
		.handle = some_handle(fuzzer),
		.flags = below(fuzzer, 2),
		.offset = some_pages(fuzzer, 0, 4),
		.size = some_pages(fuzzer, 1, 4),
	};
}

static void finish_export(struct fuzzer *fuzzer)
{
	replace(fuzzer->world->dmabufs[below(fuzzer, DESCRIPTORS)], fuzzer->args.export.fd);
}

static void prepare_bind(struct fuzzer *fuzzer)
{
	fuzzer->args.bind = (struct drm_neutron_bind){
		.handle = some_handle(fuzzer),
		.flags = below(fuzzer, 2),
		.offset = some_pages(fuzzer, 1, 4),
		.size = some_pages(fuzzer, 1, 2),
		.dmabuf_offset = some_pages(fuzzer, 0, 1),
		.fd = fuzzer->world->dmabufs[below(fuzzer, DESCRIPTORS)],
	};
}

static void prepare_unbind(struct fuzzer *fuzzer)
{
	fuzzer->args.unbind =
		(struct drm_neutron_unbind){ some_handle(fuzzer), 0, some_pages(fuzzer, 1, 4) };
}

#define TARGET(name, prepare, finish, mutable)                                  \
	{                                                                       \
#name, DRM_IOCTL_NEUTRON_##name, prepare, finish, mutable, 0, 0 \
	}

static struct target {
	const char *name;
	unsigned long request;
	void (*prepare)(struct fuzzer *fuzzer);
	void (*finish)(struct fuzzer *fuzzer);
	size_t mutable; /* leading bytes that may change; 0 is all */
	atomic_uint accepted, refused;
} targets[] = {
	TARGET(CREATE_BO, prepare_create, finish_create, 0),
	TARGET(SYNC_BO, prepare_sync, NULL, 0),
	TARGET(SUBMIT_JOB, prepare_submit_job, NULL, 0),
	/* The kernel writes through this pointer, and could be led into our own memory. */
	TARGET(QUERY, prepare_query, NULL, offsetof(struct drm_neutron_query, pointer)),
	TARGET(SUBMIT, prepare_submit, finish_submit, 0),
	TARGET(WAIT, prepare_wait, NULL, 0),
	TARGET(EXPORT_RANGE, prepare_export, finish_export, 0),
	TARGET(BIND, prepare_bind, NULL, 0),
	TARGET(UNBIND, prepare_unbind, NULL, 0),
};

static bool is_documented(int error)
{
	static const int known[] = { EINVAL, ENOENT, EFAULT, ENOMEM, ENOSPC, EBUSY,
				     E2BIG,  ETIME,  EEXIST, EACCES, EBADF };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (error == -known[i])
			return true;
	}
	return false;
}

static void try_target(struct fuzzer *fuzzer, struct target *target)
{
	unsigned long request = target->request;
	int ret;

	memset(&fuzzer->args, 0, sizeof(fuzzer->args));
	target->prepare(fuzzer);
	for (uint32_t left = below(fuzzer, 5) * 2 / 3; left; left--)
		mutate(fuzzer, &fuzzer->args, target->mutable ?: _IOC_SIZE(request));
	/* A longer structure, as a later program has. */
	if (!below(fuzzer, 16))
		request += (8UL * below(fuzzer, 8)) << _IOC_SIZESHIFT;
	if (target->prepare == prepare_create &&
	    fuzzer->args.create.size <= fuzzer->world->max_bo_size)
		fuzzer->args.create.size = MIN(fuzzer->args.create.size, LARGEST_BO);

	ret = call(file_of(fuzzer), request, &fuzzer->args);
	++*(ret ? &target->refused : &target->accepted);
	if (!ret && target->finish)
		target->finish(fuzzer);
	if (ret && !is_documented(ret)) {
		dprintf(STDOUT_FILENO, "# %s failed with %s\n", target->name, strerror(-ret));
		fuzzer->world->surprises++;
	}
}

static int open_file(const struct npu *npu)
{
	const int fd = npu_open(npu);
	uint32_t handle;

	for (int i = 0; i < HANDLES; i++)
		syncobj_create(fd, &handle);
	return fd;
}

/* The same object then has a handle in both files, or two in one. */
static void share_a_buffer(struct fuzzer *fuzzer)
{
	struct drm_prime_handle prime = { .handle = some_handle(fuzzer), .flags = DRM_RDWR };
	struct bo bo = { .fd = fuzzer->world->files[below(fuzzer, FILES)] };

	if (call(file_of(fuzzer), DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime))
		return;
	if (!call(bo.fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime) && prime.handle > HANDLES) {
		bo.handle = prime.handle;
		bo_destroy(&bo);
	}
	replace(fuzzer->world->dmabufs[below(fuzzer, DESCRIPTORS)], prime.fd);
}

static void *fuzz(void *argument)
{
	struct fuzzer *fuzzer = argument;

	for (uint64_t i = 0; i < campaign.length / THREADS; i++) {
		const uint32_t roll = below(fuzzer, 300);

		fuzzer->file = (int)below(fuzzer, FILES);
		if (!roll)
			replace(file_of(fuzzer), open_file(fuzzer->world->npu));
		else if (roll < 6)
			share_a_buffer(fuzzer);
		try_target(fuzzer, &targets[below(fuzzer, ARRAY_SIZE(targets))]);
	}
	return NULL;
}

FIXTURE(ioctls)
{
	struct npu npu;
	int fd;
	struct job job;
};

FIXTURE_SETUP(ioctls)
{
	SET_UP_NPU_AND_JOB(NULL, NULL);
}

FIXTURE_TEARDOWN(ioctls)
{
	EXPECT_EQ(0, npu_destroy(&self->npu));
}

static int make_world(struct world *world, const struct npu *npu, const struct job *bystander)
{
	struct drm_neutron_device_info info = { 0 };
	struct drm_neutron_query query = { DRM_NEUTRON_QUERY_DEVICE, sizeof(info),
					   (uintptr_t)&info };
	const int ret = call(bystander->bo.fd, DRM_IOCTL_NEUTRON_QUERY, &query);

	*world = (struct world){
		.npu = npu,
		.plan = bystander->plan,
		.max_bo_size = info.max_bo_size,
		.page_size = info.page_size,
	};
	for (int i = 0; i < FILES; i++)
		world->files[i] = open_file(npu);
	for (int i = 0; i < DESCRIPTORS; i++) {
		world->dmabufs[i] = dup(STDIN_FILENO);
		world->fences[i] = dup(STDIN_FILENO);
	}
	return ret;
}

static void end_world(const struct world *world)
{
	for (int i = 0; i < FILES; i++)
		close(world->files[i]);
	for (int i = 0; i < DESCRIPTORS; i++) {
		close(world->dmabufs[i]);
		close(world->fences[i]);
	}
}

TEST_F_TIMEOUT(ioctls, survive_random_arguments, CAMPAIGN_TIMEOUT_S)
{
	static struct fuzzer fuzzers[THREADS];
	pthread_t threads[THREADS];
	uint64_t seed = campaign.seed;
	struct world world;

	ASSERT_EQ(0, job_run(&self->job));
	ASSERT_EQ(0, make_world(&world, &self->npu, &self->job));
	for (int i = 0; i < THREADS; i++) {
		fuzzers[i] = (struct fuzzer){ .world = &world, .seed = random_next(&seed) };
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, fuzz, &fuzzers[i]));
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	end_world(&world);

	EXPECT_EQ(0, atomic_load(&world.surprises));
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		TH_LOG("%s: %u accepted, %u refused", targets[i].name, targets[i].accepted,
		       targets[i].refused);
		EXPECT_TRUE(targets[i].accepted && targets[i].refused);
	}

	/* The fuzzed jobs used the bystander's offsets, in buffers at the same device addresses. */
	ASSERT_EQ(0, bo_sync(&self->job.bo, DRM_NEUTRON_SYNC_FROM_DEVICE, 0, self->job.bo.size));
	EXPECT_TRUE(job_is_right(&self->job));
	EXPECT_EQ(0, job_run(&self->job));
	job_destroy(&self->job);
	close(self->fd);
	EXPECT_TRUE(npu_power_off(&self->npu));
	EXPECT_TRUE(eventually(npu_holds_nothing(&self->npu)));
}

int main(int argc, char **argv)
{
	return campaign_parse(&campaign, "CALLS", argc, argv) ? test_harness_run(1, argv) : 2;
}
