/* SPDX-License-Identifier: MIT */
/* Telling from a detector's output shapes where its boxes and scores are. */
#ifndef FRAME_HEAD_H
#define FRAME_HEAD_H

#include <neutron/results.h>

#include "frame/values.h"

#define BOX_VALUES 4

struct head_output {
	uint32_t index;
	struct values values;
	/* Value v of anchor a is element a * anchor_stride + (first + v) * value_stride. */
	size_t anchor_stride, value_stride, first;
};

struct head {
	struct neutron_detector_info info;
	/* A YOLO head has these in one output or in two. YOLOv5's objectness precedes its scores. */
	struct head_output boxes, scores;
	/* Only SSD has these. Its shapes do not tell the scores from the classes, which may be swapped. */
	struct head_output classes, count;
};

int head_find(struct head *head, const struct neutron_image_shape *input,
	      const struct neutron_tensor *const *outputs, uint32_t output_count,
	      const struct neutron_detector_options *options, struct neutron_error *error);

#endif
