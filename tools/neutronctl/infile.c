// SPDX-License-Identifier: MIT
#include "neutronctl/infile.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/guard.h"

#define FIRST_CAPACITY ((size_t)64 * 1024)

static int read_stream(struct infile *file, int fd, size_t limit)
{
	size_t capacity = 0;
	uint8_t *data = NULL;

	while (file->size <= limit) {
		ssize_t length;

		if (file->size == capacity) {
			capacity = MIN(MAX(2 * capacity, FIRST_CAPACITY), limit + 1);
			data = realloc(data, capacity);
			if (!data)
				return -ENOMEM;
			file->data = data;
		}
		length = read(fd, data + file->size, capacity - file->size);
		if (length <= 0)
			return length ? -errno : 0;
		file->size += length;
	}
	return -EFBIG;
}

static int read_descriptor(struct infile *file, int fd, bool is_stdin, size_t limit)
{
	struct stat status;
	void *data;

	if (fstat(fd, &status))
		return -errno;
	/* The standard input may be a file that is partly read, or that others go on to read. */
	if (!S_ISREG(status.st_mode) || !status.st_size || is_stdin)
		return read_stream(file, fd, limit);
	if ((uint64_t)status.st_size > limit)
		return -EFBIG;

	data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return read_stream(file, fd, limit);
	*file = (struct infile){ .data = data, .size = status.st_size, .mapped = true };
	return 0;
}

int infile_open(struct infile *file, const char *path, size_t limit, struct neutron_error *error)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) :
				     fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	int ret;

	*file = (struct infile){ 0 };
	if (fd < 0) {
		ret = -errno;
	} else {
		ret = read_descriptor(file, fd, !strcmp(path, "-"), limit);
		close(fd);
	}
	if (!ret) {
		guard_file(path, GUARD_SOURCE);
		return 0;
	}

	infile_close(file);
	if (ret == -EFBIG)
		error_format(error, "larger than the limit of %zu bytes", limit);
	else
		error_format(error, "%s", strerror(-ret));
	return failure_in(error, ret, "cannot read %s", path);
}

void infile_close(struct infile *file)
{
	if (file->mapped)
		munmap((void *)file->data, file->size);
	else
		free((void *)file->data);
	*file = (struct infile){ 0 };
}
