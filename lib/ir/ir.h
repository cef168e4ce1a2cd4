/* SPDX-License-Identifier: MIT */
/*
 * The graph IR. Operators, operand order and options are TensorFlow Lite's, so activations are
 * NHWC, filters are OHWI, and axes, paddings and shapes are constant int32 operands.
 */
#ifndef IR_IR_H
#define IR_IR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>
#include <neutron/tensor.h>

#include "base/arena.h"

#define IR_MAX_RANK 8
#define IR_MAX_NODES (1u << 18)
#define IR_MAX_TENSORS (1u << 20)
/* Inputs and outputs of all nodes together. */
#define IR_MAX_OPERANDS (1u << 22)
#define IR_MAX_TENSOR_BYTES ((uint64_t)INT32_MAX)

/* No tensor (an optional operand that is left out), no node, no partition. */
#define IR_NONE (-1)

/* Optional operands are in brackets, and constant int32 ones in capitals. */
enum ir_op {
	IR_OPAQUE, /* known to the front end only */
	IR_NEUTRON_GRAPH, /* data operands only, without the blobs and the scratch */
	IR_ABS,
	IR_ADD,
	IR_ADD_N,
	IR_ARG_MAX, /* input, AXIS */
	IR_ARG_MIN, /* input, AXIS */
	IR_AVERAGE_POOL_2D,
	IR_BATCH_MATMUL,
	IR_BATCH_TO_SPACE_ND, /* input, BLOCK, CROPS */
	IR_BROADCAST_TO, /* input, SHAPE */
	IR_CAST,
	IR_CEIL,
	IR_CONCATENATION,
	IR_CONV_2D, /* input, filter, [bias] */
	IR_COS,
	IR_CUMSUM, /* input, AXIS */
	IR_DEPTHWISE_CONV_2D, /* input, filter of 1 x H x W x O, [bias] */
	IR_DEPTH_TO_SPACE,
	IR_DEQUANTIZE,
	IR_DETECTION_POSTPROCESS, /* box encodings, class scores, anchors */
	IR_DIV,
	IR_ELU,
	IR_EQUAL,
	IR_EXP,
	IR_EXPAND_DIMS, /* input, AXIS */
	IR_FILL, /* SHAPE, value */
	IR_FLOOR,
	IR_FLOOR_DIV,
	IR_FLOOR_MOD,
	IR_FULLY_CONNECTED, /* input, weights of O x I, [bias] */
	IR_GATHER, /* input, indices */
	IR_GATHER_ND, /* input, indices */
	IR_GELU,
	IR_GREATER,
	IR_GREATER_EQUAL,
	IR_HARD_SWISH,
	IR_L2_NORMALIZATION,
	IR_L2_POOL_2D,
	IR_LEAKY_RELU,
	IR_LESS,
	IR_LESS_EQUAL,
	IR_LOG,
	IR_LOGICAL_AND,
	IR_LOGICAL_NOT,
	IR_LOGICAL_OR,
	IR_LOGISTIC,
	IR_LOG_SOFTMAX,
	IR_MAXIMUM,
	IR_MAX_POOL_2D,
	IR_MEAN, /* input, AXES */
	IR_MINIMUM,
	IR_MIRROR_PAD, /* input, PADDINGS */
	IR_MUL,
	IR_NEG,
	IR_NOT_EQUAL,
	IR_PACK,
	IR_PAD, /* input, PADDINGS of rank x 2 */
	IR_PADV2, /* input, PADDINGS, constant value */
	IR_POW,
	IR_PRELU, /* input, alpha */
	IR_QUANTIZE,
	IR_RANGE, /* start, limit, step */
	IR_RANK,
	IR_REDUCE_ALL, /* input, AXES */
	IR_REDUCE_ANY, /* input, AXES */
	IR_REDUCE_MAX, /* input, AXES */
	IR_REDUCE_MIN, /* input, AXES */
	IR_REDUCE_PROD, /* input, AXES */
	IR_RELU,
	IR_RELU6,
	IR_RELU_0_TO_1,
	IR_RELU_N1_TO_1,
	IR_RESHAPE, /* input, [SHAPE] */
	IR_RESIZE_BILINEAR, /* input, SIZE */
	IR_RESIZE_NEAREST_NEIGHBOR, /* input, SIZE */
	IR_REVERSE_V2, /* input, AXES */
	IR_ROUND,
	IR_RSQRT,
	IR_SELECT, /* condition, a, b */
	IR_SELECT_V2, /* condition, a, b */
	IR_SHAPE,
	IR_SIGN,
	IR_SIN,
	IR_SLICE, /* input, BEGIN, SIZE */
	IR_SOFTMAX,
	IR_SPACE_TO_BATCH_ND, /* input, BLOCK, PADDINGS */
	IR_SPACE_TO_DEPTH,
	IR_SPLIT, /* AXIS, input */
	IR_SPLIT_V, /* input, SIZES, AXIS */
	IR_SQRT,
	IR_SQUARE,
	IR_SQUARED_DIFFERENCE,
	IR_SQUEEZE,
	IR_STRIDED_SLICE, /* input, BEGIN, END, STRIDES */
	IR_SUB,
	IR_SUM, /* input, AXES */
	IR_TABLE, /* input, a constant of 256 entries, which the input's byte indexes */
	IR_TANH,
	IR_TILE, /* input, MULTIPLES */
	IR_TOPK_V2, /* input, K */
	IR_TRANSPOSE, /* input, PERMUTATION */
	IR_TRANSPOSE_CONV, /* OUTPUT SHAPE, filter, input, [bias] */
	IR_UNPACK,
	IR_ZEROS_LIKE,
	IR_OP_COUNT,
};

enum ir_padding {
	IR_PADDING_SAME,
	IR_PADDING_VALID,
};

enum ir_activation {
	IR_ACTIVATION_NONE,
	IR_ACTIVATION_RELU,
	IR_ACTIVATION_RELU_N1_TO_1,
	IR_ACTIVATION_RELU6,
};

struct ir_list {
	uint32_t count;
	int32_t values[IR_MAX_RANK];
};

struct op_detection;

/* Each operator reads the members that its TensorFlow Lite options have. */
struct ir_options {
	int32_t padding; /* enum ir_padding */
	int32_t activation; /* enum ir_activation */
	int32_t stride_h, stride_w;
	int32_t dilation_h, dilation_w;
	int32_t filter_h, filter_w; /* pools */
	int32_t depth_multiplier;
	int32_t weights_format, keep_num_dims; /* FULLY_CONNECTED */
	int32_t axis; /* CONCATENATION, GATHER, PACK and UNPACK */
	int32_t batch_dims; /* GATHER */
	int32_t keep_dims; /* reductions */
	int32_t num_splits;
	int32_t count; /* PACK and UNPACK */
	int32_t block_size; /* DEPTH_TO_SPACE and SPACE_TO_DEPTH */
	int32_t mode; /* MIRROR_PAD: 0 reflects, and 1 repeats the edge too */
	int32_t adj_x, adj_y; /* BATCH_MATMUL */
	int32_t exclusive, reverse; /* CUMSUM */
	int32_t approximate; /* GELU */
	int32_t align_corners, half_pixel_centers;
	int32_t begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask, offset;
	float alpha; /* LEAKY_RELU */
	float beta; /* SOFTMAX */
	/* A RESHAPE's new shape or a SQUEEZE's axes. Without it, the output's shape is trusted. */
	const struct ir_list *list;
	const struct op_detection *detection;
};

/* real value = (quantised value - zero point) * scale */
struct ir_quantization {
	uint32_t count; /* 0 for none, 1 for the whole tensor, or one for each channel */
	int32_t axis; /* of the channels */
	const float *scales;
	const int32_t *zero_points;
};

struct ir_tensor {
	const char *name;
	enum neutron_type type;
	uint32_t rank;
	int32_t shape[IR_MAX_RANK];
	struct ir_quantization quantization;
	/* Set by ir_add_tensor(), so that each reader of a filter need not search its channels. */
	bool has_channel_zero_point;
	const void *data; /* a constant's ir_tensor_bytes(), with any alignment; otherwise NULL */
	const char *reason; /* why no operator of ours can touch it, such as "is sparse" */
	bool is_revised; /* its shape or its data was computed, and differs from the file's */
	bool channels_last; /* .pte only: the shape is NCHW, but the elements are stored as NHWC */
};

/* The reason of a tensor whose shape is known only as the model runs. */
extern const char ir_dynamic_shape[];

struct ir_node {
	enum ir_op op;
	const char *name; /* of the operator: "CONV_2D", "aten::gelu.out" */
	uint32_t input_count, output_count;
	int32_t *inputs, *outputs; /* tensor indices; an input may be IR_NONE */
	struct ir_options options;
	uint32_t position; /* .tflite: its index among the file's operators */
	bool has_side_effects; /* such nodes stay on the host and keep their mutual order */
	const void *origin; /* the front end's own */
};

/*
 * Zero-initialise it. Nodes are in an order in which they can run, and each tensor has at most one
 * producer. Adding a tensor or a node moves the others, so hold indices rather than pointers.
 * Names, constants and scales are borrowed, or come from ir_alloc().
 */
struct ir_graph {
	struct ir_tensor *tensors;
	struct ir_node *nodes;
	int32_t *inputs, *outputs;
	uint32_t tensor_count, node_count, input_count, output_count;

	uint32_t operand_count;
	struct arena arena;
};

void ir_graph_free(struct ir_graph *graph);

/* Zeroed memory, a copy, or a string, that lives as long as the graph. NULL if there is none. */
void *ir_alloc(struct ir_graph *graph, size_t count, size_t size);
void *ir_copy(struct ir_graph *graph, const void *data, size_t size);
char *ir_printf(struct ir_graph *graph, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Append a copy and return its index. A shape that is negative or past the limits is refused. */
int ir_add_tensor(struct ir_graph *graph, const struct ir_tensor *tensor,
		  struct neutron_error *error);

/* -E2BIG or -ENOTSUP for a shape that ir_add_tensor() would refuse. */
int ir_check_shape(const struct ir_tensor *tensor, struct neutron_error *error);

/* Give a tensor one scale and zero point. */
int ir_set_quantization(struct ir_graph *graph, int32_t tensor, float scale, int32_t zero_point,
			struct neutron_error *error);

/*
 * Append a copy, operand lists included, and return its index. The name defaults to the
 * operator's. Use ir_default_options() for the options that a caller does not care about.
 */
int ir_add_node(struct ir_graph *graph, const struct ir_node *node, struct neutron_error *error);

/* Copy the lists of the graph's inputs and outputs. */
int ir_set_interface(struct ir_graph *graph, const int32_t *inputs, uint32_t input_count,
		     const int32_t *outputs, uint32_t output_count, struct neutron_error *error);

/*
 * Check the rules of struct ir_graph, and return in @producers (to be freed; may be NULL) each
 * tensor's node or IR_NONE.
 */
int ir_find_producers(const struct ir_graph *graph, int32_t **producers,
		      struct neutron_error *error);

/* -EBADMSG if a node or the graph's user reads a tensor that nothing gives a value. */
int ir_check_values(const struct ir_graph *graph, struct neutron_error *error);

/* How often each tensor is an operand or an output of the graph. To be freed; NULL on failure. */
uint32_t *ir_count_readers(const struct ir_graph *graph);

/* Strides, dilations, the depth multiplier and beta are 1; the rest is 0. */
struct ir_options ir_default_options(void);

const char *ir_op_name(enum ir_op op);

size_t ir_tensor_elements(const struct ir_tensor *tensor);
size_t ir_tensor_bytes(const struct ir_tensor *tensor);

/* A node's operand, or NULL if it has none at that place. */
const struct ir_tensor *ir_input(const struct ir_graph *graph, const struct ir_node *node,
				 uint32_t index);
const struct ir_tensor *ir_output(const struct ir_graph *graph, const struct ir_node *node,
				  uint32_t index);

#endif
