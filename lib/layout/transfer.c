// SPDX-License-Identifier: MIT
#include "layout/transfer.h"

#include "base/error.h"
#include "base/util.h"
#include "base/options.h"

/* The last three dimensions, which are all that a conversion moves. */
#define IMAGE_RANK 3

static const uint8_t in_order[IMAGE_RANK] = { 0, 1, 2 };
static const uint8_t first_moved_last[IMAGE_RANK] = { 1, 2, 0 };
static const uint8_t last_moved_first[IMAGE_RANK] = { 2, 0, 1 };

struct dimensions {
	uint32_t rank;
	const int32_t *shape;
	const uint8_t *order; /* NULL: contiguous */
};

static bool may_be_quantized(const struct neutron_tensor *tensor)
{
	return tensor->type == NEUTRON_TYPE_INT8 || tensor->type == NEUTRON_TYPE_UINT8 ||
	       tensor->type == NEUTRON_TYPE_UNKNOWN;
}

static int choose_quantization(struct neutron_quantization *chosen,
			       const struct neutron_tensor *tensor, bool has_payload,
			       const struct neutron_quantization *given,
			       struct neutron_error *error)
{
	bool is_unsigned = tensor->type == NEUTRON_TYPE_UINT8;

	if (!may_be_quantized(tensor))
		return failure(error, -EINVAL, "it is %s, and only 8-bit tensors can be quantised",
			       neutron_type_name(tensor->type));
	if (given && tensor->type != NEUTRON_TYPE_UNKNOWN && (given->max > INT8_MAX) != is_unsigned)
		return failure(error, -EINVAL, "it is %s, but the quantisation's range is %d to %d",
			       neutron_type_name(tensor->type), given->min, given->max);
	if (given) {
		*chosen = *given;
		return 0;
	}
	if (tensor->scale == 0)
		return failure(error, -EINVAL,
			       "the model gives it no scale; pass its quantisation");

	*chosen = (struct neutron_quantization){
		.scale = tensor->scale,
		.zero_point = tensor->zero_point,
		.min = is_unsigned ? 0 : INT8_MIN,
		.max = is_unsigned ? UINT8_MAX : INT8_MAX,
		.rounding = has_payload ? NEUTRON_ROUNDING_EXECUTORCH : NEUTRON_ROUNDING_TFLITE,
	};
	return 0;
}

static int plan_type(struct transfer *transfer, const struct neutron_tensor *tensor,
		     bool has_payload, const struct neutron_data_format *format,
		     struct neutron_error *error)
{
	enum neutron_type type = format->type ?: tensor->type;
	bool is_own_type = tensor->type ? type == tensor->type : !format->quantization;

	transfer->element_size = neutron_type_size(type);
	if (is_own_type)
		return 0;
	if (type != NEUTRON_TYPE_FLOAT32)
		return failure(error, -EINVAL, "it is %s, but the data is %s",
			       tensor->type ? neutron_type_name(tensor->type) :
					      "to be quantised from float32",
			       neutron_type_name(type));
	transfer->is_float = true;
	transfer->element_size = 1;
	return choose_quantization(&transfer->quantization, tensor, has_payload,
				   format->quantization, error);
}

static int choose_dimensions(struct dimensions *dimensions, const struct neutron_tensor *tensor,
			     const struct neutron_data_format *format, struct neutron_error *error)
{
	bool has_shape = tensor->id >= 0;

	*dimensions = (struct dimensions){ tensor->rank, tensor->shape,
					   has_shape ? tensor->dim_order : NULL };
	if (!format->shape && !format->dim_order)
		return 0;
	if (format->rank > NEUTRON_MAX_RANK)
		return failure(error, -EINVAL, "the data has rank %u; the limit is %d",
			       format->rank, NEUTRON_MAX_RANK);
	if (!has_shape && !format->shape)
		return failure(error, -EINVAL,
			       "the model gives it no shape; pass one with the dim order");
	if (has_shape && (format->rank != tensor->rank ||
			  (format->shape && memcmp(format->shape, tensor->shape,
						   tensor->rank * sizeof(int32_t)) != 0)))
		return failure(error, -EINVAL, "the data's shape is not the one in the model");

	dimensions->rank = format->rank;
	dimensions->shape = format->shape ?: dimensions->shape;
	dimensions->order = format->dim_order ?: dimensions->order;
	return 0;
}

/* Whether the last three dimensions are in the order @last, and any others are in place. */
static bool has_order(const struct dimensions *dimensions, const uint8_t *last)
{
	uint32_t leading =
		dimensions->rank >= IMAGE_RANK ? dimensions->rank - IMAGE_RANK : dimensions->rank;

	if (last != in_order && (!dimensions->order || dimensions->rank < IMAGE_RANK))
		return false;
	for (uint32_t i = 0; dimensions->order && i < dimensions->rank; i++)
		if (dimensions->order[i] != (i < leading ? i : leading + last[i - leading]))
			return false;
	return true;
}

/* Which dimension the caller keeps in planes and the NPU interleaves; the rank if none. */
static int find_planar_dimension(const struct dimensions *dimensions, bool channels_last,
				 bool has_payload, struct neutron_error *error)
{
	int rank = (int)dimensions->rank;

	if (channels_last) {
		if (rank < IMAGE_RANK)
			return failure(
				error, -EINVAL,
				"the NPU wants it channels-last, which needs a shape of rank 3 or more, not %d",
				rank);
		if (has_order(dimensions, in_order))
			return rank - IMAGE_RANK;
		if (has_order(dimensions, first_moved_last))
			return rank;
		return failure(error, -EINVAL,
			       "its dim order is neither contiguous nor channels-last");
	}
	if (has_order(dimensions, in_order))
		return rank;
	if (!has_payload && has_order(dimensions, last_moved_first))
		return rank - 1;
	return failure(error, -EINVAL,
		       has_payload ? "it has no format, so its dim order must be contiguous" :
				     "its dim order is neither contiguous nor channels-first");
}

/* Once past @limit the count stops growing, so it cannot overflow. */
static uint64_t count_elements(const int32_t *sizes, uint32_t count, uint64_t limit)
{
	uint64_t product = 1;

	for (uint32_t i = 0; i < count; i++)
		product = MIN(product * (uint32_t)sizes[i], limit + 1);
	return product;
}

static int plan_extent(struct transfer *transfer, const struct dimensions *dimensions,
		       uint32_t planar, struct neutron_error *error)
{
	size_t bytes = transfer->tensor_bytes;
	uint64_t elements = count_elements(dimensions->shape, dimensions->rank, bytes);
	struct neutron_extent *extent = &transfer->extent;

	*extent = (struct neutron_extent){ 1, 1, bytes };
	if (!bytes || !dimensions->rank)
		return 0;
	if (!transfer->element_size && elements)
		transfer->element_size = bytes / elements;
	if (elements * transfer->element_size != bytes)
		return failure(error, -EINVAL,
			       "the data's shape and type do not make up its %zu bytes", bytes);

	if (planar < dimensions->rank && dimensions->shape[planar] > 1) {
		extent->batches =
			count_elements(dimensions->shape, dimensions->rank - IMAGE_RANK, bytes);
		extent->channels = dimensions->shape[planar];
		extent->pixels = elements / extent->batches / extent->channels;
	}
	return 0;
}

int transfer_plan(struct transfer *transfer, const struct neutron_tensor *tensor, bool has_payload,
		  size_t size, const struct neutron_data_format *format,
		  struct neutron_error *error)
{
	struct neutron_data_format ours;
	struct dimensions dimensions;
	uint64_t expected;
	int ret =
		options_copy(&ours, sizeof(ours),
			     SIZE_THROUGH(struct neutron_data_format, quantization), format, error);

	*transfer = (struct transfer){ .tensor_bytes = tensor->bytes };
	ret = ret ?: plan_type(transfer, tensor, has_payload, &ours, error);
	ret = ret ?: choose_dimensions(&dimensions, tensor, &ours, error);
	if (ret)
		return ret;
	expected = (uint64_t)tensor->bytes * (transfer->is_float ? sizeof(float) : 1);
	if (size != expected)
		return failure(error, -EINVAL, "wrong size: it takes %llu bytes%s, not %zu",
			       (unsigned long long)expected,
			       transfer->is_float ? " as float32" : "", size);

	ret = find_planar_dimension(&dimensions, tensor->channels_last, has_payload, error);
	return ret < 0 ? ret : plan_extent(transfer, &dimensions, ret, error);
}

static int copy(void *destination, const void *source, size_t size)
{
	if (size && destination != source)
		memmove(destination, source, size);
	return 0;
}

int transfer_in(const struct transfer *transfer, void *tensor, const void *data,
		struct neutron_error *error)
{
	if (transfer->is_float)
		return neutron_quantize_nchw_to_nhwc(tensor, data, &transfer->extent,
						     &transfer->quantization, error);
	if (transfer->extent.channels == 1)
		return copy(tensor, data, transfer->tensor_bytes);
	return neutron_nchw_to_nhwc(tensor, data, &transfer->extent, transfer->element_size, error);
}

int transfer_out(const struct transfer *transfer, void *data, const void *tensor,
		 struct neutron_error *error)
{
	if (transfer->is_float)
		return neutron_dequantize_to_nchw(data, tensor, &transfer->extent,
						  &transfer->quantization, error);
	if (transfer->extent.channels == 1)
		return copy(data, tensor, transfer->tensor_bytes);
	return neutron_nhwc_to_nchw(data, tensor, &transfer->extent, transfer->element_size, error);
}

static int check_image(const struct neutron_tensor *tensor, const struct neutron_image *image,
		       struct neutron_error *error)
{
	size_t bytes;

	if (tensor->rank >= IMAGE_RANK) {
		const int32_t *last = tensor->shape + tensor->rank - IMAGE_RANK;
		/* One plane is the same in both layouts. */
		bool chw = tensor->channels_last ||
			   (last[0] == 1 && last[2] != 1 && image->channels == 1);
		size_t height = last[chw], width = last[chw + 1], channels = last[chw ? 0 : 2];

		if (image->height != height || image->width != width || image->channels != channels)
			return failure(
				error, -EINVAL,
				"it takes %zux%zu pixels of %zu channels, but the image has %zux%zu of %zu",
				width, height, channels, image->width, image->height,
				image->channels);
	}
	if (__builtin_mul_overflow(image->width, image->height, &bytes) ||
	    __builtin_mul_overflow(bytes, image->channels, &bytes) || bytes != tensor->bytes)
		return failure(error, -EINVAL,
			       "wrong size: it takes %zu bytes, not %zux%zu pixels of %zu channels",
			       tensor->bytes, image->width, image->height, image->channels);
	return 0;
}

int transfer_image(void *destination, const struct neutron_tensor *tensor, bool has_payload,
		   const struct neutron_image *image,
		   const struct neutron_quantization *quantization, struct neutron_error *error)
{
	struct neutron_quantization chosen;
	int ret = choose_quantization(&chosen, tensor, has_payload, quantization, error);

	ret = ret ?: check_image(tensor, image, error);
	return ret ?: neutron_image_to_int8(destination, image, &chosen, error);
}
