// SPDX-License-Identifier: MIT
/* The device and the prepared models. This API has no context argument, so they are global. */
#include <errno.h>
#include <stdlib.h>

#include "compat/compat.h"

static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
static struct neutron_device *device;
static unsigned long device_users;

/* Every run takes this one, so it is never held while a model loads. */
static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static struct context *contexts;

static void lock_all(void)
{
	pthread_mutex_lock(&device_lock);
	pthread_mutex_lock(&contexts_lock);
}

static void unlock_all(void)
{
	pthread_mutex_unlock(&contexts_lock);
	pthread_mutex_unlock(&device_lock);
}

/* A thread that held a model's lock does not exist in the child. */
static void unlock_in_child(void)
{
	for (struct context *context = contexts; context; context = context->next)
		pthread_mutex_init(&context->lock, NULL);
	unlock_all();
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(lock_all, unlock_all, unlock_in_child);
}

static void close_device(void)
{
	neutron_device_close(device);
	device = NULL;
}

/* Called with device_lock held. A device that is gone, or is the parent's, is replaced. */
static int open_device(struct neutron_error *error)
{
	if (device && neutron_device_check(device, NULL))
		close_device();
	return device ? 0 : neutron_device_open(NULL, NULL, &device, error);
}

NeutronError neutronInit(void)
{
	struct neutron_error error;
	int ret;

	pthread_mutex_lock(&device_lock);
	ret = open_device(&error);
	if (!ret)
		device_users++;
	pthread_mutex_unlock(&device_lock);
	return compat_result(ret, NULL, &error);
}

NeutronError neutronDeinit(void)
{
	pthread_mutex_lock(&device_lock);
	if (device_users && !--device_users)
		close_device();
	pthread_mutex_unlock(&device_lock);
	return ENONE;
}

/* Some callers leave the timeout uninitialised, so no value may be an error. */
static uint32_t timeout_ms(const struct neutron_device *target, uint32_t seconds)
{
	uint32_t longest = neutron_device_get_info(target)->max_timeout_ms;

	return seconds > longest / 1000 ? longest : seconds * 1000;
}

/* Called with device_lock held. Without neutronInit(), the model gets a device of its own. */
static int create_job(const struct neutron_graph *graph, uint32_t timeout_seconds,
		      struct neutron_job **job, struct neutron_error *error)
{
	struct neutron_session_options options = { .size = sizeof(options) };
	struct neutron_session *session = NULL;
	int ret = open_device(error);

	if (ret)
		return ret;
	options.timeout_ms = timeout_ms(device, timeout_seconds);
	ret = neutron_session_create(device, graph, &options, &session, error);
	ret = ret ?: neutron_job_create(session, job, error);
	neutron_session_free(session);
	if (!device_users)
		close_device();
	return ret;
}

static int find_places(struct context *context, struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; !ret && i < context->input_count + context->output_count; i++) {
		bool is_input = i < context->input_count;

		ret = neutron_job_get_memory(
			context->job, is_input ? NEUTRON_INPUT : NEUTRON_OUTPUT,
			is_input ? i : i - context->input_count, &context->places[i].data,
			&context->places[i].size, error);
	}
	return ret;
}

static NeutronError prepare_graph(const struct neutron_graph *graph, uint32_t timeout_seconds,
				  NeutronModelHandle *handle)
{
	size_t tensor_count = (size_t)graph->input_count + graph->output_count;
	struct context *context = calloc(1, sizeof(*context) + tensor_count * sizeof(struct place));
	struct neutron_error error;
	int ret;

	if (!context)
		return compat_fail(ERROR_CATEGORY_DRIVER_NO_MEMORY, -ENOMEM, "out of memory");
	context->input_count = graph->input_count;
	context->output_count = graph->output_count;
	/* ONNX Runtime's array has no slot for it, and the callers cannot be told apart. */
	if (compat_option("NEUTRON_COMPAT_PROFILE"))
		context->profile_bytes = graph->profile_bytes;

	pthread_mutex_lock(&device_lock);
	ret = create_job(graph, timeout_seconds, &context->job, &error);
	pthread_mutex_unlock(&device_lock);
	ret = ret ?: find_places(context, &error);
	if (ret) {
		neutron_job_free(context->job);
		free(context);
		return compat_result(ret, NULL, &error);
	}

	pthread_mutex_init(&context->lock, NULL);
	pthread_mutex_lock(&contexts_lock);
	context->next = contexts;
	contexts = context;
	pthread_mutex_unlock(&contexts_lock);
	*handle = context;
	return ENONE;
}

static struct neutron_blob unsized(const void *data)
{
	return (struct neutron_blob){ data, NEUTRON_SIZE_FROM_HEADER };
}

NeutronError neutronModelPrepare(const NeutronModelConfig *mcfg, NeutronModelHandle *hdl)
{
	struct neutron_model *model;
	struct neutron_error error;
	NeutronError result;
	int ret;

	if (hdl)
		*hdl = NEUTRON_INVALID_HANDLE;
	if (!hdl || !mcfg || !mcfg->microcode)
		return compat_fail(
			ERROR_CATEGORY_DRIVER_INVALID, -EINVAL,
			"neutronModelPrepare needs microcode and a place for the handle");

	/* Older callers have a shorter structure, so nothing after timeoutSeconds may be read. */
	ret = neutron_model_from_blobs(unsized(mcfg->microcode), unsized(mcfg->weights),
				       unsized(mcfg->kernels), NULL, &model, &error);
	if (ret == -ENOTSUP)
		return compat_fail(ERROR_CATEGORY_DRIVER_UCODE, ret, error.message);
	if (ret)
		return compat_result(ret, NULL, &error);
	result = prepare_graph(neutron_model_get_info(model)->graphs[0], mcfg->timeoutSeconds, hdl);
	neutron_model_free(model);
	return result;
}

static struct context *look_up(NeutronModelHandle handle, bool remove)
{
	struct context **link = &contexts, *context;

	pthread_mutex_lock(&contexts_lock);
	while (*link && *link != handle)
		link = &(*link)->next;
	context = *link;
	if (context && remove)
		*link = context->next;
	pthread_mutex_unlock(&contexts_lock);
	return context;
}

struct context *context_find(NeutronModelHandle handle)
{
	return look_up(handle, false);
}

NeutronError neutronModelUnprepare(NeutronModelHandle hdl)
{
	struct context *context = look_up(hdl, true);

	if (!context)
		return hdl ? compat_bad_handle() : ENONE;
	neutron_job_free(context->job);
	pthread_mutex_destroy(&context->lock);
	free(context);
	return ENONE;
}

size_t neutronGetModelContextSize(void)
{
	return sizeof(struct context);
}
