/* SPDX-License-Identifier: MIT */
#ifndef COMPILER_TFLITE_REWRITE_H
#define COMPILER_TFLITE_REWRITE_H

#include "compiler/codegen.h"
#include "format/tflite.h"

/*
 * Write the model with a NeutronGraph in place of each partition of its main subgraph. What only
 * the partitions used is left out, and the rest is carried over. The caller frees @data.
 */
int tflite_rewrite(const struct tflite_model *model, const struct partitioning *partitioning,
		   const struct npu_program *programs, void **data, size_t *size,
		   struct neutron_error *error);

#endif
