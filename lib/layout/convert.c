// SPDX-License-Identifier: MIT
/* The public conversions: argument checks, and the choice of routines. */
#include <neutron/convert.h>

#include <math.h>

#include "base/error.h"
#include "layout/layout.h"

static bool is_empty(const struct neutron_extent *extent)
{
	return !extent->batches || !extent->channels || !extent->pixels;
}

static int check_extent(const struct neutron_extent *extent, size_t element_size,
			struct neutron_error *error)
{
	ptrdiff_t bytes;

	if (element_size != 1 && element_size != 2 && element_size != 4 && element_size != 8)
		return failure(error, -EINVAL,
			       "cannot convert elements of %zu bytes, only of 1, 2, 4 or 8",
			       element_size);
	if (__builtin_mul_overflow(extent->batches, extent->channels, &bytes) ||
	    __builtin_mul_overflow(bytes, extent->pixels, &bytes) ||
	    __builtin_mul_overflow(bytes, element_size, &bytes))
		return failure(error, -EINVAL,
			       "a tensor of %zu x %zu x %zu elements does not fit in memory",
			       extent->batches, extent->channels, extent->pixels);
	return 0;
}

static int check_quantization(const struct neutron_quantization *q, struct neutron_error *error)
{
	int lowest = layout_sign_offset(q) + INT8_MIN, highest = lowest + UINT8_MAX;

	if (!isfinite(q->scale) || q->scale <= 0)
		return failure(error, -EINVAL,
			       "the quantisation scale %g is not positive and finite", q->scale);
	if (q->min < lowest || q->max > highest || q->min > q->max)
		return failure(error, -EINVAL, "the quantised range %d to %d is not int8 or uint8",
			       q->min, q->max);
	if (q->zero_point < lowest || q->zero_point > highest)
		return failure(error, -EINVAL, "the zero point %d is outside %d to %d",
			       q->zero_point, lowest, highest);
	if (q->rounding != NEUTRON_ROUNDING_TFLITE && q->rounding != NEUTRON_ROUNDING_EXECUTORCH)
		return failure(error, -EINVAL, "unknown rounding mode %d", q->rounding);
	return 0;
}

static int check_quantized_extent(const struct neutron_extent *extent,
				  const struct neutron_quantization *quantization,
				  struct neutron_error *error)
{
	int ret = check_extent(extent, sizeof(float), error);

	return ret ? ret : check_quantization(quantization, error);
}

static int check_image(const struct neutron_image *image, struct neutron_error *error)
{
	if (image->channels < 1 || image->channels > NEUTRON_IMAGE_MAX_CHANNELS)
		return failure(error, -EINVAL, "an image has 1 to %d channels, not %zu",
			       NEUTRON_IMAGE_MAX_CHANNELS, image->channels);
	if (image->row_stride / image->channels < image->width)
		return failure(error, -EINVAL,
			       "a row stride of %zu bytes is less than %zu pixels of %zu channels",
			       image->row_stride, image->width, image->channels);
	for (size_t i = 0; i < image->channels; i++)
		if (!isfinite(image->mean[i]) || !isfinite(image->scale[i]))
			return failure(error, -EINVAL,
				       "the mean or scale of channel %zu is not finite", i);
	return check_extent(&(struct neutron_extent){ 1, image->height, image->row_stride }, 1,
			    error);
}

int neutron_nchw_to_nhwc(void *dst, const void *src, const struct neutron_extent *extent,
			 size_t element_size, struct neutron_error *error)
{
	int ret = check_extent(extent, element_size, error);

	if (!ret && !is_empty(extent))
		layout_transpose(layout_best_simd(), dst, src, extent->batches, extent->channels,
				 extent->pixels, element_size);
	return ret;
}

int neutron_nhwc_to_nchw(void *dst, const void *src, const struct neutron_extent *extent,
			 size_t element_size, struct neutron_error *error)
{
	int ret = check_extent(extent, element_size, error);

	if (!ret && !is_empty(extent))
		layout_transpose(layout_best_simd(), dst, src, extent->batches, extent->pixels,
				 extent->channels, element_size);
	return ret;
}

int neutron_quantize_nchw_to_nhwc(void *dst, const void *src, const struct neutron_extent *extent,
				  const struct neutron_quantization *quantization,
				  struct neutron_error *error)
{
	int ret = check_quantized_extent(extent, quantization, error);

	if (!ret && !is_empty(extent))
		layout_quantize(layout_best_simd(), dst, src, extent, quantization);
	return ret;
}

int neutron_dequantize_to_nchw(void *dst, const void *src, const struct neutron_extent *extent,
			       const struct neutron_quantization *quantization,
			       struct neutron_error *error)
{
	int ret = check_quantized_extent(extent, quantization, error);

	if (!ret && !is_empty(extent))
		layout_dequantize(layout_best_simd(), dst, src, extent, quantization);
	return ret;
}

int neutron_image_to_int8(void *dst, const struct neutron_image *image,
			  const struct neutron_quantization *quantization,
			  struct neutron_error *error)
{
	int ret = check_image(image, error);

	if (!ret)
		ret = check_quantization(quantization, error);
	if (!ret && image->width)
		layout_quantize_image(layout_best_simd(), dst, image, quantization);
	return ret;
}
