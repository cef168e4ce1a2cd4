/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_REPORTS_DOT_H
#define NEUTRONCTL_REPORTS_DOT_H

#include <stdio.h>

#include "neutronctl/model.h"

/* Draw a method for Graphviz. An unconverted model gets the partitions that compiling would make. */
int dot_print(FILE *stream, const struct model *model, struct neutron_error *error);

#endif
