// SPDX-License-Identifier: MIT
#include "frame/suppress.h"

#include "base/util.h"

static bool is_better(const struct neutron_detection *a, const struct neutron_detection *b)
{
	return a->score > b->score || (a->score == b->score && a->anchor < b->anchor);
}

/* A heap needs no memory, unlike qsort(), and orders only as many boxes as are looked at. */
static void sift_down(struct neutron_detection *heap, size_t count, size_t at)
{
	struct neutron_detection moving = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && is_better(&heap[child + 1], &heap[child]);
		if (!is_better(&heap[child], &moving))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

static double area(const struct neutron_detection *box)
{
	return ((double)box->x1 - box->x0) * ((double)box->y1 - box->y0);
}

static bool overlaps(const struct neutron_detection *a, const struct neutron_detection *b,
		     float iou)
{
	double width = (double)MIN(a->x1, b->x1) - MAX(a->x0, b->x0);
	double height = (double)MIN(a->y1, b->y1) - MAX(a->y0, b->y0);

	return width > 0 && height > 0 &&
	       width * height > iou * (area(a) + area(b) - width * height);
}

size_t suppress_boxes(struct neutron_detection *kept, size_t capacity,
		      struct neutron_detection *candidates, size_t count, float iou)
{
	size_t kept_count = 0;

	for (size_t i = count / 2; i--;)
		sift_down(candidates, count, i);

	while (count && kept_count < capacity) {
		struct neutron_detection best = candidates[0];
		bool hidden = false;

		candidates[0] = candidates[--count];
		sift_down(candidates, count, 0);
		for (size_t i = 0; iou < 1 && i < kept_count && !hidden; i++)
			hidden = kept[i].class_index == best.class_index &&
				 overlaps(&kept[i], &best, iou);
		if (!hidden)
			kept[kept_count++] = best;
	}
	return kept_count;
}
