// SPDX-License-Identifier: MIT
/* Frames and boxes as programs do them with OpenCV: the oracle of the tests, the benchmarks' peer. */
#ifndef OPENCV_PEER_HPP
#define OPENCV_PEER_HPP

#include <cstdio>
#include <cstdlib>
#include <vector>

#include <opencv2/dnn.hpp>
#include <opencv2/imgproc.hpp>

#include <neutron/results.h>

inline neutron_error last_error;

inline void must(int result)
{
	if (result) {
		std::fprintf(stderr, "%s\n", last_error.message);
		std::exit(1);
	}
}

inline neutron_tensor tensor_of(neutron_type type, const std::vector<int32_t> &shape)
{
	neutron_tensor tensor = {};

	tensor.type = type;
	tensor.bytes = neutron_type_size(type);
	for (int32_t size : shape) {
		tensor.shape[tensor.rank++] = size;
		tensor.bytes *= size;
	}
	return tensor;
}

/* What a BT.601 camera would deliver of an RGB picture of even size. */
struct Camera {
	cv::Mat bytes;
	neutron_frame frame = {};
	int to_rgb = -1;

	Camera(const cv::Mat &rgb, uint32_t format)
	{
		cv::Mat i420;

		cv::cvtColor(rgb, i420, cv::COLOR_RGB2YUV_I420);
		cv::Mat y = i420.rowRange(0, rgb.rows),
			u(rgb.size() / 2, CV_8U, i420.ptr(rgb.rows));
		cv::Mat v(u.size(), CV_8U, u.data + u.total()), chroma;

		cv::merge(format == NEUTRON_FORMAT_NV21 ? std::vector{ v, u } : std::vector{ u, v },
			  chroma);
		chroma = chroma.reshape(1);
		if (format == NEUTRON_FORMAT_NV12 || format == NEUTRON_FORMAT_NV21) {
			cv::vconcat(y, chroma, bytes);
			to_rgb = format == NEUTRON_FORMAT_NV12 ? cv::COLOR_YUV2RGB_NV12 :
								 cv::COLOR_YUV2RGB_NV21;
		} else if (format == NEUTRON_FORMAT_YUYV || format == NEUTRON_FORMAT_UYVY) {
			bool yuyv = format == NEUTRON_FORMAT_YUYV;

			cv::resize(chroma, chroma, y.size());
			cv::merge(yuyv ? std::vector{ y, chroma } : std::vector{ chroma, y },
				  bytes);
			to_rgb = yuyv ? cv::COLOR_YUV2RGB_YUY2 : cv::COLOR_YUV2RGB_UYVY;
		} else if (format == NEUTRON_FORMAT_I420) {
			bytes = i420;
			to_rgb = cv::COLOR_YUV2RGB_I420;
		} else {
			cv::cvtColor(rgb, bytes,
				     format == NEUTRON_FORMAT_BGR ? cv::COLOR_RGB2BGR :
								    cv::COLOR_RGB2BGRA);
			to_rgb = format == NEUTRON_FORMAT_BGR ? cv::COLOR_BGR2RGB :
								cv::COLOR_BGRA2RGB;
		}

		frame.size = sizeof(frame);
		frame.format = format;
		frame.width = rgb.cols;
		frame.height = rgb.rows;
		must(neutron_frame_set_buffer(&frame, bytes.data, bytes.total() * bytes.elemSize(),
					      0, &last_error));
	}
};

/* YOLO's own letterbox. */
inline cv::Rect letterbox(cv::Size frame, cv::Size input)
{
	double ratio =
		std::min(double(input.width) / frame.width, double(input.height) / frame.height);
	cv::Size size(int(std::lround(frame.width * ratio)),
		      int(std::lround(frame.height * ratio)));

	return { (input.width - size.width) / 2, (input.height - size.height) / 2, size.width,
		 size.height };
}

/* Decodes an int8 YOLOv8 output of values x anchors, with boxes as fractions of @side. */
struct OpencvDecoder {
	neutron_tensor tensor;
	float side, threshold, iou;
	cv::Mat best;

	std::vector<neutron_detection> operator()(const void *data)
	{
		cv::Mat stored(tensor.shape[1], tensor.shape[2], CV_8S, const_cast<void *>(data));
		auto real = [&](int8_t value) {
			return float(double(value - tensor.zero_point) * tensor.scale);
		};
		std::vector<neutron_detection> all, kept;
		std::vector<cv::Rect2d> boxes;
		std::vector<float> scores;
		std::vector<int> indices;

		stored.row(4).copyTo(best);
		for (int row = 5; row < stored.rows; row++)
			cv::max(best, stored.row(row), best);
		for (int anchor = 0; anchor < stored.cols; anchor++) {
			int8_t score = best.at<int8_t>(anchor);
			uint32_t class_index = 0;

			if (real(score) <= threshold)
				continue;
			while (stored.at<int8_t>(4 + int(class_index), anchor) != score)
				class_index++;

			auto at = [&](int row) {
				return real(stored.at<int8_t>(row, anchor)) * side;
			};
			float x0 = at(0) - at(2) / 2, y0 = at(1) - at(3) / 2;

			all.push_back({ class_index, uint32_t(anchor), real(score), x0, y0,
					x0 + at(2), y0 + at(3) });
			/* NMSBoxes knows no classes, so each class is moved to a place of its own. */
			boxes.emplace_back(x0 + 8.0 * side * class_index, y0, at(2), at(3));
			scores.push_back(real(score));
		}
		cv::dnn::NMSBoxes(boxes, scores, threshold, iou, indices);
		for (int index : indices)
			kept.push_back(all[index]);
		return kept;
	}
};

/* A YOLOv8 output of 640x640 with @objects, each of which several anchors find. */
inline cv::Mat crowd(neutron_tensor *tensor, int objects, int classes, uint64_t seed)
{
	cv::Mat output(84, 8400, CV_8S);
	cv::RNG random(seed);

	*tensor = tensor_of(NEUTRON_TYPE_INT8, { 1, output.rows, output.cols });
	tensor->scale = 1.0f / 256;
	tensor->zero_point = INT8_MIN;
	random.fill(output, cv::RNG::UNIFORM, INT8_MIN, INT8_MIN + 10);
	for (int object = 0; object < objects; object++) {
		int box[] = { random.uniform(70, 186), random.uniform(70, 186),
			      random.uniform(12, 100), random.uniform(12, 100) };

		for (int hit = 0; hit < 10; hit++) {
			int anchor = random.uniform(0, output.cols);

			for (int i = 0; i < 4; i++)
				output.at<int8_t>(i, anchor) =
					int8_t(INT8_MIN + box[i] + random.uniform(-8, 9));
			output.at<int8_t>(4 + object % classes, anchor) =
				int8_t(random.uniform(-100, INT8_MAX));
		}
	}
	return output;
}

#endif
