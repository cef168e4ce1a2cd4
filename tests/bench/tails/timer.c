// SPDX-License-Identifier: MIT
/*
 * usage: timer MODEL TENSORS
 * TENSORS has the model's inputs and then its expected outputs, end to end. For each line that it
 * reads, the timer runs the model's host operators once, checks the outputs, and prints the time in
 * ns. At the end it prints each step's least time, for those that took any.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/util.h"
#include "runner/runner.h"

struct timed {
	struct neutron_inference *inference;
	const struct neutron_runner_info *info;
	void **actual, **expected;
};

static void read_tensor(FILE *file, void *data, size_t bytes)
{
	if (fread(data, 1, bytes, file) != bytes)
		errx(1, "the file of tensors is too short");
}

static struct timed load(const char *model_path, const char *tensors_path, uint32_t flags)
{
	const struct neutron_runner_options options = { .flags = RUNNER_HOST_ONLY | flags };
	FILE *file = fopen(tensors_path, "rbe");
	struct neutron_runner *runner;
	struct neutron_error error;
	struct neutron_model *model;
	struct timed timed;
	size_t bytes;
	void *data;

	if (!file)
		err(1, "%s", tensors_path);
	if (neutron_model_open(model_path, NULL, &model, &error) ||
	    runner_create(NULL, model, &options, &runner, &error) ||
	    neutron_inference_create(runner, &timed.inference, &error))
		errx(1, "%s", error.message);
	timed.info = neutron_runner_get_info(runner);
	timed.actual = calloc(timed.info->output_count, sizeof(void *));
	timed.expected = calloc(timed.info->output_count, sizeof(void *));

	for (uint32_t i = 0; i < timed.info->input_count; i++) {
		neutron_inference_get_memory(timed.inference, NEUTRON_INPUT, i, &data, &bytes,
					     NULL);
		read_tensor(file, data, bytes);
	}
	for (uint32_t i = 0; i < timed.info->output_count; i++) {
		neutron_inference_get_memory(timed.inference, NEUTRON_OUTPUT, i, &timed.actual[i],
					     &bytes, NULL);
		timed.expected[i] = malloc(bytes);
		read_tensor(file, timed.expected[i], bytes);
	}
	neutron_runner_free(runner);
	neutron_model_free(model);
	fclose(file);
	return timed;
}

static int64_t run(const struct timed *timed)
{
	struct neutron_error error;
	int64_t start = monotonic_ns(), elapsed;

	if (neutron_inference_run(timed->inference, &error))
		errx(1, "%s", error.message);
	elapsed = monotonic_ns() - start;
	for (uint32_t i = 0; i < timed->info->output_count; i++)
		if (memcmp(timed->actual[i], timed->expected[i], timed->info->outputs[i]->bytes) !=
		    0)
			errx(1, "output %u differs from the reference kernels'", i);
	return elapsed;
}

static void unload(struct timed *timed)
{
	for (uint32_t i = 0; i < timed->info->output_count; i++)
		free(timed->expected[i]);
	free(timed->expected);
	free(timed->actual);
	neutron_inference_free(timed->inference);
}

static void print_profile(const struct timed *timed)
{
	const uint64_t *step_ns = neutron_inference_get_timings(timed->inference)->step_ns;
	uint64_t *least = calloc(timed->info->step_count, sizeof(*least));

	for (int turn = 0; turn < 50; turn++) {
		run(timed);
		for (uint32_t n = 0; n < timed->info->step_count; n++)
			least[n] = turn ? MIN(least[n], step_ns[n]) : step_ns[n];
	}
	for (uint32_t n = 0; n < timed->info->step_count; n++)
		if (least[n])
			printf("%s %" PRIu64 "\n", timed->info->steps[n]->name, least[n]);
	free(least);
}

int main(int argc, char **argv)
{
	struct timed timed;
	char line[16];

	if (argc != 3)
		errx(2, "usage: timer MODEL TENSORS");
	timed = load(argv[1], argv[2], 0);
	while (fgets(line, sizeof(line), stdin)) {
		printf("%" PRId64 "\n", run(&timed));
		fflush(stdout);
	}
	unload(&timed);

	timed = load(argv[1], argv[2], NEUTRON_RUNNER_TIMINGS);
	print_profile(&timed);
	unload(&timed);
	return 0;
}
