/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_FILES_TENSOR_H
#define NEUTRONCTL_FILES_TENSOR_H

#include <neutron/convert.h>

#include "compiler/compiler.h"

struct shape_text {
	char text[IR_MAX_RANK * 12];
};

/* "1x224x224x3", or "scalar" */
struct shape_text shape_text(const struct ir_tensor *tensor);

bool type_is_float(enum neutron_type type);

/* Whether it is an integer tensor with one scale and zero point. */
bool tensor_is_quantized(const struct ir_tensor *tensor);

/* What an element stands for: dequantised if the tensor is quantised, or else itself. */
double tensor_real_value(const struct ir_tensor *tensor, const void *data, size_t index);

/* Of a tensor of rank 3 or more whose shape ends in channels, height and width. */
struct neutron_extent tensor_extent(const struct ir_tensor *tensor);

/* For a conversion that keeps the layout. */
struct neutron_extent flat_extent(const struct ir_tensor *tensor);

#endif
