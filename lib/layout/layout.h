/* SPDX-License-Identifier: MIT */
/* The conversions of <neutron/convert.h>, for valid, non-empty arguments and a given kernel set. */
#ifndef LAYOUT_LAYOUT_H
#define LAYOUT_LAYOUT_H

#include "layout/simd.h"

/* Transposes each of @batches dense matrices. */
void layout_transpose(const struct layout_simd *simd, uint8_t *dst, const uint8_t *src,
		      size_t batches, size_t rows, size_t columns, size_t element_size);

void layout_quantize(const struct layout_simd *simd, uint8_t *dst, const uint8_t *floats,
		     const struct neutron_extent *extent,
		     const struct neutron_quantization *quantization);

void layout_dequantize(const struct layout_simd *simd, uint8_t *floats, const uint8_t *src,
		       const struct neutron_extent *extent,
		       const struct neutron_quantization *quantization);

void layout_quantize_image(const struct layout_simd *simd, uint8_t *dst,
			   const struct neutron_image *image,
			   const struct neutron_quantization *quantization);

#endif
