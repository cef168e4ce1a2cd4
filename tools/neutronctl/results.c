// SPDX-License-Identifier: MIT
#include "neutronctl/results.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/files/npy.h"
#include "neutronctl/memory.h"
#include "neutronctl/outfile.h"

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

/* An array is in the order of its shape, whatever the tensor's layout. */
static int encode_array(const struct neutron_tensor *tensor, const void *data, void **file,
			size_t *size, struct neutron_error *error)
{
	struct neutron_extent extent;
	void *planes;
	int ret;

	if (!tensor_is_interleaved(tensor))
		return npy_encode(tensor, data, file, size, error);

	extent = tensor_extent(tensor);
	planes = zero_alloc(tensor_bytes(tensor), 1);
	ret = neutron_nhwc_to_nchw(planes, data, &extent, neutron_type_size(tensor->type), error);
	if (!ret)
		ret = npy_encode(tensor, planes, file, size, error);
	free(planes);
	return ret;
}

int results_save(const struct execution *execution, const char *directory, bool npy,
		 struct neutron_error *error)
{
	size_t outputs = execution->info->output_count, count = 0;
	struct outfile *files = zero_alloc(2 * outputs, sizeof(*files));
	void **arrays = zero_alloc(outputs, sizeof(*arrays));
	int ret = 0;

	for (uint32_t i = 0; i < outputs && !ret; i++) {
		const struct neutron_tensor *tensor = execution_output(execution, i);
		size_t size = tensor_bytes(tensor);

		files[count++] = (struct outfile){ format_alloc("out%u.bin", i),
						   execution->output_data[i], size };
		if (!npy)
			continue;
		ret = encode_array(tensor, execution->output_data[i], &arrays[i], &size, error);
		files[count++] = (struct outfile){ format_alloc("out%u.npy", i), arrays[i], size };
	}
	if (!ret)
		ret = outfiles_write_in(directory, files, count, error);

	for (size_t i = 0; i < count; i++)
		free((char *)files[i].path);
	for (size_t i = 0; i < outputs; i++)
		free(arrays[i]);
	free(arrays);
	free(files);
	return ret;
}
