/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_MODEL_RUNNER_H
#define SUPPORT_MODEL_RUNNER_H

#include <neutron/job.h>

#include "compiler/compiler.h"

/* A whole model on device sim, host operators included. It needs no test framework. */
struct model_runner {
	struct compile_result compiled;
	struct plan plan;
	struct neutron_model *model;
	struct neutron_device *device;
	uint32_t graph_count;
	struct neutron_session **sessions;
	struct neutron_job **jobs;
};

/* Compiles the model unless it is converted already. Close @runner whatever the outcome. */
int model_runner_open(struct model_runner *runner, const void *data, size_t size,
		      struct neutron_error *error);
void model_runner_close(struct model_runner *runner);

/* One of the model's inputs or outputs, or NULL if it has fewer. */
void *model_runner_tensor(const struct model_runner *runner, enum neutron_direction direction,
			  uint32_t index, size_t *size);

int model_runner_run(struct model_runner *runner, struct neutron_error *error);

#endif
