/* SPDX-License-Identifier: MIT */
/*
 * The operators. A caller describes one in a struct op, checks it, prepares it once, and runs it
 * any number of times. Each computes the same bytes as LiteRT's reference kernel of that name;
 * float32 results may differ in their last bits.
 */
#ifndef OPS_OPS_H
#define OPS_OPS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>
#include <neutron/tensor.h>

#define OP_MAX_RANK NEUTRON_MAX_RANK
#define OP_MAX_TENSOR_BYTES ((uint64_t)INT32_MAX)
#define OP_SCRATCH_ALIGNMENT 64
#define OP_TABLE_SIZE 256

/*
 * Each comment gives the inputs, with optional ones in brackets, and the member of
 * union op_parameters. What LiteRT passes as a tensor of axes, sizes or paddings is a parameter
 * here, or follows from the output's shape. Images are NHWC.
 */
enum op_kind {
	OP_FOREIGN, /* any operands; .foreign */

	OP_CONV_2D, /* x, filter of O x H x W x I, [bias]; .window */
	OP_DEPTHWISE_CONV_2D, /* x, filter of 1 x H x W x O, [bias]; .window */
	OP_TRANSPOSE_CONV, /* x, filter of O x H x W x I, [bias]; .window */
	OP_FULLY_CONNECTED, /* x, filter of O x I, [bias]; .activation */
	OP_BATCH_MATMUL, /* a, b; .matmul */

	/* x; .window */
	OP_AVERAGE_POOL_2D,
	OP_MAX_POOL_2D,
	OP_L2_POOL_2D,

	/* x; .axes. The output may keep or drop the reduced axes. */
	OP_MEAN,
	OP_SUM,
	OP_REDUCE_MAX,
	OP_REDUCE_MIN,
	OP_REDUCE_PROD,
	OP_REDUCE_ANY,
	OP_REDUCE_ALL,

	OP_ARG_MAX, /* x; .axis. The output is int32 or int64 */
	OP_ARG_MIN, /* x; .axis */
	OP_TOPK_V2, /* x. The outputs are values and indices; k is their last size */
	OP_CUMSUM, /* x; .cumsum */
	OP_SOFTMAX, /* x; .softmax */
	OP_LOG_SOFTMAX, /* x, along its last axis */
	OP_L2_NORMALIZATION, /* x, along its last axis */

	/* a, b, which broadcast; .activation */
	OP_ADD,
	OP_SUB,
	OP_MUL,
	OP_DIV,
	/* a, b, which broadcast */
	OP_MAXIMUM,
	OP_MINIMUM,
	OP_PRELU,
	OP_SQUARED_DIFFERENCE,
	OP_FLOOR_DIV,
	OP_FLOOR_MOD,
	OP_POW,
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LESS,
	OP_LESS_EQUAL,
	OP_GREATER,
	OP_GREATER_EQUAL,
	OP_LOGICAL_AND,
	OP_LOGICAL_OR,

	OP_ADD_N, /* x..., of one shape */
	OP_SELECT, /* condition, a, b. The condition may be a scalar, or one for each row of axis 0 */
	OP_SELECT_V2, /* condition, a, b, which broadcast */

	/* x */
	OP_ABS,
	OP_CEIL,
	OP_COS,
	OP_ELU,
	OP_EXP,
	OP_FLOOR,
	OP_GELU, /* .approximate */
	OP_HARD_SWISH,
	OP_LEAKY_RELU, /* .alpha */
	OP_LOG,
	OP_LOGICAL_NOT,
	OP_LOGISTIC,
	OP_NEG,
	OP_RELU,
	OP_RELU6,
	OP_RELU_0_TO_1,
	OP_RELU_N1_TO_1,
	OP_ROUND,
	OP_RSQRT,
	OP_SIGN,
	OP_SIN,
	OP_SQRT,
	OP_SQUARE,
	OP_TANH,
	OP_QUANTIZE,
	OP_DEQUANTIZE, /* also from float16 */
	OP_CAST,
	/* x, a table of OP_TABLE_SIZE bytes. The index is x's byte, so int8 -1 is entry 255. */
	OP_TABLE,

	OP_RESHAPE, /* x. Also SQUEEZE and EXPAND_DIMS. Nothing, if both are in one place */
	OP_TRANSPOSE, /* x; .permutation */
	OP_SLICE, /* x; .slice. Also STRIDED_SLICE and REVERSE_V2 */
	OP_DYNAMIC_SLICE, /* x, begin (int32 or int64). The size is the output's shape */
	OP_CONCATENATION, /* x...; .axis. It rescales uint8 inputs */
	OP_SPLIT, /* x; .axis. The outputs may differ in size, as for SPLIT_V */
	OP_PACK, /* x...; .axis, of the output */
	OP_UNPACK, /* x; .axis */
	OP_PAD, /* x, [value]; .pad. Also PADV2 */
	OP_MIRROR_PAD, /* x; .pad */
	OP_BROADCAST_TO, /* x. Also FILL */
	OP_TILE, /* x */
	OP_DEPTH_TO_SPACE, /* x. The block's size follows from the shapes */
	OP_SPACE_TO_DEPTH, /* x */
	OP_SPACE_TO_BATCH_ND, /* x; .blocks */
	OP_BATCH_TO_SPACE_ND, /* x; .blocks */
	OP_GATHER, /* x, indices; .gather */
	OP_GATHER_ND, /* x, indices */
	OP_RESIZE_BILINEAR, /* x; .resize */
	OP_RESIZE_NEAREST_NEIGHBOR, /* x; .resize */

	/*
	 * Box encodings, class scores, anchors; .detection. The outputs are float32: boxes of
	 * 1 x N x 4, classes and scores of 1 x N, and their number. N is max_detections times
	 * max_classes_per_detection.
	 */
	OP_DETECTION_POSTPROCESS,

	OP_KIND_COUNT,
};

/* The inputs of the four operators that have a filter. */
enum {
	OP_FILTER = 1,
	OP_BIAS = 2,
};

/* LiteRT's ActivationFunctionType values. */
enum op_activation {
	OP_ACTIVATION_NONE,
	OP_ACTIVATION_RELU,
	OP_ACTIVATION_RELU_N1_TO_1,
	OP_ACTIVATION_RELU6,
};

/* LiteRT's Padding values. */
enum op_padding {
	OP_PADDING_SAME,
	OP_PADDING_VALID,
};

/* A dense, row-major tensor of any alignment. It may have no elements. */
struct op_tensor {
	enum neutron_type type; /* NEUTRON_TYPE_UNKNOWN for an optional input that is left out */
	uint32_t rank;
	uint32_t shape[OP_MAX_RANK];
	float scale; /* 0 if not quantised */
	int32_t zero_point;
	/* Replaces the two above. Only filters, biases, QUANTIZE and DEQUANTIZE may have it. */
	struct op_channels {
		uint32_t count; /* 0 for one scale for the whole tensor */
		uint32_t axis;
		const void *scales; /* float32, of any alignment */
		const int32_t *zero_points; /* NULL for zeros */
	} channels;
	const void *data; /* a constant's elements; otherwise NULL */
};

struct op_window {
	uint32_t activation; /* enum op_activation */
	uint32_t padding; /* enum op_padding */
	uint32_t stride_height, stride_width;
	uint32_t dilation_height, dilation_width; /* CONV_2D and DEPTHWISE_CONV_2D only */
	uint32_t filter_height, filter_width; /* pools only */
};

/* The options of TFLite_Detection_PostProcess. */
struct op_detection {
	uint32_t max_detections, max_classes_per_detection, detections_per_class;
	uint32_t class_count; /* without the background */
	uint32_t use_regular_nms;
	float score_threshold, iou_threshold;
	float y_scale, x_scale, h_scale, w_scale;
};

struct op_class;

/* Axes count from 0 and are never negative. Flags are 0 or 1. */
union op_parameters {
	struct op_window window;
	uint32_t activation; /* enum op_activation */
	uint32_t axis;
	uint32_t axes; /* bit N: axis N is reduced */
	uint32_t approximate;
	float alpha;
	uint32_t permutation[OP_MAX_RANK];
	struct {
		uint32_t transpose_a, transpose_b; /* adj_x and adj_y */
	} matmul;
	struct {
		uint32_t axis, exclusive, reverse;
	} cumsum;
	struct {
		float beta;
		uint32_t axis; /* the last one, in LiteRT */
	} softmax;
	struct {
		uint32_t before[OP_MAX_RANK]; /* what is added after follows from the output */
		uint32_t symmetric; /* MIRROR_PAD: the edge is repeated too */
	} pad;
	struct {
		/* For each axis of the input. The output has any shape with as many elements. */
		uint32_t begin[OP_MAX_RANK];
		uint32_t size[OP_MAX_RANK];
		int32_t stride[OP_MAX_RANK];
	} slice;
	struct {
		/* For the height and the width; only the first counts for a tensor of 3 axes. */
		uint32_t size[2];
		uint32_t before[2]; /* padded or cropped */
	} blocks;
	struct {
		uint32_t axis, batch_dims;
	} gather;
	struct {
		uint32_t align_corners, half_pixel_centers;
	} resize;
	struct op_detection detection;
	/* An operator that is defined elsewhere, as "ops/class.h" describes. */
	struct {
		const struct op_class *class;
		const void *arguments; /* borrowed, like a constant */
	} foreign;
};

struct op {
	enum op_kind kind;
	uint32_t input_count, output_count;
	const struct op_tensor *inputs, *outputs;
	union op_parameters parameters;
};

/*
 * The memory of one run. An output must not overlap an input, except that a RESHAPE or an
 * elementwise operator with one or two inputs may replace an input of the output's own size.
 */
struct op_buffers {
	const void *const *inputs; /* the entries of constants and absent inputs are not read */
	void *const *outputs;
	void *scratch; /* op_scratch_bytes(), aligned to OP_SCRATCH_ALIGNMENT, with any contents */
	const atomic_bool *cancel; /* optional: once it is set, the run ends soon, unfinished */
};

struct op_prepared;

/* LiteRT's name for the operator, or NULL for a value that is no kind. */
const char *op_kind_name(enum op_kind kind);

/*
 * Whether any description is one that can run: 0, -ENOTSUP for what is legal in a model but not
 * implemented, or -EINVAL. The message is a bare reason, such as "the bias must be int32". It reads
 * neither constants nor channel scales, and allocates nothing.
 */
int op_check(const struct op *op, struct neutron_error *error);

/* About how many multiply-accumulates or moved elements a checked operator takes; below 2^63. */
uint64_t op_work(const struct op *op);

/*
 * Check an operator, build its tables and pack its constant weights. The description is copied, but
 * constants and channel quantisation must outlive the result. The result never changes, so threads
 * can run it at once, each with its own scratch memory.
 */
int op_prepare(const struct op *op, struct op_prepared **result, struct neutron_error *error);
void op_free(struct op_prepared *prepared);

size_t op_scratch_bytes(const struct op_prepared *prepared);

/*
 * It allocates nothing. It fails, with -EDOM, only on values for which there is no result: an index
 * outside its tensor, or an integer division by zero.
 */
int op_run(const struct op_prepared *prepared, const struct op_buffers *buffers,
	   struct neutron_error *error);

/* Prepare, run once and free, as for folding constants. @inputs may be NULL if all are constant. */
int op_evaluate(const struct op *op, const void *const *inputs, void *const *outputs,
		struct neutron_error *error);

/*
 * If each output element of a checked operator depends on nothing but the same element of one 8-bit
 * input, that input's index; otherwise -1. Arithmetic with a constant of one element counts.
 */
int op_table_input(const struct op *op);

/* Such an operator's results for the bytes 0 to 255: OP_TABLE_SIZE elements of the output's type. */
int op_tabulate(const struct op *op, void *table, struct neutron_error *error);

/* TILE splits each axis in two. */
#define OP_COPY_MAX_RANK (2 * OP_MAX_RANK)

/*
 * For each index of @size, one element goes from an input to an output. Its place in each is the
 * offset plus the sum of index times stride, in elements. Axes are not merged: a TRANSPOSE has its
 * output's, a SLICE its input's, a RESHAPE one, and the part of a CONCATENATION, SPLIT, PACK or
 * UNPACK those of the whole tensor.
 */
struct op_copy {
	uint32_t input, output;
	uint32_t rank;
	size_t size[OP_COPY_MAX_RANK];
	struct op_view {
		ptrdiff_t offset, stride[OP_COPY_MAX_RANK];
	} from, to;
};

/*
 * If a checked operator does nothing but strided copies, which together write each output element
 * once, call @visit for each and return true. A planner can then use views in its place. Parts
 * without elements are left out.
 */
typedef void op_copy_fn(const struct op_copy *copy, void *cookie);
bool op_for_each_copy(const struct op *op, op_copy_fn *visit, void *cookie);

/* The product of the sizes of axes @first to @end - 1. */
static inline size_t op_span(const struct op_tensor *tensor, uint32_t first, uint32_t end)
{
	size_t elements = 1;

	for (uint32_t axis = first; axis < end; axis++)
		elements *= tensor->shape[axis];
	return elements;
}

static inline size_t op_elements(const struct op_tensor *tensor)
{
	return op_span(tensor, 0, tensor->rank);
}

static inline size_t op_bytes(const struct op_tensor *tensor)
{
	return op_elements(tensor) * neutron_type_size(tensor->type);
}

#endif
