// SPDX-License-Identifier: MIT
/*
 * Plays a library that is not ours, for the recorder to watch: it runs each graph of a model on
 * /dev/neutron0 twice, in a buffer and with a tensor array of its own design.
 *
 * usage: other_library MODEL ORDER ENTRY_BYTES EXTRA_COUNT [QUIRK...]
 *
 * ORDER has a letter for each group: i, o, w, k, s, p or d. The quirks are "addresses", "sizes",
 * "patch", "limit", "firmware", "no-ranges", "matmul" and "old", which is generation B.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <neutron/model.h>

#include "base/util.h"
#include "support/guest/vendor_client.h"

#define ARRAY_OFFSET 0x40
#define FIRST_TENSOR 0x4000
#define WAIT_MS 300000
#define BUFFER_BYTES (16 << 20)

static char **quirks;

static bool has_quirk(const char *name)
{
	for (char **quirk = quirks; *quirk; quirk++) {
		if (!strcmp(*quirk, name))
			return true;
	}
	return false;
}

static void need(bool condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "other_library: cannot %s\n", what);
	exit(EXIT_FAILURE);
}

struct layout {
	struct client_buffer buffer;
	uint32_t end;
	uint32_t counts[128], offsets[128][8], sizes[128][8]; /* by the group's letter */
};

static uint32_t place(struct layout *layout, uint8_t letter, const void *data, size_t size)
{
	const uint32_t offset = layout->end, index = layout->counts[letter]++;

	need(index < ARRAY_SIZE(layout->offsets[0]) && size < BUFFER_BYTES - offset,
	     "fit the graph");
	layout->offsets[letter][index] = offset;
	layout->sizes[letter][index] = size;
	layout->end = align_up(offset + size + 1, 64);
	if (data)
		memcpy(layout->buffer.data + offset, data, size);
	return offset;
}

static void lay_out(struct layout *layout, const struct neutron_graph *graph,
		    struct client_job *job)
{
	place(layout, 's', NULL, graph->scratch_bytes);
	job->output = layout->end;
	for (uint32_t i = 0; i < graph->output_count; i++)
		place(layout, 'o', NULL, graph->outputs[i]->bytes);
	job->output_size = has_quirk("no-ranges") ? 0 : layout->end - job->output;
	place(layout, 'k', graph->kernels.data, graph->kernels.size);
	job->input = layout->end;
	for (uint32_t i = 0; i < graph->input_count; i++)
		place(layout, 'i', NULL, graph->inputs[i]->bytes);
	job->input_size = has_quirk("no-ranges") ? 0 : layout->end - job->input;
	place(layout, 'p', NULL, graph->profile_bytes);
	place(layout, 'd', NULL, graph->debug_bytes);
	place(layout, 'w', graph->weights.data, graph->weights.size);
	job->microcode = place(layout, 'm', graph->microcode.data, graph->microcode.size);
	if (has_quirk("patch"))
		layout->buffer.data[layout->offsets['w'][0]] ^= 1;
}

static uint32_t write_array(struct layout *layout, const uint8_t *order, size_t entry_bytes)
{
	uint32_t count = 0;

	for (; *order; order++) {
		for (uint32_t i = 0; i < layout->counts[*order]; i++) {
			uint64_t entry = layout->offsets[*order][i];

			if (has_quirk("addresses"))
				entry += layout->buffer.address;
			if (has_quirk("sizes"))
				entry |= (uint64_t)layout->sizes[*order][i] << 32;
			memcpy(layout->buffer.data + ARRAY_OFFSET + count++ * entry_bytes, &entry,
			       MIN(entry_bytes, sizeof(entry)));
		}
	}
	return count;
}

static void submit(int node, unsigned long request, const struct client_job *job)
{
	struct client_state state;
	int fd;

	errno = EDOM;
	fd = client_submit(node, request, job);
	need(fd >= 0 && errno == EDOM, "submit a job and keep errno");
	client_wait(fd, WAIT_MS);
	state = client_state(fd);
	printf("status %u, error %#x\n", state.status, state.error_code);
	close(fd);
}

static void run_graph(int node, const struct neutron_graph *graph, char **format)
{
	const unsigned long bytes = has_quirk("old") ? 36 : 68;
	struct layout layout = { .end = FIRST_TENSOR };
	struct client_job job = { .tensor_array = ARRAY_OFFSET };
	const size_t size = graph->weights.size < 1 << 18 ? 1 << 20 : BUFFER_BYTES;

	need(!client_buffer_create(&layout.buffer, node, size), "create a buffer");
	need(!client_load_firmware(&layout.buffer, "", 0), "attach the firmware");
	lay_out(&layout, graph, &job);
	job.tensor_count =
		write_array(&layout, (uint8_t *)format[0], strtoul(format[1], NULL, 10)) +
		strtol(format[2], NULL, 10);
	job.base = layout.buffer.address | (has_quirk("limit") ? 0x1fe00 : 0x1ff00);
	job.buffer_fd = layout.buffer.fd;
	job.firmware_id = has_quirk("firmware");
	need(client_sync(&layout.buffer, 0, size, false) == (has_quirk("old") ? -EINVAL : 0),
	     "get the kernel's own answer to a sync");

	submit(node, CLIENT_INFERENCE_CREATE(bytes), &job);
	submit(node,
	       has_quirk("matmul") ? CLIENT_KERNEL_LOAD(bytes) : CLIENT_INFERENCE_CREATE(bytes),
	       &job);
	client_buffer_destroy(&layout.buffer);
}

int main(int argc, char **argv)
{
	const struct neutron_model_info *info;
	struct neutron_model *model;
	int node;

	need(argc >= 5 && !neutron_model_open(argv[1], NULL, &model, NULL), "read the model");
	quirks = argv + 5;
	node = open("/dev/neutron0", O_RDWR | O_CLOEXEC);
	need(node >= 0, "open /dev/neutron0");
	info = neutron_model_get_info(model);
	for (uint32_t i = 0; i < info->graph_count; i++)
		run_graph(node, info->graphs[i], argv + 2);
	neutron_model_free(model);
	return EXIT_SUCCESS;
}
