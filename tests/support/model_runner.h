/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_MODEL_RUNNER_H
#define SUPPORT_MODEL_RUNNER_H

#include <neutron/runner.h>

#include "compiler/compiler.h"
#include "runner/plan.h"

/* A model's bytes on a runner with one inference. It needs no test framework. */
struct model_runner {
	struct compile_result compiled;
	struct neutron_model *model;
	struct neutron_runner *runner;
	struct neutron_inference *inference;
	const struct neutron_runner_info *info;
	const struct plan *plan;
};

/* On device sim, after compiling the model unless it is converted. Close it whatever the outcome. */
int model_runner_open(struct model_runner *runner, const void *data, size_t size,
		      struct neutron_error *error);
/* Only the host operators of the model as it is, with no device. */
int model_runner_open_host(struct model_runner *runner, const void *data, size_t size,
			   struct neutron_error *error);
/* The same, with each operator run by itself as the model states it. */
int model_runner_open_plain(struct model_runner *runner, const void *data, size_t size,
			    struct neutron_error *error);
void model_runner_close(struct model_runner *runner);

/* One of the model's inputs or outputs, or NULL if it has fewer. */
void *model_runner_tensor(const struct model_runner *runner, enum neutron_direction direction,
			  uint32_t index, size_t *size);

int model_runner_run(struct model_runner *runner, struct neutron_error *error);

/* neutron_runner_check() on a model's bytes. @method may be NULL. */
int model_runner_check(const void *data, size_t size, const char *method,
		       struct neutron_error *error);

#endif
