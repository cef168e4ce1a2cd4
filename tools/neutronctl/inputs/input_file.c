// SPDX-License-Identifier: MIT
#include "neutronctl/inputs/input_file.h"

#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/util.h"
#include "neutronctl/amounts.h"
#include "neutronctl/files/npy.h"

/* Beyond eight bytes an element: room for any image within the limits. */
#define FILE_ALLOWANCE ((size_t)256 << 20)

bool input_file_use_quantization(struct input_file *input, const struct neutron_tensor *tensor,
				 const struct input_settings *settings)
{
	bool is_signed = tensor->type == NEUTRON_TYPE_INT8;

	if (!tensor_is_quantized(tensor) || (!is_signed && tensor->type != NEUTRON_TYPE_UINT8))
		return false;

	input->quantization = (struct neutron_quantization){
		.scale = tensor->scale,
		.zero_point = tensor->zero_point,
		.min = is_signed ? INT8_MIN : 0,
		.max = is_signed ? INT8_MAX : UINT8_MAX,
		.rounding = settings->values.flags & NEUTRON_FRAME_EXECUTORCH ?
				    NEUTRON_ROUNDING_EXECUTORCH :
				    NEUTRON_ROUNDING_TFLITE,
	};
	return true;
}

static bool has_suffix(const char *path, const char *suffix)
{
	const char *dot = strrchr(path, '.');

	return dot && !strcasecmp(dot, suffix);
}

static int from_bytes(struct input_file *input, const struct neutron_tensor *tensor,
		      struct neutron_error *error)
{
	const char *hint = file_kind_hint(input->file.data, input->file.size);
	size_t bytes = tensor_bytes(tensor);

	if (input->file.size != bytes && hint)
		return failure(error, -EINVAL, "%s", hint);
	if (input->file.size != bytes)
		return failure(
			error, -EINVAL,
			"wrong size: it has %zu byte%s, but %s %s takes %zu; give the raw tensor, or a .npy, .png, .jpg or .bmp file, or describe a camera's frame with --frame",
			input->file.size, plural(input->file.size), neutron_type_name(tensor->type),
			shape_text(tensor).text, bytes);
	input->kind = INPUT_BYTES;
	input->data = input->file.data;
	input->size = bytes;
	return 0;
}

/* A tensor's bytes can look like anything, so the name and the size count before the content. */
static int from_file(struct input_file *input, const struct neutron_tensor *tensor,
		     const char *path, const struct input_settings *settings,
		     struct neutron_error *error)
{
	const struct infile *file = &input->file;
	bool may_guess = !has_suffix(path, ".bin") && file->size != tensor_bytes(tensor);

	if (has_suffix(path, ".npy") || (may_guess && npy_has_magic(file->data, file->size)))
		return input_file_from_array(input, tensor, settings, error);
	if (has_suffix(path, ".png") || has_suffix(path, ".jpg") || has_suffix(path, ".jpeg") ||
	    has_suffix(path, ".bmp") || has_suffix(path, ".ppm") || has_suffix(path, ".pgm") ||
	    (may_guess && picture_has_magic(file->data, file->size)))
		return input_file_from_picture(input, tensor, settings, error);
	if (has_suffix(path, ".npz"))
		return failure(error, -ENOTSUP,
			       "it is an archive of arrays; unzip it, and give its .npy files");
	return from_bytes(input, tensor, error);
}

int input_file_load(struct input_file *input, const struct neutron_tensor *tensor, const char *path,
		    const struct input_settings *settings, struct neutron_error *error)
{
	uint64_t limit = FILE_ALLOWANCE + (uint64_t)tensor_elements(tensor) * sizeof(double);
	int ret = infile_open(&input->file, path, MIN(limit, MODEL_FILE_LIMIT), error);

	if (ret)
		return ret;
	input->path = path;
	ret = from_file(input, tensor, path, settings, error);
	return ret ? failure_in(error, ret, "%s", path) : 0;
}

int input_file_make_up(struct input_file *input, const struct neutron_tensor *tensor,
		       struct neutron_error *error)
{
	unsigned short seed[3] = { 9, 5, 0 };
	size_t count = tensor_elements(tensor);

	input->kind = INPUT_BYTES;
	input->size = tensor_bytes(tensor);
	input->data = input->allocation = calloc(MAX(input->size, 1), 1);
	if (!input->allocation)
		return out_of_memory(error);

	/* Wider integers stay 0, since they may be indices. */
	for (size_t i = 0; i < count; i++) {
		if (type_is_float(tensor->type))
			element_store(tensor->type, input->allocation, i, erand48(seed));
		else if (tensor->type == NEUTRON_TYPE_INT8 || tensor->type == NEUTRON_TYPE_UINT8)
			((uint8_t *)input->allocation)[i] = (uint8_t)(nrand48(seed) >> 16);
	}
	return 0;
}

void input_file_free(struct input_file *input)
{
	infile_close(&input->file);
	free(input->allocation);
	free(input->original.pixels);
	*input = (struct input_file){ 0 };
}

int input_file_store(const struct input_file *input, const struct neutron_tensor *tensor,
		     void *data, struct neutron_error *error)
{
	struct neutron_extent extent = flat_extent(tensor);

	if (input_file_has_pixels(input))
		return frame_to_tensor(&input->frame, tensor, &input->options, data, error);
	if (input->kind == INPUT_REALS)
		return neutron_quantize_nchw_to_nhwc(data, input->data, &extent,
						     &input->quantization, error);
	memcpy(data, input->data, input->size);
	return 0;
}
