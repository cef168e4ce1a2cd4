/* SPDX-License-Identifier: MIT */
/* Where an inference's time goes. */
#ifndef NEUTRONCTL_STAGES_H
#define NEUTRONCTL_STAGES_H

#include "neutronctl/execution.h"

enum stage {
	STAGE_FRAME,
	STAGE_INPUT,
	STAGE_SUBMIT,
	STAGE_WAIT,
	STAGE_NPU,
	STAGE_OUTPUT,
	STAGE_HOST,
	STAGE_BOXES,
	STAGE_COUNT,
};

/* STAGE_COUNT stands for the sum of the stages. */
const char *stage_name(enum stage stage);
/* Frames and boxes are stages only where they are asked for. */
bool stage_is_used(const struct execution *execution, enum stage stage);
/* Of the latest execution_run(). */
uint64_t stage_ns(const struct execution *execution, enum stage stage);

#endif
