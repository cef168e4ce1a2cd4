// SPDX-License-Identifier: MIT
/* Times each conversion beside its peers, prints a table and writes the figures as JSON. */
#include <err.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/util.h"
#include "bench.h"

#define ROUNDS 25
#define MICROSECONDS_PER_SAMPLE 500

static const struct {
	const char *name;
	struct attempt (*prepare)(const struct work *work);
} contenders[CONTENDERS] = {
	{ "neutron", prepare_neutron }, { "memcpy", prepare_memcpy }, { "loop", prepare_loop },
	{ "onednn", prepare_onednn },	{ "opencv", prepare_opencv }, { "libyuv", prepare_libyuv },
};

static const struct bench_case {
	const char *name;
	enum operation operation;
	size_t src_element, dst_element;
} cases[] = {
	{ "to_nhwc_i8", TO_NHWC, 1, 1 },
	{ "to_nchw_i8", TO_NCHW, 1, 1 },
	{ "to_nhwc_f32", TO_NHWC, 4, 4 },
	{ "to_nchw_f32", TO_NCHW, 4, 4 },
	{ "quantize_to_nhwc", QUANTIZE_TO_NHWC, 4, 1 },
	{ "quantize_to_nhwc_tflite", QUANTIZE_TO_NHWC_TFLITE, 4, 1 },
	{ "quantize_nhwc", QUANTIZE_NHWC, 4, 1 },
	{ "dequantize_to_nchw", DEQUANTIZE_TO_NCHW, 1, 4 },
	{ "image_to_i8", IMAGE_TO_INT8, 1, 1 },
};

static const int shapes[][3] = {
	{ 3, 224, 224 }, { 3, 640, 640 }, { 32, 112, 112 },
	{ 96, 56, 56 },	 { 255, 80, 80 }, { 1280, 7, 7 },
};

static void *allocate(size_t size)
{
	void *memory = aligned_alloc(64, align_up(size, 64));

	if (!memory)
		err(1, "%zu bytes", size);
	return memset(memory, 0, size);
}

/* Values that no contender saturates, with or without the zero point. */
static void *make_source(size_t count, size_t element)
{
	void *src = allocate(count * element);

	for (size_t i = 0; i < count; i++) {
		uint32_t noise = (uint32_t)i * 2654435761u >> 16;

		if (element == 1)
			((uint8_t *)src)[i] = (uint8_t)noise;
		else
			((float *)src)[i] = (float)noise / 32768 - 1;
	}
	return src;
}

static double now_in_microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double sample(const struct attempt *attempt, const struct work *work)
{
	double start, elapsed;
	int runs = 0;

	attempt->run(work, attempt->state);
	start = now_in_microseconds();
	do {
		attempt->run(work, attempt->state);
		runs++;
		elapsed = now_in_microseconds() - start;
	} while (elapsed < MICROSECONDS_PER_SAMPLE);
	return elapsed / runs;
}

static double steps_at(const struct work *work, const void *tensor, size_t index)
{
	return work->dst_element == 1 ? ((const int8_t *)tensor)[index] :
					(double)((const float *)tensor)[index] / BENCH_SCALE;
}

/* A time means nothing unless the contender did the same work. */
static void check_result(const struct work *work, size_t count, const void *ours, int contender)
{
	bool only_moves = work->operation == TO_NHWC || work->operation == TO_NCHW;
	int offset = 0;

	if (contender == ONEDNN && !only_moves)
		offset = work->dst_element == 1 ? BENCH_ZERO_POINT : -BENCH_ZERO_POINT;
	for (size_t i = 0; i < count; i++)
		if (fabs(steps_at(work, work->dst, i) + offset - steps_at(work, ours, i)) >
		    !only_moves)
			errx(1, "%s disagrees at element %zu", contenders[contender].name, i);
}

/* Contenders take turns, so that a busy moment hits them alike. NAN means "has no such call". */
static void take_turns(const struct attempt *attempts, const struct work *work, double *best)
{
	for (int i = 0; i < CONTENDERS; i++)
		best[i] = NAN;
	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; i < CONTENDERS; i++)
			if (attempts[i].run && (i != LOOP || round % 5 == 0))
				best[i] = fmin(best[i], sample(&attempts[i], work));

	for (int i = 0; i < CONTENDERS; i++)
		if (attempts[i].release)
			attempts[i].release(attempts[i].state);
}

static void measure(const struct bench_case *c, const int shape[3], double best[CONTENDERS])
{
	size_t count = (size_t)shape[0] * shape[1] * shape[2];
	void *src = make_source(count, c->src_element);
	void *ours = allocate(count * c->dst_element);
	struct work work = { c->operation,
			     c->src_element,
			     c->dst_element,
			     shape[0],
			     shape[1],
			     shape[2],
			     allocate(count * sizeof(float)),
			     src };
	struct attempt attempts[CONTENDERS];

	for (int i = 0; i < CONTENDERS; i++) {
		attempts[i] = contenders[i].prepare(&work);
		if (!attempts[i].run || i == MEMCPY)
			continue;
		memset(work.dst, 0, count * c->dst_element);
		attempts[i].run(&work, attempts[i].state);
		if (i == NEUTRON)
			memcpy(ours, work.dst, count * c->dst_element);
		check_result(&work, count, ours, i);
	}
	take_turns(attempts, &work, best);
	free(work.dst);
	free(ours);
	free(src);
}

static void report(FILE *json, const char *name, const char *size, const double us[CONTENDERS])
{
	printf("%-24s %-17s", name, size);
	fprintf(json, "%s\n  {\"case\": \"%s\", \"shape\": \"%s\", \"us\": {",
		ftell(json) ? "," : "[", name, size);
	for (int i = 0; i < CONTENDERS; i++) {
		if (isnan(us[i])) {
			printf(" %8s", "-");
			continue;
		}
		printf(" %8.1f", us[i]);
		fprintf(json, "%s\"%s\": %.2f", i ? ", " : "", contenders[i].name, us[i]);
	}
	fputs("}}", json);
}

void race(FILE *json, const char *name, const char *shape, const struct attempt *attempts)
{
	double us[CONTENDERS];

	take_turns(attempts, NULL, us);
	report(json, name, shape, us);
	putchar('\n');
}

static void run_case(FILE *json, const struct bench_case *c)
{
	double over_best = 1, over_onednn = 1;
	int measured = 0;

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		double us[CONTENDERS], speedup;
		char size[40];

		if (c->operation == IMAGE_TO_INT8 && shapes[i][0] != 3)
			continue;
		measure(c, shapes[i], us);
		snprintf(size, sizeof(size), "%dx%dx%d", shapes[i][0], shapes[i][1], shapes[i][2]);
		report(json, c->name, size, us);
		speedup = fmin(fmin(us[LOOP], us[ONEDNN]), fmin(us[OPENCV], us[LIBYUV])) /
			  us[NEUTRON];
		printf(" %8.2fx\n", speedup);
		over_best *= speedup;
		over_onednn *= us[ONEDNN] / us[NEUTRON];
		measured++;
	}
	printf("  geometric mean: %.2fx the best peer", pow(over_best, 1.0 / measured));
	if (!isnan(over_onednn))
		printf(", %.2fx oneDNN", pow(over_onednn, 1.0 / measured));
	printf("\n\n");
}

int main(int argc, char **argv)
{
	FILE *json;

	if (argc < 2 || argc > 3)
		errx(2, "usage: bench OUTPUT.json [PART OF A CASE'S NAME]");
	json = fopen(argv[1], "we");
	if (!json)
		err(1, "%s", argv[1]);

	printf("Microseconds on one thread, with warm caches; the best of %d samples\n\n", ROUNDS);
	printf("%-24s %-17s", "case", "shape");
	for (int i = 0; i < CONTENDERS; i++)
		printf(" %8s", contenders[i].name);
	printf(" %9s\n", "speed-up");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (argc == 2 || strstr(cases[i].name, argv[2]))
			run_case(json, &cases[i]);
	run_frame_cases(json, argc == 2 ? "" : argv[2]);

	fputs(ftell(json) ? "\n]\n" : "[]\n", json);
	if (fclose(json))
		err(1, "%s", argv[1]);
	return 0;
}
