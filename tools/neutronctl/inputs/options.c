// SPDX-License-Identifier: MIT
#include "neutronctl/inputs/options.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "neutronctl/files/picture.h"
#include "neutronctl/memory.h"

const char *const matrix_names[] = { "bt601", "bt709", NULL };
const char *const range_names[] = { "limited", "full", NULL };

/* One number for all channels, or one for each. */
static void parse_channels(const struct verb *verb, const char *option, const char *text,
			   float *values)
{
	const char *next = text;
	size_t count = 0;
	char *end;
	bool valid;

	do {
		values[count] = strtof(next, &end);
		valid = end != next && isfinite(values[count]);
		next = end + 1;
	} while (valid && ++count < PICTURE_RGB && *end == ',');

	if (!valid || *end || count == 2)
		usage_error(verb, "--%s takes one number, or three with commas between, not '%s'",
			    option, text);
	for (; count < PICTURE_RGB; count++)
		values[count] = values[0];
}

/* Whole numbers with the characters of @marks between them, such as "x++". */
static bool parse_numbers(const char *text, const char *marks, uint32_t *const *numbers)
{
	for (size_t i = 0; i <= strlen(marks); i++) {
		char *end;
		unsigned long value = strtoul(text, &end, 10);

		if (!isdigit((unsigned char)*text) || value > UINT32_MAX ||
		    tolower((unsigned char)*end) != marks[i])
			return false;
		*numbers[i] = (uint32_t)value;
		text = end + 1;
	}
	return true;
}

static void parse_frame(const struct verb *verb, const struct image_options *options,
			struct input_settings *settings)
{
	struct neutron_frame *frame = &settings->frame;
	struct neutron_rectangle *crop = &frame->crop;
	const char *colon = strchr(options->frame, ':');
	struct neutron_error error;
	char *name;
	int ret;

	*frame = (struct neutron_frame){ .size = sizeof(*frame),
					 .matrix = options->matrix,
					 .range = options->range };
	if (!colon ||
	    !parse_numbers(colon + 1, "x", (uint32_t *[]){ &frame->width, &frame->height }))
		usage_error(verb,
			    "--frame takes a format and a size, such as nv12:1280x720, not '%s'",
			    options->frame);
	if (options->crop &&
	    (!parse_numbers(options->crop, "x++",
			    (uint32_t *[]){ &crop->width, &crop->height, &crop->x, &crop->y }) ||
	     !crop->width || (uint64_t)crop->x + crop->width > frame->width || !crop->height ||
	     (uint64_t)crop->y + crop->height > frame->height))
		usage_error(
			verb,
			"--crop takes a size and a place within the frame, such as 640x480+320+0, not '%s'",
			options->crop);
	if (options->signed_pixels)
		usage_error(verb, "--signed-pixels is for pictures, not for --frame");

	settings->stride = options->stride;
	name = format_alloc("%.*s", (int)(colon - options->frame), options->frame);
	ret = neutron_format_from_name(&frame->format, name, &error) ?:
		      neutron_frame_get_bytes(frame, settings->stride, &settings->frame_bytes,
					      &error);
	free(name);
	if (ret)
		usage_error(verb, "--frame: %s", error.message);
}

static enum neutron_fit parse_fit(const struct verb *verb, const char *name)
{
	if (!name || !strcmp(name, "stretch"))
		return NEUTRON_FIT_STRETCH;
	if (!strcmp(name, "crop"))
		return NEUTRON_FIT_CROP;
	if (!strcmp(name, "letterbox"))
		return NEUTRON_FIT_LETTERBOX;
	usage_error(verb, "--resize takes stretch, crop or letterbox, not '%s'", name);
}

struct input_settings input_parse_options(const struct verb *verb,
					  const struct image_options *options)
{
	struct input_settings settings = {
		.values.fit = parse_fit(verb, options->resize),
		.values.flags = options->bgr ? NEUTRON_FRAME_BGR : 0,
		.normalize = options->mean || options->std,
		.resize = options->resize,
		.signed_pixels = options->signed_pixels,
	};

	if (settings.normalize) {
		parse_channels(verb, "mean", options->mean ?: "0", settings.values.mean);
		parse_channels(verb, "std", options->std ?: "1", settings.values.std);
	}
	for (size_t i = 0; settings.normalize && i < PICTURE_RGB; i++)
		if (!isfinite(1 / settings.values.std[i]))
			usage_error(verb, "--std cannot be 0");

	if (options->frame)
		parse_frame(verb, options, &settings);
	else if (options->stride || options->crop || options->matrix || options->range)
		usage_error(verb, "--stride, --crop, --matrix and --range need --frame FORMAT:WxH");
	return settings;
}
