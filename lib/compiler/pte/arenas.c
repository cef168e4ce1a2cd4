// SPDX-License-Identifier: MIT
#include "compiler/pte/arenas.h"

#include <stdlib.h>

#include "base/util.h"
#include "ir/memory.h"
#include "format/limits.h"

/* ExecuTorch's own. */
#define TENSOR_ALIGNMENT 16

struct tenant {
	uint32_t memory_id, index;
	bool persistent;
	struct memory_block block; /* empty until it is found to be in use */
};

struct fb_vector step_scratch(const struct dataflow *flow, const struct step *step)
{
	const struct pte_instruction *call =
		step->call ? NULL : flow->nodes[step->node].instruction;

	if (!call || call->type != PTE_DELEGATE_CALL)
		return (struct fb_vector){ 0 };
	return fb_vector(call->table, PTE_CALL_SCRATCH, FB_OFFSET_SIZE);
}

static void use(const struct dataflow *flow, struct tenant *tenants, const int32_t *tensors,
		uint32_t count, uint32_t time)
{
	for (uint32_t i = 0; i < count; i++) {
		int32_t storage = flow->tensors[tensors[i]].storage;
		struct memory_block *block;

		if (storage == IR_NONE || tenants[storage].persistent)
			continue;
		block = &tenants[storage].block;
		if (!block->size)
			*block = (struct memory_block){ flow->storages[storage].bytes, time, time,
							0 };
		block->last = time;
	}
}

static void list_storages(const struct schedule *schedule, struct tenant *tenants)
{
	const struct dataflow *flow = schedule->analysis.flow;
	uint32_t end = schedule->step_count + 1;

	for (uint32_t i = 0; i < flow->storage_count; i++) {
		const struct storage *storage = &flow->storages[i];

		tenants[i] = (struct tenant){ storage->memory_id, i, storage->persistent, { 0 } };
		if (storage->persistent)
			tenants[i].block =
				(struct memory_block){ storage->bytes, 0, end, storage->offset };
	}
	use(flow, tenants, flow->graph->inputs, flow->graph->input_count, 0);
	for (uint32_t i = 0; i < schedule->step_count; i++) {
		const struct step *step = &schedule->steps[i];

		use(flow, tenants, step->inputs, step->input_count, i + 1);
		use(flow, tenants, step->outputs, step->output_count, i + 1);
	}
	use(flow, tenants, flow->graph->outputs, flow->graph->output_count, end);
}

static int list_scratch(const struct schedule *schedule, const struct arenas *arenas,
			struct tenant *tenants, struct neutron_error *error)
{
	uint32_t index = schedule->analysis.flow->storage_count;

	for (uint32_t step = 0; step < schedule->step_count; step++) {
		struct fb_vector areas =
			step_scratch(schedule->analysis.flow, &schedule->steps[step]);

		for (uint32_t i = 0; i < areas.count; i++, index++) {
			struct fb_table area = fb_table_at(areas, i);
			struct fb_table allocation = fb_table(area, PTE_SCRATCH_ALLOCATION);
			struct tenant *tenant = &tenants[index];

			tenant->memory_id = fb_u32(allocation, PTE_ALLOCATION_MEMORY_ID, 0);
			tenant->index = index;
			tenant->block.size = fb_u64(area, PTE_SCRATCH_SIZE, 0);
			tenant->block.first = tenant->block.last = step + 1;
			if (tenant->memory_id >= arenas->count || tenant->block.size > UINT32_MAX)
				return failure(
					error, -EBADMSG,
					"a delegate's scratch lies outside the planned memory");
		}
	}
	return 0;
}

static int compare_tenants(const void *left, const void *right)
{
	const struct tenant *a = left, *b = right;

	if (a->memory_id != b->memory_id)
		return a->memory_id < b->memory_id ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

/* An arena that holds nothing but buffers may be shared with other methods, so it stays as it is. */
static int plan_arena(const struct tenant *tenants, size_t count, struct memory_block *blocks,
		      const struct arenas *arenas, struct neutron_error *error)
{
	bool may_be_shared = true;
	uint64_t total;

	for (size_t i = 0; i < count; i++) {
		blocks[i] = tenants[i].block;
		may_be_shared &= tenants[i].persistent;
	}
	if (!may_be_shared) {
		int ret = memory_plan(blocks, count, TENSOR_ALIGNMENT, &total, error);

		if (ret)
			return ret;
		arenas->sizes[tenants->memory_id] = (int64_t)total;
	}
	for (size_t i = 0; i < count; i++)
		arenas->offsets[tenants[i].index] = blocks[i].size ? blocks[i].offset : 0;
	return 0;
}

int arenas_plan(const struct schedule *schedule, struct arenas *arenas, struct neutron_error *error)
{
	const struct dataflow *flow = schedule->analysis.flow;
	struct fb_vector sizes =
		fb_vector(flow->method->table, PTE_PLAN_NON_CONST_BUFFER_SIZES, sizeof(int64_t));
	uint64_t count = flow->storage_count;
	struct memory_block *blocks;
	struct tenant *tenants;
	int ret;

	for (uint32_t i = 0; i < schedule->step_count; i++)
		count += step_scratch(flow, &schedule->steps[i]).count;
	ret = limit_check(count, LIMIT_VALUES, "planned tensors and scratch areas", error);
	if (ret)
		return ret;
	arenas->count = sizes.count;
	arenas->sizes = ir_alloc(flow->graph, sizes.count, sizeof(*arenas->sizes));
	arenas->offsets = ir_alloc(flow->graph, count, sizeof(*arenas->offsets));
	tenants = ir_alloc(flow->graph, count, sizeof(*tenants));
	blocks = ir_alloc(flow->graph, count, sizeof(*blocks));
	if (!arenas->sizes || !arenas->offsets || !tenants || !blocks)
		return out_of_memory(error);
	for (uint32_t i = 0; i < sizes.count; i++)
		arenas->sizes[i] = fb_i64_at(sizes, i);

	list_storages(schedule, tenants);
	ret = list_scratch(schedule, arenas, tenants, error);
	qsort(tenants, count, sizeof(*tenants), compare_tenants);
	for (size_t first = 0, end; !ret && first < count; first = end) {
		for (end = first;
		     end < count && tenants[end].memory_id == tenants[first].memory_id;)
			end++;
		if (tenants[first].memory_id)
			ret = plan_arena(tenants + first, end - first, blocks, arenas, error);
	}
	return ret;
}
