// SPDX-License-Identifier: MIT
/* The stages of yolov8n's host share that share.py times, as a library for ctypes. */
#include <cstring>
#include <optional>

#include <neutron/runner.h>

#include "oracle/opencv/peer.hpp"

static const cv::Size FRAME(1920, 1080), INPUT(640, 640);
static const cv::Scalar GREY = cv::Scalar::all(114);

static std::optional<Camera> camera;

static struct {
	cv::Mat input;
	neutron_converter *converter;
	neutron_inference *inference;
	neutron_detector *detector;
	neutron_mapping mapping;
	void *output;
} ours;

static struct {
	cv::Mat rgb, input;
	OpencvDecoder decode;
} peer;

static void film(uint8_t *picture, int side)
{
	cv::Mat scene(FRAME, CV_8UC3, GREY), place = scene(letterbox({ side, side }, FRAME));

	cv::resize(cv::Mat(side, side, CV_8UC3, picture), place, place.size());
	camera.emplace(scene, NEUTRON_FORMAT_NV12);
}

extern "C" {

/* @tail has the host operators beside one trivial graph. @picture is square, and RGB. */
void set_up(const char *tail, uint8_t *picture, int side)
{
	const neutron_frame_options options = { sizeof(options), NEUTRON_FIT_LETTERBOX };
	neutron_tensor input = tensor_of(NEUTRON_TYPE_UINT8, { 1, INPUT.height, INPUT.width, 3 });
	const neutron_runner_info *info;
	neutron_runner *runner;

	cv::setNumThreads(1);
	film(picture, side);
	input.scale = 1.0f / 255;
	must(neutron_runner_open(tail, "sim", nullptr, &runner, &last_error));
	info = neutron_runner_get_info(runner);
	must(neutron_inference_create(runner, &ours.inference, &last_error));
	must(neutron_inference_get_memory(ours.inference, NEUTRON_OUTPUT, 0, &ours.output, nullptr,
					  &last_error));
	must(neutron_converter_create(&ours.converter, &input, &options, &last_error));
	must(neutron_detector_create(&ours.detector, &input, info->outputs, 1, nullptr,
				     &last_error));
	ours.input.create(INPUT, CV_8UC3);
	peer.input = cv::Mat(INPUT, CV_8UC3, GREY);
	peer.decode = { *info->outputs[0], float(INPUT.width), 0.25f, 0.45f };
	neutron_runner_free(runner);
}

void set_tail_input(uint32_t index, const void *data, size_t size)
{
	must(neutron_inference_set_input(ours.inference, index, data, size, nullptr, &last_error));
}

void *our_frame()
{
	must(neutron_converter_run(ours.converter, &camera->frame, ours.input.data,
				   ours.input.total() * 3, &ours.mapping, &last_error));
	return ours.input.data;
}

void our_operators()
{
	must(neutron_inference_run(ours.inference, &last_error));
}

/* Each of the two returns the number of boxes, and gives the corners of the best in the frame. */
int our_boxes(float *corners)
{
	const neutron_detection *found;
	size_t count;

	neutron_detector_run(ours.detector, &ours.output, &ours.mapping, &found, &count);
	if (count)
		std::memcpy(corners, &found->x0, 4 * sizeof(float));
	return int(count);
}

/* The margins are painted only once, and the model's uint8 input needs no quantising. */
void *peer_frame()
{
	cv::Mat place = peer.input(letterbox(FRAME, INPUT));

	cv::cvtColor(camera->bytes, peer.rgb, camera->to_rgb);
	cv::resize(peer.rgb, place, place.size());
	return peer.input.data;
}

int peer_boxes(float *corners, const void *output)
{
	const cv::Rect place = letterbox(FRAME, INPUT);
	const float scale = float(FRAME.width) / float(place.width);
	const std::vector<neutron_detection> found = peer.decode(output);

	if (found.empty())
		return 0;
	corners[0] = (found[0].x0 - float(place.x)) * scale;
	corners[1] = (found[0].y0 - float(place.y)) * scale;
	corners[2] = (found[0].x1 - float(place.x)) * scale;
	corners[3] = (found[0].y1 - float(place.y)) * scale;
	return int(found.size());
}
}
