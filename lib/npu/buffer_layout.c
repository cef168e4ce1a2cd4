// SPDX-License-Identifier: MIT
#include "npu/buffer_layout.h"

#include <unistd.h>

#include "base/util.h"
#include "format/microcode.h"

#define CACHE_LINE_BYTES 64
#define BUFFER_ALIGNMENT (1u << 20)

/* The region is meaningful only if the cursor ends up within the limit. */
static struct region take(uint64_t *cursor, uint64_t size, uint32_t alignment)
{
	uint64_t offset = align_up(*cursor, alignment);

	*cursor = offset + size;
	return (struct region){ offset, size };
}

static void plan_shared(struct buffer_layout *layout, const struct neutron_graph *graph,
			uint32_t set_count, uint64_t *cursor)
{
	uint64_t stride = align_up(tensor_array_max_bytes(graph), CACHE_LINE_BYTES);

	layout->microcode = take(cursor, graph->microcode.size, CACHE_LINE_BYTES);
	layout->weights = take(cursor, graph->weights.size, CACHE_LINE_BYTES);
	/* As in a payload, in case the firmware looks for them there. */
	layout->kernels = take(cursor, graph->kernels.size, MICROCODE_BLOB_ALIGNMENT);
	layout->tensor_arrays = take(cursor, stride * set_count, CACHE_LINE_BYTES).offset;
	layout->tensor_array_stride = stride;
	layout->constant_bytes = *cursor;
	layout->scratch = take(cursor, graph->scratch_bytes, CACHE_LINE_BYTES);
	layout->debug = take(cursor, graph->debug_bytes, CACHE_LINE_BYTES);
}

static void plan_side(struct buffer_layout *layout, enum neutron_direction direction,
		      const struct neutron_tensor *const *tensors, uint32_t count, uint64_t *cursor)
{
	struct region *side = &layout->sides[direction];

	*side = take(cursor, 0, layout->tensor_alignment);
	for (uint32_t i = 0; i < count; i++)
		layout->tensors[direction][i] =
			take(cursor, tensors[i]->bytes, layout->tensor_alignment);
	side->size = *cursor - side->offset;
}

int buffer_layout_plan(struct buffer_layout *layout, const struct neutron_graph *graph,
		       uint32_t set_count, bool shareable, struct neutron_error *error)
{
	struct region *outputs = &layout->sides[NEUTRON_OUTPUT];
	uint64_t cursor = 0, first_set, stride;

	layout->tensor_alignment = shareable ? sysconf(_SC_PAGESIZE) : CACHE_LINE_BYTES;
	plan_shared(layout, graph, set_count, &cursor);

	first_set = align_up(cursor, layout->tensor_alignment);
	plan_side(layout, NEUTRON_INPUT, graph->inputs, graph->input_count, &cursor);
	plan_side(layout, NEUTRON_OUTPUT, graph->outputs, graph->output_count, &cursor);
	layout->profile = (struct region){ outputs->offset, 0 };
	if (graph->profile_bytes) {
		layout->profile = take(&cursor, graph->profile_bytes, layout->tensor_alignment);
		outputs->size = cursor - outputs->offset;
	}
	stride = align_up(cursor, layout->tensor_alignment) - first_set;
	layout->set_stride = stride;

	layout->size = align_up(first_set + stride * set_count, BUFFER_ALIGNMENT);
	if (layout->size > LIMIT_JOB_BUFFER_BYTES)
		return failure(error, -E2BIG,
			       "the graph needs %llu MiB for %u jobs; the limit is %u MiB",
			       (unsigned long long)(layout->size >> 20), set_count,
			       LIMIT_JOB_BUFFER_BYTES >> 20);
	return 0;
}
