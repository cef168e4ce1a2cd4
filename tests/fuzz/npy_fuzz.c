// SPDX-License-Identifier: MIT
/* Whatever is read as an array must come back unchanged from being written and read again. */
#include <stdlib.h>
#include <string.h>

#include "neutronctl/files/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct npy_array array, again;
	struct neutron_error error;
	void *file;

	if (npy_decode(&array, data, size, &error))
		return 0;
	if (npy_encode(&array.tensor, array.elements, &file, &size, &error) ||
	    npy_decode(&again, file, size, &error) || again.tensor.type != array.tensor.type ||
	    strcmp(shape_text(&again.tensor).text, shape_text(&array.tensor).text) != 0 ||
	    memcmp(again.elements, array.elements, tensor_bytes(&array.tensor)) != 0)
		abort();

	free(again.elements);
	free(file);
	free(array.elements);
	return 0;
}
