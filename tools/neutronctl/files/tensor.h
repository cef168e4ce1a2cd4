/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_FILES_TENSOR_H
#define NEUTRONCTL_FILES_TENSOR_H

#include <neutron/convert.h>

#include "base/element.h"
#include "base/shape_text.h"

/* From the shape and the type, so that they serve for an array's description too. */
size_t tensor_elements(const struct neutron_tensor *tensor);
size_t tensor_bytes(const struct neutron_tensor *tensor);

/* Its shape is NCHW, and its memory NHWC. */
bool tensor_is_interleaved(const struct neutron_tensor *tensor);

bool type_is_float(enum neutron_type type);

/* Whether it is an integer tensor with one scale and zero point. */
bool tensor_is_quantized(const struct neutron_tensor *tensor);

/* Of a tensor of rank 3 or more whose shape ends in channels, height and width. */
struct neutron_extent tensor_extent(const struct neutron_tensor *tensor);

/* For a conversion that keeps the layout. */
struct neutron_extent flat_extent(const struct neutron_tensor *tensor);

#endif
