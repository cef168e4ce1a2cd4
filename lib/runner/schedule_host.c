// SPDX-License-Identifier: MIT
/* A host step becomes part of a recipe where it can, and a task otherwise. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "runner/scheduler.h"

static const struct plan_step *current_step(const struct scheduler *scheduler)
{
	return &scheduler->plan->steps[scheduler->step];
}

/* Copies that stand for no operator turn a graph's output into the layout that the host has. */
static struct account layout_account(const struct scheduler *scheduler)
{
	return (struct account){ TIMED_AS_OUTPUT, scheduler->step };
}

static int store(struct scheduler *scheduler, int32_t tensor)
{
	struct value *value;

	return scheduler_read(scheduler, tensor, &value) ?:
		       value_store(value, scheduler->schedule, layout_account(scheduler),
				   scheduler->error);
}

static bool is_computed(const struct op *op, uint32_t input)
{
	return op->inputs[input].type != NEUTRON_TYPE_UNKNOWN && !op->inputs[input].data;
}

/* @op says which of the inputs the task reads; without it, all that are there. */
static int add_task(struct scheduler *scheduler, struct task task, const struct op *op,
		    const int32_t *inputs, const int32_t *outputs)
{
	int32_t *storages = calloc(task.input_count + task.output_count + 1, sizeof(*storages));
	struct schedule *schedule = scheduler->schedule;
	int ret = storages ? 0 : out_of_memory(scheduler->error);

	for (uint32_t i = 0; i < task.input_count && ret >= 0; i++) {
		storages[i] = NO_STORAGE;
		if (op ? is_computed(op, i) : inputs[i] != IR_NONE)
			ret = storages[i] = store(scheduler, inputs[i]);
	}
	for (uint32_t i = 0; i < task.output_count && ret >= 0; i++)
		ret = storages[task.input_count + i] = scheduler_write(scheduler, outputs[i]);

	task.step = scheduler->step;
	if (ret >= 0)
		ret = schedule_add_task(schedule, &task, scheduler->error);
	for (uint32_t i = 0; i < task.input_count + task.output_count && ret >= 0; i++)
		task_operands(schedule, &schedule->tasks[ret])[i].storage = storages[i];
	free(storages);
	return MIN(ret, 0);
}

static int add_conversion(struct scheduler *scheduler)
{
	const struct ir_graph *ir = &scheduler->plan->ir;
	const struct ir_node *node = &ir->nodes[scheduler->step];
	const struct plan_step *step = current_step(scheduler);
	struct task task = {
		.kind = step->kind == PLAN_QUANTIZE ? TASK_QUANTIZE : TASK_DEQUANTIZE,
		.stage = TIMED_AS_HOST,
		.input_count = 1,
		.output_count = 1,
		.conversion = { { 1, 1, ir_tensor_elements(ir_input(ir, node, 0)) },
				step->quantization },
	};
	float real = 0;
	uint8_t byte;
	int ret = neutron_quantize_nchw_to_nhwc(&byte, &real, &(struct neutron_extent){ 1, 1, 1 },
						&step->quantization, scheduler->error);

	/* That was the check of the quantisation, so that the task cannot fail. */
	if (ret)
		return failure_in(scheduler->error, ret, "operator %u, %.100s", scheduler->step,
				  node->name);
	if (step->borders_graph)
		task.stage = step->kind == PLAN_QUANTIZE ? TIMED_AS_INPUT : TIMED_AS_OUTPUT;
	return add_task(scheduler, task, NULL, node->inputs, node->outputs);
}

static struct value *begin_recipe(struct scheduler *scheduler, int32_t tensor)
{
	struct value *value = &scheduler->values[tensor];

	value->is_written = true;
	value->bytes = ir_tensor_bytes(&scheduler->plan->ir.tensors[tensor]);
	return value;
}

/* The value behind an operator's input. A constant may be one that the importer made up. */
static int read_operand(struct scheduler *scheduler, uint32_t input, struct value *constant,
			struct value **value)
{
	const struct plan_step *step = current_step(scheduler);
	const struct op_tensor *operand = &step->op.inputs[input];
	int storage;

	if (!operand->data)
		return scheduler_read(scheduler, step->inputs[input], value);

	storage = schedule_add_storage(scheduler->schedule,
				       &(struct storage){ .home = HOME_CONSTANT,
							  .bytes = op_bytes(operand),
							  .constant = operand->data },
				       scheduler->error);
	*value = constant;
	return storage < 0 ?
		       storage :
		       value_set_storage(constant, scheduler->schedule, storage, scheduler->error);
}

struct mover {
	struct scheduler *scheduler;
	int ret;
};

static void move_part(const struct op_copy *copy, void *cookie)
{
	struct mover *mover = cookie;
	struct scheduler *scheduler = mover->scheduler;
	const struct plan_step *step = current_step(scheduler);
	struct strided map =
		strided_from_op(copy, neutron_type_size(step->op.outputs[copy->output].type));
	struct value constant = { 0 }, *from;

	if (!mover->ret)
		mover->ret = read_operand(scheduler, copy->input, &constant, &from);
	if (!mover->ret)
		mover->ret = value_move(&scheduler->values[step->outputs[copy->output]], from, &map,
					scheduler->step, scheduler->schedule,
					layout_account(scheduler), scheduler->error);
	value_free(&constant);
}

/* These three return 1 if the step has become part of a recipe, and 0 if it cannot. */
static int try_movement(struct scheduler *scheduler)
{
	const struct plan_step *step = current_step(scheduler);
	struct mover mover = { scheduler, 0 };

	if (!op_for_each_copy(&step->op, move_part, &mover))
		return 0;
	for (uint32_t i = 0; i < step->op.output_count; i++)
		begin_recipe(scheduler, step->outputs[i]);
	return mover.ret ?: 1;
}

static int look_up(struct scheduler *scheduler, const struct value *from, const uint8_t *table)
{
	struct value *to = begin_recipe(scheduler, current_step(scheduler)->outputs[0]);

	return value_look_up(to, from, table, scheduler->step, scheduler->schedule, scheduler->error) ?:
		       1;
}

static int try_table(struct scheduler *scheduler)
{
	const struct plan_step *step = current_step(scheduler);
	int input = op_table_input(&step->op), ret;
	uint8_t table[OP_TABLE_SIZE];
	struct value *from;

	if (input < 0 || !is_computed(&step->op, input) ||
	    neutron_type_size(step->op.outputs->type) != 1 || op_tabulate(&step->op, table, NULL))
		return 0;
	ret = scheduler_read(scheduler, step->inputs[input], &from);
	return ret ?: look_up(scheduler, from, table);
}

static bool combines_bytes(const struct op *op)
{
	static const bool kinds[OP_KIND_COUNT] = {
		[OP_ADD] = true,     [OP_SUB] = true,	  [OP_MUL] = true,
		[OP_MAXIMUM] = true, [OP_MINIMUM] = true, [OP_SQUARED_DIFFERENCE] = true,
	};

	if (!kinds[op->kind] || neutron_type_size(op->outputs->type) != 1)
		return false;
	for (uint32_t i = 0; i < 2; i++)
		if (!is_computed(op, i) || op_bytes(&op->inputs[i]) != op_bytes(op->outputs))
			return false;
	return true;
}

/* Two tables of one tensor combine into a third, as in x * LOGISTIC(x). */
static int try_two_tables(struct scheduler *scheduler)
{
	const struct plan_step *step = current_step(scheduler);
	uint8_t keys[OP_TABLE_SIZE], table[OP_TABLE_SIZE];
	struct op_tensor operands[3];
	struct value *values[2], source;
	struct op op = step->op;
	const void *inputs[2];
	struct piece piece;

	if (!combines_bytes(&op))
		return 0;
	for (uint32_t i = 0; i < 2; i++)
		values[i] = &scheduler->values[step->inputs[i]];
	if (!values_are_akin(values[0], values[1]))
		return 0;

	for (uint32_t i = 0; i < OP_TABLE_SIZE; i++)
		keys[i] = (uint8_t)i;
	for (uint32_t i = 0; i < 3; i++) {
		operands[i] = i < 2 ? op.inputs[i] : op.outputs[0];
		operands[i].rank = 1;
		operands[i].shape[0] = OP_TABLE_SIZE;
	}
	for (uint32_t i = 0; i < 2; i++)
		inputs[i] = values[i]->pieces->table ?: keys;
	op.inputs = operands;
	op.outputs = operands + 2;
	if (op_evaluate(&op, inputs, (void *[]){ table }, NULL))
		return 0;

	piece = *values[0]->pieces;
	piece.table = NULL;
	source = (struct value){ .piece_count = 1, .pieces = &piece };
	return look_up(scheduler, &source, table);
}

static int add_operator(struct scheduler *scheduler)
{
	const struct plan_step *step = current_step(scheduler);
	const struct task task = {
		.kind = TASK_OPERATOR,
		.stage = TIMED_AS_HOST,
		.input_count = step->op.input_count,
		.output_count = step->op.output_count,
	};
	int ret = 0;

	if (!scheduler->options->plain)
		ret = try_movement(scheduler) ?: try_table(scheduler) ?: try_two_tables(scheduler);
	if (ret)
		return MIN(ret, 0);
	return add_task(scheduler, task, &step->op, step->inputs, step->outputs);
}

int scheduler_add_host_step(struct scheduler *scheduler)
{
	if (current_step(scheduler)->kind != PLAN_HOST)
		return add_conversion(scheduler);
	return add_operator(scheduler);
}
