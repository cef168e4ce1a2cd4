/* SPDX-License-Identifier: MIT */
#ifndef FRAME_VALUES_H
#define FRAME_VALUES_H

#include <neutron/tensor.h>

#include "base/element.h"

/* How to read the real values of an output. */
struct values {
	enum neutron_type type;
	double scale, zero_point;
};

static inline struct values values_of(const struct neutron_tensor *tensor)
{
	bool is_float = tensor->type == NEUTRON_TYPE_FLOAT16 ||
			tensor->type == NEUTRON_TYPE_FLOAT32 ||
			tensor->type == NEUTRON_TYPE_FLOAT64;

	if (is_float || !(tensor->scale > 0))
		return (struct values){ tensor->type, 1, 0 };
	return (struct values){ tensor->type, tensor->scale, tensor->zero_point };
}

static inline double value_at(const struct values *values, const void *data, size_t index)
{
	double stored;

	if (values->type == NEUTRON_TYPE_INT8)
		stored = ((const int8_t *)data)[index];
	else if (values->type == NEUTRON_TYPE_UINT8)
		stored = ((const uint8_t *)data)[index];
	else
		stored = element_load(values->type, data, index);
	return (stored - values->zero_point) * values->scale;
}

#endif
