// SPDX-License-Identifier: MIT
/* Opening devices and loading graphs. */
#include <stdlib.h>

#include "support/sim_fixture.h"

#define MIB (UINT64_C(1) << 20)
#define DEVICE(...)                                                                       \
	(&(struct neutron_device_options){ .size = sizeof(struct neutron_device_options), \
					   __VA_ARGS__ })

static struct neutron_error error;

static void what_is_no_device_is_named(void **state)
{
	struct neutron_device *device = NULL;

	assert_refused(neutron_device_open("tests/absent", NULL, &device, &error), -ENOENT, &error,
		       "no such device: tests/absent");
	assert_refused(neutron_device_open("Makefile", NULL, &device, &error), -ENOTTY, &error,
		       "not a Neutron device");
	assert_refused(neutron_device_open("/dev/null", NULL, &device, &error), -ENOTTY, &error,
		       "not a Neutron device");
	assert_refused(neutron_device_open("sim", DEVICE(.flags = 2), &device, &error), -EINVAL,
		       &error, "flags 0x2");
	assert_refused(
		neutron_device_open("sim", DEVICE(.tensor_order = "inputs"), &device, &error),
		-EINVAL, &error, "tensor order");
	assert_null(device);
}

static void the_environment_names_the_default_device(void **state)
{
	struct neutron_device *device;

	setenv("NEUTRON_DEVICE", "sim", 1);
	assert_ok(neutron_device_open(NULL, NULL, &device, &error), &error);
	assert_string_equal(neutron_device_get_info(device)->name, "sim");
	assert_string_equal(neutron_device_get_info(device)->target, "virt");
	neutron_device_close(device);
	setenv("NEUTRON_DEVICE", "tests/absent", 1);
	assert_refused(neutron_device_open(NULL, NULL, &device, &error), -ENOENT, &error,
		       "tests/absent");
	unsetenv("NEUTRON_DEVICE");
}

static void the_tensor_order_is_chosen_at_run_time(void **state)
{
	struct sim_fixture rig;

	setenv("NEUTRON_TENSOR_ORDER", "scratch,profile,weights,outputs,inputs", 1);
	rig = sim_fixture_create("sim", USUAL_ADDER, SESSION());
	assert_ok(adder_run(rig.job, 1, &error), &error);
	sim_fixture_destroy(&rig);

	setenv("NEUTRON_TENSOR_ORDER", "inputs,outputs", 1);
	rig = sim_fixture_create("sim", USUAL_ADDER, SESSION());
	unsetenv("NEUTRON_TENSOR_ORDER");
	assert_int_equal(adder_run(rig.job, 1, &error), -EREMOTEIO);
	sim_fixture_destroy(&rig);
}

static void memory_is_the_blobs_the_scratch_and_the_tensor_sets(void **state)
{
	struct sim_fixture rig = sim_fixture_create(
		"sim", ADDER(.elements = 20 * MIB, .unused_weights = 3 * MIB), SESSION());
	uint64_t bytes;

	/* The microcode, the tensor arrays and the profiles begin one more MiB. */
	assert_ok(neutron_session_memory(rig.graph, NULL, &bytes, &error), &error);
	assert_int_equal(bytes, (3 + 20 + 40 + 1) * MIB);
	assert_ok(neutron_session_memory(rig.graph, &SESSION(.job_count = 5), &bytes, &error),
		  &error);
	assert_int_equal(bytes, (3 + 20 + 5 * 40 + 1) * MIB);
	assert_refused(neutron_session_memory(rig.graph, &SESSION(.job_count = 64), &bytes, &error),
		       -E2BIG, &error, "2584 MiB for 64 jobs; the limit is 2048");
	sim_fixture_destroy(&rig);
}

static void options_may_come_from_a_newer_program(void **state)
{
	struct {
		struct neutron_session_options known;
		uint64_t future;
	} options = { .known.size = sizeof(options) };
	struct sim_fixture rig = sim_fixture_create(NULL, USUAL_ADDER, SESSION());
	struct neutron_session *session;
	uint64_t bytes;

	assert_ok(neutron_session_memory(rig.graph, &options.known, &bytes, &error), &error);
	options.future = 1;
	assert_refused(neutron_session_memory(rig.graph, &options.known, &bytes, &error), -EINVAL,
		       &error, "upgrade");
	options.known.size = 0;
	assert_refused(neutron_session_memory(rig.graph, &options.known, &bytes, &error), -EINVAL,
		       &error, "size field is 0");
	assert_refused(neutron_session_memory(rig.graph, &SESSION(.flags = 4), &bytes, &error),
		       -EINVAL, &error, "flags 0x4");
	assert_refused(neutron_session_memory(rig.graph, &SESSION(.job_count = 65), &bytes, &error),
		       -EINVAL, &error, "64 jobs at most");
	assert_refused(neutron_session_create(rig.device, rig.graph,
					      &SESSION(.timeout_ms = UINT32_MAX), &session, &error),
		       -EINVAL, &error, "timeout is 4294967295 ms");
	sim_fixture_destroy(&rig);
}

/* Through the kernel, neutron-virtd must allow dry runs. */
static void real_microcode_is_refused_unless_a_dry_run_is_asked_for(void **state)
{
	struct sim_fixture rig = { 0 };
	uint8_t byte;
	void *input;

	rig.file.data = read_corpus_file("neutron/imx95/yolov8n.imx95.3.0.1-d5d7918e.tflite",
					 &rig.file.size);
	assert_ok(neutron_model_from_memory(rig.file.data, rig.file.size, NULL, &rig.model, &error),
		  &error);
	rig.graph = neutron_model_get_info(rig.model)->graphs[0];

	assert_ok(neutron_device_open(test_device_name(), NULL, &rig.device, &error), &error);
	assert_refused(neutron_session_create(rig.device, rig.graph, NULL, &rig.session, &error),
		       -ENOEXEC, &error, "the model is for imx95");
	assert_non_null(strstr(error.message, "target virt"));
	neutron_device_close(rig.device);

	assert_ok(neutron_device_open(test_device_name(), DEVICE(.flags = NEUTRON_DEVICE_DRY_RUN),
				      &rig.device, &error),
		  &error);
	assert_ok(neutron_session_create(rig.device, rig.graph, NULL, &rig.session, &error),
		  &error);
	assert_true(neutron_session_is_dry_run(rig.session));
	assert_ok(neutron_job_create(rig.session, &rig.job, &error), &error);
	assert_ok(neutron_job_get_memory(rig.job, NEUTRON_INPUT, 0, &input, NULL, &error), &error);
	assert_ok(neutron_job_run(rig.job, &error), &error);
	assert_refused(neutron_job_get_output(rig.job, 0, &byte, 1, NULL, &error), -ENODATA, &error,
		       "dry run");
	sim_fixture_destroy(&rig);
}

static void an_unknown_payload_variant_is_refused(void **state)
{
	const struct neutron_model_options options = { .size = sizeof(options),
						       .variant = NEUTRON_PAYLOAD_C + 1 };
	struct sample file = USUAL_ADDER;
	struct neutron_model *model;

	assert_refused(neutron_model_from_memory(file.data, file.size, &options, &model, &error),
		       -EINVAL, &error, "unknown payload variant 4");
	free(file.data);
}

static void a_path_that_cannot_be_followed_is_named(void **state)
{
	struct neutron_device *device;

	assert_refused(neutron_device_open("/dev/null/accel0", NULL, &device, &error), -ENOTDIR,
		       &error, "cannot open /dev/null/accel0: Not a directory");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_no_device_is_named),
		cmocka_unit_test(the_environment_names_the_default_device),
		cmocka_unit_test(the_tensor_order_is_chosen_at_run_time),
		cmocka_unit_test(memory_is_the_blobs_the_scratch_and_the_tensor_sets),
		cmocka_unit_test(options_may_come_from_a_newer_program),
		cmocka_unit_test(real_microcode_is_refused_unless_a_dry_run_is_asked_for),
		cmocka_unit_test(an_unknown_payload_variant_is_refused),
		cmocka_unit_test(a_path_that_cannot_be_followed_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
