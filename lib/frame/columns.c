// SPDX-License-Identifier: MIT
#include "frame/columns.h"

#include <stdlib.h>

#include "base/util.h"

#define GROUP_PICKS (2 * GROUP_BYTES)

/* Each byte of a group, as two places in the source row and their weights. */
struct group {
	uint32_t places[GROUP_PICKS];
	uint8_t weights[GROUP_PICKS];
};

static struct tap tap_between(int64_t position, uint32_t first, uint32_t last)
{
	position = MIN(MAX(position, (int64_t)first * 256), (int64_t)last * 256);
	return (struct tap){ (uint32_t)(position / 256), (uint32_t)(position % 256) };
}

/* In 256ths of a pixel, from the left edge of the axis to the middle of the result's @pixel. */
static int64_t centre_of(struct axis axis, uint32_t pixel)
{
	return (int64_t)(((2 * (uint64_t)pixel + 1) * axis.length * 128 + axis.count / 2) /
			 axis.count);
}

struct tap axis_tap(struct axis axis, uint32_t pixel)
{
	if (axis.length == axis.count)
		return (struct tap){ axis.first + pixel, 0 };
	return tap_between((int64_t)axis.first * 256 + centre_of(axis, pixel) - 128, axis.first,
			   axis.first + axis.length - 1);
}

static struct tap subsampled_tap(struct axis axis, uint32_t sample)
{
	return tap_between((int64_t)axis.first * 128 + centre_of(axis, sample) - 128,
			   axis.first / 2, (axis.first + axis.length - 1) / 2);
}

static size_t result_bytes(const struct column_source *source)
{
	return (source->subsampled ? (source->axis.count + 1) / 2 : source->axis.count) *
	       source->channels;
}

/* The bytes after the end of the result repeat its last one. */
static struct group describe_group(const struct column_source *source, size_t index)
{
	struct group group;

	for (size_t i = 0; i < GROUP_BYTES; i++) {
		size_t byte = MIN(index * GROUP_BYTES + i, result_bytes(source) - 1);
		uint32_t sample = (uint32_t)(byte / source->channels);
		struct tap tap = source->subsampled ? subsampled_tap(source->axis, sample) :
						      axis_tap(source->axis, sample);
		size_t left = source->offsets[byte % source->channels] + tap.index * source->step;

		/* A weight of 256 does not fit, so a lone pixel is taken twice by half. */
		group.places[2 * i] = (uint32_t)left;
		group.places[2 * i + 1] = (uint32_t)(tap.weight ? left + source->step : left);
		group.weights[2 * i] = (uint8_t)(tap.weight ? 256 - tap.weight : 128);
		group.weights[2 * i + 1] = (uint8_t)(tap.weight ?: 128);
	}
	return group;
}

/* Covers the places with as few windows as can be, and fills @windows unless it is NULL. */
static size_t cover_group(const struct group *group, size_t row_bytes,
			  struct column_windows *windows, size_t slot)
{
	uint32_t last_start = (uint32_t)(MAX(row_bytes, WINDOW_BYTES) - WINDOW_BYTES), covered = 0;

	for (size_t count = 0;; count++) {
		uint32_t start = UINT32_MAX;

		for (size_t i = 0; i < GROUP_PICKS; i++)
			if (group->places[i] >= covered)
				start = MIN(start, group->places[i]);
		if (start == UINT32_MAX)
			return count;

		start = MIN(start, last_start);
		for (size_t i = 0; windows && i < GROUP_PICKS; i++)
			if (group->places[i] >= covered && group->places[i] < start + WINDOW_BYTES)
				windows[count].picks[slot][i] = (uint8_t)(group->places[i] - start);
		if (windows)
			windows[count].starts[slot] = start;
		covered = start + WINDOW_BYTES;
	}
}

static bool is_unchanged(const struct column_source *source)
{
	ptrdiff_t first = source->subsampled ? source->axis.first / 2 : source->axis.first;

	if (source->axis.length != source->axis.count || source->step != source->channels ||
	    (source->subsampled && source->axis.first % 2))
		return false;
	for (size_t channel = 0; channel < source->channels; channel++)
		if (source->offsets[channel] + first * (ptrdiff_t)source->step !=
		    (ptrdiff_t)channel)
			return false;
	return true;
}

bool columns_plan(struct columns *columns, const struct column_source *source)
{
	struct column_plan *plan = &columns->plan;

	columns_free(columns);
	columns->unchanged = is_unchanged(source);
	if (columns->unchanged)
		return true;

	plan->steps = (result_bytes(source) - 1) / STEP_BYTES + 1;
	plan->windows_per_step = 1;
	for (size_t i = 0; i < plan->steps * STEP_GROUPS; i++) {
		struct group group = describe_group(source, i);
		size_t windows = cover_group(&group, source->bytes, NULL, 0);

		plan->windows_per_step = MAX(plan->windows_per_step, windows);
	}

	plan->windows = calloc(plan->steps * plan->windows_per_step, sizeof(*plan->windows));
	plan->weights = calloc(plan->steps, sizeof(*plan->weights));
	if (!plan->windows || !plan->weights)
		return false;

	for (size_t i = 0; i < plan->steps * plan->windows_per_step; i++)
		memset(plan->windows[i].picks, NOT_IN_WINDOW, sizeof(plan->windows[i].picks));
	for (size_t i = 0; i < plan->steps * STEP_GROUPS; i++) {
		struct group group = describe_group(source, i);
		size_t step = i / STEP_GROUPS, slot = i % STEP_GROUPS;

		cover_group(&group, source->bytes, &plan->windows[step * plan->windows_per_step],
			    slot);
		memcpy(plan->weights[step].of_picks[slot], group.weights, sizeof(group.weights));
	}
	return true;
}

void columns_free(struct columns *columns)
{
	free(columns->plan.windows);
	free(columns->plan.weights);
	*columns = (struct columns){ 0 };
}
