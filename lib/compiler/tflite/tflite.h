/* SPDX-License-Identifier: MIT */
/* The .tflite side of the compiler. */
#ifndef COMPILER_TFLITE_TFLITE_H
#define COMPILER_TFLITE_TFLITE_H

#include "compiler/compile.h"
#include "ir/ir.h"

/* Write a graph that has no opaque or Neutron node as an ordinary model. The caller frees @data. */
int tflite_export(const struct ir_graph *graph, void **data, size_t *size,
		  struct neutron_error *error);

/* The converter, as compile_model() runs it on a .tflite. */
int tflite_convert(const void *data, size_t size, const struct compile_options *options,
		   struct compile_result *result, struct neutron_error *error);

#endif
