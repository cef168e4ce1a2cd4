/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_SHAPE_H
#define FORMAT_SHAPE_H

#include <neutron/tensor.h>

#include "format/flatbuffer.h"

struct shape {
	uint32_t rank;
	int32_t sizes[NEUTRON_MAX_RANK];
};

/* Copy a vector of i32 sizes and work out the tensor's bytes, which are 0 for an unknown type. */
int shape_read(struct fb_vector sizes, enum neutron_type type, struct shape *shape, size_t *bytes,
	       struct neutron_error *error);

#endif
