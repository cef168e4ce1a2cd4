/* SPDX-License-Identifier: MIT */
/* What an inference really does for a plan: a list of tasks, and the memory that they work on. */
#ifndef RUNNER_SCHEDULE_H
#define RUNNER_SCHEDULE_H

#include <neutron/job.h>

#include "runner/copy.h"
#include "runner/plan.h"

/* Of all the tensors that one inference holds on the host at one time. */
#define SCHEDULE_MAX_BYTES ((uint64_t)1 << 31)
#define SCHEDULE_ALIGNMENT OP_SCRATCH_ALIGNMENT

#define NO_STORAGE (-1)

enum storage_home {
	HOME_ARENA, /* the inference's own memory */
	HOME_CONSTANT,
	HOME_JOB,
	HOME_INSIDE, /* a part of another storage */
};

struct place {
	int32_t storage;
	uint32_t offset;
};

/* The bytes of one tensor. Each of them is written once in a run. */
struct storage {
	enum storage_home home;
	size_t bytes;
	union {
		uint64_t arena_offset;
		const void *constant;
		struct {
			uint32_t graph; /* among the schedule's */
			enum neutron_direction direction;
			uint32_t index;
		} job;
		struct place inside;
	};
	/* Such a storage keeps its contents between runs. None holds both. */
	bool holds_input, holds_output;
};

enum task_kind {
	TASK_GRAPH, /* it has no operands, since its tensors are storages of its job */
	TASK_OPERATOR,
	TASK_COPY,
	TASK_QUANTIZE,
	TASK_DEQUANTIZE,
};

enum task_stage {
	TIMED_AS_INPUT,
	TIMED_AS_HOST,
	TIMED_AS_OUTPUT,
};

struct task {
	enum task_kind kind;
	enum task_stage stage;
	uint32_t step; /* whose time it is */
	/* Its inputs and then its outputs, among the schedule's operands. */
	uint32_t first_operand, input_count, output_count;
	/* The model's input or output whose shortcut it belongs to, or -1. */
	int32_t input, output;
	union {
		uint32_t graph;
		struct op_prepared *prepared;
		struct mapped_copy *copy;
		struct {
			struct neutron_extent extent;
			struct neutron_quantization quantization;
		} conversion;
	};
};

#define SHORTCUT_MAX_TASKS 3

/*
 * An input's shortcut is the chain of conversions and copies that alone reads it. Setting the input
 * runs them at once, from the caller's memory. An output's is the dequantisation that makes it, which
 * waits until someone asks for the output, and then writes to the caller's memory.
 */
struct endpoint {
	struct place place;
	uint32_t task_count;
	uint32_t tasks[SHORTCUT_MAX_TASKS];
};

struct schedule_graph {
	uint32_t step;
	const struct neutron_graph *graph; /* the model's, so only until the runner is loaded */
};

struct schedule_options {
	bool plain; /* one task for each step, and no tensor inside another */
	bool dry_run; /* no task for a host operator */
	bool host_only; /* no task for a graph */
};

struct schedule {
	struct storage *storages;
	struct task *tasks;
	struct place *operands; /* NO_STORAGE for one that its task does not read */
	struct schedule_graph *graphs;
	uint32_t storage_count, task_count, operand_count, graph_count;
	struct endpoint *endpoints[2]; /* for each direction */
	size_t arena_bytes, scratch_bytes;
	struct arena memory;
};

/* Free the zeroed @schedule whatever the outcome. No place in the result is inside another. */
int schedule_build(struct schedule *schedule, const struct plan *plan,
		   const struct neutron_model_info *info, const struct schedule_options *options,
		   struct neutron_error *error);

/* Copy what the tasks need of the model's @file, and prepare them. The plan must outlive them. */
int schedule_prepare(struct schedule *schedule, const struct plan *plan, struct neutron_blob file,
		     struct neutron_error *error);
void schedule_free(struct schedule *schedule);

/* For the code that builds a schedule. These two return the new index. */
int schedule_add_storage(struct schedule *schedule, const struct storage *storage,
			 struct neutron_error *error);
/* The task's operands are NO_STORAGE until the caller sets them. */
int schedule_add_task(struct schedule *schedule, const struct task *task,
		      struct neutron_error *error);
/* Drop the copies that views can replace, find the shortcuts, and lay out the arena. */
int schedule_place(struct schedule *schedule, const struct plan *plan,
		   const struct schedule_options *options, struct neutron_error *error);

static inline struct place *task_operands(const struct schedule *schedule, const struct task *task)
{
	return &schedule->operands[task->first_operand];
}

#endif
