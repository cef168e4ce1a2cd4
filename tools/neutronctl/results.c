// SPDX-License-Identifier: MIT
#include "neutronctl/results.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/memory.h"

struct difference result_compare(const struct neutron_tensor *tensor, const void *data,
				 const void *expected, double tolerance)
{
	struct difference difference = { .elements = tensor_elements(tensor) };
	size_t size = neutron_type_size(tensor->type);

	for (size_t i = 0; i < difference.elements; i++) {
		double have = element_load(tensor->type, data, i);
		double want = element_load(tensor->type, expected, i);
		double distance = fabs(have - want);

		if (!memcmp((const char *)data + i * size, (const char *)expected + i * size,
			    size) ||
		    (type_is_float(tensor->type) && isnan(have) && isnan(want)))
			continue;
		if (isnan(distance))
			distance = INFINITY;
		difference.largest = fmax(difference.largest, distance);
		if (distance > tolerance && !difference.mismatches++)
			difference.first_mismatch = i;
	}
	return difference;
}

int result_load_expected(const struct execution *execution, uint32_t index, const char *path,
			 void **expected, struct neutron_error *error)
{
	const struct input_settings settings = {
		.values.flags = execution_frame_flags(execution),
	};
	const struct neutron_tensor *tensor = execution_output(execution, index);
	struct input_file input = { 0 };
	int ret = input_file_load(&input, tensor, path, &settings, error);

	*expected = NULL;
	if (!ret) {
		*expected = zero_alloc(tensor_bytes(tensor), 1);
		ret = input_file_store(&input, tensor, *expected, error);
	}
	input_file_free(&input);
	return ret;
}
