/* SPDX-License-Identifier: MIT */
#ifndef NEUTRON_CONVERT_H
#define NEUTRON_CONVERT_H

#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Tensor conversion
 *
 * Each conversion takes one pass and allocates nothing, so its destination can be a tensor's place
 * in the job buffer. Source and destination may have any alignment and must not overlap. Any thread
 * may call these functions at any time. They assume the default floating-point rounding mode.
 */

/**
 * struct neutron_extent - a tensor's size, whatever its layout
 * @batches: N, the product of all sizes before the last three
 * @channels: C, the number of channels
 * @pixels: the height times the width
 *
 * With one channel, NCHW and NHWC are the same. So to quantise or dequantise a tensor and keep its
 * layout, describe it as one batch of one channel, with every element a pixel.
 */
struct neutron_extent {
	size_t batches;
	size_t channels;
	size_t pixels;
};

/**
 * enum neutron_rounding - whose quantise operator to match, bit for bit
 * @NEUTRON_ROUNDING_TFLITE: value / scale, with ties rounded away from zero
 * @NEUTRON_ROUNDING_EXECUTORCH: value * (1 / scale), with ties rounded to even
 */
enum neutron_rounding {
	NEUTRON_ROUNDING_TFLITE,
	NEUTRON_ROUNDING_EXECUTORCH,
};

/**
 * struct neutron_quantization - real value = (quantised value - zero_point) * scale
 * @scale: the real size of one step, which must be positive and finite
 * @zero_point: the quantised value that stands for 0, which must fit the quantised type
 * @min: lowest quantised value, such as -128 for int8 or 0 for uint8
 * @max: highest quantised value. Above 127 the type is uint8, otherwise int8
 * @rounding: how to round when quantising
 */
struct neutron_quantization {
	float scale;
	int32_t zero_point;
	int32_t min;
	int32_t max;
	enum neutron_rounding rounding;
};

#define NEUTRON_IMAGE_MAX_CHANNELS 4

/**
 * struct neutron_image - interleaved 8-bit pixels, and how the model wants them normalised
 * @pixels: the first row
 * @width: the number of pixels in a row
 * @height: the number of rows
 * @channels: the bytes in a pixel, from 1 to %NEUTRON_IMAGE_MAX_CHANNELS
 * @row_stride: bytes from one row to the next, at least @width * @channels
 * @mean: what to subtract from each channel
 * @scale: what to multiply each channel by afterwards
 *
 * The real value that gets quantised is (pixel - mean) * scale.
 */
struct neutron_image {
	const uint8_t *pixels;
	size_t width;
	size_t height;
	size_t channels;
	size_t row_stride;
	float mean[NEUTRON_IMAGE_MAX_CHANNELS];
	float scale[NEUTRON_IMAGE_MAX_CHANNELS];
};

/**
 * neutron_nchw_to_nhwc() - interleave a tensor's channels
 * @dst: channels-last result
 * @src: channels-first tensor
 * @extent: the tensor's size
 * @element_size: 1, 2, 4 or 8 bytes
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: 0, or -EINVAL for another element size or an extent that overflows.
 */
int neutron_nchw_to_nhwc(void *dst, const void *src, const struct neutron_extent *extent,
			 size_t element_size, struct neutron_error *error);

/**
 * neutron_nhwc_to_nchw() - split a tensor's channels into planes
 * @dst: channels-first result
 * @src: channels-last tensor
 * @extent: the tensor's size
 * @element_size: 1, 2, 4 or 8 bytes
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: 0, or -EINVAL for another element size or an extent that overflows.
 */
int neutron_nhwc_to_nchw(void *dst, const void *src, const struct neutron_extent *extent,
			 size_t element_size, struct neutron_error *error);

/**
 * neutron_quantize_nchw_to_nhwc() - quantise and interleave in one pass
 * @dst: channels-last 8-bit result
 * @src: channels-first float32 tensor
 * @extent: the tensor's size
 * @quantization: the result's quantisation
 * @error: receives the message if the call fails; may be NULL
 *
 * NaN gives the zero point, and infinities saturate.
 *
 * Return: 0, or -EINVAL for an invalid quantisation or an extent that overflows.
 */
int neutron_quantize_nchw_to_nhwc(void *dst, const void *src, const struct neutron_extent *extent,
				  const struct neutron_quantization *quantization,
				  struct neutron_error *error);

/**
 * neutron_dequantize_to_nchw() - dequantise and split into planes in one pass
 * @dst: channels-first float32 result
 * @src: channels-last 8-bit tensor
 * @extent: the tensor's size
 * @quantization: the source's quantisation
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: 0, or -EINVAL for an invalid quantisation or an extent that overflows.
 */
int neutron_dequantize_to_nchw(void *dst, const void *src, const struct neutron_extent *extent,
			       const struct neutron_quantization *quantization,
			       struct neutron_error *error);

/**
 * neutron_image_to_int8() - normalise and quantise an image in one pass
 * @dst: channels-last 8-bit result, without row padding
 * @image: the source
 * @quantization: the result's quantisation, whose range decides between int8 and uint8
 * @error: receives the message if the call fails; may be NULL
 *
 * Return: 0, or -EINVAL for an invalid image or quantisation.
 */
int neutron_image_to_int8(void *dst, const struct neutron_image *image,
			  const struct neutron_quantization *quantization,
			  struct neutron_error *error);

#ifdef __cplusplus
}
#endif

#endif
