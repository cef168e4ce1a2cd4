/* SPDX-License-Identifier: MIT */
/* From the boxes that passed the threshold to the best ones, in the frame's pixels. */
#ifndef FRAME_SUPPRESS_H
#define FRAME_SUPPRESS_H

#include <neutron/results.h>

/*
 * Greedy non-maximum suppression within each class. The lower
 * anchor wins a tie. It scrambles @candidates, and returns how many of the @capacity it kept.
 */
size_t suppress_boxes(struct neutron_detection *kept, size_t capacity,
		      struct neutron_detection *candidates, size_t count, float iou);

#endif
