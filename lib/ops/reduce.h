/* SPDX-License-Identifier: MIT */
/* The shapes of the operators that reduce over axes, whatever their types. */
#ifndef OPS_REDUCE_H
#define OPS_REDUCE_H

#include "ops/walk.h"

int reduce_check_geometry(const struct op *op, struct neutron_error *error);

/* How many inputs make one output. */
size_t reduce_count(const struct op *op);

/* @kept visits the first term of each output, and @terms the distances from it to the others. */
void reduce_walks(const struct op *op, struct walk *kept, struct walk *terms);

#endif
