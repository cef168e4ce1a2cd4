/* SPDX-License-Identifier: MIT */
#ifndef IR_TFLITE_REVISE_H
#define IR_TFLITE_REVISE_H

#include "format/tflite.h"
#include "ir/ir.h"

/*
 * Converters leave placeholders and stale sizes in a file, since LiteRT computes every shape from
 * those of the inputs. Do the same for the newly imported @graph, and fold its constants. A tensor
 * whose shape cannot be known gets the reason ir_dynamic_shape.
 */
int tflite_revise(const struct tflite_model *model, struct ir_graph *graph,
		  struct neutron_error *error);

/* The lowest axis from @first on whose size the tensor leaves open, or -1. */
int tflite_open_axis(const struct tflite_tensor *tensor, uint32_t first);

#endif
