// SPDX-License-Identifier: MIT
#include "npu/session.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "format/microcode.h"
#include "format/target.h"
#include "base/options.h"

#define KNOWN_FLAGS (NEUTRON_SESSION_SHAREABLE | NEUTRON_SESSION_TIMINGS)
/* The first release allowed this much on sim, so such a timeout is shortened and not refused. */
#define LONGEST_ACCEPTED_TIMEOUT_MS (3600 * 1000)

static int plan(const struct neutron_graph *graph, const struct neutron_session_options *theirs,
		struct neutron_session_options *options, struct buffer_layout *layout,
		struct neutron_error *error)
{
	int ret =
		options_copy(options, sizeof(*options),
			     SIZE_THROUGH(struct neutron_session_options, reserved), theirs, error);

	if (ret)
		return ret;
	if (options->flags & ~KNOWN_FLAGS || options->reserved)
		return failure(error, -EINVAL,
			       "unknown session flags 0x%x, or a reserved field is set",
			       options->flags);
	if (options->job_count > NEUTRON_MAX_JOBS)
		return failure(error, -EINVAL, "a session can have %d jobs at most, not %u",
			       NEUTRON_MAX_JOBS, options->job_count);
	options->job_count = MAX(options->job_count, 1);
	return buffer_layout_plan(layout, graph, options->job_count,
				  options->flags & NEUTRON_SESSION_SHAREABLE, error);
}

int neutron_session_memory(const struct neutron_graph *graph,
			   const struct neutron_session_options *options, uint64_t *bytes,
			   struct neutron_error *error)
{
	struct neutron_session_options ours;
	struct buffer_layout layout;
	int ret = plan(graph, options, &ours, &layout, error);

	if (!ret)
		*bytes = layout.size;
	return ret;
}

/* The microcode itself decides, whatever the graph claims. */
static bool is_for_virt(const struct neutron_graph *graph)
{
	return graph->microcode.size >= 2 * sizeof(uint32_t) &&
	       load_u32(graph->microcode.data + sizeof(uint32_t)) == MICROCODE_VIRT_MARKER;
}

static int check_target(struct neutron_session *session, const struct neutron_graph *graph,
			struct neutron_error *error)
{
	const struct neutron_device_info *device = &session->device->info;
	const char *target = is_for_virt(graph) ? TARGET_VIRT : graph->target;
	bool runs_virt = !strcmp(device->target, TARGET_VIRT);

	/* Bare blobs name no target, and only the firmware can judge them. */
	if (!runs_virt && *target && strcmp(target, device->target) != 0)
		return failure(
			error, -ENOEXEC,
			"the model is for %s, but the target of %s is %s; convert the original model for %s with NXP's converter",
			target, device->name, device->target, device->target);
	if (runs_virt ? !strcmp(target, TARGET_VIRT) : !device->is_virtual)
		return 0;

	session->dry_run = session->device->allows_dry_run;
	if (session->dry_run)
		return 0;
	if (!runs_virt)
		return failure(
			error, -ENOEXEC,
			"%s is a virtual NPU that only claims to be %s: it cannot compute NXP's microcode, so its outputs would be no results; ask for a dry run, or use a board",
			device->name, device->target);
	return failure(
		error, -ENOEXEC,
		"the model is for %s, but %s is a virtual NPU (target virt), which cannot compute NXP's microcode; compile the original model for virt, or ask for a dry run",
		*target ? target : "silicon", device->name);
}

static int check_limits(struct neutron_session *session, struct neutron_error *error)
{
	const struct neutron_device_info *device = &session->device->info;
	uint32_t *timeout_ms = &session->options.timeout_ms;

	if (!*timeout_ms)
		*timeout_ms = MIN(NEUTRON_DEFAULT_TIMEOUT_MS, device->max_timeout_ms);
	if (*timeout_ms <= LONGEST_ACCEPTED_TIMEOUT_MS)
		*timeout_ms = MIN(*timeout_ms, device->max_timeout_ms);
	if (*timeout_ms > device->max_timeout_ms)
		return failure(error, -EINVAL, "the timeout is %u ms, but %s allows %u at most",
			       *timeout_ms, device->name, device->max_timeout_ms);
	if (session->layout.size > device->max_buffer_bytes)
		return failure(error, -E2BIG,
			       "the graph needs %llu MiB for %u jobs, but %s allows %llu MiB",
			       (unsigned long long)(session->layout.size >> 20),
			       session->options.job_count, device->name,
			       (unsigned long long)(device->max_buffer_bytes >> 20));
	return 0;
}

static void copy_side(struct neutron_session *session, enum neutron_direction direction,
		      const struct neutron_tensor *const *tensors, uint32_t count,
		      struct neutron_tensor *storage)
{
	session->tensor_count[direction] = count;
	session->tensors[direction] = storage;
	for (uint32_t i = 0; i < count; i++) {
		storage[i] = *tensors[i];
		storage[i].name = "";
	}
}

static void copy_graph(struct neutron_session *session, const struct neutron_graph *graph)
{
	session->has_payload = graph->payload.size;
	session->argument_count[NEUTRON_INPUT] = graph->input_argument_count;
	session->argument_count[NEUTRON_OUTPUT] = graph->output_count;
	copy_side(session, NEUTRON_INPUT, graph->inputs, graph->input_count,
		  session->tensor_storage);
	copy_side(session, NEUTRON_OUTPUT, graph->outputs, graph->output_count,
		  session->tensor_storage + graph->input_count);
	session->array = tensor_array_of_graph(&session->device->order, graph);
}

static void write_tensor_array(const struct neutron_session *session, uint32_t set)
{
	static const enum tensor_group groups[] = { TENSOR_GROUP_INPUTS, TENSOR_GROUP_OUTPUTS };
	const struct buffer_layout *layout = &session->layout;
	const struct tensor_array *array = &session->array;
	void *entries = session->buffer.data + tensor_array_of_set(layout, set);

	for (unsigned int side = 0; side < DIRECTION_COUNT; side++)
		for (uint32_t i = 0; i < session->tensor_count[side]; i++)
			tensor_array_set(
				array, entries, groups[side], i,
				region_in_set(layout, layout->tensors[side][i], set).offset);
	tensor_array_set(array, entries, TENSOR_GROUP_PROFILE, 0,
			 region_in_set(layout, layout->profile, set).offset);
	tensor_array_set(array, entries, TENSOR_GROUP_WEIGHTS, 0, layout->weights.offset);
	tensor_array_set(array, entries, TENSOR_GROUP_KERNELS, 0, layout->kernels.offset);
	tensor_array_set(array, entries, TENSOR_GROUP_SCRATCH, 0, layout->scratch.offset);
	tensor_array_set(array, entries, TENSOR_GROUP_DEBUG, 0, layout->debug.offset);
}

static void write_blob(const struct buffer *buffer, struct region region, struct neutron_blob blob)
{
	if (region.size)
		memcpy(buffer->data + region.offset, blob.data, region.size);
}

static int load(struct neutron_session *session, const struct neutron_graph *graph,
		struct neutron_error *error)
{
	const struct buffer_layout *layout = &session->layout;
	struct neutron_device *device = session->device;
	struct buffer *buffer = &session->buffer;
	int ret;

	*buffer = (struct buffer){ .size = layout->size, .fd = -1 };
	ret = device->backend->buffer_create(device, buffer, error);
	if (ret)
		return ret;

	copy_graph(session, graph);
	write_blob(buffer, layout->microcode, graph->microcode);
	write_blob(buffer, layout->weights, graph->weights);
	write_blob(buffer, layout->kernels, graph->kernels);
	for (uint32_t set = 0; set < session->options.job_count; set++)
		write_tensor_array(session, set);

	if (device->backend->buffer_sync)
		ret = device->backend->buffer_sync(device, buffer, layout->constant_bytes, error);
	if (ret)
		device->backend->buffer_destroy(device, buffer);
	return ret;
}

/*
 * A child may still hold pointers to tensors. Give it a copy of them at the same addresses, as for
 * ordinary memory, so that its writes cannot reach the parent's jobs.
 */
static void detach_buffer(void *owner)
{
	struct neutron_session *session = owner;
	struct buffer *buffer = &session->buffer;
	size_t sets = session->layout.sides[NEUTRON_INPUT].offset;
	uint8_t *copy;

	if (session->device->info.interface == NEUTRON_INTERFACE_SIM)
		return;
	if (buffer->fd >= 0)
		close(buffer->fd);
	buffer->fd = -1;

	copy = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (copy != MAP_FAILED) {
		memcpy(copy + sets, buffer->data + sets,
		       (size_t)session->layout.set_stride * session->options.job_count);
		if (mremap(copy, buffer->size, buffer->size, MREMAP_MAYMOVE | MREMAP_FIXED,
			   buffer->data) != MAP_FAILED)
			return;
		munmap(copy, buffer->size);
	}
	mprotect(buffer->data, buffer->size, PROT_READ);
}

int neutron_session_create(struct neutron_device *device, const struct neutron_graph *graph,
			   const struct neutron_session_options *options,
			   struct neutron_session **session, struct neutron_error *error)
{
	size_t tensor_count = (size_t)graph->input_count + graph->output_count;
	struct neutron_session *created =
		calloc(1, sizeof(*created) + tensor_count * sizeof(struct neutron_tensor));
	int ret;

	if (!created)
		return out_of_memory(error);
	created->device = device;
	ret = device_check_owner(device, error);
	ret = ret ?: plan(graph, options, &created->options, &created->layout, error);
	ret = ret ?: check_target(created, graph, error);
	ret = ret ?: check_limits(created, error);
	ret = ret ?: load(created, graph, error);
	if (ret) {
		free(created);
		return ret;
	}
	atomic_init(&created->references, 1);
	atomic_fetch_add(&device->references, 1);
	created->hook = (struct process_hook){ .in_child = detach_buffer, .owner = created };
	process_hook_add(&created->hook);
	*session = created;
	return 0;
}

void neutron_session_free(struct neutron_session *session)
{
	if (!session || atomic_fetch_sub(&session->references, 1) > 1)
		return;
	process_hook_remove(&session->hook);
	session->device->backend->buffer_destroy(session->device, &session->buffer);
	neutron_device_close(session->device);
	free(session);
}

bool neutron_session_is_dry_run(const struct neutron_session *session)
{
	return session->dry_run;
}
