/* SPDX-License-Identifier: MIT */
#ifndef EXAMPLES_EXAMPLE_H
#define EXAMPLES_EXAMPLE_H

#include <stdio.h>
#include <stdlib.h>

#include <neutron/neutron.h>

static struct neutron_error error;

static inline int check(int result)
{
	if (result < 0) {
		fprintf(stderr, "%s\n", error.message);
		exit(EXIT_FAILURE);
	}
	return result;
}

/* Load a model's first graph on the default device. A session needs neither to stay open. */
static inline struct neutron_session *load(const char *path, uint32_t job_count, uint32_t flags)
{
	struct neutron_session_options options = {
		.size = sizeof(options),
		.job_count = job_count,
		.flags = flags,
	};
	struct neutron_session *session;
	struct neutron_device *device;
	struct neutron_model *model;

	check(neutron_model_open(path, NULL, &model, &error));
	check(neutron_model_check_converted(model, &error));
	check(neutron_device_open(NULL, NULL, &device, &error));
	check(neutron_session_create(device, neutron_model_get_info(model)->graphs[0], &options,
				     &session, &error));
	neutron_device_close(device);
	neutron_model_free(model);
	return session;
}

static inline void write_output(struct neutron_job *job)
{
	size_t size;
	void *data;

	check(neutron_job_get_memory(job, NEUTRON_OUTPUT, 0, &data, &size, &error));
	fwrite(data, size, 1, stdout);
}

#endif
