/* SPDX-License-Identifier: MIT */
/* A label file, fitted to a model's outputs. */
#ifndef NEUTRONCTL_CLASS_NAMES_H
#define NEUTRONCTL_CLASS_NAMES_H

#include "neutronctl/execution.h"
#include "labels/labels.h"

/* For a detector's classes, or else for the first output that is a vector. */
int class_names_load(struct labels *labels, const struct execution *execution, const char *path,
		     enum label_format format, struct neutron_error *error);

#endif
