/* SPDX-License-Identifier: MIT */
#ifndef FUZZ_HOST_STEPS_H
#define FUZZ_HOST_STEPS_H

#include "runner/plan.h"
#include "support/model_runner.h"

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
	struct model_runner runner = { 0 };
	struct neutron_model *model = NULL;
	struct plan plan = { 0 };
	int ret = neutron_model_from_memory(data, size, NULL, &model, error);

	ret = ret ?: plan_load(neutron_model_get_info(model), NULL, &plan, error);
	if (!ret && computed_bytes(&plan.ir) <= max_bytes &&
	    !model_runner_open_host(&runner, data, size, error))
		model_runner_run(&runner, error);
	model_runner_close(&runner);
	plan_free(&plan);
	neutron_model_free(model);
	return ret;
}

#endif
