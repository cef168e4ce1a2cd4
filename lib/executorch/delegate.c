// SPDX-License-Identifier: MIT
#include "delegate.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "devices.h"

#define MAX_ARGUMENTS_EACH_WAY 255
#define MAX_VALUE_BYTES 256

#define refuse(error, code, ...) \
	(snprintf((error)->message, sizeof((error)->message), __VA_ARGS__), (code))

struct delegate {
	char device[MAX_VALUE_BYTES];
	char target[MAX_VALUE_BYTES];
	enum neutron_payload_variant variant;
	/* For arguments that are float32 on ExecuTorch's side; the scale is 0 for the others. */
	struct neutron_quantization quantization[2][MAX_ARGUMENTS_EACH_WAY];

	struct shared_device *shared;
	struct neutron_job *job;
	uint32_t input_count, output_count;
	struct neutron_profile_record *profile;
	size_t profile_capacity;
	char *step_names; /* one after the other, and then an empty one */
};

struct delegate *delegate_create(void)
{
	return calloc(1, sizeof(struct delegate));
}

void delegate_free(struct delegate *delegate)
{
	if (!delegate)
		return;
	neutron_job_free(delegate->job);
	shared_device_put(delegate->shared);
	free(delegate->profile);
	free(delegate->step_names);
	free(delegate);
}

/* Reads exactly @count integers, separated by spaces. */
static bool parse_integers(const char *text, long long *values, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char *end;

		values[i] = strtoll(text, &end, 0);
		if (end == text || values[i] < INT32_MIN || values[i] > UINT32_MAX)
			return false;
		text = end;
	}
	return !*text;
}

static int set_quantization(struct neutron_quantization *all, const char *index_text,
			    const char *value, struct neutron_error *error)
{
	long long index, fields[4];
	uint32_t scale_bits;

	if (!parse_integers(index_text, &index, 1) || index < 0 ||
	    index >= MAX_ARGUMENTS_EACH_WAY || !parse_integers(value, fields, 4))
		return refuse(
			error, -EBADMSG,
			"a float_input_N or float_output_N compile spec is damaged; compile the model again");

	scale_bits = (uint32_t)fields[0];
	all[index] = (struct neutron_quantization){
		.zero_point = (int32_t)fields[1],
		.min = (int32_t)fields[2],
		.max = (int32_t)fields[3],
		.rounding = NEUTRON_ROUNDING_EXECUTORCH,
	};
	memcpy(&all[index].scale, &scale_bits, sizeof(scale_bits));
	return 0;
}

static int set_variant(struct delegate *delegate, const char *value, struct neutron_error *error)
{
	if (strlen(value) != 1 || value[0] < 'A' || value[0] > 'C')
		return refuse(error, -EINVAL, "the option payload_variant is A, B or C");
	delegate->variant = NEUTRON_PAYLOAD_A + (value[0] - 'A');
	return 0;
}

static int set_step_names(struct delegate *delegate, const char *value, size_t size,
			  struct neutron_error *error)
{
	char *names = calloc(size + 2, 1);

	if (!names)
		return refuse(error, -ENOMEM, "out of memory");
	for (size_t i = 0; i < size; i++)
		if (value[i] != ',')
			names[i] = value[i];
	free(delegate->step_names);
	delegate->step_names = names;
	return 0;
}

const char *delegate_next_step_name(const struct delegate *delegate, const char *previous)
{
	const char *name = previous ? previous + strlen(previous) + 1 : delegate->step_names;

	return name && *name ? name : NULL;
}

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) != 0 ? NULL : text + strlen(prefix);
}

int delegate_configure(struct delegate *delegate, const char *key, const char *value, size_t size,
		       struct neutron_error *error)
{
	const char *input = after_prefix(key, "float_input_");
	const char *output = after_prefix(key, "float_output_");
	char buffer[MAX_VALUE_BYTES], *text = buffer;

	if (!strcmp(key, "step_names"))
		return set_step_names(delegate, value, size, error);
	if (!strcmp(key, "device"))
		text = delegate->device;
	else if (!strcmp(key, "target"))
		text = delegate->target;
	else if (!input && !output && strcmp(key, "payload_variant") != 0)
		return 0;

	if (size >= MAX_VALUE_BYTES)
		return refuse(error, -E2BIG, "a compile spec or option is longer than %d bytes",
			      MAX_VALUE_BYTES - 1);
	snprintf(text, MAX_VALUE_BYTES, "%.*s", (int)size, size ? value : "");

	if (input)
		return set_quantization(delegate->quantization[NEUTRON_INPUT], input, text, error);
	if (output)
		return set_quantization(delegate->quantization[NEUTRON_OUTPUT], output, text,
					error);
	return text == buffer ? set_variant(delegate, text, error) : 0;
}

static int create_job(struct delegate *delegate, const struct neutron_graph *graph,
		      struct neutron_error *error)
{
	struct neutron_session *session = NULL;
	struct shared_device *shared = delegate->shared;
	int ret = shared ? 0 : shared_device_get(delegate->device, &shared, error);

	delegate->shared = shared;
	if (!ret)
		ret = neutron_session_create(shared->device, graph, NULL, &session, error);
	if (!ret)
		ret = neutron_job_create(session, &delegate->job, error);
	delegate->input_count = graph->input_argument_count;
	delegate->output_count = graph->output_count;

	/* The job keeps it alive. */
	neutron_session_free(session);
	return ret;
}

int delegate_load(struct delegate *delegate, const void *payload, size_t size,
		  uint32_t argument_count, struct neutron_error *error)
{
	const struct neutron_model_options options = {
		.size = sizeof(options),
		.target = delegate->target[0] ? delegate->target : NULL,
		.variant = delegate->variant,
		.argument_count = argument_count,
	};
	const struct neutron_model_info *info;
	struct neutron_model *model;
	int ret;

	ret = neutron_model_from_memory(payload, size, &options, &model, error);
	if (ret)
		return ret;

	info = neutron_model_get_info(model);
	if (info->container == NEUTRON_CONTAINER_PAYLOAD)
		ret = create_job(delegate, info->graphs[0], error);
	else
		ret = refuse(
			error, -EBADMSG,
			"the delegate holds a whole model; make a payload of it with neutronctl pack");
	neutron_model_free(model);
	return ret;
}

int delegate_count_inputs(const struct delegate *delegate, size_t argument_count,
			  struct neutron_error *error)
{
	if (argument_count != delegate->input_count + delegate->output_count)
		return refuse(
			error, -EINVAL,
			"the call has %zu arguments, but its payload has %u inputs and %u outputs",
			argument_count, delegate->input_count, delegate->output_count);
	return (int)delegate->input_count;
}

int delegate_transfer(struct delegate *delegate, uint32_t index,
		      const struct delegate_argument *argument, struct neutron_error *error)
{
	enum neutron_direction direction =
		index < delegate->input_count ? NEUTRON_INPUT : NEUTRON_OUTPUT;
	uint32_t position = direction == NEUTRON_INPUT ? index : index - delegate->input_count;
	const struct neutron_quantization *quantization =
		&delegate->quantization[direction][position];
	const struct neutron_data_format format = {
		.size = sizeof(format),
		.type = argument->type,
		.rank = argument->rank,
		.shape = argument->shape,
		.dim_order = argument->dim_order,
		.quantization = quantization->scale != 0 ? quantization : NULL,
	};

	if (direction == NEUTRON_INPUT)
		return neutron_job_set_input(delegate->job, position, argument->data,
					     argument->bytes, &format, error);
	return neutron_job_get_output(delegate->job, position, argument->data, argument->bytes,
				      &format, error);
}

int delegate_run(struct delegate *delegate, struct neutron_error *error)
{
	return neutron_job_run(delegate->job, error);
}

int delegate_get_profile(struct delegate *delegate, const struct neutron_profile_record **records,
			 struct neutron_error *error)
{
	int count = neutron_job_get_profile(delegate->job, NULL, 0, error);

	if (count <= 0)
		return count;
	if ((size_t)count > delegate->profile_capacity) {
		void *larger = reallocarray(delegate->profile, count, sizeof(*delegate->profile));

		if (!larger)
			return refuse(error, -ENOMEM, "out of memory");
		delegate->profile = larger;
		delegate->profile_capacity = count;
	}
	*records = delegate->profile;
	count = neutron_job_get_profile(delegate->job, delegate->profile,
					delegate->profile_capacity, error);
	return count > (int)delegate->profile_capacity ? (int)delegate->profile_capacity : count;
}
