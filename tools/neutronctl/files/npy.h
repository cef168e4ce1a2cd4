/* SPDX-License-Identifier: MIT */
/* NumPy's .npy files, versions 1 to 3. */
#ifndef NEUTRONCTL_FILES_NPY_H
#define NEUTRONCTL_FILES_NPY_H

#include "neutronctl/files/tensor.h"

#define NPY_MAX_HEADER_BYTES 10000

struct npy_array {
	struct neutron_tensor tensor; /* the type and the shape */
	void *elements; /* little-endian, in C order; to be freed */
};

bool npy_has_magic(const uint8_t *data, size_t size);

int npy_decode(struct npy_array *array, const uint8_t *data, size_t size,
	       struct neutron_error *error);

/* @file is to be freed. */
int npy_encode(const struct neutron_tensor *tensor, const void *elements, void **file, size_t *size,
	       struct neutron_error *error);

#endif
