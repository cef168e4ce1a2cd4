/* SPDX-License-Identifier: MIT */
/* What writing a new .tflite and rewriting an old one have in common. */
#ifndef COMPILER_TFLITE_WRITER_H
#define COMPILER_TFLITE_WRITER_H

#include "compiler/builder.h"
#include "ir/ir.h"

struct tflite_writer {
	struct builder builder;
	struct builder_list buffers, opcodes, subgraphs;
	struct builder_list tensors, operators; /* of the subgraph being written */
};

/* @limit is the builder's. */
void writer_start(struct tflite_writer *writer, size_t limit);

/* These return the new index. No data gives buffer 0. */
uint32_t writer_add_buffer(struct tflite_writer *writer, const void *data, size_t size);
int32_t writer_add_tensor(struct tflite_writer *writer, const struct ir_tensor *tensor);

/* These complete @fields. */
void writer_add_operator(struct tflite_writer *writer, struct builder_fields *fields,
			 uint32_t opcode, builder_ref inputs, builder_ref outputs);
void writer_end_subgraph(struct tflite_writer *writer, struct builder_fields *fields,
			 builder_ref inputs, builder_ref outputs);
/* Always call it: it releases the writer. */
int writer_finish(struct tflite_writer *writer, struct builder_fields *fields, void **data,
		  size_t *size, struct neutron_error *error);

builder_ref writer_indices(struct tflite_writer *writer, const int32_t *indices, size_t count);

#endif
