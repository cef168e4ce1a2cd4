// SPDX-License-Identifier: MIT
#include "neutronctl/class_names.h"

#include "base/error.h"

static size_t count_classes(const struct execution *execution)
{
	if (execution->settings.detection.enabled)
		return execution->detector.classes ?: LABELS_ANY_COUNT;
	for (uint32_t i = 0; i < execution->info->output_count; i++)
		if (neutron_tensor_is_scores(execution_output(execution, i)))
			return tensor_elements(execution_output(execution, i));
	return 0;
}

int class_names_load(struct labels *labels, const struct execution *execution, const char *path,
		     enum label_format format, struct neutron_error *error)
{
	size_t classes = count_classes(execution);
	struct infile file;
	int ret;

	if (!classes)
		return failure(
			error, -EINVAL,
			"--labels needs an output with one score a class, and %s has none; for a detector, add --detect",
			execution->model.path);

	ret = infile_open(&file, path, LABELS_FILE_LIMIT, error);
	if (ret)
		return ret;
	ret = labels_decode(labels, file.data, file.size, classes, format, error);
	infile_close(&file);
	return ret ? failure_in(error, ret, "%s", path) : 0;
}
