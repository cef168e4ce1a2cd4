// SPDX-License-Identifier: MIT
/* usage: check PICTURE [CORPUS]. Compares frames and boxes with OpenCV's. */
#include <fstream>
#include <string>

#include <stb/stb_image.h>

#include "peer.hpp"

/*
 * The stated tolerances, in levels of 255. A YUV frame's colour is scaled at its own, halved width,
 * whereas OpenCV doubles it first, so the two differ at sharp edges between colours. Their
 * brightness, which that does not touch, is held closer.
 */
constexpr double RGB_MOST = 2, YUV_MEAN = 1.5, YUV_FAR = 10, YUV_SHARE_FAR = 0.02, LUMA_MEAN = 0.75;

static int failures;

static void verdict(bool good, const std::string &what)
{
	std::printf("%s %s\n", good ? "ok" : "not ok", what.c_str());
	failures += !good;
}

static cv::Mat read_bytes(const std::string &path, int rows, int columns, int type)
{
	cv::Mat bytes(rows, columns, type);

	if (!std::ifstream(path, std::ios::binary)
		     .read(bytes.ptr<char>(), std::streamsize(bytes.total() * bytes.elemSize())))
		CV_Error(cv::Error::StsError, "cannot read " + path);
	return bytes;
}

static cv::Mat difference(const Camera &camera, cv::Size input, neutron_fit fit, double *luma)
{
	neutron_tensor tensor = tensor_of(NEUTRON_TYPE_UINT8, { 1, input.height, input.width, 3 });
	neutron_frame_options options = { sizeof(options), fit };
	cv::Mat ours(input, CV_8UC3), theirs(input, CV_8UC3, cv::Scalar::all(114)), rgb, distance;
	cv::Rect to({}, input);
	neutron_converter *converter;

	must(neutron_converter_create(&converter, &tensor, &options, &last_error));
	must(neutron_converter_run(converter, &camera.frame, ours.data, tensor.bytes, nullptr,
				   &last_error));
	neutron_converter_free(converter);

	cv::cvtColor(camera.bytes, rgb, camera.to_rgb);
	if (fit == NEUTRON_FIT_CROP)
		rgb = rgb(letterbox(input, rgb.size()));
	else if (fit == NEUTRON_FIT_LETTERBOX)
		to = letterbox(rgb.size(), input);
	cv::resize(rgb, theirs(to), to.size());
	cv::absdiff(ours, theirs, distance);
	cv::cvtColor(ours, ours, cv::COLOR_RGB2GRAY);
	cv::cvtColor(theirs, theirs, cv::COLOR_RGB2GRAY);
	*luma = std::max(*luma, cv::norm(ours, theirs, cv::NORM_L1) / input.area());
	return distance.reshape(1);
}

static void check_picture(const std::string &name, const cv::Mat &picture)
{
	for (const char *format_name : { "nv12", "nv21", "i420", "yuyv", "uyvy", "bgr", "bgrx" }) {
		double mean = 0, far = 0, most = 0, luma = 0;
		uint32_t format;

		must(neutron_format_from_name(&format, format_name, &last_error));
		for (cv::Size size :
		     { picture.size(), { 640, 480 }, { 1280, 720 }, { 1920, 1080 } }) {
			cv::Mat scene;

			cv::resize(picture, scene, size, 0, 0, cv::INTER_CUBIC);
			Camera camera(scene, format);

			for (int i = 0; i < 6; i++) {
				cv::Mat distance = difference(
					camera, i % 2 ? cv::Size(640, 640) : cv::Size(299, 225),
					neutron_fit(i / 2), &luma);

				mean = std::max(mean, cv::mean(distance)[0]);
				far = std::max(far, cv::mean(distance > YUV_FAR)[0] / 255);
				most = std::max(most, cv::norm(distance, cv::NORM_INF));
			}
		}
		verdict(format_name[0] == 'b' ?
				most <= RGB_MOST :
				luma <= LUMA_MEAN && mean <= YUV_MEAN && far <= YUV_SHARE_FAR,
			cv::format(
				"%s as %s: mean %.2f, %.2f%% beyond %g, at most %g, brightness %.2f",
				name.c_str(), format_name, mean, 100 * far, YUV_FAR, most, luma));
	}
}

/* Returns how many boxes both found, or -1 if they disagree. */
static int compare_boxes(const neutron_tensor &output, const void *data, float threshold, float iou)
{
	neutron_tensor input = tensor_of(NEUTRON_TYPE_INT8, { 1, 640, 640, 3 });
	neutron_detector_options options = {
		sizeof(options), {}, {}, 0, UINT32_MAX, threshold, iou
	};
	std::vector<neutron_detection> theirs = OpencvDecoder{ output, 640, threshold, iou }(data);
	const neutron_tensor *outputs = &output;
	const neutron_detection *ours;
	neutron_detector *detector;
	size_t count;

	must(neutron_detector_create(&detector, &input, &outputs, 1, &options, &last_error));
	neutron_detector_run(detector, &data, nullptr, &ours, &count);
	bool same = count == theirs.size();

	for (size_t i = 0; same && i < count; i++) {
		const neutron_detection &a = ours[i], &b = theirs[i];
		auto near = [](float x, float y) {
			return std::abs(x - std::clamp(y, 0.f, 640.f)) < 1e-3;
		};

		same = a.anchor == b.anchor && a.class_index == b.class_index &&
		       a.score == b.score && near(a.x0, b.x0) && near(a.y0, b.y0) &&
		       near(a.x1, b.x1) && near(a.y1, b.y1);
	}
	neutron_detector_free(detector);
	return same ? int(count) : -1;
}

static void check_crowds()
{
	for (int objects : { 1, 10, 100, 700 }) {
		int fewest = INT_MAX, total = 0;

		for (int seed = 1; seed <= 20; seed++) {
			neutron_tensor tensor;
			cv::Mat output = crowd(&tensor, objects, seed % 2 ? 80 : 2, seed);
			int count = compare_boxes(tensor, output.data, seed % 3 ? 0.25f : 0.6f,
						  0.1501f + 0.03f * float(seed));

			fewest = std::min(fewest, count);
			total += count;
		}
		verdict(fewest > 0,
			cv::format("crowds of %d: %d boxes as NMSBoxes", objects, total));
	}
}

static void check_corpus(const std::string &corpus)
{
	cv::Mat skier = read_bytes(corpus + "/golden/yolov8n.skigirl.out0.bin", 84, 8400, CV_8S);
	neutron_tensor tensor = tensor_of(NEUTRON_TYPE_INT8, { 1, 84, 8400 });

	check_picture("skier",
		      read_bytes(corpus + "/inputs/skigirl_320x320.rgb", 320, 320, CV_8UC3));
	check_picture("bird", read_bytes(corpus + "/inputs/bird_224x224.rgb", 224, 224, CV_8UC3));

	tensor.scale = 1.0f / 256;
	tensor.zero_point = INT8_MIN;
	for (float threshold : { 0.25f, 0.02f }) {
		int count = compare_boxes(tensor, skier.data, threshold, 0.45f);

		verdict(count > 0,
			cv::format("yolov8n above %g: %d boxes as NMSBoxes", threshold, count));
	}
}

int main(int argc, char **argv)
{
	int width, height;
	uint8_t *pixels = argc > 1 ? stbi_load(argv[1], &width, &height, nullptr, 3) : nullptr;

	if (!pixels) {
		std::fprintf(stderr, "usage: check PICTURE [CORPUS]\n");
		return 2;
	}
	cv::setNumThreads(1);
	check_picture("photograph", cv::Mat(height, width, CV_8UC3, pixels));
	stbi_image_free(pixels);
	check_crowds();
	if (argc > 2)
		check_corpus(argv[2]);
	else
		std::printf("ok the corpus's pictures and boxes # SKIP CORPUS is not set\n");
	return failures != 0;
}
