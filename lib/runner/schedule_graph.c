// SPDX-License-Identifier: MIT
/* A graph's step: its operands go into its job's memory, and its results are read from there. */
#include "base/array.h"
#include "base/error.h"
#include "base/util.h"
#include "runner/scheduler.h"

/* The dimensions that channels-last moves: channels, height and width. */
#define IMAGE_RANK 3

static int does_not_fit(const struct scheduler *scheduler)
{
	return failure(scheduler->error, -EBADMSG, "operator %u does not fit its Neutron graph",
		       scheduler->step);
}

/* How an operand's bytes get into the NPU's tensor, or out of it. */
static int find_layout(const struct scheduler *scheduler, const struct ir_tensor *ours,
		       const struct neutron_tensor *theirs, enum neutron_direction direction,
		       struct strided *map)
{
	size_t channels, pixels, size = neutron_type_size(ours->type);

	if (ir_tensor_bytes(ours) != theirs->bytes)
		return does_not_fit(scheduler);
	*map = strided_whole(theirs->bytes);
	/* A bare payload has no shapes to transpose by, so its tensors pass in the NPU's layout. */
	if (theirs->id < 0 || !theirs->bytes || ours->channels_last == theirs->channels_last)
		return 0;
	if (ours->rank < IMAGE_RANK)
		return failure(
			scheduler->error, -EINVAL,
			"operator %u: the NPU wants a tensor channels-last, which needs a shape of rank 3 or more, not %u",
			scheduler->step, ours->rank);

	channels = ours->shape[ours->rank - 3];
	pixels = (size_t)ours->shape[ours->rank - 2] * ours->shape[ours->rank - 1];
	if (ours->channels_last && channels > 1 && pixels > 1)
		return failure(
			scheduler->error, -EINVAL,
			"operator %u: a tensor has no format, so its dim order must be contiguous",
			scheduler->step);
	*map = strided_transposition(ir_tensor_elements(ours) / channels / pixels,
				     direction == NEUTRON_INPUT ? channels : pixels,
				     direction == NEUTRON_INPUT ? pixels : channels, size);
	return 0;
}

static int add_job_storage(struct scheduler *scheduler, enum neutron_direction direction,
			   uint32_t index, size_t bytes)
{
	const struct storage storage = {
		.home = HOME_JOB,
		.bytes = bytes,
		.job = { scheduler->schedule->graph_count - 1, direction, index },
	};

	return schedule_add_storage(scheduler->schedule, &storage, scheduler->error);
}

static int add_input(struct scheduler *scheduler, int32_t tensor, const struct neutron_tensor *npu,
		     uint32_t index)
{
	const struct account account = { TIMED_AS_INPUT, scheduler->step };
	struct schedule *schedule = scheduler->schedule;
	struct value *ours, theirs = { 0 };
	struct strided map;
	int storage, ret;

	if (tensor == IR_NONE)
		return does_not_fit(scheduler);
	ret = find_layout(scheduler, &scheduler->plan->ir.tensors[tensor], npu, NEUTRON_INPUT,
			  &map);
	ret = ret ?: scheduler_read(scheduler, tensor, &ours);
	if (ret)
		return ret;
	storage = add_job_storage(scheduler, NEUTRON_INPUT, index, npu->bytes);
	if (storage < 0)
		return storage;

	ret = value_move(&theirs, ours, &map, NO_STEP, schedule, account, scheduler->error);
	ret = ret ?: value_copy_to(&theirs, schedule, storage, account, scheduler->error);
	value_free(&theirs);
	return ret;
}

static int add_output(struct scheduler *scheduler, int32_t tensor, const struct neutron_tensor *npu,
		      uint32_t index)
{
	struct value *value = &scheduler->values[tensor];
	struct strided map;
	int storage, ret;

	ret = find_layout(scheduler, &scheduler->plan->ir.tensors[tensor], npu, NEUTRON_OUTPUT,
			  &map);
	storage = ret ?: add_job_storage(scheduler, NEUTRON_OUTPUT, index, npu->bytes);
	if (storage < 0)
		return storage;

	ret = value_set_storage(value, scheduler->schedule, storage, scheduler->error);
	if (!ret && value->piece_count)
		value->pieces->map = map;
	return ret;
}

static int add_graph(struct scheduler *scheduler, const struct neutron_graph *graph)
{
	struct schedule *schedule = scheduler->schedule;
	struct schedule_graph *graphs =
		array_make_room(schedule->graphs, schedule->graph_count, sizeof(*graphs));

	if (!graphs)
		return out_of_memory(scheduler->error);
	schedule->graphs = graphs;
	graphs[schedule->graph_count++] = (struct schedule_graph){ scheduler->step, graph };
	return 0;
}

int scheduler_add_graph_step(struct scheduler *scheduler)
{
	const struct neutron_model_info *info = scheduler->info;
	const struct ir_node *node = &scheduler->plan->ir.nodes[scheduler->step];
	uint32_t index = scheduler->plan->steps[scheduler->step].graph;
	const struct neutron_graph *graph = index < info->graph_count ? info->graphs[index] : NULL;
	const struct task task = {
		.kind = TASK_GRAPH,
		.step = scheduler->step,
		.graph = scheduler->schedule->graph_count,
	};
	int ret;

	if (!graph || node->input_count != graph->input_argument_count ||
	    node->output_count != graph->output_count)
		return does_not_fit(scheduler);

	ret = add_graph(scheduler, graph);
	for (uint32_t i = 0; i < graph->input_count && !ret; i++)
		ret = add_input(scheduler, node->inputs[graph->inputs[i]->argument],
				graph->inputs[i], i);
	ret = ret ?: schedule_add_task(scheduler->schedule, &task, scheduler->error);
	for (uint32_t i = 0; i < graph->output_count && ret >= 0; i++)
		ret = add_output(scheduler, node->outputs[graph->outputs[i]->argument],
				 graph->outputs[i], i);
	return MIN(ret, 0);
}
