// SPDX-License-Identifier: MIT
/* libneutron, and the two baselines that need no library. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <neutron/convert.h>

#include "bench.h"

static size_t element_count(const struct work *work)
{
	return (size_t)work->channels * work->height * work->width;
}

static int convert_image(const struct work *work, const struct neutron_quantization *q)
{
	struct neutron_image image = {
		.pixels = work->src,
		.width = work->width,
		.height = work->height,
		.channels = work->channels,
		.row_stride = (size_t)work->width * work->channels,
	};

	for (size_t i = 0; i < image.channels; i++) {
		image.mean[i] = BENCH_PIXEL_MEAN - (float)i;
		image.scale[i] = BENCH_PIXEL_SCALE;
	}
	return neutron_image_to_int8(work->dst, &image, q, NULL);
}

static int convert(const struct work *w)
{
	struct neutron_extent extent = { 1, w->channels, (size_t)w->height * w->width };
	struct neutron_extent flat = { 1, 1, element_count(w) };
	struct neutron_quantization q = { BENCH_SCALE, BENCH_ZERO_POINT, INT8_MIN, INT8_MAX,
					  NEUTRON_ROUNDING_EXECUTORCH };

	switch (w->operation) {
	case TO_NHWC:
		return neutron_nchw_to_nhwc(w->dst, w->src, &extent, w->src_element, NULL);
	case TO_NCHW:
		return neutron_nhwc_to_nchw(w->dst, w->src, &extent, w->src_element, NULL);
	case QUANTIZE_TO_NHWC_TFLITE:
		q.rounding = NEUTRON_ROUNDING_TFLITE;
		return neutron_quantize_nchw_to_nhwc(w->dst, w->src, &extent, &q, NULL);
	case QUANTIZE_TO_NHWC:
		return neutron_quantize_nchw_to_nhwc(w->dst, w->src, &extent, &q, NULL);
	case QUANTIZE_NHWC:
		return neutron_quantize_nchw_to_nhwc(w->dst, w->src, &flat, &q, NULL);
	case DEQUANTIZE_TO_NCHW:
		return neutron_dequantize_to_nchw(w->dst, w->src, &extent, &q, NULL);
	default:
		return convert_image(w, &q);
	}
}

static void run_neutron(const struct work *work, void *state)
{
	if (convert(work))
		abort();
}

struct attempt prepare_neutron(const struct work *work)
{
	return (struct attempt){ .run = run_neutron };
}

static void run_memcpy(const struct work *work, void *state)
{
	memcpy(work->dst, work->src, element_count(work) * work->src_element);
}

struct attempt prepare_memcpy(const struct work *work)
{
	return (struct attempt){ .run = run_memcpy };
}

/* ExecuTorch's method: a scalar loop for each dimension. The batch loop runs once here. */
static inline void transpose_with_loops(struct work w, size_t size)
{
	for (size_t c = 0; c < (size_t)w.channels; c++) {
		for (size_t y = 0; y < (size_t)w.height; y++) {
			for (size_t x = 0; x < (size_t)w.width; x++) {
				size_t planar = ((c * w.height + y) * w.width + x) * size;
				size_t interleaved = ((y * w.width + x) * w.channels + c) * size;

				if (w.operation == TO_NHWC)
					memcpy((char *)w.dst + interleaved,
					       (const char *)w.src + planar, size);
				else
					memcpy((char *)w.dst + planar,
					       (const char *)w.src + interleaved, size);
			}
		}
	}
}

static void quantize_with_loop(int8_t *dst, const float *src, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		long value = lrintf(src[i] * (1.0f / BENCH_SCALE)) + BENCH_ZERO_POINT;

		dst[i] = (int8_t)(value < INT8_MIN ? INT8_MIN :
				  value > INT8_MAX ? INT8_MAX :
						     value);
	}
}

static void dequantize_with_loop(float *dst, const int8_t *src, size_t count)
{
	for (size_t i = 0; i < count; i++)
		dst[i] = (float)(src[i] - BENCH_ZERO_POINT) * BENCH_SCALE;
}

/* Quantising is a separate operator there, with a tensor in between. */
static void run_loop(const struct work *work, void *between)
{
	struct work step = *work;

	if (work->operation == QUANTIZE_NHWC) {
		quantize_with_loop(work->dst, work->src, element_count(work));
	} else if (work->src_element > work->dst_element) {
		quantize_with_loop(between, work->src, element_count(work));
		step.operation = TO_NHWC;
		step.src = between;
		transpose_with_loops(step, 1);
	} else if (work->src_element < work->dst_element) {
		step.dst = between;
		transpose_with_loops(step, 1);
		dequantize_with_loop(work->dst, between, element_count(work));
	} else if (work->src_element == 1) {
		transpose_with_loops(step, 1);
	} else {
		transpose_with_loops(step, sizeof(float));
	}
}

struct attempt prepare_loop(const struct work *work)
{
	void *between;

	if (work->operation == IMAGE_TO_INT8)
		return (struct attempt){ 0 };
	between = malloc(element_count(work));
	if (!between)
		abort();
	return (struct attempt){ run_loop, free, between };
}
