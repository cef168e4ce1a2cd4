// SPDX-License-Identifier: MIT
/* Raw frames: in a file, one after another on the standard input, or made up. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/util.h"
#include "neutronctl/inputs/input_file.h"

#define IF_SEVERAL "if it holds several frames, give it as the standard input of -i -"

/* These are long enough for no raw frame to begin with one by chance. */
static const struct start {
	const char *data;
	size_t size;
} compressed_starts[] = {
	{ "\x89PNG\r\n\x1a\n", 8 },  { "\xff\xd8\xff\xe0\0", 5 }, { "\xff\xd8\xff\xdb\0", 5 },
	{ "\xff\xd8\xff\xc0\0", 5 }, { "\xff\xd8\xff\xfe\0", 5 }, { "YUV4MPEG2 ", 10 },
};

/* A stream has no size to give it away, so a webcam's MJPEG would be run as noise. */
static int check_raw(const void *data, size_t size, struct neutron_error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(compressed_starts); i++) {
		struct start start = compressed_starts[i];

		if (size >= start.size && !memcmp(data, start.data, start.size))
			return failure(
				error, -EINVAL, "the standard input is not raw frames: %s",
				file_kind_hint(data, size) ?:
							     "it begins with a JPEG or PNG picture; set the camera to a raw format such as YUYV, or leave out --frame for one picture");
	}
	return 0;
}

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
			       IF_SEVERAL :
			       "check --frame, and add --stride if its rows are padded");
}

static int read_frame_file(struct input_file *input, size_t stride, struct neutron_error *error)
{
	struct stat status;
	/* A pipe or a camera's node may never end. */
	bool is_stream = !stat(input->path, &status) && !S_ISREG(status.st_mode);
	int ret = infile_open(&input->file, input->path, is_stream ? input->size : MODEL_FILE_LIMIT,
			      error);

	if (ret == -EFBIG && is_stream)
		return failure(
			error, -EINVAL,
			"%s: wrong size: it has more than a frame's %zu bytes; check --frame and --stride, or " IF_SEVERAL,
			input->path, input->size);
	if (ret || !neutron_frame_set_buffer(&input->frame, input->file.data, input->file.size,
					     stride, error))
		return ret;
	ret = refuse_size(&input->file, input->size, error);
	return failure_in(error, ret, "%s", input->path);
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

	if (path && strcmp(path, "-") != 0)
		return read_frame_file(input, settings->stride, error);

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
	size_t done = 0;
	int ret;

	for (ssize_t length = 1; length && done < input->size; done += length) {
		length =
			read(STDIN_FILENO, (uint8_t *)input->allocation + done, input->size - done);
		if (length < 0)
			return failure(error, -errno, "cannot read the standard input: %m");
	}
	ret = check_raw(input->allocation, done, error);
	if (ret || !done)
		return ret;
	if (done < input->size)
		return failure(
			error, -EINVAL,
			"wrong size: the standard input ends after %zu of a frame's %zu bytes; check --frame and --stride",
			done, input->size);
	return 1;
}
