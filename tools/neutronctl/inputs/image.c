// SPDX-License-Identifier: MIT
/* How an image becomes a tensor. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/inputs/input_file.h"
#include "neutronctl/files/picture.h"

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

struct input_settings input_parse_options(const struct verb *verb,
					  const struct image_options *options)
{
	struct input_settings settings = {
		.normalize = options->mean || options->std,
		.resize = options->resize,
		.crop = options->resize && !strcmp(options->resize, "crop"),
		.bgr = options->bgr,
		.signed_pixels = options->signed_pixels,
	};

	if (settings.resize && !settings.crop && strcmp(options->resize, "stretch") != 0)
		usage_error(verb, "--resize takes stretch or crop, not '%s'", options->resize);

	parse_channels(verb, "mean", options->mean ? options->mean : "0", settings.mean);
	parse_channels(verb, "std", options->std ? options->std : "1", settings.scale);
	for (size_t i = 0; i < PICTURE_RGB; i++) {
		settings.scale[i] = 1 / settings.scale[i];
		if (!isfinite(settings.scale[i]))
			usage_error(verb, "--std cannot be 0");
	}
	return settings;
}

static bool is_channel_count(int32_t size)
{
	return size == 1 || size == PICTURE_RGB;
}

static int find_geometry(struct input_file *input, const struct ir_tensor *tensor,
			 bool prefer_planes, struct neutron_error *error)
{
	int32_t sizes[3] = { 1, 1, 1 };
	uint32_t kept = MIN(tensor->rank, 3);
	const int32_t *plane = sizes;

	memcpy(sizes + 3 - kept, tensor->shape + tensor->rank - kept, kept * sizeof(*sizes));
	input->channels_first =
		is_channel_count(sizes[0]) && (prefer_planes || !is_channel_count(sizes[2]));
	plane += input->channels_first;

	input->image.channels = sizes[input->channels_first ? 0 : 2];
	input->image.height = plane[0];
	input->image.width = plane[1];
	input->image.row_stride = input->image.width * input->image.channels;
	input->planar =
		input->channels_first && !tensor->channels_last && input->image.channels > 1;

	if (!is_channel_count((int32_t)input->image.channels) || input->image.height < 2 ||
	    input->image.height * input->image.row_stride != ir_tensor_elements(tensor))
		return failure(
			error, -EINVAL,
			"a tensor of %s is not one grey or RGB image; give a .npy or raw file",
			shape_text(tensor).text);
	return 0;
}

static int choose_values(struct input_file *input, const struct ir_tensor *tensor,
			 const struct input_settings *settings, struct neutron_error *error)
{
	bool is_float = tensor->type == NEUTRON_TYPE_FLOAT32;
	int32_t lowest = tensor->type == NEUTRON_TYPE_INT8 ? INT8_MIN : 0;

	if (!is_float && tensor->type != NEUTRON_TYPE_INT8 && tensor->type != NEUTRON_TYPE_UINT8)
		return failure(error, -EINVAL,
			       "an image cannot fill a tensor of %s; give a .npy or raw file",
			       neutron_type_name(tensor->type));

	if (!settings->normalize) {
		/* Pixels span an 8-bit tensor's whole range, or 0 to 1. */
		for (size_t i = 0; i < PICTURE_RGB; i++)
			input->image.scale[i] = is_float ? 1.0f / UINT8_MAX : 1;
		input->quantization = (struct neutron_quantization){
			.scale = 1, .zero_point = lowest, .min = lowest, .max = lowest + UINT8_MAX
		};
		return 0;
	}

	memcpy(input->image.mean, settings->mean, sizeof(settings->mean));
	memcpy(input->image.scale, settings->scale, sizeof(settings->scale));
	if (!is_float && !input_file_use_quantization(input, tensor, settings))
		return failure(
			error, -EINVAL,
			"--mean and --std need the input's scale, which the model does not state");
	return 0;
}

static void swap_red_and_blue(struct picture *picture)
{
	uint8_t *pixel = picture->pixels;

	for (size_t i = 0; i < picture->width * picture->height; i++, pixel += PICTURE_RGB) {
		uint8_t red = pixel[0];

		pixel[0] = pixel[2];
		pixel[2] = red;
	}
}

static int fit_picture(struct picture *picture, const struct neutron_image *image,
		       const struct input_settings *settings, struct neutron_error *error)
{
	for (size_t i = 0;
	     settings->signed_pixels && i < picture->width * picture->height * PICTURE_RGB; i++)
		picture->pixels[i] ^= 0x80;

	if (image->channels == 1)
		picture_to_grey(picture);
	else if (settings->bgr)
		swap_red_and_blue(picture);

	if (picture->width == image->width && picture->height == image->height)
		return 0;
	if (!settings->resize)
		return failure(
			error, -EINVAL,
			"wrong size: the image is %zux%zu, but the model takes %zux%zu; add --resize stretch or --resize crop",
			picture->width, picture->height, image->width, image->height);
	return picture_resize(picture, image->width, image->height, settings->crop, error);
}

int input_file_from_picture(struct input_file *input, const struct ir_tensor *tensor,
			    const struct input_settings *settings, struct neutron_error *error)
{
	struct picture picture = { 0 };
	int ret = find_geometry(input, tensor, settings->executorch, error);

	if (!ret)
		ret = choose_values(input, tensor, settings, error);
	if (!ret)
		ret = picture_decode(&picture, input->file.data, input->file.size, error);
	if (!ret)
		ret = fit_picture(&picture, &input->image, settings, error);

	input->kind = INPUT_IMAGE;
	input->image.pixels = input->allocation = picture.pixels;
	return ret;
}

static void store_floats(const struct input_file *input, float *values)
{
	const struct neutron_image *image = &input->image;
	size_t pixels = image->width * image->height;

	for (size_t i = 0; i < pixels; i++)
		for (size_t c = 0; c < image->channels; c++)
			values[input->planar ? c * pixels + i : i * image->channels + c] =
				((float)image->pixels[i * image->channels + c] - image->mean[c]) *
				image->scale[c];
}

int input_file_store_image(const struct input_file *input, const struct ir_tensor *tensor,
			   void *data, struct neutron_error *error)
{
	struct neutron_extent extent;
	void *interleaved;
	int ret;

	if (tensor->type == NEUTRON_TYPE_FLOAT32) {
		store_floats(input, data);
		return 0;
	}
	if (!input->planar)
		return neutron_image_to_int8(data, &input->image, &input->quantization, error);

	extent = tensor_extent(tensor);
	interleaved = malloc(ir_tensor_bytes(tensor));
	if (!interleaved)
		return out_of_memory(error);
	ret = neutron_image_to_int8(interleaved, &input->image, &input->quantization, error);
	if (!ret)
		ret = neutron_nhwc_to_nchw(data, interleaved, &extent, 1, error);
	free(interleaved);
	return ret;
}
