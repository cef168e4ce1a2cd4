// SPDX-License-Identifier: MIT
#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_FILE_BYTES (16 << 20)

static FILE *line;
static char *text;
static size_t length;
static bool has_stopped;

void log_warn(const char *format, ...)
{
	char message[2 * NEUTRON_ERROR_MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	fprintf(stderr, "neutron-record: %s\n", message);
}

void log_begin(const char *event)
{
	line = has_stopped ? NULL : open_memstream(&text, &length);
	if (line)
		fprintf(line, "{\"neutron_record\":1,\"event\":\"%s\",\"pid\":%d", event, getpid());
}

void log_number(const char *key, int64_t value)
{
	if (line)
		fprintf(line, ",\"%s\":%" PRId64, key, value);
}

void log_bytes(const char *key, struct neutron_blob bytes)
{
	if (!line)
		return;
	fprintf(line, ",\"%s\":\"", key);
	for (size_t i = 0; i < bytes.size; i++)
		fprintf(line, "%02x", bytes.data[i]);
	fputc('"', line);
}

/* Returns why it failed, or NULL. No descriptor stays open, so the program's own are as ever. */
static const char *append(const char *path)
{
	const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	const char *problem = NULL;

	if (fd < 0)
		return strerror(errno);
	errno = ENOSPC;
	if (lseek(fd, 0, SEEK_END) >= MAX_FILE_BYTES)
		problem = "it has reached 16 MiB";
	else if (write(fd, text, length) != (ssize_t)length)
		problem = strerror(errno);
	close(fd);
	return problem;
}

void log_end(void)
{
	const char *path = secure_getenv("NEUTRON_RECORD"), *problem;

	if (!line)
		return;
	fputs("}\n", line);
	if (fclose(line))
		problem = strerror(errno);
	else
		problem = path ? append(path) : "set it to the name of a file";
	free(text);
	has_stopped = problem;
	if (problem)
		log_warn("the recording to %s stops here: %s", path ?: "$NEUTRON_RECORD", problem);
}
