// SPDX-License-Identifier: MIT
/*
 * The first allocation of a call is made to fail, then the second, and so on until the call needs
 * no more. The kernel's checkers and the rig's teardown find what an error path gets wrong.
 */
#include <fcntl.h>

#include "support/guest/device_harness.h"

#define FAIL_NTH "/proc/thread-self/fail-nth"

struct attempt {
	struct device_fixture *rig;
	int dmabuf;
	int fd; /* what the call made, if it is a descriptor */
	uint32_t handle;
	struct drm_neutron_submit submit;
};

struct operation {
	int (*make)(struct attempt *attempt);
	/* With no failure armed: check what @make left, whatever its @result, and take it away. */
	int (*undo)(struct attempt *attempt, int result);
	int spared; /* this many steps at the start are never failed */
};

/* By default, only allocations that cannot sleep are failed, and each failure is logged. */
static int configure_injection(void)
{
	static const char *const settings[] = {
		"failslab/ignore-gfp-wait",
		"failslab/verbose",
		"fail_page_alloc/ignore-gfp-wait",
		"fail_page_alloc/verbose",
		"fail_page_alloc/ignore-gfp-highmem",
		"fail_page_alloc/min-order",
		"fail_usercopy/verbose",
	};
	char path[128];
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(settings); i++) {
		snprintf(path, sizeof(path), "/sys/kernel/debug/%s", settings[i]);
		ret = write_text(path, "0");
	}
	return ret;
}

/* Returns whether the failure was used up. These calls copy data too, so they can be its victim. */
static bool disarm(int control)
{
	char left[16];
	const bool used = pread(control, left, sizeof(left), 0) == 2 && left[0] == '0';

	while (pwrite(control, "0", 1, 0) < 0 && errno == EFAULT)
		;
	return used;
}

static void fail_each_step(struct __test_metadata *_metadata, struct device_fixture *rig,
			   const struct operation *operation)
{
	const int control = open(FAIL_NTH, O_RDWR | O_CLOEXEC);
	struct attempt attempt = { .rig = rig, .dmabuf = udmabuf_create(PAGE) };
	int step = operation->spared, failures = 0, result;
	bool injected;

	if (control < 0 || configure_injection())
		SKIP(return, "this kernel has no fault injection");

	do {
		char number[16];
		const int length = snprintf(number, sizeof(number), "%d", ++step);

		ASSERT_EQ(length, pwrite(control, number, length, 0));
		result = operation->make(&attempt);
		injected = disarm(control);

		failures += result == -ENOMEM;
		ASSERT_TRUE(!result || (injected && (result == -ENOMEM || result == -EFAULT)))
		TH_LOG("step %d gave %d", step, result);
		ASSERT_EQ(0, operation->undo(&attempt, result)) TH_LOG("after step %d", step);
	} while (injected);

	TH_LOG("%d steps, %d of them ENOMEM", step - operation->spared, failures);
	EXPECT_LT(0, failures);
}

/* The rig's client must come through unharmed, with its one buffer. */
static void fail_each_step_of_a_call(struct __test_metadata *_metadata, struct device_fixture *rig,
				     struct operation operation)
{
	fail_each_step(_metadata, rig, &operation);
	EXPECT_EQ(0, job_run(&rig->job));
	EXPECT_TRUE(eventually(npu_counters(&rig->npu).dma_bytes == MIB));
}

static int make_open(struct attempt *attempt)
{
	attempt->fd = npu_open(&attempt->rig->npu);
	return MIN(attempt->fd, 0);
}

static int undo_descriptor(struct attempt *attempt, int result)
{
	return result ? 0 : close(attempt->fd);
}

static int make_buffer(struct attempt *attempt)
{
	struct drm_neutron_create_bo create = { .size = MIB };

	return call(attempt->rig->fd, DRM_IOCTL_NEUTRON_CREATE_BO, &create);
}

static int undo_buffer(struct attempt *attempt, int result)
{
	struct bo bo = { .fd = attempt->rig->fd, .handle = attempt->rig->job.bo.handle + 1 };
	const bool existed = !bo_destroy(&bo);

	/* EFAULT can come from the DRM core, as it copies out the result of a call that worked. */
	return result == -EFAULT || existed == !result ? 0 : -EEXIST;
}

static int make_plain_job(struct attempt *attempt)
{
	return job_submit(&attempt->rig->job);
}

static int undo_plain_job(struct attempt *attempt, int result)
{
	return job_run(&attempt->rig->job);
}

/* A job with everything that allocates: ranges, both kinds of fence, a result and a sync_file. */
static int make_full_job(struct attempt *attempt)
{
	const struct job *job = &attempt->rig->job;
	const struct drm_neutron_range range = { job->plan.input, PAGE, DRM_NEUTRON_RANGE_INPUT,
						 0 };
	const struct drm_neutron_fence fences[] = {
		{ DRM_NEUTRON_FENCE_WAIT_SYNCOBJ, job->syncobj, 0 },
		{ DRM_NEUTRON_FENCE_SIGNAL_SYNCOBJ, job->syncobj, ++attempt->handle },
	};

	attempt->submit = submit_arguments(job);
	attempt->submit.flags |= DRM_NEUTRON_SUBMIT_FENCE_FD;
	attempt->submit.ranges = ARRAY_OF(&range, 1);
	attempt->submit.fences = ARRAY_OF(fences, ARRAY_SIZE(fences));
	return call(job->bo.fd, DRM_IOCTL_NEUTRON_SUBMIT, &attempt->submit);
}

static int undo_full_job(struct attempt *attempt, int result)
{
	const struct job *job = &attempt->rig->job;

	if (result)
		return job_wait(job);
	return job_collect(job, (int64_t)attempt->submit.job_id, NULL) ?:
		       close(attempt->submit.fence_fd);
}

static int make_binding(struct attempt *attempt)
{
	const struct job *job = &attempt->rig->job;

	return bo_bind(&job->bo, job->plan.input, PAGE, attempt->dmabuf, 0, 0);
}

static int undo_binding(struct attempt *attempt, int result)
{
	struct job *job = &attempt->rig->job;

	if (bo_unbind(&job->bo, job->plan.input) != (result ? -ENOENT : 0))
		return -EEXIST;
	return job_run(job);
}

static int make_export(struct attempt *attempt)
{
	attempt->fd = bo_export_range(&attempt->rig->job.bo, 0, PAGE, 0);
	return MIN(attempt->fd, 0);
}

/* The driver core and sysfs have errors of their own for want of memory. */
static int make_probe(struct attempt *attempt)
{
	const char *name = attempt->rig->npu.paths.name;

	return write_text("/sys/bus/platform/drivers/neutron/bind", name) ? -ENOMEM : 0;
}

static int undo_probe(struct attempt *attempt, int result)
{
	struct npu *npu = &attempt->rig->npu;

	if (npu_unbind(npu) != (result ? -ENODEV : 0))
		return -EEXIST;
	return eventually(npu_holds_nothing(npu)) ? 0 : -EBUSY;
}

/*
 * How many steps probe takes to find its resources, counted on a board that lacks its interrupt.
 * Those are spared: Linux 6.12 crashes when the DRM core cannot allocate a minor's device.
 */
static int steps_of_the_drm_core(void)
{
	const struct firmware_board board = { .flags = NEUTRON_VIRT_PLUG_NO_INTERRUPT };
	struct device_fixture broken;
	char left[16] = "";
	int control;

	control = open(FAIL_NTH, O_RDWR | O_CLOEXEC);
	if (control < 0 || configure_injection())
		return 0;

	if (npu_create(&broken.npu, &board, NULL) == -ENODEV &&
	    pwrite(control, "9999", 4, 0) == 4) {
		make_probe(&(struct attempt){ .rig = &broken });
		if (pread(control, left, sizeof(left) - 1, 0) < 0)
			left[0] = '\0';
		disarm(control);
	}
	close(control);
	npu_destroy(&broken.npu);
	return 9999 - (int)strtol(left, NULL, 10);
}

DEVICE_FIXTURE_ON_BOTH_BOARDS(allocation);

TEST_F(allocation, open)
{
	fail_each_step_of_a_call(_metadata, &self->rig,
				 (struct operation){ make_open, undo_descriptor, 0 });
}

/* Every page is a step, so the time grows with the square of their number. */
TEST_F_TIMEOUT(allocation, create_bo, 3000)
{
	fail_each_step_of_a_call(_metadata, &self->rig,
				 (struct operation){ make_buffer, undo_buffer, 0 });
}

TEST_F(allocation, submit_job)
{
	fail_each_step_of_a_call(_metadata, &self->rig,
				 (struct operation){ make_plain_job, undo_plain_job, 0 });
}

TEST_F(allocation, submit)
{
	ASSERT_EQ(0, job_run(&self->rig.job));
	fail_each_step_of_a_call(_metadata, &self->rig,
				 (struct operation){ make_full_job, undo_full_job, 0 });
	EXPECT_EQ(0, driver_counters(self->rig.fd).jobs_failed);
}

DEVICE_FIXTURE(with_iommu);

TEST_F(with_iommu, probe)
{
	struct operation probe = { .make = make_probe, .undo = undo_probe };
	/* The kernel warns if it finds the firmware file and then has no memory to read it. */
	const struct firmware_board board = { .image = "neutron-absent.elf" };
	struct device_fixture *rig = &self->rig, bare;

	ASSERT_EQ(0, job_destroy(&rig->job) ?: close(rig->fd) ?: npu_unbind(&rig->npu));
	probe.spared = steps_of_the_drm_core();
	ASSERT_EQ(0, npu_create(&bare.npu, &board, NULL) ?: npu_unbind(&bare.npu));
	fail_each_step(_metadata, &bare, &probe);
	EXPECT_EQ(0, npu_destroy(&bare.npu));

	ASSERT_EQ(0, npu_bind(&rig->npu));
	rig->fd = npu_open(&rig->npu);
	ASSERT_EQ(0, job_create(&rig->job, rig->fd, PAGE));
	EXPECT_EQ(0, job_run(&rig->job));
}

TEST_F(with_iommu, export_range)
{
	fail_each_step_of_a_call(_metadata, &self->rig,
				 (struct operation){ make_export, undo_descriptor, 0 });
}

TEST_F(with_iommu, bind)
{
	fail_each_step_of_a_call(_metadata, &self->rig,
				 (struct operation){ make_binding, undo_binding, 0 });
}

TEST_HARNESS_MAIN
