/* SPDX-License-Identifier: MIT */
/* The state of schedule_build(), which goes through a plan's steps in order. */
#ifndef RUNNER_SCHEDULER_H
#define RUNNER_SCHEDULER_H

#include "runner/values.h"

struct scheduler {
	struct schedule *schedule;
	const struct plan *plan;
	const struct neutron_model_info *info;
	const struct schedule_options *options;
	struct value *values; /* for each tensor */
	uint32_t *readers; /* likewise */
	uint32_t step;
	struct neutron_error *error;
};

/* The value of a tensor that the step reads. It fails for one that nothing has written. */
int scheduler_read(struct scheduler *scheduler, int32_t index, struct value **value);

/* Return a new storage, which becomes the tensor's value. */
int scheduler_write(struct scheduler *scheduler, int32_t tensor);

int scheduler_add_host_step(struct scheduler *scheduler);
int scheduler_add_graph_step(struct scheduler *scheduler);

#endif
