/* SPDX-License-Identifier: MIT */
/* The operators that can be delegated. Reports and the manual both take their words from here. */
#ifndef COMPILER_PTE_OPERATORS_H
#define COMPILER_PTE_OPERATORS_H

#include <string.h>

#include "compiler/pte/cluster.h"

enum aten_trait {
	ATEN_AUXILIARY = 1 << 0, /* it may lie between a compute node and its (de)quantize */
	ATEN_MOVES = 1 << 1, /* it keeps every value, and can be done to a constant in advance */
	ATEN_SPATIAL = 1 << 2, /* its input and output are channels-last on the NPU */
	ATEN_KEEPS_AXES = 1 << 3, /* the format spreads through it */
	ATEN_NXP_NEEDS_WORK = 1 << 4, /* NXP's converter rejects it as a no-op that is alone */
	ATEN_PREPARES = 1 << 5, /* it may lie between a dequantize and a compute node */
	ATEN_REARRANGES = 1 << 6, /* it can work on 8-bit tensors as they are */
	ATEN_CURVED = 1 << 7, /* a table is more exact than its own lowering */
	ATEN_ONE_OPERAND = 1 << 8, /* its other inputs are parameters */
};

struct aten_constraint {
	const char *sentence;
	/* It may rely on the constraints that are listed before it. */
	bool (*holds)(struct site site);
	bool nxp_only;
};

#define ATEN_MAX_CONSTRAINTS 8

struct lowering;

struct aten_operator {
	const char *name; /* NULL for all but the compute nodes */
	unsigned int traits;
	void (*lower)(struct lowering *lowering, struct site site);
	bool (*changes_nothing)(struct site site); /* optional */
	const struct aten_constraint *constraints[ATEN_MAX_CONSTRAINTS + 1];
};

const struct aten_operator *aten_operator(enum aten_id id);

/* NULL, or the sentence of the first constraint that the node breaks. */
const char *aten_reason(struct site site);

bool aten_changes_nothing(struct site site);

static inline bool aten_has(enum aten_id id, unsigned int any_of)
{
	return aten_operator(id)->traits & any_of;
}

static inline bool target_is_nxp(const struct target *target)
{
	return strcmp(target->name, TARGET_VIRT) != 0;
}

/* Whether an operator changes nothing, once its constraints hold. */
bool no_op_always(struct site site);
bool no_op_if_same_shape(struct site site);
bool no_op_sum(struct site site);
bool no_op_product(struct site site);
bool no_op_clamp(struct site site);
bool no_op_pad(struct site site);
bool no_op_permute(struct site site);
bool no_op_pool(struct site site);

#endif
