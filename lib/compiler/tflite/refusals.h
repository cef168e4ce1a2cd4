/* SPDX-License-Identifier: MIT */
/* Saying what a model is, when it is not an ordinary int8 one. */
#ifndef COMPILER_TFLITE_REFUSALS_H
#define COMPILER_TFLITE_REFUSALS_H

#include "ir/ir.h"
#include "format/tflite.h"

/* Refuse a model that is converted, another vendor's, legacy, dynamic or not self-contained. */
int refuse_unusual_model(const struct tflite_model *model, struct neutron_error *error);

/* For a model of which nothing can be delegated: refuse it if it computes in float or int16. */
int refuse_unusual_types(const struct ir_graph *graph, struct neutron_error *error);

#endif
