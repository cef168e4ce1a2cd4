/* SPDX-License-Identifier: MIT */
#ifndef IR_TFLITE_IMPORT_H
#define IR_TFLITE_IMPORT_H

#include "ir/ir.h"
#include "format/tflite.h"

/*
 * The model's present subgraph as a graph that borrows from its file. Shapes are computed, and the
 * nodes whose results could be made constants are gone, so a node's position is its index in the
 * file. Tensors keep their indices. @input_shapes is NULL, or has a shape for each input in place
 * of the stored one. Free @graph whatever the outcome.
 */
int tflite_import(const struct tflite_model *model, const struct shape *input_shapes,
		  struct ir_graph *graph, struct neutron_error *error);

/*
 * The same for method @index of a model that the library has described. A Neutron graph's node has
 * data operands only, and its origin is its struct neutron_graph.
 */
int tflite_import_method(const struct neutron_model_info *info, uint32_t index,
			 struct ir_graph *graph, struct neutron_error *error);

#endif
