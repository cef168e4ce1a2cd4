// SPDX-License-Identifier: MIT
/* usage: timer MODEL RUNS. Prints the microseconds of one run from C, copies included. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <neutron/runner.h>

#include "base/clock.h"

int main(int argc, char **argv)
{
	static char input[4096], output[4096];
	const struct neutron_runner_info *info;
	struct neutron_inference *inference;
	struct neutron_runner *runner;
	struct neutron_error error;
	long runs = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	int64_t start;

	if (runs < 1)
		errx(2, "usage: timer MODEL RUNS");
	if (neutron_runner_open(argv[1], "sim", NULL, &runner, &error) ||
	    neutron_inference_create(runner, &inference, &error))
		errx(1, "%s", error.message);
	info = neutron_runner_get_info(runner);
	if (info->inputs[0]->bytes > sizeof(input) || info->outputs[0]->bytes > sizeof(output))
		errx(1, "the model is not small");

	start = monotonic_ns();
	for (long i = 0; i < runs; i++)
		if (neutron_inference_set_input(inference, 0, input, info->inputs[0]->bytes, NULL,
						&error) ||
		    neutron_inference_run(inference, &error) ||
		    neutron_inference_get_output(inference, 0, output, info->outputs[0]->bytes,
						 NULL, &error))
			errx(1, "%s", error.message);
	printf("%f\n", (double)(monotonic_ns() - start) / 1e3 / (double)runs);
	neutron_inference_free(inference);
	neutron_runner_free(runner);
	return 0;
}
