// SPDX-License-Identifier: MIT
/* load MODEL DEVICE: time and memory to load a .tflite's graph, as it is and with tenfold weights. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "format/tflite.h"
#include "support/sim_fixture.h"

#define REPEATS 21
#define WEIGHTS_WORD 7

static struct neutron_error error;

struct cost {
	int64_t parse_ns, load_ns, read_ns;
	long parsed_kib, loaded_kib;
	uint64_t buffer_bytes;
};

static void check(int result)
{
	if (result < 0) {
		fprintf(stderr, "load: %s\n", error.message);
		exit(EXIT_FAILURE);
	}
}

static long resident_kib(void)
{
	FILE *file = fopen("/proc/self/smaps_rollup", "re");
	char line[256];
	long kib = 0;

	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, "Rss:", 4))
			kib = strtol(line + 4, NULL, 10);
	if (file)
		fclose(file);
	return kib;
}

/* Append longer weights to the file, and point the first operator's buffer at them. */
static void grow_weights(struct sample *file, uint32_t factor)
{
	size_t vector = align_up(file->size, 16) + 12, field, header, size;
	const struct tflite_tensor *weights;
	struct tflite_model *model;
	struct fb_vector inputs, buffers;
	uint8_t *grown;

	check(tflite_read((struct neutron_blob){ file->data, file->size }, &model, &error));
	inputs = model->operators[0].inputs;
	weights = &model->tensors[fb_i32_at(inputs, inputs.count - 2)];
	header = model->tensors[fb_i32_at(inputs, inputs.count - 3)].data.data - file->data;
	buffers = fb_vector(model->root, TFLITE_MODEL_BUFFERS, FB_OFFSET_SIZE);
	field = fb_field(fb_table_at(buffers, weights->buffer), TFLITE_BUFFER_DATA,
			 FB_OFFSET_SIZE) -
		file->data;
	size = weights->data.size * factor;
	tflite_free(model);

	grown = malloc(vector + 4 + size);
	memset(grown, 0x55, vector + 4 + size);
	memcpy(grown, file->data, file->size);
	store_u32(grown + vector, size);
	store_u32(grown + field, vector - field);
	store_u32(grown + header + WEIGHTS_WORD * sizeof(uint32_t), size);
	free(file->data);
	*file = (struct sample){ grown, vector + 4 + size };
}

/* The peer: the least that a loader can do, which is to read the file into new memory. */
static int64_t time_plain_read(int fd, size_t size)
{
	int64_t start_ns = monotonic_ns(), elapsed_ns;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pread(fd, memory, size, 0) != (ssize_t)size)
		abort();
	elapsed_ns = monotonic_ns() - start_ns;
	munmap(memory, size);
	return elapsed_ns;
}

static struct cost load_once(const char *path, struct neutron_device *device)
{
	long before_kib = resident_kib();
	int64_t start_ns = monotonic_ns();
	struct cost cost = { 0 };
	struct sim_fixture rig = { 0 };

	check(neutron_model_open(path, NULL, &rig.model, &error));
	cost.parse_ns = monotonic_ns() - start_ns;
	cost.parsed_kib = resident_kib() - before_kib;
	rig.graph = neutron_model_get_info(rig.model)->graphs[0];
	check(neutron_session_memory(rig.graph, NULL, &cost.buffer_bytes, &error));

	start_ns = monotonic_ns();
	check(neutron_session_create(device, rig.graph, NULL, &rig.session, &error));
	cost.load_ns = monotonic_ns() - start_ns;
	neutron_model_free(rig.model);
	cost.loaded_kib = resident_kib() - before_kib;
	neutron_session_free(rig.session);
	return cost;
}

static void measure(struct sample file, struct neutron_device *device)
{
	struct cost best = { INT64_MAX, INT64_MAX, INT64_MAX, 0, 0, 0 }, cost;
	int fd = memfd_create("model", MFD_CLOEXEC);
	char path[32];

	if (write(fd, file.data, file.size) != (ssize_t)file.size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	for (int i = 0; i < REPEATS; i++) {
		cost = load_once(path, device);
		cost.read_ns = time_plain_read(fd, file.size);
		best.parse_ns = MIN(best.parse_ns, cost.parse_ns);
		best.load_ns = MIN(best.load_ns, cost.load_ns);
		best.read_ns = MIN(best.read_ns, cost.read_ns);
	}
	printf("%8.1f %9.0f %11ld %8.2f %10.2f %11.0f %11.1f\n", (double)file.size / (1 << 20),
	       (double)best.parse_ns / 1e3, cost.parsed_kib, (double)best.load_ns / 1e6,
	       (double)best.read_ns / 1e6, (double)cost.buffer_bytes / (1 << 20),
	       (double)cost.loaded_kib / 1024);
	close(fd);
}

int main(int argc, char **argv)
{
	struct neutron_device_options options = { .size = sizeof(options),
						  .flags = NEUTRON_DEVICE_DRY_RUN };
	struct neutron_device *device;
	struct sample file;

	if (argc != 3)
		return 2;
	check(neutron_device_open(argv[2], &options, &device, &error));
	file.data = read_file(argv[1], &file.size);

	printf("Loading on %s, best of %d. Memory is the growth of the resident set.\n", argv[2],
	       REPEATS);
	printf("file MiB  parse us  parsed KiB  load ms  read() ms  buffer MiB  loaded MiB\n");
	measure(file, device);
	grow_weights(&file, 10);
	measure(file, device);

	free(file.data);
	neutron_device_close(device);
	return EXIT_SUCCESS;
}
