// SPDX-License-Identifier: MIT
/*
 * Whole tensors. The fused conversions pass over memory once: block by block, the 8-bit planes
 * exist only in a staging area that stays in the first-level cache.
 */
#include "base/util.h"
#include "layout/layout.h"

#define STAGING_BYTES 16384
#define BLOCK_CHANNELS 32
#define PIXEL_ALIGNMENT 64

/* Part of one batch. The offsets count elements from the start of the tensor. */
struct block {
	size_t channels, pixels;
	size_t planar_offset, interleaved_offset;
};

struct fusion {
	const struct layout_simd *simd;
	uint8_t *dst;
	const uint8_t *src;
	const struct neutron_extent *extent;
	const struct neutron_quantization *quantization;
};

void layout_transpose(const struct layout_simd *simd, uint8_t *dst, const uint8_t *src,
		      size_t batches, size_t rows, size_t columns, size_t element_size)
{
	size_t batch_bytes = rows * columns * element_size;

	if (rows == 1 || columns == 1) {
		memcpy(dst, src, batches * batch_bytes);
		return;
	}

	for (size_t batch = 0; batch < batches; batch++)
		simd->transpose(&(struct layout_transposition){
			.dst = dst + batch * batch_bytes,
			.src = src + batch * batch_bytes,
			.dst_stride = rows * element_size,
			.src_stride = columns * element_size,
			.rows = rows,
			.columns = columns,
			.element_size = element_size,
		});
}

static bool layouts_coincide(const struct neutron_extent *extent)
{
	return extent->channels == 1 || extent->pixels == 1;
}

static void convert_blocks(const struct fusion *fusion,
			   void (*convert)(const struct fusion *, const struct block *))
{
	const struct neutron_extent *e = fusion->extent;
	size_t channels = MIN(e->channels, BLOCK_CHANNELS);
	size_t pixels = STAGING_BYTES / channels / PIXEL_ALIGNMENT * PIXEL_ALIGNMENT;

	if (e->pixels <= pixels)
		channels =
			MAX(channels, STAGING_BYTES / e->pixels / BLOCK_CHANNELS * BLOCK_CHANNELS);

	for (size_t batch = 0; batch < e->batches; batch++) {
		size_t start = batch * e->channels * e->pixels;

		for (size_t pixel = 0; pixel < e->pixels; pixel += pixels)
			for (size_t channel = 0; channel < e->channels; channel += channels)
				convert(fusion,
					&(struct block){
						.channels = MIN(channels, e->channels - channel),
						.pixels = MIN(pixels, e->pixels - pixel),
						.planar_offset =
							start + channel * e->pixels + pixel,
						.interleaved_offset =
							start + pixel * e->channels + channel,
					});
	}
}

/* Whole planes follow each other in memory, so they make one run. */
static size_t run_length(const struct fusion *fusion, const struct block *block)
{
	return block->pixels * (block->pixels == fusion->extent->pixels ? block->channels : 1);
}

static void quantize_block(const struct fusion *fusion, const struct block *block)
{
	const uint8_t *floats = fusion->src + block->planar_offset * sizeof(float);
	size_t run = run_length(fusion, block);
	_Alignas(64) uint8_t staging[STAGING_BYTES];

	for (size_t i = 0; i * run < block->channels * block->pixels; i++)
		fusion->simd->quantize(staging + i * run,
				       floats + i * fusion->extent->pixels * sizeof(float), run,
				       fusion->quantization);
	fusion->simd->transpose(&(struct layout_transposition){
		.dst = fusion->dst + block->interleaved_offset,
		.src = staging,
		.dst_stride = fusion->extent->channels,
		.src_stride = block->pixels,
		.rows = block->channels,
		.columns = block->pixels,
		.element_size = 1,
	});
}

static void dequantize_block(const struct fusion *fusion, const struct block *block)
{
	uint8_t *floats = fusion->dst + block->planar_offset * sizeof(float);
	size_t run = run_length(fusion, block);
	_Alignas(64) uint8_t staging[STAGING_BYTES];

	fusion->simd->transpose(&(struct layout_transposition){
		.dst = staging,
		.src = fusion->src + block->interleaved_offset,
		.dst_stride = block->pixels,
		.src_stride = fusion->extent->channels,
		.rows = block->pixels,
		.columns = block->channels,
		.element_size = 1,
	});
	for (size_t i = 0; i * run < block->channels * block->pixels; i++)
		fusion->simd->dequantize(floats + i * fusion->extent->pixels * sizeof(float),
					 staging + i * run, run, fusion->quantization);
}

void layout_quantize(const struct layout_simd *simd, uint8_t *dst, const uint8_t *floats,
		     const struct neutron_extent *e, const struct neutron_quantization *q)
{
	if (layouts_coincide(e))
		simd->quantize(dst, floats, e->batches * e->channels * e->pixels, q);
	else
		convert_blocks(&(struct fusion){ simd, dst, floats, e, q }, quantize_block);
}

void layout_dequantize(const struct layout_simd *simd, uint8_t *floats, const uint8_t *src,
		       const struct neutron_extent *e, const struct neutron_quantization *q)
{
	if (layouts_coincide(e))
		simd->dequantize(floats, src, e->batches * e->channels * e->pixels, q);
	else
		convert_blocks(&(struct fusion){ simd, floats, src, e, q }, dequantize_block);
}
