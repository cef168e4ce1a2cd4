/* SPDX-License-Identifier: MIT */
/* Whether a converted model runs whole here, as the runner judges it, and what to use if not. */
#ifndef NEUTRONCTL_REPORTS_VERDICT_H
#define NEUTRONCTL_REPORTS_VERDICT_H

#include <neutron/model.h>

#include "neutronctl/report.h"

/*
 * Add "runs_whole", "unsupported" and "remedy". The first is null if @model is NULL or has no
 * Neutron graph. It fails only for want of memory.
 */
int verdict_gather(struct json_object *report, const struct neutron_model *model,
		   struct neutron_error *error);
void verdict_render(FILE *stream, struct json_object *report);

#endif
