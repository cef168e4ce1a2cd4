/* SPDX-License-Identifier: MIT */
/* From a partition, through a .tflite and a converter, to its payload. */
#ifndef COMPILER_PTE_DELEGATE_H
#define COMPILER_PTE_DELEGATE_H

#include "compiler/pte/schedule.h"

/* Set the call's payload, and its sizes in @summary. @options has its target and pte set. */
int delegate_build(const struct compile_options *options, const struct schedule *schedule,
		   struct delegate_call *call, uint32_t tag, struct report_graph *summary,
		   struct neutron_error *error);

#endif
