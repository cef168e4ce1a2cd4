/* SPDX-License-Identifier: MIT */
/* The compiler as the tools see it. Models are untrusted, and every result is deterministic. */
#ifndef COMPILER_COMPILER_H
#define COMPILER_COMPILER_H

#include <neutron/convert.h>
#include <neutron/model.h>

#include "base/element.h"
#include "compiler/compile.h"
#include "compiler/operators.h"
#include "compiler/pte/pte.h"

/* Convert a .tflite or a .pte. Free @result whatever the outcome. */
int compile_model(const void *data, size_t size, const struct compile_options *options,
		  struct compile_result *result, struct neutron_error *error);

/* For an unknown target: -EINVAL, and an error that lists the valid ones. */
int compile_check_target(const char *name, struct neutron_error *error);

/* A virt graph may quantise a float32 input itself. False if it does not, or does not read it. */
bool compiled_input_quantization(const struct neutron_graph *graph, int32_t tensor_id,
				 struct neutron_quantization *quantization);

#endif
