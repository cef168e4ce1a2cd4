// SPDX-License-Identifier: MIT
/* usage: camera MODEL CAMERA FRAMES. Prints the boxes that a detector finds in a camera's frames. */
#include <errno.h>
#include <poll.h>

#include <neutron/results.h>
#include <neutron/runner.h>

#include "capture.h"

#define IN_FLIGHT 2

struct slot {
	struct neutron_inference *inference;
	struct neutron_mapping mapping;
	uint32_t sequence;
};

/* False if the camera has marked the frame as damaged. */
static bool start(struct slot *slot, const struct camera *camera)
{
	const struct neutron_frame_options options = { .size = sizeof(options),
						       .fit = NEUTRON_FIT_LETTERBOX };
	struct v4l2_plane plane;
	struct v4l2_buffer buffer = camera_buffer(camera, 0, &plane);
	bool whole;

	camera_ioctl(camera, VIDIOC_DQBUF, &buffer);
	whole = !(buffer.flags & V4L2_BUF_FLAG_ERROR);
	if (whole) {
		const struct neutron_frame frame = camera_frame(camera, &buffer);

		slot->sequence = buffer.sequence;
		check(neutron_inference_set_frame(slot->inference, 0, &frame, &options,
						  &slot->mapping, &error));
		check(neutron_inference_submit(slot->inference, &error));
	}
	camera_ioctl(camera, VIDIOC_QBUF, &buffer);
	return whole;
}

/* False if the model has more graphs to run. */
static bool finish(struct slot *slot)
{
	int ret = neutron_inference_wait(slot->inference, 0, &error);
	const struct neutron_detection *boxes;
	size_t count;

	if (ret == -EINPROGRESS)
		return false;
	check(ret);
	check(neutron_inference_get_detections(slot->inference, NULL, &slot->mapping, &boxes,
					       &count, &error));
	for (size_t i = 0; i < count; i++)
		printf("frame %u: class %u, score %.2f, from %.0f,%.0f to %.0f,%.0f\n",
		       slot->sequence, boxes[i].class_index, boxes[i].score, boxes[i].x0,
		       boxes[i].y0, boxes[i].x1, boxes[i].y1);
	return true;
}

int main(int argc, char **argv)
{
	const struct neutron_runner_options options = { .size = sizeof(options),
							.inference_count = IN_FLIGHT };
	unsigned long frames, started = 0, finished = 0;
	struct neutron_runner *runner;
	struct slot slots[IN_FLIGHT];
	struct camera camera;

	if (argc != 4)
		errx(2, "usage: camera MODEL CAMERA FRAMES");
	frames = strtoul(argv[3], NULL, 10);
	check(neutron_runner_open(argv[1], NULL, &options, &runner, &error));
	for (int i = 0; i < IN_FLIGHT; i++)
		check(neutron_inference_create(runner, &slots[i].inference, &error));
	camera_open(&camera, argv[2]);

	while (finished < frames) {
		struct slot *oldest = &slots[finished % IN_FLIGHT];
		bool has_room = started < frames && started - finished < IN_FLIGHT;
		int ready = check(neutron_inference_get_fd(oldest->inference, &error));
		struct pollfd fds[] = { { .fd = has_room ? camera.fd : -1, .events = POLLIN },
					{ .fd = started > finished ? ready : -1,
					  .events = POLLIN } };

		if (poll(fds, 2, -1) < 0)
			err(EXIT_FAILURE, "poll");
		if (fds[0].revents)
			started += start(&slots[started % IN_FLIGHT], &camera);
		if (fds[1].revents)
			finished += finish(oldest);
	}

	for (int i = 0; i < IN_FLIGHT; i++)
		neutron_inference_free(slots[i].inference);
	neutron_runner_free(runner);
	return 0;
}
