/* SPDX-License-Identifier: MIT */
#ifndef FRAME_SHAPE_H
#define FRAME_SHAPE_H

#include <neutron/tensor.h>

#include "base/shape_text.h"

/* The dimension that is at @position in memory. A dim order of zeros counts as the plain order. */
uint32_t shape_dimension_at(const struct neutron_tensor *tensor, uint32_t position);

/* 0 if a size is negative, or if the elements are too many to address. */
size_t shape_elements(const struct neutron_tensor *tensor);

#endif
