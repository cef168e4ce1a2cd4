/* SPDX-License-Identifier: MIT */
/* What a writer must know of the .tflite schema beyond format/tflite.h. */
#ifndef COMPILER_TFLITE_SCHEMA_H
#define COMPILER_TFLITE_SCHEMA_H

#include "compiler/copy.h"
#include "format/tflite.h"

#define TFLITE_BUFFER_ALIGNMENT 16

/* Field ids. */
#define TFLITE_OPERATOR_LARGE_OPTIONS_OFFSET 9
#define TFLITE_OPERATOR_LARGE_OPTIONS_SIZE 10
#define TFLITE_NAMED_INDEX 1 /* of a Metadata or a TensorMap */

/* Later kinds of quantisation details name tensors that hold the scales. */
#define TFLITE_DETAILS_CUSTOM 1

/* These leave out the fields that hold indices of tensors, buffers and operator codes. */
extern const struct table_layout tflite_model_layout;
extern const struct table_layout tflite_opcode_layout;
extern const struct table_layout tflite_subgraph_layout;
extern const struct table_layout tflite_tensor_layout;
extern const struct table_layout tflite_operator_layout;
extern const struct table_layout tflite_signature_layout;
/* Of a Metadata or a TensorMap. */
extern const struct table_layout tflite_named_index_layout;

#endif
