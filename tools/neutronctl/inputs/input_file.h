/* SPDX-License-Identifier: MIT */
/* A tensor's value as a file gave it. The last conversion is left to whoever knows where it goes. */
#ifndef NEUTRONCTL_INPUTS_INPUT_FILE_H
#define NEUTRONCTL_INPUTS_INPUT_FILE_H

#include "neutronctl/command.h"
#include "neutronctl/files/tensor.h"
#include "neutronctl/infile.h"

struct image_options {
	const char *mean, *std, *resize;
	bool bgr, signed_pixels;
};

/* clang-format off */
#define IMAGE_OPTIONS(options) \
	{ "mean", 0, "M[,M,M]", "an image's real values are (pixel - M) / S", \
	  .text = &(options)->mean }, \
	{ "std", 0, "S[,S,S]", "see --mean; both are in pixel units, 0 to 255", \
	  .text = &(options)->std }, \
	{ "resize", 0, "HOW", "fit an image to the model: stretch, or crop about the centre", \
	  .text = &(options)->resize }, \
	{ "bgr", 0, NULL, "the model takes blue first", .flag = &(options)->bgr }, \
	{ "signed-pixels", 0, NULL, "the image's bytes are int8: 128 is black and 127 is white", \
	  .flag = &(options)->signed_pixels }
/* clang-format on */

struct input_settings {
	bool normalize, resize, crop, bgr, signed_pixels;
	float mean[NEUTRON_IMAGE_MAX_CHANNELS], scale[NEUTRON_IMAGE_MAX_CHANNELS];
	/* Follow ExecuTorch rather than TensorFlow Lite: its rounding, and NCHW where both fit. */
	bool executorch;
};

enum input_kind {
	INPUT_BYTES, /* the tensor itself */
	INPUT_REALS, /* float32 values for an 8-bit tensor, in its layout */
	INPUT_IMAGE,
};

struct input_file {
	enum input_kind kind;
	const void *data;
	size_t size;
	struct neutron_image image;
	bool planar; /* the tensor keeps an image's channels apart */
	bool channels_first; /* its shape says so, whatever its layout */
	struct neutron_quantization quantization; /* unless the tensor is float32 */

	struct infile file;
	void *allocation;
};

/* Exits on wrong usage. */
struct input_settings input_parse_options(const struct verb *verb,
					  const struct image_options *options);

/* Free a zeroed @input whatever the outcome of these. */
int input_file_load(struct input_file *input, const struct ir_tensor *tensor, const char *path,
		    const struct input_settings *settings, struct neutron_error *error);
/* The same pseudo-random values every time. */
int input_file_make_up(struct input_file *input, const struct ir_tensor *tensor,
		       struct neutron_error *error);
void input_file_free(struct input_file *input);

/* Write the tensor's bytes. */
int input_file_store(const struct input_file *input, const struct ir_tensor *tensor, void *data,
		     struct neutron_error *error);

/* For input_file_load(). */
int input_file_from_array(struct input_file *input, const struct ir_tensor *tensor,
			  const struct input_settings *settings, struct neutron_error *error);
int input_file_from_picture(struct input_file *input, const struct ir_tensor *tensor,
			    const struct input_settings *settings, struct neutron_error *error);
int input_file_store_image(const struct input_file *input, const struct ir_tensor *tensor,
			   void *data, struct neutron_error *error);
/* Take the quantisation of an 8-bit tensor; false if it is not one, or has none. */
bool input_file_use_quantization(struct input_file *input, const struct ir_tensor *tensor,
				 const struct input_settings *settings);

#endif
