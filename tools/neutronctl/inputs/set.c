// SPDX-License-Identifier: MIT
/* A set of files for a model's inputs. */
#include <stdlib.h>

#include "base/error.h"
#include "neutronctl/amounts.h"
#include "neutronctl/execution.h"
#include "neutronctl/memory.h"

int execution_check_counts(const struct execution *execution, size_t inputs, size_t expected,
			   size_t sets, struct neutron_error *error)
{
	const struct neutron_runner_info *info = execution->info;

	if (inputs != sets * info->input_count)
		return failure(
			error, -EINVAL,
			"%s takes %u input%s, but -i names %zu; 'neutronctl inspect' describes them",
			execution->model.path, info->input_count, plural(info->input_count),
			inputs);
	if (expected && expected != sets * info->output_count)
		return failure(
			error, -EINVAL, "there %s %zu output%s to compare, but --expect names %zu",
			sets * info->output_count == 1 ? "is" : "are", sets * info->output_count,
			plural(sets * info->output_count), expected);
	return 0;
}

/* Ignoring these options would give wrong results with no sign of it. */
static int check_image_options(const struct input_file *input_files, uint32_t count,
			       const struct input_settings *settings, struct neutron_error *error)
{
	if (!settings->normalize && !(settings->values.flags & NEUTRON_FRAME_BGR) &&
	    !settings->signed_pixels)
		return 0;
	for (uint32_t i = 0; i < count; i++)
		if (input_file_has_pixels(&input_files[i]))
			return 0;
	return failure(
		error, -EINVAL,
		"--mean, --std, --bgr and --signed-pixels are for a PNG, JPEG or BMP input or a --frame, and there is none; prepare a raw or .npy input beforehand");
}

int execution_load_inputs(const struct execution *execution, const char *const *paths,
			  const struct input_settings *settings, struct input_file **input_files,
			  struct neutron_error *error)
{
	const struct neutron_runner_info *info = execution->info;
	struct input_settings for_model = *settings;
	int ret = 0;

	for_model.values.flags |= execution_frame_flags(execution);
	/* A detector gets its pictures as it did in training. */
	if (execution->settings.detection.enabled && !settings->resize) {
		for_model.resize = true;
		for_model.values.fit = execution->detector.head == NEUTRON_HEAD_SSD ?
					       NEUTRON_FIT_STRETCH :
					       NEUTRON_FIT_LETTERBOX;
	}

	*input_files = zero_alloc(info->input_count, sizeof(**input_files));
	for (uint32_t i = 0; i < info->input_count && !ret; i++) {
		struct input_file *input = &(*input_files)[i];

		if (!i && settings->frame.format)
			ret = input_file_load_frame(input, info->inputs[i], paths ? paths[i] : NULL,
						    &for_model, error);
		else if (paths)
			ret = input_file_load(input, info->inputs[i], paths[i], &for_model, error);
		else
			ret = input_file_make_up(input, info->inputs[i], error);
	}
	return ret ?: check_image_options(*input_files, info->input_count, settings, error);
}

void execution_free_inputs(const struct execution *execution, struct input_file *input_files)
{
	for (uint32_t i = 0; input_files && i < execution->info->input_count; i++)
		input_file_free(&input_files[i]);
	free(input_files);
}
