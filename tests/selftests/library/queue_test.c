// SPDX-License-Identifier: MIT
/* Fences and the queue's limits, which must be the same on every back end. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/util.h"
#include "board.h"
#include "support/guest/dmabuf.h"

#define QUEUE_DEPTH 64
#define RESULT_LIMIT 1024
#define THREADS 100

static struct neutron_error error;

/* Another NPU stands in for a camera: the fence of its job signals when the test lets it. */
static struct producer {
	struct npu npu;
	struct job job;
	int fd, fence;
} producer;

static void start_producer(void)
{
	assert_int_equal(npu_create(&producer.npu, NULL, NULL), 0);
	npu_behave(&producer.npu, .hold = true);
	producer.fd = npu_open(&producer.npu);
	assert_int_equal(job_create(&producer.job, producer.fd, 64), 0);
	assert_int_equal(job_start(&producer.job), 0);
	producer.fence = syncobj_export(producer.fd, producer.job.syncobj);
	assert_true(producer.fence >= 0);
}

static void finish_producer(void)
{
	npu_behave(&producer.npu);
	assert_int_equal(job_finish(&producer.job), 0);
	close(producer.fence);
	job_destroy(&producer.job);
	close(producer.fd);
	assert_int_equal(npu_destroy(&producer.npu), 0);
}

static void a_job_reads_its_input_only_after_its_fences(void **state)
{
	for (int as_dmabuf = 0; as_dmabuf < 2; as_dmabuf++) {
		struct sim_fixture rig = sim_fixture_create(*state, USUAL_ADDER, SESSION());
		void *input;
		int fd;

		start_producer();
		fd = as_dmabuf ? bo_export_whole(&producer.job.bo) : dup(producer.fence);
		assert_ok(neutron_job_add_fence(rig.job, fd, &error), &error);
		close(fd);
		assert_ok(neutron_job_get_memory(rig.job, NEUTRON_INPUT, 0, &input, NULL, &error),
			  &error);
		assert_ok(neutron_job_submit(rig.job, &error), &error);
		assert_int_equal(neutron_job_wait(rig.job, 200, &error), -EINPROGRESS);
		assert_refused(neutron_job_add_fence(rig.job, producer.fence, &error), -EBUSY,
			       &error, "in flight");

		adder_fill(input, 7);
		finish_producer();
		assert_ok(adder_finish(rig.job, 7, &error), &error);
		assert_ok(adder_run(rig.job, 8, &error), &error);
		sim_fixture_destroy(&rig);
	}
}

static void fences_are_checked_counted_and_given_back(void **state)
{
	struct sim_fixture rig = sim_fixture_create(*state, USUAL_ADDER, SESSION());
	int descriptors = count_descriptors();

	start_producer();
	assert_refused(neutron_job_add_fence(rig.job, -1, &error), -EINVAL, &error, "neither");
	assert_refused(neutron_job_add_fence(rig.job, producer.fd, &error), -EINVAL, &error,
		       "neither a sync_file nor a dma-buf");
	for (int i = 0; i < NEUTRON_MAX_FENCES; i++)
		assert_ok(neutron_job_add_fence(rig.job, producer.fence, &error), &error);
	assert_refused(neutron_job_add_fence(rig.job, producer.fence, &error), -E2BIG, &error,
		       "16 fences at most");
	finish_producer();
	assert_ok(adder_run(rig.job, 1, &error), &error);
	assert_int_equal(count_descriptors(), descriptors);
	sim_fixture_destroy(&rig);
}

static void create_jobs(const struct sim_fixture *rig, struct neutron_job **jobs, int count)
{
	struct neutron_session *session = NULL;
	void *input;

	for (int i = 0; i < count; i++) {
		if (i % NEUTRON_MAX_JOBS == 0) {
			neutron_session_free(session);
			assert_ok(neutron_session_create(rig->device, rig->graph,
							 &SESSION(.job_count = NEUTRON_MAX_JOBS),
							 &session, &error),
				  &error);
		}
		assert_ok(neutron_job_create(session, &jobs[i], &error), &error);
		assert_ok(neutron_job_get_memory(jobs[i], NEUTRON_INPUT, 0, &input, NULL, &error),
			  &error);
	}
	neutron_session_free(session);
}

struct caller {
	pthread_t thread;
	struct neutron_job *job;
	uint64_t seed;
	int result;
	struct neutron_error error;
};

static atomic_int callers_started, callers_done;

static void *call_run(void *argument)
{
	struct caller *caller = argument;
	void *input;

	neutron_job_get_memory(caller->job, NEUTRON_INPUT, 0, &input, NULL, NULL);
	adder_fill(input, caller->seed);
	callers_started++;
	caller->result = neutron_job_run(caller->job, &caller->error) ?:
				 adder_finish(caller->job, caller->seed, &caller->error);
	callers_done++;
	return NULL;
}

static void a_full_queue_refuses_a_submit_and_holds_up_a_run(void **state)
{
	struct sim_fixture rig = sim_fixture_create(*state, USUAL_ADDER, SESSION());
	struct neutron_job *jobs[QUEUE_DEPTH + THREADS];
	static struct caller callers[THREADS];

	create_jobs(&rig, jobs, ARRAY_SIZE(jobs));
	start_producer();
	assert_ok(neutron_job_add_fence(jobs[0], producer.fence, &error), &error);
	for (int i = 0; i < QUEUE_DEPTH; i++)
		assert_ok(adder_start(jobs[i], i, &error), &error);
	assert_refused(adder_start(rig.job, 1, &error), -EAGAIN, &error, "is full");

	callers_started = callers_done = 0;
	for (int i = 0; i < THREADS; i++) {
		callers[i] = (struct caller){ .job = jobs[QUEUE_DEPTH + i], .seed = 100 + i };
		assert_int_equal(pthread_create(&callers[i].thread, NULL, call_run, &callers[i]),
				 0);
	}
	assert_true(eventually(callers_started == THREADS));
	sleep_ms(100);
	assert_int_equal(callers_done, 0);

	finish_producer();
	for (int i = 0; i < THREADS; i++) {
		pthread_join(callers[i].thread, NULL);
		assert_ok(callers[i].result, &callers[i].error);
	}
	for (int i = 0; i < QUEUE_DEPTH; i++)
		assert_ok(adder_finish(jobs[i], i, &error), &error);
	assert_ok(adder_run(rig.job, 1, &error), &error);
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		neutron_job_free(jobs[i]);
	sim_fixture_destroy(&rig);
}

/* Waiting for room would never end here, as only the caller itself can make some. */
static void results_that_nobody_collects_refuse_even_a_run(void **state)
{
	struct sim_fixture rig = sim_fixture_create(*state, ADDER(.elements = 16), SESSION());
	static struct neutron_job *jobs[RESULT_LIMIT + 1];

	create_jobs(&rig, jobs, ARRAY_SIZE(jobs));
	for (int i = 0; i < RESULT_LIMIT; i++)
		assert_true(eventually(!neutron_job_submit(jobs[i], &error)));
	assert_refused(neutron_job_run(jobs[RESULT_LIMIT], &error), -EAGAIN, &error,
		       "nobody has waited for 1024");
	assert_ok(neutron_job_wait(jobs[0], NEUTRON_WAIT_FOREVER, &error), &error);
	assert_ok(neutron_job_run(jobs[RESULT_LIMIT], &error), &error);
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		neutron_job_free(jobs[i]);
	sim_fixture_destroy(&rig);
}

static void the_limits_are_the_drivers(void **state)
{
	struct sim_fixture rig =
		sim_fixture_create(*state, USUAL_ADDER, SESSION(.timeout_ms = 3600 * 1000));
	const struct neutron_device_info *info = neutron_device_get_info(rig.device);
	struct drm_neutron_device_info driver;
	struct drm_neutron_query query = { .size = sizeof(driver), .pointer = (uintptr_t)&driver };

	start_producer();
	assert_int_equal(call(producer.fd, DRM_IOCTL_NEUTRON_QUERY, &query), 0);
	finish_producer();
	assert_int_equal(driver.max_queued_jobs, QUEUE_DEPTH);
	assert_int_equal(driver.max_results, RESULT_LIMIT);
	assert_int_equal(info->max_timeout_ms, driver.max_timeout_ms);
	assert_int_equal(info->max_buffer_bytes, driver.max_bo_size);
	assert_ok(adder_run(rig.job, 1, &error), &error);
	sim_fixture_destroy(&rig);
}

static int on_sim(void **state)
{
	*state = "sim";
	return 0;
}

#define ON(name, setup, teardown, test) \
	((struct CMUnitTest){ #test " on " name, test, setup, teardown, NULL })
#define ON_EACH(test)                                                               \
	ON("sim", on_sim, NULL, test), ON("accel", board_plug, board_unplug, test), \
		ON("NXP's node", board_plug_vendor, board_unplug, test)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_EACH(a_job_reads_its_input_only_after_its_fences),
		ON_EACH(fences_are_checked_counted_and_given_back),
		ON_EACH(a_full_queue_refuses_a_submit_and_holds_up_a_run),
		ON_EACH(the_limits_are_the_drivers),
		/* The library counts these for all back ends, and the jobs take long in a guest. */
		cmocka_unit_test_setup(results_that_nobody_collects_refuse_even_a_run, on_sim),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
