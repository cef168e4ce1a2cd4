// SPDX-License-Identifier: MIT
/* How the time and the memory to compile a .tflite, and to load the result, grow with its size. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <neutron/runner.h>

#include "base/util.h"
#include "compiler/compiler.h"
#include "support/large_model.h"

#define REPEATS 3

static double cpu_milliseconds(void)
{
	return (double)clock() * 1e3 / CLOCKS_PER_SEC;
}

static double heap_bytes(void)
{
	struct mallinfo2 heap = mallinfo2();

	return (double)(heap.uordblks + heap.hblkhd);
}

struct cost {
	double compile_ms, load_ms, loaded_bytes;
};

static int measure(struct neutron_device *device, const void *file, size_t size, struct cost *cost,
		   struct neutron_error *error)
{
	struct neutron_runner *runner = NULL;
	struct neutron_model *model = NULL;
	struct compile_result result;
	double start = cpu_milliseconds(), heap;
	int ret = compile_model(file, size, &(struct compile_options){ 0 }, &result, error);

	cost->compile_ms = MIN(cost->compile_ms, cpu_milliseconds() - start);
	heap = heap_bytes();
	start = cpu_milliseconds();
	ret = ret ?: neutron_model_from_memory(result.data, result.size, NULL, &model, error);
	ret = ret ?: neutron_runner_create(device, model, NULL, &runner, error);
	cost->load_ms = MIN(cost->load_ms, cpu_milliseconds() - start);
	cost->loaded_bytes = heap_bytes() - heap;
	neutron_runner_free(runner);
	neutron_model_free(model);
	compile_result_free(&result);
	return ret;
}

int main(void)
{
	struct neutron_device *device = NULL;
	struct neutron_error error;
	int ret = neutron_device_open("sim", NULL, &device, &error);

	printf("For each operator of a .tflite; CPU time, the least of %d runs\n%9s %11s %8s %13s\n",
	       REPEATS, "operators", "compile, us", "load, us", "loaded, bytes");
	for (uint32_t operators = 600; !ret && operators <= 60000; operators *= 10) {
		struct cost cost = { 1e9, 1e9, 0 };
		void *file = NULL;
		size_t size;

		ret = large_model_write(operators, &file, &size, &error);
		for (int i = 0; !ret && i < REPEATS; i++)
			ret = measure(device, file, size, &cost, &error);
		if (!ret)
			printf("%9u %11.2f %8.2f %13.0f\n", operators,
			       cost.compile_ms * 1e3 / operators, cost.load_ms * 1e3 / operators,
			       cost.loaded_bytes / operators);
		free(file);
	}
	neutron_device_close(device);
	if (ret)
		fprintf(stderr, "%s\n", error.message);
	return ret ? EXIT_FAILURE : EXIT_SUCCESS;
}
