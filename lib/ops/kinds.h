/* SPDX-License-Identifier: MIT */
#ifndef OPS_KINDS_H
#define OPS_KINDS_H

#include "ops/ops.h"

#define OP_ANY_COUNT UINT32_MAX

struct op_kind_info {
	const char *name;
	/* Inputs past the minimum are optional, unless there may be OP_ANY_COUNT of them. */
	uint32_t min_inputs, max_inputs;
	uint32_t outputs; /* or OP_ANY_COUNT */
	bool elementwise;
};

/* NULL for a value that is no kind. */
const struct op_kind_info *op_kind_info(enum op_kind kind);

#endif
