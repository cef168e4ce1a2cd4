/* SPDX-License-Identifier: MIT */
/* One element of a tensor of any type, as a double. */
#ifndef BASE_ELEMENT_H
#define BASE_ELEMENT_H

#include <neutron/tensor.h>

/* Element @index of @data, which may have any alignment. NaN for a type that holds no numbers. */
double element_load(enum neutron_type type, const void *data, size_t index);

/* False if an integer type cannot hold @value exactly, or for float16. */
bool element_store(enum neutron_type type, void *data, size_t index, double value);

#endif
