/* SPDX-License-Identifier: MIT */
/* The classes of the operators that the virt target has. The others are in "ops/host/classes.h". */
#ifndef OPS_CLASSES_H
#define OPS_CLASSES_H

#include "ops/class.h"

/* These take 8-bit tensors only. */
extern const struct op_class conv_class, matmul_class, pool_class, reduce_class, table_class;

/* These take float32 as well. */
extern const struct op_class binary_class, unary_class, softmax_class, quantize_class,
	dequantize_class, resize_bilinear_class;

/* These move elements of any type. */
extern const struct op_class reshape_class, transpose_class, slice_class, depth_class, join_class,
	split_class, pad_class, mirror_pad_class, resize_nearest_class;

#endif
