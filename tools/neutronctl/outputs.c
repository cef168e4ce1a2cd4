// SPDX-License-Identifier: MIT
#include "neutronctl/outputs.h"

#include <stdlib.h>

#include "neutronctl/files/npy.h"
#include "neutronctl/memory.h"
#include "neutronctl/outfile.h"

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

int outputs_save(const struct execution *execution, const char *directory, bool npy,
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
