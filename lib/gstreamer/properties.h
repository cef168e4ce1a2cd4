/* SPDX-License-Identifier: MIT */
#ifndef GSTREAMER_PROPERTIES_H
#define GSTREAMER_PROPERTIES_H

#include <gst/gst.h>

enum property {
	PROP_MODEL = 1,
	PROP_DEVICE,
	PROP_METHOD,
	PROP_TIMEOUT,
	PROP_FRAMES_IN_FLIGHT,
	PROP_DROP,
	PROP_RESIZE,
	PROP_MEAN,
	PROP_STD,
	PROP_BGR,
	PROP_LABELS,
	PROP_LABEL_FORMAT,
	PROP_TOP,
	PROP_DETECT,
	PROP_HEAD,
	PROP_BOX_UNITS,
	PROP_CLASSES,
	PROP_THRESHOLD,
	PROP_IOU,
	PROP_MAX_DETECTIONS,
	PROP_DRAW,
	PROP_END,
};

/* The other values of the property "resize" are those of enum neutron_fit. */
#define RESIZE_AUTO (-1)

void properties_install(GObjectClass *class);

/* @values is an array of PROP_END, indexed by enum property. */
void properties_init(GValue *values);
void properties_release(GValue *values);

#endif
