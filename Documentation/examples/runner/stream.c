// SPDX-License-Identifier: MIT
/* stream MODEL < inputs > outputs: run a whole model on each set of raw inputs, two at a time. */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>

#include <neutron/runner.h>

#define IN_FLIGHT 2

static struct neutron_error error;

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", error.message);
	return result;
}

/* False at the end of the stream. */
static bool start(struct neutron_inference *inference)
{
	for (uint32_t i = 0; i < neutron_inference_get_info(inference)->input_count; i++) {
		size_t size, got;
		void *data;

		check(neutron_inference_get_memory(inference, NEUTRON_INPUT, i, &data, &size,
						   &error));
		got = fread(data, 1, size, stdin);
		if (got < size && (got || i))
			errx(1, "the stream ends after %zu of input %u's %zu bytes", got, i, size);
		if (got < size)
			return false;
	}
	check(neutron_inference_submit(inference, &error));
	return true;
}

static void finish(struct neutron_inference *inference)
{
	struct pollfd ready = { check(neutron_inference_get_fd(inference, &error)), POLLIN, 0 };
	int result;

	/* An event loop would watch its other descriptors here too. */
	while ((result = neutron_inference_wait(inference, 0, &error)) == -EINPROGRESS)
		poll(&ready, 1, -1);
	check(result);

	for (uint32_t i = 0; i < neutron_inference_get_info(inference)->output_count; i++) {
		size_t size;
		void *data;

		check(neutron_inference_get_memory(inference, NEUTRON_OUTPUT, i, &data, &size,
						   &error));
		if (fwrite(data, 1, size, stdout) < size || fflush(stdout))
			err(1, "cannot write output %u", i);
	}
}

int main(int argc, char **argv)
{
	const struct neutron_runner_options options = { .size = sizeof(options),
							.inference_count = IN_FLIGHT };
	struct neutron_inference *inferences[IN_FLIGHT];
	unsigned long started = 0, finished = 0;
	struct neutron_runner *runner;

	if (argc != 2)
		errx(2, "usage: stream MODEL < inputs > outputs");
	check(neutron_runner_open(argv[1], NULL, &options, &runner, &error));
	for (int i = 0; i < IN_FLIGHT; i++)
		check(neutron_inference_create(runner, &inferences[i], &error));

	while (start(inferences[started % IN_FLIGHT]))
		if (++started - finished == IN_FLIGHT)
			finish(inferences[finished++ % IN_FLIGHT]);
	while (finished < started)
		finish(inferences[finished++ % IN_FLIGHT]);

	for (int i = 0; i < IN_FLIGHT; i++)
		neutron_inference_free(inferences[i]);
	neutron_runner_free(runner);
}
