/* SPDX-License-Identifier: MIT */
/* A tensor's value as a file gave it. The last conversion is left to whoever knows where it goes. */
#ifndef NEUTRONCTL_INPUTS_INPUT_FILE_H
#define NEUTRONCTL_INPUTS_INPUT_FILE_H

#include <neutron/runner.h>

#include "neutronctl/files/picture.h"
#include "neutronctl/files/tensor.h"
#include "neutronctl/infile.h"
#include "neutronctl/inputs/options.h"

enum input_kind {
	INPUT_BYTES, /* the tensor itself */
	INPUT_REALS, /* float32 values for an 8-bit tensor, in its layout */
	INPUT_PICTURE,
	INPUT_FRAME,
};

struct input_file {
	enum input_kind kind;
	const char *path;
	const void *data;
	size_t size;
	struct neutron_quantization quantization; /* of INPUT_REALS */

	/* Of a picture or a frame. */
	struct neutron_frame frame;
	struct neutron_frame_options options;
	/* The way back, if the picture was resized before it became @frame; otherwise all 0. */
	struct neutron_mapping resizing;
	struct picture original; /* if the settings ask for it */

	struct infile file;
	void *allocation;
};

static inline bool input_file_has_pixels(const struct input_file *input)
{
	return input->kind == INPUT_PICTURE || input->kind == INPUT_FRAME;
}

/* Free a zeroed @input whatever the outcome of these. */
int input_file_load(struct input_file *input, const struct neutron_tensor *tensor, const char *path,
		    const struct input_settings *settings, struct neutron_error *error);
/* The same pseudo-random values every time. */
int input_file_make_up(struct input_file *input, const struct neutron_tensor *tensor,
		       struct neutron_error *error);
/* A raw frame: from a file, made up if @path is NULL, or for "-" yet to be read by the next one. */
int input_file_load_frame(struct input_file *input, const struct neutron_tensor *tensor,
			  const char *path, const struct input_settings *settings,
			  struct neutron_error *error);
/* Gives 1 for a frame, and 0 at the end of the standard input. */
int input_file_next_frame(struct input_file *input, struct neutron_error *error);
void input_file_free(struct input_file *input);

/* Write the tensor's bytes. */
int input_file_store(const struct input_file *input, const struct neutron_tensor *tensor,
		     void *data, struct neutron_error *error);

/* The picture or frame as it came, in RGB. Free its pixels whatever the outcome. */
int input_file_get_picture(const struct input_file *input, struct picture *picture,
			   struct neutron_error *error);

/* Warn, once in a run, of NaN and of values that mostly lie outside what @quantization holds. */
void input_file_check_range(const struct input_file *input, const struct neutron_tensor *tensor,
			    const struct neutron_quantization *quantization);

/* The pixels of a frame in a new allocation: three channels each, or one for a grey @shape. */
int frame_to_pixels(const struct neutron_frame *frame, struct neutron_image_shape shape,
		    struct neutron_frame_options options, uint8_t **pixels,
		    struct neutron_error *error);
int frame_to_tensor(const struct neutron_frame *frame, const struct neutron_tensor *tensor,
		    const struct neutron_frame_options *options, void *data,
		    struct neutron_error *error);

/* For input_file_load(). */
int input_file_from_array(struct input_file *input, const struct neutron_tensor *tensor,
			  const struct input_settings *settings, struct neutron_error *error);
int input_file_from_picture(struct input_file *input, const struct neutron_tensor *tensor,
			    const struct input_settings *settings, struct neutron_error *error);
/* Check that pixels can fill @tensor, and set the input's options. */
int input_file_prepare_pixels(struct input_file *input, const struct neutron_tensor *tensor,
			      const struct input_settings *settings,
			      struct neutron_image_shape *shape, struct neutron_error *error);
/* Take the quantisation of an 8-bit tensor; false if it is not one, or has none. */
bool input_file_use_quantization(struct input_file *input, const struct neutron_tensor *tensor,
				 const struct input_settings *settings);

#endif
