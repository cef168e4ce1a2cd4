/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_SIM_FIXTURE_H
#define SUPPORT_SIM_FIXTURE_H

#include <errno.h>

#include <neutron/neutron.h>

#include "support/sample_graphs.h"
#include "support/test.h"

/* The device that the API's tests use: $NEUTRON_TEST_DEVICE, or sim. */
const char *test_device_name(void);

/* One graph, loaded, with one job. */
struct sim_fixture {
	struct sample file;
	struct neutron_model *model;
	const struct neutron_graph *graph;
	struct neutron_device *device;
	struct neutron_session *session;
	struct neutron_job *job;
};

/* It takes @file over. Zeroed options are the default, and NULL is the tests' device. */
struct sim_fixture sim_fixture_create(const char *device, struct sample file,
				      struct neutron_session_options options);
void sim_fixture_destroy(struct sim_fixture *rig);

#define ADDER(...) sample_adder((struct adder){ __VA_ARGS__ })
#define SESSION(...)                                                                       \
	((struct neutron_session_options){ .size = sizeof(struct neutron_session_options), \
					   __VA_ARGS__ })

/* For the adder of ADDER_ELEMENTS elements and ADDER_ADDEND: an input and a check for each seed. */
#define ADDER_ELEMENTS 5000
#define ADDER_ADDEND 3
#define USUAL_ADDER ADDER(.elements = ADDER_ELEMENTS, .addend = ADDER_ADDEND)

void adder_fill(void *input, uint64_t seed);
bool adder_is_right(const void *output, uint64_t seed);

/* These return an error or -EBADMSG in place of failing the test, so any thread may call them. */
int adder_start(struct neutron_job *job, uint64_t seed, struct neutron_error *error);
int adder_finish(struct neutron_job *job, uint64_t seed, struct neutron_error *error);
int adder_run(struct neutron_job *job, uint64_t seed, struct neutron_error *error);

bool becomes_readable(int fd, int timeout_ms);

#endif
