/* SPDX-License-Identifier: MIT */
/* A detector's boxes as JSON, as text and on a picture. */
#ifndef NEUTRONCTL_REPORTS_DETECTIONS_H
#define NEUTRONCTL_REPORTS_DETECTIONS_H

#include "neutronctl/detections.h"
#include "labels/labels.h"
#include "neutronctl/files/picture.h"
#include "neutronctl/report.h"

/* Add "detections" to @result. */
void detections_describe(struct detections detections, const struct labels *labels,
			 struct json_object *result);
void detections_print(struct json_object *result);

void detections_draw(struct picture *picture, struct detections detections,
		     const struct labels *labels);

#endif
