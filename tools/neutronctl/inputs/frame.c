// SPDX-License-Identifier: MIT
/* Raw frames: in a file, one after another on the standard input, or made up. */
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/util.h"
#include "neutronctl/inputs/input_file.h"

static int refuse_size(const struct infile *file, size_t frame_bytes, struct neutron_error *error)
{
	const struct neutron_error cause = *error;
	const char *hint = file_kind_hint(file->data, file->size);

	if (picture_has_magic(file->data, file->size))
		return failure(error, -EINVAL,
			       "it is a picture, not a raw frame; leave out --frame");
	if (hint)
		return failure(error, -EINVAL, "%s", hint);
	return failure(error, -EINVAL, "%.300s; %s", cause.message,
		       file->size && file->size % frame_bytes == 0 ?
			       "if it holds several frames, give it as the standard input of -i -" :
			       "check --frame, and add --stride if its rows are padded");
}

int input_file_load_frame(struct input_file *input, const struct neutron_tensor *tensor,
			  const char *path, const struct input_settings *settings,
			  struct neutron_error *error)
{
	struct neutron_image_shape shape;
	unsigned short seed[3] = { 9, 5, 0 };
	int ret = input_file_prepare_pixels(input, tensor, settings, &shape, error);

	input->kind = INPUT_FRAME;
	input->path = path;
	input->frame = settings->frame;
	input->size = settings->frame_bytes;
	if (ret)
		return failure_in(error, ret, "--frame");

	if (path && strcmp(path, "-") != 0) {
		ret = infile_open(&input->file, path, MODEL_FILE_LIMIT, error);
		if (!ret && neutron_frame_set_buffer(&input->frame, input->file.data,
						     input->file.size, settings->stride, error)) {
			ret = refuse_size(&input->file, input->size, error);
			error_prepend(error, "%s", path);
		}
		return ret;
	}

	input->allocation = calloc(input->size, 1);
	if (!input->allocation)
		return out_of_memory(error);
	for (size_t i = 0; !path && i < input->size; i++)
		((uint8_t *)input->allocation)[i] = (uint8_t)(nrand48(seed) >> 16);
	return neutron_frame_set_buffer(&input->frame, input->allocation, input->size,
					settings->stride, error);
}

/* It reads no further than the frame, so whatever follows is left for the next reader. */
int input_file_next_frame(struct input_file *input, struct neutron_error *error)
{
	for (size_t done = 0; done < input->size;) {
		ssize_t length =
			read(STDIN_FILENO, (uint8_t *)input->allocation + done, input->size - done);

		if (length < 0)
			return failure(error, -errno, "cannot read the standard input: %m");
		if (!length && !done)
			return 0;
		if (!length)
			return failure(
				error, -EINVAL,
				"wrong size: the standard input ends after %zu of a frame's %zu bytes; check --frame and --stride",
				done, input->size);
		done += length;
	}
	return 1;
}
