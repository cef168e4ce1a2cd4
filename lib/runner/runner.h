/* SPDX-License-Identifier: MIT */
/* The inside of runners and inferences. */
#ifndef RUNNER_RUNNER_H
#define RUNNER_RUNNER_H

#include "runner/access.h"
#include "runner/schedule.h"

/* For tests and benchmarks: run each operator by itself, as the model states it. */
#define RUNNER_PLAIN (1u << 30)
/* Likewise: leave the graphs out, and need none. The device may then be NULL. */
#define RUNNER_HOST_ONLY (1u << 31)

/* Only the two counts change after creation. */
struct neutron_runner {
	atomic_uint references, inference_count;
	struct neutron_runner_options options; /* without the method */
	struct neutron_runner_info *info;
	struct plan plan; /* for the memory that the schedule borrows */
	struct schedule schedule;
	struct neutron_session **sessions; /* for each of the schedule's graphs */
};

/* As neutron_runner_create(), but with the flags above too. */
int runner_create(struct neutron_device *device, const struct neutron_model *model,
		  const struct neutron_runner_options *options, struct neutron_runner **result,
		  struct neutron_error *error);

enum inference_state {
	INFERENCE_NEW,
	INFERENCE_IN_FLIGHT,
	INFERENCE_ENDED,
};

struct endpoint_state {
	uint8_t *data;
	/* The caller has its address, so its shortcut's tasks run with all the others. */
	bool is_mapped;
	bool is_set; /* an input */
	/* Its shortcut's tasks are left out of a run. */
	bool takes_shortcut;
	uint32_t passed; /* of those tasks, how many the latest image did the work of */
};

struct neutron_inference {
	struct neutron_runner *runner;
	struct neutron_job **jobs; /* for each of the schedule's graphs */
	void **operands; /* the address of each of the schedule's */
	struct endpoint_state *endpoints[2];
	uint8_t *scratch;
	void *memory;
	int epoll_fd; /* -1 unless several graphs share one descriptor */

	enum inference_state state;
	uint32_t task;
	int result;
	struct neutron_error failure;

	struct neutron_inference_timings timings;
	uint64_t *step_ns;
	uint64_t next_input_ns;
	int64_t mark_ns;

	struct attachment attachments[ATTACHMENT_COUNT];
};

/* -ECHILD in a child of fork(). */
int inference_check_process(struct neutron_inference *inference, struct neutron_error *error);
/* That, or -EBUSY in flight. */
int inference_check_idle(struct neutron_inference *inference, struct neutron_error *error);
/* That, or -ENODATA unless the latest run computed a result. */
int inference_check_result(struct neutron_inference *inference, struct neutron_error *error);
int inference_check_index(const struct neutron_inference *inference,
			  enum neutron_direction direction, uint32_t index,
			  struct neutron_error *error);

/* Run a copy or a conversion between any two addresses. */
void task_convert(const struct task *task, void *to, const void *from);

/* Run an input's shortcut from its task @first on. Its task 0 reads @from, unless that is NULL. */
void inference_take_shortcut(struct neutron_inference *inference, uint32_t input, uint32_t first,
			     const void *from);

/* The time since the last call; always 0 if the runner keeps no timings. */
uint64_t inference_lap(struct neutron_inference *inference);

/* For an 8-bit tensor of the runner; the scale is 0 if the model states none. */
struct neutron_quantization runner_quantization(const struct neutron_runner *runner,
						const struct neutron_tensor *tensor);

#endif
