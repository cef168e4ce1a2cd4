// SPDX-License-Identifier: MIT
#include "format/tensor_array.h"

#include <stdbool.h>

#include "base/error.h"
#include "base/util.h"

#define REQUIRED_GROUPS (1u << TENSOR_GROUP_INPUTS | 1u << TENSOR_GROUP_OUTPUTS)

static const char *const group_names[TENSOR_GROUP_COUNT] = {
	"inputs", "outputs", "weights", "scratch", "profile", "debug", "kernels",
};

static enum tensor_group find_group(const char *name, size_t length)
{
	enum tensor_group group = 0;

	while (group < TENSOR_GROUP_COUNT && (strlen(group_names[group]) != length ||
					      memcmp(group_names[group], name, length) != 0))
		group++;
	return group;
}

int tensor_order_parse(const char *text, struct tensor_order *order, struct neutron_error *error)
{
	struct tensor_order parsed = { 0 };
	const char *name = text;
	unsigned int seen = 0;

	do {
		size_t length = strcspn(name, ",");
		enum tensor_group group = find_group(name, length);

		if (group == TENSOR_GROUP_COUNT || seen & 1u << group) {
			seen = 0;
			break;
		}
		seen |= 1u << group;
		parsed.groups[parsed.count++] = group;
		name += length;
	} while (*name++);

	if ((seen & REQUIRED_GROUPS) != REQUIRED_GROUPS)
		return failure(
			error, -EINVAL,
			"invalid tensor order \"%.128s\": list inputs, outputs and any others of %s, once each",
			text, TENSOR_ARRAY_DEFAULT_ORDER);
	*order = parsed;
	return 0;
}

struct tensor_array tensor_array_describe(const struct tensor_order *order, uint32_t input_count,
					  uint32_t output_count)
{
	bool is_default = !order || !order->count;
	unsigned int count = is_default ? TENSOR_GROUP_COUNT : order->count;
	struct tensor_array array = { 0 };

	for (unsigned int i = 0; i < TENSOR_GROUP_COUNT; i++)
		array.first_entry[i] = -1;
	for (unsigned int i = 0; i < count; i++) {
		enum tensor_group group = is_default ? i : order->groups[i];

		array.first_entry[group] = (int)array.entry_count;
		if (group == TENSOR_GROUP_INPUTS)
			array.entry_count += input_count;
		else if (group == TENSOR_GROUP_OUTPUTS)
			array.entry_count += output_count;
		else
			array.entry_count++;
	}
	return array;
}

static size_t entry_offset(const struct tensor_array *array, enum tensor_group group,
			   uint32_t index)
{
	return ((size_t)array->first_entry[group] + index) * TENSOR_ARRAY_ENTRY_BYTES;
}

void tensor_array_set(const struct tensor_array *array, void *entries, enum tensor_group group,
		      uint32_t index, uint32_t offset)
{
	if (array->first_entry[group] >= 0)
		store_u32((uint8_t *)entries + entry_offset(array, group, index), offset);
}

int64_t tensor_array_get(const struct tensor_array *array, const void *entries,
			 enum tensor_group group, uint32_t index)
{
	if (array->first_entry[group] < 0)
		return -1;
	return load_u32((const uint8_t *)entries + entry_offset(array, group, index));
}
