// SPDX-License-Identifier: MIT
/* What pictures and raw frames share: their way through the library's converter. */
#include <stdlib.h>

#include "base/error.h"
#include "neutronctl/inputs/input_file.h"

int input_file_prepare_pixels(struct input_file *input, const struct neutron_tensor *tensor,
			      const struct input_settings *settings,
			      struct neutron_image_shape *shape, struct neutron_error *error)
{
	bool is_float = tensor->type == NEUTRON_TYPE_FLOAT32;

	input->options = settings->values;
	input->options.size = sizeof(input->options);
	if (neutron_tensor_get_image_shape(tensor, input->options.flags, shape, NULL))
		return failure(
			error, -EINVAL,
			"a tensor of %s is not one grey or RGB image; give a .npy or raw file",
			shape_text(tensor).text);
	if (!is_float && tensor->type != NEUTRON_TYPE_INT8 && tensor->type != NEUTRON_TYPE_UINT8)
		return failure(error, -EINVAL,
			       "an image cannot fill a tensor of %s; give a .npy or raw file",
			       neutron_type_name(tensor->type));
	if (settings->normalize && !is_float && !tensor_is_quantized(tensor))
		return failure(
			error, -EINVAL,
			"--mean and --std need the input's scale, which the model does not state");
	return 0;
}

int frame_to_tensor(const struct neutron_frame *frame, const struct neutron_tensor *tensor,
		    const struct neutron_frame_options *options, void *data,
		    struct neutron_error *error)
{
	struct neutron_converter *converter = NULL;
	int ret = neutron_converter_create(&converter, tensor, options, error) ?:
			  neutron_converter_run(converter, frame, data, tensor_bytes(tensor), NULL,
						error);

	neutron_converter_free(converter);
	return ret;
}

int frame_to_pixels(const struct neutron_frame *frame, struct neutron_image_shape shape,
		    struct neutron_frame_options options, uint8_t **pixels,
		    struct neutron_error *error)
{
	const struct neutron_tensor tensor = {
		.type = NEUTRON_TYPE_UINT8,
		.rank = 3,
		.shape = { (int32_t)shape.height, (int32_t)shape.width, (int32_t)shape.channels },
	};

	options = (struct neutron_frame_options){ .size = sizeof(options),
						  .fit = options.fit,
						  .flags = options.flags & NEUTRON_FRAME_BGR };
	*pixels = malloc(tensor_bytes(&tensor));
	return *pixels ? frame_to_tensor(frame, &tensor, &options, *pixels, error) :
			 out_of_memory(error);
}
