// SPDX-License-Identifier: MIT
/*
 * Runs each Neutron graph of a model through a libNeutronDriver.so, NXP's or ours, with the calls
 * that NXP's LiteRT delegate makes. No host operator runs, so two libraries must agree exactly.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <neutron/NeutronDriver.h>
#include <neutron/model.h>

#include "base/clock.h"

#define EXIT_BAD_FILE 2
#define TIMEOUT_SECONDS 20
/* After the data, the delegate passes three blobs in and three work areas out. */
#define EXTRA_SLOTS 3
#define BLOB_ALIGNMENT 64

static struct {
	typeof(neutronInit) *init;
	typeof(neutronModelPrepare) *prepare;
	typeof(neutronRunBlocking) *run;
	typeof(neutronModelUnprepare) *unprepare;
} library;

static const char *directory;
static char **given_inputs;

static void *find(void *handle, const char *name)
{
	void *symbol = handle ? dlsym(handle, name) : NULL;

	if (!symbol)
		errx(EXIT_FAILURE, "%s", dlerror());
	return symbol;
}

static void check(NeutronError error, const char *call)
{
	if (error)
		errx(EXIT_FAILURE, "%s failed with 0x%x (component %d, category %d, code %d)", call,
		     error, GET_ERROR_COMPONENT(error), GET_ERROR_CATEGORY(error),
		     GET_ERROR_CODE(error));
}

/* With room to spare, because the library takes sizes from the microcode and may round them up. */
static void *allocate(size_t size)
{
	size_t padded = (size / BLOB_ALIGNMENT + 2) * BLOB_ALIGNMENT;
	void *memory = aligned_alloc(BLOB_ALIGNMENT, padded);

	if (!memory)
		errx(EXIT_FAILURE, "no memory for %zu bytes", size);
	return memset(memory, 0, padded);
}

static void *copy_of(const void *data, size_t size)
{
	return size ? memcpy(allocate(size), data, size) : allocate(0);
}

static void save(uint32_t graph, const char *kind, uint32_t index, const void *data, size_t size)
{
	char *path;
	FILE *file;

	if (asprintf(&path, "%s/graph%u.%s%u.bin", directory, graph, kind, index) < 0)
		errx(EXIT_FAILURE, "out of memory");
	file = fopen(path, "wxe");
	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		err(EXIT_FAILURE, "cannot write %s", path);
	free(path);
}

/* The next file that the user gave, or else noise that is the same in every run. */
static void *make_input(size_t size)
{
	static unsigned short seed[3] = { 1, 2, 3 };
	uint8_t *data = allocate(size);
	FILE *file;

	if (!*given_inputs) {
		for (size_t i = 0; i < size; i++)
			data[i] = nrand48(seed) >> 16;
		return data;
	}
	file = fopen(*given_inputs, "re");
	if (!file)
		err(EXIT_BAD_FILE, "cannot read %s", *given_inputs);
	if (fread(data, 1, size + 1, file) != size)
		errx(EXIT_BAD_FILE,
		     "%s is not the %zu raw bytes that the graph takes; leave it out to use noise",
		     *given_inputs, size);
	fclose(file);
	given_inputs++;
	return data;
}

/* Returns the microseconds of the second run, which must repeat the first. */
static int64_t run_twice(const struct neutron_graph *graph, NeutronModelHandle handle,
			 const NeutronDataConfig *data)
{
	void **first = allocate(graph->output_count * sizeof(*first));
	int64_t time_ns;

	check(library.run(handle, data), "neutronRunBlocking");
	for (uint32_t i = 0; i < graph->output_count; i++)
		first[i] = copy_of(data->outputs[i], graph->outputs[i]->bytes);
	time_ns = monotonic_ns();
	check(library.run(handle, data), "neutronRunBlocking");
	time_ns = monotonic_ns() - time_ns;

	for (uint32_t i = 0; i < graph->output_count; i++) {
		if (memcmp(first[i], data->outputs[i], graph->outputs[i]->bytes) != 0)
			errx(EXIT_FAILURE, "output %u differs between two runs on one input", i);
		free(first[i]);
	}
	free(first);
	return time_ns / NS_PER_US;
}

static void run_graph(const struct neutron_graph *graph, uint32_t number)
{
	const struct neutron_blob blobs[] = { graph->microcode, graph->weights, graph->kernels };
	const size_t areas[] = { graph->scratch_bytes, graph->profile_bytes, graph->debug_bytes };
	uint32_t input_count = graph->input_count, output_count = graph->output_count;
	void **inputs = allocate((input_count + EXTRA_SLOTS) * sizeof(*inputs));
	void **outputs = allocate((output_count + EXTRA_SLOTS) * sizeof(*outputs));
	NeutronDataConfig data = { .inputs = (const void **)inputs, .outputs = outputs };
	NeutronModelHandle handle = NEUTRON_INVALID_HANDLE;
	NeutronModelConfig config = { .timeoutSeconds = TIMEOUT_SECONDS };

	for (uint32_t i = 0; i < input_count; i++) {
		inputs[i] = make_input(graph->inputs[i]->bytes);
		save(number, "in", i, inputs[i], graph->inputs[i]->bytes);
	}
	for (uint32_t i = 0; i < output_count; i++)
		outputs[i] = allocate(graph->outputs[i]->bytes);
	for (uint32_t i = 0; i < EXTRA_SLOTS; i++) {
		inputs[input_count + i] = copy_of(blobs[i].data, blobs[i].size);
		outputs[output_count + i] = allocate(areas[i]);
	}
	config.microcode = inputs[input_count];
	config.weights = inputs[input_count + 1];
	config.kernels = inputs[input_count + 2];

	check(library.prepare(&config, &handle), "neutronModelPrepare");
	printf("graph %u ran in %lld us\n", number, (long long)run_twice(graph, handle, &data));
	for (uint32_t i = 0; i < output_count; i++)
		save(number, "out", i, outputs[i], graph->outputs[i]->bytes);
	check(library.unprepare(handle), "neutronModelUnprepare");

	for (uint32_t i = 0; i < input_count + EXTRA_SLOTS; i++)
		free(inputs[i]);
	for (uint32_t i = 0; i < output_count + EXTRA_SLOTS; i++)
		free(outputs[i]);
	free(inputs);
	free(outputs);
}

int main(int argc, char **argv)
{
	const struct neutron_model_info *info;
	struct neutron_model *model;
	struct neutron_error error;
	void *handle;

	if (argc < 4)
		errx(EXIT_FAILURE, "usage: run-graphs LIBRARY MODEL DIRECTORY [RAW-INPUT]...");
	directory = argv[3];
	given_inputs = argv + 4;
	setlinebuf(stdout);
	if (neutron_model_open(argv[2], NULL, &model, &error) ||
	    neutron_model_check_converted(model, &error))
		errx(EXIT_BAD_FILE, "%s", error.message);

	handle = dlopen(argv[1], RTLD_LAZY);
	library.init = find(handle, "neutronInit");
	library.prepare = find(handle, "neutronModelPrepare");
	library.run = find(handle, "neutronRunBlocking");
	library.unprepare = find(handle, "neutronModelUnprepare");
	check(library.init(), "neutronInit");

	info = neutron_model_get_info(model);
	for (uint32_t i = 0; i < info->graph_count; i++)
		run_graph(info->graphs[i], i);
	if (*given_inputs)
		errx(EXIT_BAD_FILE, "%s is one input more than the graphs take", *given_inputs);
	neutron_model_free(model);
	return EXIT_SUCCESS;
}
