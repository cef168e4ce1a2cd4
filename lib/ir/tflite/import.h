/* SPDX-License-Identifier: MIT */
#ifndef IR_TFLITE_IMPORT_H
#define IR_TFLITE_IMPORT_H

#include "ir/ir.h"
#include "format/tflite.h"

/*
 * The main subgraph as a graph that borrows from the model's file. Tensors and nodes keep their
 * indices, and a NeutronGraph keeps all of its operands. Free @graph whatever the outcome.
 */
int tflite_import(const struct tflite_model *model, struct ir_graph *graph,
		  struct neutron_error *error);

/* The lowest axis from @first on whose size the tensor leaves open, or -1. */
int tflite_dynamic_axis(const struct tflite_tensor *tensor, uint32_t first);

#endif
