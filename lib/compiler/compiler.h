/* SPDX-License-Identifier: MIT */
/* The compiler as the tools see it. Models are untrusted, and every result is deterministic. */
#ifndef COMPILER_COMPILER_H
#define COMPILER_COMPILER_H

#include "compiler/compile.h"
#include "base/element.h"
#include "compiler/operators.h"
#include "runner/plan.h"
#include "compiler/pte/pte.h"

/* Convert a .tflite or a .pte. Free @result whatever the outcome. */
int compile_model(const void *data, size_t size, const struct compile_options *options,
		  struct compile_result *result, struct neutron_error *error);

/*
 * Describe a .tflite, or a @method of a .pte (NULL for the usual one), converted or not, whether or
 * not it can run here. The plan borrows @data. Free @plan whatever the outcome.
 */
int plan_load(const void *data, size_t size, const char *method, struct plan *plan,
	      struct neutron_error *error);

#endif
