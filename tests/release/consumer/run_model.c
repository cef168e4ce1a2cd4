// SPDX-License-Identifier: MIT
/* An application of the installed runner: from the first input on stdin to the first output. */

#include <stdio.h>

#include <neutron/runner.h>

int main(int argc, char **argv)
{
	struct neutron_error error = { "the input is too short" };
	struct neutron_inference *inference = NULL;
	struct neutron_runner *runner = NULL;
	void *data;
	size_t size;
	int failed;

	if (argc != 3) {
		fprintf(stderr, "usage: run_model MODEL DEVICE <INPUT >OUTPUT\n");
		return 2;
	}

	failed = neutron_runner_open(argv[1], argv[2], NULL, &runner, &error) ||
		 neutron_inference_create(runner, &inference, &error) ||
		 neutron_inference_get_memory(inference, NEUTRON_INPUT, 0, &data, &size, &error) ||
		 fread(data, size, 1, stdin) != 1 || neutron_inference_run(inference, &error) ||
		 neutron_inference_get_memory(inference, NEUTRON_OUTPUT, 0, &data, &size, &error);
	if (failed)
		fprintf(stderr, "run_model: %s\n", error.message);
	else
		failed = fwrite(data, size, 1, stdout) != 1;

	neutron_inference_free(inference);
	neutron_runner_free(runner);
	return failed;
}
