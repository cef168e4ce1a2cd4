// SPDX-License-Identifier: MIT
#include "support/sim_fixture.h"

#include <poll.h>
#include <stdlib.h>

#include "base/error.h"
#include "support/random.h"

const char *test_device_name(void)
{
	return getenv("NEUTRON_TEST_DEVICE") ?: "sim";
}

struct sim_fixture sim_fixture_create(const char *device, struct sample file,
				      struct neutron_session_options options)
{
	struct sim_fixture rig = { .file = file };
	struct neutron_error error;

	assert_ok(neutron_model_from_memory(file.data, file.size, NULL, &rig.model, &error),
		  &error);
	rig.graph = neutron_model_get_info(rig.model)->graphs[0];
	assert_ok(neutron_device_open(device ?: test_device_name(), NULL, &rig.device, &error),
		  &error);
	assert_ok(neutron_session_create(rig.device, rig.graph, &options, &rig.session, &error),
		  &error);
	assert_ok(neutron_job_create(rig.session, &rig.job, &error), &error);
	return rig;
}

void sim_fixture_destroy(struct sim_fixture *rig)
{
	neutron_job_free(rig->job);
	neutron_session_free(rig->session);
	neutron_device_close(rig->device);
	neutron_model_free(rig->model);
	free(rig->file.data);
}

void adder_fill(void *input, uint64_t seed)
{
	random_fill(&seed, input, ADDER_ELEMENTS);
}

bool adder_is_right(const void *output, uint64_t seed)
{
	int8_t expected[ADDER_ELEMENTS];

	adder_fill(expected, seed);
	for (size_t i = 0; i < sizeof(expected); i++)
		expected[i] = add_saturating(expected[i], ADDER_ADDEND);
	return !memcmp(output, expected, sizeof(expected));
}

int adder_start(struct neutron_job *job, uint64_t seed, struct neutron_error *error)
{
	int8_t input[ADDER_ELEMENTS];
	int ret;

	adder_fill(input, seed);
	ret = neutron_job_set_input(job, 0, input, sizeof(input), NULL, error);
	return ret ?: neutron_job_submit(job, error);
}

int adder_finish(struct neutron_job *job, uint64_t seed, struct neutron_error *error)
{
	int8_t output[ADDER_ELEMENTS];
	int ret = neutron_job_wait(job, NEUTRON_WAIT_FOREVER, error);

	ret = ret ?: neutron_job_get_output(job, 0, output, sizeof(output), NULL, error);
	if (!ret && !adder_is_right(output, seed))
		return failure(error, -EBADMSG, "the output is wrong");
	return ret;
}

int adder_run(struct neutron_job *job, uint64_t seed, struct neutron_error *error)
{
	return adder_start(job, seed, error) ?: adder_finish(job, seed, error);
}

bool becomes_readable(int fd, int timeout_ms)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	return poll(&request, 1, timeout_ms) == 1 && request.revents == POLLIN;
}
