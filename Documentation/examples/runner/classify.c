// SPDX-License-Identifier: MIT
/* classify MODEL PICTURE: print the most likely class of a PNG or JPEG picture. */
#include <err.h>
#include <neutron/results.h>
#include <neutron/runner.h>
#include <stb/stb_image.h>

int main(int argc, char **argv)
{
	struct neutron_frame frame = { .size = sizeof(frame), .format = NEUTRON_FORMAT_RGB };
	struct neutron_inference *inference;
	struct neutron_runner *runner;
	struct neutron_error error;
	struct neutron_class best;
	void *pixels, *scores;

	if (argc != 3)
		errx(2, "usage: classify MODEL PICTURE");
	pixels = stbi_load(argv[2], (int *)&frame.width, (int *)&frame.height, NULL, 3);
	if (!pixels)
		errx(1, "%s: %s", argv[2], stbi_failure_reason());

	if (neutron_runner_open(argv[1], NULL, NULL, &runner, &error) ||
	    neutron_inference_create(runner, &inference, &error) ||
	    neutron_frame_set_buffer(&frame, pixels, 3UL * frame.width * frame.height, 0, &error) ||
	    neutron_inference_set_frame(inference, 0, &frame, NULL, NULL, &error) ||
	    neutron_inference_run(inference, &error) ||
	    neutron_inference_get_memory(inference, NEUTRON_OUTPUT, 0, &scores, NULL, &error))
		errx(1, "%s", error.message);
	if (neutron_best_classes(neutron_runner_get_info(runner)->outputs[0], scores, &best, 1))
		printf("class %zu, score %.2f\n", best.index, best.score);

	neutron_inference_free(inference);
	neutron_runner_free(runner);
	stbi_image_free(pixels);
}
