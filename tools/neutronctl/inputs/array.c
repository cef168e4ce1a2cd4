// SPDX-License-Identifier: MIT
/* How a NumPy array becomes a tensor. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/inputs/input_file.h"
#include "neutronctl/files/npy.h"

static struct neutron_tensor squeeze(const struct neutron_tensor *tensor)
{
	struct neutron_tensor squeezed = { 0 };

	for (uint32_t i = 0; i < tensor->rank; i++)
		if (tensor->shape[i] != 1)
			squeezed.shape[squeezed.rank++] = tensor->shape[i];
	return squeezed;
}

/* Equal counts are not enough: NCHW for NHWC would run, and give nonsense. */
static int check_shape(const struct neutron_tensor *array, const struct neutron_tensor *tensor,
		       struct neutron_error *error)
{
	struct neutron_tensor have = squeeze(array), want = squeeze(tensor);
	bool same_count = tensor_elements(array) == tensor_elements(tensor);

	if (same_count && (have.rank <= 1 || want.rank <= 1 ||
			   !memcmp(have.shape, want.shape, sizeof(want.shape))))
		return 0;
	return failure(error, -EINVAL, "wrong shape: the array is %s, but the tensor is %s%s",
		       shape_text(array).text, shape_text(tensor).text,
		       same_count ? "; transpose or reshape it" : "");
}

static int choose_type(struct input_file *input, enum neutron_type have,
		       const struct neutron_tensor *tensor, const struct input_settings *settings,
		       struct neutron_error *error)
{
	const char *have_name = neutron_type_name(have),
		   *want_name = neutron_type_name(tensor->type);

	input->kind = INPUT_BYTES;
	if (have == tensor->type)
		return 0;
	if (type_is_float(have) && input_file_use_quantization(input, tensor, settings)) {
		input->kind = INPUT_REALS;
		return 0;
	}
	/* Python's own types, int64 and float64, must do for narrower ones. */
	if (type_is_float(have) ?
		    tensor->type == NEUTRON_TYPE_FLOAT32 || tensor->type == NEUTRON_TYPE_FLOAT64 :
		    !type_is_float(tensor->type) && neutron_type_size(have) > 1)
		return 0;
	return failure(
		error, -EINVAL,
		"wrong type: the array is %s, but the tensor is %s; scale it as the model needs and save it as %s",
		have_name, want_name, want_name);
}

static int convert_elements(struct input_file *input, enum neutron_type from, enum neutron_type to,
			    size_t count, struct neutron_error *error)
{
	void *converted = malloc(MAX(input->size, 1));

	if (!converted)
		return out_of_memory(error);

	for (size_t i = 0; i < count; i++) {
		double value = element_load(from, input->allocation, i);

		if (!element_store(to, converted, i, value)) {
			free(converted);
			return failure(error, -ERANGE,
				       "element %zu is %.17g, which the tensor's %s cannot hold", i,
				       value, neutron_type_name(to));
		}
	}
	free(input->allocation);
	input->allocation = converted;
	return 0;
}

static int make_channels_last(struct input_file *input, const struct neutron_tensor *tensor,
			      enum neutron_type type, struct neutron_error *error)
{
	struct neutron_extent extent = tensor_extent(tensor);
	void *planes = input->allocation;
	int ret;

	input->allocation = malloc(MAX(input->size, 1));
	ret = input->allocation ? neutron_nchw_to_nhwc(input->allocation, planes, &extent,
						       neutron_type_size(type), error) :
				  out_of_memory(error);
	free(planes);
	return ret;
}

int input_file_from_array(struct input_file *input, const struct neutron_tensor *tensor,
			  const struct input_settings *settings, struct neutron_error *error)
{
	size_t count = tensor_elements(tensor);
	struct npy_array array;
	enum neutron_type type;
	int ret = npy_decode(&array, input->file.data, input->file.size, error);

	if (ret)
		return ret;
	input->allocation = array.elements;

	ret = check_shape(&array.tensor, tensor, error);
	if (!ret)
		ret = choose_type(input, array.tensor.type, tensor, settings, error);
	if (ret)
		return ret;

	type = input->kind == INPUT_REALS ? NEUTRON_TYPE_FLOAT32 : tensor->type;
	input->size = count * neutron_type_size(type);
	if (type != array.tensor.type)
		ret = convert_elements(input, array.tensor.type, type, count, error);
	if (!ret && tensor_is_interleaved(tensor))
		ret = make_channels_last(input, tensor, type, error);
	input->data = input->allocation;
	return ret;
}
