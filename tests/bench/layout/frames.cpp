// SPDX-License-Identifier: MIT
/* Camera frames in and boxes out, beside OpenCV and a bare chain of libyuv calls. */
#include <cstring>
#include <string>

#include <libyuv.h>
#include <opencv2/core/hal/hal.hpp>

#include "action.hpp"
#include "oracle/opencv/peer.hpp"

struct Sizes {
	cv::Size frame, input;
};

/* What a letterbox of 640x640 makes of common cameras, and two smaller inputs. */
static const Sizes sizes[] = {
	{ { 640, 480 }, { 640, 480 } },	  { { 640, 480 }, { 224, 224 } },
	{ { 1280, 720 }, { 640, 360 } },  { { 1280, 720 }, { 416, 234 } },
	{ { 1920, 1080 }, { 640, 360 } }, { { 2592, 1944 }, { 640, 480 } },
	{ { 3840, 2160 }, { 640, 360 } },
};

/* Soft patches of colour, on which all methods of scaling agree. */
static cv::Mat make_scene(cv::Size size)
{
	cv::Mat patches(3, 4, CV_8UC3), scene;

	cv::RNG(1).fill(patches, cv::RNG::UNIFORM, 0, 256);
	cv::resize(patches, scene, size);
	return scene;
}

static Action with_neutron(const Camera &camera, const cv::Mat &dst, neutron_frame_options options)
{
	neutron_tensor tensor = tensor_of(NEUTRON_TYPE_INT8, { 1, dst.rows, dst.cols, 3 });
	neutron_converter *converter;

	tensor.scale = BENCH_SCALE;
	tensor.zero_point = BENCH_ZERO_POINT;
	options.size = sizeof(options);
	must(neutron_converter_create(&converter, &tensor, &options, &last_error));
	std::shared_ptr<neutron_converter> owner(converter, neutron_converter_free);

	return [=] {
		must(neutron_converter_run(owner.get(), &camera.frame, dst.data, tensor.bytes,
					   nullptr, &last_error));
	};
}

static Action with_opencv(const Camera &camera, cv::Mat dst)
{
	return [=, rgb = cv::Mat(), small = cv::Mat()]() mutable {
		cv::cvtColor(camera.bytes, rgb, camera.to_rgb);
		if (rgb.size() != dst.size())
			cv::resize(rgb, small, dst.size());
		(small.empty() ? rgb : small).convertTo(dst, CV_8S, 1, INT8_MIN);
	};
}

/* libyuv cannot scale YUYV, so that is unpacked first. The offset is OpenCV's vector XOR. */
static Action with_libyuv(const Camera &camera, cv::Mat dst)
{
	int width = int(camera.frame.width), height = int(camera.frame.height);
	bool packed = camera.frame.format == NEUTRON_FORMAT_YUYV, scaled = width != dst.cols;
	cv::Mat large = packed ? cv::Mat(height * 3 / 2, width, CV_8U) : camera.bytes;
	cv::Mat small = scaled ? cv::Mat(dst.rows * 3 / 2, dst.cols, CV_8U) : large;
	cv::Mat signs(1, dst.cols * 3, CV_8U, 0x80);

	return [=]() mutable {
		if (packed)
			libyuv::YUY2ToNV12(camera.bytes.data, 2 * width, large.data, width,
					   large.ptr(height), width, width, height);
		if (scaled)
			libyuv::NV12Scale(large.data, width, large.ptr(height), width, width,
					  height, small.data, dst.cols, small.ptr(dst.rows),
					  dst.cols, dst.cols, dst.rows, libyuv::kFilterBilinear);
		libyuv::NV12ToRAW(small.data, dst.cols, small.ptr(dst.rows), dst.cols, dst.data,
				  3 * dst.cols, dst.cols, dst.rows);
		cv::hal::xor8u(dst.data, signs.cols, signs.data, 0, dst.data, signs.cols,
			       signs.cols, dst.rows, nullptr);
	};
}

static void race_frames(FILE *json, const char *name, uint32_t format,
			neutron_frame_options options)
{
	for (Sizes size : sizes) {
		Camera camera(make_scene(size.frame), format);
		cv::Mat dst(size.input, CV_8SC3), ours;
		attempt attempts[CONTENDERS] = {};

		attempts[NEUTRON] = wrap(with_neutron(camera, dst, options));
		if (options.std[0] == 0) {
			attempts[OPENCV] = wrap(with_opencv(camera, dst));
			attempts[LIBYUV] = wrap(with_libyuv(camera, dst));
		}
		for (const attempt &attempt : attempts) {
			if (!attempt.run)
				continue;
			dst = cv::Scalar::all(0);
			attempt.run(nullptr, attempt.state);
			if (ours.empty())
				ours = dst.clone();
			CV_Assert(cv::norm(ours, dst, cv::NORM_L1) < 3.0 * 3 * double(dst.total()));
		}
		race(json, name,
		     cv::format("%dx%d>%dx%d", size.frame.width, size.frame.height, dst.cols,
				dst.rows)
			     .c_str(),
		     attempts);
	}
}

static void race_boxes(FILE *json, const char *name, int objects)
{
	neutron_tensor input = tensor_of(NEUTRON_TYPE_INT8, { 1, 640, 640, 3 }), tensor;
	cv::Mat output = crowd(&tensor, objects, 80, 1), copy = output.clone();
	OpencvDecoder decoder{ tensor, 640, 0.25f, 0.45f };
	const neutron_tensor *outputs = &tensor;
	size_t expected = decoder(output.data).size();
	attempt attempts[CONTENDERS] = {};
	neutron_detector *detector;

	must(neutron_detector_create(&detector, &input, &outputs, 1, nullptr, &last_error));
	attempts[NEUTRON] = wrap([&] {
		const neutron_detection *found;
		const void *data = output.data;
		size_t count;

		neutron_detector_run(detector, &data, nullptr, &found, &count);
		CV_Assert(count == expected);
	});
	attempts[MEMCPY] = wrap([&] { std::memcpy(copy.data, output.data, tensor.bytes); });
	attempts[OPENCV] = wrap([&] { decoder(output.data); });
	race(json, name, cv::format("%d objects", objects).c_str(), attempts);
	neutron_detector_free(detector);
}

void run_frame_cases(FILE *json, const char *filter)
{
	const neutron_frame_options imagenet = {
		0, {}, 0, { 123.675f, 116.28f, 103.53f }, { 58.395f, 57.12f, 57.375f }
	};
	auto wanted = [&](const char *name) { return std::strstr(name, filter); };

	cv::setNumThreads(1);
	if (wanted("nv12_to_i8"))
		race_frames(json, "nv12_to_i8", NEUTRON_FORMAT_NV12, {});
	if (wanted("yuyv_to_i8"))
		race_frames(json, "yuyv_to_i8", NEUTRON_FORMAT_YUYV, {});
	if (wanted("nv12_to_i8_by_channel"))
		race_frames(json, "nv12_to_i8_by_channel", NEUTRON_FORMAT_NV12, imagenet);
	for (int objects : { 2, 20 })
		if (wanted("yolov8_to_boxes"))
			race_boxes(json, "yolov8_to_boxes", objects);
}
