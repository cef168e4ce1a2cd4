// SPDX-License-Identifier: MIT
#include "neutronctl/detections.h"

#include <math.h>
#include <string.h>

#include "base/error.h"

const char *const box_unit_names[] = { "auto", "fractions", "pixels", NULL };

/* The library takes 0 for its default. */
static float as_option(double value)
{
	return value == NOT_GIVEN ? 0 : fmaxf((float)value, FLT_MIN);
}

struct detection_settings detection_parse_options(const struct verb *verb,
						  const struct detection_words *words)
{
	struct detection_settings settings = {
		.enabled = words->enabled,
		.options = { .size = sizeof(settings.options),
			     .units = words->units,
			     .classes = words->classes,
			     .max_detections = words->max_detections,
			     .threshold = as_option(words->threshold),
			     .iou = as_option(words->iou) },
	};
	struct neutron_error error;

	if (!words->enabled &&
	    (words->head || words->units || words->classes || words->max_detections ||
	     words->threshold != NOT_GIVEN || words->iou != NOT_GIVEN))
		usage_error(
			verb,
			"--threshold, --iou, --max-detections, --head, --classes and --box-units need --detect");
	if (words->head && neutron_head_from_name(&settings.options.head, words->head, &error))
		usage_error(verb, "--head: %s", error.message);
	return settings;
}

/* The library's "the option 'head'" is our --head. */
static void name_our_option(struct neutron_error *error)
{
	static const char before[] = "the option '";
	struct neutron_error theirs = *error;
	char *start = strstr(theirs.message, before), *end;

	end = start ? strchr(start + strlen(before), '\'') : NULL;
	if (!end)
		return;
	*start = *end = '\0';
	error_format(error, "%s--%s%s", theirs.message, start + strlen(before), end + 1);
}

int detection_check_model(const struct neutron_runner_info *model,
			  const struct detection_settings *settings,
			  struct neutron_detector_info *info, struct neutron_error *error)
{
	struct neutron_detector *detector;
	int ret;

	if (!model->input_count)
		return failure(error, -EINVAL, "--detect needs an image input, and there is none");
	ret = neutron_detector_create(&detector, model->inputs[0], model->outputs,
				      model->output_count, &settings->options, error);
	if (ret) {
		name_our_option(error);
		return failure_in(error, ret, "--detect");
	}
	*info = *neutron_detector_get_info(detector);
	if (model->output_count == 1 && model->outputs[0]->scale > 1)
		command_warn(
			"warning: the output's scale is %g, so it cannot hold scores between 0 and 1; export the model with its boxes as fractions, or with its scores in an output of their own",
			model->outputs[0]->scale);
	neutron_detector_free(detector);
	return 0;
}
