// SPDX-License-Identifier: MIT
/* Decode an image, and fit it to a small model. */
#include <stdlib.h>

#include "neutronctl/files/picture.h"

#define MAX_RESIZED_PIXELS 65536

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct neutron_error error;
	struct picture picture;

	if (!picture_decode(&picture, data, size, &error) &&
	    picture.width * picture.height <= MAX_RESIZED_PIXELS) {
		if (size & 1)
			picture_to_grey(&picture);
		if (picture_resize(&picture, 7, 10, size & 2, &(struct neutron_rectangle){ 0 },
				   &error))
			abort();
	}
	free(picture.pixels);
	return 0;
}
