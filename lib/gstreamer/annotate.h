/* SPDX-License-Identifier: MIT */
/* The latest results of an analysis, in the forms that a pipeline understands. */
#ifndef GSTREAMER_ANNOTATE_H
#define GSTREAMER_ANNOTATE_H

#include "gstreamer/analysis.h"

/* Add the field "detections" or "classes" to a message. */
void annotate_message(const struct analysis *analysis, GstStructure *message);

/* These may replace the buffer with a writable one. */
void annotate_buffer(const struct analysis *analysis, GstBuffer **buffer);
bool annotate_draw(const struct analysis *analysis, const GstVideoInfo *video, GstBuffer **buffer);

#endif
