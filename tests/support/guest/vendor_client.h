/* SPDX-License-Identifier: MIT */
/*
 * A client of NXP's /dev/neutron0 on raw ioctls. It shares no definition with the stand-in or with
 * libneutron. Functions that return int give a negative errno on failure.
 */
#ifndef SUPPORT_VENDOR_CLIENT_H
#define SUPPORT_VENDOR_CLIENT_H

#include <stdbool.h>
#include <stdint.h>

#define CLIENT_INFERENCE_CREATE(bytes) (0x40000108UL | (bytes) << 16)
#define CLIENT_KERNEL_LOAD(bytes) (0x40000109UL | (bytes) << 16)
#define CLIENT_LOG_GET 0x4010010bUL

enum client_status {
	CLIENT_PENDING,
	CLIENT_RUNNING,
	CLIENT_DONE,
	CLIENT_ERROR,
};

struct client_state {
	uint32_t status, error_code;
};

struct client_buffer {
	int node, fd;
	uint32_t size;
	uint64_t address;
	uint8_t *data;
};

struct client_job {
	uint32_t tensor_array, microcode, tensor_count;
	uint64_t base;
	uint32_t firmware_id;
	int buffer_fd;
	uint32_t input, input_size, output, output_size;
};

/* Create and map. */
int client_buffer_create(struct client_buffer *buffer, int node, uint32_t size);
void client_buffer_destroy(struct client_buffer *buffer);
int client_load_firmware(const struct client_buffer *buffer, const char *name, uint64_t offset);
int client_sync(const struct client_buffer *buffer, uint32_t offset, uint32_t size, bool to_cpu);

/* @request's size chooses the layout. Returns the job's descriptor. */
int client_submit(int node, unsigned long request, const struct client_job *job);
/* What poll() reports within the time: POLLIN, POLLERR or 0. */
int client_wait(int job, int timeout_ms);
struct client_state client_state(int job);

#endif
