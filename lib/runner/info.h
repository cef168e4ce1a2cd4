/* SPDX-License-Identifier: MIT */
#ifndef RUNNER_INFO_H
#define RUNNER_INFO_H

#include <neutron/runner.h>

#include "runner/plan.h"

/* A plan in the public API's terms. The result borrows nothing; see neutron_runner_info_free(). */
int info_describe(const struct plan *plan, const struct neutron_model_info *model,
		  struct neutron_runner_info **result, struct neutron_error *error);

/* Add the data flow to the description of the plan whose graph is @ir. */
int info_describe_edges(struct neutron_runner_info *info, const struct ir_graph *ir,
			struct neutron_error *error);

/* -ENOTSUP, with the first @step that cannot run, the others, and what to do instead. */
int info_refuse_step(const struct neutron_runner_info *info, uint32_t step,
		     struct neutron_error *error);

#endif
