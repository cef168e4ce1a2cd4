// SPDX-License-Identifier: MIT
#include "neutronctl/recording/array_format.h"

#include <stdlib.h>

#include "base/util.h"

#define MAX_SPANS (2 * LIMIT_GRAPH_TENSORS + TENSOR_GROUP_COUNT + BLOB_COUNT + 1)

/* What speaks for a format that fits. An earlier member outweighs all later ones. */
struct merit {
	int placed; /* groups that are not empty and have entries */
	int in_ranges; /* graphs whose inputs and outputs lie in the ranges that the job syncs */
	int is_ours;
	int evidence; /* empty groups whose entries point into the buffer, less those that do not */
	int plainness;
};

struct search {
	const struct recording *recording;
	const struct tensor_order *ours;
	struct array_format trial, best;
	struct merit merit; /* of the best */
	bool found;
};

/* The memory that one job uses, under the format on trial. */
struct placement {
	const struct recorded_job *job;
	struct tensor_array array;
	struct span spans[MAX_SPANS];
	size_t count;
	bool in_ranges;
};

static bool contains(struct span outer, struct span inner)
{
	return inner.start >= outer.start && inner.start + inner.size <= outer.start + outer.size;
}

static int by_start(const void *a, const void *b)
{
	const struct span *first = a, *second = b;

	return (first->start > second->start) - (first->start < second->start);
}

static void occupy(struct placement *placement, struct span span)
{
	if (span.size)
		placement->spans[placement->count++] = span;
}

static bool has_overlaps(struct placement *placement)
{
	const struct span *spans = placement->spans;

	qsort(placement->spans, placement->count, sizeof(*spans), by_start);
	for (size_t i = 1; i < placement->count; i++) {
		if (spans[i - 1].start + spans[i - 1].size > spans[i].start)
			return true;
	}
	return false;
}

static bool is_empty(const struct recorded_job *job, enum tensor_group group)
{
	return group != TENSOR_GROUP_INPUTS && group != TENSOR_GROUP_OUTPUTS &&
	       !tensor_group_bytes(&job->microcode, group, 0);
}

static uint32_t offset_of(const struct array_format *format, const struct placement *placement,
			  enum tensor_group group, uint32_t index)
{
	const struct recorded_job *job = placement->job;
	const uint32_t entry = tensor_array_get(&placement->array, job->array.data, group, index);

	return format->holds_addresses ? entry - (uint32_t)job->base : entry;
}

static bool place_tensor(struct placement *placement, enum tensor_group group, struct span span)
{
	const struct recorded_job *job = placement->job;
	const struct span range = group == TENSOR_GROUP_INPUTS ? job->inputs : job->outputs;

	if (group == TENSOR_GROUP_WEIGHTS || group == TENSOR_GROUP_KERNELS) {
		const enum recorded_blob blob =
			group == TENSOR_GROUP_WEIGHTS ? BLOB_WEIGHTS : BLOB_KERNELS;

		if (job->blobs[blob].place.size)
			return span.start == job->blobs[blob].place.start;
	}
	if (group == TENSOR_GROUP_INPUTS || group == TENSOR_GROUP_OUTPUTS)
		placement->in_ranges &= !range.size || contains(range, span);
	occupy(placement, span);
	return contains((struct span){ 0, job->buffer_bytes }, span);
}

static bool place_group(const struct array_format *format, struct placement *placement,
			enum tensor_group group, struct merit *merit)
{
	const struct recorded_job *job = placement->job;

	if (is_empty(job, group)) {
		const uint32_t offset = offset_of(format, placement, group, 0);

		merit->evidence += offset && offset <= job->buffer_bytes ? 1 : -1;
		/* What lies past the count could pass for any number of such entries. */
		return (uint32_t)placement->array.first_entry[group] < job->tensor_count;
	}
	merit->placed++;
	for (uint32_t i = 0; i < tensor_group_count(&job->microcode, group); i++) {
		const struct span span = { offset_of(format, placement, group, i),
					   tensor_group_bytes(&job->microcode, group, i) };

		if (!place_tensor(placement, group, span))
			return false;
	}
	return true;
}

static bool fits_job(const struct array_format *format, const struct recorded_job *job,
		     struct merit *merit)
{
	struct placement placement;
	size_t bytes;

	placement.job = job;
	placement.array = tensor_array_describe(&format->order, &job->microcode);
	placement.count = 0;
	placement.in_ranges = true;
	bytes = (size_t)placement.array.entry_count * placement.array.entry_bytes;
	if (placement.array.tensor_count != job->tensor_count || bytes > job->array.size)
		return false;

	for (unsigned int i = 0; i < format->order.count; i++) {
		if (!place_group(format, &placement, format->order.groups[i], merit))
			return false;
	}
	occupy(&placement, (struct span){ job->array_offset, bytes });
	for (size_t i = 0; i < BLOB_COUNT; i++)
		occupy(&placement, job->blobs[i].place);
	merit->in_ranges += placement.in_ranges;
	return !has_overlaps(&placement);
}

static int entry_place(const struct tensor_array *array, enum tensor_group group)
{
	return array->first_entry[group] < 0 ? -1 :
					       array->first_entry[group] * (int)array->entry_bytes;
}

/* Whether two orders take each group that is not empty from the same bytes of the array. */
static bool same_entries(const struct recording *recording, const struct tensor_order *a,
			 const struct tensor_order *b)
{
	for (uint32_t i = 0; i < recording->graph_count; i++) {
		const struct recorded_job *job = &recording->graphs[i];
		const struct tensor_array first = tensor_array_describe(a, &job->microcode);
		const struct tensor_array second = tensor_array_describe(b, &job->microcode);

		for (enum tensor_group group = 0; group < TENSOR_GROUP_COUNT; group++) {
			if (!is_empty(job, group) &&
			    entry_place(&first, group) != entry_place(&second, group))
				return false;
		}
	}
	return true;
}

static bool is_ours(const struct search *search)
{
	for (uint32_t i = 0; i < search->recording->graph_count; i++) {
		const struct microcode *microcode = &search->recording->graphs[i].microcode;
		const struct tensor_array ours = tensor_array_describe(search->ours, microcode);
		const struct tensor_array trial =
			tensor_array_describe(&search->trial.order, microcode);

		if (memcmp(ours.first_entry, trial.first_entry, sizeof(ours.first_entry)) != 0 ||
		    ours.tensor_count != trial.tensor_count)
			return false;
	}
	return true;
}

static int compare_facts(const struct merit *a, const struct merit *b)
{
	return a->placed - b->placed ?: a->in_ranges - b->in_ranges;
}

static int compare_taste(const struct merit *a, const struct merit *b)
{
	return a->is_ours - b->is_ours ?: a->evidence - b->evidence ?: a->plainness - b->plainness;
}

static void judge(struct search *search)
{
	const struct array_format *trial = &search->trial;
	struct merit merit = { 0 };
	bool is_ambiguous = false;
	int facts;

	for (uint32_t i = 0; i < search->recording->graph_count; i++) {
		if (!fits_job(trial, &search->recording->graphs[i], &merit))
			return;
	}
	merit.is_ours = is_ours(search);
	merit.plainness = -abs(trial->order.extra_count) - trial->holds_addresses;

	facts = search->found ? compare_facts(&merit, &search->merit) : 1;
	if (facts < 0)
		return;
	if (!facts)
		is_ambiguous = search->best.is_ambiguous ||
			       !same_entries(search->recording, &trial->order, &search->best.order);
	if (facts || compare_taste(&merit, &search->merit) > 0) {
		search->best = *trial;
		search->merit = merit;
	}
	search->best.is_ambiguous = is_ambiguous;
	search->found = true;
}

static void try_order(struct search *search)
{
	const struct recorded_job *first = &search->recording->graphs[0];
	struct array_format *trial = &search->trial;
	const struct tensor_array array = tensor_array_describe(&trial->order, &first->microcode);
	const int64_t extra = (int64_t)first->tensor_count - array.entry_count;

	if (array.first_entry[TENSOR_GROUP_INPUTS] < 0 ||
	    array.first_entry[TENSOR_GROUP_OUTPUTS] < 0 ||
	    llabs(extra) > TENSOR_ARRAY_MAX_EXTRA_COUNT)
		return;
	trial->order.extra_count = (int)extra;
	for (unsigned int bytes = TENSOR_ARRAY_ENTRY_BYTES; bytes <= TENSOR_ARRAY_MAX_ENTRY_BYTES;
	     bytes += TENSOR_ARRAY_ENTRY_BYTES) {
		trial->order.entry_bytes = bytes;
		trial->holds_addresses = false;
		judge(search);
		trial->holds_addresses = true;
		judge(search);
	}
}

/* Each digit of @number picks one of the groups that are left. False past the last such list. */
static bool order_of_number(uint32_t number, unsigned int count, struct tensor_order *order)
{
	enum tensor_group *groups = order->groups;

	for (enum tensor_group group = 0; group < TENSOR_GROUP_COUNT; group++)
		groups[group] = group;
	for (unsigned int i = 0; i < count; i++) {
		const unsigned int left = TENSOR_GROUP_COUNT - i, digit = number % left;
		const enum tensor_group picked = groups[i + digit];

		memmove(&groups[i + 1], &groups[i], digit * sizeof(*groups));
		groups[i] = picked;
		number /= left;
	}
	order->count = count;
	return !number;
}

static bool has_more_in_entries(const struct recorded_job *job, const struct array_format *format)
{
	const struct tensor_array array = tensor_array_describe(&format->order, &job->microcode);
	const size_t used = format->holds_addresses ? sizeof(uint64_t) : sizeof(uint32_t);

	for (size_t i = 0; i < (size_t)array.entry_count * array.entry_bytes; i++) {
		if (i % array.entry_bytes >= used && job->array.data[i])
			return true;
	}
	return false;
}

bool array_format_find(const struct recording *recording, const struct tensor_order *ours,
		       struct array_format *found)
{
	struct search search = { .recording = recording, .ours = ours };

	for (unsigned int count = 2; count <= TENSOR_GROUP_COUNT; count++) {
		for (uint32_t n = 0; order_of_number(n, count, &search.trial.order); n++)
			try_order(&search);
	}
	*found = search.best;
	for (uint32_t i = 0; search.found && i < recording->graph_count; i++)
		found->has_more_in_entries |= has_more_in_entries(&recording->graphs[i], found);
	return search.found;
}
