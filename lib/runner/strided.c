// SPDX-License-Identifier: MIT
#include "runner/strided.h"

#include <stdlib.h>

#include "base/util.h"

/* The strides of two copies, and 1. */
#define MAX_DIGITS (2 * STRIDED_MAX_RANK + 1)
/* Above the last digit, and far above any place. */
#define TOP_WEIGHT INT64_MAX

static void add_axis(struct strided *copy, size_t size, int64_t from, int64_t to)
{
	if (size > 1)
		copy->axes[copy->rank++] =
			(struct strided_axis){ (uint32_t)size, { (int32_t)from, (int32_t)to } };
}

/* Walk each axis in the direction in which its stride on @side is positive. */
static void make_rising(struct strided *copy, enum strided_side side)
{
	for (struct strided_axis *axis = copy->axes; axis < copy->axes + copy->rank; axis++) {
		if (axis->stride[side] >= 0)
			continue;
		for (int each = FROM; each <= TO; each++) {
			copy->offset[each] += (int32_t)(axis->size - 1) * axis->stride[each];
			axis->stride[each] = -axis->stride[each];
		}
	}
}

static int by_target_stride(const void *a, const void *b)
{
	return ((const struct strided_axis *)a)->stride[TO] -
	       ((const struct strided_axis *)b)->stride[TO];
}

static bool continues(const struct strided_axis *inner, const struct strided_axis *outer)
{
	return outer->stride[FROM] == (int64_t)inner->size * inner->stride[FROM] &&
	       outer->stride[TO] == (int64_t)inner->size * inner->stride[TO];
}

void strided_normalize(struct strided *copy)
{
	uint32_t kept = 0;

	make_rising(copy, TO);
	qsort(copy->axes, copy->rank, sizeof(*copy->axes), by_target_stride);
	for (uint32_t i = 0; i < copy->rank; i++) {
		if (kept && continues(&copy->axes[kept - 1], &copy->axes[i]))
			copy->axes[kept - 1].size *= copy->axes[i].size;
		else if (copy->axes[i].size > 1)
			copy->axes[kept++] = copy->axes[i];
	}
	copy->rank = kept;
}

struct strided strided_whole(size_t bytes)
{
	struct strided copy = { 0 };

	add_axis(&copy, bytes, 1, 1);
	return copy;
}

struct strided strided_from_op(const struct op_copy *elements, size_t element_size)
{
	struct strided copy = strided_whole(element_size);
	int64_t size = (int64_t)element_size;

	copy.offset[FROM] = (int32_t)(elements->from.offset * size);
	copy.offset[TO] = (int32_t)(elements->to.offset * size);
	for (uint32_t i = 0; i < elements->rank; i++)
		if (elements->size[i] > 1)
			add_axis(&copy, elements->size[i], elements->from.stride[i] * size,
				 elements->to.stride[i] * size);
	strided_normalize(&copy);
	return copy;
}

struct strided strided_transposition(size_t batches, size_t rows, size_t columns,
				     size_t element_size)
{
	struct strided copy = strided_whole(element_size);
	int64_t size = (int64_t)element_size, matrix = (int64_t)(rows * columns) * size;

	add_axis(&copy, rows, (int64_t)columns * size, size);
	add_axis(&copy, columns, size, (int64_t)rows * size);
	add_axis(&copy, batches, matrix, matrix);
	strided_normalize(&copy);
	return copy;
}

size_t strided_bytes(const struct strided *copy)
{
	size_t bytes = 1;

	for (uint32_t i = 0; i < copy->rank; i++)
		bytes *= copy->axes[i].size;
	return bytes;
}

bool strided_is_contiguous(const struct strided *copy)
{
	const int32_t *stride = copy->axes[0].stride;

	return !copy->rank || (copy->rank == 1 && stride[FROM] == 1 && stride[TO] == 1);
}

bool strided_equal(const struct strided *a, const struct strided *b)
{
	return a->rank == b->rank && !memcmp(a->offset, b->offset, sizeof(a->offset)) &&
	       !memcmp(a->axes, b->axes, a->rank * sizeof(*a->axes));
}

/* One of two copies that meet in a tensor, with strides there that are not negative. */
struct party {
	struct strided copy;
	enum strided_side shared, far;
	int32_t first, last; /* of its places in that tensor */
};

static struct party party_of(const struct strided *copy, enum strided_side shared)
{
	struct party party = { *copy, shared, shared == TO ? FROM : TO, 0, 0 };

	make_rising(&party.copy, shared);
	party.first = party.last = party.copy.offset[shared];
	for (uint32_t i = 0; i < copy->rank; i++)
		party.last += (int32_t)(copy->axes[i].size - 1) * party.copy.axes[i].stride[shared];
	return party;
}

/* If @outer only shifts a range that holds all of @inner, then @inner can take the shift over. */
static bool absorb(const struct party *outer, const struct party *inner, struct strided *joined)
{
	if (!strided_is_contiguous(&outer->copy) || outer->first > inner->first ||
	    outer->last < inner->last)
		return false;
	*joined = inner->copy;
	joined->offset[inner->shared] += outer->copy.offset[outer->far] - outer->first;
	strided_normalize(joined);
	return true;
}

/*
 * A place in the shared tensor is written as a number of mixed radix, whose digits weigh as much as
 * the two copies' strides. Each copy then covers a range of each digit, and ranges intersect easily.
 */
struct radix {
	uint32_t count;
	int64_t weights[MAX_DIGITS]; /* rising from 1 */
	int64_t bases[MAX_DIGITS];
};

struct digit_range {
	int64_t first, count;
	int64_t far_stride;
};

/* The lowest of a party's strides in the shared tensor that is above @weight, or else @lowest. */
static int64_t next_weight(const struct party *party, int64_t weight, int64_t lowest)
{
	for (uint32_t i = 0; i < party->copy.rank; i++)
		if (party->copy.axes[i].stride[party->shared] > weight)
			lowest = MIN(lowest, party->copy.axes[i].stride[party->shared]);
	return lowest;
}

static bool find_radix(struct radix *radix, const struct party *a, const struct party *b)
{
	radix->count = 0;
	for (int64_t weight = 1; weight < TOP_WEIGHT;) {
		int64_t next = next_weight(a, weight, next_weight(b, weight, TOP_WEIGHT));

		if (next < TOP_WEIGHT && next % weight)
			return false;
		radix->weights[radix->count] = weight;
		radix->bases[radix->count++] = next / weight;
		weight = next;
	}
	return true;
}

/* An axis that overflows its digit must fill it a whole number of times, and goes on in the next. */
static bool spread_axis(const struct radix *radix, uint32_t digit, int64_t size, int64_t far_stride,
			struct digit_range *ranges)
{
	for (; digit < radix->count && ranges[digit].count == 1; digit++) {
		int64_t base = radix->bases[digit];

		ranges[digit].far_stride = far_stride;
		if (ranges[digit].first + size <= base) {
			ranges[digit].count = size;
			return true;
		}
		if (ranges[digit].first || size % base)
			return false;
		ranges[digit].count = base;
		size /= base;
		far_stride *= base;
	}
	return false;
}

static bool find_ranges(const struct radix *radix, const struct party *party,
			struct digit_range *ranges)
{
	for (uint32_t digit = 0; digit < radix->count; digit++)
		ranges[digit] = (struct digit_range){
			.first = party->first / radix->weights[digit] % radix->bases[digit],
			.count = 1,
		};
	for (uint32_t i = 0; i < party->copy.rank; i++) {
		const struct strided_axis *axis = &party->copy.axes[i];

		for (uint32_t digit = 0; digit < radix->count; digit++)
			if (radix->weights[digit] == axis->stride[party->shared] &&
			    !spread_axis(radix, digit, axis->size, axis->stride[party->far],
					 ranges))
				return false;
	}
	return true;
}

static enum strided_overlap intersect(const struct party *writer, const struct party *reader,
				      struct strided *joined)
{
	struct digit_range written[MAX_DIGITS], read[MAX_DIGITS];
	struct radix radix;

	if (!find_radix(&radix, writer, reader) || !find_ranges(&radix, writer, written) ||
	    !find_ranges(&radix, reader, read))
		return STRIDED_TANGLED;

	*joined = (struct strided){ .offset = { writer->copy.offset[FROM],
						reader->copy.offset[TO] } };
	/* The axes along which the reader repeats a byte. */
	for (uint32_t i = 0; i < reader->copy.rank; i++)
		if (!reader->copy.axes[i].stride[FROM])
			joined->axes[joined->rank++] = reader->copy.axes[i];

	for (uint32_t digit = 0; digit < radix.count; digit++) {
		const struct digit_range *a = &written[digit], *b = &read[digit];
		int64_t first = MAX(a->first, b->first);
		int64_t end = MIN(a->first + a->count, b->first + b->count);

		if (first >= end)
			return STRIDED_APART;
		if (joined->rank == STRIDED_MAX_RANK)
			return STRIDED_TANGLED;
		joined->offset[FROM] += (int32_t)((first - a->first) * a->far_stride);
		joined->offset[TO] += (int32_t)((first - b->first) * b->far_stride);
		add_axis(joined, end - first, a->far_stride, b->far_stride);
	}
	strided_normalize(joined);
	return STRIDED_JOINED;
}

enum strided_overlap strided_join(const struct strided *first, const struct strided *second,
				  struct strided *joined)
{
	struct party writer = party_of(first, TO), reader = party_of(second, FROM);

	if (writer.last < reader.first || reader.last < writer.first)
		return STRIDED_APART;
	if (absorb(&writer, &reader, joined) || absorb(&reader, &writer, joined))
		return STRIDED_JOINED;
	return intersect(&writer, &reader, joined);
}
