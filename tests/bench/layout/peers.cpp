// SPDX-License-Identifier: MIT
/* The libraries that people use for this today, each by its fastest call for the work. */
#include <vector>

#include <dnnl.hpp>
#include <libyuv.h>
#include <omp.h>
#include <opencv2/core.hpp>

#include "action.hpp"

static dnnl::memory onednn_tensor(const work &w, const dnnl::engine &engine, const void *data,
				  size_t element, bool interleaved)
{
	using memory = dnnl::memory;
	memory::desc description({ 1, w.channels, w.height, w.width },
				 element == 1 ? memory::data_type::s8 : memory::data_type::f32,
				 interleaved ? memory::format_tag::nhwc : memory::format_tag::nchw);

	return { description, engine, const_cast<void *>(data) };
}

/* oneDNN is spared the zero point, which can only help it. */
attempt prepare_onednn(const work *w)
{
	if (w->operation == IMAGE_TO_INT8)
		return {};

	bool to_planes = w->operation == TO_NCHW || w->operation == DEQUANTIZE_TO_NCHW;
	dnnl::engine engine(dnnl::engine::kind::cpu, 0);
	dnnl::stream stream(engine);
	dnnl::memory src = onednn_tensor(*w, engine, w->src, w->src_element,
					 to_planes || w->operation == QUANTIZE_NHWC);
	dnnl::memory dst = onednn_tensor(*w, engine, w->dst, w->dst_element, !to_planes);
	dnnl::primitive_attr attributes;

	omp_set_num_threads(1);
	if (w->src_element != w->dst_element)
		attributes.set_output_scales(0, { to_planes ? BENCH_SCALE : 1 / BENCH_SCALE });

	dnnl::reorder reorder(src, dst, attributes);

	return wrap([=]() mutable {
		reorder.execute(stream, src, dst);
		stream.wait();
	});
}

static Action opencv_transposition(const work &w, const void *src, void *dst, int depth,
				   bool to_planes)
{
	int pixels = w.height * w.width;
	cv::Mat planar(w.channels, pixels, depth, to_planes ? dst : const_cast<void *>(src));
	cv::Mat interleaved(pixels, w.channels, depth, to_planes ? const_cast<void *>(src) : dst);
	std::vector<cv::Mat> planes;

	if (w.channels > 4 && to_planes)
		return [=]() mutable { cv::transpose(interleaved, planar); };
	if (w.channels > 4)
		return [=]() mutable { cv::transpose(planar, interleaved); };

	interleaved = interleaved.reshape(w.channels, 1);
	planes.reserve(w.channels);
	for (int channel = 0; channel < w.channels; channel++)
		planes.push_back(planar.row(channel));
	if (to_planes)
		return [=]() mutable { cv::split(interleaved, planes.data()); };
	return [=]() mutable { cv::merge(planes.data(), planes.size(), interleaved); };
}

static Action opencv_image(const work &w)
{
	cv::Mat src(w.height, w.width, CV_8UC(w.channels), const_cast<void *>(w.src));
	cv::Mat dst(w.height, w.width, CV_8SC(w.channels), w.dst);
	cv::Mat table(1, 256, CV_8SC(w.channels));

	for (int i = 0; i < 256 * w.channels; i++) {
		int pixel = i / w.channels, channel = i % w.channels;
		float value = (float(pixel + channel) - BENCH_PIXEL_MEAN) * BENCH_PIXEL_SCALE;

		table.ptr<schar>()[i] =
			cv::saturate_cast<schar>(value / BENCH_SCALE + BENCH_ZERO_POINT);
	}
	return [=]() mutable { cv::LUT(src, table, dst); };
}

attempt prepare_opencv(const work *w)
{
	int count = w->channels * w->height * w->width;
	cv::Mat src(1, count, w->src_element == 1 ? CV_8S : CV_32F, const_cast<void *>(w->src));
	cv::Mat dst(1, count, w->dst_element == 1 ? CV_8S : CV_32F, w->dst);
	cv::Mat between(1, count, CV_8S);
	Action transpose;

	cv::setNumThreads(1);
	switch (w->operation) {
	case TO_NHWC:
	case TO_NCHW:
		return wrap(opencv_transposition(*w, w->src, w->dst, src.depth(),
						 w->operation == TO_NCHW));
	case QUANTIZE_NHWC:
		return wrap([=]() mutable {
			src.convertTo(dst, CV_8S, 1 / BENCH_SCALE, BENCH_ZERO_POINT);
		});
	case DEQUANTIZE_TO_NCHW:
		transpose = opencv_transposition(*w, w->src, between.data, CV_8S, true);
		return wrap([=]() mutable {
			transpose();
			between.convertTo(dst, CV_32F, BENCH_SCALE,
					  -BENCH_ZERO_POINT * BENCH_SCALE);
		});
	case IMAGE_TO_INT8:
		return wrap(opencv_image(*w));
	default:
		transpose = opencv_transposition(*w, between.data, w->dst, CV_8S, false);
		return wrap([=]() mutable {
			src.convertTo(between, CV_8S, 1 / BENCH_SCALE, BENCH_ZERO_POINT);
			transpose();
		});
	}
}

attempt prepare_libyuv(const work *w)
{
	const auto *src = static_cast<const uint8_t *>(w->src);
	auto *dst = static_cast<uint8_t *>(w->dst);
	int channels = w->channels, pixels = w->height * w->width;

	if (w->src_element != 1 || (w->operation != TO_NHWC && w->operation != TO_NCHW))
		return {};
	if (channels == 3 && w->operation == TO_NHWC)
		return wrap([=] {
			libyuv::MergeRGBPlane(src, pixels, src + pixels, pixels,
					      src + pixels + pixels, pixels, dst, 3 * pixels,
					      pixels, 1);
		});
	if (channels == 3)
		return wrap([=] {
			libyuv::SplitRGBPlane(src, 3 * pixels, dst, pixels, dst + pixels, pixels,
					      dst + pixels + pixels, pixels, pixels, 1);
		});

	int rows = w->operation == TO_NHWC ? channels : pixels;
	int columns = channels * pixels / rows;

	return wrap([=] { libyuv::TransposePlane(src, columns, dst, rows, columns, rows); });
}
