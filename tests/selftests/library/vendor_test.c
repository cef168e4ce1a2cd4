// SPDX-License-Identifier: MIT
/*
 * The back end for NXP's driver, on the stand-in. The stand-in reports a violation wherever that
 * driver would corrupt memory, and the teardown fails the test on any.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>

#include "base/util.h"
#include "board.h"
#include "support/child.h"
#include "support/guest/vendor_fixture.h"

#define NODE FIRMWARE_VENDOR_NODE
#define PROCESSES 4
#define ROUNDS 6

static struct neutron_error error;

static void become(enum neutron_virt_vendor generation)
{
	board_replace((struct firmware_board){ .vendor = generation });
}

static void it_is_listed_unopened_and_after_accel_nodes(void **state)
{
	struct neutron_node_info node = { .size = sizeof(node) };
	const struct neutron_device_info *info;
	struct neutron_device *device;
	struct npu accel;
	char **paths;

	assert_int_equal(npu_create(&accel, NULL, NULL), 0);
	assert_int_equal(neutron_device_list(&paths, &error), 2);
	assert_string_equal(paths[0], accel.paths.node);
	assert_string_equal(paths[1], NODE);
	free(paths);
	assert_int_equal(npu_destroy(&accel), 0);
	assert_ok(neutron_device_peek(NODE, &node, &error), &error);
	assert_int_equal(node.interface, NEUTRON_INTERFACE_VENDOR);
	assert_string_equal(node.target, "virt");
	assert_int_equal(npu_counters(&npu).boots, 0);

	assert_ok(neutron_device_open(NULL, NULL, &device, &error), &error);
	assert_int_equal(npu_counters(&npu).boots, 1);
	info = neutron_device_get_info(device);
	assert_string_equal(info->name, NODE);
	assert_false(info->isolated || info->can_export || info->can_bind);
	assert_ok(neutron_device_check(device, &error), &error);
	npu_unplug(&npu);
	assert_refused(neutron_device_check(device, &error), -ENODEV, &error, "is gone");
	neutron_device_close(device);
}

static void a_job_on_a_device_that_is_gone_says_so(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NODE, USUAL_ADDER, SESSION());

	npu_behave(&npu, .hold = true);
	assert_ok(adder_start(rig.job, 1, &error), &error);
	assert_true(eventually(npu_counters(&npu).jobs == 1));
	npu_unplug(&npu);
	assert_refused(adder_finish(rig.job, 1, &error), -ENODEV, &error, "is gone");
	assert_refused(adder_run(rig.job, 2, &error), -ENODEV, &error, "is gone");
	sim_fixture_destroy(&rig);
}

static void older_generations_are_named_and_get_no_job(void **state)
{
	static const char *const names[] = {
		[NEUTRON_VIRT_VENDOR_A] = "of generation A",
		[NEUTRON_VIRT_VENDOR_B] = "of generation B",
		[NEUTRON_VIRT_VENDOR_C] = "of generation C",
	};
	struct neutron_device *device;

	for (int generation = NEUTRON_VIRT_VENDOR_A; generation <= NEUTRON_VIRT_VENDOR_C;
	     generation++) {
		become(generation);
		assert_refused(neutron_device_open(NODE, NULL, &device, &error), -ENOTSUP, &error,
			       names[generation]);
		assert_int_equal(npu_counters(&npu).jobs, 0);
	}
}

static void each_form_of_generation_d_works_at_its_worst(void **state)
{
	for (int generation = NEUTRON_VIRT_VENDOR_EARLY_D; generation <= NEUTRON_VIRT_VENDOR_D2;
	     generation++) {
		struct sim_fixture rig;

		become(generation);
		npu_behave(&npu, .hardware = FIRMWARE_WORST_TIMING | NEUTRON_VIRT_FOREIGN_FIRMWARE,
			   .idle = generation == NEUTRON_VIRT_VENDOR_D2 ? 0xa1 : 0);
		rig = sim_fixture_create(NODE, USUAL_ADDER, SESSION());
		for (int run = 0; run < 3; run++)
			assert_ok(adder_run(rig.job, run, &error), &error);
		assert_int_equal(npu_counters(&npu).jobs, 3);
		sim_fixture_destroy(&rig);
	}
}

static void dma_bufs_are_refused_with_the_reason(void **state)
{
	struct sim_fixture rig =
		sim_fixture_create(NODE, USUAL_ADDER, SESSION(.flags = NEUTRON_SESSION_SHAREABLE));
	int fd;

	assert_refused(neutron_job_export(rig.job, NEUTRON_INPUT, 0, &fd, &error), -ENOTSUP, &error,
		       "NXP's driver cannot");
	assert_refused(neutron_job_bind(rig.job, NEUTRON_INPUT, 0, 0, 0, &error), -ENOTSUP, &error,
		       "NXP's driver cannot");
	sim_fixture_destroy(&rig);
}

/* Each loads a graph anew in every round, so that buffers are made beside the others' jobs. */
static void be_a_client(const struct neutron_graph *graph, uint64_t seed)
{
	struct neutron_device *device;

	child_requires(!neutron_device_open(NODE, NULL, &device, &error));
	for (int round = 0; round < ROUNDS; round++, seed += 2) {
		struct neutron_session *session;
		struct neutron_job *jobs[2];

		child_requires(!neutron_session_create(device, graph, &SESSION(.job_count = 2),
						       &session, &error));
		for (int i = 0; i < 2; i++) {
			child_requires(!neutron_job_create(session, &jobs[i], &error));
			child_requires(!adder_start(jobs[i], seed + i, &error));
		}
		for (int i = 0; i < 2; i++) {
			child_requires(!adder_finish(jobs[i], seed + i, &error));
			neutron_job_free(jobs[i]);
		}
		neutron_session_free(session);
	}
	_exit(0);
}

static void four_processes_get_right_answers_at_once(void **state)
{
	struct sim_fixture rig = sim_fixture_create("sim", USUAL_ADDER, SESSION());
	pid_t children[PROCESSES];

	npu_behave(&npu, .hardware = FIRMWARE_WORST_TIMING);
	for (int i = 0; i < PROCESSES; i++) {
		children[i] = child_start();
		if (!children[i])
			be_a_client(rig.graph, UINT64_C(100) * i);
	}
	for (int i = 0; i < PROCESSES; i++)
		assert_child_succeeds(children[i]);
	assert_int_equal(npu_counters(&npu).jobs_done, PROCESSES * ROUNDS * 2);
	sim_fixture_destroy(&rig);
}

static void a_hung_job_times_out_and_its_buffer_outlives_its_session(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NODE, USUAL_ADDER, SESSION());
	int descriptors = count_descriptors();
	struct neutron_session *session;
	struct neutron_job *job;

	assert_ok(neutron_session_create(rig.device, rig.graph, &SESSION(.timeout_ms = 100),
					 &session, &error),
		  &error);
	assert_ok(neutron_job_create(session, &job, &error), &error);
	npu_behave(&npu, .fault = FAULT_HANG, .fault_count = 1);
	assert_ok(adder_start(job, 1, &error), &error);
	assert_true(becomes_readable(neutron_job_get_fd(job, &error), PATIENCE_MS));
	assert_refused(adder_finish(job, 1, &error), -ETIMEDOUT, &error, "after 100 ms");
	assert_non_null(strstr(error.message, "firmware 3.2"));
	neutron_job_free(job);
	neutron_session_free(session);
	assert_int_equal(count_descriptors(), descriptors + 1);

	assert_ok(adder_run(rig.job, 2, &error), &error);
	assert_int_equal(count_descriptors(), descriptors);
	sim_fixture_destroy(&rig);
}

static void a_slow_job_times_out_but_is_not_closed_while_it_runs(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NODE, USUAL_ADDER, SESSION(.timeout_ms = 1));
	int ret;

	/* On a busy machine the job can be over before the library first looks. */
	npu_behave(&npu, .job_us = 300 * 1000);
	assert_true(eventually((ret = adder_run(rig.job, 1, &error))));
	assert_refused(ret, -ETIMEDOUT, &error, "still running after 1 ms");
	sim_fixture_destroy(&rig);
}

static void firmware_that_is_too_new_for_the_kernel_is_named(void **state)
{
	struct sim_fixture rig;

	npu_behave(&npu, .idle = 0xa1);
	vendor_set_timeout(1000);
	rig = sim_fixture_create(NODE, USUAL_ADDER, SESSION(.timeout_ms = 100));
	assert_true(eventually(adder_run(rig.job, 1, &error) == -ETIMEDOUT &&
			       strstr(error.message, "firmware 3.2")));
	npu_behave(&npu);
	vendor_set_timeout(PATIENCE_MS);
	sim_fixture_destroy(&rig);
}

static void a_job_that_is_not_taken_fails_and_runs_again(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NODE, USUAL_ADDER, SESSION());

	assert_ok(adder_run(rig.job, 1, &error), &error);
	vendor_set_timeout(500);
	npu_behave(&npu, .fault = FAULT_NO_ACK);
	assert_refused(adder_run(rig.job, 2, &error), -EIO, &error, "did not take the job");
	npu_behave(&npu);
	vendor_set_timeout(PATIENCE_MS);
	assert_ok(adder_run(rig.job, 3, &error), &error);
	sim_fixture_destroy(&rig);
}

/* The outputs of the run before are still in the buffer, and must not pass for this one's. */
static void a_failed_job_fails_even_when_its_code_is_lost(void **state)
{
	static const struct {
		enum neutron_virt_vendor generation;
		uint32_t hardware, code;
		const char *cause;
	} cases[] = {
		{ NEUTRON_VIRT_VENDOR_D, 0, FIRMWARE_DEFAULT_ERROR, "code 0x1ba02" },
		{ NEUTRON_VIRT_VENDOR_D, FIRMWARE_WORST_TIMING, 0, "lost the error code" },
		{ NEUTRON_VIRT_VENDOR_D2, FIRMWARE_WORST_TIMING, FIRMWARE_DEFAULT_ERROR,
		  "code 0x1ba02" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct sim_fixture rig;

		become(cases[i].generation);
		rig = sim_fixture_create(NODE, USUAL_ADDER, SESSION());
		assert_ok(adder_run(rig.job, 1, &error), &error);
		npu_behave(&npu, .fault = FAULT_ERROR, .hardware = cases[i].hardware);
		assert_refused(adder_run(rig.job, 1, &error), -EREMOTEIO, &error, cases[i].cause);
		assert_int_equal(neutron_job_get_firmware_error(rig.job), cases[i].code);
		npu_behave(&npu);
		assert_ok(adder_run(rig.job, 2, &error), &error);
		sim_fixture_destroy(&rig);
	}
}

static void no_value_of_an_output_is_mistaken_for_a_failure(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NODE, ADDER(.elements = 1), SESSION());

	for (int value = INT8_MIN; value <= INT8_MAX; value++) {
		int8_t input = (int8_t)value, output;

		assert_ok(neutron_job_set_input(rig.job, 0, &input, 1, NULL, &error), &error);
		assert_ok(neutron_job_run(rig.job, &error), &error);
		assert_ok(neutron_job_get_output(rig.job, 0, &output, 1, NULL, &error), &error);
		assert_int_equal(output, input);
	}
	/* The one value that equals the marker needs a second run. */
	assert_int_equal(npu_counters(&npu).jobs, 257);
	sim_fixture_destroy(&rig);
}

static void a_buffer_that_the_program_closed_never_reaches_the_kernel(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NODE, USUAL_ADDER, SESSION());
	int fd = neutron_device_get_info(rig.device)->fd + 1, kept = dup(fd);

	assert_int_equal(dup2(STDERR_FILENO, fd), fd);
	assert_refused(adder_run(rig.job, 1, &error), -EBADF, &error, "closed descriptor");
	assert_int_equal(dup2(kept, fd), fd);
	close(kept);
	assert_ok(adder_run(rig.job, 1, &error), &error);
	sim_fixture_destroy(&rig);
}

static pid_t start_a_held_job(const struct neutron_graph *graph, bool then_exit)
{
	uint64_t jobs = npu_counters(&npu).jobs;
	struct sim_fixture own = { 0 };
	int started[2];
	char byte = 0;
	pid_t child;

	npu_behave(&npu, .hold = true);
	assert_int_equal(pipe(started), 0);
	child = child_start();
	if (!child) {
		void *input;

		/* A shell has its background jobs ignore it. */
		signal(SIGINT, SIG_DFL);
		child_requires(!neutron_device_open(NODE, NULL, &own.device, &error));
		child_requires(
			!neutron_session_create(own.device, graph, NULL, &own.session, &error));
		child_requires(!neutron_job_create(own.session, &own.job, &error));
		neutron_job_get_memory(own.job, NEUTRON_INPUT, 0, &input, NULL, &error);
		child_requires(
			!(then_exit ? neutron_job_submit : neutron_job_run)(own.job, &error));
		child_requires(read(started[0], &byte, 1) == 1);
		if (!then_exit)
			pause();
		exit(0);
	}
	assert_true(eventually(npu_counters(&npu).jobs > jobs));
	assert_int_equal(write(started[1], &byte, 1), 1);
	close(started[0]);
	close(started[1]);
	return child;
}

static void exit_and_ctrl_c_let_the_running_job_end(void **state)
{
	struct sim_fixture rig = sim_fixture_create("sim", USUAL_ADDER, SESSION());

	for (int by_exit = 0; by_exit < 2; by_exit++) {
		pid_t child = start_a_held_job(rig.graph, by_exit);
		int status;

		if (!by_exit)
			kill(child, SIGINT);
		sleep_ms(100);
		npu_behave(&npu);
		assert_int_equal(waitpid(child, &status, 0), child);
		assert_int_equal(status, by_exit ? 0 : SIGINT);
	}
	assert_int_equal(npu_counters(&npu).jobs_done, 2);
	sim_fixture_destroy(&rig);
}

static void a_job_waits_while_another_process_has_the_node(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NODE, USUAL_ADDER, SESSION());
	int other = open(NODE, O_RDWR | O_CLOEXEC);

	assert_int_equal(flock(other, LOCK_EX), 0);
	assert_ok(adder_start(rig.job, 1, &error), &error);
	assert_int_equal(neutron_job_wait(rig.job, 200, &error), -EINPROGRESS);
	assert_int_equal(npu_counters(&npu).jobs, 0);
	close(other);
	assert_ok(adder_finish(rig.job, 1, &error), &error);
	sim_fixture_destroy(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		VENDOR_TEST(it_is_listed_unopened_and_after_accel_nodes),
		VENDOR_TEST(a_job_on_a_device_that_is_gone_says_so),
		VENDOR_TEST(older_generations_are_named_and_get_no_job),
		VENDOR_TEST(each_form_of_generation_d_works_at_its_worst),
		VENDOR_TEST(dma_bufs_are_refused_with_the_reason),
		VENDOR_TEST(four_processes_get_right_answers_at_once),
		VENDOR_TEST(a_hung_job_times_out_and_its_buffer_outlives_its_session),
		VENDOR_TEST(a_slow_job_times_out_but_is_not_closed_while_it_runs),
		VENDOR_TEST(firmware_that_is_too_new_for_the_kernel_is_named),
		VENDOR_TEST(a_job_that_is_not_taken_fails_and_runs_again),
		VENDOR_TEST(a_failed_job_fails_even_when_its_code_is_lost),
		VENDOR_TEST(no_value_of_an_output_is_mistaken_for_a_failure),
		VENDOR_TEST(a_buffer_that_the_program_closed_never_reaches_the_kernel),
		VENDOR_TEST(exit_and_ctrl_c_let_the_running_job_end),
		VENDOR_TEST(a_job_waits_while_another_process_has_the_node),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
