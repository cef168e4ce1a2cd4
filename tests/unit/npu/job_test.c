// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/util.h"
#include "support/sim_fixture.h"

#define PATIENCE_MS 120000

static struct neutron_error error;

static void jobs_in_flight_keep_their_own_tensors(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NULL, USUAL_ADDER, SESSION(.job_count = 8));
	struct neutron_job *jobs[8] = { rig.job }, *extra;

	for (size_t i = 1; i < ARRAY_SIZE(jobs); i++)
		assert_ok(neutron_job_create(rig.session, &jobs[i], &error), &error);
	assert_refused(neutron_job_create(rig.session, &extra, &error), -EBUSY, &error,
		       "all 8 jobs");

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		assert_ok(adder_start(jobs[i], i, &error), &error);
	for (size_t i = ARRAY_SIZE(jobs); i--;)
		assert_ok(adder_finish(jobs[i], i, &error), &error);

	for (size_t i = 1; i < ARRAY_SIZE(jobs); i++)
		neutron_job_free(jobs[i]);
	assert_ok(neutron_job_create(rig.session, &extra, &error), &error);
	assert_refused(neutron_job_submit(extra, &error), -ENODATA, &error, "never set");
	neutron_job_free(extra);
	sim_fixture_destroy(&rig);
}

static void a_job_refuses_what_its_state_does_not_allow(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NULL, USUAL_ADDER, SESSION());
	int8_t data[ADDER_ELEMENTS] = { 0 };

	assert_refused(neutron_job_wait(rig.job, 0, &error), -EINVAL, &error, "not submitted");
	assert_refused(neutron_job_get_output(rig.job, 0, data, sizeof(data), NULL, &error),
		       -ENODATA, &error, "run it first");
	assert_ok(adder_start(rig.job, 1, &error), &error);
	assert_refused(neutron_job_submit(rig.job, &error), -EBUSY, &error, "in flight");
	assert_refused(neutron_job_set_input(rig.job, 0, data, sizeof(data), NULL, &error), -EBUSY,
		       &error, "in flight");
	assert_refused(neutron_job_get_output(rig.job, 0, data, sizeof(data), NULL, &error), -EBUSY,
		       &error, "in flight");
	assert_refused(neutron_job_get_profile(rig.job, NULL, 0, &error), -EBUSY, &error,
		       "in flight");
	assert_ok(adder_finish(rig.job, 1, &error), &error);
	assert_ok(adder_finish(rig.job, 1, &error), &error);

	/* The input stays. */
	assert_ok(neutron_job_submit(rig.job, &error), &error);
	assert_ok(adder_finish(rig.job, 1, &error), &error);
	sim_fixture_destroy(&rig);
}

static void the_descriptor_is_readable_from_the_end_until_the_wait(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NULL, USUAL_ADDER, SESSION());
	int fd = -1;

	for (int run = 0; run < 20; run++) {
		assert_ok(adder_start(rig.job, run, &error), &error);
		/* It is first asked for with the job in flight. */
		if (!run)
			fd = neutron_job_get_fd(rig.job, &error);
		assert_int_equal(neutron_job_get_fd(rig.job, &error), fd);
		if (run % 2 == 0) {
			assert_true(becomes_readable(fd, PATIENCE_MS));
			assert_ok(neutron_job_wait(rig.job, 0, &error), &error);
		}
		assert_ok(adder_finish(rig.job, run, &error), &error);
		assert_false(becomes_readable(fd, 0));
	}
	sim_fixture_destroy(&rig);
}

static void tensors_can_be_used_in_place(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NULL, USUAL_ADDER, SESSION());
	void *input, *output;
	size_t size;

	assert_ok(neutron_job_get_memory(rig.job, NEUTRON_INPUT, 0, &input, NULL, &error), &error);
	assert_ok(neutron_job_get_memory(rig.job, NEUTRON_OUTPUT, 0, &output, &size, &error),
		  &error);
	assert_int_equal(size, ADDER_ELEMENTS);
	assert_int_equal(((uintptr_t)input | (uintptr_t)output) % 64, 0);
	for (int run = 0; run < 3; run++) {
		adder_fill(input, run);
		assert_ok(neutron_job_run(rig.job, &error), &error);
		assert_true(adder_is_right(output, run));
	}
	sim_fixture_destroy(&rig);
}

static void timings_cover_each_stage_when_asked_for(void **state)
{
	static const struct neutron_timings none;
	struct sim_fixture timed =
		sim_fixture_create(NULL, USUAL_ADDER, SESSION(.flags = NEUTRON_SESSION_TIMINGS));
	struct sim_fixture untimed = sim_fixture_create(NULL, USUAL_ADDER, SESSION());
	const struct neutron_timings *timings = neutron_job_get_timings(timed.job);

	for (int run = 0; run < 3; run++) {
		int64_t start_ns = monotonic_ns();

		assert_ok(adder_run(timed.job, run, &error), &error);
		assert_true(timings->input_ns && timings->submit_ns && timings->wait_ns &&
			    timings->output_ns && timings->device_ns);
		assert_in_range(timings->input_ns + timings->submit_ns + timings->wait_ns +
					timings->output_ns,
				1, monotonic_ns() - start_ns);
		assert_in_range(timings->queue_ns + timings->device_ns, 1,
				timings->submit_ns + timings->wait_ns);
	}
	assert_ok(adder_run(untimed.job, 1, &error), &error);
	assert_memory_equal(neutron_job_get_timings(untimed.job), &none, sizeof(none));
	sim_fixture_destroy(&timed);
	sim_fixture_destroy(&untimed);
}

static void the_profile_has_a_record_for_each_operator(void **state)
{
	enum {
		TFLITE_ADD = 0,
		TFLITE_RESHAPE = 22
	};
	struct sim_fixture rig = sim_fixture_create(
		NULL, ADDER(.elements = ADDER_ELEMENTS, .addend = ADDER_ADDEND, .repeats = 1),
		SESSION());
	struct neutron_profile_record records[4] = { 0 };

	assert_ok(adder_run(rig.job, 1, &error), &error);
	assert_int_equal(neutron_job_get_profile(rig.job, NULL, 0, &error), 3);
	assert_int_equal(neutron_job_get_profile(rig.job, records, 2, &error), 3);
	assert_int_equal(records[2].start.opcode, 0);
	assert_int_equal(neutron_job_get_profile(rig.job, records, 4, &error), 3);
	for (int i = 0; i < 3; i++) {
		assert_int_equal(records[i].start.opcode, NEUTRON_PROFILE_KERNEL_CALL);
		assert_int_equal(records[i].stop.function, i < 2 ? TFLITE_ADD : TFLITE_RESHAPE);
	}
	assert_int_not_equal(records[2].stop.time, records[0].start.time);
	sim_fixture_destroy(&rig);
}

/* The job would take minutes. Nobody waits for it, so the device itself must stop it. */
static void sim_stops_a_job_at_its_timeout_and_carries_on(void **state)
{
	enum {
		TIMEOUT_MS = 100
	};
	struct sim_fixture slow =
		sim_fixture_create("sim", ADDER(.elements = 1 << 24, .repeats = 8000),
				   SESSION(.timeout_ms = TIMEOUT_MS));
	struct sim_fixture quick = sim_fixture_create("sim", USUAL_ADDER, SESSION());
	struct neutron_session *session;
	int64_t start_ns = monotonic_ns();
	struct neutron_job *next;
	void *input;
	int ret;

	assert_ok(neutron_session_create(slow.device, quick.graph, NULL, &session, &error), &error);
	assert_ok(neutron_job_create(session, &next, &error), &error);
	assert_ok(neutron_job_get_memory(slow.job, NEUTRON_INPUT, 0, &input, NULL, &error), &error);
	assert_ok(neutron_job_submit(slow.job, &error), &error);
	assert_ok(adder_start(next, 1, &error), &error);

	ret = neutron_job_wait(next, 1, &error);
	assert_true(ret == -EINPROGRESS || monotonic_ns() - start_ns >= TIMEOUT_MS * NS_PER_MS);
	assert_true(becomes_readable(neutron_job_get_fd(slow.job, &error), PATIENCE_MS));
	assert_refused(neutron_job_wait(slow.job, 0, &error), -ETIMEDOUT, &error, "after 100 ms");
	assert_refused(neutron_job_get_output(slow.job, 0, input, 1 << 24, NULL, &error), -ENODATA,
		       &error, "its run failed");
	assert_ok(adder_finish(next, 1, &error), &error);

	neutron_job_free(next);
	neutron_session_free(session);
	sim_fixture_destroy(&quick);
	sim_fixture_destroy(&slow);
}

static void bad_microcode_is_a_firmware_error(void **state)
{
	enum {
		FIRST_INSTRUCTION = 16 + 80,
		FIRMWARE_UCODE = 0x0a
	};
	struct sample file = USUAL_ADDER;
	struct sim_fixture rig;

	memset(file.data + FIRST_INSTRUCTION, 0xff, 32);
	rig = sim_fixture_create(NULL, file, SESSION());
	assert_refused(adder_run(rig.job, 1, &error), -EREMOTEIO, &error,
		       "the firmware failed the job");
	assert_int_equal(neutron_job_get_firmware_error(rig.job) & 0xff, FIRMWARE_UCODE);
	assert_int_equal(neutron_job_wait(rig.job, 0, NULL), -EREMOTEIO);
	sim_fixture_destroy(&rig);
}

static void objects_are_freed_in_any_order(void **state)
{
	for (int code = 0; code < 4 * 3 * 2; code++) {
		struct sim_fixture rig = sim_fixture_create(NULL, USUAL_ADDER, SESSION());
		int left[] = { 'm', 'd', 's', 'j' }, choices = code;

		assert_ok(adder_start(rig.job, 1, &error), &error);
		for (int count = 4; count; choices /= count--) {
			int object = left[choices % count];

			left[choices % count] = left[count - 1];
			if (object == 'm') {
				neutron_model_free(rig.model);
				free(rig.file.data);
			} else if (object == 'd') {
				neutron_device_close(rig.device);
			} else if (object == 's') {
				neutron_session_free(rig.session);
			} else {
				neutron_job_free(rig.job);
				rig.job = NULL;
			}
			if (rig.job) {
				assert_ok(adder_finish(rig.job, 1, &error), &error);
				assert_ok(adder_start(rig.job, 1, &error), &error);
			}
		}
	}
	sim_fixture_destroy(&(struct sim_fixture){ 0 });
}

static void sim_has_no_dma_bufs(void **state)
{
	struct sim_fixture rig =
		sim_fixture_create("sim", USUAL_ADDER, SESSION(.flags = NEUTRON_SESSION_SHAREABLE));
	int fd;

	assert_refused(neutron_job_export(rig.job, NEUTRON_INPUT, 0, &fd, &error), -ENOTSUP, &error,
		       "sim cannot export");
	assert_refused(neutron_job_bind(rig.job, NEUTRON_INPUT, 0, 0, 0, &error), -ENOTSUP, &error,
		       "sim cannot bind");
	sim_fixture_destroy(&rig);
}

static void running_out_of_descriptors_is_named_and_passes(void **state)
{
	struct sim_fixture rig = sim_fixture_create(NULL, USUAL_ADDER, SESSION());
	struct neutron_error listing;
	struct rlimit usual;
	int fd, count;
	char **paths;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max }), 0);
	fd = neutron_job_get_fd(rig.job, &error);
	count = neutron_device_list(&paths, &listing);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);

	assert_refused(fd, -EMFILE, &error, "cannot create the job's descriptor");
	assert_refused(count, -EMFILE, &listing, "cannot list /dev/accel");
	assert_true(neutron_job_get_fd(rig.job, &error) >= 0);
	assert_ok(adder_run(rig.job, 1, &error), &error);
	sim_fixture_destroy(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(jobs_in_flight_keep_their_own_tensors),
		cmocka_unit_test(a_job_refuses_what_its_state_does_not_allow),
		cmocka_unit_test(the_descriptor_is_readable_from_the_end_until_the_wait),
		cmocka_unit_test(tensors_can_be_used_in_place),
		cmocka_unit_test(timings_cover_each_stage_when_asked_for),
		cmocka_unit_test(the_profile_has_a_record_for_each_operator),
		cmocka_unit_test(sim_stops_a_job_at_its_timeout_and_carries_on),
		cmocka_unit_test(bad_microcode_is_a_firmware_error),
		cmocka_unit_test(objects_are_freed_in_any_order),
		cmocka_unit_test(sim_has_no_dma_bufs),
		cmocka_unit_test(running_out_of_descriptors_is_named_and_passes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
