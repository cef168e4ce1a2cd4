/* SPDX-License-Identifier: MIT */
#ifndef EXAMPLES_EXAMPLE_H
#define EXAMPLES_EXAMPLE_H

#include <err.h>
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

/* These examples run one graph. For a model that has more, its outputs would not be the model's. */
static inline const struct neutron_graph *only_graph(const struct neutron_model *model)
{
	const struct neutron_model_info *info = neutron_model_get_info(model);

	check(neutron_model_check_converted(model, &error));
	if (info->graph_count > 1 || info->host_operator_count)
		errx(EXIT_FAILURE,
		     "this example runs one graph and nothing else, but the model has %u graph(s) and %u host operator(s); use libneutron-runner",
		     info->graph_count, info->host_operator_count);
	if (info->graphs[0]->input_count != 1 || info->graphs[0]->output_count != 1)
		errx(EXIT_FAILURE, "this example needs a graph with one input and one output");
	return info->graphs[0];
}

/* Load a model's only graph on the default device. A session needs neither to stay open. */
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
	check(neutron_device_open(NULL, NULL, &device, &error));
	check(neutron_session_create(device, only_graph(model), &options, &session, &error));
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
