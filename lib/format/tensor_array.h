/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_TENSOR_ARRAY_H
#define FORMAT_TENSOR_ARRAY_H

#include <stdint.h>

#include <neutron/error.h>
#include <neutron/model.h>

#include "format/microcode.h"

/*
 * The array through which the firmware finds a job's tensors. The order for silicon is the one in
 * which NXP's microcode numbers them. The rest is inferred, and can be changed at run time: that an
 * entry is a u32 offset from the start of the job buffer, and that RUN counts every entry.
 */
#define TENSOR_ORDER_SILICON "inputs,weights,outputs,kernels,scratch"
#define TENSOR_ORDER_VIRT "inputs,outputs,weights,scratch,profile,debug,kernels"

#define TENSOR_ARRAY_ENTRY_BYTES 4
#define TENSOR_ARRAY_MAX_ENTRY_BYTES 16
#define TENSOR_ARRAY_MAX_EXTRA_COUNT 8

enum tensor_group {
	TENSOR_GROUP_INPUTS,
	TENSOR_GROUP_OUTPUTS,
	TENSOR_GROUP_WEIGHTS,
	TENSOR_GROUP_SCRATCH,
	TENSOR_GROUP_PROFILE,
	TENSOR_GROUP_DEBUG,
	TENSOR_GROUP_KERNELS,
	TENSOR_GROUP_COUNT,
};

/* A member that is zero, or a NULL pointer to it all, means the default for the microcode. */
struct tensor_order {
	unsigned int count;
	enum tensor_group groups[TENSOR_GROUP_COUNT];
	unsigned int entry_bytes; /* the offset comes first, and zeros fill the rest */
	int extra_count; /* what RUN counts beyond the entries */
};

/* The array of one graph. */
struct tensor_array {
	uint32_t entry_count;
	uint32_t entry_bytes;
	uint32_t tensor_count; /* the argument of RUN */
	int first_entry[TENSOR_GROUP_COUNT]; /* -1 for a group that the order leaves out */
};

/* The group's word in an order. */
const char *tensor_group_name(enum tensor_group group);
/* How many tensors a group has, and the size that the microcode declares for one of them. */
uint32_t tensor_group_count(const struct microcode *microcode, enum tensor_group group);
uint32_t tensor_group_bytes(const struct microcode *microcode, enum tensor_group group,
			    uint32_t index);

/*
 * @text is a list like TENSOR_ORDER_SILICON, in which only inputs and outputs are required. The
 * words "entry=8" and "count=+1" may join it, or stand alone.
 */
int tensor_order_parse(const char *text, struct tensor_order *order, struct neutron_error *error);

/* Of @microcode, this reads the build hash, the counts and the sizes of profile and debug. */
struct tensor_array tensor_array_describe(const struct tensor_order *order,
					  const struct microcode *microcode);
struct tensor_array tensor_array_of_graph(const struct tensor_order *order,
					  const struct neutron_graph *graph);

/* The room that is enough for any order. */
uint32_t tensor_array_max_bytes(const struct neutron_graph *graph);

/* @index counts within the group. For a group that is left out, set does nothing and get gives -1. */
void tensor_array_set(const struct tensor_array *array, void *entries, enum tensor_group group,
		      uint32_t index, uint32_t offset);
int64_t tensor_array_get(const struct tensor_array *array, const void *entries,
			 enum tensor_group group, uint32_t index);

#endif
