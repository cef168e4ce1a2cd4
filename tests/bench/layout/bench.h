/* SPDX-License-Identifier: MIT */
#ifndef BENCH_H
#define BENCH_H

#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The quantisation of every case, and the first channel's normalisation in the image case. */
#define BENCH_SCALE 0.0186f
#define BENCH_ZERO_POINT (-14)
#define BENCH_PIXEL_MEAN 123.7f
#define BENCH_PIXEL_SCALE 0.0171f

enum operation {
	TO_NHWC,
	TO_NCHW,
	QUANTIZE_TO_NHWC,
	QUANTIZE_TO_NHWC_TFLITE,
	QUANTIZE_NHWC,
	DEQUANTIZE_TO_NCHW,
	IMAGE_TO_INT8,
};

enum {
	NEUTRON,
	MEMCPY,
	LOOP,
	ONEDNN,
	OPENCV,
	LIBYUV,
	CONTENDERS
};

struct work {
	enum operation operation;
	size_t src_element, dst_element;
	int channels, height, width;
	void *dst;
	const void *src;
};

/* One way to do some work, with all that can be set up beforehand already done. */
struct attempt {
	void (*run)(const struct work *work, void *state);
	void (*release)(void *state);
	void *state;
};

/* Each leaves run NULL if it has nothing for that work. */
struct attempt prepare_neutron(const struct work *work);
struct attempt prepare_memcpy(const struct work *work);
struct attempt prepare_loop(const struct work *work);
struct attempt prepare_onednn(const struct work *work);
struct attempt prepare_opencv(const struct work *work);
struct attempt prepare_libyuv(const struct work *work);

/* Time attempts that need no struct work, report one line, and release them. */
void race(FILE *json, const char *name, const char *shape, const struct attempt *attempts);

/* The cases of frames and boxes whose names contain @filter. */
void run_frame_cases(FILE *json, const char *filter);

#ifdef __cplusplus
}
#endif

#endif
