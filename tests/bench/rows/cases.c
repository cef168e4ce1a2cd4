// SPDX-License-Identifier: MIT
#include "cases.h"

#include <math.h>

#include "base/util.h"
#include "support/random.h"

#define SHAPE(...) (uint32_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint32_t[]){ __VA_ARGS__ }))

static enum neutron_type draw_type(uint64_t *seed, bool typical)
{
	return typical || random_next(seed) % 2 ? NEUTRON_TYPE_INT8 : NEUTRON_TYPE_UINT8;
}

/* Powers of two are frequent, since they put results on rounding ties. */
static float draw_scale(uint64_t *seed)
{
	float fraction = random_next(seed) % 3 ? (float)random_between(seed, 1000, 1999) / 1000 : 1;

	return ldexpf(fraction, -random_between(seed, 0, 9));
}

static struct op_tensor tensor_of(enum neutron_type type, uint64_t *seed, const uint32_t *shape,
				  uint32_t rank)
{
	struct op_tensor tensor = {
		.type = type,
		.rank = rank,
		.scale = draw_scale(seed),
		.zero_point = random_between(seed, 0, 255) - (type == NEUTRON_TYPE_INT8 ? 128 : 0),
	};

	memcpy(tensor.shape, shape, rank * sizeof(*shape));
	return tensor;
}

static uint32_t draw_size(uint64_t *seed, bool typical, uint32_t usual, int most)
{
	return typical ? usual : (uint32_t)random_between(seed, 1, most);
}

static void draw_binary(struct row_case *drawn, uint64_t *seed, bool typical)
{
	enum neutron_type type = draw_type(seed, typical);
	uint32_t rows = draw_size(seed, typical, 4, random_next(seed) % 8 ? 40 : 700);
	uint32_t size = draw_size(seed, typical, 8400, random_next(seed) % 2 ? 5 : 140);
	enum op_kind kind = drawn->op.kind;

	drawn->op.input_count = 2;
	drawn->output = tensor_of(type, seed, SHAPE(rows, size));
	for (int i = 0; i < 2; i++) {
		drawn->inputs[i] = tensor_of(type, seed, SHAPE(rows, size));
		if (kind == OP_MAXIMUM || kind == OP_MINIMUM)
			drawn->inputs[i] = drawn->output;
	}
	if (typical)
		return;
	if (random_next(seed) % 3)
		drawn->inputs[random_next(seed) % 2].shape[random_next(seed) % 2] = 1;
	drawn->op.parameters.activation = random_between(seed, 0, OP_ACTIVATION_RELU6);
}

static void draw_softmax(struct row_case *drawn, uint64_t *seed, bool typical)
{
	uint32_t rows = draw_size(seed, typical, 33600, 300);
	uint32_t size = draw_size(seed, typical, 16, random_next(seed) % 16 ? 24 : 1100);

	drawn->op.input_count = 1;
	drawn->inputs[0] = tensor_of(draw_type(seed, typical), seed, SHAPE(rows, size));
	drawn->output = tensor_of(draw_type(seed, typical), seed, SHAPE(rows, size));
	drawn->output.scale = 1.0f / 256;
	drawn->output.zero_point = drawn->output.type == NEUTRON_TYPE_INT8 ? INT8_MIN : 0;
	drawn->op.parameters.softmax.beta = 1;
	drawn->op.parameters.softmax.axis = 1;
}

static void draw_resize(struct row_case *drawn, uint64_t *seed, bool typical,
			enum neutron_type type)
{
	uint32_t batches = draw_size(seed, typical, 1, 2),
		 channels = draw_size(seed, typical, 96, 70);
	uint64_t mode = random_next(seed) % 3;

	drawn->op.input_count = 1;
	drawn->inputs[0] = tensor_of(type, seed, SHAPE(batches, 1, 1, channels));
	drawn->output = drawn->inputs[0];
	for (int axis = 1; axis <= 2; axis++) {
		drawn->inputs[0].shape[axis] = draw_size(seed, typical, 20, 9);
		drawn->output.shape[axis] = draw_size(seed, typical, 40, 12);
	}
	drawn->op.parameters.resize.align_corners = mode == 1;
	drawn->op.parameters.resize.half_pixel_centers = mode == 2;
}

static void draw_resize_int8(struct row_case *drawn, uint64_t *seed, bool typical)
{
	draw_resize(drawn, seed, typical, NEUTRON_TYPE_INT8);
}

static void draw_resize_uint8(struct row_case *drawn, uint64_t *seed, bool typical)
{
	draw_resize(drawn, seed, typical, NEUTRON_TYPE_UINT8);
}

struct layer {
	uint32_t height, width, inputs, outputs, taps;
};

static void draw_layer(struct row_case *drawn, uint64_t *seed, bool typical, struct layer layer)
{
	enum neutron_type type = draw_type(seed, typical);
	bool depthwise = drawn->op.kind == OP_DEPTHWISE_CONV_2D;
	struct op_tensor *filter = &drawn->inputs[OP_FILTER];

	/* A random bias saturates most outputs, so it is the exception. */
	drawn->op.input_count = random_next(seed) % 4 ? 2 : 3;
	drawn->inputs[0] = tensor_of(type, seed, SHAPE(1, layer.height, layer.width, layer.inputs));
	*filter = tensor_of(
		type, seed,
		SHAPE(depthwise ? 1 : layer.outputs, layer.taps, layer.taps, layer.inputs));
	if (type == NEUTRON_TYPE_INT8)
		filter->zero_point = 0;
	drawn->inputs[OP_BIAS] = (struct op_tensor){ .type = NEUTRON_TYPE_INT32,
						     .rank = 1,
						     .shape = { layer.outputs } };
	drawn->output = tensor_of(type, seed, SHAPE(1, layer.height, layer.width, layer.outputs));
	drawn->output.scale *= drawn->inputs[0].scale * filter->scale * 4096;
	drawn->op.parameters.window = (struct op_window){
		.activation =
			random_next(seed) % 4 ? 0 : random_between(seed, 0, OP_ACTIVATION_RELU6),
		.stride_height = 1,
		.stride_width = 1,
		.dilation_height = 1,
		.dilation_width = 1,
	};
}

static void draw_narrow(struct row_case *drawn, uint64_t *seed, bool typical)
{
	struct layer layer = { .taps = 1 };

	layer.height = draw_size(seed, typical, 4, 4);
	layer.width = draw_size(seed, typical, 8400, 150);
	layer.inputs = draw_size(seed, typical, 16, 40);
	layer.outputs = draw_size(seed, typical, 1, 4);
	draw_layer(drawn, seed, typical, layer);
}

static void draw_wide(struct row_case *drawn, uint64_t *seed, bool typical)
{
	struct layer layer;

	layer.height = draw_size(seed, typical, 20, 6);
	layer.width = draw_size(seed, typical, 20, 14);
	layer.inputs = draw_size(seed, typical, 32, 24);
	layer.outputs =
		drawn->op.kind == OP_CONV_2D ? draw_size(seed, typical, 32, 36) : layer.inputs;
	layer.taps = draw_size(seed, typical, 3, 3);
	draw_layer(drawn, seed, typical, layer);
}

const struct family families[] = {
	{ "add", OP_ADD, draw_binary },
	{ "sub", OP_SUB, draw_binary },
	{ "mul", OP_MUL, draw_binary },
	{ "maximum", OP_MAXIMUM, draw_binary },
	{ "minimum", OP_MINIMUM, draw_binary },
	{ "prelu", OP_PRELU, draw_binary },
	{ "squared_difference", OP_SQUARED_DIFFERENCE, draw_binary },
	{ "softmax", OP_SOFTMAX, draw_softmax },
	{ "interpolate_int8", OP_RESIZE_BILINEAR, draw_resize_int8 },
	{ "interpolate_uint8", OP_RESIZE_BILINEAR, draw_resize_uint8 },
	{ "narrow_conv", OP_CONV_2D, draw_narrow },
	{ "dense_conv", OP_CONV_2D, draw_wide },
	{ "depthwise_conv", OP_DEPTHWISE_CONV_2D, draw_wide },
	{ 0 },
};
