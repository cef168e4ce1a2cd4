/* SPDX-License-Identifier: MIT */
/* The parts of a report that say what ran where. */
#ifndef NEUTRONCTL_ENGINE_DESCRIBE_H
#define NEUTRONCTL_ENGINE_DESCRIBE_H

#include "neutronctl/engine/engine.h"
#include "neutronctl/report.h"

/* Call it after the runs, since it includes the driver's count of them. */
void engine_describe(const struct engine *engine, struct json_object *report);

void engine_print_description(struct json_object *report);

#endif
