/* SPDX-License-Identifier: MIT */
/* The options of a .tflite's custom operator: an untrusted FlexBuffer whose root is a map. */
#ifndef FORMAT_FLEXBUFFER_H
#define FORMAT_FLEXBUFFER_H

#include <neutron/model.h>

/* The number or truth value under @key; @absent if there is none, or if the map is damaged. */
double flexbuffer_number(struct neutron_blob map, const char *key, double absent);

#endif
