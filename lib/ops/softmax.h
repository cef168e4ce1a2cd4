/* SPDX-License-Identifier: MIT */
/* What SOFTMAX and LOG_SOFTMAX share. */
#ifndef OPS_SOFTMAX_H
#define OPS_SOFTMAX_H

#include "ops/fixed_functions.h"

/* A sum of exponentials is a Q12. */
#define SOFTMAX_SUM_BITS 12

struct softmax {
	/* From a distance below the largest input, in steps, to a Q5. */
	struct multiplier multiplier;
	int32_t radius; /* greater distances count as infinite */
	int32_t exponentials[OP_TABLE_SIZE]; /* a Q0 for each distance */
};

int softmax_check_scale(const struct op_tensor *input, float beta, struct neutron_error *error);
void softmax_tabulate(const struct op_tensor *input, float beta, struct softmax *softmax);

#endif
