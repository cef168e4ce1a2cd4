// SPDX-License-Identifier: MIT
/* Where a frame's rows go in a tensor, and how their pixels become its values. */
#include "frame/converter.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/options.h"
#include "base/util.h"
#include "frame/sampler.h"

#define LETTERBOX_GREY 114
#define CACHE_LINE 64

struct neutron_converter {
	struct neutron_frame_options options;
	struct neutron_image_shape shape;
	enum neutron_type type;
	bool is_float;
	/* The tensor is @planes planes, in each of which a pixel takes @pixel_bytes. */
	size_t planes, pixel_bytes, plane_bytes;

	struct layout_pixel_map map;
	struct normalization normalizations[3];
	struct sampler sampler;

	/* One row each. The padding is in the tensor's own form, plane after plane. */
	uint8_t *pixels, *staging, *padding;
};

/* The part @from of the frame fills the part @to of the tensor. */
struct placement {
	struct neutron_rectangle from, to;
};

int converter_check_options(struct neutron_frame_options *options,
			    const struct neutron_frame_options *theirs, struct neutron_error *error)
{
	int ret = options_copy(options, sizeof(*options),
			       SIZE_THROUGH(struct neutron_frame_options, std), theirs, error);

	if (ret)
		return ret;
	if ((unsigned int)options->fit > NEUTRON_FIT_LETTERBOX ||
	    options->flags & ~(NEUTRON_FRAME_BGR | NEUTRON_FRAME_EXECUTORCH))
		return failure(error, -EINVAL, "the fit %d or one of the flags 0x%x is unknown",
			       options->fit, options->flags);
	return 0;
}

bool converter_suits(const struct neutron_converter *converter,
		     const struct converter_target *target,
		     const struct neutron_frame_options *options)
{
	const struct neutron_frame_options *ours = &converter->options;
	bool same = ours->fit == options->fit && ours->flags == options->flags &&
		    converter->type == target->type &&
		    converter->shape.planar == target->shape.planar;

	for (size_t i = 0; i < ARRAY_SIZE(ours->mean); i++)
		same &= ours->mean[i] == options->mean[i] && ours->std[i] == options->std[i];
	return same;
}

static bool normalizes(const struct neutron_frame_options *options)
{
	for (size_t i = 0; i < ARRAY_SIZE(options->mean); i++)
		if (options->mean[i] != 0 || options->std[i] != 0)
			return true;
	return false;
}

static int prepare_values(struct neutron_converter *c, const struct converter_target *target,
			  struct neutron_error *error)
{
	struct neutron_quantization q = target->quantization;
	bool given = normalizes(&c->options);
	const float *mean = c->options.mean;
	float scale[3];

	for (size_t i = 0; i < c->shape.channels; i++) {
		scale[i] = 1 / (given ? c->options.std[i] : target->takes_reals ? 255.0f : 1);
		if (!isfinite(mean[i]) || !isfinite(scale[i]))
			return failure(
				error, -EINVAL,
				"channel %zu has the mean %g and the std %g; give each channel a finite mean and a std other than 0",
				i, mean[i], c->options.std[i]);
	}

	if (c->is_float) {
		for (size_t plane = 0; plane < c->planes; plane++) {
			for (size_t i = 0; i < NORMALIZATION_PERIOD; i++) {
				size_t channel = c->shape.planar ? plane : i % c->shape.channels;

				c->normalizations[plane].mean[i] = mean[channel];
				c->normalizations[plane].scale[i] = scale[channel];
			}
		}
		return 0;
	}

	if (!given && !target->takes_reals) {
		int32_t lowest = target->type == NEUTRON_TYPE_INT8 ? INT8_MIN : 0;

		q = (struct neutron_quantization){ 1, lowest, lowest, lowest + UINT8_MAX,
						   q.rounding };
	} else if (!isfinite(q.scale) || q.scale <= 0 ||
		   q.zero_point < layout_sign_offset(&q) + INT8_MIN ||
		   q.zero_point > layout_sign_offset(&q) + INT8_MAX) {
		return failure(
			error, -EINVAL,
			"a mean and std need the input's scale and zero point, which the model does not state");
	}
	layout_prepare_pixels(c->sampler.layout, &c->map, c->shape.channels, mean, scale, &q);
	return 0;
}

static void split_channels(const struct neutron_converter *c, uint8_t *dst, size_t plane_stride,
			   const uint8_t *pixels, size_t count)
{
	c->sampler.layout->transpose(&(struct layout_transposition){
		.dst = dst,
		.src = pixels,
		.dst_stride = plane_stride,
		.src_stride = c->planes,
		.rows = count,
		.columns = c->planes,
		.element_size = 1,
	});
}

static void store_pixels(struct neutron_converter *c, uint8_t *dst, size_t plane_stride,
			 const uint8_t *pixels, size_t count)
{
	const struct sampler *s = &c->sampler;

	if (!c->is_float && !c->shape.planar) {
		layout_map_pixels(s->layout, &c->map, dst, pixels, count);
	} else if (!c->is_float) {
		layout_map_pixels(s->layout, &c->map, c->staging, pixels, count);
		split_channels(c, dst, plane_stride, c->staging, count);
	} else if (!c->shape.planar) {
		s->simd->normalize(dst, pixels, count * c->shape.channels, c->normalizations);
	} else {
		split_channels(c, c->staging, count, pixels, count);
		for (size_t plane = 0; plane < c->planes; plane++)
			s->simd->normalize(dst + plane * plane_stride, c->staging + plane * count,
					   count, &c->normalizations[plane]);
	}
}

static int allocate_rows(struct neutron_converter *c, struct neutron_error *error)
{
	size_t size = align_up((size_t)c->shape.width * c->shape.channels, CACHE_LINE);

	c->pixels = aligned_alloc(CACHE_LINE, (2 + sizeof(float)) * size);
	if (!c->pixels)
		return out_of_memory(error);
	c->staging = c->pixels + size;
	c->padding = c->staging + size;

	memset(c->pixels, LETTERBOX_GREY, size);
	store_pixels(c, c->padding, c->shape.width * c->pixel_bytes, c->pixels, c->shape.width);
	return 0;
}

int converter_create(struct neutron_converter **converter, const struct converter_target *target,
		     const struct neutron_frame_options *options, struct neutron_error *error)
{
	const struct neutron_image_shape *shape = &target->shape;
	struct neutron_converter *c;
	int ret;

	if (target->type != NEUTRON_TYPE_INT8 && target->type != NEUTRON_TYPE_UINT8 &&
	    target->type != NEUTRON_TYPE_FLOAT32)
		return failure(error, -EINVAL,
			       "a frame cannot fill a tensor of %s, only of int8, uint8 or float32",
			       neutron_type_name(target->type));
	if (shape->channels != 1 && shape->channels != 3)
		return failure(error, -EINVAL,
			       "a frame fills 1 or 3 channels, but the input has %u",
			       shape->channels);
	if (MAX(shape->width, shape->height) > NEUTRON_FRAME_MAX_SIDE)
		return failure(error, -EINVAL,
			       "the input is %ux%u, but a frame fills at most %d pixels a side",
			       shape->width, shape->height, NEUTRON_FRAME_MAX_SIDE);

	c = malloc(sizeof(*c));
	if (!c)
		return out_of_memory(error);
	*c = (struct neutron_converter){ .options = *options,
					 .shape = *shape,
					 .type = target->type };
	c->is_float = target->type == NEUTRON_TYPE_FLOAT32;
	c->planes = shape->planar ? shape->channels : 1;
	c->pixel_bytes = neutron_type_size(target->type) * (shape->planar ? 1 : shape->channels);
	c->plane_bytes = c->pixel_bytes * shape->width * shape->height;
	c->sampler.simd = frame_best_simd();
	c->sampler.layout = layout_best_simd();

	ret = prepare_values(c, target, error) ?: allocate_rows(c, error);
	if (ret)
		neutron_converter_free(c);
	else
		*converter = c;
	return ret;
}

int neutron_converter_create(struct neutron_converter **converter,
			     const struct neutron_tensor *tensor,
			     const struct neutron_frame_options *options,
			     struct neutron_error *error)
{
	int32_t lowest = tensor->type == NEUTRON_TYPE_INT8 ? INT8_MIN : 0;
	struct neutron_frame_options checked;
	struct converter_target target = {
		.type = tensor->type,
		.takes_reals = tensor->type == NEUTRON_TYPE_FLOAT32,
		.quantization = { tensor->scale, tensor->zero_point, lowest, lowest + UINT8_MAX,
				  NEUTRON_ROUNDING_TFLITE },
	};
	int ret = converter_check_options(&checked, options, error);

	if (ret)
		return ret;
	if (checked.flags & NEUTRON_FRAME_EXECUTORCH)
		target.quantization.rounding = NEUTRON_ROUNDING_EXECUTORCH;
	ret = neutron_tensor_get_image_shape(tensor, checked.flags, &target.shape, error);
	return ret ?: converter_create(converter, &target, &checked, error);
}

/* The largest rectangle in the middle of @outer that has the proportions of @like. */
static struct neutron_rectangle inscribe(struct neutron_rectangle outer,
					 struct neutron_rectangle like)
{
	uint32_t width = (outer.height * like.width + like.height / 2) / like.height;
	uint32_t height = (outer.width * like.height + like.width / 2) / like.width;

	width = MIN(MAX(width, 1), outer.width);
	height = MIN(MAX(height, 1), outer.height);
	return (struct neutron_rectangle){ outer.x + (outer.width - width) / 2,
					   outer.y + (outer.height - height) / 2, width, height };
}

static struct placement place(const struct neutron_converter *c, struct neutron_rectangle crop)
{
	struct placement p = { crop, { 0, 0, c->shape.width, c->shape.height } };

	if (c->options.fit == NEUTRON_FIT_CROP)
		p.from = inscribe(p.from, p.to);
	else if (c->options.fit == NEUTRON_FIT_LETTERBOX)
		p.to = inscribe(p.to, p.from);
	return p;
}

static struct neutron_mapping map_back(struct placement p)
{
	double scale_x = (double)p.from.width / p.to.width;
	double scale_y = (double)p.from.height / p.to.height;

	return (struct neutron_mapping){ (float)scale_x, (float)scale_y,
					 (float)(p.from.x - p.to.x * scale_x),
					 (float)(p.from.y - p.to.y * scale_y), p.from };
}

static void pad(const struct neutron_converter *c, uint8_t *row, size_t first, size_t end)
{
	for (size_t plane = 0; first < end && plane < c->planes; plane++)
		memcpy(row + plane * c->plane_bytes + first * c->pixel_bytes,
		       c->padding + plane * c->shape.width * c->pixel_bytes,
		       (end - first) * c->pixel_bytes);
}

static void fill_tensor(struct neutron_converter *c, uint8_t *row, struct neutron_rectangle to)
{
	bool only_adds = c->map.method == LAYOUT_PIXELS_ADD && sampler_can_add(&c->sampler);
	bool takes_pixels = !c->is_float && !c->shape.planar &&
			    (c->map.method == LAYOUT_PIXELS_COPY || only_adds);
	uint8_t addend = takes_pixels ? c->map.tables[0][0] : 0;

	for (uint32_t y = 0; y < c->shape.height; y++, row += c->shape.width * c->pixel_bytes) {
		uint8_t *dst = row + to.x * c->pixel_bytes;
		const uint8_t *pixels;

		if (y < to.y || y >= to.y + to.height) {
			pad(c, row, 0, c->shape.width);
			continue;
		}
		pad(c, row, 0, to.x);
		pixels = sampler_row(&c->sampler, y - to.y, takes_pixels ? dst : c->pixels, addend);
		if (pixels != dst)
			store_pixels(c, dst, c->plane_bytes, pixels, to.width);
		pad(c, row, to.x + to.width, c->shape.width);
	}
}

int neutron_converter_run(struct neutron_converter *c, const struct neutron_frame *frame,
			  void *data, size_t bytes, struct neutron_mapping *mapping,
			  struct neutron_error *error)
{
	const struct frame_format *format;
	struct neutron_frame checked;
	struct sampling sampling;
	struct placement p;
	int ret = frame_check(&checked, &format, frame, error);

	if (ret)
		return ret;
	if (bytes != c->planes * c->plane_bytes)
		return failure(error, -EINVAL, "wrong size: the tensor takes %zu bytes, not %zu",
			       c->planes * c->plane_bytes, bytes);

	p = place(c, checked.crop);
	sampling = (struct sampling){
		.format = checked.format,
		.matrix = checked.matrix,
		.range = checked.range,
		.x = { p.from.x, p.from.width, p.to.width },
		.y = { p.from.y, p.from.height, p.to.height },
		.channels = c->shape.channels,
		.bgr = !!(c->options.flags & NEUTRON_FRAME_BGR),
	};
	if (!sampler_begin(&c->sampler, &checked, format, &sampling))
		return out_of_memory(error);

	fill_tensor(c, data, p.to);
	if (mapping)
		*mapping = map_back(p);
	return 0;
}

void neutron_converter_free(struct neutron_converter *converter)
{
	if (!converter)
		return;
	sampler_free(&converter->sampler);
	free(converter->pixels);
	free(converter);
}
