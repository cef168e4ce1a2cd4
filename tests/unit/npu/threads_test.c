// SPDX-License-Identifier: MIT
/* The thread rules. `make check-runtime-threads` runs this under ThreadSanitizer. */
#include <pthread.h>

#include "support/sim_fixture.h"

#define THREADS 6
#define ROUNDS 10

struct worker {
	pthread_t thread;
	const struct sim_fixture *shared;
	uint64_t index;
	int result;
	struct neutron_error error;
};

static int use_session(struct neutron_session *session, uint64_t seed, struct neutron_error *error)
{
	struct neutron_job *jobs[2] = { 0 };
	int ret = 0;

	for (int i = 0; !ret && i < 2; i++) {
		ret = neutron_job_create(session, &jobs[i], error);
		ret = ret ?: adder_start(jobs[i], seed + i, error);
	}
	if (!ret && !becomes_readable(neutron_job_get_fd(jobs[1], error), -1))
		ret = -EIO;
	for (int i = 0; i < 2; i++) {
		ret = ret ?: adder_finish(jobs[i], seed + i, error);
		neutron_job_free(jobs[i]);
	}
	return ret;
}

/* Take turns between the shared session and one's own, made from the shared model and device. */
static void *work(void *argument)
{
	struct worker *worker = argument;
	const struct sim_fixture *shared = worker->shared;
	int ret = 0;

	for (uint64_t round = 0; !ret && round < ROUNDS; round++) {
		uint64_t seed = (worker->index * ROUNDS + round) * 4;
		struct neutron_session *own = NULL;

		ret = use_session(shared->session, seed, &worker->error);
		if (!ret)
			ret = neutron_session_create(shared->device, shared->graph,
						     &SESSION(.job_count = 2), &own,
						     &worker->error);
		ret = ret ?: use_session(own, seed + 2, &worker->error);
		neutron_session_free(own);
	}
	worker->result = ret;
	return NULL;
}

static void threads_share_a_model_a_device_and_a_session(void **state)
{
	struct sim_fixture rig = sim_fixture_create(
		NULL, USUAL_ADDER,
		SESSION(.job_count = 4 * THREADS, .flags = NEUTRON_SESSION_TIMINGS));
	struct worker workers[THREADS];

	for (int i = 0; i < THREADS; i++) {
		workers[i] = (struct worker){ .shared = &rig, .index = i };
		assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(workers[i].thread, NULL);
	for (int i = 0; i < THREADS; i++)
		assert_ok(workers[i].result, &workers[i].error);
	sim_fixture_destroy(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_share_a_model_a_device_and_a_session),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
