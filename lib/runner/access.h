/* SPDX-License-Identifier: MIT */
/* An inference's inputs and outputs for the library's own code: frames in, and detections out. */
#ifndef RUNNER_ACCESS_H
#define RUNNER_ACCESS_H

#include <neutron/runner.h>

/*
 * Where the pixels of an image input go. The runner looks through the QUANTIZE and the
 * transposition behind an input where it can, and then skips them, so this is usually 8-bit NHWC
 * in a job buffer whatever the model's own input is.
 */
struct image_target {
	void *data;
	enum neutron_type type; /* of @data: int8, uint8 or float32 */
	size_t width, height, channels;
	bool planar; /* @data is CHW, and has more than one channel */
	/* Of the model's own input: without a mean and scale, pixels span its range, or 0 to 1. */
	enum neutron_type input_type;
	/* From real values to an 8-bit @data. The scale is 0 if the model states none. */
	struct neutron_quantization quantization;
};

/* Fails if the inference is in flight, or if the input is no image. It changes nothing. */
int inference_begin_image(struct neutron_inference *inference, uint32_t index,
			  struct image_target *target, struct neutron_error *error);
/* The target is filled: the input is set, and the time since the beginning is input time. */
void inference_end_image(struct neutron_inference *inference, uint32_t index);

/*
 * An output of the latest run, where it lies. For a float32 output that a DEQUANTIZE makes,
 * @tensor describes the 8-bit values before it, which have the same shape.
 */
int inference_peek_output(struct neutron_inference *inference, uint32_t index,
			  struct neutron_tensor *tensor, const void **data,
			  struct neutron_error *error);

/* Memory that a user of this header keeps from run to run. It is released with the inference. */
struct attachment {
	void *state;
	void (*release)(void *state);
};

enum attachment_slot {
	ATTACHMENT_FRAME,
	ATTACHMENT_DETECTIONS,
	ATTACHMENT_COUNT,
};

struct attachment *inference_attachment(struct neutron_inference *inference,
					enum attachment_slot slot);

#endif
