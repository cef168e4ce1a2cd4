// SPDX-License-Identifier: MIT
/* A camera frame as an input. Each input keeps its converter until the options change. */
#include <stdlib.h>

#include "base/error.h"
#include "frame/converter.h"
#include "runner/access.h"

struct converters {
	uint32_t count;
	struct neutron_converter *of_input[];
};

static void free_converters(void *state)
{
	struct converters *converters = state;

	for (uint32_t i = 0; i < converters->count; i++)
		neutron_converter_free(converters->of_input[i]);
	free(converters);
}

static struct converters *attach_converters(struct neutron_inference *inference)
{
	struct attachment *attachment = inference_attachment(inference, ATTACHMENT_FRAME);
	uint32_t count = neutron_inference_get_info(inference)->input_count;
	struct converters *converters = attachment->state;

	if (converters)
		return converters;
	converters = calloc(1, sizeof(*converters) + count * sizeof(struct neutron_converter *));
	if (converters) {
		converters->count = count;
		*attachment = (struct attachment){ converters, free_converters };
	}
	return converters;
}

static int convert(struct neutron_converter **converter, const struct image_target *image,
		   const struct neutron_frame *frame, const struct neutron_frame_options *theirs,
		   struct neutron_mapping *mapping, struct neutron_error *error)
{
	const struct converter_target target = {
		.shape = { image->width, image->height, image->channels, image->planar },
		.type = image->type,
		.takes_reals = image->input_type == NEUTRON_TYPE_FLOAT32,
		.quantization = image->quantization,
	};
	struct neutron_frame_options options;
	int ret = converter_check_options(&options, theirs, error);

	if (!ret && !(*converter && converter_suits(*converter, &target, &options))) {
		neutron_converter_free(*converter);
		*converter = NULL;
		ret = converter_create(converter, &target, &options, error);
	}
	return ret   ?:
		       neutron_converter_run(*converter, frame, image->data,
					     image->width * image->height * image->channels *
						     neutron_type_size(image->type),
					     mapping, error);
}

int neutron_inference_set_frame(struct neutron_inference *inference, uint32_t index,
				const struct neutron_frame *frame,
				const struct neutron_frame_options *options,
				struct neutron_mapping *mapping, struct neutron_error *error)
{
	struct converters *converters;
	struct image_target image;
	int ret = inference_begin_image(inference, index, &image, error);

	if (ret)
		return ret;
	converters = attach_converters(inference);
	if (!converters)
		return out_of_memory(error);

	ret = convert(&converters->of_input[index], &image, frame, options, mapping, error);
	if (!ret)
		inference_end_image(inference, index);
	return ret;
}
