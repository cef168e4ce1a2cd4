/* SPDX-License-Identifier: MIT */
/* The parts of a report that say what ran where. */
#ifndef NEUTRONCTL_REPORTS_EXECUTION_H
#define NEUTRONCTL_REPORTS_EXECUTION_H

#include "neutronctl/execution.h"
#include "neutronctl/report.h"

/* Call it after the runs, since it includes the driver's count of them. */
void execution_describe(const struct execution *execution, struct json_object *report);

void execution_print_description(struct json_object *report);

#endif
