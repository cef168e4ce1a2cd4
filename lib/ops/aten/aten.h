/* SPDX-License-Identifier: MIT */
/*
 * The operators of ExecuTorch that have no equal among the kinds of "ops/ops.h". Each is a class for
 * OP_FOREIGN, with the structure before it as its arguments. Images are NCHW.
 */
#ifndef OPS_ATEN_ATEN_H
#define OPS_ATEN_ATEN_H

#include "ops/aten/formula.h"
#include "ops/aten/strided.h"
#include "ops/class.h"

#define ATEN_NUMBER (-1)
#define ATEN_POSITION (-2)

/* The inputs broadcast to the output, and each may have any type but float16. */
struct aten_pointwise {
	enum formula formula;
	struct aten_operand {
		int32_t input; /* or ATEN_NUMBER, or ATEN_POSITION for the element's number */
		double number;
	} operands[FORMULA_MAX_OPERANDS];
};

extern const struct op_class aten_pointwise_class;

/* A number as a tensor of that type would hold it. */
double aten_round(enum neutron_type type, double number);

/* Of a convolution or a pool, for the height and the width. */
struct aten_window {
	int32_t size[2], stride[2], padding[2], dilation[2];
	bool ceil_mode;
};

enum aten_image_kind {
	ATEN_IMAGE_CONVOLUTION, /* x, filter, [bias] */
	ATEN_IMAGE_TRANSPOSED_CONVOLUTION,
	ATEN_IMAGE_MAX_POOL,
	ATEN_IMAGE_AVERAGE_POOL,
	ATEN_IMAGE_ADAPTIVE_POOL,
	ATEN_IMAGE_NEAREST,
	ATEN_IMAGE_BILINEAR,
};

/* Each pixel comes from a neighbourhood of the input. Tensors are float32, with four axes. */
struct aten_image {
	enum aten_image_kind kind;
	struct aten_window window;
	int32_t groups;
	bool counts_padding, aligns_corners;
	double divisor; /* of an average; 0 means the number of its elements */
	double factors[2]; /* of an upsampling; 0 means the ratio of the sizes */
};

extern const struct op_class aten_image_class;

/* bias, a, b: beta * bias + alpha * a * b, in float32. */
struct aten_addmm {
	float beta, alpha;
};

extern const struct op_class aten_addmm_class;

/* x, [weight], [bias], in float32. */
struct aten_layer_norm {
	uint32_t first_axis;
	float epsilon;
};

extern const struct op_class aten_layer_norm_class;

/* x. Negative padding crops, and what is added after an axis follows from the output. */
struct aten_pad {
	int32_t before[OP_MAX_RANK];
	double value;
};

extern const struct op_class aten_pad_class;

/* x, and indices along one axis, of which the negative ones count from its end. */
struct aten_index {
	uint32_t axis;
};

extern const struct op_class aten_index_class;

/*
 * Any other operator, on tensors of which some are not stored in the order of their axes. Those
 * pass through the scratch memory. The inner operator has no constants of its own.
 */
struct aten_reordered {
	struct op inner;
	const struct strided *views; /* of each input, and then of each output */
};

extern const struct op_class aten_reordered_class;

/* For those classes. Memory may have any alignment. */
static inline const void *aten_arguments(const struct op *op)
{
	return op->parameters.foreign.arguments;
}

bool aten_is_float(const struct op *op);
bool aten_is_number(enum neutron_type type);
/* An integer is truncated and wraps, as in C. */
void aten_store(enum neutron_type type, void *data, size_t index, double value);

#endif
