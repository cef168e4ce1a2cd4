/* SPDX-License-Identifier: MIT */
/* The model behind the element: frames go in, and classes or boxes come out. */
#ifndef GSTREAMER_ANALYSIS_H
#define GSTREAMER_ANALYSIS_H

#include <gst/video/video.h>

#include <neutron/results.h>
#include <neutron/runner.h>

#include "labels/labels.h"

/* One frame on its way through the model. */
struct slot {
	struct neutron_inference *inference;
	struct neutron_mapping mapping;
	GstBuffer *buffer;
	GstClockTime conversion_time;
};

struct analysis {
	struct neutron_runner *runner;
	struct neutron_frame_options frame_options;
	struct neutron_detector_options detector_options;
	bool detects, is_yolo;
	size_t class_count;
	struct labels labels;
	struct slot slots[NEUTRON_MAX_JOBS];
	unsigned int slot_count;

	/* What follows belongs to the thread that finishes the frames. */
	struct neutron_detection *detections;
	struct neutron_class *classes;
	size_t class_capacity;
	size_t result_count;
};

/* Zero @analysis first, and close it whatever the outcome. @properties is as in properties.h. */
int analysis_open(struct analysis *analysis, const GValue *properties, struct neutron_error *error);
void analysis_close(struct analysis *analysis);

/* Convert the slot's buffer and submit it. */
int analysis_start(const struct analysis *analysis, struct slot *slot, const GstVideoInfo *video,
		   struct neutron_error *error);
/* Wait for the slot's inference, and decode its outputs into @analysis. */
int analysis_finish(struct analysis *analysis, const struct slot *slot,
		    struct neutron_error *error);

#endif
