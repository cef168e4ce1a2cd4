/* SPDX-License-Identifier: MIT */
/*
 * A method written as text, for tables of cases. Statements end at ";" and words at " ":
 *
 *   x:i8[1,8]                 an input; a tensor's name is one letter
 *   w:i8[8] = const 1,-2      a constant, which repeats these numbers
 *   s:i8[8] = unwritten       a tensor that no instruction writes
 *   a = dq x 0.03 5           a dequantize, or with "q" a quantize; the zero point is optional
 *   b = relu a                aten::relu.out, unless the name has its own namespace or overload
 *   a,b = delegate x          a call of SYNTHETIC_BACKEND
 *   return a b                without this, the output is the last tensor
 *
 * A result is f32 (i8 from "q") and has the shape of the first argument, unless it says otherwise.
 * After the shape may come a dim order, "/0231", and an arena, "@2", or "@0" for none. Arguments are
 * tensors, lists of them (a,b), integers, lists of those [1,2], real numbers, and "none".
 */
#ifndef PTE_LISTING_H
#define PTE_LISTING_H

#include "synthetic.h"

/* From the int8 input x, through a and whatever @body makes of it, and b, to int8. */
#define CLUSTER(shape, input_scale, body, output_scale) \
	"x:i8" shape "; a = dq x " input_scale "; " body "; y = q b " output_scale

void listing_add_method(struct synthetic *program, const char *name, const char *listing);

#endif
