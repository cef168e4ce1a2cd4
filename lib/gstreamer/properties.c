// SPDX-License-Identifier: MIT
#include "gstreamer/properties.h"

#include <neutron/results.h>
#include <neutron/runner.h>

#include "labels/labels.h"

#define FLAGS (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

#define STRING(name, fallback, help) g_param_spec_string(name, name, help, fallback, FLAGS)
#define BOOLEAN(name, help) g_param_spec_boolean(name, name, help, FALSE, FLAGS)
#define NUMBER(name, least, most, fallback, help) \
	g_param_spec_uint(name, name, help, least, most, fallback, FLAGS)
#define SHARE(name, help) g_param_spec_float(name, name, help, 0, 1, 0, FLAGS)
#define CHOICE(name, type, values, help)                                                           \
	g_param_spec_enum(name, name, help, g_enum_register_static(type, values), (values)->value, \
			  FLAGS)

static const GEnumValue resize_values[] = {
	{ RESIZE_AUTO, "Letterbox for a YOLO detector, and otherwise stretch", "auto" },
	{ NEUTRON_FIT_STRETCH, "Scale each axis by itself", "stretch" },
	{ NEUTRON_FIT_CROP, "Keep the proportions and lose the edges", "crop" },
	{ NEUTRON_FIT_LETTERBOX, "Keep the proportions and add grey bars", "letterbox" },
	{ 0 },
};

static const GEnumValue unit_values[] = {
	{ NEUTRON_UNITS_AUTO, "Tell from the values", "auto" },
	{ NEUTRON_UNITS_FRACTIONS, "Fractions of the input's size", "fractions" },
	{ NEUTRON_UNITS_PIXELS, "Pixels of the input", "pixels" },
	{ 0 },
};

static const GEnumValue label_format_values[] = {
	{ LABELS_AUTO, "Tell from the file", "auto" },
	{ LABELS_PLAIN, "Each line is a name, as it is written", "plain" },
	{ LABELS_INDEXED, "Each line is an index and then a name", "indexed" },
	{ LABELS_INDEX_NAME, "A table of indices and names", "index,name" },
	{ LABELS_NAME_INDEX, "A table of names and indices", "name,index" },
	{ 0 },
};

static GParamSpec *specs[PROP_END];

static void describe_running(void)
{
	specs[PROP_MODEL] = STRING("model", NULL, "The converted .tflite or .pte file");
	specs[PROP_DEVICE] = STRING("device", NULL,
				    "A node, or sim (default: $NEUTRON_DEVICE, or the first node)");
	specs[PROP_METHOD] = STRING("method", NULL, "A .pte's method or a .tflite's signature");
	specs[PROP_TIMEOUT] =
		NUMBER("timeout", 0, G_MAXINT, 0,
		       "Milliseconds that the NPU may spend on a graph (0: a minute)");
	specs[PROP_FRAMES_IN_FLIGHT] = NUMBER("frames-in-flight", 1, NEUTRON_MAX_JOBS, 2,
					      "How many frames are worked on at once");
	specs[PROP_DROP] = BOOLEAN("drop", "Drop a frame that would have to wait for its turn");
}

static void describe_input(void)
{
	specs[PROP_RESIZE] = CHOICE("resize", "GstNeutronResize", resize_values,
				    "How to fit a frame to the model's input");
	specs[PROP_MEAN] = STRING("mean", NULL, "Subtract this from the pixels: M, or R,G,B");
	specs[PROP_STD] = STRING("std", NULL, "Then divide them by this: S, or R,G,B");
	specs[PROP_BGR] = BOOLEAN("bgr", "The model takes blue first");
}

static void describe_results(void)
{
	specs[PROP_LABELS] = STRING("labels", NULL, "A file with the names of the classes");
	specs[PROP_LABEL_FORMAT] =
		CHOICE("label-format", "GstNeutronLabelFormat", label_format_values,
		       "How to read a label file that is ambiguous");
	specs[PROP_TOP] = NUMBER("top", 1, G_MAXUINT16, 5, "How many classes to report");
	specs[PROP_DETECT] = BOOLEAN("detect", "The model is a detector: report its boxes");
	specs[PROP_HEAD] =
		STRING("head", "auto", "The kind of detector: auto, yolov5, yolov8, yolo11 or ssd");
	specs[PROP_BOX_UNITS] = CHOICE("box-units", "GstNeutronBoxUnits", unit_values,
				       "The units of the model's own boxes");
	specs[PROP_CLASSES] = NUMBER("classes", 0, G_MAXINT, 0,
				     "The classes of a YOLO model with key points (0: all scores)");
	specs[PROP_THRESHOLD] = SHARE("threshold", "Keep boxes that score above this (0: 0.25)");
	specs[PROP_IOU] = SHARE("iou", "Drop a box that overlaps a better one by more (0: 0.45)");
	specs[PROP_MAX_DETECTIONS] =
		NUMBER("max-detections", 0, G_MAXINT, 0, "Keep only so many boxes (0: 300)");
	specs[PROP_DRAW] = BOOLEAN("draw", "Draw the boxes into the frames");
}

void properties_install(GObjectClass *class)
{
	describe_running();
	describe_input();
	describe_results();
	g_object_class_install_properties(class, PROP_END, specs);
}

void properties_init(GValue *values)
{
	for (int id = PROP_MODEL; id < PROP_END; id++)
		g_param_value_set_default(specs[id],
					  g_value_init(&values[id], specs[id]->value_type));
}

void properties_release(GValue *values)
{
	for (int id = PROP_MODEL; id < PROP_END; id++)
		g_value_unset(&values[id]);
}
