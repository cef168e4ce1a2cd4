// SPDX-License-Identifier: MIT
/*
 * usage: timer MODEL INPUT EXPECTED-OUTPUT
 * For each line that it reads, runs the model once and prints the CPU time of all threads in ns.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "support/model_runner.h"

static struct neutron_blob map_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	void *data;

	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		err(1, "%s", path);
	close(fd);
	return (struct neutron_blob){ data, status.st_size };
}

static long long cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void *first_tensor(const struct model_runner *runner, enum neutron_direction direction,
			  size_t file_size)
{
	size_t size;
	void *tensor = model_runner_tensor(runner, direction, 0, &size);

	if (size != file_size)
		errx(1, "a file has %zu bytes and its tensor %zu", file_size, size);
	return tensor;
}

int main(int argc, char **argv)
{
	struct neutron_blob model, input, expected;
	struct model_runner runner;
	struct neutron_error error;
	char line[16];
	void *output;

	if (argc != 4)
		errx(2, "usage: timer MODEL INPUT EXPECTED-OUTPUT");
	model = map_file(argv[1]);
	input = map_file(argv[2]);
	expected = map_file(argv[3]);
	if (model_runner_open(&runner, model.data, model.size, &error))
		errx(1, "%s", error.message);
	memcpy(first_tensor(&runner, NEUTRON_INPUT, input.size), input.data, input.size);
	output = first_tensor(&runner, NEUTRON_OUTPUT, expected.size);

	while (fgets(line, sizeof(line), stdin)) {
		long long start = cpu_time(), elapsed;

		if (model_runner_run(&runner, &error))
			errx(1, "%s", error.message);
		elapsed = cpu_time() - start;
		if (memcmp(output, expected.data, expected.size) != 0)
			errx(1, "the output differs from %s", argv[3]);
		printf("%lld\n", elapsed);
		fflush(stdout);
	}
	model_runner_close(&runner);
	return 0;
}
