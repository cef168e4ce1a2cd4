/* SPDX-License-Identifier: MIT */
#ifndef COMPILER_TFLITE_REWRITE_H
#define COMPILER_TFLITE_REWRITE_H

#include "compiler/codegen.h"
#include "format/tflite.h"

/* What the compiler has made of a subgraph. One without partitions is copied as it is. */
struct compiled_subgraph {
	struct ir_graph graph;
	struct partitioning partitioning;
	struct npu_program *programs;
	uint32_t first_graph; /* the number of its first partition in the whole model */
};

/*
 * Write the model with a NeutronGraph in place of each partition; @compiled has an entry for each
 * subgraph. Computed shapes and folded constants replace the file's. What only the partitions and
 * the folded operators used is left out, and the rest is carried over. The caller frees @data.
 */
int tflite_rewrite(const struct tflite_model *model, const struct compiled_subgraph *compiled,
		   void **data, size_t *size, struct neutron_error *error);

#endif
