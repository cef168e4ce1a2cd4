// SPDX-License-Identifier: MIT
#include "format/tensor_array.h"

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"
#include "base/util.h"

#define REQUIRED_GROUPS (1u << TENSOR_GROUP_INPUTS | 1u << TENSOR_GROUP_OUTPUTS)

static const char *const group_names[TENSOR_GROUP_COUNT] = {
	"inputs", "outputs", "weights", "scratch", "profile", "debug", "kernels",
};

static const struct tensor_order virt_order = {
	.count = TENSOR_GROUP_COUNT,
	.groups = { TENSOR_GROUP_INPUTS, TENSOR_GROUP_OUTPUTS, TENSOR_GROUP_WEIGHTS,
		    TENSOR_GROUP_SCRATCH, TENSOR_GROUP_PROFILE, TENSOR_GROUP_DEBUG,
		    TENSOR_GROUP_KERNELS },
};

static const struct tensor_order silicon_order = {
	.count = 5,
	.groups = { TENSOR_GROUP_INPUTS, TENSOR_GROUP_WEIGHTS, TENSOR_GROUP_OUTPUTS,
		    TENSOR_GROUP_KERNELS, TENSOR_GROUP_SCRATCH },
};

const char *tensor_group_name(enum tensor_group group)
{
	return group_names[group];
}

uint32_t tensor_group_count(const struct microcode *microcode, enum tensor_group group)
{
	if (group == TENSOR_GROUP_INPUTS)
		return microcode->input_count;
	return group == TENSOR_GROUP_OUTPUTS ? microcode->output_count : 1;
}

uint32_t tensor_group_bytes(const struct microcode *microcode, enum tensor_group group,
			    uint32_t index)
{
	switch (group) {
	case TENSOR_GROUP_INPUTS:
		return microcode_input_bytes(microcode, index);
	case TENSOR_GROUP_OUTPUTS:
		return microcode_output_bytes(microcode, index);
	case TENSOR_GROUP_WEIGHTS:
		return microcode->weights_bytes;
	case TENSOR_GROUP_SCRATCH:
		return microcode->scratch_bytes;
	case TENSOR_GROUP_PROFILE:
		return microcode->profile_bytes;
	case TENSOR_GROUP_DEBUG:
		return microcode->debug_bytes;
	default:
		return microcode->kernels_bytes;
	}
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return strlen(word) == length && !memcmp(word, text, length);
}

/* @seen has a bit for each group so far. */
static bool parse_word(const char *text, size_t length, struct tensor_order *order,
		       unsigned int *seen)
{
	char word[24];

	for (enum tensor_group group = 0; group < TENSOR_GROUP_COUNT; group++) {
		if (is_word(text, length, group_names[group]) && !(*seen & 1u << group)) {
			*seen |= 1u << group;
			order->groups[order->count++] = group;
			return true;
		}
	}
	for (unsigned int bytes = TENSOR_ARRAY_ENTRY_BYTES; bytes <= TENSOR_ARRAY_MAX_ENTRY_BYTES;
	     bytes += TENSOR_ARRAY_ENTRY_BYTES) {
		snprintf(word, sizeof(word), "entry=%u", bytes);
		if (is_word(text, length, word) && !order->entry_bytes) {
			order->entry_bytes = bytes;
			return true;
		}
	}
	for (int extra = -TENSOR_ARRAY_MAX_EXTRA_COUNT; extra <= TENSOR_ARRAY_MAX_EXTRA_COUNT;
	     extra++) {
		snprintf(word, sizeof(word), "count=%+d", extra);
		if (is_word(text, length, word) && !order->extra_count) {
			order->extra_count = extra;
			return true;
		}
	}
	return false;
}

int tensor_order_parse(const char *text, struct tensor_order *order, struct neutron_error *error)
{
	struct tensor_order parsed = { 0 };
	const char *word = text;
	unsigned int seen = 0;
	bool valid;

	do {
		size_t length = strcspn(word, ",");

		valid = parse_word(word, length, &parsed, &seen);
		word += length;
	} while (valid && *word++);

	if (!valid || (seen && (seen & REQUIRED_GROUPS) != REQUIRED_GROUPS))
		return failure(
			error, -EINVAL,
			"invalid tensor order \"%.96s\": list inputs, outputs and any of weights, kernels, scratch, profile, debug, entry=4|8|12|16 and count=-%d..+%d, once each",
			text, TENSOR_ARRAY_MAX_EXTRA_COUNT, TENSOR_ARRAY_MAX_EXTRA_COUNT);
	*order = parsed;
	return 0;
}

/* The firmware may derive a position from the count, so silicon gets no entry that it lacks. */
static struct tensor_order default_order(const struct microcode *microcode)
{
	struct tensor_order order = silicon_order;

	if (microcode->build_hash == MICROCODE_VIRT_MARKER)
		return virt_order;
	if (microcode->profile_bytes)
		order.groups[order.count++] = TENSOR_GROUP_PROFILE;
	if (microcode->debug_bytes)
		order.groups[order.count++] = TENSOR_GROUP_DEBUG;
	return order;
}

struct tensor_array tensor_array_describe(const struct tensor_order *order,
					  const struct microcode *microcode)
{
	const struct tensor_order chosen = order ? *order : (struct tensor_order){ 0 };
	const struct tensor_order listed = chosen.count ? chosen : default_order(microcode);
	struct tensor_array array = { .entry_bytes =
					      chosen.entry_bytes ?: TENSOR_ARRAY_ENTRY_BYTES };

	for (unsigned int i = 0; i < TENSOR_GROUP_COUNT; i++)
		array.first_entry[i] = -1;
	for (unsigned int i = 0; i < listed.count; i++) {
		array.first_entry[listed.groups[i]] = (int)array.entry_count;
		array.entry_count += tensor_group_count(microcode, listed.groups[i]);
	}
	array.tensor_count = MAX((int)array.entry_count + chosen.extra_count, 1);
	return array;
}

struct tensor_array tensor_array_of_graph(const struct tensor_order *order,
					  const struct neutron_graph *graph)
{
	const struct microcode header = {
		.build_hash = graph->build_hash,
		.profile_bytes = graph->profile_bytes,
		.debug_bytes = graph->debug_bytes,
		.input_count = graph->input_count,
		.output_count = graph->output_count,
	};

	return tensor_array_describe(order, &header);
}

uint32_t tensor_array_max_bytes(const struct neutron_graph *graph)
{
	return (tensor_array_of_graph(&virt_order, graph).entry_count +
		TENSOR_ARRAY_MAX_EXTRA_COUNT) *
	       TENSOR_ARRAY_MAX_ENTRY_BYTES;
}

static size_t entry_offset(const struct tensor_array *array, enum tensor_group group,
			   uint32_t index)
{
	return ((size_t)array->first_entry[group] + index) * array->entry_bytes;
}

void tensor_array_set(const struct tensor_array *array, void *entries, enum tensor_group group,
		      uint32_t index, uint32_t offset)
{
	uint8_t *entry;

	if (array->first_entry[group] < 0)
		return;
	entry = (uint8_t *)entries + entry_offset(array, group, index);
	memset(entry, 0, array->entry_bytes);
	store_u32(entry, offset);
}

int64_t tensor_array_get(const struct tensor_array *array, const void *entries,
			 enum tensor_group group, uint32_t index)
{
	if (array->first_entry[group] < 0)
		return -1;
	return load_u32((const uint8_t *)entries + entry_offset(array, group, index));
}
