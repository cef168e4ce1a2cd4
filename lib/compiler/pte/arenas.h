/* SPDX-License-Identifier: MIT */
/* The memory plan of a rewritten method. */
#ifndef COMPILER_PTE_ARENAS_H
#define COMPILER_PTE_ARENAS_H

#include "compiler/pte/schedule.h"

/* Freed with the flow's graph. Everything stays in the arena that it was in. */
struct arenas {
	int64_t *sizes;
	uint32_t count;
	/* For each storage, then for the scratch areas of other backends' calls in their order. */
	uint64_t *offsets;
};

int arenas_plan(const struct schedule *schedule, struct arenas *arenas,
		struct neutron_error *error);

/* The scratch areas that a step's instruction lists. */
struct fb_vector step_scratch(const struct dataflow *flow, const struct step *step);

#endif
