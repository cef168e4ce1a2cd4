/* SPDX-License-Identifier: MIT */
#ifndef BASE_SHAPE_TEXT_H
#define BASE_SHAPE_TEXT_H

#include <neutron/tensor.h>

struct shape_text {
	char text[NEUTRON_MAX_RANK * 12];
};

/* "1x224x224x3", or "scalar" */
struct shape_text shape_text_of(const int32_t *shape, uint32_t rank);

/* For any kind of tensor that has these two fields. */
#define shape_text(tensor) shape_text_of((tensor)->shape, (tensor)->rank)

#endif
