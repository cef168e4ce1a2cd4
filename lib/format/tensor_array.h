/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_TENSOR_ARRAY_H
#define FORMAT_TENSOR_ARRAY_H

#include <stdint.h>

#include <neutron/error.h>

/*
 * The array through which the firmware finds a job's tensors. Its format is not public, and this is
 * a hypothesis that silicon has not confirmed: each entry is a u32 offset from the start of the job
 * buffer, and the entries come in groups, in an order that can be chosen at run time.
 */
#define TENSOR_ARRAY_ENTRY_BYTES 4
#define TENSOR_ARRAY_DEFAULT_ORDER "inputs,outputs,weights,scratch,profile,debug,kernels"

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

/* Zeroed, or a NULL pointer to it, means the default order. */
struct tensor_order {
	unsigned int count;
	enum tensor_group groups[TENSOR_GROUP_COUNT];
};

/* The array of one graph. */
struct tensor_array {
	uint32_t entry_count;
	int first_entry[TENSOR_GROUP_COUNT]; /* -1 for a group that the order leaves out */
};

/* @text is like TENSOR_ARRAY_DEFAULT_ORDER. Only inputs and outputs are required. */
int tensor_order_parse(const char *text, struct tensor_order *order, struct neutron_error *error);

struct tensor_array tensor_array_describe(const struct tensor_order *order, uint32_t input_count,
					  uint32_t output_count);

/* @index counts within the group. For a group that is left out, set does nothing and get gives -1. */
void tensor_array_set(const struct tensor_array *array, void *entries, enum tensor_group group,
		      uint32_t index, uint32_t offset);
int64_t tensor_array_get(const struct tensor_array *array, const void *entries,
			 enum tensor_group group, uint32_t index);

#endif
