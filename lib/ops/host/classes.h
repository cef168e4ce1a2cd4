/* SPDX-License-Identifier: MIT */
/* The classes of the operators that run on the host alone. libneutron links none of them. */
#ifndef OPS_HOST_CLASSES_H
#define OPS_HOST_CLASSES_H

#include "ops/classes.h"

extern const struct op_class float_conv_class, wide_matmul_class, float_pool_class;
extern const struct op_class float_arithmetic_class, integer_arithmetic_class,
	quantized_division_class, comparison_class, select_class;
extern const struct op_class function_class, integer_function_class, cast_class, conversion_class;
extern const struct op_class number_reduce_class, quantized_product_class, cumsum_class,
	add_n_class;
extern const struct op_class arg_class, top_class, log_softmax_class, l2_class, detection_class;
extern const struct op_class broadcast_class, tile_class, blocks_class, gather_class,
	gather_nd_class, dynamic_slice_class;

/* The class that takes an operator of this kind and these types, or NULL. */
const struct op_class *op_class_of(const struct op *op);

#endif
