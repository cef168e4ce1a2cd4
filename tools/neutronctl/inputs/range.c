// SPDX-License-Identifier: MIT
/* Values in the wrong units run without a fault and give a wrong answer, so they get a warning. */
#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "neutronctl/inputs/input_file.h"

/* Calibration lets a few values clip. */
#define TOLERATED_SHARE 0.1

struct survey {
	double lowest, highest; /* that the model holds */
	double least, most; /* that the input has */
	size_t count, clipped, nans;
};

static void take_value(struct survey *survey, double value)
{
	double margin = (survey->highest - survey->lowest) / UINT8_MAX;

	survey->count++;
	survey->nans += !!isnan(value);
	survey->clipped += value < survey->lowest - margin || value > survey->highest + margin;
	survey->least = fmin(survey->least, value);
	survey->most = fmax(survey->most, value);
}

static void survey_pixels(struct survey *survey, const struct input_file *input,
			  const struct neutron_tensor *tensor)
{
	const struct neutron_frame_options *options = &input->options;
	struct neutron_image_shape shape;
	uint8_t *pixels = NULL;

	if (!neutron_tensor_get_image_shape(tensor, options->flags, &shape, NULL) &&
	    !frame_to_pixels(&input->frame, shape, *options, &pixels, NULL))
		for (size_t i = 0, count = tensor_elements(tensor); i < count; i++)
			take_value(survey, ((double)pixels[i] - options->mean[i % shape.channels]) /
						   options->std[i % shape.channels]);
	free(pixels);
}

static const char *likely_cause(const struct input_file *input, const struct survey *survey)
{
	if (input_file_has_pixels(input))
		return fabsf(input->options.std[0]) <= 1 ?
			       "--mean and --std are in pixel units, so multiply values that are meant for 0 to 1 by 255" :
			       "check --mean and --std against the model's training";
	if (survey->least >= 0 && survey->most <= UINT8_MAX && survey->most > 8 * survey->highest)
		return "it may hold pixels of 0 to 255 that were not scaled";
	return "scale it as the model's training did";
}

void input_file_check_range(const struct input_file *input, const struct neutron_tensor *tensor,
			    const struct neutron_quantization *q)
{
	static bool warned;
	struct survey survey = {
		.lowest = q->scale > 0 ? (double)q->scale * (q->min - q->zero_point) : -INFINITY,
		.highest = q->scale > 0 ? (double)q->scale * (q->max - q->zero_point) : INFINITY,
		.least = INFINITY,
		.most = -INFINITY,
	};

	if (warned || !input->path)
		return;
	if (input_file_has_pixels(input) && input->options.std[0] != 0)
		survey_pixels(&survey, input, tensor);
	else if (input->kind == INPUT_REALS ||
		 (input->kind == INPUT_BYTES && tensor->type == NEUTRON_TYPE_FLOAT32))
		for (size_t i = 0; i < input->size / sizeof(float); i++)
			take_value(&survey, element_load(NEUTRON_TYPE_FLOAT32, input->data, i));

	warned = survey.nans || (double)survey.clipped > TOLERATED_SHARE * (double)survey.count;
	if (survey.nans)
		command_warn(
			"warning: %s: %.3g%% of its values are NaN, so the results mean little; look for a division by zero where it was made",
			input->path, 100.0 * (double)survey.nans / (double)survey.count);
	else if (warned)
		command_warn(
			"warning: %s: %.0f%% of its values are clipped, as they span %.4g to %.4g and the model takes %.4g to %.4g; %s",
			input->path, 100.0 * (double)survey.clipped / (double)survey.count,
			survey.least, survey.most, survey.lowest, survey.highest,
			likely_cause(input, &survey));
}
