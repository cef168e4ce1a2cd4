/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_LARGE_MODEL_H
#define SUPPORT_LARGE_MODEL_H

#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>

/*
 * A plain .tflite of about so many operators, for the caller to free. The first half are int8, and
 * the rest float32. A third of each half compute a shape, and another third reshape to it.
 */
int large_model_write(uint32_t operators, void **data, size_t *size, struct neutron_error *error);

#endif
