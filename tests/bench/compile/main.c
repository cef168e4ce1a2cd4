// SPDX-License-Identifier: MIT
/* How the time to compile a .pte grows with its nodes, in one partition and in many. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/util.h"
#include "compiler/compiler.h"
#include "pte/synthetic.h"

#define REPEATS 9

/* A residual block of 9 nodes: convolution, relu and add, with their quantisation. */
static int32_t add_block(struct synthetic *program, int32_t x)
{
	int32_t y =
		synthetic_convolution(program, synthetic_dequantize(program, x, SYNTHETIC_SCALE));

	y = synthetic_quantize(program, synthetic_unary(program, "aten::relu", y));
	y = synthetic_dequantize(program, y, SYNTHETIC_SCALE);
	y = synthetic_add(program, y, synthetic_dequantize(program, x, SYNTHETIC_SCALE));
	return synthetic_quantize(program, y);
}

/* With @split, a kernel that only the host has follows every fifth block. */
static void *write_network(uint32_t nodes, bool split, size_t *size)
{
	struct synthetic program = { 0 };
	int32_t input = synthetic_tensor(&program, SYNTHETIC_INT8), x = input;

	for (uint32_t block = 1; program.instructions.count < nodes; block++) {
		x = add_block(&program, x);
		if (split && block % 5 == 0) {
			x = synthetic_dequantize(&program, x, SYNTHETIC_SCALE);
			x = synthetic_quantize(&program,
					       synthetic_unary(&program, "aten::lgamma", x));
		}
	}
	return synthetic_finish(&program, &input, 1, &x, 1, size);
}

static double cpu_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int measure(const void *file, size_t size)
{
	uint32_t nodes = 0, graphs = 0;
	double best = 0;

	for (int i = 0; i < REPEATS; i++) {
		struct compile_result result;
		struct neutron_error error;
		double start = cpu_milliseconds(), time;
		int ret =
			compile_model(file, size, &(struct compile_options){ 0 }, &result, &error);

		time = cpu_milliseconds() - start;
		best = i ? MIN(best, time) : time;
		nodes = result.report.node_count;
		graphs = result.report.graph_count;
		compile_result_free(&result);
		if (ret) {
			fprintf(stderr, "%s\n", error.message);
			return ret;
		}
	}
	printf("%7u %10u %10.2f %12.2f\n", nodes, graphs, best, best * 1e3 / nodes);
	return 0;
}

int main(void)
{
	printf("CPU time, the least of %d runs\n%7s %10s %10s %12s\n", REPEATS, "nodes",
	       "partitions", "ms", "us per node");
	for (int split = 0; split < 2; split++) {
		for (uint32_t nodes = 500; nodes <= 50000; nodes *= 10) {
			size_t size;
			void *file = write_network(nodes, split, &size);
			int ret = file ? measure(file, size) : -1;

			free(file);
			if (ret)
				return EXIT_FAILURE;
		}
	}
	return EXIT_SUCCESS;
}
