// SPDX-License-Identifier: MIT
/* Where each storage of a schedule lies. */
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "ir/memory.h"
#include "runner/schedule.h"

/* The same byte, in the outermost storage that holds it. */
static struct place resolve(struct schedule *schedule, struct place place)
{
	struct storage *storages = schedule->storages;

	while (place.storage != NO_STORAGE && storages[place.storage].home == HOME_INSIDE) {
		struct place *inside = &storages[place.storage].inside;
		const struct storage *outer = &storages[inside->storage];

		/* Halve the path, so that long chains of views cost little. */
		if (outer->home == HOME_INSIDE)
			*inside = (struct place){ outer->inside.storage,
						  outer->inside.offset + inside->offset };
		place = (struct place){ inside->storage, inside->offset + place.offset };
	}
	return place;
}

/* Put the storage at @part inside the one at @whole, if those @bytes are all that it has. */
static bool nest(struct schedule *schedule, struct place part, struct place whole, size_t bytes)
{
	struct storage *inner = &schedule->storages[part.storage];
	struct storage *outer = &schedule->storages[whole.storage];

	if (inner == outer || inner->home != HOME_ARENA || inner->bytes != bytes)
		return false;
	/* An output must be aligned, and must not change when the next input is set. */
	if (inner->holds_output && (outer->holds_input || outer->home == HOME_CONSTANT))
		return false;
	if (inner->holds_input && outer->holds_output)
		return false;

	inner->home = HOME_INSIDE;
	inner->inside = whole;
	outer->holds_input |= inner->holds_input;
	outer->holds_output |= inner->holds_output;
	return true;
}

/* The source's producer can write to the target itself, or the target's readers read the source. */
static bool replace_with_view(struct schedule *schedule, const struct task *task)
{
	struct place sides[2];
	size_t bytes;

	if (task->kind != TASK_COPY || task->copy->table ||
	    !strided_is_contiguous(&task->copy->map))
		return false;
	for (int side = FROM; side <= TO; side++) {
		sides[side] = resolve(schedule, task_operands(schedule, task)[side]);
		sides[side].offset += task->copy->map.offset[side];
	}
	bytes = strided_bytes(&task->copy->map);
	return nest(schedule, sides[FROM], sides[TO], bytes) ||
	       nest(schedule, sides[TO], sides[FROM], bytes);
}

static void drop_copies(struct schedule *schedule)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < schedule->task_count; i++)
		if (!replace_with_view(schedule, &schedule->tasks[i]))
			schedule->tasks[kept++] = schedule->tasks[i];
	schedule->task_count = kept;
}

/* The tasks that touch a storage: how many operands read it and write it, and the last of each. */
struct usage {
	uint32_t reads, writes;
	uint32_t reader, writer;
	uint32_t endpoints;
};

static void find_usage(struct schedule *schedule, struct usage *usage, struct memory_block *blocks)
{
	for (uint32_t n = 0; n < schedule->task_count; n++) {
		const struct task *task = &schedule->tasks[n];

		for (uint32_t i = 0; i < task->input_count + task->output_count; i++) {
			struct place *place = &task_operands(schedule, task)[i];
			struct usage *used;

			*place = resolve(schedule, *place);
			if (place->storage == NO_STORAGE)
				continue;
			used = &usage[place->storage];
			if (!used->reads && !used->writes)
				blocks[place->storage].first = n;
			blocks[place->storage].last = n;
			if (i < task->input_count) {
				used->reads++;
				used->reader = n;
			} else {
				used->writes++;
				used->writer = n;
			}
		}
	}
}

static void find_output_shortcut(struct schedule *schedule, const struct usage *usage,
				 uint32_t index, size_t bytes)
{
	struct endpoint *output = &schedule->endpoints[NEUTRON_OUTPUT][index];
	const struct usage *used = &usage[output->place.storage];
	struct storage *source;
	struct task *task;

	if (used->reads || used->writes != 1 || used->endpoints != 1 ||
	    schedule->storages[output->place.storage].home != HOME_ARENA)
		return;
	task = &schedule->tasks[used->writer];
	if (task->kind != TASK_DEQUANTIZE ||
	    task->conversion.extent.pixels * sizeof(float) != bytes)
		return;
	source = &schedule->storages[task_operands(schedule, task)->storage];
	if (source->holds_input)
		return;

	source->holds_output = true;
	task->output = (int32_t)index;
	output->tasks[output->task_count++] = used->writer;
}

static void find_input_shortcut(struct schedule *schedule, const struct usage *usage,
				uint32_t index, size_t bytes)
{
	struct endpoint *input = &schedule->endpoints[NEUTRON_INPUT][index];
	int32_t storage = input->place.storage;

	if (usage[storage].writes || usage[storage].endpoints != 1 ||
	    schedule->storages[storage].bytes != bytes)
		return;
	while (input->task_count < SHORTCUT_MAX_TASKS && usage[storage].reads == 1 &&
	       schedule->storages[storage].home == HOME_ARENA) {
		struct task *task = &schedule->tasks[usage[storage].reader];
		int32_t next;

		if (task->kind != TASK_COPY && task->kind != TASK_QUANTIZE)
			break;
		next = task_operands(schedule, task)[TO].storage;
		if (schedule->storages[next].holds_output)
			break;

		task->input = (int32_t)index;
		input->tasks[input->task_count++] = usage[storage].reader;
		storage = next;
		if (usage[next].writes != 1 || usage[next].endpoints)
			break;
	}
	schedule->storages[storage].holds_input = true;
}

static void find_shortcuts(struct schedule *schedule, const struct ir_graph *ir,
			   const struct usage *usage)
{
	for (uint32_t i = 0; i < ir->output_count; i++)
		find_output_shortcut(schedule, usage, i,
				     ir_tensor_bytes(&ir->tensors[ir->outputs[i]]));
	for (uint32_t i = 0; i < ir->input_count; i++)
		find_input_shortcut(schedule, usage, i,
				    ir_tensor_bytes(&ir->tensors[ir->inputs[i]]));
}

static void resolve_endpoints(struct schedule *schedule, enum neutron_direction direction,
			      uint32_t count, struct usage *usage)
{
	for (uint32_t i = 0; i < count; i++) {
		struct place *place = &schedule->endpoints[direction][i].place;

		*place = resolve(schedule, *place);
		usage[place->storage].endpoints++;
	}
}

static int lay_out_arena(struct schedule *schedule, const struct usage *usage,
			 struct memory_block *blocks, struct neutron_error *error)
{
	uint64_t total;
	int ret;

	for (uint32_t i = 0; i < schedule->storage_count; i++) {
		const struct storage *storage = &schedule->storages[i];

		if (storage->home != HOME_ARENA)
			continue;
		if (storage->holds_input || storage->holds_output)
			blocks[i] = (struct memory_block){ .size = storage->bytes,
							   .last = schedule->task_count };
		else if (usage[i].reads || usage[i].writes)
			blocks[i].size = storage->bytes;
	}
	ret = memory_plan(blocks, schedule->storage_count, SCHEDULE_ALIGNMENT, &total, error);
	if (ret)
		return ret;
	if (total > SCHEDULE_MAX_BYTES)
		return failure(error, -E2BIG,
			       "the model's tensors need %llu MiB; the limit is %llu",
			       (unsigned long long)total >> 20,
			       (unsigned long long)SCHEDULE_MAX_BYTES >> 20);

	for (uint32_t i = 0; i < schedule->storage_count; i++)
		if (schedule->storages[i].home == HOME_ARENA)
			schedule->storages[i].arena_offset = blocks[i].offset;
	schedule->arena_bytes = align_up(total, SCHEDULE_ALIGNMENT);
	return 0;
}

int schedule_place(struct schedule *schedule, const struct plan *plan,
		   const struct schedule_options *options, struct neutron_error *error)
{
	struct memory_block *blocks = calloc(schedule->storage_count + 1, sizeof(*blocks));
	struct usage *usage = calloc(schedule->storage_count + 1, sizeof(*usage));
	int ret = blocks && usage ? 0 : out_of_memory(error);

	if (!ret) {
		if (!options->plain)
			drop_copies(schedule);
		find_usage(schedule, usage, blocks);
		resolve_endpoints(schedule, NEUTRON_INPUT, plan->ir.input_count, usage);
		resolve_endpoints(schedule, NEUTRON_OUTPUT, plan->ir.output_count, usage);
		if (!options->plain)
			find_shortcuts(schedule, &plan->ir, usage);
		ret = lay_out_arena(schedule, usage, blocks, error);
	}
	free(usage);
	free(blocks);
	return ret;
}
