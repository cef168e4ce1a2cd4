/* SPDX-License-Identifier: MIT */
/* A graph has its sizes built in, so the sizes that a model leaves open must be chosen. */
#ifndef COMPILER_TFLITE_INPUT_SHAPES_H
#define COMPILER_TFLITE_INPUT_SHAPES_H

#include "format/tflite.h"

/*
 * Parse @text, such as "1x224x224x3,1x10", into a shape for each input of the model's present
 * subgraph, to be freed whatever the outcome. Without @text the stored shapes serve and @shapes
 * stays NULL, unless one of them is a placeholder.
 */
int input_shapes_choose(const struct tflite_model *model, const char *text, struct shape **shapes,
			struct neutron_error *error);

#endif
