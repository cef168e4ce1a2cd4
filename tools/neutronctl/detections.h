/* SPDX-License-Identifier: MIT */
/* What --detect and its options ask of the library's detector. */
#ifndef NEUTRONCTL_DETECTIONS_H
#define NEUTRONCTL_DETECTIONS_H

#include <float.h>
#include <limits.h>

#include <neutron/results.h>
#include <neutron/runner.h>

#include "neutronctl/command.h"

#define NOT_GIVEN (-1.0)

struct detection_words {
	const char *head;
	unsigned int units, classes, max_detections;
	double threshold, iou;
	bool enabled;
};

extern const char *const box_unit_names[];

/* clang-format off */
#define DETECTION_DEFAULTS { .threshold = NOT_GIVEN, .iou = NOT_GIVEN }

#define DETECTION_OPTIONS(words) \
	{ "detect", 0, NULL, "decode the boxes of a YOLOv5, YOLOv8, YOLO11 or SSD model", \
	  .flag = &(words)->enabled }, \
	{ "threshold", 0, "SCORE", "keep the boxes that score above this (default: 0.25)", \
	  .real = &(words)->threshold, .max = 1 }, \
	{ "iou", 0, "SHARE", "drop a box that overlaps a better one of its class by more " \
	  "than this (default: 0.45, or 1 for SSD)", .real = &(words)->iou, .max = 1 }, \
	{ "max-detections", 0, "N", "keep the N best boxes (default: 300)", \
	  .number = &(words)->max_detections, .min = 1, .max = INT_MAX }, \
	{ "head", 0, "KIND", "yolov5, yolov8, yolo11 or ssd, where the shapes do not settle it", \
	  .text = &(words)->head }, \
	{ "classes", 0, "N", "the number of classes, if key points or the like follow them", \
	  .number = &(words)->classes, .min = 1, .max = INT_MAX }, \
	{ "box-units", 0, "UNITS", "how the model stores its boxes", \
	  .number = &(words)->units, .choices = box_unit_names }
/* clang-format on */

struct detection_settings {
	bool enabled;
	struct neutron_detector_options options;
};

struct detections {
	const struct neutron_detection *all;
	size_t count;
};

/* Exits on wrong usage. */
struct detection_settings detection_parse_options(const struct verb *verb,
						  const struct detection_words *words);

/* Find out, with no device, whether the model's boxes can be decoded. */
int detection_check_model(const struct neutron_runner_info *model,
			  const struct detection_settings *settings,
			  struct neutron_detector_info *info, struct neutron_error *error);

#endif
