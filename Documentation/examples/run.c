// SPDX-License-Identifier: MIT
/* run MODEL < inputs > outputs: run a model of one graph on each input, and time its steps. */
#include "example.h"

static void print_timings(struct neutron_job *job)
{
	const struct neutron_timings *timings = neutron_job_get_timings(job);
	struct neutron_profile_record steps[8];
	int count = check(neutron_job_get_profile(job, steps, 8, &error));

	fprintf(stderr, "input %.3f ms, NPU %.3f ms, output %.3f ms\n",
		(double)timings->input_ns / 1e6, (double)timings->device_ns / 1e6,
		(double)timings->output_ns / 1e6);
	for (int i = 0; i < count && i < 8; i++)
		fprintf(stderr, "  step %d: %u ticks\n", i,
			steps[i].stop.time - steps[i].start.time);
}

int main(int argc, char **argv)
{
	struct neutron_session_options options = {
		.size = sizeof(options),
		.flags = NEUTRON_SESSION_TIMINGS,
	};
	const struct neutron_graph *graph;
	struct neutron_session *session;
	struct neutron_device *device;
	struct neutron_model *model;
	struct neutron_job *job;
	size_t input_size, output_size;
	void *input, *output;

	if (argc != 2)
		return 2;
	check(neutron_model_open(argv[1], NULL, &model, &error));
	graph = only_graph(model);
	check(neutron_device_open(NULL, NULL, &device, &error));
	check(neutron_session_create(device, graph, &options, &session, &error));
	check(neutron_job_create(session, &job, &error));

	input_size = graph->inputs[0]->bytes;
	output_size = graph->outputs[0]->bytes;
	input = malloc(input_size);
	output = malloc(output_size);
	while (input && output && fread(input, input_size, 1, stdin) == 1) {
		check(neutron_job_set_input(job, 0, input, input_size, NULL, &error));
		check(neutron_job_run(job, &error));
		check(neutron_job_get_output(job, 0, output, output_size, NULL, &error));
		fwrite(output, output_size, 1, stdout);
		print_timings(job);
	}

	free(input);
	free(output);
	neutron_job_free(job);
	neutron_session_free(session);
	neutron_device_close(device);
	neutron_model_free(model);
	return feof(stdin) ? EXIT_SUCCESS : EXIT_FAILURE;
}
