// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "compat/compat.h"

/* Where callers keep the profile, counted from the end of the data outputs. */
#define PROFILE_SLOT 1

static NeutronError invalid(const char *message)
{
	return compat_fail(ERROR_CATEGORY_DRIVER_INVALID, -EINVAL, message);
}

static bool all_set(const void *const *slots, uint32_t count)
{
	for (uint32_t i = 0; slots && i < count; i++)
		if (!slots[i])
			return false;
	return slots;
}

static NeutronError check_outputs(const struct context *context, const NeutronDataConfig *data)
{
	if (data && all_set((const void *const *)data->outputs, context->output_count))
		return ENONE;
	return invalid("an output pointer is NULL");
}

static NeutronError start_with(struct context *context, const NeutronDataConfig *data,
			       int (*submit)(struct neutron_job *, struct neutron_error *))
{
	struct neutron_error error;
	int ret = 0;

	if (!data || !all_set(data->inputs, context->input_count))
		return invalid("an input pointer is NULL");
	/* A tensor that is in its place already is not copied. */
	for (uint32_t i = 0; !ret && i < context->input_count; i++)
		ret = neutron_job_set_input(context->job, i, data->inputs[i],
					    context->places[i].size, NULL, &error);
	ret = ret ?: submit(context->job, &error);
	return compat_result(ret, context->job, &error);
}

static NeutronError start(struct context *context, const NeutronDataConfig *data)
{
	return start_with(context, data, neutron_job_submit);
}

static int copy_profile(const struct context *context, void *destination,
			struct neutron_error *error)
{
	size_t capacity = context->profile_bytes / sizeof(struct neutron_profile_record);
	int count;

	if (!destination)
		return 0;
	memset(destination, 0, context->profile_bytes);
	count = neutron_job_get_profile(context->job, destination, capacity, error);
	return count < 0 ? count : 0;
}

static NeutronError finish(struct context *context, const NeutronDataConfig *data)
{
	const struct place *outputs = context->places + context->input_count;
	NeutronError result = check_outputs(context, data);
	struct neutron_error error;
	int ret;

	if (result)
		return result;
	ret = neutron_job_wait(context->job, NEUTRON_WAIT_FOREVER, &error);
	for (uint32_t i = 0; !ret && i < context->output_count; i++)
		ret = neutron_job_get_output(context->job, i, data->outputs[i], outputs[i].size,
					     NULL, &error);
	if (!ret && context->profile_bytes)
		ret = copy_profile(context, data->outputs[context->output_count + PROFILE_SLOT],
				   &error);
	return compat_result(ret, context->job, &error);
}

static NeutronError run(struct context *context, const NeutronDataConfig *data)
{
	NeutronError result = check_outputs(context, data);

	result = result ?: start_with(context, data, neutron_job_run);
	return result ?: finish(context, data);
}

static NeutronError with_context(NeutronModelHandle handle, const NeutronDataConfig *data,
				 NeutronError (*action)(struct context *,
							const NeutronDataConfig *))
{
	struct context *context = context_find(handle);
	NeutronError result;

	if (!context)
		return compat_bad_handle();
	pthread_mutex_lock(&context->lock);
	result = action(context, data);
	pthread_mutex_unlock(&context->lock);
	return result;
}

NeutronError neutronRunBlocking(NeutronModelHandle hdl, const NeutronDataConfig *dcfg)
{
	return with_context(hdl, dcfg, run);
}

NeutronError neutronRunNonBlocking(NeutronModelHandle hdl, const NeutronDataConfig *dcfg)
{
	return with_context(hdl, dcfg, start);
}

NeutronError neutronWait(NeutronModelHandle hdl, const NeutronDataConfig *dcfg)
{
	return with_context(hdl, dcfg, finish);
}

NeutronError neutronIsReady(NeutronModelHandle hdl, bool *isReady)
{
	struct context *context = context_find(hdl);
	struct neutron_error error;
	NeutronError result;
	int ret;

	if (!context)
		return compat_bad_handle();
	if (!isReady)
		return invalid("neutronIsReady needs a place for its answer");

	pthread_mutex_lock(&context->lock);
	ret = neutron_job_wait(context->job, 0, &error);
	/* A model that was never started has nothing to wait for. */
	if (ret == -EINVAL)
		ret = 0;
	*isReady = ret != -EINPROGRESS;
	result = *isReady ? compat_result(ret, context->job, &error) : ENONE;
	pthread_mutex_unlock(&context->lock);
	return result;
}

NeutronError neutronDataSetup(NeutronModelHandle hdl, NeutronDataConfig *dcfg)
{
	const struct context *context = context_find(hdl);
	struct neutron_error error;
	int ret;

	if (!context)
		return compat_bad_handle();
	ret = neutron_job_check(context->job, &error);
	if (ret)
		return compat_result(ret, NULL, &error);
	if (!dcfg || !dcfg->inputs || !dcfg->outputs)
		return invalid("neutronDataSetup needs both arrays");
	for (uint32_t i = 0; i < context->input_count; i++)
		dcfg->inputs[i] = context->places[i].data;
	for (uint32_t i = 0; i < context->output_count; i++)
		dcfg->outputs[i] = context->places[context->input_count + i].data;
	return ENONE;
}
