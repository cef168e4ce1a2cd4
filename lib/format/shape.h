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

/* Code @code of a container's schema, whose types are listed by code in @types. */
enum neutron_type type_from_code(const enum neutron_type *types, size_t count, int64_t code);

#endif
