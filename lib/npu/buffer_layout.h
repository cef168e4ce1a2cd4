/* SPDX-License-Identifier: MIT */
#ifndef NPU_BUFFER_LAYOUT_H
#define NPU_BUFFER_LAYOUT_H

#include <neutron/job.h>

#include "format/limits.h"
#include "npu/backend/backend.h"

#define DIRECTION_COUNT 2

/*
 * Where everything lies in a job buffer. What the CPU writes once comes first, then what only the
 * NPU touches, then one tensor set for each job. In a set the inputs are adjacent and so are the
 * outputs and the profile, so each side is one range to sync, which shares no cache line.
 */
struct buffer_layout {
	struct region microcode;
	struct region weights;
	struct region kernels;
	uint32_t tensor_arrays;
	uint32_t tensor_array_stride;
	uint32_t constant_bytes;
	struct region scratch;
	struct region debug;

	/* Of the first set. */
	struct region tensors[DIRECTION_COUNT][LIMIT_GRAPH_TENSORS];
	struct region profile;
	struct region sides[DIRECTION_COUNT];
	uint32_t set_stride;
	uint32_t tensor_alignment;

	uint64_t size;
};

int buffer_layout_plan(struct buffer_layout *layout, const struct neutron_graph *graph,
		       uint32_t set_count, bool shareable, struct neutron_error *error);

/* Where a region of the first set lies in set @set. */
static inline struct region region_in_set(const struct buffer_layout *layout, struct region region,
					  uint32_t set)
{
	return (struct region){ region.offset + set * layout->set_stride, region.size };
}

static inline uint32_t tensor_array_of_set(const struct buffer_layout *layout, uint32_t set)
{
	return layout->tensor_arrays + set * layout->tensor_array_stride;
}

#endif
