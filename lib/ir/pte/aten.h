/* SPDX-License-Identifier: MIT */
/* The kernels that the front end knows by name, and their arguments. */
#ifndef IR_PTE_ATEN_H
#define IR_PTE_ATEN_H

#include <neutron/convert.h>

#include "ir/ir.h"
#include "ops/aten/aten.h"

enum aten_id {
	ATEN_UNKNOWN,
	ATEN_ABS,
	ATEN_ADAPTIVE_AVG_POOL,
	ATEN_ADD,
	ATEN_ADDMM,
	ATEN_AMAX,
	ATEN_AMIN,
	ATEN_AVG_POOL,
	ATEN_BATCH_NORM,
	ATEN_BMM,
	ATEN_CAT,
	ATEN_CLAMP,
	ATEN_CLONE,
	ATEN_CLONE_DIM_ORDER,
	ATEN_PAD,
	ATEN_CONVOLUTION,
	ATEN_EXP,
	ATEN_HARDSWISH,
	ATEN_HARDTANH,
	ATEN_INDEX,
	ATEN_LEAKY_RELU,
	ATEN_LOG,
	ATEN_MAX_POOL,
	ATEN_MAX_POOL_WITH_INDICES,
	ATEN_MAXIMUM,
	ATEN_MEAN,
	ATEN_MINIMUM,
	ATEN_MM,
	ATEN_MUL,
	ATEN_NEG,
	ATEN_REFLECTION_PAD,
	ATEN_PERMUTE,
	ATEN_PRELU,
	ATEN_RELU,
	ATEN_RSQRT,
	ATEN_SELECT,
	ATEN_SIGMOID,
	ATEN_SLICE,
	ATEN_SOFTMAX,
	ATEN_SPLIT,
	ATEN_SUB,
	ATEN_SUM,
	ATEN_TANH,
	ATEN_UPSAMPLE_BILINEAR,
	ATEN_UPSAMPLE_NEAREST,
	ATEN_VIEW,
	ATEN_TABLE, /* no kernel: what the compiler makes of a function of one quantised tensor */

	ATEN_QUANTIZE,
	ATEN_DEQUANTIZE,
	ATEN_DEQUANTIZE_PER_CHANNEL,

	/* The NPU has no operator for these. */
	ATEN_ARGMAX,
	ATEN_ARGMIN,
	ATEN_CUMSUM,
	ATEN_EMBEDDING,
	ATEN_EXPAND,
	ATEN_FLIP,
	ATEN_INDEX_SELECT,
	ATEN_LAYER_NORM,
	ATEN_LOG_SOFTMAX,
	ATEN_POINTWISE, /* any other that has a formula */
	ATEN_REPEAT,
	ATEN_WHERE,
	ATEN_ID_COUNT,
};

/*
 * A signature has a letter for each argument before the outputs: Tensor, Vector of tensors, Number
 * (or a constant tensor of one), List of integers, Reals, String. Lower case allows None, and a
 * formula takes the leading tensors and numbers as its operands.
 */
struct aten_kernel {
	const char *name;
	enum aten_id id;
	const char *signature;
	enum formula formula;
	const char *overload; /* in the edge graph, where the name does not tell */
};

#define ATEN_MAX_LIST (2 * IR_MAX_RANK)

struct dataflow;

/* A node whose id is known. Its arguments have the right types, so reading them cannot fail. */
struct call {
	const struct dataflow *flow;
	uint32_t node;
};

/* The parameters of a quantize or dequantize of a whole tensor. */
struct affine {
	float scale;
	int32_t zero_point;
	int32_t min, max;
};

struct slice {
	int32_t axis, start, step, count;
};

/* Its id is ATEN_UNKNOWN unless both the name and the types of the arguments are as expected. */
const struct aten_kernel *aten_identify(const struct dataflow *flow, uint32_t node);

/* For the manual; NULL past the last. */
const struct aten_kernel *aten_kernel_at(size_t index);

/* The name that the edge graph would give the first such node, such as "aten_add_tensor". */
void aten_label(const char *kernel, char *label, size_t size);

/* That of a node with @earlier others of its kind before it; NULL when out of memory. */
const char *aten_number_label(struct ir_graph *owner, const char *label, uint32_t earlier);

/* Whether it is in a namespace of ExecuTorch's own, where kernels write only what they return. */
bool aten_is_standard(const char *kernel);

static inline bool aten_is_dequantize(enum aten_id id)
{
	return id == ATEN_DEQUANTIZE || id == ATEN_DEQUANTIZE_PER_CHANNEL;
}

/* An element of a constant, counted in the order in which they are stored. */
double constant_element(const struct ir_tensor *tensor, size_t index);
/* The same, dequantised if the tensor has scales. */
double constant_real(const struct ir_tensor *tensor, size_t index);

static inline bool affine_equal(struct affine a, struct affine b)
{
	return a.scale == b.scale && a.zero_point == b.zero_point;
}

static inline struct neutron_quantization affine_quantization(struct affine affine)
{
	return (struct neutron_quantization){ affine.scale, affine.zero_point, affine.min,
					      affine.max, NEUTRON_ROUNDING_EXECUTORCH };
}

bool same_shape(const struct ir_tensor *a, const struct ir_tensor *b);

bool call_has(struct call call, uint32_t argument);
double call_number(struct call call, uint32_t argument, double absent);
/* These saturate. */
int32_t call_int(struct call call, uint32_t argument, int32_t absent);
uint32_t call_ints(struct call call, uint32_t argument, int32_t items[ATEN_MAX_LIST]);
/* An item of a list of real numbers. */
double call_list_number(struct call call, uint32_t argument, uint32_t index, double absent);

/* An axis of the first input, counted from 0; -1 if it has no such axis. */
int32_t call_axis(struct call call, uint32_t argument);
/* A bit for each axis that a reduction or a flip lists, or for all if it lists none; or else 0. */
uint32_t call_axes(struct call call);
/* The one axis that an ATEN_INDEX has indices for, which are its second input; or -1. */
int32_t call_indexed_axis(struct call call);
/* False unless it is a permutation of the first input's axes. */
bool call_permutation(struct call call, int32_t permutation[IR_MAX_RANK]);
/* What a pad adds before and after each axis; false if the list does not fit the rank. */
bool call_paddings(struct call call, int32_t before[IR_MAX_RANK], int32_t after[IR_MAX_RANK]);
/* Also for a select. False unless the output, which gives the number of steps, fits the input. */
bool call_slice(struct call call, struct slice *slice);
/* The pointwise operator of a node that has a formula. Its inputs are the node's. */
struct aten_pointwise call_pointwise(struct call call);
/* The limits of a relu, hardtanh or clamp, which may be infinite. */
void call_bounds(struct call call, float *low, float *high);
/* False if it does not fit the 8-bit type. */
bool call_affine(struct call call, struct affine *affine);
/*
 * The same for neutron/convert.h, where the range tells uint8 from int8. So it is the type's whole
 * range for a dequantize, and false for a quantize to uint8 values below 128.
 */
bool call_conversion(struct call call, struct affine *affine);
/* Whether a dequantize has a valid axis, and a constant scale and zero point for each channel. */
bool call_has_constant_channels(struct call call);
/* A dequantize's scale (argument 1) or zero point (2), for one channel or for all. */
double call_channel_parameter(struct call call, uint32_t argument, size_t channel);
/* False unless the input and any filter have the right ranks, and the numbers are in range. */
bool call_window(struct call call, struct aten_window *window);

/* The positions of a convolution's other arguments. */
enum {
	CONVOLUTION_TRANSPOSED = 6,
	CONVOLUTION_OUTPUT_PADDING,
	CONVOLUTION_GROUPS,
};

enum {
	AVG_POOL_COUNT_INCLUDE_PAD = 5,
	AVG_POOL_DIVISOR,
};

#endif
