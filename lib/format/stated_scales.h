/* SPDX-License-Identifier: MIT */
/*
 * A .pte's tensors have no scale. Where the export made an input or output of "forward" 8-bit, it
 * adds methods that return only a constant: input0_scale, input0_zp, output0_scale and so on.
 */
#ifndef FORMAT_STATED_SCALES_H
#define FORMAT_STATED_SCALES_H

#include "format/pte.h"

struct stated_scale {
	float scale; /* 0 if none is stated */
	int32_t zero_point;
};

/* The method that they describe, or NULL. */
const struct pte_method *stated_scales_subject(const struct pte_program *program);

/* Fill in the zeroed @scales, which has an element for each value of that method. */
void stated_scales_read(const struct pte_program *program, struct stated_scale *scales);

#endif
