// SPDX-License-Identifier: MIT
/* How a picture becomes a frame for the library. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/inputs/input_file.h"

static int copy_picture(struct picture *copy, const struct picture *picture,
			struct neutron_error *error)
{
	int ret = picture_allocate(copy, picture->width, picture->height, error);

	if (!ret)
		memcpy(copy->pixels, picture->pixels,
		       picture->width * picture->height * PICTURE_RGB);
	return ret;
}

/* A photograph is stretched or cropped here, with an antialiased filter. The library letterboxes. */
static int fit_picture(struct input_file *input, struct picture *picture,
		       struct neutron_image_shape shape, const struct input_settings *settings,
		       struct neutron_error *error)
{
	struct neutron_rectangle kept;
	int ret;

	if (settings->values.fit == NEUTRON_FIT_LETTERBOX ||
	    (picture->width == shape.width && picture->height == shape.height))
		return 0;
	if (!settings->resize)
		return failure(
			error, -EINVAL,
			"wrong size: the image is %zux%zu, but the model takes %ux%u; add --resize stretch, --resize crop or --resize letterbox",
			picture->width, picture->height, shape.width, shape.height);

	ret = picture_resize(picture, shape.width, shape.height,
			     settings->values.fit == NEUTRON_FIT_CROP, &kept, error);
	input->resizing = (struct neutron_mapping){ (float)kept.width / (float)shape.width,
						    (float)kept.height / (float)shape.height,
						    (float)kept.x, (float)kept.y, kept };
	return ret;
}

int input_file_from_picture(struct input_file *input, const struct neutron_tensor *tensor,
			    const struct input_settings *settings, struct neutron_error *error)
{
	struct neutron_image_shape shape;
	struct picture picture = { 0 };
	int ret = input_file_prepare_pixels(input, tensor, settings, &shape, error);

	if (!ret)
		ret = picture_decode(&picture, input->file.data, input->file.size, error);
	for (size_t i = 0; !ret && settings->signed_pixels && i < picture_bytes(&picture); i++)
		picture.pixels[i] ^= 0x80;
	if (!ret && settings->keep_pictures)
		ret = copy_picture(&input->original, &picture, error);
	if (!ret && shape.channels == 1)
		picture_to_grey(&picture);
	if (!ret)
		ret = fit_picture(input, &picture, shape, settings, error);

	input->kind = INPUT_PICTURE;
	input->allocation = picture.pixels;
	input->frame = (struct neutron_frame){
		.size = sizeof(input->frame),
		.format = picture.channels == 1 ? NEUTRON_FORMAT_GREY : NEUTRON_FORMAT_RGB,
		.width = picture.width,
		.height = picture.height,
	};
	return ret   ?:
		       neutron_frame_set_buffer(&input->frame, picture.pixels,
						picture_bytes(&picture), 0, error);
}

int input_file_get_picture(const struct input_file *input, struct picture *picture,
			   struct neutron_error *error)
{
	struct neutron_frame whole = input->frame;

	if (input->kind == INPUT_PICTURE)
		return copy_picture(picture, &input->original, error);

	whole.crop = (struct neutron_rectangle){ 0 };
	*picture = (struct picture){ NULL, whole.width, MAX(whole.height, 2), PICTURE_RGB };
	return frame_to_pixels(
		&whole,
		(struct neutron_image_shape){ picture->width, picture->height, PICTURE_RGB, 0 },
		(struct neutron_frame_options){ 0 }, &picture->pixels, error);
}
