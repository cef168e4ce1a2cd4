/* SPDX-License-Identifier: MIT */
/* The classes of the operators that run on the host alone. libneutron links none of them. */
#ifndef OPS_HOST_CLASSES_H
#define OPS_HOST_CLASSES_H

#include "ops/classes.h"

/* The class that takes an operator of this kind and these types, or NULL. */
const struct op_class *op_class_of(const struct op *op);

#endif
