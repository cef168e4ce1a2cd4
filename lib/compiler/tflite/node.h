/* SPDX-License-Identifier: MIT */
/* A NeutronGraph operator, laid out as NXP's converter does since version 2.2.1. */
#ifndef COMPILER_TFLITE_NODE_H
#define COMPILER_TFLITE_NODE_H

#include "compiler/codegen.h"
#include "compiler/tflite/writer.h"

uint32_t node_add_opcode(struct tflite_writer *writer);

/* Write graph @index with its six tensors of its own. @new_index maps the partition's tensors. */
void node_add(struct tflite_writer *writer, uint32_t opcode, uint32_t index,
	      const struct partition *partition, const struct npu_program *program,
	      const int32_t *new_index);

/* The model's description: the original one, then the converter's version and the target. */
builder_ref node_describe_model(struct builder *builder, const char *original);

#endif
