// SPDX-License-Identifier: MIT
/* An application of the installed library: prints the best class for the 28x28 image on stdin. */

#include <stdio.h>

#include <neutron/neutron.h>

int main(int argc, char **argv)
{
	struct neutron_session *session = NULL;
	struct neutron_device *device = NULL;
	struct neutron_model *model = NULL;
	struct neutron_job *job = NULL;
	uint8_t image[28 * 28];
	int8_t scores[10];
	struct neutron_error error;
	size_t best = 0;
	int failed;

	if (argc != 3 || fread(image, sizeof(image), 1, stdin) != 1) {
		fprintf(stderr, "usage: classify MODEL DEVICE <IMAGE\n");
		return 2;
	}

	failed = neutron_model_open(argv[1], NULL, &model, &error) ||
		 neutron_model_check_converted(model, &error) ||
		 neutron_device_open(argv[2], NULL, &device, &error) ||
		 neutron_session_create(device, neutron_model_get_info(model)->graphs[0], NULL,
					&session, &error) ||
		 neutron_job_create(session, &job, &error) ||
		 neutron_job_set_input(job, 0, image, sizeof(image), NULL, &error) ||
		 neutron_job_run(job, &error) ||
		 neutron_job_get_output(job, 0, scores, sizeof(scores), NULL, &error);
	if (failed) {
		fprintf(stderr, "classify: %s\n", error.message);
	} else {
		for (size_t i = 1; i < sizeof(scores); i++)
			best = scores[i] > scores[best] ? i : best;
		printf("%zu\n", best);
	}

	neutron_job_free(job);
	neutron_session_free(session);
	neutron_device_close(device);
	neutron_model_free(model);
	return failed;
}
