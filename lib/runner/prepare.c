// SPDX-License-Identifier: MIT
/* Making a schedule ready to run, and independent of the model's file. */
#include "base/array.h"
#include "base/error.h"
#include "base/util.h"
#include "runner/schedule.h"

/* A pointer of ours into the file. */
struct loan {
	const void **pointer;
	size_t first, end;
};

struct loans {
	struct neutron_blob file;
	struct loan *list;
	size_t count;
	bool failed;
};

static void note_loan(struct loans *loans, const void **pointer, size_t bytes)
{
	size_t first = (uintptr_t)*pointer - (uintptr_t)loans->file.data;
	struct loan *list;

	if (!*pointer || first >= loans->file.size)
		return;
	list = array_make_room(loans->list, loans->count, sizeof(*list));
	if (!list) {
		loans->failed = true;
		return;
	}
	loans->list = list;
	list[loans->count++] =
		(struct loan){ pointer, first, MIN(first + bytes, loans->file.size) };
}

static const struct op_tensor *copy_operands(struct schedule *schedule, struct loans *loans,
					     const struct op_tensor *operands, uint32_t count)
{
	struct op_tensor *copies = arena_alloc(&schedule->memory, count, sizeof(*copies));

	loans->failed |= !copies;
	for (uint32_t i = 0; copies && i < count; i++) {
		copies[i] = operands[i];
		note_loan(loans, &copies[i].data, op_bytes(&copies[i]));
		note_loan(loans, &copies[i].channels.scales,
			  copies[i].channels.count * sizeof(float));
	}
	return copies;
}

static int by_first_byte(const void *a, const void *b)
{
	size_t x = ((const struct loan *)a)->first, y = ((const struct loan *)b)->first;

	return (x > y) - (x < y);
}

/* Constants that share bytes in the file share them in the copy, so it is never the larger. */
static int repay(struct schedule *schedule, struct loans *loans, struct neutron_error *error)
{
	if (loans->failed)
		return out_of_memory(error);
	if (loans->count)
		qsort(loans->list, loans->count, sizeof(*loans->list), by_first_byte);

	for (size_t next = 0; next < loans->count;) {
		size_t first = loans->list[next].first, end = loans->list[next].end, last = next;
		uint8_t *copy;

		while (last + 1 < loans->count && loans->list[last + 1].first < end) {
			last++;
			end = MAX(end, loans->list[last].end);
		}
		copy = arena_alloc(&schedule->memory, end - first, 1);
		if (!copy)
			return out_of_memory(error);
		memcpy(copy, loans->file.data + first, end - first);
		for (; next <= last; next++)
			*loans->list[next].pointer = copy + (loans->list[next].first - first);
	}
	return 0;
}

/* @ops receives the operator of each task that has one, with its constants in our memory. */
static int own_constants(struct schedule *schedule, const struct plan *plan, struct op *ops,
			 struct neutron_blob file, struct neutron_error *error)
{
	struct loans loans = { .file = file };
	int ret;

	for (uint32_t i = 0; i < schedule->storage_count; i++)
		if (schedule->storages[i].home == HOME_CONSTANT)
			note_loan(&loans, &schedule->storages[i].constant,
				  schedule->storages[i].bytes);
	for (uint32_t i = 0; i < schedule->task_count; i++) {
		struct op *op = &ops[i];

		if (schedule->tasks[i].kind != TASK_OPERATOR)
			continue;
		*op = plan->steps[schedule->tasks[i].step].op;
		op->inputs = copy_operands(schedule, &loans, op->inputs, op->input_count);
		op->outputs = copy_operands(schedule, &loans, op->outputs, op->output_count);
	}
	ret = repay(schedule, &loans, error);
	free(loans.list);
	return ret;
}

int schedule_prepare(struct schedule *schedule, const struct plan *plan, struct neutron_blob file,
		     struct neutron_error *error)
{
	struct op *ops = calloc(schedule->task_count + 1, sizeof(*ops));
	int ret = ops ? own_constants(schedule, plan, ops, file, error) : out_of_memory(error);

	for (uint32_t i = 0; i < schedule->task_count && !ret; i++) {
		struct task *task = &schedule->tasks[i];

		if (task->kind == TASK_COPY)
			ret = mapped_copy_prepare(task->copy, &schedule->memory, error);
		if (task->kind != TASK_OPERATOR)
			continue;
		ret = op_prepare(&ops[i], &task->prepared, error);
		if (ret)
			error_prepend(error, "operator %u, %.100s", task->step,
				      plan->ir.nodes[task->step].name);
		else
			schedule->scratch_bytes =
				MAX(schedule->scratch_bytes, op_scratch_bytes(task->prepared));
	}
	free(ops);
	return ret;
}
