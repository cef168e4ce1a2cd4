/* SPDX-License-Identifier: MIT */
#ifndef FRAME_TENSORS_H
#define FRAME_TENSORS_H

#include <neutron/tensor.h>

/* A dense tensor that is not quantised. */
#define TENSOR(type, ...) make_tensor(NEUTRON_TYPE_##type, (const int32_t[]){ __VA_ARGS__, -1 })

static inline struct neutron_tensor make_tensor(enum neutron_type type, const int32_t *shape)
{
	struct neutron_tensor tensor = { .name = "",
					 .type = type,
					 .bytes = neutron_type_size(type) };

	for (; shape[tensor.rank] >= 0; tensor.rank++) {
		tensor.shape[tensor.rank] = shape[tensor.rank];
		tensor.dim_order[tensor.rank] = (uint8_t)tensor.rank;
		tensor.bytes *= shape[tensor.rank];
	}
	return tensor;
}

#endif
