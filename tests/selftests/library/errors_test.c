// SPDX-License-Identifier: MIT
/* Each way in which a device or a job can fail, as an application sees it. */
#include <signal.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/time.h>

#include "base/clock.h"
#include "base/util.h"
#include "board.h"
#include "compat/node.h"
#include "support/child.h"

#define NOBODY 65534
#define NO_ACK_MS 2000

static struct neutron_error error;

static void the_default_is_the_first_node_and_never_sim(void **state)
{
	struct neutron_device *device;
	struct npu second;
	char **paths;

	assert_int_equal(npu_create(&second, NULL, NULL), 0);
	assert_int_equal(neutron_device_list(&paths, &error), 2);
	assert_string_equal(paths[0], npu.paths.node);
	assert_string_equal(paths[1], second.paths.node);
	assert_null(paths[2]);
	free(paths);
	assert_int_equal(npu_destroy(&second), 0);

	assert_ok(neutron_device_open(NULL, NULL, &device, &error), &error);
	assert_string_equal(neutron_device_get_info(device)->name, npu.paths.node);
	assert_true(neutron_device_get_info(device)->isolated);
	neutron_device_close(device);

	npu_unplug(&npu);
	assert_refused(neutron_device_open(NULL, NULL, &device, &error), -ENOENT, &error,
		       "no Neutron device");
}

static void a_node_without_permission_is_named(void **state)
{
	struct neutron_device *device;
	int ret;

	setfsgid(NOBODY);
	setfsuid(NOBODY);
	ret = neutron_device_open(NULL, NULL, &device, &error);
	setfsuid(0);
	setfsgid(0);
	assert_refused(ret, -EACCES, &error, "no permission to open /dev/accel/accel");
}

static void each_failure_has_its_own_error_and_the_job_runs_again(void **state)
{
	static const struct {
		enum job_fault fault;
		uint32_t timeout_ms;
		int code;
		const char *cause;
		uint32_t firmware_code;
	} cases[] = {
		{ FAULT_HANG, 3000, -ETIMEDOUT, "after 3000 ms", 0 },
		{ FAULT_HALT, 0, -EFAULT, "cause 0x2a", 0 },
		{ FAULT_ERROR, 0, -EREMOTEIO, "code 0x1ba02", FIRMWARE_DEFAULT_ERROR },
		{ FAULT_NO_ACK, 0, -EIO, "did not take the job", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct sim_fixture rig = sim_fixture_create(
			npu.paths.node, USUAL_ADDER, SESSION(.timeout_ms = cases[i].timeout_ms));

		/* Boot under the long limit; a job that is never taken then waits out a short one. */
		assert_ok(adder_run(rig.job, 0, &error), &error);
		if (cases[i].fault == FAULT_NO_ACK)
			assert_int_equal(npu_set_firmware_timeout(NO_ACK_MS), 0);
		npu_behave(&npu, .fault = cases[i].fault, .fault_count = 1);
		assert_ok(adder_start(rig.job, 1, &error), &error);
		assert_true(becomes_readable(neutron_job_get_fd(rig.job, &error), PATIENCE_MS));
		assert_refused(adder_finish(rig.job, 1, &error), cases[i].code, &error,
			       cases[i].cause);
		assert_int_equal(neutron_job_get_firmware_error(rig.job), cases[i].firmware_code);

		assert_int_equal(npu_set_firmware_timeout(PATIENCE_MS), 0);
		assert_ok(adder_run(rig.job, 2, &error), &error);
		assert_int_equal(neutron_job_get_firmware_error(rig.job), 0);
		sim_fixture_destroy(&rig);
	}
}

static void an_unplug_ends_the_job_and_wakes_its_descriptor(void **state)
{
	struct sim_fixture rig = sim_fixture_create(npu.paths.node, USUAL_ADDER, SESSION());
	int fd = neutron_job_get_fd(rig.job, &error);
	struct neutron_session *session;

	npu_behave(&npu, .hold = true);
	assert_ok(adder_start(rig.job, 1, &error), &error);
	npu_unplug(&npu);
	assert_true(becomes_readable(fd, PATIENCE_MS));
	assert_refused(adder_finish(rig.job, 1, &error), -ENODEV, &error, "is gone");
	assert_refused(neutron_job_submit(rig.job, &error), -ENODEV, &error, "is gone");
	assert_refused(neutron_session_create(rig.device, rig.graph, NULL, &session, &error),
		       -ENODEV, &error, "is gone");
	sim_fixture_destroy(&rig);
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	signals++;
}

static void a_wait_outlasts_signals_and_ends_at_its_own_time(void **state)
{
	struct sim_fixture rig = sim_fixture_create(npu.paths.node, USUAL_ADDER, SESSION());
	struct itimerval storm = { { 0, 20000 }, { 0, 20000 } }, calm = { 0 };
	int64_t start_ns = monotonic_ns();

	npu_behave(&npu, .hold = true);
	assert_ok(adder_start(rig.job, 1, &error), &error);
	assert_int_equal(neutron_job_wait(rig.job, 0, &error), -EINPROGRESS);

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = count_signal }, NULL);
	setitimer(ITIMER_REAL, &storm, NULL);
	assert_int_equal(neutron_job_wait(rig.job, 300, &error), -EINPROGRESS);
	setitimer(ITIMER_REAL, &calm, NULL);
	assert_true(signals > 0 && monotonic_ns() - start_ns >= 300 * NS_PER_MS);
	assert_false(becomes_readable(neutron_job_get_fd(rig.job, &error), 0));

	npu_behave(&npu);
	assert_ok(adder_finish(rig.job, 1, &error), &error);
	sim_fixture_destroy(&rig);
}

static void missing_firmware_is_named(void **state)
{
	struct sim_fixture rig;

	board_replace((struct firmware_board){ .image = "absent.elf" });
	rig = sim_fixture_create(npu.paths.node, USUAL_ADDER, SESSION());
	assert_refused(adder_start(rig.job, 1, &error), -ENOPKG, &error, "absent.elf is missing");
	sim_fixture_destroy(&rig);
}

static int load_with(struct sample file, const char *target, uint32_t flags)
{
	struct neutron_model_options options = { .size = sizeof(options), .target = target };
	struct neutron_device_options dry_run = { .size = sizeof(dry_run), .flags = flags };
	struct sim_fixture rig = { .file = file };
	int ret;

	assert_ok(neutron_model_from_memory(file.data, file.size, &options, &rig.model, &error),
		  &error);
	assert_ok(neutron_device_open(npu.paths.node, &dry_run, &rig.device, &error), &error);
	ret = neutron_session_create(rig.device, neutron_model_get_info(rig.model)->graphs[0], NULL,
				     &rig.session, &error);
	assert_true(neutron_device_get_info(rig.device)->is_virtual);
	assert_true(ret || neutron_session_is_dry_run(rig.session));
	sim_fixture_destroy(&rig);
	return ret;
}

static int load(struct sample file, const char *target)
{
	return load_with(file, target, NEUTRON_DEVICE_DRY_RUN);
}

static struct sample built_by_nxp(void)
{
	enum {
		BUILD_HASH = 16 + 4
	};
	struct sample file = USUAL_ADDER;

	store_u32(file.data + BUILD_HASH, 0xd5d7918e);
	return file;
}

static void silicon_takes_only_its_own_target(void **state)
{
	board_replace((struct firmware_board){ .target = "imx95" });
	assert_refused(load(USUAL_ADDER, NULL), -ENOEXEC, &error, "the model is for virt");
	assert_non_null(strstr(error.message, "is imx95"));
	assert_refused(load(USUAL_ADDER, "imx95"), -ENOEXEC, &error, "the model is for virt");
	assert_refused(load(built_by_nxp(), "imxrt700"), -ENOEXEC, &error,
		       "the model is for imxrt700");
	assert_ok(load(built_by_nxp(), "imx95"), &error);
	assert_ok(load(built_by_nxp(), NULL), &error);
	assert_int_equal(npu_counters(&npu).jobs, 0);
}

static void an_npu_that_only_claims_silicon_gives_no_results(void **state)
{
	board_replace((struct firmware_board){ .target = "imx95" });
	assert_refused(load_with(built_by_nxp(), "imx95", 0), -ENOEXEC, &error, "no results");
	assert_refused(load_with(built_by_nxp(), NULL, 0), -ENOEXEC, &error, "no results");
}

static void the_drop_in_library_opens_a_device_that_came_back(void **state)
{
	static int8_t input[ADDER_ELEMENTS], output[ADDER_ELEMENTS];
	NeutronDataConfig data = { .inputs = (const void *[]){ input },
				   .outputs = (void *[]){ output } };
	NeutronModelHandle before, after;

	setenv("NEUTRON_TEST_DEVICE", npu.paths.node, 1);
	before = prepare_sample(USUAL_ADDER, 0);
	assert_none(neutronInit());
	assert_int_equal(npu_unbind(&npu), 0);
	assert_error(neutronInit(), DRIVER_GENERIC);
	assert_int_equal(GET_ERROR_CODE(neutronRunBlocking(before, &data)), ENODEV);

	/* With no further neutronInit(), and then once more over a device that is open. */
	for (int round = 0; round < 2; round++) {
		assert_int_equal(npu_bind(&npu), 0);
		setenv("NEUTRON_TEST_DEVICE", npu.paths.node, 1);
		after = prepare_sample(USUAL_ADDER, 0);
		adder_fill(input, round);
		assert_none(neutronRunBlocking(after, &data));
		assert_true(adder_is_right(output, round));
		assert_none(neutronModelUnprepare(after));
		assert_int_equal(npu_unbind(&npu), 0);
	}
	assert_none(neutronModelUnprepare(before));
	assert_none(neutronDeinit());
}

static void a_fork_survives_a_device_that_is_gone(void **state)
{
	struct sim_fixture rig = sim_fixture_create(npu.paths.node, USUAL_ADDER, SESSION());
	pid_t child;

	npu_unplug(&npu);
	assert_refused(neutron_device_check(rig.device, &error), -ENODEV, &error, "is gone");
	child = child_start();
	if (!child)
		_exit(0);
	assert_child_succeeds(child);
	sim_fixture_destroy(&rig);
}

static void the_drop_in_library_encodes_each_failure(void **state)
{
	static int8_t input[ADDER_ELEMENTS], output[ADDER_ELEMENTS];
	NeutronDataConfig data = { .inputs = (const void *[]){ input },
				   .outputs = (void *[]){ output } };
	NeutronModelHandle handle;
	bool ready = true;

	setenv("NEUTRON_TEST_DEVICE", npu.paths.node, 1);
	handle = prepare_sample(USUAL_ADDER, 3);
	npu_behave(&npu, .fault = FAULT_HALT);
	assert_error(neutronRunBlocking(handle, &data), DRIVER_INTERNAL_FAULT);
	npu_behave(&npu, .fault = FAULT_ERROR);
	assert_int_equal(neutronRunBlocking(handle, &data), FIRMWARE_DEFAULT_ERROR);
	npu_behave(&npu, .fault = FAULT_ERROR, .error_code = 0x80000100);
	assert_int_equal(neutronRunBlocking(handle, &data), 0x10002);

	npu_behave(&npu, .fault = FAULT_HANG);
	assert_none(neutronRunNonBlocking(handle, &data));
	assert_none(neutronIsReady(handle, &ready));
	assert_false(ready);
	assert_error(neutronWait(handle, &data), DRIVER_TIMEOUT);
	assert_none(neutronModelUnprepare(handle));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BOARD_TEST(the_default_is_the_first_node_and_never_sim),
		BOARD_TEST(a_node_without_permission_is_named),
		BOARD_TEST(each_failure_has_its_own_error_and_the_job_runs_again),
		BOARD_TEST(an_unplug_ends_the_job_and_wakes_its_descriptor),
		BOARD_TEST(a_wait_outlasts_signals_and_ends_at_its_own_time),
		BOARD_TEST(missing_firmware_is_named),
		BOARD_TEST(silicon_takes_only_its_own_target),
		BOARD_TEST(an_npu_that_only_claims_silicon_gives_no_results),
		BOARD_TEST(the_drop_in_library_opens_a_device_that_came_back),
		BOARD_TEST(a_fork_survives_a_device_that_is_gone),
		BOARD_TEST(the_drop_in_library_encodes_each_failure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
