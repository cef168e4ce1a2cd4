/* SPDX-License-Identifier: MIT */
#ifndef LAYOUT_TRANSFER_H
#define LAYOUT_TRANSFER_H

#include <neutron/job.h>

/* How data gets between the caller's memory and a tensor in the job buffer. */
struct transfer {
	size_t tensor_bytes;
	size_t element_size;
	bool is_float;
	/* With one channel nothing is transposed. */
	struct neutron_extent extent;
	struct neutron_quantization quantization;
};

/* @has_payload: the tensor's shape is PyTorch's, not TensorFlow Lite's. */
int transfer_plan(struct transfer *transfer, const struct neutron_tensor *tensor, bool has_payload,
		  size_t size, const struct neutron_data_format *format,
		  struct neutron_error *error);
int transfer_in(const struct transfer *transfer, void *tensor, const void *data,
		struct neutron_error *error);
int transfer_out(const struct transfer *transfer, void *data, const void *tensor,
		 struct neutron_error *error);

int transfer_image(void *destination, const struct neutron_tensor *tensor, bool has_payload,
		   const struct neutron_image *image,
		   const struct neutron_quantization *quantization, struct neutron_error *error);

#endif
