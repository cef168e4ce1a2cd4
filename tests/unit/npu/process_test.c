// SPDX-License-Identifier: MIT
/* What a long-lived process does to the library: it forks, and its model files are replaced. */
#include <fcntl.h>
#include <stdlib.h>

#include "support/child.h"
#include "support/sim_fixture.h"

static struct neutron_error error;

#define is_inherited(call) ((call) == -ECHILD && strstr(error.message, "before fork()"))

static void require_refusals(const struct sim_fixture *rig)
{
	int8_t data[ADDER_ELEMENTS] = { 0 };
	struct neutron_session *session;
	struct neutron_job *job = rig->job;
	void *memory;
	int fd;

	child_requires(is_inherited(neutron_device_check(rig->device, &error)));
	child_requires(is_inherited(
		neutron_session_create(rig->device, rig->graph, NULL, &session, &error)));
	child_requires(is_inherited(neutron_job_create(rig->session, &job, &error)));
	child_requires(is_inherited(neutron_job_check(job, &error)));
	child_requires(
		is_inherited(neutron_job_set_input(job, 0, data, sizeof(data), NULL, &error)));
	child_requires(
		is_inherited(neutron_job_get_output(job, 0, data, sizeof(data), NULL, &error)));
	child_requires(
		is_inherited(neutron_job_get_memory(job, NEUTRON_INPUT, 0, &memory, NULL, &error)));
	child_requires(is_inherited(neutron_job_export(job, NEUTRON_INPUT, 0, &fd, &error)));
	child_requires(is_inherited(neutron_job_bind(job, NEUTRON_INPUT, 0, -1, 0, &error)));
	child_requires(is_inherited(neutron_job_add_fence(job, 0, &error)));
	child_requires(is_inherited(neutron_job_submit(job, &error)));
	child_requires(is_inherited(neutron_job_wait(job, 0, &error)));
	child_requires(is_inherited(neutron_job_run(job, &error)));
	child_requires(is_inherited(neutron_job_get_fd(job, &error)));
	child_requires(is_inherited(neutron_job_get_profile(job, NULL, 0, &error)));
}

/* A second session would get the numbers of any handles that the child had closed. */
static void a_child_can_only_free_and_the_parent_is_unaffected(void **state)
{
	for (int in_flight = 0; in_flight < 2; in_flight++) {
		struct sim_fixture rig =
			sim_fixture_create(NULL, USUAL_ADDER, SESSION(.job_count = 2));
		struct neutron_session *later;
		struct neutron_job *other;
		pid_t child;

		assert_ok(adder_run(rig.job, 1, &error), &error);
		if (in_flight)
			assert_ok(adder_start(rig.job, 2, &error), &error);
		child = child_start();
		if (!child) {
			require_refusals(&rig);
			sim_fixture_destroy(&rig);
			_exit(0);
		}
		assert_child_succeeds(child);

		assert_ok(neutron_device_check(rig.device, &error), &error);
		assert_ok(neutron_session_create(rig.device, rig.graph, NULL, &later, &error),
			  &error);
		assert_ok(neutron_job_create(later, &other, &error), &error);
		assert_ok(adder_finish(rig.job, 1 + in_flight, &error), &error);
		assert_ok(adder_run(rig.job, 3, &error), &error);
		assert_ok(adder_run(other, 4, &error), &error);
		neutron_job_free(other);
		neutron_session_free(later);
		sim_fixture_destroy(&rig);
	}
}

static void a_child_has_its_own_copy_of_the_tensors(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NULL, USUAL_ADDER, SESSION());
	void *input, *output;
	pid_t child;

	assert_ok(neutron_job_get_memory(rig.job, NEUTRON_INPUT, 0, &input, NULL, &error), &error);
	assert_ok(neutron_job_get_memory(rig.job, NEUTRON_OUTPUT, 0, &output, NULL, &error),
		  &error);
	assert_ok(adder_run(rig.job, 1, &error), &error);
	adder_fill(input, 2);
	child = child_start();
	if (!child) {
		child_requires(adder_is_right(output, 1));
		adder_fill(input, 3);
		_exit(0);
	}
	assert_child_succeeds(child);
	assert_ok(neutron_job_run(rig.job, &error), &error);
	assert_true(adder_is_right(output, 2));
	sim_fixture_destroy(&rig);
}

static void a_child_can_open_the_device_for_itself(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NULL, USUAL_ADDER, SESSION());
	pid_t child = child_start();

	if (!child) {
		struct sim_fixture own = { 0 };

		child_requires(!neutron_device_open(test_device_name(), NULL, &own.device, &error));
		child_requires(
			!neutron_session_create(own.device, rig.graph, NULL, &own.session, &error));
		child_requires(!neutron_job_create(own.session, &own.job, &error));
		sim_fixture_destroy(&rig);
		child_requires(!adder_run(own.job, 1, &error));
		sim_fixture_destroy(&own);
		_exit(0);
	}
	assert_ok(adder_run(rig.job, 2, &error), &error);
	assert_child_succeeds(child);
	sim_fixture_destroy(&rig);
}

static void an_open_model_does_not_depend_on_its_file(void **state)
{
	struct sample file = USUAL_ADDER, other = ADDER(.elements = ADDER_ELEMENTS, .addend = 9);
	char path[] = "/tmp/neutron-model-XXXXXX";
	struct neutron_model *model;
	int fd = mkstemp(path);

	assert_int_equal(write(fd, file.data, file.size), file.size);
	assert_ok(neutron_model_open(path, NULL, &model, &error), &error);
	assert_memory_not_equal(file.data, other.data, file.size);
	assert_int_equal(pwrite(fd, other.data, other.size, 0), other.size);
	assert_memory_equal(neutron_model_get_info(model)->file.data, file.data, file.size);
	assert_int_equal(ftruncate(fd, 0), 0);
	assert_memory_equal(neutron_model_get_info(model)->file.data, file.data, file.size);
	neutron_model_free(model);

	assert_int_equal(ftruncate(fd, ((off_t)1 << 32) + 1), 0);
	assert_refused(neutron_model_open(path, NULL, &model, &error), -E2BIG, &error,
		       "larger than the limit");
	close(fd);
	unlink(path);
	free(other.data);
	free(file.data);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_can_only_free_and_the_parent_is_unaffected),
		cmocka_unit_test(a_child_has_its_own_copy_of_the_tensors),
		cmocka_unit_test(a_child_can_open_the_device_for_itself),
		cmocka_unit_test(an_open_model_does_not_depend_on_its_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
