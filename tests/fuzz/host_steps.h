/* SPDX-License-Identifier: MIT */
#ifndef FUZZ_HOST_STEPS_H
#define FUZZ_HOST_STEPS_H

#include "compiler/compiler.h"

static inline uint64_t computed_bytes(const struct ir_graph *ir)
{
	uint64_t bytes = 0;

	for (uint32_t i = 0; i < ir->tensor_count; i++)
		if (!ir->tensors[i].data)
			bytes += ir_tensor_bytes(&ir->tensors[i]);
	return bytes;
}

/* Load a model's plan, and run its host steps unless it computes more than @max_bytes. */
static inline int run_host_steps(const void *data, size_t size, uint64_t max_bytes,
				 struct neutron_error *error)
{
	struct plan plan;
	int ret = plan_load(data, size, NULL, &plan, error);

	if (!ret && computed_bytes(&plan.ir) <= max_bytes && !plan_prepare(&plan, error))
		for (uint32_t n = 0; n < plan.ir.node_count; n++)
			if (plan.steps[n].kind != PLAN_GRAPH)
				plan_run_step(&plan, n, error);
	plan_free(&plan);
	return ret;
}

#endif
