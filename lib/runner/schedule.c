// SPDX-License-Identifier: MIT
#include "base/array.h"
#include "base/error.h"
#include "base/util.h"
#include "runner/scheduler.h"

int schedule_add_storage(struct schedule *schedule, const struct storage *storage,
			 struct neutron_error *error)
{
	struct storage *storages =
		array_make_room(schedule->storages, schedule->storage_count, sizeof(*storages));

	if (!storages)
		return out_of_memory(error);
	schedule->storages = storages;
	storages[schedule->storage_count] = *storage;
	return (int)schedule->storage_count++;
}

int schedule_add_task(struct schedule *schedule, const struct task *task,
		      struct neutron_error *error)
{
	struct task *added = array_make_room(schedule->tasks, schedule->task_count, sizeof(*added));

	if (!added)
		return out_of_memory(error);
	schedule->tasks = added;
	added += schedule->task_count;
	*added = *task;
	added->input = added->output = -1;
	added->first_operand = schedule->operand_count;

	for (uint32_t i = 0; i < task->input_count + task->output_count; i++) {
		struct place *operands = array_make_room(
			schedule->operands, schedule->operand_count, sizeof(*operands));

		if (!operands)
			return out_of_memory(error);
		schedule->operands = operands;
		operands[schedule->operand_count++] = (struct place){ NO_STORAGE, 0 };
	}
	return (int)schedule->task_count++;
}

static int define(struct scheduler *scheduler, int32_t tensor, struct storage storage)
{
	int index, ret;

	storage.bytes = ir_tensor_bytes(&scheduler->plan->ir.tensors[tensor]);
	index = schedule_add_storage(scheduler->schedule, &storage, scheduler->error);
	if (index < 0)
		return index;
	ret = value_set_storage(&scheduler->values[tensor], scheduler->schedule, index,
				scheduler->error);
	return ret ?: index;
}

int scheduler_write(struct scheduler *scheduler, int32_t tensor)
{
	return define(scheduler, tensor, (struct storage){ .home = HOME_ARENA });
}

int scheduler_read(struct scheduler *scheduler, int32_t index, struct value **value)
{
	const struct ir_tensor *tensor = &scheduler->plan->ir.tensors[index];
	int storage;

	*value = &scheduler->values[index];
	if ((*value)->is_written)
		return 0;
	if (!tensor->data && ir_tensor_elements(tensor))
		return failure(scheduler->error, -EINVAL,
			       "tensor %d, \"%.100s\", is read but never written", index,
			       tensor->name ?: "");
	storage = define(scheduler, index,
			 (struct storage){ .home = HOME_CONSTANT, .constant = tensor->data });
	return MIN(storage, 0);
}

static int add_inputs(struct scheduler *scheduler)
{
	const struct ir_graph *ir = &scheduler->plan->ir;

	for (uint32_t i = 0; i < ir->input_count; i++) {
		int storage =
			define(scheduler, ir->inputs[i], (struct storage){ .holds_input = true });

		if (storage < 0)
			return storage;
		scheduler->schedule->endpoints[NEUTRON_INPUT][i].place.storage = storage;
	}
	return 0;
}

/* Each gets a storage of its own, and a copy that schedule_place() can usually drop. */
static int add_outputs(struct scheduler *scheduler)
{
	const struct account account = { TIMED_AS_OUTPUT, NO_STEP };
	const struct ir_graph *ir = &scheduler->plan->ir;
	struct schedule *schedule = scheduler->schedule;

	for (uint32_t i = 0; i < ir->output_count; i++) {
		struct storage output = { .holds_output = true };
		struct value *value;
		int storage, ret = scheduler_read(scheduler, ir->outputs[i], &value);

		if (ret)
			return ret;
		output.bytes = scheduler->options->dry_run ? 0 : value->bytes;
		storage = schedule_add_storage(schedule, &output, scheduler->error);
		if (storage < 0)
			return storage;
		schedule->endpoints[NEUTRON_OUTPUT][i].place.storage = storage;
		if (output.bytes)
			ret = value_copy_to(value, schedule, storage, account, scheduler->error);
		if (ret)
			return ret;
	}
	return 0;
}

/* A recipe that several steps read would be worked out by each of them, so it is stored. */
static int finish_step(struct scheduler *scheduler, const struct ir_node *node)
{
	const struct account account = { TIMED_AS_OUTPUT, scheduler->step };

	for (uint32_t i = 0; i < node->output_count; i++) {
		int32_t tensor = node->outputs[i];
		int storage = 0;

		if (scheduler->readers[tensor] > 1)
			storage = value_store(&scheduler->values[tensor], scheduler->schedule,
					      account, scheduler->error);
		if (storage < 0)
			return storage;
	}
	for (uint32_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] != IR_NONE && !--scheduler->readers[node->inputs[i]])
			value_free(&scheduler->values[node->inputs[i]]);
	return 0;
}

static int skip_step(struct scheduler *scheduler, const struct ir_node *node)
{
	for (uint32_t i = 0; i < node->output_count; i++) {
		int storage = scheduler_write(scheduler, node->outputs[i]);

		if (storage < 0)
			return storage;
	}
	return 0;
}

static int add_step(struct scheduler *scheduler)
{
	const struct ir_node *node = &scheduler->plan->ir.nodes[scheduler->step];
	const struct plan_step *step = &scheduler->plan->steps[scheduler->step];
	int ret;

	/* A dry run still converts what it submits, since that is part of what it measures. */
	if (step->kind == PLAN_GRAPH)
		ret = scheduler->options->host_only ? skip_step(scheduler, node) :
						      scheduler_add_graph_step(scheduler);
	else if (scheduler->options->dry_run && (step->kind != PLAN_QUANTIZE || step->reason))
		ret = skip_step(scheduler, node);
	else
		ret = scheduler_add_host_step(scheduler);
	return ret ?: finish_step(scheduler, node);
}

int schedule_build(struct schedule *schedule, const struct plan *plan,
		   const struct neutron_model_info *info, const struct schedule_options *options,
		   struct neutron_error *error)
{
	const struct ir_graph *ir = &plan->ir;
	struct scheduler scheduler = {
		.schedule = schedule,
		.plan = plan,
		.info = info,
		.options = options,
		.values = calloc(ir->tensor_count + 1, sizeof(*scheduler.values)),
		.readers = ir_count_readers(ir),
		.error = error,
	};
	struct endpoint *endpoints = arena_alloc(
		&schedule->memory, (size_t)ir->input_count + ir->output_count, sizeof(*endpoints));
	int ret = scheduler.values && scheduler.readers && endpoints ? 0 : out_of_memory(error);

	if (!ret) {
		schedule->endpoints[NEUTRON_INPUT] = endpoints;
		schedule->endpoints[NEUTRON_OUTPUT] = endpoints + ir->input_count;
		ret = add_inputs(&scheduler);
	}
	for (; !ret && scheduler.step < ir->node_count; scheduler.step++)
		ret = add_step(&scheduler);
	ret = ret ?: add_outputs(&scheduler);

	for (uint32_t i = 0; scheduler.values && i < ir->tensor_count; i++)
		value_free(&scheduler.values[i]);
	free(scheduler.values);
	free(scheduler.readers);
	return ret ?: schedule_place(schedule, plan, options, error);
}

void schedule_free(struct schedule *schedule)
{
	for (uint32_t i = 0; i < schedule->task_count; i++)
		if (schedule->tasks[i].kind == TASK_OPERATOR && schedule->tasks[i].prepared)
			op_free(schedule->tasks[i].prepared);
	free(schedule->tasks);
	free(schedule->storages);
	free(schedule->operands);
	free(schedule->graphs);
	arena_release(&schedule->memory);
	*schedule = (struct schedule){ 0 };
}
