// SPDX-License-Identifier: MIT
#include "support/guest/vendor_client.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static int send_words(int fd, unsigned long request, void *words)
{
	const int ret = ioctl(fd, request, words);

	return ret < 0 ? -errno : ret;
}

int client_buffer_create(struct client_buffer *buffer, int node, uint32_t size)
{
	uint64_t words[2] = { size, 0 };
	const int fd = send_words(node, 0x40100107, words);
	void *data;

	*buffer = (struct client_buffer){ .node = node, .fd = fd, .size = size };
	if (fd < 0)
		return fd;
	data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (data == MAP_FAILED)
		return -errno;
	buffer->address = words[1];
	buffer->data = data;
	return 0;
}

void client_buffer_destroy(struct client_buffer *buffer)
{
	if (!buffer->data)
		return;
	munmap(buffer->data, buffer->size);
	close(buffer->fd);
	buffer->data = NULL;
}

int client_load_firmware(const struct client_buffer *buffer, const char *name, uint64_t offset)
{
	uint64_t words[9] = { (uint32_t)buffer->fd, offset };

	snprintf((char *)&words[2], 50, "%s", name);
	return send_words(buffer->node, 0x4048010c, words);
}

int client_sync(const struct client_buffer *buffer, uint32_t offset, uint32_t size, bool to_cpu)
{
	uint32_t words[4] = { buffer->fd, offset, size, to_cpu };

	return send_words(buffer->node, 0x4010010d, words);
}

int client_submit(int node, unsigned long request, const struct client_job *job)
{
	uint32_t words[17] = { job->tensor_array, job->microcode, job->tensor_count, 0,
			       (uint32_t)job->base };
	uint32_t *next = &words[5];

	if (_IOC_SIZE(request) == sizeof(words))
		*next++ = job->base >> 32;
	if (_IOC_SIZE(request) >= 36) {
		*next++ = job->firmware_id;
		*next++ = job->buffer_fd;
	}
	if (_IOC_SIZE(request) >= 44) {
		next[0] = job->input;
		next[1] = job->input_size;
		next[2] = job->output;
		next[3] = job->output_size;
	}
	return send_words(node, request, words);
}

int client_wait(int job, int timeout_ms)
{
	struct pollfd entry = { job, POLLIN, 0 };

	return poll(&entry, 1, timeout_ms) < 0 ? -errno : entry.revents;
}

struct client_state client_state(int job)
{
	struct client_state state = { UINT32_MAX, UINT32_MAX };

	send_words(job, 0x4008010a, &state);
	return state;
}
